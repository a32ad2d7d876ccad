import { expect, test } from 'vitest';
import { marks, rulesIn } from '../support/findings';

const TABLE = 'CREATE TABLE scans (id int);\n';
const PUBLISH = 'CREATE PUBLICATION fleet FOR TABLE scans;\n';
const KEY = 'ALTER TABLE scans ADD PRIMARY KEY (id);\n';

test.each([
  ['a rollback', `BEGIN; ${KEY} ROLLBACK;`],
  ['a rollback to a savepoint', `BEGIN; SAVEPOINT a; SAVEPOINT b; ${KEY} RELEASE b; ROLLBACK TO a; COMMIT;`],
  ['a nested comment', `/* a /* b */ ${KEY} */`],
  ['an escaped string', `SELECT E'it\\'s; ${KEY}';`],
  ['COPY data', `COPY notes (text) FROM stdin;\nit's;\n${KEY}\\.\n`],
  ['another schema first on the path', `CREATE SCHEMA app; SET search_path = app, public; ${TABLE}${KEY}`],
  ['a temporary table of the same name', `CREATE TEMP TABLE scans (id int); ${KEY}`],
  ['another database', `CREATE DATABASE other;\n\\c other\n${TABLE}${KEY}`],
])('a key is not added through %s', (_, sql) => {
  expect(marks(TABLE + PUBLISH + sql)).toEqual(['identity-missing: scans']);
});

test.each([
  ['a commit', `BEGIN; SAVEPOINT a; ROLLBACK TO a; ${KEY} COMMIT; ROLLBACK;`],
  ['SET LOCAL has ended', `CREATE TABLE app.scans (id int); BEGIN; SET LOCAL search_path = app; COMMIT; ${KEY}`],
  [
    'a rollback of SET LOCAL',
    `CREATE TABLE app.scans (id int); BEGIN; SAVEPOINT a; SET LOCAL search_path = app; ROLLBACK TO a; ${KEY} COMMIT;`,
  ],
  ['psql commands', `\\restrict abc\n\\set ON_ERROR_STOP on\n\\echo it's time\n${KEY}\\unrestrict abc`],
  ['a psql variable', '\\set name scans\nALTER TABLE :"name" ADD PRIMARY KEY (id);'],
  ['COPY data with an open quote', `COPY notes FROM stdin;\nit's\n\\.\n${KEY}`],
  ['a statement that does not parse', `CREATE TABEL x (;\n${KEY}`],
  [
    'a column that other code added, perhaps',
    'ALTER TABLE scans ADD UNIQUE (code); ALTER TABLE scans REPLICA IDENTITY USING INDEX scans_code_key;',
  ],
  ['an included file, perhaps', '\\i keys.sql'],
])('a key is added after %s', (_, sql) => {
  expect(marks(TABLE + PUBLISH + sql)).toEqual([]);
});

test('either arm of \\if may be the one that runs', () => {
  expect(rulesIn(`\\if :all\nCREATE PUBLICATION fleet FOR ALL TABLES;\n\\else\n${PUBLISH}\\endif`)).toEqual([]);
});

test('\\c comes back to the database that it left', () => {
  expect(rulesIn(`\\c a;\n${PUBLISH}\\connect b\n${PUBLISH}\\c a\n${PUBLISH}`)).toEqual(['invalid-publication']);
});

test('a view may have gone with its table, so a table of its name is a table', () => {
  const sql = `${TABLE}CREATE VIEW recent AS TABLE scans; DROP TABLE scans CASCADE;
CREATE TABLE recent (id int PRIMARY KEY); CREATE PUBLICATION fleet FOR TABLE recent;`;
  expect(rulesIn(sql)).toEqual([]);
});

test.each([
  [TABLE + PUBLISH, 'ALTER TABLE app.scans ADD PRIMARY KEY (id);'],
  [TABLE + PUBLISH, 'ALTER TABLE ${schema}.scans ADD key serial PRIMARY KEY;'],
  [(TABLE + PUBLISH).replaceAll('scans', 'app.scans'), 'ALTER TABLE scans REPLICA IDENTITY FULL;'],
])('a search path from outside the files may make two names one table: %s%s', (start, mend) => {
  expect([rulesIn(start), rulesIn(start + mend)]).toEqual([['identity-missing'], []]);
});

test('in a file with both sides, a repeated CREATE TABLE may start yet another database', () => {
  const subscribe = "CREATE SUBSCRIPTION fleet CONNECTION 'host=db' PUBLICATION fleet;\n";
  const table = 'CREATE TABLE scans (id int PRIMARY KEY);\n';
  const start = table + PUBLISH + table + subscribe;
  expect([rulesIn(start + subscribe), rulesIn(start + table + subscribe)]).toEqual([['invalid-subscription'], []]);
});
