import { type Span, textOf } from '../../server/src/base/source';
import { reviewFiles, type Settings } from '../../server/src/review/workspace';
import { type Files, SCRIPT } from '../support/fixed-text';

const CURSOR = '▮';

/** Reviews a script, or files by path, in which one `▮` may mark the cursor. */
export function open(source: string | Files, settings?: Settings) {
  const marked = Object.entries(typeof source === 'string' ? { [SCRIPT]: source } : source);
  const files = Object.fromEntries(marked.map(([path, text]) => [path, text.replace(CURSOR, '')]));
  const [path, text] = marked.find(([, each]) => each.includes(CURSOR)) ?? marked[0]!;
  return { review: reviewFiles(files, settings), files, path, offset: text.indexOf(CURSOR) };
}

/** `file:line text`, with lines counted from 1. */
export function place(span: Span): string {
  return `${span.file.path.replace(/.*\//, '')}:${span.file.positionAt(span.start).line + 1} ${textOf(span)}`;
}

export const ORDERS = 'CREATE TABLE orders (note text, id bigint PRIMARY KEY, region text NOT NULL);\n';

/** One subscription on the node `reports` for each filter on `orders`. */
export function splitBy(...filters: string[]): string {
  return [
    ORDERS,
    ...filters.map(
      (filter, at) => `CREATE PUBLICATION p${at} FOR TABLE orders WHERE (${filter}) WITH (publish = 'insert');`,
    ),
    '-- replint-node reports',
    ORDERS,
    ...filters.map((_, at) => `CREATE SUBSCRIPTION s${at} CONNECTION 'host=publisher' PUBLICATION p${at};`),
  ].join('\n');
}
