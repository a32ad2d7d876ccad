import { columnList, displayName, findColumn, sqlName } from '../../../catalog/catalog';
import type { Column, Index, Table } from '../../../catalog/model';
import { keyColumnsOf, primaryKeyOf } from '../../../catalog/write-check';
import { quoteLiteral, quoteName, quoteQualified } from '../../../sql/quote';
import { counterpart, type Deployed, type Described, type Difference, sameNames } from './difference';
import { doBlock, when } from './migration';
import { definePrimaryKey, prerequisites } from './prerequisites';

/** Compares the tables that both sides have. */
export function* identityDrift(histories: readonly Described[], server: Deployed): Iterable<Difference> {
  for (const actual of server.catalog.tables()) {
    const claims = histories.flatMap((described) => {
      const table = counterpart(actual, described.catalog);
      return table?.kind === 'table' && table.identity.form !== 'unknown' ? [{ described, table }] : [];
    });
    const claim = claims.find(({ table }) => table.identity.site) ?? claims[0];
    if (!claim || actual.kind !== 'table') continue;
    const { described, table } = claim;
    const sameForm = formOf(table) === formOf(actual);
    if (sameForm && !keysDiffer(table, actual)) continue;
    yield {
      described,
      object: `table ${sqlName(actual)}`,
      message: `The replica identity of ${displayName(actual)} is ${describe(actual, sameForm)} on ${server.name}, but ${describe(table, sameForm)} in the migrations.`,
      inFiles: (table.identity.site ?? table.created)?.span,
      onServer: (actual.identity.site ?? actual.created)?.span,
      steps: [
        ...prerequisites(actual, columnsOf(keyOf(actual)), described.catalog),
        ...identitySql(table, actual).map((sql) => ({ phase: 'identity' as const, sql })),
      ],
    };
  }
}

function formOf({ identity }: Table): Table['identity']['form'] {
  return identity.form === 'index' && !(identity.index && !identity.index.isDropped) ? 'nothing' : identity.form;
}

/** The index that gives the identity its columns. */
function keyOf(table: Table, form = formOf(table)): Index | undefined {
  if (form === 'index') return table.identity.index;
  const key = form === 'default' ? primaryKeyOf(table) : undefined;
  return key?.deferrable ? undefined : key;
}

function columnsOf(key: Index | undefined): Column[] {
  return key ? keyColumnsOf(key) : [];
}

/** Under the server's form of identity. */
function keysDiffer(table: Table, actual: Table): boolean {
  const form = formOf(actual);
  const key = keyOf(table, form);
  if (key?.isOpaque) return key.name !== keyOf(actual)?.name;
  // A partition's primary key follows its parent's, which is compared itself.
  if (form === 'default' && (primaryKeyOf(table)?.parent ?? primaryKeyOf(actual)?.parent)) return false;
  return (key !== undefined || table.indexesKnown) && !sameNames(columnsOf(key), columnsOf(keyOf(actual)));
}

function describe(table: Table, withKey: boolean): string {
  const key = keyOf(table);
  const columns = key && !key.isOpaque ? ` (${columnList(keyColumnsOf(key))})` : '';
  if (formOf(table) === 'index' && key) return `USING INDEX ${quoteName(key.name)}${columns}`;
  if (!withKey) return formOf(table).toUpperCase();
  return key ? `the primary key${columns}` : 'DEFAULT without a usable primary key';
}

function identitySql(table: Table, actual: Table): string[] {
  const form = formOf(actual);
  const { index } = actual.identity;
  const set = `ALTER TABLE ${sqlName(actual)} REPLICA IDENTITY`;
  if (index) return [...indexSql(table, index), `${set} USING INDEX ${quoteName(index.name)};`];
  return [
    ...(form === 'default' && keysDiffer(table, actual) ? primaryKeySql(table, actual) : []),
    ...(form === formOf(table) ? [] : [`${set} ${form.toUpperCase()};`]),
  ];
}

function indexSql(table: Table, index: Index): string[] {
  const alter = `ALTER TABLE ${sqlName(table)}`;
  const columns = keyColumnsOf(index);
  const notNulls = columns
    .filter(({ name }) => table.columnsKnown && !findColumn(table, name)?.notNull)
    .map(({ name }) => `${alter} ALTER COLUMN ${quoteName(name)} SET NOT NULL;`);
  const create = `CREATE UNIQUE INDEX IF NOT EXISTS ${quoteName(index.name)} ON ${sqlName(table)} (${columnList(columns)});`;
  const namesake = table.indexes.find(({ name }) => name === index.name);
  if (!namesake) return [...notNulls, create];
  if (namesake.unique && sameNames(keyColumnsOf(namesake), columns)) return notNulls;
  const drop = namesake.constraint
    ? `${alter} DROP CONSTRAINT ${quoteName(index.name)};`
    : `DROP INDEX ${quoteQualified(table.schema.name, index.name)};`;
  return [...notNulls, unlessPresent(index, 'indisreplident', [drop, create])];
}

function primaryKeySql(table: Table, actual: Table): string[] {
  const [old, key] = [primaryKeyOf(table), primaryKeyOf(actual)];
  const drop = old ? [`ALTER TABLE ${sqlName(table)} DROP CONSTRAINT IF EXISTS ${quoteName(old.name)};`] : [];
  if (!key) return drop;
  const add = `ALTER TABLE ${sqlName(table)} ADD ${definePrimaryKey(key)};`;
  return [unlessPresent(key, `indisprimary AND ${key.deferrable ? 'NOT ' : ''}indimmediate`, [...drop, add])];
}

/** Rebuilding the index on the server that already has it would lock the table for nothing. */
function unlessPresent(index: Index, condition: string, statements: string[]): string {
  const { schema, name } = index.table;
  const names = keyColumnsOf(index).map((column) => quoteLiteral(column.name));
  const present = `
  SELECT FROM pg_index
  WHERE indrelid = format('%I.%I', ${quoteLiteral(schema.name)}, ${quoteLiteral(name)})::regclass AND ${condition}
    AND ARRAY(SELECT attname::text FROM generate_series(0, indnkeyatts - 1) AS key
      JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[key] ORDER BY key) = ARRAY[${names.join(', ')}]
`;
  return doBlock([when(`NOT EXISTS (${present})`, ...statements)]);
}
