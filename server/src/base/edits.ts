import type { Span } from './source';

export interface Edit {
  readonly span: Span;
  /** Written with `\n`; the file's own line end takes its place. */
  readonly text: string;
}

/** Edits at one place apply in the order given. */
export function inTextOrder(edits: readonly Edit[]): Edit[] {
  return edits.toSorted((first, second) => first.span.start - second.span.start || first.span.end - second.span.end);
}

/** `text` is that of the one file that all the edits are in. */
export function applyEdits(text: string, edits: readonly Edit[]): string {
  let result = '';
  let done = 0;
  for (const { span, text: replacement } of inTextOrder(edits)) {
    result += text.slice(done, span.start) + replacement;
    done = span.end;
  }
  return result + text.slice(done);
}

/** A change to the files that mends a fault. */
export interface TextFix {
  readonly title: string;
  /** A safe fix changes no row's destination and no behaviour other than the fault. Only those are applied unasked. */
  readonly safety: 'safe' | 'unsafe';
  readonly edits: readonly Edit[];
}
