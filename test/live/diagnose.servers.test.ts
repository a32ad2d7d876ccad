import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { testConnection } from '../../server/src/live/test-connection';
import { CLI, tempProject } from '../support/cli';
import { Cluster } from '../support/postgres';
import { freePort } from '../support/tools';
import { Lab } from './lab';
import { Link } from './proxy';
import { STATES } from './states';
import { watch } from './watch';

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

test('a monitor that is started while a side refuses shows the other, and goes on once the connection is mended', async () => {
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
