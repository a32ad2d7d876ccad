import type { Expr } from '../../sql/expression';

/**
 * An expression as the server holds it after parse analysis: typed, with its implicit casts, and with IN, BETWEEN,
 * simple CASE and row equality written out. So a filter and the server's own rendering of it give the same terms.
 */
export interface Term {
  readonly kind: TermKind;
  /** Undefined where the files do not show it, and for a type that is not built in. */
  readonly type: string | undefined;
  /** The operands. A `case` has each condition and its result, then the ELSE. */
  readonly args: readonly Term[];
  /** The text that it comes from. */
  readonly expr: Expr;
  /** A column's current name, a function's name, an operator's symbol, or a collation. */
  readonly name?: string;
  /** A literal's text. */
  readonly text?: string | null;
  /** A cast's type modifiers, as in `numeric(12, 2)`. */
  readonly modifiers?: readonly number[];
  /** Whether the called function is STRICT, so that a NULL argument gives NULL. */
  readonly isStrict?: boolean;
  readonly objection?: Objection;
}

export type TermKind =
  | 'column'
  | 'literal'
  /** A function or an operator. */
  | 'call'
  | 'cast'
  | 'and'
  | 'or'
  | 'not'
  | 'is-null'
  | 'is-true'
  | 'is-false'
  | 'distinct'
  | 'any'
  | 'all'
  | 'case'
  | 'coalesce'
  | 'nullif'
  | 'greatest'
  | 'least'
  | 'array'
  | 'row'
  | 'collate'
  | 'opaque';

/** Why a row filter may not hold a term, whatever its arguments. */
export type Objection =
  | 'user-type'
  | 'user-operator'
  | 'user-function'
  | 'user-collation'
  | 'mutable'
  | 'system-column'
  | 'text-cast'
  | 'array-cast'
  | 'syntax';
