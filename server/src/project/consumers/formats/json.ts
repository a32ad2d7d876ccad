import { type Node, type ParseError, parseTree, printParseErrorCode, visit } from 'jsonc-parser';
import type { Span } from '../../../base/source';
import { insertionAt, type Notation, type Parsed } from '../entry';
import { contentsOf, leadOf } from './contents';

/** `text` stands for the stretch `source`, and is as long. */
export function readJson(text: string, source: Span, root: string): Parsed {
  const { file } = source;
  const spanOf = ({ offset, length }: Pick<Node, 'offset' | 'length'>): Span => ({
    file,
    start: source.start + offset,
    end: source.start + offset + length,
  });
  const parsed: Parsed = { entries: [], comments: [], error: undefined };
  const add = (node: Node, path: string, key: Span): void => {
    if (node.type === 'null') return;
    const span = spanOf(node);
    const inner = node.type === 'string' ? { file, start: span.start + 1, end: span.end - 1 } : span;
    const contents = node.children ? undefined : contentsOf(String(node.value), inner, 'backslash');
    parsed.entries.push({ path, key, span, contents, value: contents?.text, notation: notationOf(node, key, span) });
    for (const [at, child] of (node.children ?? []).entries()) {
      const [name, value] = child.children ?? [];
      if (child.type !== 'property') add(child, `${path}.${at}`, spanOf(child));
      else if (name && value) add(value, `${path}.${String(name.value)}`, spanOf(name));
    }
  };
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors);
  if (tree) add(tree, root, spanOf({ offset: tree.offset, length: 0 }));
  visit(text, { onComment: (offset, length) => parsed.comments.push(spanOf({ offset, length })) });
  const [error] = errors;
  if (error) {
    const reason = printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&');
    parsed.error = { span: spanOf(error), reason: `not valid JSON: ${reason.toLowerCase()}` };
  }
  return parsed;
}

function notationOf({ type }: Node, key: Span, value: Span): Notation {
  return {
    escape: (text) => (type === 'string' ? JSON.stringify(text).slice(1, -1) : undefined),
    quote: (text) => JSON.stringify(text),
    addAfter(name, text) {
      const lead = leadOf(key);
      const gap = lead.trim() === '' ? `\n${lead}` : ' ';
      return insertionAt(value, value.end, `,${gap}${JSON.stringify(name)}: ${JSON.stringify(text)}`);
    },
  };
}
