// How to bring a stream into each state on real servers. The tests, the recordings and `npm run demo` share this.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { setPriority } from 'node:os';
import pg from 'pg';
import type { Verdict } from '../../server/src/diagnosis/diagnosis';
import { waitUntil } from '../support/postgres';
import type { Lab } from './lab';

export type State = Exclude<Verdict, 'unknown'>;

/** These need a publisher of 15 or newer. */
export const FILTER_STATES: readonly State[] = ['walsender-error', 'decode-cpu', 'publisher-starved'];

const insert = (table: string, rows: number, width = 200) =>
  `INSERT INTO ${table} (note) SELECT repeat('x', ${width}) FROM generate_series(1, ${rows})`;

/** More than socket buffers hold, in transactions of a megabyte. */
async function writeBacklog(lab: Lab, name: string): Promise<void> {
  await lab.publisher.query(`DO $$ BEGIN FOR i IN 1..14 LOOP ${insert(name, 1000, 1000)}; COMMIT; END LOOP; END $$`);
}

/** A client of the replication protocol that is not PostgreSQL. It reads everything and never answers. */
async function consume(lab: Lab, name: string, bytesPerSecond?: number): Promise<void> {
  await lab.publish(name);
  await lab.publisher.query(`SELECT pg_create_logical_replication_slot('${name}_sub', 'pgoutput')`);
  const port = await lab.portOfPublisher(bytesPerSecond);
  const config = {
    host: '127.0.0.1',
    port,
    user: 'postgres',
    database: 'postgres',
    ssl: false,
    replication: 'database',
  };
  const client = new pg.Client({ ...config, options: '-c wal_sender_timeout=0' }).on('error', () => {});
  await client.connect();
  lab.defer(() => client.end());
  client
    .query(`START_REPLICATION SLOT ${name}_sub LOGICAL 0/0 (proto_version '1', publication_names '${name}_pub')`)
    .catch(() => {});
  await lab.walsender(name);
}

async function decodeSlowly(lab: Lab, name: string): Promise<number> {
  await lab.stream(name, { filter: `md5(repeat(to_hex(id), 100000)) LIKE '00%'` });
  const pid = await lab.walsender(name);
  await lab.publisher.query(`DO $$ BEGIN FOR i IN 1..100 LOOP ${insert(name, 200)}; COMMIT; END LOOP; END $$`);
  await lab.keepWriting(name, insert(name, 400), 100);
  return pid;
}

/** Each resolves once the state holds, and it lasts until the lab is reset. */
export const STATES: Record<State, (lab: Lab, name: string) => Promise<void>> = {
  async healthy(lab, name) {
    await lab.stream(name);
    await lab.walsender(name);
    await lab.keepWriting(name, insert(name, 50), 100);
  },

  async 'apply-cpu'(lab, name) {
    await lab.stream(name, { onSubscriber: `CREATE INDEX ON ${name} (md5(repeat(note, 600)))` });
    await lab.walsender(name);
    await writeBacklog(lab, name);
    await lab.keepWriting(name, insert(name, 200, 1000), 100);
  },

  async 'apply-seq-scan'(lab, name) {
    const fill = insert(name, 100_000, 20);
    await lab.stream(name, {
      onPublisher: `${fill}; ALTER TABLE ${name} REPLICA IDENTITY FULL`,
      onSubscriber: `ALTER TABLE ${name} DROP CONSTRAINT ${name}_pkey; ${fill}`,
    });
    await lab.walsender(name);
    const update = `UPDATE ${name} SET note = md5(note) WHERE id > 99990`;
    const updates = (count: number) => `DO $$ BEGIN FOR i IN 1..${count} LOOP ${update}; COMMIT; END LOOP; END $$`;
    await lab.publisher.query(updates(1000));
    await lab.keepWriting(name, updates(20), 100);
  },

  async 'apply-io'(lab, name) {
    await lab.configure(lab.subscriber, 'fsync', 'on');
    await lab.stream(name, { options: 'synchronous_commit = on' });
    await lab.walsender(name);
    await lab.keepWriting(name, `DO $$ BEGIN FOR i IN 1..10000 LOOP ${insert(name, 1)}; COMMIT; END LOOP; END $$`, 200);
  },

  async 'apply-blocked'(lab, name) {
    await lab.stream(name);
    await lab.walsender(name);
    const holder = await lab.session(lab.subscriber);
    await holder.query(`SET application_name = 'nightly report'; BEGIN; LOCK TABLE ${name} IN SHARE MODE`);
    await lab.keepWriting(name, insert(name, 50), 100);
  },

  async 'apply-error'(lab, name) {
    await lab.stream(name, { onSubscriber: insert(name, 1) });
    await lab.publisher.query(insert(name, 1));
    await waitUntil('the apply worker fails', () => lab.subscriber.log().includes(`${name}_pkey`));
  },

  // Only a subscriber of 18 or newer counts these.
  async 'apply-skips'(lab, name) {
    await lab.stream(name, { onPublisher: insert(name, 10) });
    await lab.walsender(name);
    await lab.keepWriting(name, `UPDATE ${name} SET note = md5(note)`, 200);
  },

  async 'walsender-error'(lab, name) {
    await lab.stream(name, { filter: 'abs(hashint8(id)) % 4 = 0' });
    await lab.publisher.query(`INSERT INTO ${name} VALUES (963809240)`);
    await waitUntil('the walsender fails', () => lab.publisher.log().includes(`slot "${name}_sub", output plugin`));
  },

  async 'decode-cpu'(lab, name) {
    await decodeSlowly(lab, name);
  },

  async 'decode-spill'(lab, name) {
    await lab.configure(lab.publisher, 'logical_decoding_work_mem', '64kB');
    await lab.stream(name, { options: 'streaming = off', onPublisher: `CREATE TABLE ${name}_staging (n int)` });
    await lab.walsender(name);
    const load = `COPY ${name}_staging FROM PROGRAM 'seq 500000'`;
    await lab.keepWriting(name, `TRUNCATE ${name}_staging; ${load}`, 100);
  },

  // Linux only. Each backend is a scheduling group of its own, so the group's priority must fall too.
  async 'publisher-starved'(lab, name) {
    const walsender = await decodeSlowly(lab, name);
    const core = /Cpus_allowed_list:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))![1]!;
    const pin = (pid: number) => execFileSync('taskset', ['-pc', core, String(pid)]);
    const rival = await lab.session(lab.publisher);
    pin((await rival.query('SELECT pg_backend_pid() AS pid')).rows[0].pid);
    rival.query('DO $$ BEGIN LOOP END LOOP; END $$').catch(() => {});
    pin(walsender);
    setPriority(walsender, 19);
    if (existsSync(`/proc/${walsender}/autogroup`)) writeFileSync(`/proc/${walsender}/autogroup`, '19');
  },

  async network(lab, name) {
    await lab.stream(name, { bytesPerSecond: 400_000 });
    await lab.walsender(name);
    await writeBacklog(lab, name);
    await lab.keepWriting(name, insert(name, 60, 1000), 100);
  },

  async 'slot-inactive'(lab, name) {
    await lab.stream(name, { options: 'enabled = false' });
    await lab.keepWriting(name, insert(name, 50), 200);
  },

  // This costs every slot that lags at the time its WAL, so it goes first.
  async 'slot-lost'(lab, name) {
    await lab.stream(name, { options: 'enabled = false' });
    await lab.configure(lab.publisher, 'max_slot_wal_keep_size', '16MB');
    await waitUntil('the slot is lost', async () => {
      await lab.publisher.query(`${insert(name, 1)}; SELECT pg_switch_wal()`);
      await lab.publisher.query('CHECKPOINT');
      return (await lab.slot(name))!.wal_status === 'lost';
    });
    await lab.configure(lab.publisher, 'max_slot_wal_keep_size', '2GB');
    await lab.subscriber.query(`ALTER SUBSCRIPTION ${name}_sub ENABLE`);
  },

  async 'initial-sync'(lab, name) {
    const fill = `ALTER TABLE ${name} ALTER note SET STORAGE MAIN; ${insert(name, 8000, 10_000)}; ANALYZE ${name}`;
    await lab.stream(name, { onPublisher: fill, copy: true, bytesPerSecond: 200_000 });
    const copying = 'SELECT FROM pg_stat_progress_copy WHERE tuples_processed > 0';
    await waitUntil('the copy runs', async () => (await lab.subscriber.query(copying)).length);
  },

  async 'sync-error'(lab, name) {
    await lab.stream(name, { onPublisher: insert(name, 10), onSubscriber: insert(name, 1), copy: true });
    await waitUntil('the copy fails', () => lab.subscriber.log().includes(`${name}_pkey`));
  },

  async 'cannot-connect'(lab, name) {
    await lab.stream(name, { options: 'enabled = false' });
    await lab.publisher.query(`SELECT pg_drop_replication_slot('${name}_sub')`);
    await lab.subscriber.query(`ALTER SUBSCRIPTION ${name}_sub ENABLE`);
  },

  async 'consumer-slow'(lab, name) {
    await consume(lab, name, 200_000);
    await writeBacklog(lab, name);
    await lab.keepWriting(name, insert(name, 40, 1000), 100);
  },

  async 'not-confirming'(lab, name) {
    await consume(lab, name);
    await lab.publisher.query(insert(name, 10_000));
    const [{ end }] = (await lab.publisher.query('SELECT pg_current_wal_flush_lsn() AS end')) as [{ end: string }];
    const hasSentAll = `SELECT FROM pg_stat_replication WHERE pid = ${await lab.walsender(name)} AND sent_lsn >= '${end}'`;
    await waitUntil('all is sent', async () => (await lab.publisher.query(hasSentAll)).length);
    await lab.keepWriting(name, insert(name, 50), 200);
  },
};

/** The name of a state's table. Its slot and subscription end in `_sub`. */
export function nameOf(state: State): string {
  return state.replaceAll('-', '_');
}
