// The remedies on other versions, on awkward tables, and where their conditions do not hold.
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { isLossy } from '../../../server/src/changes/step';
import type { RemedyId, Tick } from '../../../server/src/diagnosis/diagnosis';
import { writeRecording } from '../../../server/src/diagnosis/recording';
import { remediesOfTick, scriptOf, stepsOfTick } from '../../../server/src/diagnosis/steps';
import { conclude } from '../../../server/src/diagnosis/tracker';
import { record } from '../../../server/src/live/record';
import { runCli, tempProject } from '../../support/cli';
import { follow, followScript } from '../../support/follow';
import { waitUntil } from '../../support/postgres';
import { runPsqlScript } from '../../support/psql';
import { onStage, type Servers, type Stage, stopServers } from '../../support/stage';
import { startStandby } from '../../support/standby';
import {
  BAD_ID,
  diagnose,
  logged,
  look,
  loseSlots,
  mend,
  rowsOf,
  setParameter,
  split,
  stallSplit,
  startPair,
  stream,
  streamOf,
  targetsOf,
  verdictsOf,
} from './support';

const RISKY = 'abs(hashint8(id)) % 1 = 0';
let servers: Servers;

function usePair(ofPublisher: number, ofSubscriber: number) {
  beforeAll(async () => {
    servers = await startPair(ofPublisher, ofSubscriber);
    return () => stopServers(servers);
  });
}

const recommended = (tick: Tick) => remediesOfTick(tick).flatMap(({ id, isRecommended }) => (isRecommended ? id : []));
const adviceOf = (tick: Tick) => tick.streams[0]!.advice.map(({ text }) => text).join('\n');

function runScript(stage: Stage, tick: Tick, id: RemedyId, isSwapped = false) {
  const { publisher, subscriber } = targetsOf(stage);
  const urls = isSwapped ? [subscriber, publisher] : [publisher, subscriber];
  const { steps } = remediesOfTick(tick).find((each) => each.id === id)!;
  return runPsqlScript(servers.publishers, scriptOf(steps, tick.servers), {
    publisher: urls[0]!.text,
    subscriber: urls[1]!.text,
  });
}

describe.each([
  [15, 15],
  [16, 17],
  [18, 16],
])('from %i to %i', (ofPublisher, ofSubscriber) => {
  usePair(ofPublisher, ofSubscriber);

  test.each<RemedyId>(['copy-again', 'copy-changed-rows', 'older-publication'])(
    'a stalled split is mended by %s',
    (id) =>
      onStage(servers, split(2), async (stage) => {
        await stallSplit(stage, 2);
        await mend(stage, await diagnose(stage), [id]);
      }),
  );

  test('a filter that could fail is blamed only where it does', async () => {
    const script = [
      stream('conflict', { filter: RISKY }),
      stream('refusing', { filter: RISKY, onSubscriber: 'ALTER TABLE refusing ADD CHECK (id <> 77)' }),
    ];
    await onStage(servers, script.join(''), async (stage) => {
      await stage.settle();
      await rowsOf(stage, 'subscriber', `INSERT INTO conflict VALUES (77, 'local')`);
      await stage.apply('INSERT INTO conflict VALUES (77); INSERT INTO refusing VALUES (77)');
      for (const text of ['conflict_pkey', 'refusing_id_check']) await logged(stage, text);
      const tick = await diagnose(stage);
      expect(verdictsOf(tick)).toEqual({ conflict: 'apply-error', refusing: 'apply-error' });
      expect(streamOf(tick, 'conflict').summary).toContain('key conflict in public.conflict, on conflict_pkey (id)');
      expect(stepsOfTick(tick).filter(isLossy)).toEqual([]);
      await rowsOf(stage, 'subscriber', 'ALTER TABLE refusing DROP CONSTRAINT refusing_id_check');
      await mend(stage, tick);
    });
  });

  test('a lone filter is blamed although it passes over transactions before the bad one', () =>
    onStage(servers, stream('lone', { filter: 'abs(hashint8(id)) % 1000 = 0' }), async (stage) => {
      await stage.settle();
      await rowsOf(stage, 'subscriber', 'ALTER SUBSCRIPTION lone DISABLE');
      await stage.settle();
      await stage.apply(`INSERT INTO lone VALUES (51); INSERT INTO lone VALUES (52); INSERT INTO lone VALUES (${BAD_ID});
-- replint-node subscriber
        ALTER SUBSCRIPTION lone ENABLE`);
      await logged(stage, 'slot "lone", output plugin');
      const tick = await diagnose(stage);
      expect([verdictsOf(tick), recommended(tick)]).toEqual([{ lone: 'walsender-error' }, ['copy-again']]);
      await mend(stage, tick);
    }));
});

describe.each([14, 18])('on %i', (version) => {
  usePair(version, version);

  test('the index for a table that is scanned ends the scans', async () => {
    const options = {
      onPublisher: 'INSERT INTO scanned SELECT generate_series(1, 50000); ALTER TABLE scanned REPLICA IDENTITY FULL',
      onSubscriber: 'ALTER TABLE scanned DROP CONSTRAINT scanned_pkey',
    };
    await onStage(servers, stream('scanned', options), async (stage) => {
      await stage.settle();
      await rowsOf(stage, 'subscriber', 'ANALYZE scanned');
      await rowsOf(stage, 'publisher', `UPDATE scanned SET note = 'changed' WHERE id > 30000`);
      const tick = await diagnose(stage);
      expect(verdictsOf(tick)).toEqual({ scanned: 'apply-seq-scan' });
      await mend(stage, tick);
      expect(verdictsOf(await look(stage))).toEqual({ scanned: 'healthy' });
    });
  });

  test('a key conflict is set aside in a partitioned table with odd names, keys and another owner', async () => {
    const table = `CREATE SCHEMA "My $$ App"; CREATE TABLE "My $$ App"."New" (id int PRIMARY KEY, found text) PARTITION BY HASH (id);
      CREATE TABLE "My $$ App".part PARTITION OF "My $$ App"."New" FOR VALUES WITH (MODULUS 1, REMAINDER 0);
      CREATE TABLE users (id int PRIMARY KEY, "new" varchar(40), gone boolean);
      CREATE UNIQUE INDEX ON users (lower("new")) WHERE gone IS NOT TRUE;`;
    const script = `${table} CREATE PUBLICATION p FOR TABLE "My $$ App"."New", users WITH (publish_via_partition_root);
      INSERT INTO users VALUES (1, 'ann');
-- replint-node subscriber
      ${table} ALTER TABLE users OWNER TO plain; CREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION p;`;
    await onStage(servers, script, async (stage) => {
      await stage.settle();
      await rowsOf(
        stage,
        'subscriber',
        `INSERT INTO "My $$ App"."New" VALUES (7, 'local'); INSERT INTO users VALUES (2, 'BOB')`,
      );
      await stage.apply(`INSERT INTO "My $$ App"."New" VALUES (7, 'sent'); UPDATE users SET "new" = 'bob'`);
      await logged(stage, 'part_pkey');
      const tick = await diagnose(stage, 4);
      expect(tick.streams[0]!.summary).toMatch(/key conflict in (?:one of )?"My \$\$ App"\."New"/);
      await mend(stage, tick);
      expect(await rowsOf(stage, 'subscriber', 'SELECT FROM replint.rows_set_aside')).toHaveLength(2);
    });
  });
});

describe('on 18', () => {
  usePair(18, 18);

  test('the command line prints a chosen remedy as a script, which refuses the wrong nodes', () =>
    onStage(servers, split(2), async (stage) => {
      await stallSplit(stage, 2);
      const recording = await record(targetsOf(stage), { seconds: 3 });
      expect(await runScript(stage, conclude(recording), 'copy-again', true)).toMatchObject({
        status: 3,
        stderr: expect.stringContaining('This is not publisher'),
      });
      const cwd = tempProject({ stalled: writeRecording(recording) });
      const { stdout } = runCli(
        ['diagnose', '--replay', 'stalled', '--format', 'psql', '--remedy', 'copy-changed-rows'],
        { cwd },
      );
      await followScript(stage.databases, stdout, { startsBroken: true });
    }));

  test('the changed rows are copied step by step into partitioned, keyless and insert-only tables', async () => {
    const tables = `CREATE TABLE parted (id bigint PRIMARY KEY, twice bigint GENERATED ALWAYS AS (id * 2) STORED, note text) PARTITION BY HASH (id);
      CREATE TABLE part PARTITION OF parted FOR VALUES WITH (MODULUS 1, REMAINDER 0);
      CREATE TABLE keyless (at timestamptz, span interval, share float8); ALTER TABLE keyless REPLICA IDENTITY FULL;
      CREATE TABLE archive (id int PRIMARY KEY, total int, quantity int);`;
    const script = `${tables} INSERT INTO parted SELECT generate_series(1, 50); INSERT INTO archive VALUES (1, 1, 1);
      CREATE PUBLICATION p FOR TABLE parted WHERE (${RISKY}), keyless WITH (publish_via_partition_root);
      CREATE PUBLICATION q FOR TABLE archive WHERE (total / quantity >= 0) WITH (publish = 'insert');
-- replint-node subscriber
      ${tables} CREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION p, q;`;
    await onStage(servers, script, async (stage) => {
      await stage.settle();
      await stage.apply(`INSERT INTO archive VALUES (2, 1, 0); TRUNCATE parted; INSERT INTO parted VALUES (${BAD_ID});
        INSERT INTO keyless VALUES ('2024-03-04', '-1 day 2 hours', 0.1), (NULL, NULL, NULL), (NULL, NULL, NULL);
        INSERT INTO archive VALUES (3, 1, 1); DELETE FROM archive WHERE id = 1;
        ALTER DATABASE ${stage.databases.publisher!.database} SET datestyle = 'SQL, DMY'`);
      await logged(stage, 'division by zero');
      const tick = await diagnose(stage);
      await stage.apply(`ALTER DATABASE ${stage.databases.publisher!.database} SET intervalstyle = sql_standard`);
      expect(recommended(tick)).toEqual(['copy-changed-rows']);
      expect(stepsOfTick(tick)[0]!.why).toMatch(/^Skips data: the rows that raise/);
      const compare =
        'SELECT extract(epoch FROM at) AS at, extract(epoch FROM span) AS span FROM keyless WHERE share = 0.1';
      await follow(stage.databases, stepsOfTick(tick), { startsBroken: true, ignoreTables: ['archive', 'keyless'] });
      expect(await rowsOf(stage, 'subscriber', compare)).toEqual(await rowsOf(stage, 'publisher', compare));
      expect(await rowsOf(stage, 'subscriber', 'SELECT FROM keyless')).toHaveLength(3);
      expect(await rowsOf(stage, 'subscriber', 'SELECT id FROM archive ORDER BY 1')).toEqual([{ id: 1 }, { id: 3 }]);
    });
  });

  test('each way without a copy stops, with the rows untouched, where its conditions do not hold', () =>
    onStage(servers, split(2), async (stage) => {
      await stage.settle();
      // The slots' catalog_xmin must pass the old rows before one of those can count as lost earlier.
      const passed = `SELECT FROM pg_replication_slots WHERE age(catalog_xmin) >= (SELECT min(age(xmin)) FROM "Orders")`;
      await waitUntil('the slots move on', async () => {
        await stage.apply('SELECT txid_current(); SELECT pg_log_standby_snapshot()');
        await stage.settle();
        return (await rowsOf(stage, 'publisher', passed)).length === 0;
      });
      await rowsOf(stage, 'subscriber', 'DELETE FROM "Orders" WHERE id = 201; ALTER SUBSCRIPTION s1 DISABLE');
      await stage.settle();
      await stage.apply(
        `INSERT INTO "Orders" (id) SELECT generate_series(401, 440); INSERT INTO "Orders" (id) VALUES (${BAD_ID})`,
      );
      await logged(stage, 'slot "s0", output plugin');
      const tick = await look(stage);
      const count = () => rowsOf(stage, 'subscriber', 'SELECT count(*) FROM "Orders"');
      const before = await count();
      expect((await runScript(stage, tick, 'older-publication')).stderr).toContain(
        'Slot s1 has not reached the failing change',
      );
      expect((await runScript(stage, tick, 'copy-changed-rows')).stderr).toContain(
        'lacked rows before the stream stopped',
      );
      expect(await count()).toEqual(before);
      await mend(stage, tick, ['copy-again']);
    }));

  test('a publication that is younger than the backlog, or would send rows that are held back, does not qualify', async () => {
    await onStage(servers, split(2), async (stage) => {
      await stallSplit(stage, 2);
      await stage.apply('ALTER PUBLICATION spare DROP TABLE lines; ALTER PUBLICATION spare ADD TABLE lines');
      expect(adviceOf(await look(stage))).toContain('spare may have been made or changed after the backlog began');
    });
    await onStage(servers, split(3).replace(/CREATE SUBSCRIPTION s2.*/, ''), async (stage) => {
      await stallSplit(stage, 2);
      const tick = await look(stage);
      expect(adviceOf(tick)).toContain('it would send rows that the filters hold back');
      expect(stepsOfTick(tick)[0]!.sql).toContain('ALTER PUBLICATION p2 ADD');
    });
  });

  test('a stream is still recovered after its filter was repaired by hand', () =>
    onStage(servers, stream('orders', { filter: RISKY }), async (stage) => {
      await stage.settle();
      await stage.apply(
        `INSERT INTO orders VALUES (${BAD_ID}); ALTER PUBLICATION orders SET TABLE orders WHERE (id > 0)`,
      );
      await logged(stage, 'slot "orders", output plugin');
      const tick = await diagnose(stage);
      expect(verdictsOf(tick)).toEqual({ orders: 'walsender-error' });
      await mend(stage, tick);
    }));

  test('one lost connection is not blamed on a filter that could fail', () =>
    onStage(servers, stream('orders', { filter: RISKY }), async (stage) => {
      await setParameter(servers.subscribers, 'wal_retrieve_retry_interval', '1h');
      onTestFinished(() => setParameter(servers.subscribers, 'wal_retrieve_retry_interval', '400ms'));
      await stage.settle();
      const cut = 'SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_replication; SELECT pg_log_standby_snapshot()';
      const onProgress = (done: number) => void (done === 2 && servers.publishers.query(cut));
      const tick = conclude(await record(targetsOf(stage), { seconds: 6, onProgress }));
      expect(tick.streams).toMatchObject([{ verdict: 'apply-error', figures: { applyErrors: 1 } }]);
      expect(stepsOfTick(tick)).toEqual([]);
    }));

  test('a filter that breaks only the first copy needs no more than its repair', () =>
    onStage(
      servers,
      stream('orders', { filter: RISKY, onPublisher: `INSERT INTO orders VALUES (${BAD_ID})` }),
      async (stage) => {
        await logged(stage, 'integer out of range');
        const tick = await diagnose(stage);
        expect([verdictsOf(tick), recommended(tick)]).toEqual([{ orders: 'sync-error' }, ['repair-filters']]);
        await mend(stage, tick);
      },
    ));

  test('no table is emptied that another publisher fills too', () => {
    const second = `-- replint-node publisher2
      CREATE TABLE orders (id bigint PRIMARY KEY, note text); INSERT INTO orders VALUES (-1);
      CREATE PUBLICATION orders FOR TABLE orders;
-- replint-node subscriber
      CREATE SUBSCRIPTION second CONNECTION 'host=publisher2' PUBLICATION orders;`;
    return onStage(servers, stream('orders', { filter: RISKY }) + second, async (stage) => {
      await stage.settle();
      await rowsOf(stage, 'publisher', `INSERT INTO orders VALUES (${BAD_ID})`);
      await logged(stage, 'slot "orders", output plugin');
      const tick = await diagnose(stage);
      expect(remediesOfTick(tick).map(({ id }) => id)).toEqual([
        'repair-filters',
        'allow-cpu-times',
        'allow-cpu-times',
      ]);
      expect(adviceOf(tick)).toContain('Subscription second fills the same tables');
    });
  });

  test('rows that are set aside are not sent on by a subscriber that publishes all tables', () => {
    const third = `CREATE PUBLICATION everything FOR ALL TABLES;
-- replint-node publisher_of_nothing
      CREATE TABLE orders (id bigint PRIMARY KEY, note text);
      CREATE SUBSCRIPTION third CONNECTION 'host=subscriber' PUBLICATION everything;`;
    return onStage(servers, stream('orders') + third, async (stage) => {
      await stage.settle();
      await rowsOf(stage, 'subscriber', `INSERT INTO orders VALUES (77, 'local')`);
      await rowsOf(stage, 'publisher', `INSERT INTO orders VALUES (77, 'sent')`);
      await logged(stage, 'insert_exists');
      await mend(stage, await diagnose(stage));
    });
  });

  test('a key conflict that has disabled its subscription is set aside', () =>
    onStage(servers, stream('orders', { options: 'disable_on_error = true' }), async (stage) => {
      await stage.settle();
      await rowsOf(stage, 'subscriber', 'INSERT INTO orders VALUES (77)');
      await rowsOf(stage, 'publisher', `INSERT INTO orders VALUES (77, 'sent')`);
      await logged(stage, 'has been disabled');
      await mend(stage, await diagnose(stage));
    }));

  test('a missing column is named, and skips that a new copy would not end get no copy', async () => {
    const whole = {
      onPublisher: 'INSERT INTO whole VALUES (1); ALTER TABLE whole REPLICA IDENTITY FULL',
      onSubscriber: 'ALTER TABLE whole DROP CONSTRAINT whole_pkey, ADD seen timestamptz DEFAULT now()',
    };
    await onStage(servers, stream('wider') + stream('whole', whole), async (stage) => {
      await stage.settle();
      await stage.apply('ALTER TABLE wider ADD tier text; INSERT INTO wider VALUES (77)');
      await logged(stage, 'missing replicated column');
      const updates = setInterval(() => void rowsOf(stage, 'publisher', 'UPDATE whole SET note = random()'), 200);
      const tick = await diagnose(stage, 4).finally(() => clearInterval(updates));
      expect(streamOf(tick, 'wider').summary).toContain('lacks column tier of public.wider');
      expect(streamOf(tick, 'whole')).toMatchObject({ verdict: 'apply-skips' });
      expect(stepsOfTick(tick)).toEqual([]);
    });
  });

  test('a lost slot of a two-phase subscription keeps two_phase', () =>
    onStage(servers, stream('orders', { options: 'two_phase = true' }), async (stage) => {
      await stage.settle();
      await rowsOf(stage, 'subscriber', 'ALTER SUBSCRIPTION orders DISABLE');
      await loseSlots(stage, 1);
      await mend(stage, await diagnose(stage, 1));
      expect(await rowsOf(stage, 'publisher', 'SELECT two_phase FROM pg_replication_slots')).toEqual([
        { two_phase: true },
      ]);
    }));

  test("a standby's lost copy of a failover slot is fetched again", () =>
    onStage(servers, stream('orders', { options: 'failover = true' }), async (stage) => {
      const primary = servers.publishers;
      const { database } = stage.databases.publisher!;
      const standby = await startStandby(primary);
      onTestFinished(() => standby.stop());
      const state = async () =>
        (await standby.query('SELECT invalidation_reason AS lost FROM pg_replication_slots WHERE NOT temporary'))[0];
      // A copy is made only once the primary's slot has caught up with the newest transaction id, so none is taken meanwhile.
      const syncing = await standby.connect(database);
      const replayed = async () => {
        const [{ lsn }] = await primary.query('SELECT pg_current_wal_lsn() AS lsn');
        await waitUntil(
          'it is replayed',
          async () => (await standby.query(`SELECT WHERE pg_last_wal_replay_lsn() >= '${lsn}'`)).length,
        );
      };
      await waitUntil('the slot is copied', async () => {
        await primary.query('SELECT pg_log_standby_snapshot()');
        await replayed();
        await syncing.query('SELECT pg_sync_replication_slots()');
        return state();
      });
      await setParameter(standby, 'max_slot_wal_keep_size', '1MB');
      await waitUntil('the copy is lost', async () => {
        await stage.apply(`INSERT INTO orders SELECT max(id) + 1 FROM orders; SELECT pg_switch_wal(); CHECKPOINT`);
        await standby.query('CHECKPOINT');
        return (await state())!.lost;
      });
      await setParameter(standby, 'max_slot_wal_keep_size');
      await replayed();
      const tick = conclude(await record({ publisher: { text: standby.url(database, 'monitor') } }, { seconds: 1 }));
      expect(verdictsOf(tick)).toEqual({ orders: 'slot-lost' });
      const script = scriptOf(stepsOfTick(tick), tick.servers);
      expect(await runPsqlScript(standby, script, { publisher: standby.url(database) })).toMatchObject({ status: 0 });
      expect((await state())?.lost ?? null).toBeNull();
    }));
});
