import type { Span } from '../base/source';

/** A type as written. The parser has already turned SQL's keywords into catalog names: `bigint` is `pg_catalog.int8`. */
export interface TypeName {
  schema: string | undefined;
  name: string;
  /** The type modifiers, as in `varchar(20)` or `numeric(12, 2)`. */
  modifiers: readonly number[];
  isArray: boolean;
  span: Span;
}

/**
 * An untyped expression. A span is exact, and leaves out parentheses that enclose the whole node:
 * in `(a + b) * c` the sum is `a + b` and the product is all of it.
 */
export type Expr = { span: Span } & (
  | { kind: 'column'; name: string; qualifier: readonly string[] }
  /** `value` is the decoded text. The parser folds a minus sign into the number after it. */
  | { kind: 'constant'; type: 'number' | 'string' | 'boolean' | 'bits'; value: string }
  | { kind: 'null' }
  /** LIKE is `~~`, ILIKE `~~*`, `!=` is `<>`, and SIMILAR TO is `~` on a call of `similar_to_escape`. */
  | { kind: 'operator'; schema: string | undefined; name: string; left: Expr | undefined; right: Expr }
  /** EXTRACT, AT TIME ZONE, TRIM and the like are calls into `pg_catalog` too. */
  | { kind: 'call'; schema: string | undefined; name: string; args: Expr[]; form: CallForm }
  | { kind: 'cast'; operand: Expr; type: TypeName }
  | { kind: 'and' | 'or'; args: Expr[] }
  | { kind: 'not'; operand: Expr }
  | { kind: 'is'; test: 'null' | 'true' | 'false' | 'unknown'; negated: boolean; operand: Expr }
  | { kind: 'distinct'; negated: boolean; left: Expr; right: Expr }
  | { kind: 'in'; negated: boolean; operand: Expr; list: Expr[] }
  | { kind: 'between'; negated: boolean; symmetric: boolean; operand: Expr; low: Expr; high: Expr }
  | { kind: 'quantified'; quantifier: 'any' | 'all'; operator: string; left: Expr; right: Expr }
  | { kind: 'case'; operand: Expr | undefined; arms: CaseArm[]; otherwise: Expr | undefined }
  | { kind: 'coalesce' | 'nullif' | 'greatest' | 'least' | 'array' | 'row'; args: Expr[] }
  | { kind: 'collate'; operand: Expr; schema: string | undefined; collation: string }
  /** The query's parts are not child nodes. */
  | ({ kind: 'subquery'; isExists: boolean } & Query)
  /** Syntax that Replint does not look into. `args` are the expressions within it. */
  | { kind: 'other'; what: OtherSyntax; args: Expr[] }
  /** A template's placeholder or a psql variable: any value of any type. */
  | { kind: 'placeholder' }
);

/** Enough of a SELECT to read a guard, or the statements that it builds. */
export interface Query {
  /** `name` is the alias. */
  values: { name: string | undefined; value: Expr }[];
  /** The tables and views in the FROM clause. */
  from: string[];
  hasFrom: boolean;
  /** The FROM clause, if it is one function or a list of values. VALUES alone counts as `SELECT * FROM (VALUES ...)`. */
  source?: { columns: (string | undefined)[]; rows: Expr[][] };
  where: Expr | undefined;
  /** Nothing but WHERE drops or merges rows. */
  takesEachRow: boolean;
}

export interface CaseArm {
  when: Expr;
  then: Expr;
}

/** `aggregate` has `*`, DISTINCT, ORDER BY or FILTER; `named` has named or VARIADIC arguments. */
export type CallForm = 'plain' | 'aggregate' | 'window' | 'named';

/** `sql-value` is `current_date`, `current_user` and their kin; `whole-row` is `t.*`. */
export type OtherSyntax = 'sql-value' | 'subscript' | 'field' | 'parameter' | 'whole-row' | 'json' | 'xml' | 'unknown';

export type ExprOf<Kind extends Expr['kind']> = Expr & { kind: Kind };

/** An expression's operands, in the order in which they are written. */
export function childrenOf(expr: Expr): Expr[] {
  switch (expr.kind) {
    case 'column':
    case 'constant':
    case 'null':
    case 'subquery':
    case 'placeholder':
      return [];
    case 'operator':
      return expr.left ? [expr.left, expr.right] : [expr.right];
    case 'distinct':
    case 'quantified':
      return [expr.left, expr.right];
    case 'cast':
    case 'not':
    case 'is':
    case 'collate':
      return [expr.operand];
    case 'in':
      return [expr.operand, ...expr.list];
    case 'between':
      return [expr.operand, expr.low, expr.high];
    case 'case':
      return [expr.operand, ...expr.arms.flatMap((arm) => [arm.when, arm.then]), expr.otherwise].filter(
        (part) => part !== undefined,
      );
    default:
      return expr.args;
  }
}

/** The expression and all within it, parents first. */
export function nodesOf(expr: Expr, into: Expr[] = []): Expr[] {
  into.push(expr);
  for (const child of childrenOf(expr)) nodesOf(child, into);
  return into;
}

/** Text that is equal for two pieces of syntax that differ only in where they stand. */
export function shapeOf(syntax: unknown): string {
  return JSON.stringify([syntax], (key, value: unknown) => (key === 'span' ? undefined : value));
}
