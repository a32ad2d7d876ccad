import { columnList, findColumn, sqlName } from '../../catalog/model/catalog';
import type { Index, Table } from '../../catalog/model/objects';
import { keyColumnsOf, primaryKeyOf } from '../../catalog/model/write-check';
import { quoteLiteral, quoteName, quoteQualified } from '../../postgres/quote';
import { sameNames } from '../../replication/compare/difference';
import { identityForm, keysDiffer } from '../../replication/compare/identities';
import { doBlock, when } from '../plpgsql';
import { definePrimaryKey } from './prerequisites';

/** Gives the files' table the replica identity that the server's has. */
export function identitySql(table: Table, actual: Table): string[] {
  const form = identityForm(actual);
  const { index } = actual.identity;
  const set = `ALTER TABLE ${sqlName(actual)} REPLICA IDENTITY`;
  if (index) return [...indexSql(table, index), `${set} USING INDEX ${quoteName(index.name)};`];
  return [
    ...(form === 'default' && keysDiffer(table, actual) ? primaryKeySql(table, actual) : []),
    ...(form === identityForm(table) ? [] : [`${set} ${form.toUpperCase()};`]),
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
