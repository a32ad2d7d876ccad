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

export function textOf({ file, start, end }: Span): string {
  return file.text.slice(start, end);
}

/** The span from the start of one to the end of a later one. */
export function joinSpans(first: Span, last: Span): Span {
  return { file: first.file, start: first.start, end: Math.max(first.end, last.end) };
}

export function encloses(outer: Span, inner: Span): boolean {
  return outer.file === inner.file && outer.start <= inner.start && inner.end <= outer.end;
}

/** A cursor at either edge touches the span too. */
export function touches(span: Span, offset: number): boolean {
  return span.start <= offset && offset <= span.end;
}
