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
  return index.keys.flatMap((key) => key.column ?? []);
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
  const add = (
    kind: 'filter-outside-identity' | 'list-lacks-identity' | 'generated-unpublished',
    columns: Column[],
  ): void => {
    if (columns.length > 0) blocks.push({ kind, coverage, columns });
  };
  const identityColumns = identity.kind === 'key' ? identity.columns : table.columns;
  // An ancestor's filter and list reach a partition's columns by name.
  const hasName = (columns: readonly Column[], { name }: Column): boolean =>
    columns.some((other) => other.name === name);
  if (identity.kind === 'key' && listing?.filter) {
    const read = columnsReadBy(listing.filter).map((column) => findColumn(table, column.name) ?? column);
    add(
      'filter-outside-identity',
      read.filter((column) => !hasName(identityColumns, column)),
    );
  }
  const list = listing?.columns;
  if (list && identity.kind === 'full') blocks.push({ kind: 'list-under-full', coverage });
  else if (list)
    add(
      'list-lacks-identity',
      identityColumns.filter((column) => !hasName(list, column)),
    );
  else if (version >= 18) {
    const isUnsent = ({ generated }: Column): boolean =>
      generated !== undefined && (generated.storage === 'virtual' || !publication.generatedColumns.value);
    add('generated-unpublished', identityColumns.filter(isUnsent));
  }
  return blocks;
}

/** A virtual column stands for the columns of its expression. */
export function columnsReadBy({ columns }: StoredExpression): Column[] {
  const read = [...columns.values()].flatMap((column) =>
    column.generated?.storage === 'virtual' ? [...column.generated.expression.columns.values()] : [column],
  );
  return [...new Set(read)];
}
