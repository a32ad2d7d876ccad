import type { Edit } from '../../base/edits';
import type { Span } from '../../base/source';
import { type Entry, replaceValue } from './entry';
import type { Template } from './template';

/** A config's entries, and what is filled into it. */
export interface Document {
  readonly entries: readonly Entry[];
  readonly template: Template;
}

/** The entries whose paths share a prefix, by the rest of their paths. */
export class Section {
  readonly entries = new Map<string, Entry>();
  /** Whether something else may add keys, so that one which is missing need not have its default. */
  isOpen: boolean;

  /** `anchor` is the entry by which the section was recognised. Environment variables spell `a.b` as `A_B`. */
  constructor(
    { entries, template }: Document,
    private readonly prefix: string,
    readonly anchor: Entry,
    private readonly isEnvironment = false,
  ) {
    const own = entries.filter(({ path }) => path.startsWith(prefix));
    for (const entry of own) {
      const name = entry.path.slice(prefix.length);
      const isKnown = !template.mayOmit(entry.key.start, anchor.key.start);
      this.entries.set(
        isEnvironment ? name.toLowerCase().replaceAll('_', '.') : name,
        isKnown ? entry : { ...entry, value: undefined },
      );
    }
    this.isOpen = own.some(({ key }) => template.fills(key)) || hasInsertion(own, entries, template);
  }

  get(key: string): Entry | undefined {
    return this.entries.get(key);
  }

  /** The trimmed value, or `fallback` if the key is known to be missing. Undefined where that is unknown. */
  value(key: string, fallback?: string): string | undefined {
    const entry = this.get(key);
    return entry ? entry.value?.trim() : this.isOpen ? undefined : fallback;
  }

  /** Where a finding about a key goes: on its value, or on the anchor if it is missing. */
  placeOf(key: string): Span {
    const { contents, span } = this.get(key) ?? this.anchor;
    return contents?.text ? contents.whole : span;
  }

  /** Sets keys. Undefined if one is missing and the section has no entry beside which it could be written. */
  set(values: Readonly<Record<string, string>>): Edit[] | undefined {
    const edits = Object.entries(values).map(([key, value]) => {
      const entry = this.get(key);
      return entry ? replaceValue(entry, value) : this.#add(key, value);
    });
    return edits.every((edit) => edit !== undefined) ? edits : undefined;
  }

  #add(key: string, value: string): Edit | undefined {
    const spell = (name: string): string => (this.isEnvironment ? name.toUpperCase().replaceAll('.', '_') : name);
    const writtenKey = ({ key: { file, start, end } }: Entry): string =>
      file.text.slice(start, end).replace(/^["']|["']$/g, '');
    const [name, last] =
      [...this.entries].findLast(
        ([each, entry]) => entry.value !== undefined && writtenKey(entry).endsWith(spell(each)),
      ) ?? [];
    return last?.notation.addAfter(writtenKey(last).slice(0, -(name ?? '').length) + spell(key), value);
  }
}

/** Whether a placeholder on a line of its own stands among these entries, or between them and their neighbours. */
function hasInsertion(own: readonly Entry[], all: readonly Entry[], { insertions }: Template): boolean {
  const [first, last] = [own[0], own.at(-1)];
  if (!first || !last || insertions.length === 0) return false;
  const from = all[all.indexOf(first) - 1]?.key.start ?? 0;
  const to = all[all.indexOf(last) + 1]?.key.start ?? Infinity;
  return insertions.some((offset) => from <= offset && offset < to);
}
