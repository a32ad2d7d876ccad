import { type Catalog, findColumn } from './catalog';
import { type Coverage, coveragesOf } from './membership';
import type { Column, Index, StoredExpression, Table } from './model';

/** What identifies a table's old rows in the WAL. */
export type EffectiveIdentity =
  { kind: 'unknown' | 'none' | 'full' } | { kind: 'key'; index: Index; columns: readonly Column[] };

export function primaryKeyOf(table: Table): Index | undefined {
  return table.indexes.find((index) => index.constraint === 'primary');
}

export function keyColumnsOf(index: Index): Column[] {
  return index.keys.map(({ column }) => column).filter((column) => column !== undefined);
}

export function effectiveIdentity(table: Table): EffectiveIdentity {
  const { form, index: chosen } = table.identity;
  if (form === 'unknown' || form === 'full') return { kind: form };
  if (form === 'nothing') return { kind: 'none' };
  const index = form === 'index' ? chosen : primaryKeyOf(table);
  if (!index) return { kind: table.indexesKnown ? 'none' : 'unknown' };
  if (index.isDropped || index.deferrable) return { kind: 'none' };
  return index.isOpaque ? { kind: 'unknown' } : { kind: 'key', index, columns: keyColumnsOf(index) };
}

/** Why the server refuses to UPDATE or DELETE from a table. The columns are the offending ones. */
export type WriteBlock = { coverage: Coverage } & (
  | { kind: 'no-identity' }
  | { kind: 'filter-outside-identity' | 'list-lacks-identity' | 'generated-unpublished'; columns: readonly Column[] }
  | { kind: 'list-under-full' }
);

/** The first reason why this write fails on an ordinary table or a leaf partition, as in CheckCmdReplicaIdentity. */
export function findWriteBlock(table: Table, action: 'update' | 'delete', catalog: Catalog): WriteBlock | undefined {
  return coveragesOf(table, catalog)
    .filter((coverage) => coverage.publication.publish.value.has(action))
    .flatMap((coverage) => writeBlocksOf(coverage, catalog.version))[0];
}

/** What would block writes if the publication published UPDATE or DELETE. */
export function writeBlocksOf(coverage: Coverage, version: number): WriteBlock[] {
  const { table, listing, publication } = coverage;
  const identity = effectiveIdentity(table);
  if (identity.kind === 'unknown' || table.isPartitioned) return [];
  if (identity.kind === 'none') return [{ kind: 'no-identity', coverage }];

  const blocks: WriteBlock[] = [];
  const identityColumns = identity.kind === 'key' ? identity.columns : table.columns;
  if (identity.kind === 'key' && listing?.filter) {
    const outside = notAmong(columnsReadBy(listing.filter), identityColumns);
    const columns = outside.map((column) => findColumn(table, column.name) ?? column);
    if (columns.length > 0) blocks.push({ kind: 'filter-outside-identity', coverage, columns });
  }
  if (listing?.columns && identity.kind === 'full') {
    blocks.push({ kind: 'list-under-full', coverage });
  } else if (listing?.columns) {
    const columns = notAmong(identityColumns, listing.columns);
    if (columns.length > 0) blocks.push({ kind: 'list-lacks-identity', coverage, columns });
  } else if (version >= 18) {
    const sendsStored = publication.generatedColumns.value;
    const columns = identityColumns.filter(
      ({ generated }) => generated && (generated.storage === 'virtual' || !sendsStored),
    );
    if (columns.length > 0) blocks.push({ kind: 'generated-unpublished', coverage, columns });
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
