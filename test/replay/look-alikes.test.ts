import { expect, test } from 'vitest';
import { reviewText } from '../../server/src/review/workspace';

const KEYLESS = 'CREATE SCHEMA app; CREATE TABLE app.t (id int); CREATE PUBLICATION p FOR TABLE app.t;';
const addKey = (clause: string) =>
  `CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql ${clause} AS $$ BEGIN ALTER TABLE t ADD PRIMARY KEY (id); END $$; SELECT f();`;
const addTwice = (condition: string) =>
  `CREATE PUBLICATION p FOR TABLE t; DO $$ BEGIN ALTER PUBLICATION p ADD TABLE t; EXCEPTION WHEN ${condition} THEN NULL; END $$;`;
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
  ["another product's subscription", "CREATE SUBSCRIPTION s FROM orders WITH (retention = '1D');", []],
  [
    'a drop that does not parse, and the add after it',
    'CREATE PUBLICATION p FOR TABLE t; ALTER PUBLICATION p DROP TABLE IF EXISTS t; ALTER PUBLICATION p ADD TABLE t;',
    ['syntax-error'],
  ],
])('%s', (_, sql, rules) => {
  expect(reviewText(sql).findings.map(({ rule }) => rule)).toEqual(rules);
});
