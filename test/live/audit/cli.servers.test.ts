import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { runCli, tempProject } from '../../support/cli';
import { type Cluster, waitUntil } from '../../support/postgres';
import { testVersion } from '../../support/postgres-binaries';
import { ODD_NAMES } from './rich-schema';
import { openShell, printedCommands } from './shell';
import { databaseWith, problemsOf, RUNS_ALL, startMonitored, untilStreaming } from './support';

const ORDERS = 'CREATE TABLE orders (id int PRIMARY KEY, note text);';

let source: Cluster;
let copy: Cluster;
beforeAll(async () => {
  const other = testVersion() === 14 ? 18 : 14;
  [source, copy] = await Promise.all([startMonitored(), startMonitored(RUNS_ALL ? { version: other } : {})]);
});
afterAll(() => Promise.all([source.stop(), copy.stop()]));

async function pair(publisherSql: string, subscriberSql = ORDERS) {
  const [from, to] = [await databaseWith(source, publisherSql), await databaseWith(copy, subscriberSql)];
  await copy.query(
    `CREATE SUBSCRIPTION ${to} CONNECTION '${source.conninfo(from)}' PUBLICATION p WITH (copy_data = false)`,
    to,
  );
  await untilStreaming(copy);
  const [publisher, subscriber] = [source.url(from, 'monitor'), copy.url(to, 'monitor')];
  const run = (node: string, sql: string) => (node === 'publisher' ? source.query(sql, from) : copy.query(sql, to));
  return {
    publisher,
    subscriber,
    run,
    name: to,
    both: ['audit', '--publisher', publisher, '--subscriber', subscriber],
  };
}

const json = (args: string[], cwd = tempProject({})) =>
  JSON.parse(runCli([...args, '--format', 'json'], { cwd }).stdout);

test('findings name the object, and running their SQL ends them', async () => {
  const { both, run } = await pair(`${ORDERS} CREATE PUBLICATION p FOR ALL TABLES`);
  expect(runCli(both, { cwd: tempProject({}) })).toMatchObject({ status: 0, stderr: '' });
  await run(
    'publisher',
    'ALTER TABLE orders ADD paid boolean; CREATE TABLE users (id int PRIMARY KEY); CREATE TABLE tags (id int PRIMARY KEY)',
  );
  await run('subscriber', 'CREATE TABLE tags (id int PRIMARY KEY)');

  const { status, stdout } = runCli(both, { cwd: tempProject({}) });
  expect(status).toBe(1);
  expect(stdout).toMatch(/^table public\.users: error subscriber-missing-table$/m);
  expect(stdout).toMatch(/1\. Run on subscriber\..*\n +ALTER TABLE public\.orders ADD COLUMN.* paid boolean/);
  expect(stdout).not.toContain('<audit>');
  const report = json(both);
  expect(problemsOf(report)).toEqual(['refresh-missing', 'subscriber-missing-column', 'subscriber-missing-table']);
  for (const rule of problemsOf(report).reverse()) {
    const [fix] = report.findings.find((finding) => finding.rule === rule).fixes;
    for (const { node, sql } of fix.migration) await run(node, sql);
  }
  await untilStreaming(copy);
  expect(problemsOf(json(both))).toEqual([]);
});

test('the commands of docs/audit.md run as printed, and their script mends a stream', async () => {
  const published = `${ORDERS} CREATE PUBLICATION p FOR ALL TABLES`;
  const { publisher, subscriber, run } = await pair(published);
  const asOwner = (url: string) => url.replace('monitor@', 'postgres@');
  const variables = { PRIMARY: asOwner(publisher), REPORTS: asOwner(subscriber) };
  const { type } = openShell(source.bin, variables, { 'db/migrations/1_start.sql': published });
  const [overview, mend, preflight, ...others] = printedCommands('audit.md');
  expect(others).toEqual([]);
  await type(overview);
  await type(preflight);
  await run(
    'publisher',
    `ALTER TABLE orders ADD paid boolean; CREATE TABLE users (id int PRIMARY KEY); INSERT INTO users VALUES (1)`,
  );
  await type(mend, 0, '+e');
  await run('publisher', `INSERT INTO orders VALUES (1, NULL, true)`);
  const arrived = 'SELECT FROM users UNION ALL SELECT FROM orders WHERE paid';
  await waitUntil('both rows arrive', async () => (await run('subscriber', arrived)).length === 2);
});

test('sides that are swapped or unrelated are pointed out', async () => {
  const { publisher, subscriber } = await pair(`${ORDERS} CREATE PUBLICATION p FOR TABLE orders`);
  const audit = (from: string, to: string) => runCli(['audit', '--publisher', from, '--subscriber', to]);
  expect(audit(subscriber, publisher)).toMatchObject({ status: 0, stderr: expect.stringContaining('wrong way round') });
  expect(audit(publisher, copy.url())).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('not a pair'),
    stdout: expect.stringContaining('each on its own'),
  });
});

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

test('annotations and SARIF name the object, as there is no file to open', async () => {
  const database = await databaseWith(source, 'CREATE TABLE logs (line text); CREATE PUBLICATION p FOR TABLE logs');
  const report = (format: string) =>
    runCli(['audit', '--publisher', source.url(database, 'monitor'), '--format', format]).stdout;
  expect(report('github')).toMatch(/^::error title=identity-missing::table public\.logs%0A/);
  expect(JSON.parse(report('sarif')).runs[0].results[0].locations[0].logicalLocations).toEqual([
    { name: 'table public.logs' },
  ]);
});

test('odd names steer no terminal, forge no line and stay whole in the SQL', async () => {
  const tables = ODD_NAMES.map(
    (name) => `CREATE TABLE ${pg.escapeIdentifier(name)} (${pg.escapeIdentifier(name)} int NOT NULL UNIQUE);`,
  );
  const database = await databaseWith(source, `${tables.join('')} CREATE PUBLICATION p FOR ALL TABLES`);
  const args = ['audit', '--publisher', source.url(database, 'monitor')];
  for (const format of ['text', 'github']) {
    expect(runCli([...args, '--format', format]).stdout).not.toMatch(/[^\P{Cc}\n]|\u2028|^break;/mu);
  }
  const { findings } = json(args);
  expect(problemsOf({ findings })).toEqual(ODD_NAMES.map(() => 'identity-missing'));
  for (const { fixes } of findings) await source.query(fixes[0].migration[0].sql, database);
  expect(json(args).findings).toEqual([]);
});

test('drift on both sides is written to each history on request, and is then gone', async () => {
  const published = `${ORDERS} CREATE TABLE users (id int PRIMARY KEY); CREATE PUBLICATION p FOR TABLE orders;`;
  const { both, run, name } = await pair(published);
  await run('publisher', 'ALTER TABLE users REPLICA IDENTITY FULL');
  await run('subscriber', 'ALTER TABLE orders REPLICA IDENTITY FULL');
  const cwd = tempProject({
    'replint.json': JSON.stringify({ nodes: { main: { files: ['main'] }, reports: { files: ['reports'] } } }),
    'main/V1__start.sql': published,
    'reports/V1__start.sql': ORDERS,
    'reports/V2__subscribe.sql': `CREATE SUBSCRIPTION ${name} CONNECTION '' PUBLICATION p;`,
  });
  expect(problemsOf(json([...both, '.'], cwd))).toEqual(['schema-drift', 'schema-drift']);
  expect(readdirSync(join(cwd, 'main'))).toHaveLength(1);
  expect(runCli([...both, '.', '--write-migration'], { cwd }).stderr).toBe(
    'Wrote main/V2__record_replication_drift.sql\nWrote reports/V3__record_replication_drift.sql\n',
  );
  expect(problemsOf(json([...both, '.'], cwd))).toEqual([]);
  expect(runCli([...both, '.', '--write-migration'], { cwd }).stderr).toContain('No drift');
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

test('each way to get it wrong gives one line without the password, and status 2', () => {
  const url = source.url('absent').replace('@', ':hunter2@');
  const attempts: [string[], string][] = [
    [['audit'], 'Give --publisher'],
    [['audit', url], 'after --publisher or --subscriber'],
    [['audit', `--publsher=${url}`], "unknown option '--publsher'"],
    [['audit', '--publisher', ''], 'is empty'],
    [['audit', '--publisher', url, '--subscriber', ' '], 'is empty'],
    [['audit', '--publisher', source.url(), '--subscriber', url], 'replint: subscriber: '],
    [['audit', '--publisher', url], 'absent'],
    [['audit', '--publisher', url, '--write-migration'], 'needs the path'],
    [['audit', '--publisher', url, 'nowhere'], 'nowhere: no such file'],
    [['audit', '--publisher', source.url(), '.'], 'nothing to compare'],
    [['pull', ' '], 'is empty'],
    [['pull', url], 'absent'],
    [['pull', url, 'password=hunter2'], 'in quotes'],
  ];
  for (const [args, words] of attempts) {
    const { status, stdout, stderr } = runCli(args, { cwd: tempProject({}) });
    expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
    expect(stderr).toMatch(/^replint: .*\n$/);
    expect(stderr).toContain(words);
    expect(stderr).not.toContain('hunter2');
  }
});
