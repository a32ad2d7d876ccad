// Every remedy, followed while an application writes. variants.slow.test.ts has more versions and variants.
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { isLossy } from '../../../server/src/changes/step';
import { REMEDY_IDS } from '../../../server/src/diagnosis/diagnosis';
import { groupByCause } from '../../../server/src/diagnosis/groups';
import { jsonReport } from '../../../server/src/diagnosis/report/json';
import { prometheusReport } from '../../../server/src/diagnosis/report/prometheus';
import { textReport } from '../../../server/src/diagnosis/report/text';
import { remediesIn, remediesOfTick, stepsOf } from '../../../server/src/diagnosis/steps';
import { conclude } from '../../../server/src/diagnosis/tracker';
import { follow, neverFollowed, printedSql, stepsIn } from '../../support/follow';
import { waitUntil } from '../../support/postgres';
import { onStage, type Servers, type Stage, stopServers } from '../../support/stage';
import { stored, takesOf, VERSIONS } from '../stored';
import {
  diagnose,
  followed,
  logged,
  look,
  loseSlots,
  mend,
  offered,
  rowsOf,
  setParameter,
  split,
  stallSplit,
  startPair,
  stream,
  streamOf,
  verdictsOf,
} from './support';

let servers: Servers;

// A missing publication stops only a publisher before 18, and only a subscriber of 18 counts conflicts.
beforeAll(async () => {
  servers = await startPair(17, 18);
  await servers.publishers.query('ALTER SYSTEM SET max_prepared_transactions = 4');
  await servers.publishers.halt();
  await servers.publishers.boot();
  return () => stopServers(servers);
});

async function openSession(stage: Stage, node: string, sql: string) {
  const { cluster, database } = stage.databases[node]!;
  const session = await cluster.connect(database);
  onTestFinished(() => session.end());
  await session.query(sql);
  return session;
}

describe('a split that a filter has stalled', () => {
  test('is one cause, and by default every filter is repaired and every table copied again', () =>
    onStage(servers, split(4), async (stage) => {
      await stallSplit(stage, 4);
      const tick = await diagnose(stage);
      expect(Object.values(verdictsOf(tick))).toEqual(Array(4).fill('walsender-error'));
      expect(groupByCause(tick.streams)).toHaveLength(1);
      const text = textReport(tick, { width: Infinity, paint: (_, words) => words });
      expect(text.match(/walsender-error|What to do/g)).toHaveLength(2);
      const [first, ...others] = JSON.parse(jsonReport(tick)).streams;
      for (const { steps } of others) expect(steps).toEqual(first.steps);
      expect(first.remedies.map(({ id }) => id).slice(-2)).toEqual(['copy-changed-rows', 'copy-again']);
      expect(first.steps[0].sql.match(/::bigint/g)).toHaveLength(4);
      await mend(stage, tick);
    }));

  test("copies only the changed rows where a new copy would wipe the subscriber's own column", () =>
    onStage(servers, split(2, 'ALTER TABLE "Orders" ADD seen int'), async (stage) => {
      await stallSplit(stage, 2);
      await rowsOf(stage, 'subscriber', 'UPDATE "Orders" SET seen = id');
      const untouched = 'SELECT id, xmin::text FROM "Orders" WHERE id = 201';
      const before = await rowsOf(stage, 'subscriber', untouched);
      const tick = await diagnose(stage);
      expect(remediesOfTick(tick).filter((each) => each.isRecommended)).toMatchObject([{ id: 'copy-changed-rows' }]);
      await mend(stage, tick);
      expect(await rowsOf(stage, 'subscriber', untouched)).toEqual(before);
      expect(await rowsOf(stage, 'subscriber', 'SELECT seen FROM "Orders" WHERE id = 210')).toEqual([{ seen: 210 }]);
    }));

  test('switches to an older publication, with no step that loses anything', () =>
    onStage(servers, split(3), async (stage) => {
      await stallSplit(stage, 3);
      const tick = await look(stage);
      expect(remediesOfTick(tick)[0]).toMatchObject({ id: 'older-publication' });
      expect(remediesOfTick(tick)[0]!.steps.filter(isLossy)).toEqual([]);
      await mend(stage, tick, ['older-publication']);
    }));
});

test('one script mends streams that are broken in different ways, and their look-alikes get no steps', async () => {
  const script = [
    stream('conflict', { filter: 'abs(hashint8(id)) % 1 = 0' }),
    stream('strict', {
      columns: 'id bigint PRIMARY KEY, code int',
      onSubscriber:
        'ALTER TABLE strict ADD UNIQUE (code); CREATE UNIQUE INDEX innocent ON strict (id, code, (code + 1))',
    }),
    stream('risky', { filter: 'abs(hashint8(id)) % 2 = 0' }),
    ...['skipping', 'disabled', 'blocked', 'slotless', 'refusing', 'sound'].map((name) => stream(name)),
  ];
  await onStage(servers, script.join(''), async (stage) => {
    await stage.settle();
    await stage.apply(`${stream('prefilled', { onSubscriber: `INSERT INTO prefilled VALUES (7, 'local')` })}
      INSERT INTO conflict VALUES (77, 'local'); DELETE FROM skipping;
      ALTER TABLE refusing ADD CONSTRAINT refuses CHECK (id <> 77);
      ALTER SUBSCRIPTION disabled DISABLE; ALTER SUBSCRIPTION slotless DISABLE;`);
    await openSession(stage, 'subscriber', 'BEGIN; LOCK blocked IN SHARE MODE');
    const drop = `SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = 'slotless' AND NOT active`;
    await waitUntil('the slot is dropped', async () => (await rowsOf(stage, 'publisher', drop)).length);
    await stage.apply(`INSERT INTO conflict VALUES (76), (77), (78); INSERT INTO strict VALUES (77, 1), (78, 1);
      INSERT INTO blocked VALUES (77); INSERT INTO slotless VALUES (77); INSERT INTO refusing VALUES (77);
-- replint-node subscriber
      ALTER SUBSCRIPTION slotless ENABLE;`);
    for (const text of ['public.conflict"', 'public.strict"', 'prefilled_pkey', '"refuses"']) await logged(stage, text);
    const updates = setInterval(() => void rowsOf(stage, 'publisher', 'UPDATE skipping SET id = id WHERE id = 1'), 200);
    const tick = await diagnose(stage, 4).finally(() => clearInterval(updates));

    expect(verdictsOf(tick)).toEqual({
      conflict: 'apply-error',
      strict: 'apply-error',
      refusing: 'apply-error',
      prefilled: 'sync-error',
      slotless: 'cannot-connect',
      blocked: 'apply-blocked',
      disabled: 'slot-inactive',
      skipping: 'apply-skips',
      risky: 'healthy',
      sound: 'healthy',
    });
    expect(streamOf(tick, 'conflict').summary).toMatch(/key conflict in public.conflict, on conflict_pkey \(id\)/);
    expect(streamOf(tick, 'refusing').summary).not.toContain('conflict');
    for (const name of ['conflict', 'strict', 'prefilled', 'blocked', 'disabled', 'risky'])
      expect(stepsOf(streamOf(tick, name).advice).filter(isLossy)).toEqual([]);
    expect(remediesIn(streamOf(tick, 'skipping').advice)[0]).toMatchObject({ id: 'merge-rows', isRecommended: true });
    expect(prometheusReport(tick)).toMatch(/^replint_stream_skipped_changes.*"skipping".* [1-9]\d*$/m);
    expect(prometheusReport(tick)).toMatch(/^replint_stream_skipped_changes.*"sound".* 0$/m);
    for (const name of ['refusing', 'sound']) expect(remediesIn(streamOf(tick, name).advice)).toEqual([]);

    await rowsOf(stage, 'subscriber', 'ALTER TABLE refusing DROP CONSTRAINT refuses');
    await mend(stage, tick);
    expect(
      await rowsOf(stage, 'subscriber', 'SELECT table_name, old_row FROM replint.rows_set_aside ORDER BY 1'),
    ).toEqual([
      { table_name: 'public.conflict', old_row: { id: 77, note: 'local' } },
      { table_name: 'public.prefilled', old_row: { id: 7, note: 'local' } },
    ]);
    const keys = `SELECT indexrelid::regclass::text AS key FROM pg_index WHERE indrelid = 'strict'::regclass AND indisunique ORDER BY 1`;
    expect(await rowsOf(stage, 'subscriber', keys)).toEqual([{ key: 'innocent' }, { key: 'strict_pkey' }]);
  });
});

test('a lost slot is replaced with its options, and rows are merged where the subscriber has data of its own', async () => {
  const script =
    stream('plain', { options: 'failover = true' }) +
    stream('own', { onSubscriber: 'ALTER TABLE own ADD seen int DEFAULT 1' });
  await onStage(servers, script, async (stage) => {
    await stage.settle();
    await stage.apply(`-- replint-node subscriber
      ALTER SUBSCRIPTION plain DISABLE; ALTER SUBSCRIPTION own DISABLE; UPDATE own SET seen = 2;
-- replint-node publisher
      DELETE FROM plain WHERE id < 9; DELETE FROM own WHERE id < 9; INSERT INTO own VALUES (77);`);
    await loseSlots(stage, 2);
    await mend(stage, await diagnose(stage, 1));
    expect(await rowsOf(stage, 'subscriber', 'SELECT seen FROM own WHERE id = 49')).toEqual([{ seen: 2 }]);
    expect(await rowsOf(stage, 'publisher', 'SELECT slot_name FROM pg_replication_slots WHERE failover')).toEqual([
      { slot_name: 'plain' },
    ]);
  });
});

describe('what takes a decision is offered, and left out of the script', () => {
  const HOLD_WAL = `SELECT pg_logical_emit_message(false, 'test', repeat('x', 20000000))`;

  test('dropping a slot, a subscription or a publication', () =>
    onStage(servers, stream('typo') + stream('unwanted'), async (stage) => {
      onTestFinished(() => setParameter(servers.publishers, 'wal_compression'));
      await stage.settle();
      await stage.apply(`SELECT pg_create_physical_replication_slot('standby', true);
-- replint-node subscriber
        ALTER SUBSCRIPTION unwanted DISABLE; ALTER SUBSCRIPTION typo ADD PUBLICATION tpyo WITH (refresh = false);
-- replint-node publisher
        SELECT pg_create_logical_replication_slot('abandoned', 'test_decoding');`);
      await waitUntil('the walsender fails', async () => {
        await rowsOf(stage, 'publisher', 'UPDATE typo SET note = note WHERE id = 1');
        return stage.log().includes('ERROR:  publication "tpyo"');
      });
      const tick = await diagnose(stage);
      expect(verdictsOf(tick)).toEqual({
        typo: 'walsender-error',
        unwanted: 'slot-inactive',
        abandoned: 'slot-inactive',
      });
      expect(remediesOfTick(tick).flatMap(({ id, isRecommended }) => (isRecommended ? id : []))).toEqual([
        'buy-time',
        'enable-subscription',
      ]);
      const ids = ['buy-time', 'drop-slot', 'drop-subscription', 'forget-publication'] as const;
      await mend(stage, tick, [...ids], { ignoreTables: ['unwanted'] });
      expect(await rowsOf(stage, 'publisher', 'SELECT slot_name FROM pg_replication_slots')).toEqual([
        { slot_name: 'typo' },
      ]);
    }));

  test('finishing a prepared transaction, and waiting for or ending one that has written', () =>
    onStage(servers, stream('orders'), async (stage) => {
      await stage.settle();
      await openSession(stage, 'publisher', `BEGIN; INSERT INTO orders VALUES (77); PREPARE TRANSACTION 'it''s'`);
      await rowsOf(stage, 'publisher', HOLD_WAL);
      await stage.settle();
      const tick = await diagnose(stage);
      expect(tick.wal!.holders[0]).toMatchObject({ kind: 'prepared-transaction', name: "it's" });
      await mend(stage, tick, ['commit-prepared']);
      await openSession(stage, 'publisher', `BEGIN; INSERT INTO orders VALUES (78); PREPARE TRANSACTION 'it''s'`);
      await mend(stage, tick, ['roll-back-prepared']);
      expect(await rowsOf(stage, 'subscriber', 'SELECT id::int FROM orders WHERE id IN (77, 78)')).toEqual([
        { id: 77 },
      ]);

      const writer = await openSession(stage, 'subscriber', `BEGIN; UPDATE orders SET note = NULL WHERE id = 49`);
      await rowsOf(stage, 'publisher', `UPDATE orders SET note = 'new' WHERE id = 49`);
      const blocked = await diagnose(stage);
      expect(stepsOf(streamOf(blocked, 'orders').advice)).toMatchObject([{ action: 'wait' }]);
      const isWaiting = `SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'`;
      const commit = waitUntil('the step waits', async () => (await servers.subscribers.query(isWaiting)).length).then(
        () => writer.query('COMMIT'),
      );
      await Promise.all([mend(stage, blocked), commit]);
      // The steps name a transaction, so the same session's next one is safe from them.
      await writer.query('BEGIN');
      await mend(stage, blocked, ['end-transaction']);
      await writer.query('COMMIT');
    }));
});

test('the steps for slow streams, and those that give a role more to see, keep a stream whole', async () => {
  const noKey = {
    onSubscriber: 'ALTER TABLE t DROP CONSTRAINT t_pkey',
    onPublisher: 'ALTER TABLE t REPLICA IDENTITY FULL',
  };
  const recorded = (name: string, options = {}) =>
    stream('t', options)
      .replace(/\bt(?=\b|_pkey)/g, name)
      .replace(`SUBSCRIPTION ${name}`, '$&_sub');
  const script = recorded('apply_seq_scan', noKey) + recorded('apply_io') + recorded('decode_spill');
  await onStage(servers, script, async (stage) => {
    const scans = [18, 15].map((version) => takesOf('apply-seq-scan', version).postgres);
    for (const { samples } of scans)
      samples[0]!.publisher!.facts.fullIdentityTables.forEach((table) => (table.key = ['id']));
    const ticks = [...scans, takesOf('apply-io').postgres, takesOf('decode-spill').postgres].map(conclude);
    const notices = (['plain', 'monitor'] as const).flatMap((role) => conclude(takesOf('apply-io')[role]).notices);
    const streams = ticks.flatMap((tick) => tick.streams);
    const ids = ['add-index', 'commit-without-waiting', 'raise-decoding-memory', 'stream-transactions'] as const;
    await stage.settle();
    await mend(stage, { ...ticks[0]!, servers: [], streams, notices }, [...ids, 'grant-monitor', 'allow-cpu-times']);
  });
});

test('the steps that raise a limit take effect with a restart', () =>
  onStage(servers, stream('first') + stream('second'), async (stage) => {
    await stage.settle();
    const { subscribers, publishers } = servers;
    const restart = async (cluster = subscribers) => {
      await cluster.halt();
      await cluster.boot();
      const node = stage.nodes.find((each) => each.cluster === cluster)!;
      node.session = await cluster.connect(node.database);
    };
    await subscribers.query('ALTER SYSTEM SET max_logical_replication_workers = 1');
    await restart();
    await waitUntil('one streams', async () => (await publishers.query('SELECT FROM pg_stat_replication')).length);
    const tick = await diagnose(stage);
    expect(Object.values(verdictsOf(tick))).toEqual(['cannot-connect', 'healthy']);
    // The harness cannot restart a server, so it follows the steps once more after they have worked.
    for (const { sql } of stepsOf(tick.streams[0]!.advice)) await subscribers.query(sql!);
    await restart();
    const [sample] = takesOf('healthy').postgres.samples;
    Object.assign(sample!.publisher!, { slots: [], facts: { ...sample!.publisher!.facts, walLevel: 'replica' } });
    const { notices } = conclude({ windowSeconds: 1, probes: [], samples: [sample!] });
    await mend(stage, { ...tick, notices }, ['raise-workers', 'set-wal-level']);
  }));

test("the manual's procedures run as printed", () =>
  onStage(servers, stream('orders'), async (stage) => {
    await servers.publishers.query('CREATE ROLE watcher');
    await follow(
      stage.databases,
      printedSql('docs/diagnose.md').flatMap((sql) => stepsIn(sql)),
    );
  }));

test('no verdict offers a remedy, or a statement, that was never followed', () => {
  const recorded = VERSIONS.flatMap(stored).flatMap(({ takes }) =>
    Object.values(takes).flatMap((take) => remediesOfTick(conclude(take))),
  );
  expect(REMEDY_IDS.filter((id) => !followed.has(id))).toEqual([]);
  expect(neverFollowed([...offered, ...recorded].flatMap(({ steps }) => steps))).toEqual([]);
});
