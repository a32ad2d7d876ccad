import type { Name, SchemaCommand } from '../../sql/command';
import type { Schema, Table } from '../model/objects';
import { isMereName } from '../model/tables';
import { changeColumn } from './columns';
import { constraintsNamed } from './constraints';
import { dropTable } from './drop';
import { renameIndex } from './indexes';
import type { Scope } from './scope';

type Move = SchemaCommand & { kind: 'rename' | 'set-schema' };

/** RENAME TO and SET SCHEMA of anything but a publication or a subscription. */
export function moveObject(scope: Scope, { kind, object, target, to, ifExists }: Move): void {
  const { journal, catalog } = scope;
  const destination = (schema: Schema, name: string): [Schema, string] =>
    kind === 'rename' ? [schema, to.name] : [scope.schema(to.name), name];
  // ALTER TABLE renames indexes too, and ALTER INDEX tables.
  const index = object === 'relation' || object === 'index' ? scope.findIndex(target) : undefined;
  if (index) {
    if (kind === 'rename') renameIndex(scope, index, to.name);
    scope.refer(to, { kind: 'index', object: index });
  } else if (object === 'relation' || object === 'index') {
    const table = ifExists || object === 'index' ? scope.findTable(target) : scope.useTable(target);
    if (table) moveTable(scope, table, ...destination(table.schema, table.name), to);
    else if (!catalog.lacksTable(target.schema ?? scope.homeOf(target).name, target.name))
      forgetAbsence(scope, ...destination(scope.homeOf(target), target.name));
    if (table && kind === 'rename') scope.refer(to, { kind: 'table', object: table });
  } else if (object === 'type') {
    const type = scope.find(target, (schema) => schema.types);
    if (!type) return;
    const [schema, name] = destination(type.schema, type.name);
    journal.put(type.schema.types, type.name, undefined);
    journal.put(schema.types, name, type);
    journal.set(type, 'schema', schema);
    journal.set(type, 'name', name);
  } else if (object === 'routine') {
    const routine = catalog.routines.get(target.name);
    if (!routine) return;
    const [schema, name] = destination(routine.schema, routine.name);
    journal.forget(catalog.routines, routine.name);
    journal.put(catalog.routines, name, routine);
    journal.set(routine, 'schema', schema);
    journal.set(routine, 'name', name);
  } else if (object === 'schema') {
    const schema = scope.schema(target.name);
    for (const table of schema.tables.values())
      catalog.record({
        kind: 'table-renamed',
        site: scope.site(to.span),
        table,
        schema: schema.name,
        name: table.name,
      });
    journal.put(catalog.schemas, schema.name, undefined);
    journal.put(catalog.schemas, to.name, schema);
    journal.set(schema, 'name', to.name);
  }
}

/** Something that the files do not show may have taken the name. */
function forgetAbsence({ journal }: Scope, schema: Schema, name: string): void {
  if (!schema.tables.get(name)) journal.forget(schema.tables, name);
  journal.set(schema, 'complete', false);
}

function moveTable(scope: Scope, table: Table, schema: Schema, name: string, to: Name): void {
  const { journal } = scope;
  const site = scope.site(to.span);
  const holder = schema.tables.get(name);
  if (holder && (holder === table || !isMereName(holder))) return;
  if (holder) dropTable(scope, holder, undefined);
  scope.catalog.record({ kind: 'table-renamed', site, table, schema: table.schema.name, name: table.name });
  journal.put(table.schema.tables, table.name, undefined);
  journal.put(schema.tables, name, table);
  journal.set(table, 'name', name);
  if (schema === table.schema) return;
  for (const index of table.indexes) {
    journal.put(table.schema.indexes, index.name, undefined);
    journal.put(schema.indexes, index.name, index);
  }
  // ALL TABLES had it before, and only a schema's publication takes it in now.
  if (scope.catalog.broadPublications.values().some(({ schemas }) => schemas.get(schema)))
    journal.set(table, 'placed', site);
  journal.set(table, 'schema', schema);
  journal.set(table, 'wasMoved', true);
}

export function renamePart(
  scope: Scope,
  { kind, table: name, from, to }: SchemaCommand & { kind: 'rename-column' | 'rename-constraint' },
): void {
  const table = scope.useTable(name);
  if (!table) return;
  if (kind === 'rename-column') {
    return changeColumn(scope, table, false, from, (column, owner) => {
      scope.catalog.record({
        kind: 'column-renamed',
        site: scope.site(to.span),
        table: owner,
        column,
        from: column.name,
      });
      scope.journal.set(column, 'name', to.name);
      if (owner === table) scope.refer(to, { kind: 'column', object: column, table });
    });
  }
  const key = table.indexes.find((index) => index.name === from.name && index.constraint);
  if (key) renameIndex(scope, key, to.name);
  for (const constraint of constraintsNamed(table, from.name)) scope.journal.set(constraint, 'name', to.name);
}
