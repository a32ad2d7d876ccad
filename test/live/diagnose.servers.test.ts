import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import type { Tick } from '../../server/src/diagnosis/diagnosis';
import { readRecording, writeRecording } from '../../server/src/diagnosis/recording';
import { conclude, replay } from '../../server/src/diagnosis/tracker';
import type { Targets } from '../../server/src/live/connection/target';
import { Monitor } from '../../server/src/live/monitor';
import { record } from '../../server/src/live/record';
import { testConnection } from '../../server/src/live/test-connection';
import { CLI, tempProject } from '../support/cli';
import { Cluster, waitUntil } from '../support/postgres';
import { testVersion } from '../support/postgres-binaries';
import { startStandby } from '../support/standby';
import { freePort } from '../support/tools';
import { Lab } from './lab';
import { Link } from './proxy';
import { STATES } from './states';

let lab: Lab;

beforeAll(async () => {
  lab = await Lab.start({ settings: { wal_retrieve_retry_interval: '1s' } });
  const hba = join(lab.publisher.data, 'pg_hba.conf');
  writeFileSync(hba, `host all alice all scram-sha-256\n${readFileSync(hba, 'utf8')}`);
  await lab.publisher.query(`CREATE USER alice PASSWORD 'SECRET' IN ROLE pg_monitor; SELECT pg_reload_conf()`);
});
afterEach(() => lab.reset());
afterAll(() => lab.stop());

// Not runCli: this process must keep relaying and writing meanwhile.
function diagnose(...args: string[]) {
  return new Promise<{ status: number; stdout: string; stderr: string }>((resolve) => {
    execFile(process.execPath, [CLI, 'diagnose', ...args], (error, stdout, stderr) =>
      resolve({ status: Number(error?.code ?? 0), stdout, stderr }),
    );
  });
}

const sessions = (cluster: Cluster) => cluster.query(`SELECT FROM pg_stat_activity WHERE application_name = 'replint'`);

describe('replint diagnose', () => {
  test('reports from both sides or one, and a recording gives the same report and keeps no secret', async () => {
    await STATES.healthy(lab, 'orders');
    const publisher = ['--publisher', lab.publisher.url('postgres', 'alice:SECRET')];
    const subscriber = ['--subscriber', lab.subscriber.conninfo()];
    const json = ['--duration', '4', '--format', 'json'];
    const runs = await Promise.all(
      [[...publisher, ...subscriber], publisher, subscriber].map((sides) => diagnose(...sides, ...json)),
    );
    expect(runs.map(({ status, stderr }) => [status, stderr])).toEqual([
      [0, ''],
      [0, ''],
      [0, ''],
    ]);
    expect(runs.map(({ stdout }) => JSON.parse(stdout).streams)).toMatchObject([
      [{ slot: 'orders_sub', subscription: 'orders_sub', verdict: 'healthy', lagBytes: expect.any(Number) }],
      [{ slot: 'orders_sub', subscription: null, verdict: 'healthy' }],
      [{ slot: null, subscription: 'orders_sub', verdict: 'unknown', lagBytes: null }],
    ]);

    await lab.subscriber.query(
      `ALTER SUBSCRIPTION orders_sub CONNECTION '${lab.publisher.conninfo()} password=SECRET'`,
    );
    await STATES['apply-blocked'](lab, 'invoices');
    const file = join(tempProject({}), 'run.replint-recording');
    const live = await diagnose(...publisher, ...subscriber, '--duration', '3', '--record', file);
    expect(live.status).toBe(1);
    expect(live.stdout).toMatch(/Subscription invoices_sub: apply-blocked[^]*Subscription orders_sub: healthy/);
    expect(await diagnose('--replay', file)).toEqual(live);
    expect(readFileSync(file, 'utf8') + live.stdout).not.toMatch(/SECRET|LOCK TABLE|INSERT INTO/);
  });

  test('Ctrl+C reports on what there is, also when npx repeats it', async () => {
    await STATES['slot-inactive'](lab, 'interrupted');
    const child = spawn(process.execPath, [
      CLI,
      'diagnose',
      '--subscriber',
      lab.subscriber.url(),
      '--duration',
      '3600',
    ]);
    const ended = Promise.all([text(child.stdout), once(child, 'close')]);
    const longSession = `SELECT FROM pg_stat_activity
      WHERE application_name = 'replint' AND query_start > backend_start + interval '3 s'`;
    await waitUntil('it has a few samples', async () => (await lab.subscriber.query(longSession)).length);
    child.kill('SIGINT');
    await sleep(2);
    child.kill('SIGINT');
    expect((await ended)[0]).toContain('interrupted_sub: slot-inactive');
  });

  test('each fault is one clear line and exit status 2', async () => {
    const silent = await Link.open(lab.publisher.port);
    silent.isSilent = true;
    lab.defer(() => silent.close());
    const replica = await Cluster.start({ settings: { wal_level: 'replica' } });
    lab.defer(() => replica.stop());
    const at = (port: number) => `postgresql://alice:SECRET@127.0.0.1:${port}/postgres`;
    const faults: [string[], RegExp][] = [
      [['--publisher', lab.publisher.url('postgres', 'alice:SECRET2')], /publisher: .*password authentication failed/],
      [
        ['--publisher', at(lab.publisher.port), '--subscriber', at(await freePort())],
        /subscriber: .*connection refused/,
      ],
      [['--publisher', at(silent.port)], /did not answer within 5 s/],
      [['--publisher', `${at(lab.publisher.port)}?sslmode=require`], /TLS .* does not support SSL/],
      [['--publisher', replica.url()], /wal_level = replica/],
      [['--publisher', at(lab.publisher.port)], /no logical replication slots/],
      [['--subscriber', lab.subscriber.url()], /no subscriptions in database postgres/],
      [
        ['--publisher', lab.subscriber.url(), '--subscriber', lab.publisher.url()],
        /not a pair.*no logical replication slots/,
      ],
    ];
    // An hour's sampling would outlast the test, so each of them is known to end early.
    const results = await Promise.all(faults.map(([args]) => diagnose(...args, '--duration', '3600')));
    for (const [index, { status, stdout, stderr }] of results.entries()) {
      expect(stderr).toMatch(faults[index]![1]);
      expect(stderr).toMatch(/^replint: .*\n$/);
      expect([status, stdout, stderr.includes('SECRET')]).toEqual([2, '', false]);
    }
  });
});

describe('the monitor', () => {
  async function watch(targets: Targets) {
    const ticks: Tick[] = [];
    const monitor = new Monitor(targets, (tick) => ticks.push(tick));
    onTestFinished(() => monitor.stop());
    await monitor.start();
    const until = (what: string, check: (tick: Tick) => unknown) => {
      const from = ticks.length;
      return waitUntil(what, () => ticks.slice(from).find(check));
    };
    const healthy = () => until('it is healthy', ({ streams: [stream] }) => stream?.verdict === 'healthy');
    return { monitor, ticks, until, healthy };
  }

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

  test('started while a side refuses, it shows the other, and goes on once the connection is mended', async () => {
    await STATES.healthy(lab, 'late');
    const publisher = { text: lab.publisher.url('postgres', 'alice'), password: 'no' };
    const { monitor, ticks, healthy } = await watch({ ...lab.targets(), publisher });
    expect(ticks[0]).toMatchObject({
      servers: [{ fault: 'password' }, { problem: null }],
      streams: [{ subscription: 'late_sub', verdict: 'unknown', severity: 'warning' }],
    });
    monitor.retarget(lab.targets());
    await healthy();
    expect(monitor.recording().samples).toHaveLength(ticks.length);
  });
});

test('the SQL that a connection test offers is all that a role needs', async () => {
  await lab.publisher.query('CREATE USER "New Role"');
  const target = { text: `${lab.publisher.conninfo()} user='New Role'` };
  for (const id of ['cannot-see-waits', 'cannot-see-cpu']) {
    const { notices } = await testConnection('publisher', target);
    expect([notices[0]!.id, notices.at(-1)!.id]).toEqual(['no-slots', id]);
    await lab.publisher.query(notices.at(-1)!.remedy!.steps[0]!.sql!);
  }
  expect((await testConnection('publisher', target)).notices).toHaveLength(1);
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
