// The command line with a project's settings and files.
import { expect, test } from 'vitest';
import { runCli, tempProject } from '../../support/cli';
import { copy, json, ORDERS, pair, source } from './command-line';
import { databaseWith, problemsOf } from './support';

test("the subscriber's own version decides whether its index helps", async () => {
  const table = 'CREATE TABLE orders (id int); CREATE INDEX ON orders (id);';
  const { both } = await pair(
    `${table} ALTER TABLE orders REPLICA IDENTITY FULL; CREATE PUBLICATION p FOR TABLE orders`,
    table,
  );
  expect(problemsOf(json(both))).toEqual(copy.version < 16 ? ['identity-full-no-index'] : []);
});

test("replint.json's severities and external consumers apply, and its nodes do not get in the way", async () => {
  const database = await databaseWith(
    source,
    'CREATE TABLE t (n int); ALTER TABLE t REPLICA IDENTITY FULL; CREATE PUBLICATION feed FOR TABLE t',
  );
  const args = ['audit', '--publisher', source.url(database, 'monitor')];
  const configured = (config: object) => tempProject({ 'replint.json': JSON.stringify(config), 'db/1_a.sql': '' });
  const statusWith = (config: object, ...more: string[]) =>
    runCli([...args, ...more], { cwd: configured(config) }).status;
  expect(problemsOf(json(args))).toEqual(['identity-full-no-index']);
  expect(problemsOf(json(args, configured({ externalConsumers: ['feed'] })))).toEqual([]);
  expect(statusWith({ nodes: { main: { files: ['db'] } } })).toBe(0);
  expect(statusWith({}, '--max-warnings', '0')).toBe(1);
  expect(statusWith({ rules: { 'identity-full-no-index': 'error' } })).toBe(1);
  expect(statusWith({ rules: { typo: 'off' } })).toBe(2);
});

test('migrations are checked against a pulled subscriber', async () => {
  const published = `${ORDERS} CREATE PUBLICATION p FOR TABLE orders;`;
  const { subscriber, run } = await pair(published, `${ORDERS} CREATE TABLE tags (id int PRIMARY KEY);`);
  await run('subscriber', 'CREATE VIEW totals AS SELECT 1 AS id');
  const reports = runCli(['pull', subscriber]).stdout;
  const problemsAfter = (sql: string) => {
    const nodes = { publisher: { files: ['db'] }, reports: { files: ['reports.sql'] } };
    const files = {
      'replint.json': JSON.stringify({ nodes }),
      'reports.sql': reports,
      'db/1_start.sql': published,
      'db/2_next.sql': sql,
    };
    return problemsOf(json(['check'], tempProject(files)));
  };
  const publish = (name: string) => `CREATE TABLE ${name} (id int PRIMARY KEY); ALTER PUBLICATION p ADD TABLE ${name};`;
  expect(problemsAfter('CREATE INDEX ON orders (note);')).toEqual([]);
  expect(problemsAfter('ALTER TABLE orders ADD paid boolean;')).toEqual(['subscriber-missing-column']);
  expect(problemsAfter(publish('users'))).toEqual(['subscriber-missing-table']);
  expect(problemsAfter(publish('totals'))).toEqual(['subscriber-missing-table']);
  expect(problemsAfter(publish('tags'))).toEqual(['refresh-missing']);
});

test('migrations are checked on top of a pulled publisher', async () => {
  const database = await databaseWith(
    source,
    `${ORDERS} CREATE TABLE log (line text); CREATE PUBLICATION p FOR TABLE orders`,
  );
  const primary = runCli(['pull', source.url(database, 'monitor')]).stdout;
  const problemsAfter = (sql: string) => {
    const config = JSON.stringify({ nodes: { publisher: { files: ['primary.sql', 'pending'] } } });
    return problemsOf(
      json(['check'], tempProject({ 'replint.json': config, 'primary.sql': primary, 'pending/7_next.sql': sql })),
    );
  };
  expect(problemsAfter('ALTER TABLE orders ADD paid boolean;')).toEqual([]);
  expect(problemsAfter('ALTER PUBLICATION p ADD TABLE log;')).toEqual(['identity-missing']);
  expect(problemsAfter('ALTER TABLE orders DROP CONSTRAINT orders_pkey;')).toEqual(['identity-missing']);
  expect(problemsAfter('ALTER PUBLICATION p ADD TABLE missing;')).toEqual(['invalid-publication']);
});
