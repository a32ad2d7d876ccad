// Runs migration tools against a real server, and compares what they do with what the review says that they do.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { newMigration } from '../../../server/src/changes/new-migration';
import { createFiles } from '../../../server/src/disk/write';
import { tempProject } from '../../support/cli';
import { Cluster } from '../../support/postgres';
import { reviewOnDisk } from '../../support/projects';
import { TRIALS } from './projects';
import type { Target } from './runners';

let publisher: Cluster;
let cluster: Cluster;
let subscriptions = 0;

beforeAll(async () => {
  [publisher, cluster] = await Promise.all([Cluster.start(), Cluster.start()]);
  await publisher.query('CREATE PUBLICATION feed');
});
afterAll(() => Promise.all([publisher.stop(), cluster.stop()]));

const subscribe = () =>
  `CREATE SUBSCRIPTION feed_${++subscriptions} CONNECTION '${publisher.conninfo()}' PUBLICATION feed WITH (enabled = false);`;

async function prepare(files: Record<string, string>): Promise<Target> {
  const filled = (text: string) =>
    text.replace(/@(\w+)/g, (_, name) => (name === 'subscribe' ? subscribe() : `CREATE TABLE mark_${name} ();`));
  const texts = Object.entries(files).map(([name, text]) => [name, name.endsWith('.sql') ? filled(text) : text]);
  return { folder: tempProject(Object.fromEntries(texts)), cluster, database: await cluster.createDatabase() };
}

function replayOf(folder: string) {
  const deployments = reviewOnDisk(folder).topologies.map(({ deployment }) => deployment);
  const { executions, plan } = deployments.find(({ plan }) => plan.histories[0]?.folder !== undefined)!;
  const created = executions.flatMap(({ statement, transaction }) => {
    const table = /^CREATE TABLE (mark_\w+)/.exec(statement.text)?.[1];
    return table === undefined ? [] : { table, transaction, file: statement.span.file.path };
  });
  return { history: plan.histories[0]!, created };
}

/** The tables in the order of their creation, with `+` between two of one file that share a transaction. */
async function expectSameOrderAndTransactions({ folder, database }: Target) {
  const { created } = replayOf(folder);
  const files = new Map(created.map(({ table, file }) => [table, file]));
  const describeRun = (tables: Record<string, unknown>[]) =>
    tables.reduce((text, { table, transaction }, at) => {
      const previous = tables[at - 1];
      const isShared =
        previous?.transaction === transaction && files.get(`${previous?.table}`) === files.get(`${table}`);
      return `${text}${isShared ? '+' : ' '}${table}`;
    }, '');
  const sql =
    "SELECT relname AS table, xmin::text AS transaction FROM pg_class WHERE relname ~ '^mark_' AND relkind = 'r' ORDER BY oid";
  expect(created.length).toBeGreaterThan(2);
  expect(describeRun(created)).toBe(describeRun(await cluster.query(sql, database)));
}

describe.each(TRIALS)('$tool', ({ tool, run, history, subscriptions: projects }) => {
  test('runs a history, and then a new migration, in the order and the transactions of the replay', async () => {
    const target = await prepare(history);
    expect(replayOf(target.folder).history.tool?.name).toBe(tool);
    await run(target);
    await expectSameOrderAndTransactions(target);

    const block =
      "-- A note; with a semicolon.\nDO $$\nBEGIN\n  PERFORM ';';\n  CREATE TABLE mark_in_block ();\nEND\n$$;";
    const write = (sql: string) => {
      const files = newMigration(replayOf(target.folder).history, 'next', sql, new Date());
      createFiles(files);
      return files.length > 0;
    };
    expect(write(`${block}\nCREATE TABLE mark_after_block ();`)).toBe(true);
    const sql = `BEGIN;\nCREATE TABLE mark_x ();\nCREATE TABLE mark_y ();\nCOMMIT;\n${subscribe()}\nCREATE TABLE mark_z ();`;
    const canSubscribe = write(sql);
    expect(canSubscribe).toBe(tool !== 'node-pg-migrate');
    await run(target);
    await expectSameOrderAndTransactions(target);
    const made = await cluster.query(`SELECT FROM pg_subscription WHERE subname = 'feed_${subscriptions}'`);
    expect(made).toHaveLength(canSubscribe ? 1 : 0);
  });

  test.each(Object.entries(projects))('creates a subscription or fails, as the review says: %s', async (_, files) => {
    const target = await prepare(files);
    const isReported = reviewOnDisk(target.folder).findings.some(({ rule }) => rule === 'subscription-in-transaction');
    const logged = cluster.log().length;
    const outcome = await run(target).then(
      () => 'accepted',
      ({ message }) => `${message}\n${cluster.log().slice(logged)}`,
    );
    expect(outcome).toMatch(
      isReported ? /cannot (?:run inside a transaction block|be executed within a pipeline)/ : /^accepted$/,
    );
  });
});
