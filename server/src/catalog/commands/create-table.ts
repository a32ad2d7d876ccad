import type { CreateTable, LikeClause } from '../../sql/command';
import { findColumn } from '../catalog';
import type { Column, Site, Table } from '../model';
import { type Scope, TEMPORARY_SCHEMA } from '../scope';
import { addTable, DEFAULT_IDENTITY } from '../tables';
import { copyColumns, newColumn, setGenerated } from './columns';
import { addConstraints, copyCheck } from './constraints';
import { dropTable } from './drop';
import { attachPartition, inherit } from './hierarchy';
import { copyIndex } from './indexes';
import { list } from './listings';

export function createTable(scope: Scope, command: CreateTable): void {
  const { table: name, relationKind: kind, elements } = command;
  const isTemporary = command.persistence === 'temporary' || name.schema === TEMPORARY_SCHEMA;
  const schema = isTemporary ? scope.schema(TEMPORARY_SCHEMA) : scope.homeOf(name);
  const created = scope.site(name.span);
  const existing = schema.tables.get(name.name);
  if (existing && (command.ifNotExists || scope.stillHolds(existing.created)))
    return scope.refer(name, { kind: 'table', object: existing });
  // What was only assumed of a table of this name gives way to its definition.
  const assumedListings = existing && !existing.created ? existing.listings.values() : [];
  if (existing) dropTable(scope, existing, undefined);

  const isPredictable = !scope.catalog.hasTableTrigger;
  const table = addTable(scope, {
    name: name.name,
    schema,
    kind,
    persistence: isTemporary ? 'temporary' : command.persistence,
    created,
    columnsKnown: command.listsAllColumns,
    indexesKnown: isPredictable,
    identity: isPredictable ? DEFAULT_IDENTITY : undefined,
    isPartitioned: command.isPartitioned,
  });
  scope.refer(name, { kind: 'table', object: table });
  addColumns(scope, table, command, created);
  for (const listing of assumedListings) if (!listing.filter && !listing.columns) list(scope, { ...listing, table });

  const parent = command.partitionOf && scope.useTable(command.partitionOf);
  if (parent) attachPartition(scope, parent, table, created);
  addConstraints(scope, table, command.constraints, false);
  for (const element of elements) if (element.kind === 'like') copyConstraints(scope, element, table);
}

function addColumns(scope: Scope, table: Table, command: CreateTable, created: Site): void {
  const { journal } = scope;
  const takeFrom = (source: Table | undefined, adapt: (column: Column) => Partial<Column>): void => {
    if (!source?.columnsKnown) journal.set(table, 'columnsKnown', false);
    if (source)
      copyColumns(scope, source.columns, table, (column) => ({ created, changed: created, ...adapt(column) }));
  };
  if (command.copiesColumnsOf) {
    journal.set(table, 'columnsKnown', true);
    takeFrom(scope.findTable(command.copiesColumnsOf), () => ({
      notNull: false,
      filler: 'nothing',
      generated: undefined,
    }));
  }
  if (command.partitionOf) takeFrom(scope.useTable(command.partitionOf), () => ({}));
  for (const name of command.inherits) {
    const parent = scope.useTable(name);
    takeFrom(parent, ({ filler }) => ({ filler: filler === 'identity' ? 'nothing' : filler }));
    if (parent) inherit(scope, parent, table);
  }

  // The table is new, so its columns need no journal: undoing its creation takes them all back.
  for (const element of command.elements) {
    if (element.kind === 'like') {
      takeFrom(scope.useTable(element.source), (column) => likeColumn(column, element));
      continue;
    }
    const inherited = findColumn(table, element.name);
    const column = inherited ?? newColumn(scope, element);
    if (!inherited) (table.columns as Column[]).push(column);
    if (element.notNull) column.notNull = true;
    if (element.filler !== 'nothing') column.filler = element.filler;
    scope.refer(element, { kind: 'column', object: column, table });
  }
  for (const element of command.elements) if (element.kind === 'column') setGenerated(scope, table, element);
}

function likeColumn({ filler, generated }: Column, { including }: LikeClause): Partial<Column> {
  const keepsFiller = filler === 'identity' ? including.identity : including.defaults;
  return { filler: keepsFiller ? filler : 'nothing', generated: including.generated ? generated : undefined };
}

function copyConstraints(scope: Scope, { source: name, including }: LikeClause, table: Table): void {
  const source = scope.find(name, (schema) => schema.tables);
  if (including.constraints) for (const check of source?.checks ?? []) copyCheck(scope, check, table);
  if (!including.indexes) return;
  if (!source?.indexesKnown) scope.journal.set(table, 'indexesKnown', false);
  for (const index of source?.indexes ?? []) copyIndex(scope, index, table, scope.site(name.span));
}
