// Turns an edit of SQL into edits of the strings that spell it.
import type { Edit } from '../../../base/edits';
import { encloses, sentTextOf, type Span, textOf } from '../../../base/source';
import type { Literal } from './syntax';

const MAX_TOKENS = 1000;

/** Undefined where any part would land outside a string that is sent as SQL, or in what a variable fills in. */
export function editsInStrings(
  { span, text }: Edit,
  sqlPlaces: readonly Span[],
  literals: readonly Literal[],
): Edit[] | undefined {
  const sent = sentTextOf(span);
  if (sent?.form === 'generated') return undefined;
  const changes = differences(textOf(span), text);
  const edits = changes.flatMap(({ from, to, text: replacement }): Edit | [] => {
    const candidates = sent ? sent.placesOf(from, to) : [{ ...span, start: span.start + from, end: span.start + to }];
    for (const place of candidates) {
      const literal = literals.find((each) => encloses(each.span, place));
      const isSql = [place.start, place.end].every((at) =>
        sqlPlaces.some((each) => encloses(each, { ...place, start: at, end: at })),
      );
      const escaped = isSql ? literal?.escape(replacement) : undefined;
      if (escaped !== undefined)
        return { span: { file: place.file, start: place.start, end: place.end }, text: escaped };
    }
    return [];
  });
  return edits.length === changes.length ? edits : undefined;
}

interface Difference {
  from: number;
  to: number;
  text: string;
}

/** The fewest words and signs to change, so that the variables and escapes between them stay as they are written. */
function differences(before: string, after: string): Difference[] {
  const [old = [], fresh = []] = [before, after].map((text): string[] => text.match(/[\p{L}\d_]+|\s+|[^]/gu) ?? []);
  if (old.length + fresh.length > MAX_TOKENS) return [{ from: 0, to: before.length, text: after }];
  const width = fresh.length + 1;
  const shared = new Uint16Array((old.length + 1) * width);
  const sharedAt = (row: number, column: number): number => shared[row * width + column] ?? 0;
  for (let row = old.length - 1; row >= 0; row--) {
    for (let column = fresh.length - 1; column >= 0; column--)
      shared[row * width + column] =
        old[row] === fresh[column]
          ? sharedAt(row + 1, column + 1) + 1
          : Math.max(sharedAt(row + 1, column), sharedAt(row, column + 1));
  }
  const found: Difference[] = [];
  let [row, column, offset] = [0, 0, 0];
  while (row < old.length || column < fresh.length) {
    if (old[row] === fresh[column]) {
      offset += old[row++]?.length ?? 0;
      column++;
      continue;
    }
    const last = found.at(-1);
    const current = last?.to === offset ? last : { from: offset, to: offset, text: '' };
    if (current !== last) found.push(current);
    const removes =
      column === fresh.length || (row < old.length && sharedAt(row + 1, column) >= sharedAt(row, column + 1));
    if (removes) current.to = offset += old[row++]?.length ?? 0;
    else current.text += fresh[column++] ?? '';
  }
  return found;
}
