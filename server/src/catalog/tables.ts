import { type Expr, nodesOf } from '../sql/expression';
import { findColumn } from './catalog';
import { Registry } from './journal';
import type { Column, Identity, StoredExpression, Table } from './model';
import type { Scope } from './scope';

export const UNKNOWN_IDENTITY: Identity = { form: 'unknown', index: undefined, site: undefined };
export const DEFAULT_IDENTITY: Identity = { form: 'default', index: undefined, site: undefined };

export const SYSTEM_COLUMNS: ReadonlySet<string> = new Set(['ctid', 'xmin', 'xmax', 'cmin', 'cmax', 'tableoid']);

/** Enters a table. What `known` leaves out is unknown. */
export function addTable(scope: Scope, known: Pick<Table, 'name' | 'schema'> & Partial<Table>): Table {
  const table: Table = {
    name: known.name,
    schema: known.schema,
    kind: known.kind ?? 'table',
    persistence: known.persistence ?? 'permanent',
    created: known.created,
    placed: known.created,
    isDropped: false,
    columns: [],
    columnsKnown: known.columnsKnown ?? false,
    indexes: [],
    indexesKnown: known.indexesKnown ?? false,
    droppedIndexes: [],
    checks: [],
    identity: known.identity ?? UNKNOWN_IDENTITY,
    isPartitioned: known.isPartitioned ?? false,
    partitionOf: undefined,
    partitions: new Registry(),
    children: new Registry(),
    parents: [],
    listings: new Registry(),
  };
  scope.journal.put(table.schema.tables, table.name, table);
  return table;
}

/** The column, which is taken to exist on a table whose columns are not all known. */
export function useColumn(scope: Scope, table: Table, name: string): Column | undefined {
  const found = findColumn(table, name);
  if (found || table.columnsKnown || SYSTEM_COLUMNS.has(name)) return found;
  const column: Column = {
    name,
    type: undefined,
    notNull: undefined,
    filler: 'unknown',
    generated: undefined,
    created: undefined,
    changed: undefined,
  };
  scope.journal.append(table, 'columns', column);
  return column;
}

export function store(scope: Scope, table: Table, expression: Expr): StoredExpression {
  const columns = new Map<string, Column>();
  for (const node of nodesOf(expression)) {
    const column = node.kind === 'column' ? useColumn(scope, table, node.name) : undefined;
    if (!column) continue;
    columns.set(column.name, column);
    scope.refer({ name: column.name, span: node.span }, { kind: 'column', object: column, table });
  }
  return { expression, columns };
}

/** The same expression on another table, whose columns match by their present names. */
export function restore(
  scope: Scope,
  table: Table,
  { expression, columns: original }: StoredExpression,
): StoredExpression {
  const columns = new Map<string, Column>();
  for (const [written, { name }] of original) {
    const column = useColumn(scope, table, name);
    if (column) columns.set(written, column);
  }
  return { expression, columns };
}

export function reads({ columns }: StoredExpression, column: Column): boolean {
  return [...columns.values()].includes(column);
}

/** The table and, unless `only`, all that inherit from it or are its partitions. */
export function familyOf(table: Table, only: boolean): Table[] {
  if (only) return [table];
  const family = new Set([table]);
  for (const { partitions, children } of family)
    for (const heir of [...partitions.values(), ...children.values().sort(oldestFirst)]) family.add(heir);
  return [...family];
}

/** The server goes by oid, which decides the table that an error names. */
function oldestFirst(first: Table, second: Table): number {
  return (first.created?.step.order ?? 0) - (second.created?.step.order ?? 0);
}

/** A table that was only mentioned, perhaps behind a guard, and of which nothing was learnt. It need not exist. */
export function isMereName({
  created,
  columns,
  indexes,
  identity,
  listings,
  partitions,
  children,
  partitionOf,
}: Table): boolean {
  const ties = [columns, indexes, listings.values(), partitions.values(), children.values()];
  return !created && !identity.site && !partitionOf && ties.every(({ length }) => length === 0);
}
