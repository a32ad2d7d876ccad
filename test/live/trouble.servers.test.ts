// States in which every stream looks well, or in which a run is cut short.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { isLossy } from '../../server/src/changes/step';
import { needsAttention } from '../../server/src/diagnosis/health';
import { readRecording } from '../../server/src/diagnosis/recording';
import { jsonReport } from '../../server/src/diagnosis/report/json';
import { textReport } from '../../server/src/diagnosis/report/text';
import { stepsOfTick } from '../../server/src/diagnosis/steps';
import { conclude } from '../../server/src/diagnosis/tracker';
import { addProbes } from '../../server/src/live/probe';
import { record } from '../../server/src/live/record';
import { CLI, tempProject } from '../support/cli';
import { waitUntil } from '../support/postgres';
import { onStage, type Servers, type Stage, stopServers } from '../support/stage';
import { Link } from './proxy';
import {
  BAD_ID,
  diagnose,
  logged,
  look,
  mend,
  rowsOf,
  setParameter,
  startPair,
  stream,
  streamOf,
  targetsOf,
  verdictsOf,
} from './remedies/support';

const MB = 1024 * 1024;
const writeWal = (megabytes: number) => `SELECT pg_logical_emit_message(false, 'test', repeat('x', ${megabytes * MB}))`;

let servers: Servers;

beforeAll(async () => {
  servers = await startPair(18, 18);
  await setParameter(servers.publishers, 'archive_mode', 'on');
  await setParameter(servers.publishers, 'archive_command', 'true');
  await servers.publishers.halt();
  await servers.publishers.boot();
  return () => stopServers(servers);
});

async function configure(name: string, value: string, afterwards?: string) {
  await setParameter(servers.publishers, name, value);
  onTestFinished(() => setParameter(servers.publishers, name, afterwards));
}

const withStream = (work: (stage: Stage) => Promise<void>, script = stream('orders')) =>
  onStage(servers, script, async (stage) => {
    await stage.settle();
    await work(stage);
  });

function startCli(...args: string[]) {
  let finish: (result: { status: number | null; stdout: string; stderr: string }) => void;
  const ended = new Promise<Parameters<typeof finish>[0]>((resolve) => (finish = resolve));
  const child = execFile(process.execPath, [CLI, 'diagnose', ...args], (_, stdout, stderr) =>
    finish({ status: child.exitCode, stdout, stderr }),
  );
  return { child, ended };
}

describe('who holds the WAL', () => {
  test('a failing archiver, a dead physical slot and an open transaction are named beside a healthy stream', () =>
    withStream(async (stage) => {
      const quiet = await diagnose(stage, 2);
      expect([quiet.wal!.severity, needsAttention(quiet), stepsOfTick(quiet)]).toEqual(['ok', false, []]);

      await configure('archive_command', 'false', 'true');
      await configure('max_wal_size', '32MB');
      await rowsOf(stage, 'publisher', `SELECT pg_create_physical_replication_slot('dead', true)`);
      onTestFinished(() => servers.publishers.query(`SELECT pg_drop_replication_slot('dead')`).then(() => {}));
      const writer = await servers.publishers.connect();
      onTestFinished(() => writer.end());
      const [{ pid }] = (await writer.query('SELECT pg_backend_pid() AS pid')).rows;
      await writer.query('BEGIN; CREATE TABLE in_another_database ()');
      await rowsOf(stage, 'publisher', writeWal(40));
      await logged(stage, 'archive command failed');
      await stage.settle();

      const tick = await diagnose(stage, 2);
      expect([verdictsOf(tick), needsAttention(tick)]).toEqual([{ orders: 'healthy' }, true]);
      const { wal } = JSON.parse(jsonReport(tick));
      expect(wal.directoryBytes).toBeGreaterThan(40 * MB);
      const stuck = wal.holders.filter(({ isStuck }) => isStuck);
      expect(stuck.map(({ kind, name, pid }) => [kind, name, pid]).sort()).toEqual([
        ['archiver', null, null],
        ['physical-slot', 'dead', null],
        ['transaction', null, pid],
      ]);
      for (const { bytes } of stuck) expect(bytes).toBeGreaterThanOrEqual(32 * MB);
      const script = await startCli(
        '--publisher',
        targetsOf(stage).publisher.text,
        ...'--duration 1 --format psql --stream dead --remedy drop-slot'.split(' '),
      ).ended;
      expect(script.stdout).toContain("SELECT pg_drop_replication_slot('dead');");
      expect([wal.steps[0].sql, wal.steps.filter(isLossy)]).toEqual(['ALTER SYSTEM SET wal_compression = on;', []]);
    }));

  test('a slot near its limit has headroom and a time while nothing is written, and the first step saves it', () =>
    withStream(async (stage) => {
      await configure('max_slot_wal_keep_size', '32MB');
      await rowsOf(stage, 'subscriber', 'ALTER SUBSCRIPTION orders DISABLE');
      await servers.publishers.query(`SELECT pg_create_logical_replication_slot('elsewhere', 'test_decoding')`);
      onTestFinished(() => servers.publishers.query(`SELECT pg_drop_replication_slot('elsewhere')`).then(() => {}));
      await rowsOf(stage, 'publisher', writeWal(20));
      const tick = await diagnose(stage, 2);
      const { streams, wal } = JSON.parse(jsonReport(tick));
      for (const each of [...streams, wal]) {
        expect(each.headroomBytes).toBeLessThan(32 * MB);
        expect(each.slotLostSeconds).toBeGreaterThan(0);
      }
      expect(streams.map(({ steps }) => steps[0].sql)).toEqual(
        Array(2).fill(`ALTER SYSTEM SET max_slot_wal_keep_size = '1GB';`),
      );
      expect(textReport(tick, { width: Infinity, paint: (_, text) => text })).toContain(
        'Slot elsewhere of database postgres:',
      );

      for (const { sql } of streams[0].steps.slice(0, 2)) await rowsOf(stage, 'publisher', sql);
      await rowsOf(stage, 'publisher', writeWal(40));
      await rowsOf(stage, 'publisher', 'CHECKPOINT');
      await mend(stage, tick, ['enable-subscription']);
    }));
});

test('two databases that are swapped, or no pair, get a notice and no steps', () =>
  withStream(async (stage) => {
    await rowsOf(stage, 'subscriber', `SELECT pg_create_logical_replication_slot('own', 'pgoutput')`);
    const { publisher, subscriber } = targetsOf(stage, 'monitor');
    const ticks = await Promise.all(
      [
        { publisher, subscriber },
        { publisher: subscriber, subscriber: publisher },
        { publisher: { text: servers.publishers.url('postgres', 'monitor') }, subscriber },
        { publisher: { text: servers.subscribers.url('postgres', 'monitor') }, subscriber },
      ].map(async (targets) => conclude(await record(targets, { seconds: 2 }))),
    );
    const warnings = ticks.map(({ notices }) =>
      notices.filter(({ severity }) => severity === 'warning').map(({ id }) => id),
    );
    expect(warnings).toEqual([[], ['sides-swapped'], ['not-a-pair'], ['not-a-pair']]);
    expect(ticks.map(needsAttention)).toEqual([false, true, true, true]);
    expect(ticks.flatMap(stepsOfTick)).toEqual([]);
  }));

test('a query that the server refuses costs only its own evidence, and is listed', () =>
  withStream(async (stage) => {
    const revoke = (node: string, what: string) => rowsOf(stage, node, `REVOKE ALL ON ${what} FROM PUBLIC, pg_monitor`);
    await revoke(
      'publisher',
      'FUNCTION pg_ls_waldir, pg_last_wal_receive_lsn, pg_last_wal_replay_lsn, pg_control_system',
    );
    await revoke('publisher', 'pg_stat_replication_slots, pg_publication_rel');
    await revoke('subscriber', 'pg_stat_subscription_stats');
    const partial = await look(stage, 'monitor', 2);
    expect(verdictsOf(partial)).toEqual({ orders: 'healthy' });
    expect(partial.notices.filter(({ id }) => id === 'not-read').map(({ text }) => text)).toEqual([
      expect.stringMatching(/decoding counters \(permission denied.*the size of pg_wal/),
      expect.stringContaining('error and conflict counters'),
    ]);

    await revoke('publisher', 'FUNCTION pg_current_wal_lsn');
    const blind = await look(stage, 'monitor', 2);
    expect(blind.streams).toMatchObject([{ verdict: 'unknown', figures: { lagBytes: null } }]);
    expect(blind.wal!.summary).not.toContain('Nothing holds');
  }));

test('the probe leaves out the rows that origin = none does', () =>
  withStream(
    async (stage) => {
      await rowsOf(stage, 'subscriber', 'ALTER SUBSCRIPTION orders DISABLE');
      await stage.apply(`SELECT pg_replication_origin_create('upstream'); SELECT pg_replication_origin_session_setup('upstream');
        INSERT INTO orders VALUES (${BAD_ID}); SELECT pg_replication_origin_session_reset()`);
      await stage.settle();
      const recording = await record(targetsOf(stage), { seconds: 1 });
      const outcome = async () => (await addProbes(recording, targetsOf(stage).publisher)).probes[0]!.outcome;
      expect(await outcome()).toBe('clean');
      recording.samples.at(-1)!.subscriber!.subscriptions[0]!.wantsLocalOnly = false;
      expect(await outcome()).toBe('failed');
    },
    stream('orders', { filter: 'abs(hashint8(id)) % 2 = 0', options: 'origin = none' }),
  ));

describe('nothing that was gathered is lost', () => {
  const isRunning = (condition: string) =>
    waitUntil(condition, async () => {
      const sessions = `SELECT pid FROM pg_stat_activity WHERE application_name = 'replint' AND ${condition}`;
      return (await servers.publishers.query(sessions))[0];
    });
  const sides = (stage: Stage) => Object.entries(targetsOf(stage)).flatMap(([side, { text }]) => [`--${side}`, text]);

  /** Each sample reads the server's clock once, so this many entries in the log follow one sample less. */
  const untilSamples = (stage: Stage, count: number) => logged(stage, 'execute clock:', count + 1);
  const LOG_QUERIES = `DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET log_statement = ''all''', current_database()); END $$`;

  test('by Ctrl+C, also when npx repeats it', () =>
    withStream(async (stage) => {
      await rowsOf(stage, 'subscriber', `ALTER SUBSCRIPTION orders DISABLE; ${LOG_QUERIES}`);
      const { child, ended } = startCli('--subscriber', targetsOf(stage).subscriber.text, '--duration', '3600');
      await untilSamples(stage, 2);
      child.kill('SIGINT');
      await sleep(2);
      child.kill('SIGINT');
      expect((await ended).stdout).toContain('Subscription orders: slot-inactive');
    }));

  test('by SIGTERM, and a subscriber that has gone silent is not healthy', () =>
    withStream(async (stage) => {
      const link = await Link.open(servers.subscribers.port);
      onTestFinished(() => link.close());
      const file = join(tempProject({}), 'run.replint-recording');
      const through = sides(stage).map((argument) =>
        argument.replace(`:${servers.subscribers.port}/`, `:${link.port}/`),
      );
      await rowsOf(stage, 'subscriber', LOG_QUERIES);
      const { child, ended } = startCli(...through, '--duration', '3600', '--record', file, '--format', 'json');
      await untilSamples(stage, 2);
      link.isSilent = true;
      await isRunning(`state_change < now() - interval '3.5 s'`);
      child.kill('SIGTERM');
      const { status, stdout } = await ended;
      expect([status, JSON.parse(stdout).streams]).toMatchObject([2, [{ subscription: 'orders', verdict: 'unknown' }]]);
      expect(readRecording(readFileSync(file, 'utf8')).samples.length).toBeGreaterThan(2);
    }));

  test('by a signal or a lost connection during the probe', () =>
    withStream(
      async (stage) => {
        await rowsOf(stage, 'subscriber', 'ALTER SUBSCRIPTION orders DISABLE');
        await stage.settle();
        await rowsOf(stage, 'publisher', 'INSERT INTO orders SELECT generate_series(100, 20000)');
        for (const how of ['it was interrupted', 'was lost']) {
          const file = join(tempProject({}), 'run.replint-recording');
          const { child, ended } = startCli(...sides(stage), '--duration', '1', '--probe', '--record', file);
          const { pid } = await isRunning(`state = 'active' AND query LIKE '%peek_binary%'`);
          if (how === 'was lost') await servers.publishers.query(`SELECT pg_terminate_backend(${pid})`);
          else child.kill('SIGINT');
          expect(await ended).toMatchObject({ status: 1, stdout: expect.stringContaining(how) });
          expect(streamOf(conclude(readRecording(readFileSync(file, 'utf8'))), 'orders').verdict).toBe('slot-inactive');
          await waitUntil(
            'the copy is gone',
            async () => (await rowsOf(stage, 'publisher', 'SELECT FROM pg_replication_slots')).length === 1,
          );
        }
      },
      stream('orders', { filter: `md5(repeat(to_hex(id), 1000000)) LIKE '00%'`, options: 'copy_data = false' }),
    ));
});

test('with the publisher down the advice is to start it, and Prometheus is told', () =>
  withStream(async (stage) => {
    await servers.publishers.halt('immediate');
    const { publisher, subscriber } = targetsOf(stage, 'monitor');
    const [recording, metrics] = await Promise.all([
      record({ publisher, subscriber }, { seconds: 3, acceptsAnyState: true }),
      startCli('--publisher', publisher.text, '--duration', '1', '--format', 'prometheus').ended,
    ]).finally(async () => {
      await servers.publishers.boot();
      const node = stage.databases.publisher!;
      node.session = await node.cluster.connect(node.database);
    });
    const [stopped] = conclude(recording).streams;
    expect([stopped!.verdict, stopped!.advice[0]!.text]).toEqual([
      'cannot-connect',
      expect.stringMatching(/^Start the publisher/),
    ]);
    expect(metrics).toMatchObject({
      status: 2,
      stdout: expect.stringMatching(/^replint_server_up\{publisher="127.+\} 0$/m),
    });
  }));
