// The rows of a query where the files decide them, so that a loop or \gexec can take them one by one.
import { Fragment } from '../../base/fragment';
import type { Expr, Query } from '../../sql/expression';
import type { Scope } from '../commands/scope';
import { passes } from '../model/name-test';
import { type BlockValue, type BlockVariables, columnNameOf, Evaluator, knownInteger } from './values';

// A longer count loads data, and is taken like a loop over unknown rows.
const MAX_ROUNDS = 2_000;

export type Row = readonly { readonly name: string | undefined; readonly value: BlockValue }[];

/** The numbers from one expression to another, if both are known and they are few. */
export function numbersBetween(evaluator: Evaluator, from?: Expr, to?: Expr): BlockValue[] | undefined {
  const [first, last] = [knownInteger(evaluator.value(from)), knownInteger(evaluator.value(to))];
  if (!from || first === undefined || last === undefined || last - first >= MAX_ROUNDS) return undefined;
  return Array.from({ length: last - first + 1 }, (_, at) => Fragment.of(from.span, String(first + at)));
}

/** A variable holds a row of one column as that value, and any other as a record. */
export function asRecord(row: Row): BlockValue {
  return row.length === 1 ? row[0]?.value : (name) => row.find((column) => column.name === name)?.value;
}

/** The rows of a query that reads no table: VALUES, `unnest` of a known array, or `generate_series`. */
export function spelledRows(scope: Scope, variables: BlockVariables, query: Query): Row[] | undefined {
  const { source } = query;
  if (!query.takesEachRow || (query.hasFrom && !source)) return undefined;
  const outer = new Evaluator(scope, variables);
  const inputs = source ? allOf(source.rows.map((cells) => expand(outer, cells, source.columns))) : [[]];
  return inputs && allOf(inputs.map((input) => select(scope, variables, query, input)));
}

/** The rows that a query on `pg_tables` surely gives for the tables which the files create. It may give others too. */
export function rowsOfKnownTables(scope: Scope, variables: BlockVariables, query: Query): Row[] {
  const [view, ...joined] = query.from;
  const [schemaColumn, nameColumn] = TABLE_VIEWS.get(view ?? '') ?? [];
  const place = query.values[0]?.value.span;
  if (!place || !nameColumn || joined.length > 0 || !query.takesEachRow) return [];
  const test = new Evaluator(scope, variables).objectsIn(query, nameColumn);
  const tables = scope.catalog
    .tables()
    .filter((table) => table.created && table.kind === 'table' && passes(test, table));
  if (tables.length > MAX_ROUNDS) return [];
  return tables.flatMap(({ schema, name }) => {
    const input = [
      { name: schemaColumn, value: Fragment.of(place, schema.name) },
      { name: nameColumn, value: Fragment.of(place, name) },
    ];
    return select(scope, variables, { ...query, where: undefined }, input) ?? [];
  });
}

const TABLE_VIEWS = new Map([
  ['pg_tables', ['schemaname', 'tablename']],
  ['tables', ['table_schema', 'table_name']],
]);

/** What a query makes of one row of its FROM clause. */
function select(scope: Scope, outer: BlockVariables, { values, where }: Query, input: Row): Row[] | undefined {
  const columns = input.flatMap(({ name, value }) => (name === undefined ? [] : [[name, value] as const]));
  const evaluator = new Evaluator(scope, new Map([...outer, ...columns]), undefined, new Map(columns));
  const holds = !where || evaluator.value(where);
  if (holds !== true) return holds === false ? [] : undefined;
  if (values.every(({ value }) => value.kind === 'other' && value.what === 'whole-row')) return [input];
  const cells = values.map(({ value }) => value);
  return expand(
    evaluator,
    cells,
    values.map(({ name, value }) => name ?? columnNameOf(value)),
  );
}

/** One row, or as many as the set-returning function among its cells gives. */
function expand(
  evaluator: Evaluator,
  cells: readonly Expr[],
  names: readonly (string | undefined)[],
): Row[] | undefined {
  const [set, ...otherSets] = cells.filter(
    (cell) => cell.kind === 'call' && /^(?:unnest|generate_series)$/.test(cell.name),
  );
  const rowWith = (element: BlockValue): Row =>
    cells.map((cell, at) => ({ name: names[at], value: cell === set ? element : evaluator.value(cell) }));
  if (set?.kind !== 'call') return [rowWith(undefined)];
  const [first, second, ...more] = set.args;
  const isUnnest = set.name === 'unnest';
  if (otherSets.length > 0 || more.length > 0 || (isUnnest && second)) return undefined;
  return (isUnnest ? evaluator.list(first) : numbersBetween(evaluator, first, second))?.map(rowWith);
}

function allOf(parts: readonly (Row[] | undefined)[]): Row[] | undefined {
  return parts.every((part) => part !== undefined) ? parts.flat() : undefined;
}

/** The array in `SELECT unnest(array)` and `SELECT t FROM unnest(array) t`. */
export function unnestedBy({ source, values, where, hasFrom }: Query): Expr | undefined {
  const cell = hasFrom ? source?.rows[0]?.[0] : values[0]?.value;
  return cell?.kind === 'call' && cell.name === 'unnest' && values.length === 1 && !where ? cell.args[0] : undefined;
}
