import { chooseName } from '../catalog/commands/naming';
import { columnList, displayName, findColumn, sqlName } from '../catalog/model/catalog';
import { type Column, type Identity, type Index, latest, type Site, type Table } from '../catalog/model/objects';
import { keyColumnsOf, primaryKeyOf } from '../catalog/model/write-check';
import { quoteName } from '../postgres/quote';
import { isBuiltin, lacksEquality } from '../replication/column-types';

/** Statements that alter one table, and the table as they would leave it, so that a fix can be tried first. */
export interface TableChange {
  /** What it does, for a title. */
  readonly action: string;
  readonly statements: readonly TableStatement[];
  /** Set when it is no more than a REPLICA IDENTITY clause that names no index. */
  readonly clause?: string;
  readonly result: Table;
  /** The statements that it must follow. */
  readonly needs: readonly (Site | undefined)[];
}

export interface TableStatement {
  readonly sql: string;
  readonly why: string;
  /** It only chooses the identity, and so can wait until subscribers are ready for that. */
  readonly setsIdentity?: boolean;
}

const BLOCKS_WRITES = 'Writes to the table wait while the index is built.';

function needsOf(table: Table, columns: readonly Column[]): (Site | undefined)[] {
  const { created, identity, droppedIndexes, indexes } = table;
  const keys = indexes.filter((index) => index.constraint === 'primary').map((index) => index.created);
  return [created, identity.site, droppedIndexes.at(-1)?.site, ...keys, ...columns.map((column) => column.changed)];
}

export function setIdentity(table: Table, choice: 'default' | 'full' | Index): TableChange {
  const index = typeof choice === 'string' ? undefined : choice;
  const form = typeof choice === 'string' ? choice : 'index';
  const clause = `REPLICA IDENTITY ${index ? `USING INDEX ${quoteName(index.name)}` : form.toUpperCase()}`;
  const identity: Identity = { form, index, site: table.identity.site };
  const means = form === 'full' ? 'the whole old row' : index ? 'this index' : 'the primary key';
  const why = `From here on ${means} tells which row of ${displayName(table)} changed.`;
  return {
    action: `set ${clause}`,
    statements: [{ sql: `ALTER TABLE ${sqlName(table)} ${clause};`, why, setsIdentity: true }],
    clause: index ? undefined : clause,
    result: { ...table, identity },
    needs: [...needsOf(table, index ? keyColumnsOf(index) : []), index?.created],
  };
}

/** Both in turn, under the first one's name unless another is given. */
export function chain(first: TableChange, second: TableChange, action = first.action): TableChange {
  return {
    action,
    statements: [...first.statements, ...second.statements],
    result: second.result,
    needs: [...first.needs, ...second.needs],
  };
}

/** The unique indexes that could be the identity once their columns are NOT NULL, narrowest first. */
export function uniqueKeysOf(table: Table): Index[] {
  return table.indexes
    .filter((index) => index.unique && !index.deferrable && !index.predicate && !index.isOpaque)
    .filter((index) => index.keys.every(({ column }) => column && column.generated?.storage !== 'virtual'))
    .sort((a, b) => a.keys.length - b.keys.length);
}

export function isAllNotNull(columns: readonly Column[]): boolean {
  return columns.every((column) => column.notNull);
}

/** Makes an existing unique index the identity. */
export function chooseIndex(table: Table, index: Index): TableChange {
  const choice = setIdentity(table, index.constraint === 'primary' ? 'default' : index);
  const nullable = keyColumnsOf(index).filter((column) => !column.notNull);
  if (nullable.length === 0) return choice;
  const action = `make ${columnList(nullable)} NOT NULL and ${choice.action}`;
  return { ...choice, action, clause: undefined, statements: [setNotNull(table, nullable), ...choice.statements] };
}

function setNotNull(table: Table, columns: readonly Column[]): TableStatement {
  const actions = columns.map((column) => `ALTER COLUMN ${quoteName(column.name)} SET NOT NULL`);
  const why = 'An identity takes only NOT NULL columns. This fails if a row has a NULL there.';
  return { sql: `ALTER TABLE ${sqlName(table)} ${actions.join(', ')};`, why };
}

function withIndex(table: Table, columns: readonly Column[], traits: Partial<Index>, site: Site): [Table, Index] {
  const index: Index = {
    name: '',
    table,
    method: 'btree',
    unique: false,
    constraint: undefined,
    deferrable: false,
    keys: columns.map((column) => ({ column, expression: undefined, operatorClass: undefined })),
    include: [],
    predicate: undefined,
    parent: undefined,
    isOpaque: false,
    isDropped: false,
    created: latest(site, table.created),
    ...traits,
  };
  return [{ ...table, indexes: [...table.indexes, index] }, index];
}

/** The name that the server would choose, unless some relation of the schema has had it. */
function freeIndexName({ name, schema }: Table, columns: readonly Column[], label: string): string {
  const hasBeenUsed = (candidate: string): boolean =>
    schema.indexes.slots.has(candidate) || schema.tables.slots.has(candidate);
  return chooseName(
    name,
    columns.map((column) => column.name),
    label,
    hasBeenUsed,
  );
}

export function addIndex(table: Table, columns: readonly Column[], site: Site): TableChange {
  const name = freeIndexName(table, columns, 'idx');
  return {
    action: `add an index on (${columnList(columns)})`,
    statements: [
      {
        sql: `CREATE INDEX ${quoteName(name)} ON ${sqlName(table)} (${columnList(columns)});`,
        why: `Lets the apply worker find a changed row without a scan. ${BLOCKS_WRITES}`,
      },
    ],
    result: withIndex(table, columns, { name }, site)[0],
    needs: needsOf(table, columns),
  };
}

/** Adds a primary key, and leaves the table's REPLICA IDENTITY as it is. */
export function addPrimaryKey(table: Table, columns: readonly Column[], site: Site): TableChange {
  return {
    action: `add a primary key on (${columnList(columns)})`,
    statements: [
      {
        sql: `ALTER TABLE ${sqlName(table)} ADD PRIMARY KEY (${columnList(columns)});`,
        why: `Gives ${displayName(table)} a key by which to find a changed row. It fails on a NULL or a duplicate. ${BLOCKS_WRITES}`,
      },
    ],
    result: withIndex(table, columns, { unique: true, constraint: 'primary' }, site)[0],
    needs: needsOf(table, columns),
  };
}

/** Makes these columns the identity: as the primary key if there is none, else through a new unique index. */
export function addIdentityKey(table: Table, columns: readonly Column[], site: Site): TableChange {
  if (!primaryKeyOf(table) && table.indexesKnown) {
    const key = addPrimaryKey(table, columns, site);
    return table.identity.form === 'default' ? key : chain(key, setIdentity(key.result, 'default'));
  }
  const name = freeIndexName(table, columns, 'key');
  const [result, index] = withIndex(table, columns, { name, unique: true }, site);
  const choice = chooseIndex(result, index);
  return {
    action: `make a new unique index on (${columnList(columns)}) the replica identity`,
    statements: [
      {
        sql: `CREATE UNIQUE INDEX ${quoteName(name)} ON ${sqlName(table)} (${columnList(columns)});`,
        why: `The new identity needs a unique index. ${BLOCKS_WRITES}`,
      },
      ...choice.statements,
    ],
    result: choice.result,
    needs: needsOf(table, columns),
  };
}

/** A new, numbered column as the identity, for a table whose own columns offer no key. */
export function addNumberedKey(table: Table, site: Site): TableChange | undefined {
  const name = ['id', 'row_id', 'replica_id'].find((candidate) => !findColumn(table, candidate));
  if (!name || !table.columnsKnown || table.partitionOf || table.children.values().length > 0) return undefined;
  const column: Column = {
    name,
    type: { name: 'int8', schema: undefined, modifiers: [], isArray: false, definition: undefined },
    notNull: true,
    filler: 'identity',
    generated: undefined,
    created: undefined,
    changed: undefined,
  };
  const key = addIdentityKey({ ...table, columns: [...table.columns, column] }, [column], site);
  const numbering = {
    sql: `ALTER TABLE ${sqlName(table)} ADD COLUMN ${name} bigint GENERATED BY DEFAULT AS IDENTITY;`,
    why: 'Numbers the rows. That rewrites the table under a lock, and the numbers are not sent.',
  };
  return { ...key, action: `add a numbered column ${name} as the key`, statements: [numbering, ...key.statements] };
}

/** The column that looks like a key: one that a sequence fills, or else one named id. */
export function likelyKeyOf(table: Table): Column | undefined {
  const columns = table.columns.filter(isIndexable);
  const isNumbered = ({ filler }: Column): boolean => filler === 'sequence' || filler === 'identity';
  return columns.find(isNumbered) ?? columns.find(({ name }) => name === 'id');
}

export function isIndexable({ type, generated }: Column): boolean {
  if (!type || generated || lacksEquality(type)) return false;
  // These can be compared, but only hashed.
  return type.definition !== undefined || (isBuiltin(type) && !['xid', 'cid', 'aclitem'].includes(type.name));
}
