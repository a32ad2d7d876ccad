import { appendTo } from '../../base/collections';
import { textOf } from '../../base/source';
import type { Scalar } from '../../catalog/expressions/scalars';
import type { Expr } from '../../sql/expression';

export type Value = Scalar | null;

/**
 * A typed expression in one spelling: `mod` is `%` and `@` is `abs`, a list is an OR, `<>` is NOT of `=`,
 * a constant stands on the right of its comparison, and what is constant has been worked out.
 */
export interface Formula {
  /** A function's name, an operator's symbol, `negate`, `constant`, or another kind of term. */
  readonly op: string;
  readonly args: readonly Formula[];
  readonly type: string | undefined;
  /** A text that is equal for formulas that have the same value on every row. */
  readonly key: string;
  /** The number of operations that it takes to evaluate. */
  readonly size: number;
  readonly expr: Expr;
  /** A NULL argument gives NULL. */
  readonly isStrict: boolean;
  /** Replint cannot compute it from its arguments. */
  readonly isOpaque: boolean;
  /** A constant's value. */
  readonly value?: Value;
  /** The type modifiers of a column or a cast, as in `numeric(12, 2)`. */
  readonly modifiers?: readonly number[];
  readonly column?: ColumnFacts;
}

export interface ColumnFacts {
  readonly name: string;
  readonly notNull: boolean | undefined;
  /** A sequence fills it, so its values are taken to be positive. */
  readonly isSequenced: boolean;
  /** Whether the column's type is inferred from its use, as the files do not define it. */
  readonly isGuessed: boolean;
  readonly isGenerated: boolean;
}

export const COMPARISONS = new Set(['=', '<', '<=', '>', '>=']);

/** The formulas and all within them, each once and parents first. `enters` says whose arguments count. */
export function partsOf(roots: readonly Formula[], enters: (formula: Formula) => boolean = () => true): Formula[] {
  const parts = new Set(roots);
  for (const part of parts) if (enters(part)) for (const arg of part.args) parts.add(arg);
  return [...parts];
}

export function columnNamesOf(formula: Formula): string[] {
  return [...new Set(partsOf([formula]).flatMap(({ column }) => column?.name ?? []))];
}

/** The columns whose very values decide, as opposed to those that are only hashed, say, or tested for NULL. */
export function columnsComputedWith(roots: readonly Formula[]): Formula[] {
  const isNullTest = ({ op, args }: Formula): boolean => op === 'is-null' && args[0]?.column !== undefined;
  return partsOf(roots, (part) => !part.isOpaque && !isNullTest(part)).filter(({ column }) => column);
}

export function conjunctsOf(formula: Formula): readonly Formula[] {
  return formula.op === 'and' ? formula.args : [formula];
}

/** The value of a numeric constant. */
export function numberOf(formula: Formula | undefined): bigint | undefined {
  return typeof formula?.value === 'bigint' ? formula.value : undefined;
}

/** Whether it is a constant time that names its zone, and so means the same in every session. */
export function statesZone({ op, type, expr }: Formula): boolean {
  return op === 'constant' && type === 'timestamptz' && /:\d\d[\d.]* ?[-+ZU]/i.test(textOf(expr.span));
}

/** The conditions that bear on the columns, directly or through one another. */
export function bearingOn<Item>(
  names: Iterable<string>,
  items: readonly Item[],
  namesOf: (item: Item) => string[],
): Item[] {
  const readers = new Map<string, Item[]>();
  for (const item of items) for (const name of namesOf(item)) appendTo(readers, name, item);
  const reached = new Set(names);
  const found = new Set<Item>();
  for (const name of reached) {
    for (const item of readers.get(name) ?? []) {
      if (!found.has(item)) for (const other of namesOf(item)) reached.add(other);
      found.add(item);
    }
  }
  return items.filter((item) => found.has(item));
}
