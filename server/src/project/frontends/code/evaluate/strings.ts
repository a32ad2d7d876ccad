// String operations that keep track of where each part was written.
import type { Piece } from '../../../../base/fragment';
import { checkStatementSize } from '../../../../base/limits';
import type { Span } from '../../../../base/source';
import { Fields, listIn, piecesOf, Text, type Value } from './values';

export function substring({ pieces }: Text, start: number, end: number): Text {
  const kept: Piece[] = [];
  let base = 0;
  for (const { text, place } of pieces) {
    const [from, to] = [Math.max(0, start - base), Math.min(text.length, end - base)];
    base += text.length;
    if (from >= to) continue;
    const isAsWritten = place.end - place.start === text.length;
    const narrowed = isAsWritten ? { file: place.file, start: place.start + from, end: place.start + to } : place;
    kept.push({ text: text.slice(from, to), place: narrowed });
  }
  return new Text(kept);
}

/** Puts a value in place of each match of a global pattern. A replacement of undefined keeps the match. */
export function substitute(
  template: Text,
  pattern: RegExp,
  replace: (match: RegExpExecArray) => { value: Value } | string | undefined,
): Text {
  const pieces: Piece[] = [];
  let done = 0;
  for (const match of template.text.matchAll(pattern)) {
    const replacement = replace(match);
    const end = match.index + match[0].length;
    const place = substring(template, match.index, end).pieces[0]?.place;
    if (replacement === undefined || !place) continue;
    const inserted = typeof replacement === 'string' ? [{ text: replacement }] : piecesOf(replacement.value, place);
    pieces.push(...substring(template, done, match.index).pieces, ...inserted.map((piece) => filling(piece, place)));
    done = end;
  }
  const text = new Text([...pieces, ...substring(template, done, template.text.length).pieces]);
  checkStatementSize(text.text);
  return text;
}

/** A piece that stands where a variable or a mark was written. */
export function filling({ text }: Pick<Piece, 'text'>, place: Span): Piece {
  return { text, place, isFilling: true };
}

export function joined(items: readonly Value[], separator: Value, span: Span): Text {
  return new Text(items.flatMap((item, at) => [...(at > 0 ? piecesOf(separator, span) : []), ...piecesOf(item, span)]));
}

/** Python's and Ruby's `%`. */
export function percentFormat(template: Text, values: Value, span: Span): Text {
  let next = 0;
  return substitute(template, /%(?:%|\((\w+)\)[sdi]|\{(\w+)\}|[sdi])/g, ([mark, python, ruby]) => {
    if (mark === '%%') return { value: Text.of('%', span) };
    const key = python ?? ruby;
    return {
      value: key === undefined ? listIn(values)[next++] : values instanceof Fields ? values.get(key) : undefined,
    };
  });
}

/** Python's `str.format`. */
export function braceFormat(template: Text, positional: readonly Value[], named: Fields): Text {
  let next = 0;
  return substitute(template, /\{\{|\}\}|(?<!\$)\{(\w*)([^{}]*)\}/g, ([mark, key, rest]) => {
    if (key === undefined) return mark.charAt(0);
    if (rest) return { value: undefined };
    return { value: /^\d*$/.test(key) ? positional[key === '' ? next++ : Number(key)] : named.get(key) };
  });
}
