import type { CreateIndex, IndexShape, QualifiedName } from '../../sql/command';
import { indexKey } from '../../sql/definitions';
import type { Column, Index, Site, Table } from '../model/objects';
import { forgetIndexes, reads } from '../model/tables';
import { restore, store, useColumn } from './column-references';
import { dropForeignKeysOn } from './foreign-keys';
import { chooseName, keyNames } from './naming';
import type { Scope } from './scope';

export type IndexTraits = Pick<Index, 'unique' | 'constraint' | 'deferrable'>;
type Blueprint = IndexTraits & Pick<Index, 'method' | 'keys' | 'include' | 'predicate' | 'nameParts'>;

const LABELS = { primary: 'pkey', unique: 'key', exclusion: 'excl' };

export function createIndex(scope: Scope, { name, table: tableName, only, unique, index: shape }: CreateIndex): void {
  const table = scope.useTable(tableName);
  if (!table || (name && table.schema.indexes.get(name.name))) return;
  const traits = { unique, constraint: undefined, deferrable: false };
  const site = scope.site((name ?? tableName).span);
  const index = defineIndex(scope, table, { shape, traits, name: name?.name, only, site });
  if (index && name) scope.refer(name, { kind: 'index', object: index });
}

interface IndexDefinition {
  shape: IndexShape;
  traits: IndexTraits;
  name: string | undefined;
  only: boolean;
  site: Site;
}

/** Creates an index. Gives undefined if it names a column that the table lacks. */
export function defineIndex(
  scope: Scope,
  table: Table,
  { shape, traits, name, only, site }: IndexDefinition,
): Index | undefined {
  const keys = shape.keys.map(({ column, expression, operatorClass }) => ({
    column: column === undefined ? undefined : useColumn(scope, table, column),
    expression: expression && store(scope, table, expression),
    operatorClass,
  }));
  if (keys.some(({ column, expression }) => !column && !expression)) {
    // Either the statement fails, or something outside the files added the column.
    forgetIndexes(scope.journal, table);
    return undefined;
  }
  const include = shape.include.flatMap((column) => useColumn(scope, table, column) ?? []);
  const predicate = shape.predicate && store(scope, table, shape.predicate);
  const { unique, constraint, deferrable } = traits;
  const nameParts = [...shape.keys, ...shape.include.map((column) => indexKey(column))];
  const index = enter(
    scope,
    table,
    { unique, constraint, deferrable, method: shape.method, keys, include, predicate, nameParts },
    name,
    site,
  );
  if (!only && table.isPartitioned)
    for (const partition of table.partitions.values()) passIndex(scope, index, partition, site);
  return index;
}

function enter(
  scope: Scope,
  table: Table,
  blueprint: Blueprint,
  name: string | undefined,
  created: Site,
  isOpaque = false,
): Index {
  const { method, unique, constraint, deferrable, keys, include, predicate, nameParts = [] } = blueprint;
  const { schema } = table;
  const isTaken = (candidate: string): boolean =>
    (schema.indexes.get(candidate) ?? schema.tables.get(candidate)) !== undefined;
  const madeUpName = (): string =>
    chooseName(
      table.name,
      constraint === 'primary' ? [] : keyNames(nameParts),
      constraint ? LABELS[constraint] : 'idx',
      isTaken,
    );
  const index: Index = {
    name: name ?? madeUpName(),
    table,
    method,
    unique,
    constraint,
    deferrable,
    keys,
    include,
    predicate,
    nameParts,
    parent: undefined,
    isOpaque,
    isDropped: false,
    created,
  };
  scope.journal.put(schema.indexes, index.name, index);
  scope.journal.append(table, 'indexes', index);
  return index;
}

/** An index that the files use and never create. It is taken to be a unique btree. */
export function assumeIndex(scope: Scope, table: Table, name: string, site: Site): Index {
  const blueprint = {
    method: 'btree',
    unique: true,
    constraint: undefined,
    deferrable: false,
    keys: [],
    include: [],
    predicate: undefined,
  };
  return enter(scope, table, blueprint, name, site, true);
}

/** The same index on another table, whose columns match by name. */
export function copyIndex(scope: Scope, index: Index, table: Table, site: Site, name?: string): Index {
  const impliedSubscriberOf = (column: Column): Column | undefined => useColumn(scope, table, column.name);
  const keys = index.keys.map(({ column, expression, operatorClass }) => ({
    column: column && impliedSubscriberOf(column),
    expression: expression && restore(scope, table, expression),
    operatorClass,
  }));
  const include = index.include.flatMap((column) => impliedSubscriberOf(column) ?? []);
  return enter(
    scope,
    table,
    {
      ...index,
      keys,
      include,
      predicate: index.predicate && restore(scope, table, index.predicate),
    },
    name,
    site,
    index.isOpaque,
  );
}

/** A partition gets its parent's index, unless it has an equal one to stand for it. */
export function passIndex(scope: Scope, parent: Index, partition: Table, site: Site, needsSameKind = false): void {
  if (partition.kind !== 'table') return;
  const wanted = signatureOf(parent);
  const isKeyEnough = ({ constraint }: Index): boolean =>
    !parent.constraint || (needsSameKind ? constraint === parent.constraint : constraint !== undefined);
  const own = partition.indexes.find((index) => !index.parent && signatureOf(index) === wanted && isKeyEnough(index));
  const index = own ?? copyIndex(scope, parent, partition, site);
  scope.journal.set(index, 'parent', parent);
  if (!own) for (const below of partition.partitions.values()) passIndex(scope, index, below, site);
}

function signatureOf({ method, unique, constraint, keys, include, predicate }: Index): string {
  const columns = keys.map(
    ({ column, expression }) => column?.name ?? [...(expression?.columns.values() ?? [])].map(({ name }) => name),
  );
  return JSON.stringify([
    method,
    unique,
    constraint === 'exclusion',
    columns,
    include.map(({ name }) => name),
    predicate !== undefined,
  ]);
}

export function attachIndex(scope: Scope, parent: QualifiedName, name: QualifiedName): void {
  const index = scope.findIndex(name);
  if (index) scope.journal.set(index, 'parent', scope.findIndex(parent));
}

export function dropIndex(scope: Scope, index: Index, site: Site, isRebuilt = false): void {
  const { journal } = scope;
  const { table } = index;
  if (index.isDropped) return;
  journal.set(index, 'isDropped', true);
  if (!isRebuilt) dropForeignKeysOn(scope, index);
  journal.put(table.schema.indexes, index.name, undefined);
  journal.set(
    table,
    'indexes',
    table.indexes.filter((other) => other !== index),
  );
  journal.append(table, 'droppedIndexes', { index, site, isRebuilt });
  dropHeirs(scope, index, site, isRebuilt);
}

/** The indexes that stand for this one on the partitions. */
export function dropHeirs(scope: Scope, index: Index, site: Site, isRebuilt: boolean): void {
  for (const partition of index.table.partitions.values()) {
    for (const heir of partition.indexes) if (heir.parent === index) dropIndex(scope, heir, site, isRebuilt);
  }
}

export function renameIndex(scope: Scope, index: Index, name: string): void {
  const { indexes } = index.table.schema;
  scope.journal.put(indexes, index.name, undefined);
  scope.journal.put(indexes, name, index);
  scope.journal.set(index, 'name', name);
}

export function dependsOn({ keys, include, predicate }: Index, column: Column): boolean {
  return (
    include.includes(column) ||
    keys.some((key) => key.column === column || (key.expression && reads(key.expression, column))) ||
    (predicate !== undefined && reads(predicate, column))
  );
}
