import type { ColumnDefinition, CreateTable, LikeClause, QualifiedName } from '../../sql/command';
import { findColumn } from '../model/catalog';
import type { Column, Site, Table } from '../model/objects';
import { addTable, DEFAULT_IDENTITY, isMereName } from '../model/tables';
import { copyColumns, newColumn, setGenerated } from './columns';
import { addConstraints, copyCheck, requireValue } from './constraints';
import { dropTable } from './drop';
import { attachPartition, inherit, inheritDoubt } from './hierarchy';
import { copyIndex } from './indexes';
import { hide } from './mark-unknown';
import { list } from './publication-tables';
import { type Scope, TEMPORARY_SCHEMA } from './scope';

type SourceTables = ReadonlyMap<QualifiedName, Table | undefined>;

export function createTable(scope: Scope, command: CreateTable): void {
  const { table: name, relationKind: kind, elements } = command;
  const isTemporary = command.persistence === 'temporary' || name.schema === TEMPORARY_SCHEMA;
  // The server makes no temporary table in another schema.
  if (isTemporary && (name.schema ?? TEMPORARY_SCHEMA) !== TEMPORARY_SCHEMA) return;
  const schema = isTemporary ? scope.schema(TEMPORARY_SCHEMA) : scope.homeOf(name);
  const created = scope.site(name.span);
  const existing = schema.tables.get(name.name);
  // A view or a sequence may have gone with what it depends on.
  if (
    existing &&
    !isMereName(existing) &&
    (command.ifNotExists || (existing.kind === 'table' && scope.stillHolds(existing.created, { table: existing })))
  )
    return scope.refer(name, { kind: 'table', object: existing });
  // The new table may hide one of these on the search path.
  const sources = sourcesOf(scope, command);
  // What was only assumed of a table of this name gives way to its definition.
  const assumedPublicationTables = existing && !existing.created ? existing.publicationTables.values() : undefined;
  if (existing) dropTable(scope, existing, undefined);

  const table = addTable(scope.journal, {
    name: name.name,
    schema,
    kind,
    persistence: isTemporary ? 'temporary' : command.persistence,
    created,
    columnsKnown: command.listsAllColumns,
    indexesKnown: true,
    identity: DEFAULT_IDENTITY,
    isPartitioned: command.isPartitioned,
  });
  scope.refer(name, { kind: 'table', object: table });
  const [trigger] = scope.catalog.tableTriggers.isUnused ? [] : scope.catalog.tableTriggers.values();
  if (trigger) for (const aspect of ['identity', 'key'] as const) hide(scope, table, aspect, trigger);
  if (sources) takeColumns(scope, table, command, sources, created);
  addColumns(scope, table, command, sources, created);
  const { partitionKey } = command;
  table.partitionKey = partitionKey && {
    strategy: partitionKey.strategy,
    columns: partitionKey.columns.map((key) => (key === undefined ? undefined : findColumn(table, key))),
  };
  for (const publicationTable of assumedPublicationTables ?? []) {
    if (!publicationTable.filter && !publicationTable.columns) list(scope, { ...publicationTable, table });
  }

  const parent = command.partitionOf && sources?.get(command.partitionOf);
  if (parent) attachPartition(scope, parent, table, created, command.bound);
  addConstraints(scope, table, command.constraints, false);
  if (!sources) return;
  for (const element of elements)
    if (element.kind === 'like') copyConstraints(scope, element, sources.get(element.source), table);
}

/** The tables that it takes columns from. Undefined for most, which have none. */
function sourcesOf(
  scope: Scope,
  { partitionOf, inherits, elements, copiesColumnsOf }: CreateTable,
): SourceTables | undefined {
  const likes = elements.filter((element) => element.kind === 'like');
  if (!partitionOf && !copiesColumnsOf && inherits.length + likes.length === 0) return undefined;
  const names = partitionOf ? [partitionOf] : [...inherits, ...likes.map(({ source }) => source)];
  const sources = new Map(names.map((source) => [source, scope.useTable(source)]));
  return copiesColumnsOf ? sources.set(copiesColumnsOf, scope.findTable(copiesColumnsOf)) : sources;
}

function takeFrom(
  scope: Scope,
  source: Table | undefined,
  table: Table,
  created: Site,
  adapt: (column: Column) => Partial<Column>,
): void {
  if (!source?.columnsKnown) scope.journal.set(table, 'columnsKnown', false);
  if (!source) return;
  copyColumns(scope, source.columns, table, (column) => ({
    created,
    changed: created,
    isInherited: false,
    hasOwnNotNull: false,
    ...adapt(column),
  }));
}

/** Adds the columns that come from other tables and stand before the table's own. */
function takeColumns(scope: Scope, table: Table, command: CreateTable, sources: SourceTables, created: Site): void {
  if (command.copiesColumnsOf) {
    scope.journal.set(table, 'columnsKnown', true);
    const bare = { notNull: false, filler: 'nothing', defaultValue: undefined, generated: undefined } as const;
    takeFrom(scope, sources.get(command.copiesColumnsOf), table, created, () => bare);
  }
  if (command.partitionOf) takeFrom(scope, sources.get(command.partitionOf), table, created, () => ({}));
  for (const name of command.inherits) {
    const parent = sources.get(name);
    takeFrom(scope, parent, table, created, ({ filler }) => ({
      filler: filler === 'identity' ? 'nothing' : filler,
      isInherited: true,
    }));
    for (const column of parent?.columns ?? []) if (column.notNull) requireValue(scope, [table], column.name, created);
    if (parent) inherit(scope, parent, table);
  }
}

/** The table is new, so its columns need no journal: undoing its creation takes them all back. */
function addColumns(
  scope: Scope,
  table: Table,
  { elements }: CreateTable,
  sources: SourceTables | undefined,
  created: Site,
): void {
  const generated: ColumnDefinition[] = [];
  for (const element of elements) {
    if (element.kind === 'like') {
      takeFrom(scope, sources?.get(element.source), table, created, (column) => likeColumn(column, element));
      continue;
    }
    const inherited = findColumn(table, element.name);
    const column = inherited ?? newColumn(scope, element);
    if (!inherited) (table.columns as Column[]).push(column);
    else {
      column.isInherited = false;
      if (element.notNull) column.notNull = column.hasOwnNotNull = true;
      if (element.filler !== 'nothing') [column.filler, column.defaultValue] = [element.filler, element.defaultValue];
    }
    if (element.generated) generated.push(element);
    scope.refer(element, { kind: 'column', object: column, table });
  }
  for (const element of generated) setGenerated(scope, table, element);
}

function likeColumn({ filler, defaultValue, generated }: Column, { including }: LikeClause): Partial<Column> {
  const keepsFiller = filler === 'identity' ? including.identity : including.defaults;
  return {
    filler: keepsFiller ? filler : 'nothing',
    defaultValue: including.defaults ? defaultValue : undefined,
    generated: including.generated ? generated : undefined,
  };
}

function copyConstraints(
  scope: Scope,
  { source: name, including }: LikeClause,
  source: Table | undefined,
  table: Table,
): void {
  if (including.constraints) for (const check of source?.checks ?? []) copyCheck(scope, check, table);
  if (!including.indexes) return;
  if (!source?.indexesKnown) inheritDoubt(scope, source, table);
  for (const index of source?.indexes ?? []) copyIndex(scope, index, table, scope.site(name.span));
}
