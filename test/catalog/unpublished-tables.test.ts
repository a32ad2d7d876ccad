// Tables that no publication names still bear on those that one does.
import { expect, test } from 'vitest';
import { reviewText } from '../../server/src/review/workspace';

test('a default index name that another table holds is numbered, and the constraint is dropped by that name', () => {
  const { findings } = reviewText(`CREATE TABLE old (id int, CONSTRAINT jobs_pkey PRIMARY KEY (id));
CREATE TABLE jobs (id int PRIMARY KEY);
CREATE PUBLICATION p FOR TABLE jobs;
ALTER TABLE jobs DROP CONSTRAINT jobs_pkey1;`);
  expect(findings.map(({ rule }) => rule)).toEqual(['identity-missing']);
});

test('of two tables that would get one default index name, the second gets a number', () => {
  const { findings } = reviewText(`CREATE TABLE a_b (c int NOT NULL UNIQUE);
CREATE TABLE a (b_c int NOT NULL UNIQUE);
ALTER TABLE a REPLICA IDENTITY USING INDEX a_b_c_key1;
CREATE PUBLICATION p FOR TABLE a;`);
  expect(findings).toEqual([]);
});

test("a fix's index avoids a name that another table's index holds", () => {
  const indexNameAfter = (setUp: string) => {
    const { findings } = reviewText(`${setUp}
CREATE TABLE t (id int NOT NULL, n int);
ALTER TABLE t REPLICA IDENTITY FULL;
CREATE UNIQUE INDEX ON t (id);
CREATE PUBLICATION p FOR TABLE t;
ALTER TABLE t REPLICA IDENTITY DEFAULT;`);
    const sql = findings.flatMap((finding) => finding.fixes()).flatMap(({ edits }) => edits.map(({ text }) => text));
    return /USING INDEX (\w+)/.exec(sql.join('\n'))?.[1];
  };
  expect(indexNameAfter('')).toBe('t_id_idx');
  expect(indexNameAfter('CREATE TABLE old (n int); CREATE INDEX t_id_idx ON old (n);')).toBe('t_id_idx1');
});

test.each([
  ['is not created', ''],
  ['finds the name taken', 'CREATE TABLE a (id int NOT NULL); CREATE UNIQUE INDEX IF NOT EXISTS By_Id ON a (id);'],
])("an index's name leads to a table that nothing else names, where the chosen table %s", (_, definitions) => {
  const { findings } = reviewText(`CREATE TABLE b (id int NOT NULL);
CREATE UNIQUE INDEX "by_id" ON b (id);
${definitions}
ALTER TABLE a REPLICA IDENTITY USING INDEX by_id;`);
  expect(findings.map(({ message }) => message)).toEqual([
    expect.stringContaining('"by_id" is not an index for table "a"'),
  ]);
});

test('a definition that does nothing is no write, though nothing else names its table', () => {
  const rulesAfter = (table: string) =>
    reviewText(`CREATE TABLE a (id int);
BEGIN;
CREATE TABLE IF NOT EXISTS ${table} (id int);
SELECT pg_create_logical_replication_slot('s', 'pgoutput');`).findings.map(({ rule }) => rule);
  expect(rulesAfter('a')).toEqual([]);
  expect(rulesAfter('b')).toEqual(['slot-after-write']);
});

test('a repeated table that nothing else names still starts the next subscriber', () => {
  const subscribe = "CREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION p;\n";
  const rulesOf = (text: string) => reviewText(text).findings.map(({ rule }) => rule);
  expect(rulesOf(`CREATE TABLE b (id int);\n${subscribe}`.repeat(2))).toEqual([]);
  expect(rulesOf(subscribe.repeat(2))).toEqual(['invalid-subscription']);
});
