import type { ColumnDefinition, Name, TableAction } from '../../sql/command';
import type { TypeName } from '../../sql/expression';
import { hasPlaceholder } from '../../sql/placeholders';
import { displayName, findColumn } from '../catalog';
import { Refused } from '../events';
import type { Column, ColumnType, Listing, Site, Table } from '../model';
import type { Scope } from '../scope';
import { familyOf, reads, restore, store, useColumn } from '../tables';
import { keyColumnsOf } from '../write-check';
import { dependsOn, dropIndex } from './indexes';
import { unlist } from './listings';

type Action<Kind> = TableAction & { kind: Kind };

export function resolveType(scope: Scope, type: TypeName): ColumnType | undefined {
  const { name, modifiers, isArray } = type;
  if (hasPlaceholder(name)) return undefined;
  if (type.schema === 'pg_catalog') return { name, schema: undefined, modifiers, isArray, definition: undefined };
  return { name, schema: type.schema, modifiers, isArray, definition: scope.find(type, (schema) => schema.types) };
}

/** A column as defined, without its generation expression, which needs the table's other columns. */
export function newColumn(scope: Scope, { name, span, type, notNull, collation, filler }: ColumnDefinition): Column {
  const site = scope.site(span);
  return {
    name,
    type: type && resolveType(scope, type),
    notNull,
    collation,
    filler,
    generated: undefined,
    created: site,
    changed: site,
  };
}

export function setGenerated(scope: Scope, table: Table, { name, generated }: ColumnDefinition): void {
  const column = generated && findColumn(table, name);
  if (column)
    scope.journal.set(column, 'generated', {
      storage: generated.storage,
      expression: store(scope, table, generated.expression),
    });
}

/** Gives a table those of another's columns that it lacks. */
export function copyColumns(
  scope: Scope,
  columns: readonly Column[],
  table: Table,
  adapt: (column: Column) => Partial<Column>,
): void {
  const copies = columns
    .filter(({ name }) => !findColumn(table, name))
    .map((column) => ({ ...column, ...adapt(column) }));
  scope.journal.set(table, 'columns', [...table.columns, ...copies]);
  for (const copy of copies) {
    if (copy.generated)
      copy.generated = {
        storage: copy.generated.storage,
        expression: restore(scope, table, copy.generated.expression),
      };
  }
}

/** Says whether the column is new. */
export function addColumn(scope: Scope, table: Table, { column: definition, span }: Action<'add-column'>): boolean {
  if (findColumn(table, definition.name)) return false;
  for (const member of familyOf(table, false)) {
    if (findColumn(member, definition.name)) continue;
    const column = newColumn(scope, definition);
    scope.journal.set(member, 'columns', [...member.columns, column]);
    setGenerated(scope, member, definition);
    scope.catalog.record({ kind: 'column-added', site: scope.site(span), table: member, column });
    if (member === table) scope.refer(definition, { kind: 'column', object: column, table });
  }
  return true;
}

/** Calls `change` for the column of this name in the table and in those that inherit it. */
export function changeColumn(
  scope: Scope,
  table: Table,
  only: boolean,
  name: Name,
  change: (column: Column, owner: Table) => void,
): void {
  for (const member of familyOf(table, only)) {
    const column = useColumn(scope, member, name.name);
    if (!column) continue;
    if (member === table) scope.refer(name, { kind: 'column', object: column, table });
    change(column, member);
    scope.journal.set(column, 'changed', scope.site(name.span));
  }
}

function listingsUsing(column: Column, table: Table): Listing[] {
  return table.listings
    .values()
    .filter(({ filter, columns }) => columns?.includes(column) === true || (filter && reads(filter, column)));
}

function refuseUnderListing(site: Site, error: string, listing: Listing, advice: string): never {
  const related = [
    { span: listing.item.span, message: `Publication ${listing.publication.name} uses the column here.` },
  ];
  throw new Refused('publication', 'dependent_objects_still_exist', site.span, error, { related, advice });
}

export function dropColumn(scope: Scope, column: Column, table: Table, cascade: boolean, site: Site): void {
  for (const listing of listingsUsing(column, table)) {
    if (!cascade) {
      const error = `cannot drop column ${column.name} of table ${displayName(table)} because other objects depend on it`;
      refuseUnderListing(
        site,
        error,
        listing,
        'Take the column out of the row filter or column list first. CASCADE would take the whole table out of the publication.',
      );
    }
    unlist(scope, listing, { cause: 'column-dropped', site });
  }
  for (const index of table.indexes) if (dependsOn(index, column)) dropIndex(scope, index, site);
  scope.journal.set(
    table,
    'checks',
    table.checks.filter((check) => !reads(check, column)),
  );
  scope.journal.set(
    table,
    'columns',
    table.columns.filter((other) => other !== column),
  );
  scope.catalog.record({ kind: 'column-dropped', site, table, column });
  for (const derived of table.columns) {
    if (derived.generated && reads(derived.generated.expression, column))
      dropColumn(scope, derived, table, cascade, site);
  }
}

export function setType(scope: Scope, column: Column, table: Table, { type, span }: Action<'set-type'>): void {
  const site = scope.site(span);
  const [listing] = listingsUsing(column, table);
  if (listing) {
    const advice =
      'In one transaction, take the table out of the publication, change the type and add the table again.';
    refuseUnderListing(site, 'cannot alter type of a column used by a publication WHERE clause', listing, advice);
  }
  scope.catalog.record({ kind: 'column-retyped', site, table, column, from: column.type });
  scope.journal.set(column, 'type', resolveType(scope, type));
  scope.journal.set(column, 'collation', undefined);
}

export function setNotNull(
  scope: Scope,
  column: Column,
  { identity }: Table,
  { notNull, span }: Action<'set-not-null'>,
): void {
  if (!notNull && identity.index && !identity.index.isDropped && keyColumnsOf(identity.index).includes(column)) {
    throw new Refused(
      'replica-identity',
      'invalid_table_definition',
      span,
      `column "${column.name}" is in index used as replica identity`,
      {
        related: identity.site && [
          { span: identity.site.span, message: 'The index becomes the replica identity here.' },
        ],
        advice: 'Choose another replica identity first.',
      },
    );
  }
  scope.journal.set(column, 'notNull', notNull);
}

export function setExpression(
  scope: Scope,
  column: Column,
  table: Table,
  { expression, span }: Action<'set-expression'>,
): void {
  const storage = column.generated?.storage ?? 'stored';
  if (expression && storage === 'virtual' && table.listings.values().length > 0) {
    const error =
      'ALTER TABLE / SET EXPRESSION is not supported for virtual generated columns in tables that are part of a publication';
    throw new Refused('publication', 'feature_not_supported', span, error, {
      advice:
        'In one transaction, take the table out of its publications, change the expression and add the table again.',
    });
  }
  scope.journal.set(column, 'generated', expression && { storage, expression: store(scope, table, expression) });
}
