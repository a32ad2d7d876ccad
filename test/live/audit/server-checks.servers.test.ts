import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { textOf } from '../../../server/src/base/source';
import { type Audit, auditServers } from '../../../server/src/live/audit/audit';
import { describeObject } from '../../../server/src/postgres/database-object';
import { type Cluster, waitUntil } from '../../support/postgres';
import { asMonitor, databaseWith, problemsOf, startMonitored, untilStreaming } from './support';

const DEFAULTS = {
  max_replication_slots: 10,
  max_wal_senders: 10,
  max_worker_processes: 8,
  max_logical_replication_workers: 4,
  wal_retrieve_retry_interval: '200ms',
};
const TABLE = 'CREATE TABLE t (id int PRIMARY KEY);';

let publisher: Cluster;
let subscriber: Cluster;
let source: string;
let copy: string;

const auditPair = () =>
  auditServers({ publisher: asMonitor(publisher, source), subscriber: asMonitor(subscriber, copy) });
const findingOf = (audit: Audit, rule: string) => audit.findings.find((finding) => finding.rule === rule)!;
const createSlot = (name: string, database = source) =>
  publisher.query(`SELECT pg_create_logical_replication_slot('${name}', 'pgoutput')`, database);

async function mend(audit: Audit, rule: string, choice = 0) {
  for (const { node, sql } of findingOf(audit, rule).fixes()[choice]!.migration!) {
    await (node === 'publisher' ? publisher.query(sql, source) : subscriber.query(sql, copy));
  }
}

async function restart(cluster: Cluster, settings: Record<string, string | number> = {}) {
  for (const [name, value] of Object.entries(settings)) await cluster.query(`ALTER SYSTEM SET ${name} = '${value}'`);
  await cluster.halt('fast');
  await cluster.boot();
}

const untilIdle = (slot: string) =>
  waitUntil(
    `${slot} is idle`,
    async () =>
      (await publisher.query(`SELECT FROM pg_replication_slots WHERE slot_name = '${slot}' AND NOT active`)).length,
  );

beforeAll(async () => {
  [publisher, subscriber] = await Promise.all([
    startMonitored({ settings: DEFAULTS }),
    startMonitored({ settings: DEFAULTS }),
  ]);
  source = await databaseWith(publisher, `${TABLE} CREATE PUBLICATION p FOR TABLE t`);
  copy = await databaseWith(subscriber, TABLE);
  await subscriber.query(`CREATE SUBSCRIPTION s CONNECTION '${publisher.conninfo(source)}' PUBLICATION p`, copy);
  await untilStreaming(subscriber);
});
afterAll(() => Promise.all([publisher.stop(), subscriber.stop()]));

test('a healthy pair with default settings gets one note, from either side or both', async () => {
  const audit = await auditPair();
  expect(audit.failures).toEqual([]);
  expect(audit.findings.map(({ rule, severity }) => `${severity} ${rule}`)).toEqual(['info wal-retention-unbounded']);
  expect(problemsOf(await auditServers({ publisher: asMonitor(publisher, source) }))).toEqual([]);
  expect(problemsOf(await auditServers({ subscriber: asMonitor(subscriber, copy) }))).toEqual([]);
});

test('one database cannot be both sides', async () => {
  const sides = { publisher: asMonitor(publisher, source), subscriber: { text: publisher.conninfo(source) } };
  await expect(auditServers(sides)).rejects.toThrow('the same database');
});

test('slot-inactive names the disabled subscription, and its SQL enables it', async () => {
  await subscriber.query('ALTER SUBSCRIPTION s DISABLE', copy);
  await untilIdle('s');
  const audit = await auditPair();
  expect(problemsOf(audit)).toEqual(['slot-inactive']);
  expect(findingOf(audit, 'slot-inactive').message).toContain('subscription s is disabled');
  expect(textOf(findingOf(audit, 'slot-inactive').span)).toMatch(/^slot s: inactive/);
  await mend(audit, 'slot-inactive');
  await untilStreaming(subscriber);
  expect(problemsOf(await auditPair())).toEqual([]);
});

test("slot-inactive drops a stray slot, and leaves physical slots to wal-held and other databases' alone", async () => {
  await createSlot('stray');
  await createSlot('other', 'postgres');
  await publisher.query(`SELECT pg_create_physical_replication_slot('standby', true)`);
  const audit = await auditPair();
  expect(audit.serverFindings.filter(({ rule }) => rule === 'slot-inactive').map(({ object }) => object)).toEqual([
    { kind: 'slot', name: 'stray' },
  ]);
  await mend(audit, 'slot-inactive', 1);
  expect(problemsOf(await auditPair())).toEqual(['wal-held']);
  await publisher.query(`SELECT pg_drop_replication_slot('other'), pg_drop_replication_slot('standby')`);
});

test('slot-missing: its SQL gets a subscription going that never had a slot', async () => {
  await publisher.query('CREATE PUBLICATION late', source);
  await subscriber.query(
    `CREATE SUBSCRIPTION late CONNECTION '${publisher.conninfo(source)}' PUBLICATION late WITH (connect = false)`,
    copy,
  );
  expect(problemsOf(await auditPair())).toEqual([]);
  await subscriber.query('ALTER SUBSCRIPTION late ENABLE', copy);
  const audit = await auditPair();
  expect(problemsOf(audit)).toEqual(['slot-missing']);
  await mend(audit, 'slot-missing');
  await untilStreaming(subscriber);
  expect(problemsOf(await auditPair())).toEqual([]);
  await subscriber.query('DROP SUBSCRIPTION late', copy);
});

describe('a subscription to another publisher causes no alarm', () => {
  let shard: string;
  beforeAll(async () => {
    shard = await databaseWith(subscriber, `${TABLE} CREATE PUBLICATION p FOR TABLE t; CREATE PUBLICATION q`);
  });
  afterEach(() => subscriber.query('DROP SUBSCRIPTION far', copy));

  test.each([
    ['with the same publication name', 'p', 'far', 'ENABLE'],
    ['with the same publication and slot names', 'p', 's', 'ENABLE'],
    ['with a publication that this one lacks', 'q', 'far', 'ENABLE'],
    ['when it is disabled', 'p', 'far', 'DISABLE'],
  ])('%s', async (_, publication, slot, state) => {
    await subscriber.query(`SELECT pg_create_logical_replication_slot('${slot}', 'pgoutput')`, shard);
    const options = `create_slot = false, copy_data = false, slot_name = ${slot}`;
    await subscriber.query(
      `CREATE SUBSCRIPTION far CONNECTION '${subscriber.conninfo(shard)}' PUBLICATION ${publication} WITH (${options})`,
      copy,
    );
    await untilStreaming(subscriber);
    await subscriber.query(`ALTER SUBSCRIPTION far ${state}`, copy);
    const audit = await auditPair();
    expect(problemsOf(audit)).toEqual([]);
    expect(audit.databases[1]!.publishers).toEqual(
      new Map([
        ['far', null],
        ['s', 'publisher'],
      ]),
    );
  });
});

test('a slot that falls behind the limit is first reported as low, then as lost', async () => {
  const writeSegments = async (count: number) => {
    for (let at = 0; at < count; at++)
      await publisher.query(`SELECT pg_logical_emit_message(true, 'x', 'x'), pg_switch_wal()`);
  };
  const database = await publisher.createDatabase();
  const auditIt = () =>
    auditServers({ publisher: asMonitor(publisher, database) }, { rules: { 'slot-inactive': 'off' } });
  await subscriber.query('DROP SUBSCRIPTION s', copy);
  await restart(publisher, { max_slot_wal_keep_size: '32MB' });
  await createSlot('behind', database);
  expect((await auditIt()).findings).toEqual([]);

  await writeSegments(3);
  const low = await auditIt();
  expect(problemsOf(low)).toEqual(['wal-retention-low']);
  await mend(low, 'wal-retention-low');
  await waitUntil('the limit is raised', async () => (await auditIt()).findings.length === 0);

  await writeSegments(2);
  await restart(publisher, { max_slot_wal_keep_size: '32MB' });
  await publisher.query('CHECKPOINT');
  const lost = await auditServers({ publisher: asMonitor(publisher, database) });
  expect(problemsOf(lost)).toEqual(['slot-lost']);
  await mend(lost, 'slot-lost');
  expect((await auditIt()).findings).toEqual([]);
});

test('wal-level is about the publisher alone, and its SQL mends it', async () => {
  await Promise.all([publisher, subscriber].map((cluster) => restart(cluster, { wal_level: 'replica' })));
  const audit = await auditPair();
  expect(problemsOf(audit)).toEqual(['wal-level']);
  expect(textOf(findingOf(audit, 'wal-level').span)).toBe('setting wal_level = replica');
  await mend(audit, 'wal-level');
  await restart(publisher);
  expect(problemsOf(await auditPair())).toEqual([]);
});

test('with no slot, walsender or worker free a copy waits, until the SQL of the findings has run', async () => {
  const origins = subscriber.version >= 18 ? 'max_active_replication_origins' : 'max_replication_slots';
  await Promise.all([
    restart(publisher, { max_replication_slots: 1, max_wal_senders: 2 }),
    restart(subscriber, { max_logical_replication_workers: 1 }),
  ]);
  await subscriber.query(`CREATE SUBSCRIPTION s CONNECTION '${publisher.conninfo(source)}' PUBLICATION p`, copy);
  await Promise.all([restart(publisher, { max_wal_senders: 1 }), restart(subscriber, { [origins]: 1 })]);
  await waitUntil(
    'the slot is read',
    async () => (await publisher.query('SELECT FROM pg_replication_slots WHERE active')).length,
  );

  const audit = await auditPair();
  expect(
    audit.serverFindings.map(({ severity, rule, object }) => `${severity} ${rule} ${describeObject(object!)}`).sort(),
  ).toEqual([
    'error no-free-workers setting max_logical_replication_workers',
    ...[`warning no-free-slots setting ${origins}`, 'warning no-free-slots setting max_replication_slots'],
    'warning no-free-walsenders setting max_wal_senders',
  ]);
  for (const finding of audit.serverFindings) await mend({ ...audit, findings: [finding] }, finding.rule);
  await Promise.all([restart(publisher), restart(subscriber)]);
  await untilStreaming(subscriber);
  expect(problemsOf(await auditPair())).toEqual([]);
});

test.each([
  [{ max_worker_processes: 1 }, 'error', 'not all of them run'],
  [{ max_worker_processes: 2 }, 'warning', 'no other subscription can start'],
  [{ max_worker_processes: 8, max_sync_workers_per_subscription: 0 }, 'warning', 'no table can be copied'],
])('no-free-workers with %o', async (settings, severity, words) => {
  await restart(subscriber, settings);
  const { findings } = await auditServers({ subscriber: asMonitor(subscriber, copy) });
  expect(findings).toMatchObject([{ rule: 'no-free-workers', severity, message: expect.stringContaining(words) }]);
});

test('a standby can be audited as the publisher', async () => {
  await subscriber.stop();
  writeFileSync(join(publisher.data, 'standby.signal'), '');
  await restart(publisher);
  expect(await publisher.query('SELECT pg_is_in_recovery() AS yes')).toEqual([{ yes: true }]);
  const audit = await auditServers({ publisher: asMonitor(publisher, source) });
  expect(audit.text).toContain('CREATE PUBLICATION p;');
  expect(problemsOf(audit)).toEqual(['slot-inactive']);
});
