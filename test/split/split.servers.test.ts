import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { textOf } from '../../server/src/base/source';
import { reviewText, TEXT_PATH } from '../../server/src/review/workspace';
import { planSplit, type SplitRequest } from '../../server/src/split/plan';
import { Cluster, waitUntil } from '../support/postgres';
import { versionWithFilters } from '../support/postgres-binaries';

// A split needs row filters, so a run on 14 tests it on 15.
const version = versionWithFilters();
let publisher: Cluster;
let subscriber: Cluster;

beforeAll(async () => {
  const settings = { wal_retrieve_retry_interval: '100ms' };
  [publisher, subscriber] = await Promise.all([Cluster.start({ version }), Cluster.start({ version, settings })]);
});
afterAll(() => Promise.all([publisher.stop(), subscriber.stop()]));

function plan(project: string, request: SplitRequest): string {
  const result = planSplit(reviewText(project, { pgVersion: version }), request);
  if ('refusal' in result) throw new Error(result.refusal);
  return result.sql;
}

function statementsOf(script: string): { node: string; sql: string }[] {
  let node = 'publisher';
  return reviewText(script)
    .scriptOf(TEXT_PATH)!
    .entries.flatMap((entry) => {
      if (entry.kind === 'directive' && entry.directive.kind === 'node') node = entry.directive.node;
      return entry.kind === 'statement' ? [{ node, sql: textOf(entry.span) }] : [];
    });
}

/** A database of one name on both servers, with a session in each. */
async function openPair(database: string) {
  await Promise.all([publisher.createDatabase(database), subscriber.createDatabase(database)]);
  const [source, target] = await Promise.all([publisher.connect(database), subscriber.connect(database)]);
  const run = async (script: string, afterEach?: (sql: string) => void) => {
    for (const { node, sql } of statementsOf(script)) {
      await (node === 'publisher' ? source : target).query(sql);
      afterEach?.(sql);
    }
  };
  const checksums = (query: string) =>
    Promise.all(
      [source, target].map(async (client) => {
        const sum = `SELECT count(*) || ' ' || md5(string_agg(r::text, ',' ORDER BY r::text)) AS sum FROM (${query}) r`;
        return (await client.query(sum)).rows[0].sum;
      }),
    );
  const drain = async () => {
    const { lsn } = (await source.query('SELECT pg_current_wal_flush_lsn() AS lsn')).rows[0];
    const behind = 'SELECT FROM pg_replication_slots WHERE database = $1 AND NOT confirmed_flush_lsn >= $2';
    await waitUntil('every table is copied', async () => {
      return (await target.query(`SELECT FROM pg_subscription_rel WHERE srsubstate <> 'r'`)).rowCount === 0;
    });
    await waitUntil(
      'every slot has caught up',
      async () => (await source.query(behind, [database, lsn])).rowCount === 0,
    );
  };
  return { source, target, run, checksums, drain, connection: publisher.conninfo(database) };
}

const ROWS = 600;
const POISON_IDS = '(963809240), (1784257536), (-1995148554), (2147483647), (-2147483648), (0)';

describe('pgoutput sends each row through exactly one publication', () => {
  let client: pg.Client;
  beforeAll(async () => {
    client = await publisher.connect(await publisher.createDatabase('keys'));
  });

  // The key, the values of row n, and values at the edges of the type or of its hash.
  test.each([
    ['smallint', 'k smallint', 'n', '(-32768), (32767)', 3],
    ['integer', 'k integer', 'n', POISON_IDS, 4],
    ['bigint', 'k bigint', 'n * 4', `${POISON_IDS}, (-9223372036854775808), (9223372036854775807)`, 5],
    ['bigint64', 'k bigint', 'n', POISON_IDS, 64],
    ['uuid', 'k uuid', 'md5(n::text)::uuid', `('00000000-0000-4000-8000-0001d4aeda8d')`, 6],
    ['text', 'k text', `'key ' || n`, `('ddtghffa'), ('')`, 7],
    ['varchar', 'k varchar(20)', 'n', `('ddtghffa')`, 2],
    ['char', 'k char(10)', 'n', `('ddtghffa')`, 3],
    ['numeric', 'k numeric', 'n / 7.0', `('NaN'), ('Infinity')`, 3],
    ['timestamp', 'k timestamp', 'to_timestamp(n)', `('infinity')`, 3],
    ['inet', 'k inet', `'10.0.0.0'::inet + n`, `('::1')`, 3],
    ['twins', 'k int, l bigint', 'n, n', '(963809240, 963809240), (963809240, 0)', 4],
    ['mixed', 'k uuid, l text, m int', `md5('')::uuid, 'ddtghffa', n`, `(md5('')::uuid, 'ddtghffa', 963809240)`, 3],
    [
      'times',
      'k date, l timestamptz, m bytea',
      `'2020-01-01'::date + n, now(), ''`,
      `('5874897-12-31', '-infinity', '')`,
      3,
    ],
  ])('%s', async (name, key, values, edges, ways) => {
    const columns = key.replace(/ \w+(?:\(\d+\))?(?=,|$)/g, '');
    const table = `CREATE TABLE t_${name} (${key}, PRIMARY KEY (${columns}));`;
    await client.query(table);
    const created = statementsOf(plan(table, { table: `t_${name}`, ways })).filter(({ node }) => node === 'publisher');
    for (const { sql } of created) await client.query(sql);

    await client.query(`SELECT pg_create_logical_replication_slot('probe', 'pgoutput', true)`);
    const { rowCount: edgeRows } = await client.query(`INSERT INTO t_${name} VALUES ${edges}`);
    await client.query(`INSERT INTO t_${name} SELECT ${values} FROM generate_series(1, ${ROWS}) n`);
    // The server would refuse this if a filter read a column outside the identity.
    await client.query(`DELETE FROM t_${name} WHERE false`);
    const { rows } = await client.query(
      `SELECT array(SELECT data::text FROM pg_logical_slot_peek_binary_changes('probe', NULL, NULL,
         'proto_version', '1', 'publication_names', pubname) WHERE get_byte(data, 0) = ascii('I')) AS inserts
       FROM pg_publication_tables WHERE tablename = $1`,
      [`t_${name}`],
    );
    await client.query(`SELECT pg_drop_replication_slot('probe')`);

    const sent = rows.flatMap(({ inserts }) => inserts);
    expect(rows).toHaveLength(ways);
    expect([sent.length, new Set(sent).size]).toEqual([ROWS + edgeRows!, ROWS + edgeRows!]);
    for (const { inserts } of rows) expect(inserts.length).toBeGreaterThan(ways < 64 ? (0.7 * ROWS) / ways : 0);
  });
});

test('the hand-over loses nothing under concurrent writes, while the old subscription lags', async () => {
  const { source, target, run, checksums, drain, connection } = await openPair('live');
  const tables = `CREATE TABLE hot (id bigint PRIMARY KEY, n int NOT NULL, secret text); CREATE TABLE other (id int PRIMARY KEY);`;
  const project = `${tables}
    INSERT INTO hot SELECT id, 0, 'x' FROM generate_series(1, 400) id UNION SELECT 963809240, 0, 'x';
    CREATE PUBLICATION old FOR TABLE hot (id, n) WHERE (id <> 7), other;
    -- replint-node reports
    ${tables}
    CREATE SUBSCRIPTION old CONNECTION '${connection}' PUBLICATION old WITH (binary, slot_name = old_slot);`;
  await run(project);
  await drain();

  // The old subscription gets stuck on its other table, which holds back none of the new ones.
  const blocker = await subscriber.connect('live');
  await blocker.query('BEGIN; LOCK TABLE other IN SHARE MODE');
  await source.query('INSERT INTO other VALUES (1)');

  let isWriting = true;
  const writers = [0, 1, 2].map(async (writer) => {
    const client = await publisher.connect('live');
    let round = 0;
    for (; isWriting; round++) {
      const id = 1 + writer + 3 * (round % 100);
      const fresh = 1000 + writer + 3 * round;
      await client.query(`
        UPDATE hot SET n = n + 1 WHERE id = ${id};
        INSERT INTO hot VALUES (${fresh}, 0, 'x');
        SELECT pg_sleep(0.005);
        UPDATE hot SET id = -id WHERE id = ${fresh - 3} AND id >= 1000;
        DELETE FROM hot WHERE id = ${12 - fresh} AND id % 2 = 0;`);
    }
    await client.end();
    return round;
  });

  let unblocked: Promise<unknown> | undefined;
  await run(plan(project, { table: 'hot', ways: 3 }), (sql) => {
    if (sql === 'COMMIT;') unblocked = sleep(1000).then(() => blocker.query('COMMIT'));
  });
  await unblocked;
  await source.query('INSERT INTO other VALUES (2); UPDATE hot SET n = -1 WHERE id = 963809240');
  isWriting = false;
  expect(Math.min(...(await Promise.all(writers)))).toBeGreaterThan(5);
  await drain();

  for (const query of ['SELECT id, n FROM hot WHERE id <> 7', 'SELECT * FROM other']) {
    const [sent, received] = await checksums(query);
    expect(received).toBe(sent);
  }
  expect((await target.query('SELECT FROM hot WHERE id = 7 OR secret IS NOT NULL')).rowCount).toBe(0);
  const carriers = await target.query(
    `SELECT subname, subbinary FROM pg_subscription JOIN pg_subscription_rel ON srsubid = oid WHERE srrelid = 'hot'::regclass ORDER BY 1`,
  );
  expect(carriers.rows).toEqual([0, 1, 2].map((way) => ({ subname: `hot_sub_${way}`, subbinary: true })));
  expect(subscriber.log()).not.toContain('duplicate key');
});

test('a partitioned table with odd names is copied once, and the script refuses to run a second time', async () => {
  const { source, run, checksums, drain, connection } = await openPair('fresh');
  const name = `"it's $$ 100%; --"`;
  const tables = `CREATE TABLE ${name} ("Key" text PRIMARY KEY) PARTITION BY HASH ("Key");
    CREATE TABLE even PARTITION OF ${name} FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE odd PARTITION OF ${name} FOR VALUES WITH (MODULUS 2, REMAINDER 1);`;
  const project = `${tables}\nINSERT INTO ${name} SELECT generate_series(1, 100);\n-- replint-node reports\n${tables}`;
  const script = plan(project, { table: name, ways: 2, connection });
  await run(project);
  await run(script);
  await source.query(`INSERT INTO ${name} VALUES ('ddtghffa'); DELETE FROM ${name} WHERE "Key" LIKE '1%'`);
  await drain();
  const [sent, received] = await checksums(`SELECT * FROM ${name}`);
  expect(received).toBe(sent);
  await expect(run(script)).rejects.toThrow(`A subscription already receives ${name}.`);
});

test('the hand-over changes nothing when the servers are not as the files say', async () => {
  const { source, run, connection } = await openPair('guarded');
  const table = 'CREATE TABLE kept (id int PRIMARY KEY);';
  const project = `${table}\nCREATE PUBLICATION kept FOR TABLE kept;\n-- replint-node subscriber\n${table}`;
  await run(project);
  const script = plan(project, { table: 'kept', ways: 2, connection, subscription: 'absent' });
  await expect(run(script)).rejects.toThrow('No enabled subscription absent receives kept');

  // As someone would who went on past that error, and whose new slots were not created.
  const onPublisher = statementsOf(script).filter(({ node }) => node === 'publisher');
  const errors: string[] = [];
  for (const { sql } of onPublisher) await source.query(sql).catch((error) => errors.push(error.message));
  expect(errors[0]).toContain('A replication slot is missing');
  expect((await source.query(`SELECT FROM pg_publication_tables WHERE pubname = 'kept'`)).rowCount).toBe(1);
});
