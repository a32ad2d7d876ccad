import { expect, test } from 'vitest';
import { reviewOf } from '../support/findings';

const tableAfter = (sql: string, pgVersion = 18) =>
  reviewOf(sql, { pgVersion }).topologies[0]!.catalogs[0]!.table('public', 't')!;

test.each([
  ['a int UNIQUE, b int PRIMARY KEY', ['t_pkey', 't_a_key']],
  ['a int, b int, EXCLUDE (a WITH =), PRIMARY KEY (b)', ['t_pkey', 't_a_excl']],
  ['a int PRIMARY KEY, CONSTRAINT twin UNIQUE (a)', ['twin']],
  ['a int, b int, UNIQUE (a) INCLUDE (b)', ['t_a_b_key']],
])('CREATE TABLE t (%s) makes the indexes %j, in that order', (elements, names) => {
  expect(tableAfter(`CREATE TABLE t (${elements});`).indexes.map(({ name }) => name)).toEqual(names);
});

test("an included column is part of an index's name, even one that the files do not show", () => {
  const { indexes } = tableAfter('CREATE TABLE t (a int); CREATE INDEX ON t (a) INCLUDE (added_elsewhere);');
  expect(indexes.map(({ name }) => name)).toEqual(['t_a_added_elsewhere_idx']);
});

const ATTACH = 'ALTER TABLE top ATTACH PARTITION t DEFAULT;';
const topWith = (column: string) => `CREATE TABLE top (${column}) PARTITION BY LIST (a);`;

test.each([
  [16, `${topWith('a int PRIMARY KEY')} ${ATTACH}`, ['t_a_key']],
  [17, `${topWith('a int PRIMARY KEY')} ${ATTACH}`, ['t_a_key', 't_pkey']],
  [17, `${topWith('a int UNIQUE')} ${ATTACH}`, ['t_a_key']],
  [17, `${topWith('a int')} ${ATTACH} ALTER TABLE top ADD PRIMARY KEY (a);`, ['t_a_key']],
])('on %i, a table with a UNIQUE has after "%s" the indexes %j', (version, sql, names) => {
  const { indexes } = tableAfter(`CREATE TABLE t (a int NOT NULL UNIQUE); ${sql}`, version);
  expect(indexes.map(({ name }) => name)).toEqual(names);
});

const PARTITION = 'CREATE TABLE t PARTITION OF top DEFAULT;';

test('a new partition copies a rebuilt index last', () => {
  const { indexes } = tableAfter(`${topWith('a int, b int')}
    CREATE INDEX ON top (a) WHERE b > 0; CREATE INDEX ON top (a);
    ALTER TABLE top ALTER b TYPE bigint; ${PARTITION}`);
  expect(indexes.find(({ predicate }) => predicate)!.name).toBe('t_a_idx1');
});

test.each([
  [`${topWith('a int NOT NULL')} ${PARTITION}`, false],
  [`${topWith('a int NOT NULL')} CREATE TABLE t (a int NOT NULL); ${ATTACH}`, false],
  [`${topWith('a int')} CREATE TABLE t (a int NOT NULL); ${ATTACH}`, true],
  [`${topWith('a int NOT NULL')} CREATE TABLE t PARTITION OF top (a NOT NULL) DEFAULT;`, true],
  [`${topWith('a int')} ${PARTITION} ALTER TABLE t ALTER a SET NOT NULL; ALTER TABLE top ALTER a SET NOT NULL;`, true],
  [
    `${topWith('a int NOT NULL')} CREATE TABLE mid PARTITION OF top (a NOT NULL) DEFAULT PARTITION BY LIST (a);
     CREATE TABLE t PARTITION OF mid DEFAULT;`,
    true,
  ],
])("after %s, whether a partition's NOT NULL outlasts its parent's on 18 is %s, and never on 17", (sql, stays) => {
  const notNullOn = (version: number) =>
    tableAfter(`${sql} ALTER TABLE top ALTER a DROP NOT NULL;`, version).columns[0]!.notNull;
  expect([notNullOn(17), notNullOn(18)]).toEqual([false, stays]);
});

test('the columns that follow a LIKE clause are added too', () => {
  const { topologies } = reviewOf('CREATE TABLE a (id int); CREATE TABLE b (LIKE a, n int);');
  expect(topologies[0]!.catalogs[0]!.table('public', 'b')!.columns.map(({ name }) => name)).toEqual(['id', 'n']);
});

test.each([
  ['EXCLUDE (a WITH =), EXCLUDE (a WITH =)', ['t_a_excl']],
  ['EXCLUDE (a WITH =), CONSTRAINT twin EXCLUDE USING btree (a WITH =)', ['twin']],
  ['EXCLUDE (a WITH =), UNIQUE (a)', ['t_a_excl', 't_a_key']],
  ['EXCLUDE (a WITH =), EXCLUDE (a WITH =) WHERE (a > 0)', ['t_a_excl', 't_a_excl1']],
  ['EXCLUDE USING gist (a WITH =), EXCLUDE USING gist (a WITH <>)', ['t_a_excl', 't_a_excl1']],
])('equal exclusion constraints make one index: %s', (constraints, names) => {
  expect(tableAfter(`CREATE TABLE t (a int, ${constraints});`).indexes.map(({ name }) => name)).toEqual(names);
});

test('an enum keeps its labels in order', () => {
  const { columns } = tableAfter(`CREATE TYPE e AS ENUM ('b', 'x'); CREATE TABLE t (a e);
    ALTER TYPE e ADD VALUE 'a' BEFORE 'b'; ALTER TYPE e ADD VALUE 'c' AFTER 'b'; ALTER TYPE e ADD VALUE IF NOT EXISTS 'a';
    ALTER TYPE e RENAME VALUE 'x' TO 'd'; ALTER TYPE e ADD VALUE 'e';`);
  expect(columns[0]!.type!.definition!.labels).toEqual(['a', 'b', 'c', 'd', 'e']);
});

test.each([
  ['LIST', 'FOR VALUES IN (1, NULL)', 'list'],
  ['RANGE', 'FOR VALUES FROM (MINVALUE) TO (10)', 'range'],
  ['HASH', 'FOR VALUES WITH (MODULUS 4, REMAINDER 0)', 'hash'],
  ['LIST', 'DEFAULT', 'default'],
])('a partition by %s keeps its bound %s', (strategy, sql, kind) => {
  const top = `CREATE TABLE top (a int) PARTITION BY ${strategy} (a);`;
  for (const join of [
    `CREATE TABLE t PARTITION OF top ${sql};`,
    `CREATE TABLE t (a int); ALTER TABLE top ATTACH PARTITION t ${sql};`,
  ]) {
    const { bound, parent } = tableAfter(top + join).partitionOf!;
    expect(bound).toMatchObject({ kind, sql });
    expect(parent.partitionKey).toEqual({ strategy: strategy.toLowerCase(), columns: parent.columns });
  }
});
