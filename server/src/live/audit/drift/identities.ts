import { displayName, findColumn, sqlName } from '../../../catalog/catalog';
import type { Index, Table } from '../../../catalog/model';
import { quoteLiteral, quoteName } from '../../../sql/quote';
import { createIndex, identityIndexOf, identityOf, keyOf } from '../pull/tables';
import { counterpart, type Deployed, type Described, type Difference, namesOf, sameMembers } from './difference';
import { doBlock, type Step, when } from './migration';
import { prerequisites } from './prerequisites';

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
      steps: [...prerequisites(actual, keyNames(actual), described.catalog, server), ...record(table, actual, server)],
    };
  }
}

function formOf({ identity }: Table): string {
  return identity.form === 'index' && !(identity.index && !identity.index.isDropped) ? 'nothing' : identity.form;
}

function primaryKeyOf(table: Table): Index | undefined {
  return table.indexes.find(({ constraint }) => constraint === 'primary');
}

/** The index that gives the identity its columns. */
function keyIndexOf(table: Table): Index | undefined {
  if (formOf(table) === 'index') return table.identity.index;
  const key = formOf(table) === 'default' ? primaryKeyOf(table) : undefined;
  return key?.deferrable ? undefined : key;
}

function keyNames(table: Table): string[] {
  return namesOf(keyIndexOf(table)?.keys.map(({ column }) => column) ?? []);
}

function keysDiffer(table: Table, actual: Table): boolean {
  const key = keyIndexOf(table);
  if (key?.isOpaque) return key.name !== keyIndexOf(actual)?.name;
  // A partition's primary key follows its parent's, which is compared itself.
  if (formOf(table) === 'default' && (primaryKeyOf(table)?.parent ?? primaryKeyOf(actual)?.parent)) return false;
  return (key !== undefined || table.indexesKnown) && !sameMembers(keyNames(table), keyNames(actual));
}

function describe(table: Table, withKey: boolean): string {
  const key = keyIndexOf(table);
  const columns = key && !key.isOpaque ? ` (${keyNames(table).map(quoteName).join(', ')})` : '';
  if (formOf(table) === 'index' && key) return `USING INDEX ${quoteName(key.name)}${columns}`;
  if (!withKey) return formOf(table).toUpperCase();
  return key ? `the primary key${columns}` : 'DEFAULT without a usable primary key';
}

function record(table: Table, actual: Table, server: Deployed): Step[] {
  const relation = server.relationOf(actual);
  const statements = [
    ...(formOf(actual) === 'index' ? recordIndex(table, actual, server) : []),
    ...(formOf(actual) === 'default' ? recordPrimaryKey(table, actual, server) : []),
    ...(formOf(actual) === 'default' && formOf(table) === 'default'
      ? []
      : [`ALTER TABLE ${sqlName(actual)} ${identityOf(relation)};`]),
  ];
  return statements.map((sql) => ({ phase: 'identity', sql }));
}

function recordIndex(table: Table, actual: Table, server: Deployed): string[] {
  const relation = server.relationOf(actual);
  const index = identityIndexOf(relation);
  if (!index) return [];
  const notNulls = keyNames(actual)
    .filter((name) => table.columnsKnown && !findColumn(table, name)?.notNull)
    .map((name) => `ALTER TABLE ${sqlName(actual)} ALTER COLUMN ${quoteName(name)} SET NOT NULL;`);
  const namesake = table.indexes.find(({ name }) => name === index.name);
  if (namesake?.unique && sameMembers(namesOf(namesake.keys.map(({ column }) => column)), keyNames(actual)))
    return notNulls;
  const drop = namesake?.constraint
    ? `ALTER TABLE ${sqlName(actual)} DROP CONSTRAINT ${quoteName(index.name)};`
    : `DROP INDEX ${quoteName(actual.schema.name)}.${quoteName(index.name)};`;
  const create = createIndex(relation, index, true);
  return [...notNulls, namesake ? unlessIndexed(actual, 'indisreplident', [drop, create]) : create];
}

function recordPrimaryKey(table: Table, actual: Table, server: Deployed): string[] {
  const asDefault: Table = { ...table, identity: actual.identity };
  if (!keysDiffer(asDefault, actual)) return [];
  const relation = server.relationOf(actual);
  const old = primaryKeyOf(table);
  const key = relation.indexes.find(({ constraint }) => constraint === 'p');
  const drop = old ? [`ALTER TABLE ${sqlName(actual)} DROP CONSTRAINT IF EXISTS ${quoteName(old.name)};`] : [];
  if (!key) return drop;
  const add = `ALTER TABLE ${sqlName(actual)} ADD CONSTRAINT ${quoteName(key.name)} ${keyOf(relation, key)};`;
  return [
    unlessIndexed(
      actual,
      `indisprimary AND indimmediate = ${String(!key.isDeferrable)}`,
      [...drop, add],
      primaryKeyOf(actual),
    ),
  ];
}

/** Rebuilding the index on the server that already has it would lock the table for nothing. */
function unlessIndexed(table: Table, condition: string, statements: string[], index = keyIndexOf(table)): string {
  const names = namesOf(index?.keys.map(({ column }) => column) ?? []).map(quoteLiteral);
  const keys = `ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY (indkey[0:indnkeyatts - 1]) ORDER BY attname)`;
  const same = `SELECT FROM pg_index WHERE indrelid = format('%I.%I', ${quoteLiteral(table.schema.name)}, ${quoteLiteral(table.name)})::regclass AND ${condition}\n    AND ${keys} = ARRAY[${names.sort().join(', ')}]`;
  return doBlock([when(`NOT EXISTS (${same})`, ...statements)]);
}
