import type { Edit } from '../../base/edits';
import { type Span, textOf } from '../../base/source';
import type { Expr, ExprOf } from '../../sql/expression';
import { tokenize } from '../../sql/lexer';

// Edits that only add or replace single tokens, so that comments, quoting and layout stay as they are.

export function insertBefore({ span }: Expr, text: string): Edit {
  return { span: { ...span, end: span.start }, text };
}

export function insertAfter({ span }: Expr, text: string): Edit {
  return { span: { ...span, start: span.end }, text };
}

/** Whether `::` or an operator beside it would take all of the expression. */
export function isAtomic(expr: Expr): boolean {
  // AT TIME ZONE is a call that starts with its operand.
  if (expr.kind === 'call')
    return expr.args.every(({ span }) => span.end < expr.span.end) && textOf(expr.span).endsWith(')');
  return ['column', 'cast', 'case', 'coalesce', 'nullif', 'greatest', 'least'].includes(expr.kind);
}

export function castEdits(expr: Expr, type: string): Edit[] {
  const cast = `::${inCaseOf(expr.span, type)}`;
  return isAtomic(expr) ? [insertAfter(expr, cast)] : [insertBefore(expr, '('), insertAfter(expr, `)${cast}`)];
}

/** Edits that remove a cast and leave its operand, in its parentheses if it has any. */
export function uncastEdits({ span, operand }: ExprOf<'cast'>): Edit[] {
  const colons = tokenize(span.file.text, operand.span.end, span.end).find(({ value }) => value === '::');
  if (colons) return [{ span: { ...span, start: colons.start }, text: '' }];
  return [{ span, text: isAtomic(operand) ? textOf(operand.span) : `(${textOf(operand.span)})` }];
}

export function renameEdits({ span, name: old }: ExprOf<'call'>, name: string): Edit[] {
  const token = tokenize(span.file.text, span.start, span.end).find(({ value }) => value === old);
  return token ? [{ span: { ...span, start: token.start, end: token.end }, text: inCaseOf(span, name) }] : [];
}

/** A word in capitals if the text that it joins starts with a call in capitals. */
export function inCaseOf(span: Span, word: string): string {
  return /^[A-Z][A-Z\d_]*\s*\(/.test(textOf(span)) ? word.toUpperCase() : word;
}
