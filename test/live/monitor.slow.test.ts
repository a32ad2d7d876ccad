import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { readRecording, writeRecording } from '../../server/src/diagnosis/recording';
import { conclude, replay } from '../../server/src/diagnosis/tracker';
import { record } from '../../server/src/live/record';
import { Cluster, waitUntil } from '../support/postgres';
import { testVersion } from '../support/postgres-binaries';
import { startStandby } from '../support/standby';
import { Lab } from './lab';
import { Link } from './proxy';
import { watch } from './watch';

let lab: Lab;

beforeAll(async () => {
  lab = await Lab.start({ settings: { wal_retrieve_retry_interval: '1s' } });
});
afterEach(() => lab.reset());
afterAll(() => lab.stop());

const sessions = (cluster: Cluster) => cluster.query(`SELECT FROM pg_stat_activity WHERE application_name = 'replint'`);

describe('the monitor', () => {
  test('shows a gap when a server restarts or the link drops, comes back, and keeps its history', async () => {
    await lab.stream('restarted');
    await lab.walsender('restarted');
    const link = await Link.open(lab.publisher.port);
    lab.defer(() => link.close());
    const { monitor, ticks, until, healthy } = await watch({
      ...lab.targets(),
      publisher: { text: `postgresql://postgres@127.0.0.1:${link.port}/postgres?sslmode=disable` },
    });
    const gap = () => until('there is a gap', ({ servers }) => servers[0]!.problem);
    await healthy();
    expect([await sessions(lab.publisher), await sessions(lab.subscriber)]).toEqual([[{}], [{}]]);

    link.cut();
    expect((await gap()).points['slot restarted_sub']!.lagBytes).toBeNull();
    await healthy();

    await lab.publisher.halt('immediate');
    const attempts = link.connections;
    for (let count = 0; count < 5; count++) await gap();
    expect(ticks.at(-1)!.streams[0]!.verdict).not.toMatch(/error/);
    expect(link.connections - attempts).toBeLessThan(4);
    await lab.publisher.boot();
    await healthy();

    monitor.pause();
    await waitUntil('the sessions are closed', async () => (await sessions(lab.subscriber)).length === 0);
    monitor.resume();
    await until('it has resumed', ({ followsPause }) => followsPause);
    await monitor.stop();

    expect(new Set(ticks.map(({ streams }) => streams.map(({ key }) => key).join()))).toEqual(
      new Set(['slot restarted_sub']),
    );
    expect(replay(readRecording(writeRecording(monitor.recording())))).toEqual(ticks);
  });

  test('makes no spike or error of statistics that are reset', async () => {
    await lab.configure(lab.publisher, 'logical_decoding_work_mem', '64kB');
    await lab.stream('counted', { options: 'streaming = off' });
    await lab.publisher.query(`INSERT INTO counted (note) SELECT 'x' FROM generate_series(1, 5000)`);
    await waitUntil(
      'it has spilled',
      async () =>
        (await lab.publisher.query('SELECT FROM pg_stat_replication_slots WHERE spill_bytes > 0 AND total_txns > 0'))
          .length,
    );
    const { ticks, until, healthy } = await watch(lab.targets());
    await healthy();
    await lab.publisher.query('SELECT pg_stat_reset_replication_slot(NULL)');
    await lab.subscriber.query('SELECT pg_stat_reset()');
    const { streams } = await until('the reset shows', (tick) => tick.streams[0]!.figures.spillBytes === 0);
    expect(streams[0]!.verdict).toBe('healthy');
    expect(ticks.filter((tick) => tick.streams[0]!.figures.spillRate)).toEqual([]);
  });
});

test('a migration that holds a published table does not hold up sampling', async () => {
  await lab.stream('migrated', { filter: lab.publisher.version >= 15 ? 'id > 0' : undefined });
  await lab.walsender('migrated');
  for (const cluster of [lab.publisher, lab.subscriber])
    await (await lab.session(cluster)).query('BEGIN; LOCK migrated');
  const { servers, streams } = conclude(await record(lab.targets(), { seconds: 3 }));
  expect([servers.map(({ problem }) => problem), streams[0]!.verdict]).toEqual([[null, null], 'healthy']);
});

// No older standby can decode.
test.runIf(testVersion() >= 16)('a standby as publisher is healthy until its replay is paused', async () => {
  const primary = await Cluster.start();
  lab.defer(() => primary.stop());
  await primary.query('CREATE TABLE t (n int); CREATE PUBLICATION p FOR TABLE t');
  const standby = await startStandby(primary);
  lab.defer(() => standby.stop());
  await lab.subscriber.query('CREATE TABLE t (n int)');
  const snapshots = setInterval(() => primary.query('SELECT pg_log_standby_snapshot()'), 200);
  await lab.subscriber
    .query(`CREATE SUBSCRIPTION s CONNECTION '${standby.conninfo()}' PUBLICATION p WITH (copy_data = false)`)
    .finally(() => clearInterval(snapshots));
  await waitUntil(
    'it streams',
    async () => (await standby.query(`SELECT FROM pg_stat_replication WHERE state = 'streaming'`)).length,
  );
  const look = async () => conclude(await record({ publisher: { text: standby.url() } }, { seconds: 3 })).streams;
  expect(await look()).toMatchObject([{ verdict: 'healthy' }]);

  await standby.query('SELECT pg_wal_replay_pause()');
  await primary.query('INSERT INTO t SELECT generate_series(1, 100000)');
  expect(await look()).toMatchObject([{ verdict: 'unknown', severity: 'warning', stage: 'wal' }]);
});
