import { type Catalog, findColumn } from '../../catalog/model/catalog';
import type { PublishedTable } from '../../catalog/model/membership';
import type { StoredExpression, Table } from '../../catalog/model/objects';
import type { TableFlow } from '../topology';
import { type Formula, numberOf, partsOf, statesZone } from './formula';
import { connect } from './lowering';
import { magnitude } from './operations';
import { checksOf, type Condition, formulaOf, perFilter, type RowFilter, rowFilterOf } from './row-filter';
import { TRUE } from './value-set';
import { findRow, isImpossible, isWitness, type Witness } from './witness';

/** Whether it is certain that no row of the table passes the filter. */
export const neverPasses = perFilter(({ formula, checks }) => isImpossible([{ formula, values: TRUE }], checks));

/** The filters of these publications. Undefined if one of them has none, so that every row passes. */
export function filtersOf(sources: readonly PublishedTable[], publisher: Catalog): RowFilter[] | undefined {
  const filters = sources.flatMap(({ filter, sentAs }) => (filter ? rowFilterOf(filter, sentAs, publisher) : []));
  return filters.length === sources.length ? filters : undefined;
}

/** A subscription gets the rows that pass any of its filters. */
export function anyOf(filters: readonly Condition[]): Formula | undefined {
  const formulas = filters.map(({ formula }) => formula);
  return formulas[0] && connect('or', formulas, formulas[0].expr);
}

const ANY_ROW: Witness = { claims: [], values: [], valueOf: () => undefined };

/** A row that passes some filter of each group. A group that is undefined passes every row. */
export function findCommonRow(groups: readonly (readonly Condition[] | undefined)[]): ReturnType<typeof findRow> {
  const filtered = groups.filter((group) => group !== undefined);
  const formulas = [
    ...new Map(filtered.flatMap((group) => anyOf(group) ?? []).map((each) => [each.key, each])).values(),
  ];
  const claims = formulas.map((formula) => ({ formula, values: TRUE }));
  // Whatever one filter means, it was written to pass some row.
  return findRow(claims, checksOf(filtered.flat())) ?? (claims.length <= 1 ? ANY_ROW : undefined);
}

/** Whether one row can pass the filters of all these streams. Undefined where that cannot be told. */
export function shareARow(flows: readonly TableFlow[]): boolean | undefined {
  const outcome = findCommonRow(flows.map(({ sources, publisher }) => filtersOf(sources, publisher)));
  return outcome === undefined ? undefined : isWitness(outcome);
}

/**
 * Whether two filters on a table are the same, however they are spelt. Undefined where they differ only in
 * constants that the server may have rewritten, such as an interval, or in a template's placeholders.
 */
export function sameFilter(
  a: StoredExpression,
  b: StoredExpression,
  table: Table,
  catalog: Catalog,
): boolean | undefined {
  const formulaOn = ({ expression, columns }: StoredExpression): Formula => {
    const own = [...columns].map(([name, column]) => [name, findColumn(table, column.name) ?? column] as const);
    return formulaOf({ expression, columns: new Map(own) }, catalog);
  };
  return sameFormula(formulaOn(a), formulaOn(b));
}

const WIDEST_ZONE_OFFSET = 15n * 3_600_000_000n;

function sameFormula(a: Formula, b: Formula): boolean | undefined {
  if (a.key === b.key) return true;
  if ([a, b].some((formula) => partsOf([formula]).some(({ expr }) => expr.kind === 'placeholder'))) return undefined;
  return sameShape(a, b);
}

function sameShape(a: Formula, b: Formula): boolean | undefined {
  if (a.key === b.key) return true;
  if (isFixed(a) && isFixed(b)) return mayBeSameConstant(a, b) ? undefined : false;
  if (a.op !== b.op || a.type !== b.type || a.args.length !== b.args.length || a.column) return false;
  const verdicts = a.args.map((arg, at) => b.args[at] && sameShape(arg, b.args[at]));
  if (!verdicts.includes(false)) return verdicts.includes(undefined) || a.op === 'opaque' ? undefined : false;
  // The order of a list does not change which rows pass.
  const keysOf = ({ args }: Formula): string =>
    args
      .map(({ key }) => key)
      .sort()
      .join();
  return a.op === 'or' || a.op === 'and' ? keysOf(a) === keysOf(b) : false;
}

function isFixed({ op, args }: Formula): boolean {
  return op === 'constant' || op === 'literal' || ((op === 'cast' || op === 'array') && args.every(isFixed));
}

function hasOneSpelling({ type, key }: Formula): boolean {
  return type === 'jsonb' || key.startsWith('literal [') || (type === 'inet' && /^literal "[\d.]+"$/.test(key));
}

function mayBeSameConstant(a: Formula, b: Formula): boolean {
  if (a.op === 'literal' && b.op === 'literal' && a.type === b.type && hasOneSpelling(a) && hasOneSpelling(b))
    return false;
  if (a.op !== 'constant' || b.op !== 'constant') return true;
  const [first, second] = [numberOf(a), numberOf(b)];
  // A time without a zone meant whatever the session's zone made of it.
  const isLocal = a.type === 'timestamptz' && !(statesZone(a) && statesZone(b));
  return isLocal && first !== undefined && second !== undefined && magnitude(first - second) <= WIDEST_ZONE_OFFSET;
}
