import { quoteLiteral, quoteName } from '../../../postgres/quote';
import { type Definition, relationKey } from './dependencies';
import type { ColumnRow, IndexRow, Key } from './rows';
import { columnList, isPlainNextval, type PulledSchema, type Relation, valueKey } from './schema';
import { tidy } from './tidy';

/** A real server's options can hold passwords, so every foreign table gets this one. */
export const FOREIGN_SERVER = 'not_pulled';

/** A table, then its checks, indexes and identity. A partition or child is made whole, and joins its parent later. */
export function defineTable(table: Relation, schema: PulledSchema): Definition[] {
  const { dependencies } = schema;
  const mayExist = schema.comesWithExtension(table.key);
  const part = (key: Key, sql: string, ...needs: Key[]): Definition => ({
    key,
    sql,
    needs: [table.key, ...needs, ...dependencies.needsOf(key)],
    paragraph: table.key,
  });
  const primaryKey = table.indexes.find(({ constraint }) => constraint === 'p');
  const inlined = [...table.columns.map(valueKey), primaryKey && relationKey(primaryKey.oid)];
  const definitions = [
    part(
      table.key,
      createTable(table, primaryKey, schema),
      ...inlined.flatMap((key) => (key ? dependencies.needsOf(key) : [])),
    ),
  ];
  for (const { oid, name, checkSql } of mayExist ? [] : table.constraints) {
    if (checkSql !== null) definitions.push(part(`pg_constraint:${oid}`, addConstraint(table, name, tidy(checkSql))));
  }
  for (const index of table.indexes) {
    if (index === primaryKey || (mayExist && index.constraint === 'x')) continue;
    const isConstraint = index.constraint !== null && !mayExist;
    const sql = isConstraint
      ? addConstraint(table, index.name, constraintSql(table, index))
      : createIndex(table, index, mayExist);
    definitions.push(part(relationKey(index.oid), sql));
  }
  if (table.identity !== 'd' && table.kind !== 'f') {
    definitions.push(part(`identity:${table.oid}`, `ALTER TABLE ONLY ${table.sqlName} ${identityOf(table)};`));
  }
  return definitions;
}

/** A chosen index that was dropped leaves the table without an identity, as NOTHING does. */
function identityOf(table: Relation): string {
  const index = table.identity === 'i' && table.indexes.find(({ isIdentity }) => isIdentity);
  const form = { d: 'DEFAULT', f: 'FULL', n: 'NOTHING', i: 'NOTHING' }[table.identity];
  return `REPLICA IDENTITY ${index ? `USING INDEX ${quoteName(index.name)}` : form}`;
}

/** ATTACH PARTITION adopts the indexes that the partition already has. */
export function joinParents(table: Relation, schema: PulledSchema): string[] {
  return parentsOf(table, schema).map((parent) =>
    table.boundSql === null
      ? `ALTER TABLE ${table.sqlName} INHERIT ${parent.sqlName};`
      : `ALTER TABLE ${parent.sqlName} ATTACH PARTITION ${table.sqlName} ${tidy(table.boundSql)};`,
  );
}

/** To run once all tables have joined their parents. */
export function dropBorrowedNotNulls(table: Relation, schema: PulledSchema): string[] {
  return table.columns
    .filter((column) => !column.notNull && mustStartNotNull(table, column.name, schema))
    .map(({ name }) => `ALTER TABLE ONLY ${table.sqlName} ALTER COLUMN ${quoteName(name)} DROP NOT NULL;`);
}

function parentsOf(table: Relation, schema: PulledSchema): Relation[] {
  return table.parents.flatMap((oid) => schema.relations.get(oid) ?? []);
}

/** Up to 17 a child can drop its parent's NOT NULL, but cannot join the parent without it. */
function mustStartNotNull(table: Relation, name: string, schema: PulledSchema): boolean {
  return (
    schema.rows.version < 18 &&
    parentsOf(table, schema).some((parent) => {
      const column = parent.columns.find((each) => each.name === name);
      return column !== undefined && (column.notNull || mustStartNotNull(parent, name, schema));
    })
  );
}

function createTable(table: Relation, primaryKey: IndexRow | undefined, schema: PulledSchema): string {
  const elements = table.columns.map((column) => defineColumn(table, column, schema));
  if (primaryKey) elements.push(`CONSTRAINT ${quoteName(primaryKey.name)} ${constraintSql(table, primaryKey)}`);
  return statement(
    'CREATE',
    table.kind === 'f' && 'FOREIGN',
    table.isUnlogged && 'UNLOGGED',
    'TABLE',
    schema.comesWithExtension(table.key) && 'IF NOT EXISTS',
    table.sqlName,
    elements.length > 0 ? `(\n  ${elements.join(',\n  ')}\n)` : '()',
    table.partitionKeySql !== null && `PARTITION BY ${tidy(table.partitionKeySql)}`,
    table.kind === 'f' && `SERVER ${FOREIGN_SERVER}`,
  );
}

function defineColumn(table: Relation, column: ColumnRow, schema: PulledSchema): string {
  const named = table.constraints.find((constraint) => constraint.kind === 'n' && constraint.column === column.number);
  return words(
    quoteName(column.name),
    tidy(column.typeSql),
    column.collationSql !== null && `COLLATE ${tidy(column.collationSql)}`,
    fillerOf(column, schema.sequenceOf(column)),
    named && `CONSTRAINT ${quoteName(named.name)}`,
    (column.notNull || mustStartNotNull(table, column.name, schema)) && 'NOT NULL',
    named?.noInherit && 'NO INHERIT',
  );
}

function fillerOf(column: ColumnRow, sequence: Relation | undefined): string | undefined {
  const { identity, generated, valueSql } = column;
  // From 17 a partition shows its parent's identity, and has no sequence of its own.
  if (identity !== '' && sequence) {
    return `GENERATED ${identity === 'a' ? 'ALWAYS' : 'BY DEFAULT'} AS IDENTITY (SEQUENCE NAME ${sequence.sqlName})`;
  }
  if (valueSql === null) return undefined;
  if (generated !== '') return `GENERATED ALWAYS AS (${tidy(valueSql)}) ${generated === 's' ? 'STORED' : 'VIRTUAL'}`;
  if (!sequence || !isPlainNextval(column)) return `DEFAULT ${tidy(valueSql)}`;
  // A regclass literal knows no U&"..." names.
  const quoted = [sequence.schema, sequence.name].map((name) =>
    quoteName(name) === name ? name : `"${name.replaceAll('"', '""')}"`,
  );
  return `DEFAULT nextval(${quoteLiteral(quoted.join('.'))})`;
}

function addConstraint(table: Relation, name: string, definition: string): string {
  return `ALTER TABLE ${table.sqlName} ADD CONSTRAINT ${quoteName(name)} ${definition};`;
}

/** What follows the name of a primary key, unique or exclusion constraint. */
function constraintSql(table: Relation, index: IndexRow): string {
  if (index.definitionSql !== null) return tidy(index.definitionSql);
  return words(
    index.constraint === 'p' ? 'PRIMARY KEY' : 'UNIQUE',
    index.nullsNotDistinct && 'NULLS NOT DISTINCT',
    indexedColumns(table, index),
    index.isDeferrable && 'DEFERRABLE',
    index.isDeferred && 'INITIALLY DEFERRED',
  );
}

function createIndex(table: Relation, index: IndexRow, mayExist: boolean): string {
  const head = words('CREATE', index.isUnique && 'UNIQUE', 'INDEX', mayExist && 'IF NOT EXISTS');
  if (index.definitionSql !== null && index.constraint === null) {
    const rest = tidy(index.definitionSql).replace(
      /^CREATE (?:UNIQUE )?INDEX ((?:U&)?"(?:[^"]|"")*"|\S+) ON (?:ONLY )?/,
      '$1 ON ',
    );
    return statement(head, rest);
  }
  return statement(
    head,
    `${quoteName(index.name)} ON ${table.sqlName} USING ${quoteName(index.method)}`,
    indexedColumns(table, index),
    index.nullsNotDistinct && 'NULLS NOT DISTINCT',
  );
}

function indexedColumns(table: Relation, { columns, keyCount }: IndexRow): string {
  return words(
    columnList(table, columns.slice(0, keyCount)),
    columns.length > keyCount && `INCLUDE ${columnList(table, columns.slice(keyCount))}`,
  );
}

type OptionalWords = string | false | null | undefined;

function words(...clauses: OptionalWords[]): string {
  return clauses.filter(Boolean).join(' ');
}

function statement(...clauses: OptionalWords[]): string {
  return `${words(...clauses)};`;
}
