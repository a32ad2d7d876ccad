import type { Piece } from '../../../../base/fragment';
import type { Span } from '../../../../base/source';

/** How a kind of string spells its text. */
export interface Quoting {
  /** Finds its escape sequences; undefined where it has none. */
  readonly sequences: RegExp | undefined;
  /** Text as the string must spell it; undefined if it cannot. */
  readonly escape: (text: string) => string | undefined;
}

const CONTROLS: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f', v: '\v', 0: '\0' };
const NUMBERED = String.raw`u\{[\da-fA-F]{1,5}\}|u[\da-fA-F]{4}|x[\da-fA-F]{2}`;
export const ANY_ESCAPE = new RegExp(String.raw`\\(?:${NUMBERED}|\r\n|[^])`, 'g');
/** Python keeps the backslash of a sequence that it does not know. */
export const PYTHON_ESCAPE = new RegExp(String.raw`\\(?:${NUMBERED}|\r\n|[\n\\'"nrtbfv0])`, 'g');

/** A string in which a backslash goes before each match of `special`. */
export function backslashed(sequences: RegExp, special: RegExp, lineEnds: 'kept' | 'escaped'): Quoting {
  return {
    sequences,
    escape(text) {
      const escaped = text.replace(special, '\\$&');
      return lineEnds === 'kept' ? escaped : escaped.replace(/\r?\n/g, '\\n');
    },
  };
}

/** A string without escapes, which therefore cannot hold a match of `forbidden`. */
export function raw(forbidden?: RegExp): Quoting {
  return { sequences: undefined, escape: (text) => (forbidden?.test(text) ? undefined : text) };
}

/** Matches any of these characters. */
export function anyOf(characters: string, alternative?: string): RegExp {
  return new RegExp(`[${characters.replace(/[\\\]^-]/g, '\\$&')}]${alternative ? `|${alternative}` : ''}`, 'g');
}

export function decode(place: Span, { sequences }: Quoting): Piece[] {
  const { file, start } = place;
  const written = file.text.slice(start, place.end);
  const pieces: Piece[] = [];
  let done = 0;
  const add = (end: number, text = written.slice(done, end)): void => {
    pieces.push({ text, place: { file, start: start + done, end: start + end } });
    done = end;
  };
  for (const { index, 0: sequence } of sequences ? written.matchAll(sequences) : []) {
    if (index > done) add(index);
    add(index + sequence.length, meaningOf(sequence.slice(1)));
  }
  if (done < written.length || pieces.length === 0) add(written.length);
  return pieces;
}

function meaningOf(escaped: string): string {
  if (/^[\r\n]/.test(escaped)) return '';
  if (escaped.length > 1) return String.fromCodePoint(parseInt(escaped.replace(/[ux{}]/g, ''), 16));
  return CONTROLS[escaped] ?? escaped;
}
