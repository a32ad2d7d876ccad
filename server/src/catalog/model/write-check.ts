import { type Catalog, findColumn } from './catalog';
import { type PublishedTable, publishedTablesOf } from './membership';
import { type Column, type Execution, type Index, latest, type StoredExpression, type Table } from './objects';
import { knowsKey } from './tables';

/** What identifies a table's old rows in the WAL. */
export type EffectiveIdentity =
  { kind: 'unknown' | 'none' | 'full' } | { kind: 'key'; index: Index; columns: readonly Column[] };

export function primaryKeyOf(table: Table): Index | undefined {
  return table.indexes.find((index) => index.constraint === 'primary');
}

/** Whether text that was not followed may have dropped the primary key that the model shows. */
export function mayHaveLostKey(table: Table, { hidden }: Catalog): boolean {
  const created = primaryKeyOf(table)?.created;
  return created !== undefined && latest(created, hidden.get(table)?.['lost-key']?.site) !== created;
}

/** The statement that gave the table its identity. */
export function identitySourceOf(table: Table): Execution | undefined {
  return (table.identity.form === 'default' ? primaryKeyOf(table)?.created : table.identity.site)?.execution;
}

/** Whether the table has its identity only if a statement ran that a guard may skip. */
export function hasGuardedIdentity(table: Table, { hidden }: Catalog): boolean {
  const guarded = hidden.get(table)?.['guarded-identity']?.site.execution;
  return guarded !== undefined && guarded === identitySourceOf(table);
}

export function keyColumnsOf(index: Index): Column[] {
  return index.keys.map(({ column }) => column).filter((column) => column !== undefined);
}

export function effectiveIdentity(table: Table): EffectiveIdentity {
  const { form, index: chosen } = table.identity;
  if (form === 'unknown' || form === 'full') return { kind: form };
  if (form === 'nothing') return { kind: 'none' };
  const index = form === 'index' ? chosen : primaryKeyOf(table);
  if (!index) return { kind: knowsKey(table) ? 'none' : 'unknown' };
  if (index.isDropped || index.deferrable) return { kind: 'none' };
  return index.isOpaque ? { kind: 'unknown' } : { kind: 'key', index, columns: keyColumnsOf(index) };
}

/** Why the server refuses to UPDATE or DELETE from a table. The columns are the offending ones. */
export type WriteBlock = { publishedTable: PublishedTable } & (
  | { kind: 'no-identity' }
  | { kind: 'filter-outside-identity' | 'list-lacks-identity' | 'generated-unpublished'; columns: readonly Column[] }
  | { kind: 'list-under-full' }
);

/** The first reason why this write fails on an ordinary table or a leaf partition, as in CheckCmdReplicaIdentity. */
export function findWriteBlock(table: Table, action: 'update' | 'delete', catalog: Catalog): WriteBlock | undefined {
  return publishedTablesOf(table, catalog)
    .filter((publishedTable) => publishedTable.publication.publish.value.has(action))
    .flatMap((publishedTable) => writeBlocksOf(publishedTable, catalog.version))[0];
}

/** What would block writes if the publication published UPDATE or DELETE. */
export function writeBlocksOf(publishedTable: PublishedTable, version: number): WriteBlock[] {
  const { table, publicationTable, publication } = publishedTable;
  const identity = effectiveIdentity(table);
  if (identity.kind === 'unknown' || table.isPartitioned) return [];
  if (identity.kind === 'none') return [{ kind: 'no-identity', publishedTable }];

  const blocks: WriteBlock[] = [];
  const identityColumns = identity.kind === 'key' ? identity.columns : table.columns;
  if (identity.kind === 'key' && publicationTable?.filter) {
    const outside = notAmong(columnsReadBy(publicationTable.filter), identityColumns);
    const columns = outside.map((column) => findColumn(table, column.name) ?? column);
    if (columns.length > 0) blocks.push({ kind: 'filter-outside-identity', publishedTable, columns });
  }
  if (publicationTable?.columns && identity.kind === 'full') {
    blocks.push({ kind: 'list-under-full', publishedTable });
  } else if (publicationTable?.columns) {
    const columns = notAmong(identityColumns, publicationTable.columns);
    if (columns.length > 0) blocks.push({ kind: 'list-lacks-identity', publishedTable, columns });
  } else if (version >= 18) {
    const sendsStored = publication.generatedColumns.value;
    const columns = identityColumns.filter(
      ({ generated }) => generated && (generated.storage === 'virtual' || !sendsStored),
    );
    if (columns.length > 0) blocks.push({ kind: 'generated-unpublished', publishedTable, columns });
  }
  return blocks;
}

/** An ancestor's filter and list reach a partition's columns by name. */
function notAmong(columns: readonly Column[], others: readonly Column[]): Column[] {
  return columns.filter(({ name }) => !others.some((other) => other.name === name));
}

/** A virtual column stands for the columns of its expression. */
export function columnsReadBy({ columns }: StoredExpression): Column[] {
  const read = [...columns.values()].flatMap((column) =>
    column.generated?.storage === 'virtual' ? [...column.generated.expression.columns.values()] : [column],
  );
  return [...new Set(read)];
}
