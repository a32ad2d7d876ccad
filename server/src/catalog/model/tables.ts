import { type Journal, Registry } from './journal';
import type { Column, Identity, StoredExpression, Table } from './objects';

export const UNKNOWN_IDENTITY: Identity = { form: 'unknown', index: undefined, site: undefined };
export const DEFAULT_IDENTITY: Identity = { form: 'default', index: undefined, site: undefined };

export const SYSTEM_COLUMNS: ReadonlySet<string> = new Set(['ctid', 'xmin', 'xmax', 'cmin', 'cmax', 'tableoid']);

/** Enters a table. What `known` leaves out is unknown. */
export function addTable(journal: Journal, known: Pick<Table, 'name' | 'schema'> & Partial<Table>): Table {
  const table: Table = {
    name: known.name,
    schema: known.schema,
    kind: known.kind ?? 'table',
    persistence: known.persistence ?? 'permanent',
    created: known.created,
    placed: known.created,
    wasMoved: false,
    isDropped: false,
    columns: [],
    columnsKnown: known.columnsKnown ?? false,
    indexes: [],
    indexesKnown: known.indexesKnown ?? false,
    droppedIndexes: [],
    checks: [],
    foreignKeys: [],
    referencedBy: new Registry(),
    cascades: true,
    triggers: [],
    writes: [],
    identity: known.identity ?? UNKNOWN_IDENTITY,
    isPartitioned: known.isPartitioned ?? false,
    partitionKey: undefined,
    partitionOf: undefined,
    partitions: new Registry(),
    children: new Registry(),
    parents: [],
    publicationTables: new Registry(),
  };
  journal.put(table.schema.tables, table.name, table);
  return table;
}

/** Whether the table has no primary key but one in `indexes`. */
export function knowsKey({ indexesKnown, keyKnown }: Table): boolean {
  return indexesKnown || keyKnown === true;
}

/** The table may have any further index, a primary key included. */
export function forgetIndexes(journal: Journal, table: Table): void {
  journal.set(table, 'indexesKnown', false);
  if (table.keyKnown) journal.set(table, 'keyKnown', false);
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
  return (first.created?.execution.order ?? 0) - (second.created?.execution.order ?? 0);
}

/** A table that was only mentioned, perhaps behind a guard, and of which nothing was learnt. It need not exist. */
export function isMereName({
  created,
  columns,
  indexes,
  identity,
  publicationTables,
  partitions,
  children,
  partitionOf,
}: Table): boolean {
  const ties = [columns, indexes, publicationTables.values(), partitions.values(), children.values()];
  return !created && !identity.site && !partitionOf && ties.every(({ length }) => length === 0);
}
