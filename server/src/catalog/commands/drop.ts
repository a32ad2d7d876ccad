import type { QualifiedName, SchemaCommand } from '../../sql/command';
import type { Site, Table, UserType } from '../model/objects';
import { dropColumn } from './columns';
import { dropForeignKey } from './foreign-keys';
import { detachPartition, disinherit } from './hierarchy';
import { dropIndex } from './indexes';
import { unlist } from './publication-tables';
import type { Scope } from './scope';
import { removeTrigger } from './triggers';

type Drop = SchemaCommand & { kind: 'drop' };

/** Runs any DROP statement but DROP PUBLICATION and DROP SUBSCRIPTION. */
export function dropObjects(scope: Scope, command: Drop): void {
  // Every name is looked up first, since dropping one object may uncover another on the search path.
  for (const drop of command.targets.map((target) => prepareDrop(scope, command, target))) drop?.();
}

function prepareDrop(scope: Scope, { object, cascade }: Drop, target: QualifiedName): (() => void) | undefined {
  const site = scope.site(target.span);
  switch (object) {
    case 'relation': {
      const table = scope.findTable(target);
      return table ? () => dropTable(scope, table, site) : () => noteAbsence(scope, target);
    }
    case 'index': {
      const index = scope.findIndex(target);
      return index && (() => dropIndex(scope, index, site));
    }
    case 'type': {
      const type = scope.find(target, (schema) => schema.types);
      return type && (() => dropType(scope, type, cascade ? site : undefined));
    }
    case 'schema':
      return () => dropSchema(scope, target.name, site);
    default:
      return () => dropRoutine(scope, target.name, cascade);
  }
}

function noteAbsence(scope: Scope, table: QualifiedName): void {
  if (table.schema === undefined || !scope.catalog.schemas.wasRemoved(table.schema))
    scope.journal.put(scope.homeOf(table).tables, table.name, undefined);
}

/** Drops a table. Without a site, no event records that. */
export function dropTable(scope: Scope, table: Table, site: Site | undefined): void {
  const { journal } = scope;
  if (table.isDropped) return;
  journal.set(table, 'isDropped', true);
  for (const heir of [...table.partitions.values(), ...table.children.values()]) dropTable(scope, heir, site);
  for (const publicationTable of table.publicationTables.values())
    unlist(scope, publicationTable, site && { cause: 'table-dropped', site });
  for (const index of table.indexes) journal.put(table.schema.indexes, index.name, undefined);
  for (const key of [...table.foreignKeys, ...table.referencedBy.values()]) dropForeignKey(scope, key);
  for (const parent of table.parents) disinherit(scope, parent, table);
  detachPartition(scope, table);
  journal.put(table.schema.tables, table.name, undefined);
}

function dropRoutine(scope: Scope, name: string, cascade: boolean): void {
  const { catalog, journal } = scope;
  const routine = catalog.routines.get(name);
  journal.forget(catalog.routines, name);
  if (!routine || !cascade) return;
  for (const table of catalog.tables())
    for (const trigger of table.triggers) if (trigger.routine === routine) removeTrigger(scope, table, trigger.name);
}

function dropType(scope: Scope, type: UserType, cascade: Site | undefined): void {
  scope.journal.put(type.schema.types, type.name, undefined);
  if (!cascade) return;
  for (const table of scope.catalog.tables()) {
    for (const column of table.columns) if (column.type?.definition === type) dropColumn(scope, column, table, cascade);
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
