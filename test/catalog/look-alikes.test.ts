import { expect, test } from 'vitest';
import { reviewText } from '../../server/src/review/workspace';

const KEYLESS = 'CREATE SCHEMA app; CREATE TABLE app.t (id int); CREATE PUBLICATION p FOR TABLE app.t;';
const addKey = (clause: string) =>
  `CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql ${clause} AS $$ BEGIN ALTER TABLE t ADD PRIMARY KEY (id); END $$; SELECT f();`;
const addTwice = (condition: string) =>
  `CREATE PUBLICATION p FOR TABLE t; DO $$ BEGIN ALTER PUBLICATION p ADD TABLE t; EXCEPTION WHEN ${condition} THEN NULL; END $$;`;
const mention = `DO $$ BEGIN IF EXISTS (SELECT FROM pg_publication_tables WHERE pubname = 'p' AND tablename = 't') THEN
  ALTER PUBLICATION p DROP TABLE t; END IF; END $$;`;
const useDatabase = 'CREATE DATABASE app;\n\\c app\nCREATE PUBLICATION p;\n\\c postgres\n';

test.each([
  [
    "a function's own search path",
    `CREATE TABLE t (id int); ${KEYLESS} ${addKey("SET search_path = 'app', public")}`,
    [],
  ],
  ['a function without one', `CREATE TABLE t (id int); ${KEYLESS} ${addKey('')}`, ['identity-missing']],
  ["a handler for the error's class", addTwice('syntax_error_or_access_rule_violation'), []],
  ['a handler for another class', addTwice('data_exception'), ['invalid-publication']],
  ['a database that is dropped and made again', `${useDatabase}DROP DATABASE app;\n${useDatabase}`, []],
  ['a database that is only opened again', `${useDatabase}\\c app\nCREATE PUBLICATION p;`, ['invalid-publication']],
  [
    'a guarded mention, and then the table',
    `${mention} CREATE TABLE IF NOT EXISTS t (id int); CREATE PUBLICATION q FOR TABLE t;`,
    ['identity-missing'],
  ],
  [
    'a guarded mention, and then a rename',
    `${mention} CREATE TABLE w (id int); ALTER TABLE w RENAME TO t; CREATE PUBLICATION q FOR TABLE t;`,
    ['identity-missing'],
  ],
  [
    'a temporary table that cannot be made',
    'CREATE TABLE t (id int PRIMARY KEY); CREATE TEMP TABLE IF NOT EXISTS public.t (); CREATE PUBLICATION p FOR TABLE t;',
    [],
  ],
  [
    'dropping a virtual column of a filter',
    'CREATE TABLE t (a int PRIMARY KEY, b int GENERATED ALWAYS AS (a * 2)); CREATE PUBLICATION p FOR TABLE t WHERE (b > 0); ALTER TABLE t DROP b;',
    [],
  ],
  ["another product's subscription", "CREATE SUBSCRIPTION s FROM orders WITH (retention = '1D');", []],
  [
    'a drop that does not parse, and the add after it',
    'CREATE PUBLICATION p FOR TABLE t; ALTER PUBLICATION p DROP TABLE IF EXISTS t; ALTER PUBLICATION p ADD TABLE t;',
    ['syntax-error'],
  ],
])('%s', (_, sql, rules) => {
  expect(reviewText(sql).findings.map(({ rule }) => rule)).toEqual(rules);
});

test('a publication that is only altered behind a guard need not exist, so its guarded creation runs', () => {
  const create = `DO $$ BEGIN IF NOT EXISTS (SELECT FROM pg_publication WHERE pubname = 'p') THEN
    CREATE PUBLICATION p FOR TABLE t; END IF; END $$;`;
  const rulesAfter = (sql: string) =>
    reviewText(`CREATE TABLE t (id int); ${sql} ${create}`).findings.map(({ rule }) => rule);
  expect(rulesAfter(mention)).toEqual(['identity-missing']);
  expect(rulesAfter(`${mention} ALTER PUBLICATION p SET (publish = 'update');`)).toEqual([]);
});
