import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { conclude } from '../../server/src/diagnosis/tracker';
import { addProbes } from '../../server/src/live/probe';
import { record } from '../../server/src/live/record';
import { Cluster, waitUntil } from '../support/postgres';
import { versionWithFilters } from '../support/postgres-binaries';
import { expectState, streamOf } from './expectations';
import { Lab } from './lab';
import { play, SCENES, type Takes } from './scenes';
import { STATES } from './states';

let lab: Lab;

// Some states need a row filter, so beside a subscriber of 14 the publisher is 15. Recordings cover 14 on both sides.
beforeAll(async () => {
  lab = await Lab.start({ version: versionWithFilters() }, {});
});
afterAll(() => lab.stop());

describe.each(SCENES)('on real servers', (scene) => {
  let takes: Takes;
  beforeAll(async () => {
    takes = await play(lab, scene).finally(() => lab.reset());
  });
  test.each(scene.states)('%s is named by every role that can tell, and never ruled out', (state) => {
    expectState(state, takes);
  });
});

describe('look-alikes', () => {
  afterEach(() => lab.reset());
  const watch = (seconds = 4) => record(lab.targets(), { seconds });
  const until = (what: string, cluster: Cluster, sql: string) =>
    waitUntil(what, async () => (await cluster.query(sql)).length);
  const rows = (count: number) => `SELECT n, repeat('x', 1000) FROM generate_series(1, ${count}) n`;

  test('quiet streams are told apart, each for its own reason', async () => {
    await lab.stream('idle');
    await lab.walsender('idle');
    await lab.publisher.query(`SELECT pg_create_logical_replication_slot('polled_sub', 'pgoutput')`);
    await lab.publisher.query(`SELECT pg_create_physical_replication_slot('physical', true)`);
    const poll = `SELECT FROM pg_logical_slot_get_binary_changes('polled_sub', NULL, NULL,
      'proto_version', '1', 'publication_names', 'idle_pub')`;
    await lab.keepWriting('polled', poll, 700);
    await lab.publisher.query('CREATE TABLE unpublished (id int, note text)');
    await lab.keepWriting('idle', `INSERT INTO unpublished ${rows(100)}`, 100);

    // A subscription to another publisher, whose slot has the same name as one of ours.
    const other = await Cluster.start();
    lab.defer(() => other.stop());
    await other.query('CREATE PUBLICATION elsewhere');
    await lab.subscriber.query(`CREATE SUBSCRIPTION twin CONNECTION '${other.conninfo()}' PUBLICATION elsewhere`);
    await lab.publisher.query(`SELECT pg_create_logical_replication_slot('twin', 'pgoutput')`);
    await until('twin runs', other, `SELECT FROM pg_stat_replication WHERE state = 'streaming'`);

    await lab.stream('waiting');
    await lab.walsender('waiting');
    await lab.subscriber.query('CREATE TABLE added (id int)');
    await lab.publisher.query('CREATE TABLE added (id int); ALTER PUBLICATION waiting_pub ADD TABLE added');
    await (await lab.session(lab.publisher)).query('BEGIN; INSERT INTO unpublished VALUES (1)');
    await lab.subscriber.query('ALTER SUBSCRIPTION waiting_sub REFRESH PUBLICATION');
    await until('the copy waits', lab.publisher, `SELECT FROM pg_stat_activity WHERE wait_event = 'transactionid'`);

    const { streams } = conclude(await watch());
    expect(streams.map(({ slot, subscription, verdict }) => [slot, subscription, verdict])).toEqual([
      ['twin', null, 'slot-inactive'],
      ['waiting_sub', 'waiting_sub', 'initial-sync'],
      [null, 'twin', 'unknown'],
      ['idle_sub', 'idle_sub', 'healthy'],
      ['polled_sub', null, 'healthy'],
    ]);
    expect(streams[1]!.summary).toMatch(/waits for pid \d+ .*idle in transaction.* on the publisher/);
  });

  test('the probe finds the side that fails, whatever the filters look like now, and leaves no slot', async () => {
    await lab.configure(lab.subscriber, 'wal_retrieve_retry_interval', '1s');
    await STATES['walsender-error'](lab, 'fixed');
    const { repair } = (await watch(1)).samples[0]!.publisher!.facts.riskyFilters[0]!;
    await lab.publisher.query(repair!);
    const options = lab.subscriber.version >= 15 ? 'disable_on_error = true' : '';
    await lab.stream('risky', {
      filter: 'abs(hashint8(id)) % 1 = 0',
      onSubscriber: 'ALTER TABLE risky DROP note',
      options,
    });
    await lab.publisher.query(`INSERT INTO risky ${rows(1)}`);
    await waitUntil('risky fails', () => lab.subscriber.log().includes('"public.risky" is missing'));

    const recording = await watch();
    expect(recording.samples[0]!.publisher!.facts.riskyFilters).toMatchObject([{ publication: 'risky_pub' }]);
    const before = await lab.slot('fixed');
    const probed = await addProbes(recording, lab.targets().publisher);
    expect(streamOf(probed, 'fixed')).toMatchObject({ verdict: 'walsender-error', confidence: 'high' });
    expect(streamOf(probed, 'fixed').evidence.join()).toContain('integer out of range (SQLSTATE 22003, at LSN');
    expect(streamOf(probed, 'risky').verdict).toBe('apply-error');
    expect(await lab.publisher.query('SELECT FROM pg_replication_slots')).toHaveLength(2);
    expect((await lab.slot('fixed'))!.confirmed_flush_lsn).toBe(before!.confirmed_flush_lsn);
    const refused = await addProbes(recording, lab.targets('monitor').publisher);
    expect(refused.probes[0]).toMatchObject({
      outcome: 'inconclusive',
      message: expect.stringContaining('REPLICATION'),
    });
  });
});
