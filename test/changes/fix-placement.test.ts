import { expect, test } from 'vitest';
import { reviewFiles } from '../../server/src/review/workspace';
import { SUBSCRIBE } from '../rules/snippets';
import { checkFixes } from '../support/fix-checks';
import { edited, type Files, SCRIPT } from '../support/fixed-text';

function firstFix(files: Files, rule: string) {
  checkFixes(files, {}, rule);
  const fix = reviewFiles(files)
    .findings.find((finding) => finding.rule === rule)!
    .fixes()[0]!;
  return { ...fix, result: edited(files, fix.edits) };
}

const TABLE = 'CREATE TABLE t (id int PRIMARY KEY);';

test("a statement goes into a migration's up part", () => {
  const path = '/project/db/20240101000000_feed.sql';
  const up = '-- migrate:up\nCREATE TABLE t (id int);';
  const rest = '\nCREATE PUBLICATION p FOR TABLE t;\n-- migrate:down\nDROP TABLE t;\n';
  const { result } = firstFix({ [path]: up + rest }, 'identity-missing');
  expect(result[path]).toBe(`${up}\nALTER TABLE t ADD PRIMARY KEY (id);${rest}`);
});

test('a statement goes below the loop that makes its table', () => {
  const loop = `DO $$ DECLARE n text; BEGIN FOREACH n IN ARRAY ARRAY['a', 'b'] LOOP
  EXECUTE format('CREATE TABLE %I (id int)', n);
  EXECUTE format('ALTER PUBLICATION supabase_realtime ADD TABLE %I', n);
END LOOP; END $$;`;
  const { result } = firstFix({ [SCRIPT]: loop }, 'identity-missing');
  expect(result[SCRIPT]).toBe(`${loop}\nALTER TABLE a ADD PRIMARY KEY (id);`);
});

test('a refresh is only a migration where the tool wraps the file in a transaction', () => {
  const files = {
    '/project/publisher/001_feed.sql': `-- +goose Up\n${TABLE} CREATE PUBLICATION p FOR TABLE t;`,
    '/project/subscriber/001_feed.sql': `-- +goose NO TRANSACTION\n-- +goose Up\n${SUBSCRIBE}`,
    '/project/subscriber/002_table.sql': `-- +goose Up\n${TABLE}`,
  };
  const { edits, migration } = firstFix(files, 'refresh-missing');
  expect(edits).toEqual([]);
  expect(migration).toMatchObject([{ node: 'subscriber', sql: 'ALTER SUBSCRIPTION s REFRESH PUBLICATION;' }]);
});

test('nothing joins a subscription that runs only because it is alone in its file', () => {
  const files = {
    '/project/publisher/001_feed.up.sql':
      'CREATE SCHEMA app; CREATE TABLE app.t (id int PRIMARY KEY); CREATE PUBLICATION p FOR TABLE app.t;',
    '/project/subscriber/001_schema.up.sql': 'CREATE SCHEMA app;',
    '/project/subscriber/002_feed.up.sql': SUBSCRIBE,
  };
  const { edits, migration } = firstFix(files, 'subscriber-missing-table');
  expect(edits).toEqual([]);
  expect(migration?.map(({ sql }) => sql.split(' ', 2).join(' '))).toEqual(['CREATE TABLE', 'ALTER SUBSCRIPTION']);
});

test("the subscriber's part of a script that holds both sides is edited, and has no migration", () => {
  const start = `${TABLE}\nCREATE PUBLICATION p FOR TABLE t;\nCREATE TABLE t (id int);`;
  const { result, migration } = firstFix({ [SCRIPT]: `${start}\n${SUBSCRIBE}` }, 'identity-mismatch');
  expect(result[SCRIPT]).toBe(`${start}\nALTER TABLE t ADD PRIMARY KEY (id);\n${SUBSCRIBE}`);
  expect(migration).toBeUndefined();
});
