import { Fragment, type Piece } from '../../../base/fragment';
import type { Span } from '../../../base/source';

const ESCAPE = /\\(?:(\r?\n[ \t\f]*)|u[\da-fA-F]{4}|x[\da-fA-F]{2}|[^])/y;

/** Finds each character of a decoded value in its source, which escapes some and folds or continues lines. */
export function contentsOf(value: string, source: Span, escapes: 'backslash' | 'doubled-quote' | 'none'): Fragment {
  const { file, start, end } = source;
  const { text } = file;
  if (value === '' || text.slice(start, end) === value) return Fragment.of(source, value);
  const pieces: Piece[] = [];
  let at = start;
  const widthOf = (char: string): number => {
    for (; at < end; at++) {
      ESCAPE.lastIndex = at;
      const [escape, continuation] = (escapes === 'backslash' && ESCAPE.exec(text)) || [];
      if (escape !== undefined && continuation === undefined) return escape.length;
      if (escape !== undefined) at += escape.length - 1;
      else if (/\s/.test(char)) return /\s/.test(text.charAt(at)) ? 1 : 0;
      else if (!/\s/.test(text.charAt(at))) return escapes === 'doubled-quote' && char === "'" ? 2 : 1;
    }
    return 0;
  };
  for (const char of value.split('')) {
    const width = widthOf(char);
    const last = pieces.at(-1);
    const goesOn = width === 1 && last?.place.end === at && at - last.place.start === last.text.length;
    if (goesOn) pieces[pieces.length - 1] = { text: last.text + char, place: { ...last.place, end: at + 1 } };
    else pieces.push({ text: char, place: { file, start: at, end: at + width } });
    at += width;
  }
  const [first = { text: '', place: source }, ...rest] = pieces;
  return new Fragment([first, ...rest]);
}

/** What stands before an offset on its line. */
export function leadOf({ file, start }: Span): string {
  return file.text.slice(file.lineSpan(file.positionAt(start).line).start, start);
}

export function endOfLineAt({ file }: Span, offset: number): number {
  return file.lineSpan(file.positionAt(offset).line).end;
}
