import { quoteName } from '../../postgres/quote';
import type { ColumnDefinition, Name, TableAction } from '../../sql/command';
import type { TypeName } from '../../sql/expression';
import { hasPlaceholder } from '../../sql/placeholders';
import { findColumn, sqlName } from '../model/catalog';
import { Refused } from '../model/notes';
import type { Column, ColumnType, PublicationTable, Site, Table } from '../model/objects';
import { familyOf, reads } from '../model/tables';
import { columnsReadBy, keyColumnsOf } from '../model/write-check';
import { restore, store, useColumn } from './column-references';
import { dropForeignKey } from './foreign-keys';
import { dependsOn, dropIndex } from './indexes';
import { unlist } from './publication-tables';
import type { Scope } from './scope';

type ActionOf<Kind> = TableAction & { kind: Kind };

export function resolveType(scope: Scope, type: TypeName): ColumnType | undefined {
  const { name, modifiers, isArray } = type;
  if (hasPlaceholder(name)) return undefined;
  if (type.schema === 'pg_catalog') return { name, schema: undefined, modifiers, isArray, definition: undefined };
  return { name, schema: type.schema, modifiers, isArray, definition: scope.find(type, (schema) => schema.types) };
}

/** A column as defined, without its generation expression, which needs the table's other columns. */
export function newColumn(scope: Scope, definition: ColumnDefinition): Column {
  const { name, span, type, notNull, collation, filler, defaultValue } = definition;
  const site = scope.site(span);
  return {
    name,
    type: type && resolveType(scope, type),
    notNull,
    collation,
    filler,
    defaultValue,
    generated: undefined,
    isInherited: false,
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

/** Copies to a table the columns that it lacks. */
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
export function addColumn(scope: Scope, table: Table, { column: definition, span }: ActionOf<'add-column'>): boolean {
  if (findColumn(table, definition.name)) return false;
  const members = [table];
  for (const member of members) {
    if (member !== table && findColumn(member, definition.name)) continue;
    members.push(...member.partitions.values(), ...member.children.values());
    const column = newColumn(scope, definition);
    column.isInherited = member !== table;
    scope.journal.append(member, 'columns', column);
    setGenerated(scope, member, definition);
    scope.catalog.record({
      kind: 'column-added',
      site: scope.site(span),
      table: member,
      column,
      defaultValue: definition.defaultValue,
    });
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

/** The server stores a filter with its virtual columns expanded. */
function publicationTablesUsing(column: Column, table: Table): PublicationTable[] {
  return table.publicationTables
    .values()
    .filter(
      ({ filter, columns }) => columns?.includes(column) === true || (filter && columnsReadBy(filter).includes(column)),
    );
}

function refuseUnderPublicationTable(
  site: Site,
  error: string,
  publicationTable: PublicationTable,
  advice: string,
): never {
  const related = [
    {
      span: publicationTable.item.span,
      message: `Publication ${publicationTable.publication.name} uses the column here.`,
    },
  ];
  throw new Refused('publication', 'dependent_objects_still_exist', site.span, error, { related, advice });
}

export function dropColumnByName(
  scope: Scope,
  table: Table,
  only: boolean,
  { column: name, cascade, span }: ActionOf<'drop-column'>,
): void {
  const doomed = new Map<Column, Table>();
  changeColumn(scope, table, true, name, (column) => doomed.set(column, table));
  for (const [column, owner] of doomed) {
    for (const heir of [...owner.partitions.values(), ...owner.children.values()]) {
      const own = findColumn(heir, column.name);
      // A child keeps a column that it defines too, or that another parent still has.
      const isKept = heir.parents.some((parent) =>
        parent.columns.some((it) => it.name === column.name && !doomed.has(it)),
      );
      if (own && only) scope.journal.set(own, 'isInherited', false);
      else if (own && (heir.partitionOf ?? (own.isInherited && !isKept))) doomed.set(own, heir);
    }
  }
  const site = scope.site(span);
  for (const [column, owner] of doomed) {
    const [publicationTable] = cascade ? [] : publicationTablesUsing(column, owner);
    if (publicationTable) {
      const error =
        doomed.size > 1
          ? 'cannot drop desired object(s) because other objects depend on them'
          : `cannot drop column ${column.name} of table ${describe(scope, owner)} because other objects depend on it`;
      const advice =
        'Take the column out of the row filter or column list first. CASCADE would take the whole table out of the publication.';
      refuseUnderPublicationTable(site, error, publicationTable, advice);
    }
    dropColumn(scope, column, owner, site);
  }
}

/** As the server names a table: with its schema only where the search path does not lead to it. */
function describe(scope: Scope, table: Table): string {
  const visible = scope.find({ schema: undefined, name: table.name }, ({ tables }) => tables);
  return visible === table ? quoteName(table.name) : sqlName(table);
}

/** Drops a column and all that depends on it. */
export function dropColumn(scope: Scope, column: Column, table: Table, site: Site): void {
  for (const publicationTable of publicationTablesUsing(column, table))
    unlist(scope, publicationTable, { cause: 'column-dropped', site });
  for (const key of [...table.foreignKeys, ...table.referencedBy.values()])
    if (key.columns.includes(column) || key.referencedColumns.includes(column)) dropForeignKey(scope, key);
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
    if (derived.generated && reads(derived.generated.expression, column)) dropColumn(scope, derived, table, site);
  }
}

export function setType(scope: Scope, column: Column, table: Table, { type, using, span }: ActionOf<'set-type'>): void {
  const site = scope.site(span);
  const [publicationTable] = publicationTablesUsing(column, table);
  if (publicationTable) {
    const advice =
      'In one transaction, take the table out of the publication, change the type and add the table again.';
    refuseUnderPublicationTable(
      site,
      'cannot alter type of a column used by a publication WHERE clause',
      publicationTable,
      advice,
    );
  }
  scope.catalog.record({ kind: 'column-retyped', site, table, column, from: column.type, using });
  scope.journal.set(column, 'type', resolveType(scope, type));
  scope.journal.set(column, 'collation', undefined);
}

export function setNotNull(
  scope: Scope,
  column: Column,
  { identity, parents, partitionOf }: Table,
  { notNull, span }: ActionOf<'set-not-null'>,
  isPassedDown: boolean,
): void {
  // From 18 NOT NULL is a constraint, and a partition or child may have its own beside its parent's.
  if (!notNull && isPassedDown && scope.catalog.version >= 18) {
    if (parents.length > 0) return scope.journal.set(column, 'notNull', undefined);
    if (column.hasOwnNotNull || (partitionOf && findColumn(partitionOf.parent, column.name)?.notNull)) return;
  }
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
  if (!isPassedDown) scope.journal.set(column, 'hasOwnNotNull', notNull);
}

export function setExpression(
  scope: Scope,
  column: Column,
  table: Table,
  { expression, span }: ActionOf<'set-expression'>,
): void {
  const storage = column.generated?.storage ?? 'stored';
  if (expression && storage === 'virtual' && table.publicationTables.values().length > 0) {
    const error =
      'ALTER TABLE / SET EXPRESSION is not supported for virtual generated columns in tables that are part of a publication';
    throw new Refused('publication', 'feature_not_supported', span, error, {
      advice:
        'In one transaction, take the table out of its publications, change the expression and add the table again.',
    });
  }
  scope.journal.set(column, 'generated', expression && { storage, expression: store(scope, table, expression) });
}
