import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { conclude } from '../../server/src/diagnosis/tracker';
import { record } from '../../server/src/live/record';
import { auditServers } from '../../server/src/live/audit/audit';
import { pull } from '../../server/src/live/audit/pull';
import { openSession, withSession } from '../../server/src/live/connection/session';
import { Pooler } from '../support/pgbouncer';
import { Cluster, waitUntil } from '../support/postgres';

const STATE_OF_BACKEND = `SELECT pg_backend_pid() AS pid, (SELECT count(*)::int FROM pg_prepared_statements) AS prepared,
  (SELECT json_object_agg(name, setting) FROM pg_settings) AS settings`;
const SLEEPERS = `SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'`;

let cluster: Cluster;
beforeAll(async () => {
  cluster = await Cluster.start();
  await cluster.query(`CREATE TYPE mood AS ENUM ('ok');
    CREATE TABLE t (id int PRIMARY KEY, mood mood, at timestamptz DEFAULT '2024-01-02 03:04+00');
    CREATE PUBLICATION p FOR TABLE t;
    ALTER DATABASE postgres SET TimeZone = 'Asia/Tokyo'`);
});
afterAll(() => cluster.stop());

async function expectCancel(text: string) {
  const controller = new AbortController();
  const sleeping = withSession({ text }, { timeoutSeconds: 600, signal: controller.signal }, (session) =>
    session.query('SELECT pg_sleep(600)'),
  );
  await waitUntil('the query runs', async () => (await cluster.query(SLEEPERS)).length > 0);
  controller.abort();
  await expect(sleeping).rejects.toMatchObject({ name: 'AbortError' });
  await waitUntil('the query has ended on the server', async () => (await cluster.query(SLEEPERS)).length === 0);
}

describe.each([
  { mode: 'session', ignoresOptions: false },
  { mode: 'session', ignoresOptions: true },
  { mode: 'transaction', ignoresOptions: false },
  { mode: 'transaction', ignoresOptions: true },
] as const)('through PgBouncer in $mode mode, ignoring start-up options: $ignoresOptions', (options) => {
  let pooler: Pooler;
  beforeAll(async () => void (pooler = await Pooler.start(cluster, options)));
  afterAll(() => pooler.stop());

  test('a session is read-only and timed, and leaves its backend as it found it', async () => {
    const before = await pooler.query(STATE_OF_BACKEND);
    // A statement that the first session had prepared would fail the second.
    for (let round = 0; round < 2; round++) {
      const settings = { DateStyle: 'German, DMY' };
      await withSession({ text: pooler.url() }, { timeoutSeconds: 30, settings }, async (session) => {
        expect(session.isPooled).toBe(true);
        expect(await session.query('SHOW DateStyle', [], { name: 'style' })).toEqual([settings]);
        await expect(session.query('INSERT INTO public.t VALUES (1)')).rejects.toMatchObject({ code: '25006' });
        await expect(session.query('SELECT FROM t')).rejects.toMatchObject({ code: '42P01' });
      });
    }
    await withSession({ text: pooler.url() }, { timeoutSeconds: 1 }, (session) =>
      expect(session.query('SELECT pg_sleep(60)')).rejects.toMatchObject({ code: '57014' }),
    );
    expect(await pooler.query(STATE_OF_BACKEND)).toEqual(before);
  });

  test('a pull is the same as without it', async () => {
    expect(await pull({ text: pooler.url() })).toBe(await pull({ text: cluster.url() }));
  });

  test('an audit is the same as without it, twice, and leaves nothing behind', async () => {
    const before = await pooler.query(STATE_OF_BACKEND);
    const auditAt = async (text: string) => {
      const audit = await auditServers({ publisher: { text } }, { assumePublished: ['*'] });
      return [audit.text, audit.unchecked, audit.findings.map(({ message }) => message)];
    };
    const direct = await auditAt(cluster.url());
    for (let round = 0; round < 2; round++) expect(await auditAt(pooler.url())).toEqual(direct);
    expect(await pooler.query(STATE_OF_BACKEND)).toEqual(before);
  });

  test('a diagnosis works twice, and leaves nothing behind', async () => {
    const before = await pooler.query(STATE_OF_BACKEND);
    await cluster.query(`SELECT pg_create_logical_replication_slot('idle', 'pgoutput')`);
    onTestFinished(async () => void (await cluster.query(`SELECT pg_drop_replication_slot('idle')`)));
    for (let round = 0; round < 2; round++) {
      const { streams, notices } = conclude(await record({ publisher: { text: pooler.url() } }, { seconds: round }));
      expect(streams.map(({ slot }) => slot)).toEqual(['idle']);
      expect(notices.filter(({ severity }) => severity === 'warning')).toEqual([]);
    }
    expect(await pooler.query(STATE_OF_BACKEND)).toEqual(before);
  });

  test('an abort ends the query on the server', () => expectCancel(pooler.url()));
});

test('statement mode, which allows no transaction, is refused in one line', async () => {
  const pooler = await Pooler.start(cluster, { mode: 'statement' });
  await expect(openSession({ text: pooler.url() })).rejects.toThrow(/^[^\n]*statement pooling mode\.$/);
  await pooler.stop();
});

test('without a pooler, statements are prepared and more settings hold', async () => {
  const settings = { DateStyle: 'German, DMY' };
  await withSession({ text: cluster.url() }, { settings }, async (session) => {
    expect(session.isPooled).toBe(false);
    expect(await session.query('SHOW DateStyle', [], { name: 'style' })).toEqual([settings]);
    expect(await session.query('SELECT name FROM pg_prepared_statements')).toEqual([{ name: 'style' }]);
  });
});

test('without a pooler, an abort ends the query on the server', () => expectCancel(cluster.url()));
