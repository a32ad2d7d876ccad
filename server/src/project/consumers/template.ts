// What Helm, envsubst, Kafka Connect's config providers and their kin fill into a config.
import { lastAtOrBefore } from '../../base/search';
import { branchWordOf, TEMPLATE_TAG } from '../../sql/templates';

const TAG = /\{\{[^]{0,2000}?\}\}|\{%[^]{0,2000}?%\}|\{#[^]{0,2000}?#\}|<%[^]{0,2000}?%>|%\{[^}\n]{0,200}\}/;
const VARIABLE =
  /[$#]\{(?:[^{}\n]|\{[^{}\n]{0,200}\}){0,500}\}|\$\(\w+\)|\$[A-Z_][A-Z\d_]*\b|(?<!\w)\$[A-Za-z_]\w*|%[\w.-]{1,200}%|<[\w .-]{1,200}>|@[\w.]{1,200}@|\b__[A-Z][A-Z\d_]{0,200}__\b|\bENC[[(][^\s"']*/;
const PLACEHOLDER = new RegExp(`(${TAG.source})|${VARIABLE.source}`, 'g');
const CONTROL_TAG = new RegExp(`^(?:${TEMPLATE_TAG.source})`);
const STARTS_LINE = /(?<=(?:^|[\r\n}])[ \t]*)/y;
const ENDS_LINE = /[ \t]*(?:$|[\r\n]|\{[{%])/y;

interface Stretch {
  readonly start: number;
  end: number;
}

/** A config with its placeholders taken out, so that a parser accepts it. */
export class Template {
  /** As long as the original, with digits for each value that is filled in. */
  readonly text: string;
  /** Whether it has a template language's tags, so that it need not parse as it stands. */
  hasTags = false;
  /** The offsets of placeholders on lines of their own, which may stand for any keys. */
  readonly insertions: number[] = [];
  /** The arms of conditions, and the bodies of loops. */
  readonly #branches: Stretch[] = [];
  readonly #values: Stretch[] = [];

  constructor(original: string) {
    const open: Stretch[] = [];
    this.text = original.replace(PLACEHOLDER, (written, tag: string | undefined, start: number) => {
      const end = start + written.length;
      this.hasTags ||= tag !== undefined;
      STARTS_LINE.lastIndex = start;
      ENDS_LINE.lastIndex = end;
      const continuesValue = /(?:\\|:[ \t]*[|>][-+]?)\s*$/.test(original.slice(Math.max(0, start - 200), start));
      const isAlone = STARTS_LINE.test(original) && ENDS_LINE.test(original) && !continuesValue;
      const isControl = CONTROL_TAG.test(written);
      const word = isControl ? branchWordOf(written) : undefined;
      const closed = word === 'else' || word === 'endif' ? open.pop() : undefined;
      if (closed) closed.end = start;
      if (word === 'if' || word === 'else') {
        open.push({ start, end: original.length });
        this.#branches.push(...open.slice(-1));
      }
      this.#values.push({ start, end });
      if (isAlone && !isControl) this.insertions.push(start);
      return isAlone ? written.replace(/[^\r\n]/g, ' ') : '1'.repeat(written.length);
    });
  }

  /** Whether anything is filled in within a stretch. */
  fills({ start, end }: Stretch): boolean {
    const values = this.#values;
    const last = values[lastAtOrBefore(values.length, (index) => values[index]?.start ?? 0, end - 1)];
    return last !== undefined && last.start < end && last.end > start;
  }

  /** Whether the text at an offset may be left out although that at `anchor` is there. */
  mayOmit(offset: number, anchor: number): boolean {
    return this.#branches.some(({ start, end }) => start < offset && offset < end && !(start < anchor && anchor < end));
  }
}
