import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { expect, test } from 'vitest';
import { runCli, tempProject } from '../../support/cli';
import { waitUntil } from '../../support/postgres';
import { copy, json, ORDERS, pair, source } from './command-line';
import { ODD_NAMES } from './rich-schema';
import { openShell, printedCommands } from './shell';
import { databaseWith, problemsOf, untilStreaming } from './support';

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

test('a split is told once, a long fix by its outline, and --remedy prints the script of one fix', async () => {
  const publish = (name: string, rest: number) =>
    `CREATE PUBLICATION ${name} FOR TABLE orders WHERE (abs(id) % 2 = ${rest})`;
  const filters = source.version >= 15 ? `${publish('p', 0)}; ${publish('q', 1)}` : 'CREATE PUBLICATION p';
  const { both, run, name } = await pair(`${ORDERS} ${filters}`);
  if (source.version >= 15) {
    await run('subscriber', `ALTER SUBSCRIPTION ${name} ADD PUBLICATION q WITH (refresh = false)`);
    const { stdout } = runCli(both);
    expect(stdout.match(/error filter-abs-overflow/g)).toHaveLength(2);
    expect(stdout.match(/ALTER PUBLICATION q .*::bigint/g)).toHaveLength(1);
    expect(stdout).not.toContain('DO $$');
  }
  for (const slot of ['stray', 'stray_b'])
    await run('publisher', `SELECT pg_create_logical_replication_slot('${slot}', 'pgoutput')`);
  const remedy = (words: string) => runCli([...both, '--remedy', words]);
  expect(remedy('drop')).toMatchObject({ status: 2, stdout: '', stderr: expect.stringMatching(/stray\b.*stray_b/) });
  expect(remedy('Drop stray').stdout.match(/pg_drop_replication_slot.*/g)).toEqual([
    "pg_drop_replication_slot('stray');",
  ]);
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
