import { lastAtOrBefore } from './search';

/** Counted from 0, in UTF-16 units, as in LSP. */
export interface Position {
  line: number;
  character: number;
}

/** One version of a file's text, without its byte-order mark. All offsets are UTF-16 units into `text`. */
export class SourceFile {
  readonly text: string;
  #lineStarts: number[] | undefined;

  constructor(
    readonly path: string,
    text: string,
  ) {
    this.text = text.startsWith('\uFEFF') ? text.slice(1) : text;
  }

  /** The line end that new text should use. */
  get eol(): string {
    return /\r\n?|\n/.exec(this.text)?.[0] ?? '\n';
  }

  positionAt(offset: number): Position {
    const starts = this.#lines();
    const line = lastAtOrBefore(starts.length, (index) => starts[index] ?? 0, offset);
    return { line, character: offset - (starts[line] ?? 0) };
  }

  offsetAt({ line, character }: Position): number {
    const { start, end } = this.lineSpan(line);
    return Math.min(start + character, end);
  }

  /** A line without its line end. */
  lineSpan(line: number): Span {
    const starts = this.#lines();
    const start = starts[line] ?? this.text.length;
    let end = starts[line + 1] ?? this.text.length;
    while (end > start && (this.text[end - 1] === '\n' || this.text[end - 1] === '\r')) end--;
    return { file: this, start, end };
  }

  #lines(): number[] {
    if (!this.#lineStarts) {
      this.#lineStarts = [0];
      const lineEnd = /\r\n?|\n/g;
      while (lineEnd.test(this.text)) this.#lineStarts.push(lineEnd.lastIndex);
    }
    return this.#lineStarts;
  }
}

export interface Span {
  readonly file: SourceFile;
  readonly start: number;
  readonly end: number;
}

/** The SQL that a stretch of a migration in code stands for: it is inside a string, or a call generates it. */
export interface SentText {
  readonly form: 'string' | 'generated';
  readonly text: string;
  /** Where in the file a part of `text` may be edited. Between two strings, an insertion has two places. */
  placesOf(from: number, to: number): Span[];
  /** The span from here to the end of a later one of the same statement. */
  joinedWith(last: SentText): Span | undefined;
}

/** The field is private, so that a copy with other bounds does not claim this text. */
class SentSpan implements Span {
  readonly #sent: SentText;

  constructor(
    readonly file: SourceFile,
    readonly start: number,
    readonly end: number,
    sent: SentText,
  ) {
    this.#sent = sent;
  }

  get sent(): SentText {
    return this.#sent;
  }
}

export function withSentText({ file, start, end }: Span, sent: SentText): Span {
  return new SentSpan(file, start, end, sent);
}

/** Undefined for SQL that stands in its file verbatim. */
export function sentTextOf(span: Span): SentText | undefined {
  return span instanceof SentSpan ? span.sent : undefined;
}

/** In a migration in code, this is the SQL as the server gets it. */
export function textOf(span: Span): string {
  return sentTextOf(span)?.text ?? span.file.text.slice(span.start, span.end);
}

/** The span from the start of one to the end of a later one. */
export function joinSpans(first: Span, last: Span): Span {
  const sentLast = sentTextOf(last);
  const sent = sentLast && sentTextOf(first)?.joinedWith(sentLast);
  return sent ?? { file: first.file, start: first.start, end: Math.max(first.end, last.end) };
}

export function encloses(outer: Span, inner: Span): boolean {
  return outer.file === inner.file && outer.start <= inner.start && inner.end <= outer.end;
}

/** A cursor at either edge touches the span too. */
export function touches(span: Span, offset: number): boolean {
  return span.start <= offset && offset <= span.end;
}
