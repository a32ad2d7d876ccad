import type { Document, Node, Pair, Scalar, YAMLMap, YAMLSeq } from 'yaml';
import { isAlias, isMap, isNode, isScalar, isSeq, parseAllDocuments } from 'yaml';
import type { Edit } from '../../../base/edits';
import type { Fragment } from '../../../base/fragment';
import { LIMITS, PastLimit } from '../../../base/limits';
import type { Span } from '../../../base/source';
import { formatCount } from '../../../base/wording';
import { type Entry, insertionAt, type Notation, type Parsed } from '../entry';
import { contentsOf, endOfLineAt, leadOf } from './contents';
import { readJson } from './json';
import { readProperties } from './properties';

const ASSIGNMENT = /^([\w.-]+)=/;
const NEEDS_QUOTES = /^[^\w$]|: |:$| #|\s$|\n/;

/** `text` stands for the stretch `source`, which is a whole file. Each document's paths start with its number. */
export function readYaml(text: string, source: Span, root: string): Parsed {
  const parsed: Parsed = { entries: [], comments: [], error: undefined };
  const options = { uniqueKeys: false, schema: 'failsafe', prettyErrors: false } as const;
  for (const [at, document] of parseAllDocuments(text, options).entries()) {
    const reader = new DocumentReader(document, text, source, parsed);
    const { contents, errors } = document;
    const [error] = errors;
    parsed.error ??= error && {
      span: { ...source, start: error.pos[0], end: Math.min(error.pos[1], text.length) },
      reason: `not valid YAML: ${error.code.replaceAll('_', ' ').toLowerCase()}`,
    };
    if (contents) reader.add(contents, `${root}.${at}`, reader.spanOf(contents), undefined);
  }
  for (const { index, 0: comment } of text.matchAll(/(?<=^|\s)#[ \t]*replint-[^\r\n]*/gi))
    parsed.comments.push({ ...source, start: index, end: index + comment.length });
  parsed.comments.sort((first, second) => first.start - second.start);
  return parsed;
}

class DocumentReader {
  /** The maps and lists that are being read. An alias may refer to one of them. */
  readonly #open = new Set<Node>();

  constructor(
    private readonly document: Document,
    private readonly text: string,
    private readonly source: Span,
    private readonly parsed: Parsed,
  ) {}

  spanOf({ range }: Node): Span {
    const [start = 0, end = 0] = range ?? [];
    let last = end;
    while (last > start && /\s/.test(this.text.charAt(last - 1))) last--;
    return { file: this.source.file, start, end: last };
  }

  add(written: Node, path: string, key: Span, parent: YAMLMap | YAMLSeq | undefined): void {
    if (this.parsed.entries.length > LIMITS.configEntries)
      throw new PastLimit(`it has more values than the limit of ${formatCount(LIMITS.configEntries)} for a config`);
    const node = this.#resolve(written) ?? written;
    const entry = this.#entryOf(node, path, key, (name, value) => this.#pairAfter(key, written, parent, name, value));
    this.parsed.entries.push(entry);
    if (isScalar(node)) return this.#addEmbedded(node, entry);
    if (this.#open.has(node)) return;
    this.#open.add(node);
    if (isMap(node)) this.#addPairs(node, path);
    if (isSeq(node)) for (const [at, item] of node.items.entries()) this.#addItem(item, at, node, path);
    this.#open.delete(node);
  }

  #resolve(node: unknown): Node | undefined {
    return isAlias(node) ? node.resolve(this.document) : isNode(node) ? node : undefined;
  }

  /** Merged keys come first, since the last entry of a path counts. */
  #addPairs(map: YAMLMap, path: string): void {
    const isMerge = ({ key }: Pair): boolean => isScalar(key) && key.value === '<<';
    for (const { value } of map.items.filter(isMerge)) {
      for (const merged of (isSeq(value) ? value.items.toReversed() : [value]).map((each) => this.#resolve(each)))
        if (merged) this.add(merged, path, this.spanOf(merged), undefined);
    }
    for (const { key, value } of map.items.filter((pair) => !isMerge(pair)))
      if (isScalar(key) && isNode(value)) this.add(value, `${path}.${String(key.value)}`, this.spanOf(key), map);
  }

  /** Environment variables are listed as `NAME=value`, or as a `name` with a `value` or a `valueFrom`. */
  #addItem(item: unknown, at: number, list: YAMLSeq, path: string): void {
    if (!isNode(item)) return;
    const span = this.spanOf(item);
    const below = (lines: string): Edit =>
      list.flow
        ? insertionAt(span, span.end, `, ${lines.includes('\n') ? `{ ${lines.replace('\n', ', ')} }` : lines}`)
        : insertionAt(
            span,
            endOfLineAt(span, span.end),
            `\n${leadOf(span)}${lines.replace('\n', `\n${' '.repeat(leadOf(span).length)}`)}`,
          );
    const [name, value] = isMap(item) ? [item.get('name', true), item.get('value', true) ?? item.get('valueFrom')] : [];
    const [assignment, variable = ''] = (isScalar(item) && ASSIGNMENT.exec(String(item.value))) || [];
    if (isScalar(name) && isNode(value)) {
      const addAfter: Notation['addAfter'] = (key, text) => below(`name: ${key}\nvalue: ${JSON.stringify(text)}`);
      const node = this.#resolve(value) ?? value;
      this.parsed.entries.push(this.#entryOf(node, `${path}.${String(name.value)}`, this.spanOf(name), addAfter));
    } else if (assignment) {
      const whole = this.#entryOf(item, `${path}.${variable}`, span, (key, text) => below(scalarOf(`${key}=${text}`)));
      const contents = whole.contents?.slice(assignment.length, whole.contents.text.length);
      this.parsed.entries.push({
        ...whole,
        key: whole.contents?.span(0, variable.length) ?? span,
        contents,
        value: contents?.text,
        notation: { ...whole.notation, quote: (text) => scalarOf(assignment + text) },
      });
    } else this.add(item, `${path}.${at}`, span, list);
  }

  #entryOf(node: Node, path: string, key: Span, addAfter: Notation['addAfter']): Entry {
    const span = this.spanOf(node);
    // A tag such as !Ref or !vault leaves the value to some tool.
    const contents = isScalar(node) && !node.tag?.startsWith('!') ? this.#contentsOf(node, span) : undefined;
    const space = span.start === span.end && this.text[span.start - 1] === ':' ? ' ' : '';
    const notation = {
      escape: (text: string) => (isScalar(node) ? escapeIn(node, text) : undefined),
      quote: (text: string) => space + JSON.stringify(text),
      addAfter,
    };
    return { path, key, span, contents, value: contents?.text, notation };
  }

  #contentsOf({ type, value }: Scalar, span: Span): Fragment {
    const text = typeof value === 'string' ? value : '';
    if (type === 'PLAIN') return contentsOf(text, span, 'none');
    if (type !== 'QUOTE_DOUBLE' && type !== 'QUOTE_SINGLE') return contentsOf(text.trimEnd(), bodyOf(span), 'none');
    const inner = { ...span, start: span.start + 1, end: span.end - 1 };
    return contentsOf(text, inner, type === 'QUOTE_DOUBLE' ? 'backslash' : 'doubled-quote');
  }

  #pairAfter(key: Span, node: Node, parent: YAMLMap | YAMLSeq | undefined, name: string, value: string): Edit {
    const { end } = this.spanOf(node);
    const pair = `${name}: ${JSON.stringify(value)}`;
    if (parent?.flow) return insertionAt(key, end, `, ${pair}`);
    return insertionAt(key, endOfLineAt(key, end), `\n${' '.repeat(leadOf(key).length)}${pair}`);
  }

  /** A ConfigMap holds whole files. Neither format minds the indentation, so they are read where they stand. */
  #addEmbedded({ type }: Scalar, { path, span }: Entry): void {
    const read = path.endsWith('.json') ? readJson : path.endsWith('.properties') ? readProperties : undefined;
    if (!read || type !== 'BLOCK_LITERAL') return;
    const body = bodyOf(span);
    for (const entry of read(this.text.slice(body.start, body.end), body, path).entries)
      this.parsed.entries.push(entry);
  }
}

/** The lines of a block scalar, below its `|` or `>`. */
function bodyOf({ file, start, end }: Span): Span {
  return { file, start: Math.min(end, file.lineSpan(file.positionAt(start).line + 1).start), end };
}

function scalarOf(text: string): string {
  return NEEDS_QUOTES.test(text) || /[,[\]{}]/.test(text) ? JSON.stringify(text) : text;
}

function escapeIn({ type }: Scalar, text: string): string | undefined {
  if (type === 'QUOTE_DOUBLE') return JSON.stringify(text).slice(1, -1);
  if (text.includes('\n')) return undefined;
  if (type === 'QUOTE_SINGLE') return text.replaceAll("'", "''");
  return type === 'PLAIN' && NEEDS_QUOTES.test(text) ? undefined : text;
}
