import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RULES } from '../../server/src/rules';
import { reviewFiles, reviewText, TEXT_PATH, Workspace } from '../../server/src/review/workspace';
import { CASES } from '../support/cases';
import { describeFindings } from './describe';

const STATEMENTS = [
  'CREATE TABLE @ (id bigint PRIMARY KEY, n int);',
  'CREATE TABLE @ (id bigint NOT NULL, n int);',
  'CREATE TABLE IF NOT EXISTS @ (id bigint, n json);',
  'CREATE TABLE @ (LIKE b INCLUDING ALL);',
  'CREATE TABLE @ (id bigint, n int) PARTITION BY LIST (id);',
  'CREATE TABLE @ PARTITION OF a DEFAULT;',
  'CREATE UNIQUE INDEX @_key ON @ (id);',
  'CREATE UNIQUE INDEX IF NOT EXISTS by_id ON @ (id);',
  'ALTER TABLE @ REPLICA IDENTITY USING INDEX by_id;',
  'CREATE INDEX ON @ (n);',
  'ALTER TABLE @ ADD PRIMARY KEY (id);',
  'ALTER TABLE @ DROP CONSTRAINT @_pkey;',
  'ALTER TABLE @ DROP COLUMN n CASCADE;',
  'ALTER TABLE @ REPLICA IDENTITY FULL;',
  'ALTER TABLE @ REPLICA IDENTITY USING INDEX @_key;',
  'ALTER TABLE @ RENAME TO c;',
  'DROP TABLE @;',
  'DROP INDEX @_key;',
  'UPDATE @ SET n = 1;',
  'CREATE PUBLICATION p FOR TABLE @;',
  'CREATE PUBLICATION p FOR ALL TABLES;',
  'CREATE PUBLICATION q FOR TABLE @ WHERE (abs(hashint8(id)) % 2 = 0 AND n > 0);',
  'CREATE PUBLICATION p FOR TABLE ONLY public.@, TABLES IN SCHEMA public;',
  'CREATE PUBLICATION q FOR TABLE "b" (id), @ WHERE (f() IS NULL);',
  'ALTER TABLE @ REPLICA IDENTITY USING INDEX b_key;',
  'ALTER TABLE @ REPLICA IDENTITY FULL, INHERIT b;',
  '\\set name @\nALTER PUBLICATION p ADD TABLE :name;',
  '\\set name @\nALTER TABLE :"name" REPLICA IDENTITY NOTHING;',
  'ALTER PUBLICATION p ADD TABLE @;',
  'ALTER PUBLICATION q SET TABLE @ (id);',
  'ALTER PUBLICATION p DROP TABLE @;',
  'DROP PUBLICATION p;',
  'CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql AS $$ BEGIN ALTER PUBLICATION p ADD TABLE @; END $$;',
  'SELECT f();',
  "DO $$ BEGIN EXECUTE format('ALTER TABLE %I REPLICA IDENTITY FULL', '@'); END $$;",
  "SELECT pg_create_logical_replication_slot('s', 'pgoutput');",
  "CREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION p, q;",
  'BEGIN;',
  'ROLLBACK;',
  '-- replint-node subscriber 15',
  '-- replint-node publisher',
  '-- replint-ignore identity-missing',
  'CREATE PUBLICATION',
];

const statement = fc
  .tuple(fc.constantFrom(...STATEMENTS), fc.constantFrom('a', 'b', 'c'))
  .map(([text, table]) => text.replaceAll('@', table));
const sql = fc.array(statement, { maxLength: 6, size: 'max' }).map((statements) => statements.join('\n'));
const path = fc.constantFrom(
  '/p/db/1_a.sql',
  '/p/db/2_b.sql',
  '/p/db/10_c.sql',
  '/p/db/schema.sql',
  '/p/loose/one.sql',
  '/p/loose/two.sql',
);
const config = fc.constantFrom(
  '{}',
  '{"pgVersion": 14}',
  '{"assumePublished": ["public.b"]}',
  '{"nodes": {"r": {"files": ["loose"]}}}',
  '{',
);
const change = fc.oneof(
  { weight: 4, arbitrary: fc.record({ kind: fc.constant('write'), path, text: sql }) },
  { weight: 6, arbitrary: fc.record({ kind: fc.constant('append'), path, text: statement }) },
  fc.record({ kind: fc.constant('delete'), path, text: fc.constant('') }),
  fc.record({ kind: fc.constant('rename'), path, text: path }),
  fc.record({ kind: fc.constant('write'), path: fc.constant('/p/replint.json'), text: config }),
);

test('after any edits, creations, renames and deletions, the result is that of a cold run', () => {
  let findings = 0;
  fc.assert(
    fc.property(fc.array(change, { minLength: 10, maxLength: 25 }), (changes) => {
      const files: Record<string, string> = {};
      const workspace = new Workspace();
      const write = (name: string, text: string) => workspace.setFile(name, (files[name] = text));
      for (const { kind, path: name, text } of changes) {
        const before = files[name] ?? '';
        if (kind === 'delete' || kind === 'rename') {
          delete files[name];
          workspace.deleteFile(name);
        }
        if (kind === 'rename') write(text, before);
        else if (kind !== 'delete') write(name, kind === 'append' ? `${before}\n${text}` : text);

        const warm = workspace.review();
        const seen = { findings: describeFindings(warm.findings), failures: warm.failures };
        const cold = reviewFiles(files);
        expect(seen).toEqual({ findings: describeFindings(cold.findings), failures: cold.failures });
        expect(warm.failures).toEqual(warm.configFailures);
        findings += warm.findings.length;
      }
    }),
    { numRuns: 60 },
  );
  expect(findings).toBeGreaterThan(300);
});

function expectSkippingChangesNothing(text: string, pgVersion?: number) {
  const review = reviewText(text, { pgVersion });
  const [whole] = review.topologiesOf(TEXT_PATH);
  const summarise = ({ rule, span, message }) => `${rule} ${span.start} ${message}`;
  const expected = RULES.flatMap((rule) => review.toFindings(rule, rule.check(whole!)));
  expect(new Set(review.findings.map(summarise))).toEqual(new Set(expected.map(summarise)));
}

test('skipping the definitions that nothing names changes no finding', () => {
  for (const { sql: text, versions } of CASES) expectSkippingChangesNothing(text, versions[0]);
  fc.assert(
    fc.property(fc.array(statement, { maxLength: 10, size: 'max' }), (statements) =>
      expectSkippingChangesNothing(statements.join('\n')),
    ),
    { numRuns: 600 },
  );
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
