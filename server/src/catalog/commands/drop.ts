import type { QualifiedName, SchemaCommand } from '../../sql/command';
import type { Site, Table, UserType } from '../model';
import type { Scope } from '../scope';
import { dropColumn } from './columns';
import { detachPartition, disinherit } from './hierarchy';
import { dropIndex } from './indexes';
import { unlist } from './listings';

/** Any DROP but those of publications and subscriptions. */
export function dropObject(
  scope: Scope,
  { object, cascade }: SchemaCommand & { kind: 'drop' },
  target: QualifiedName,
): void {
  const site = scope.site(target.span);
  if (object === 'relation') {
    const table = scope.findTable(target);
    if (table) dropTable(scope, table, site);
    else scope.journal.put(scope.homeOf(target).tables, target.name, undefined);
  } else if (object === 'index') {
    const index = scope.findIndex(target);
    if (index) dropIndex(scope, index, site);
  } else if (object === 'type') {
    const type = scope.find(target, (schema) => schema.types);
    if (type) dropType(scope, type, cascade ? site : undefined);
  } else if (object === 'schema') {
    dropSchema(scope, target.name, site);
  } else if (object === 'routine') {
    scope.journal.forget(scope.catalog.routines, target.name);
  }
}

/** Without a site, the table leaves no trace in the events. */
export function dropTable(scope: Scope, table: Table, site: Site | undefined): void {
  const { journal } = scope;
  if (table.isDropped) return;
  journal.set(table, 'isDropped', true);
  for (const heir of [...table.partitions.values(), ...table.children.values()]) dropTable(scope, heir, site);
  for (const listing of table.listings.values()) unlist(scope, listing, site && { cause: 'table-dropped', site });
  for (const index of table.indexes) journal.put(table.schema.indexes, index.name, undefined);
  for (const parent of table.parents) disinherit(scope, parent, table);
  detachPartition(scope, table);
  journal.put(table.schema.tables, table.name, undefined);
}

function dropType(scope: Scope, type: UserType, cascade: Site | undefined): void {
  scope.journal.put(type.schema.types, type.name, undefined);
  if (!cascade) return;
  for (const table of scope.catalog.tables()) {
    for (const column of table.columns)
      if (column.type?.definition === type) dropColumn(scope, column, table, true, cascade);
  }
}

function dropSchema(scope: Scope, name: string, site: Site): void {
  const { catalog, journal } = scope;
  const schema = scope.schema(name);
  for (const table of schema.tables.values()) dropTable(scope, table, site);
  for (const type of schema.types.values()) dropType(scope, type, site);
  for (const publication of catalog.broadPublications.values()) journal.put(publication.schemas, schema, undefined);
  journal.put(catalog.schemas, name, undefined);
}
