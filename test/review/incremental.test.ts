import fc from 'fast-check';
import { expect, test } from 'vitest';
import { reviewFiles, Workspace } from '../../server/src/review/workspace';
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
