import { lastAtOrBefore } from './search';
import { encloses, type SentText, sentTextOf, type SourceFile, type Span, textOf, withSentText } from './source';

/** A stretch of a fragment's text and the place in a file that stands for it. */
export interface Piece {
  readonly text: string;
  readonly place: Span;
  /** Where the text itself was written, when `place` is only a variable or a `%I` that it fills. */
  readonly source?: Fragment;
  /** Whether `place` is a variable or a call in code, and not the text itself. */
  readonly isFilling?: boolean;
}

/** SQL text that can say where in a file each part of it came from, even once unquoted, joined or filled in. */
export class Fragment {
  readonly text: string;
  readonly #starts: readonly number[];
  /** Set where the text stands in the file just as it is here, as nearly all does. */
  readonly #verbatim: Span | undefined;

  /** Needs at least one piece. `form` is set for the SQL of a migration in code. */
  constructor(
    private readonly pieces: readonly [Piece, ...Piece[]],
    readonly form: SentText['form'] | undefined = pieces.find(({ source }) => source?.form)?.source?.form,
  ) {
    let text = '';
    this.#starts = pieces.map((piece) => (text += piece.text).length - piece.text.length);
    this.text = text;
    const { place, source } = pieces[0];
    this.#verbatim =
      pieces.length === 1 && !source && !form && place.end - place.start === text.length ? place : undefined;
  }

  static of(place: Span, text = textOf(place)): Fragment {
    return new Fragment([{ text, place }]);
  }

  /** The SQL at a span, as the server gets it. */
  static ofSpan(span: Span): Fragment {
    const sent = sentTextOf(span);
    return sent instanceof SentPart ? sent.contents(0, sent.text) : Fragment.of(span);
  }

  static ofFile(file: SourceFile): Fragment {
    return Fragment.of({ file, start: 0, end: file.text.length });
  }

  /** The contents of the string literal at `literal`, whose decoded text is `value`. */
  static ofLiteral(literal: Span, value: string): Fragment {
    const written = textOf(literal);
    const { file } = literal;
    const opening = /^(?:\$[^$]*\$|[^']{0,2}'+?)/.exec(written)?.[0].length ?? 0;
    const place = (start: number, end: number): Span => ({
      file,
      start: Math.min(literal.start + start, literal.end),
      end: Math.min(literal.start + end, literal.end),
    });
    const sent = sentTextOf(literal);
    if (sent instanceof SentPart) return sent.contents(opening, value);
    if (written.startsWith(value, opening)) return Fragment.of(place(opening, opening + value.length), value);

    const pieces: [Piece, ...Piece[]] = [{ text: '', place: place(opening, opening) }];
    let at = opening;
    for (let done = 0; done < value.length;) {
      let length = 0;
      while (value[done + length] === written[at + length] && /[^'\\]/.test(value.charAt(done + length))) length++;
      const isEscape = length === 0 && (value[done] === "'" || written[at] === '\\');
      const width = length || (isEscape ? 2 : 1);
      // Anything else that differs is the join between two parts of one literal.
      const taken = length || (isEscape || at >= written.length ? 1 : 0);
      if (taken > 0) pieces.push({ text: value.slice(done, done + taken), place: place(at, at + width) });
      at += width;
      done += taken;
    }
    return new Fragment(pieces);
  }

  get whole(): Span {
    return this.span(0, this.text.length);
  }

  span(start: number, end: number): Span {
    const place = this.#verbatim;
    if (place) return { file: place.file, start: place.start + start, end: place.start + (end > start ? end : start) };
    const span = this.#placeOf(start, end);
    return this.form ? withSentText(span, new SentPart(this, this.form, start, Math.max(start, end))) : span;
  }

  /** The places of a stretch that lies in text which is written out. An empty one may end a piece or start the next. */
  writtenPlaces(start: number, end: number): Span[] {
    const [first, last] = [this.#indexAt(start), this.#indexAt(Math.max(0, end - 1))];
    const isWritten = (index: number): boolean => {
      const { isFilling, source, text } = this.#pieceAt(index);
      const base = this.#starts[index] ?? 0;
      return (
        !isFilling &&
        (source?.writtenPlaces(Math.max(0, start - base), Math.min(text.length, end - base)).length ?? 1) > 0
      );
    };
    if (start < end)
      return this.pieces.every((_, index) => index < first || index > last || isWritten(index))
        ? [this.#placeOf(start, end)]
        : [];
    return [last, first].filter(isWritten).map((index) => {
      const at = this.#edge(index, start, start === this.#starts[index] ? 'start' : 'end');
      return { file: this.#pieceAt(index).place.file, start: at, end: at };
    });
  }

  #placeOf(start: number, end: number): Span {
    const first = this.#indexAt(start);
    const last = this.#indexAt(Math.max(start, end - 1));
    const { source } = this.#pieceAt(first);
    const base = this.#starts[first] ?? 0;
    if (source && first === last) return source.span(start - base, end - base);
    const from = this.#edge(first, start, 'start');
    return { file: this.#pieceAt(first).place.file, start: from, end: Math.max(from, this.#edge(last, end, 'end')) };
  }

  /** A part of this text, as a piece of another fragment. */
  piece(start: number, end: number): Piece {
    const part = this.slice(start, end);
    return { text: part.text, place: part.whole, source: part };
  }

  slice(start: number, end: number): Fragment {
    if (this.#verbatim) return Fragment.of(this.span(start, end), this.text.slice(start, end));
    const cut = (index: number): Piece => {
      const { text, place, source, isFilling } = this.#pieceAt(index);
      const base = this.#starts[index] ?? 0;
      const [from, to] = [Math.max(0, start - base), Math.min(text.length, end - base)];
      const narrowed = {
        file: place.file,
        start: this.#edge(index, base + from, 'start'),
        end: this.#edge(index, base + to, 'end'),
      };
      return { text: text.slice(from, to), place: narrowed, source: source?.slice(from, to), isFilling };
    };
    const first = this.#indexAt(start);
    const pieces: [Piece, ...Piece[]] = [cut(first)];
    for (let index = first + 1; (this.#starts[index] ?? end) < end; index++) pieces.push(cut(index));
    return new Fragment(pieces, this.form);
  }

  #edge(index: number, offset: number, side: 'start' | 'end'): number {
    const { text, place, source, isFilling } = this.#pieceAt(index);
    const within = Math.max(0, Math.min(text.length, offset - (this.#starts[index] ?? 0)));
    if (source && encloses(place, source.whole)) {
      return side === 'start' ? source.span(within, text.length).start : source.span(0, within).end;
    }
    return !source && !isFilling && place.end - place.start === text.length ? place.start + within : place[side];
  }

  #pieceAt(index: number): Piece {
    return this.pieces[index] ?? this.pieces[0];
  }

  #indexAt(offset: number): number {
    return lastAtOrBefore(this.#starts.length, (index) => this.#starts[index] ?? 0, offset);
  }
}

/** A stretch of the SQL that a migration in code sends. */
class SentPart implements SentText {
  constructor(
    private readonly fragment: Fragment,
    readonly form: SentText['form'],
    private readonly start: number,
    private readonly end: number,
  ) {}

  get text(): string {
    return this.fragment.text.slice(this.start, this.end);
  }

  placesOf(from: number, to: number): Span[] {
    return this.fragment.writtenPlaces(this.start + from, this.start + to);
  }

  joinedWith(last: SentText): Span | undefined {
    const isSame = last instanceof SentPart && last.fragment === this.fragment;
    return isSame ? this.fragment.span(this.start, Math.max(this.end, last.end)) : undefined;
  }

  /** The contents of this string literal of SQL's, which start after `opening` characters. */
  contents(opening: number, value: string): Fragment {
    const { fragment, start, end, form } = this;
    if (this.text.startsWith(value, opening)) return fragment.slice(start + opening, start + opening + value.length);
    return new Fragment([{ text: value, place: fragment.span(start, end), isFilling: true }], form);
  }
}
