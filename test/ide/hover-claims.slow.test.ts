// Each claim is a sentence of a hover, beside the experiment that shows it on real servers.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hover } from '../../server/src/ide/hover';
import { Cluster } from '../support/postgres';
import { Experiment } from './experiment';
import { open } from './project';

const PUBLISH = 'CREATE PUBLICATION p FOR TABLE t';
const SUBSCRIBE = "CREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION p";
const pgoutput = (option: string) =>
  `SELECT pg_logical_slot_peek_binary_changes('s', NULL, NULL, '▮${option}', 'x', 'publication_names', 'p')`;
const PARTITIONED = 'CREATE TABLE r (id int PRIMARY KEY) PARTITION BY HASH (id);';
const LEAF = 'CREATE TABLE leaf PARTITION OF r FOR VALUES WITH (MODULUS 1, REMAINDER 0)';

describe.each([14, 15, 16, 17, 18])('on PostgreSQL %i', (version) => {
  let clusters: Cluster[] = [];
  beforeAll(async () => {
    const settings = { wal_retrieve_retry_interval: '200ms', max_prepared_transactions: 2 };
    clusters = await Promise.all([1, 2].map(() => Cluster.start({ version, settings })));
  });
  afterAll(() => Promise.all(clusters.map((cluster) => cluster.stop())));

  /** Both sides start with `t (id int PRIMARY KEY, note text)`. */
  function claim(sql: string, words: string, prove: (lab: Experiment) => Promise<void>): void {
    test(words, async () => {
      const { review, path, offset } = open(`${Experiment.TABLE};\n${sql};`, { pgVersion: version });
      expect(hover(review, path, offset, 'docs:')?.markdown).toContain(words);
      const lab = await Experiment.start(clusters[0], clusters[1]);
      await prove(lab).finally(() => lab.end());
    });
  }

  claim('CREATE PUBLICATION p FOR ▮ALL TABLES', 'its first change stalls the whole subscription', async (lab) => {
    await lab.stream('CREATE PUBLICATION p FOR ALL TABLES');
    await lab.publisher('CREATE TABLE n (id int)', 'INSERT INTO n VALUES (1)', 'INSERT INTO t VALUES (1)');
    await lab.failsWith('relation "public.n" does not exist');
    expect(await lab.received()).toEqual([]);
    await lab.subscriber('CREATE TABLE n (id int)');
    await lab.caughtUp();
    expect([await lab.received(), await lab.received('n')]).toEqual([[1], []]);
  });

  claim(`▮${PUBLISH}`, 'refuses UPDATE and DELETE from the moment they are published', async (lab) => {
    await lab.publisher('CREATE TABLE k (id int)', 'CREATE PUBLICATION p FOR TABLE k');
    await expect(lab.publisher('DELETE FROM k')).rejects.toThrow('replica identity');
  });

  claim('▮ALTER PUBLICATION p ADD TABLE t', 'cannot repair or skip what a slot has yet to send', async (lab) => {
    await lab.slot(PUBLISH);
    await lab.publisher('INSERT INTO t VALUES (1)', 'ALTER PUBLICATION p DROP TABLE t', 'DELETE FROM t');
    expect(await lab.sent()).toBe('I');
  });

  claim('CREATE PUBLICATION p ▮FOR TABLE t', 'they stay in through a rename', async (lab) => {
    await lab.slot(PUBLISH);
    await lab.publisher('ALTER TABLE t RENAME TO u', 'INSERT INTO u VALUES (1)', 'DROP TABLE u');
    await lab.publisher('CREATE TABLE u (id int)', 'INSERT INTO u VALUES (2)');
    expect(await lab.sent()).toBe('I');
  });

  claim('CREATE PUBLICATION p FOR TABLE ▮ONLY t', 'and later ones are not', async (lab) => {
    await lab.publisher('CREATE TABLE early () INHERITS (t)', PARTITIONED, LEAF);
    await lab.slot(`${PUBLISH}, ONLY r`);
    await lab.publisher('CREATE TABLE late () INHERITS (t)', 'TRUNCATE late');
    await lab.publisher('INSERT INTO early VALUES (1)', 'INSERT INTO r VALUES (1)');
    expect(await lab.sent()).toBe('II');
  });

  const missing = version >= 18 ? ['skips it', 'skips the old name'] : ['does not help', 'fails on the old name'];
  const lacksPublication = (change: string[]) => async (lab: Experiment) => {
    await lab.slot(PUBLISH);
    await lab.publisher(change[0], 'INSERT INTO t VALUES (1)', change[1]);
    if (version >= 18) expect(await lab.sent()).toBe('');
    else await expect(lab.sent()).rejects.toThrow('publication "p" does not exist');
  };
  claim('▮DROP PUBLICATION p', missing[0], lacksPublication(['DROP PUBLICATION p', PUBLISH]));
  claim('ALTER PUBLICATION p ▮RENAME TO q', missing[1], lacksPublication(['ALTER PUBLICATION p RENAME TO q', PUBLISH]));

  claim(`${PUBLISH} WITH (▮publish = 'update')`, 'The initial copy ignores this option', async (lab) => {
    await lab.publisher('INSERT INTO t VALUES (1)');
    await lab.stream(`${PUBLISH} WITH (publish = 'update')`);
    expect(await lab.received()).toEqual([1]);
  });

  claim(
    `${PUBLISH} WITH (▮publish_via_partition_root)`,
    'a TRUNCATE of a single partition is not sent',
    async (lab) => {
      await lab.publisher(PARTITIONED, LEAF);
      await lab.slot('CREATE PUBLICATION p FOR TABLE r WITH (publish_via_partition_root)');
      await lab.publisher('TRUNCATE leaf', 'INSERT INTO leaf VALUES (1)', 'TRUNCATE r');
      expect(await lab.sent()).toBe('IT');
    },
  );

  claim('ALTER SUBSCRIPTION s ▮DROP PUBLICATION p', "still in the slot's backlog never arrive", async (lab) => {
    await lab.publisher('CREATE PUBLICATION q');
    await lab.stream(PUBLISH);
    await lab.subscriber('ALTER SUBSCRIPTION s ADD PUBLICATION q');
    await lab.disable();
    await lab.publisher('INSERT INTO t VALUES (1)');
    await lab.subscriber(
      'ALTER SUBSCRIPTION s DROP PUBLICATION p WITH (refresh = false)',
      'ALTER SUBSCRIPTION s ENABLE',
    );
    await lab.caughtUp();
    expect(await lab.received()).toEqual([]);
  });

  claim('ALTER SUBSCRIPTION s ▮REFRESH PUBLICATION', 'must be enabled, and this cannot run in a', async (lab) => {
    await lab.stream(PUBLISH);
    await expect(lab.subscriber('BEGIN; ALTER SUBSCRIPTION s REFRESH PUBLICATION')).rejects.toThrow('transaction');
    await lab.disable();
    await expect(lab.subscriber('ALTER SUBSCRIPTION s REFRESH PUBLICATION')).rejects.toThrow('disabled');
  });

  claim('ALTER SUBSCRIPTION s ▮RENAME TO z', 'The slot keeps its name', async (lab) => {
    await lab.stream(PUBLISH);
    await lab.subscriber('ALTER SUBSCRIPTION s RENAME TO z');
    const renamed = `SELECT slot_name FROM pg_stat_replication JOIN pg_replication_slots ON pid = active_pid
      WHERE application_name = 'z'`;
    await expect.poll(() => lab.publisher(renamed), { timeout: 60_000 }).toEqual([{ slot_name: 's' }]);
    await lab.subscriber('ALTER SUBSCRIPTION z RENAME TO s');
  });

  claim(`${SUBSCRIBE} WITH (▮connect = false)`, 'REFRESH PUBLICATION, or it applies nothing', async (lab) => {
    await lab.publisher(PUBLISH, "SELECT pg_create_logical_replication_slot('s', 'pgoutput')");
    await lab.subscriber(`BEGIN; ${lab.subscription('connect = false')}; COMMIT`, 'ALTER SUBSCRIPTION s ENABLE');
    await lab.publisher('INSERT INTO t VALUES (1)');
    await lab.caughtUp();
    expect(await lab.received()).toEqual([]);
  });

  claim(`${SUBSCRIBE} WITH (▮copy_data)`, 'rows that are already there collide', async (lab) => {
    await lab.publisher('INSERT INTO t VALUES (1)', PUBLISH);
    await lab.subscriber('INSERT INTO t VALUES (1)', lab.subscription());
    await lab.failsWith('duplicate key');
  });

  claim(`${SUBSCRIBE} WITH (▮binary)`, 'works as text, and stalls the subscription in binary', async (lab) => {
    await lab.subscriber('ALTER TABLE t ALTER id TYPE bigint');
    await lab.stream(PUBLISH, 'binary, copy_data = false');
    await lab.publisher('INSERT INTO t VALUES (1)');
    await lab.failsWith('insufficient data');
    await lab.subscriber('ALTER SUBSCRIPTION s SET (binary = false)');
    await lab.caughtUp();
    expect(await lab.received()).toEqual([1]);
  });

  claim('ALTER TABLE t REPLICA IDENTITY ▮USING INDEX i', 'not even the primary key steps in', async (lab) => {
    await lab.publisher('CREATE UNIQUE INDEX i ON t (id)', 'ALTER TABLE t REPLICA IDENTITY USING INDEX i', PUBLISH);
    await expect(lab.publisher('DROP INDEX i', 'DELETE FROM t')).rejects.toThrow('replica identity');
  });

  claim('ALTER TABLE t REPLICA IDENTITY ▮DEFAULT', 'A deferrable key does not count, and no unique', async (lab) => {
    await lab.publisher('CREATE TABLE k (a int PRIMARY KEY DEFERRABLE, b int NOT NULL UNIQUE)', `${PUBLISH}, k`);
    await expect(lab.publisher('DELETE FROM k')).rejects.toThrow('replica identity');
  });

  const highest = Math.min(version - 12, 4);
  claim(pgoutput('proto_version'), `This server speaks up to ${highest}`, async (lab) => {
    await lab.slot(PUBLISH);
    expect(await lab.sent({ proto_version: highest })).toBe('');
    await expect(lab.sent({ proto_version: highest + 1 })).rejects.toThrow('protocol');
  });

  claim(pgoutput('messages'), 'is sent even if its transaction rolls back', async (lab) => {
    await lab.slot('CREATE PUBLICATION p');
    await lab.publisher("BEGIN; SELECT pg_logical_emit_message(false, 'a', 'b'); ROLLBACK", 'INSERT INTO t VALUES (1)');
    expect([await lab.sent({ messages: 'on' }), await lab.sent()]).toEqual(['M', '']);
  });

  if (version < 15) return;
  const FILTERED = `${PUBLISH} WHERE (id > 0)`;
  const ON_WHERE = FILTERED.replace('WHERE', '▮WHERE');

  claim(ON_WHERE, 'If only the new row passes it is sent as an INSERT', async (lab) => {
    await lab.slot(`${FILTERED} WITH (publish = 'update, truncate')`);
    await lab.publisher('INSERT INTO t VALUES (0)', ...[1, 2, -1, -2].map((id) => `UPDATE t SET id = ${id}`));
    await lab.publisher('TRUNCATE t');
    expect(await lab.sent()).toBe('IUDT');
  });

  claim(ON_WHERE, 'or before it in a transaction that is streamed or prepared', async (lab) => {
    await lab.slot(`${PUBLISH} WHERE (1 / id > 0)`);
    await lab.publisher("BEGIN; INSERT INTO t VALUES (0); PREPARE TRANSACTION 'x'");
    expect(await lab.sent()).toBe('');
    await lab.publisher("ROLLBACK PREPARED 'x'");
    await lab.sent({ proto_version: 3, two_phase: 'on' });
    await lab.publisher("BEGIN; INSERT INTO t VALUES (0); PREPARE TRANSACTION 'y'");
    const failure = await lab.sent({ proto_version: 3, two_phase: 'on' }).catch(String);
    await lab.publisher("ROLLBACK PREPARED 'y'");
    expect(failure).toContain('division by zero');
  });

  claim(pgoutput('two_phase'), 'Asking once, even in a peek, turns two-phase decoding on', async (lab) => {
    await lab.slot(PUBLISH);
    await lab.sent({ proto_version: 3, two_phase: 'on' });
    expect(await lab.publisher('SELECT two_phase FROM pg_replication_slots')).toEqual([{ two_phase: true }]);
  });

  claim(
    'CREATE PUBLICATION p FOR ▮TABLES IN SCHEMA public',
    "overrides this publication's row filters",
    async (lab) => {
      await lab.slot(`${FILTERED}, TABLES IN SCHEMA public`);
      await lab.publisher('INSERT INTO t VALUES (0)');
      expect(await lab.sent()).toBe('I');
      await expect(lab.publisher('ALTER PUBLICATION p SET TABLE t (id), TABLES IN SCHEMA public')).rejects.toThrow(
        'list',
      );
    },
  );

  claim(`${PUBLISH} (▮id, note)`, 'REPLICA IDENTITY FULL allows no list at all', async (lab) => {
    await lab.publisher(`${PUBLISH} (id, note)`, 'DELETE FROM t', 'ALTER TABLE t REPLICA IDENTITY FULL');
    await expect(lab.publisher('DELETE FROM t')).rejects.toThrow('cannot delete');
  });

  claim('ALTER SUBSCRIPTION s ▮REFRESH PUBLICATION', 'copies nothing again after a change of filter', async (lab) => {
    await lab.publisher('INSERT INTO t VALUES (0), (1)');
    await lab.stream(FILTERED);
    await lab.publisher('ALTER PUBLICATION p SET TABLE t');
    await lab.subscriber('ALTER SUBSCRIPTION s REFRESH PUBLICATION');
    await lab.caughtUp();
    expect(await lab.received()).toEqual([1]);
  });

  const isEnabled = async (lab: Experiment) => (await lab.subscriber('SELECT subenabled FROM pg_subscription'))[0];
  claim(`${SUBSCRIBE} WITH (▮disable_on_error)`, "A walsender's error on a change counts too", async (lab) => {
    await lab.stream(`${PUBLISH} WHERE (1 / id > 0)`, 'disable_on_error');
    await lab.subscriber("ALTER SUBSCRIPTION s CONNECTION '" + lab.conninfo.replace('dbname=', 'dbname=no_') + "'");
    await lab.failsWith('could not connect to the publisher');
    await lab.subscriber(`ALTER SUBSCRIPTION s CONNECTION '${lab.conninfo}'`);
    await lab.caughtUp();
    await lab.publisher('INSERT INTO t VALUES (0)');
    await expect.poll(() => isEnabled(lab), { timeout: 60_000 }).toEqual({ subenabled: false });
  });

  claim(`${SUBSCRIBE} WITH (▮two_phase)`, 'a refresh needs `copy_data = false`', async (lab) => {
    await lab.stream(PUBLISH, 'two_phase');
    const state = () => lab.subscriber('SELECT subtwophasestate AS state FROM pg_subscription');
    await expect.poll(state, { timeout: 60_000 }).toEqual([{ state: 'e' }]);
    await expect(lab.subscriber('ALTER SUBSCRIPTION s REFRESH PUBLICATION')).rejects.toThrow('two_phase');
  });

  claim("ALTER SUBSCRIPTION s SKIP (▮lsn = '0/1')", 'Every change of that transaction is lost', async (lab) => {
    await lab.stream(PUBLISH);
    await lab.subscriber('INSERT INTO t VALUES (1)');
    await lab.publisher('INSERT INTO t VALUES (1), (2)', 'INSERT INTO t VALUES (3)');
    const [, lsn] = await lab.failsWith('finished at (\\w+/\\w+)');
    await lab.subscriber(`ALTER SUBSCRIPTION s SKIP (lsn = '${lsn}')`);
    await lab.caughtUp();
    expect(await lab.received()).toEqual([1, 3]);
  });

  if (version < 16) return;
  claim(pgoutput('origin'), 'changes that carry a replication origin are left out', async (lab) => {
    await lab.slot(PUBLISH);
    await lab.publisher("SELECT pg_replication_origin_create('o')");
    await lab.publisher("SELECT pg_replication_origin_session_setup('o'); INSERT INTO t VALUES (1)");
    expect([await lab.sent({ origin: 'none' }), await lab.sent({ origin: 'any' })]).toEqual(['', 'I']);
  });

  claim(pgoutput('streaming'), '`parallel` (from 16) needs 4', async (lab) => {
    await lab.slot(PUBLISH);
    await expect(lab.sent({ streaming: 'on' })).rejects.toThrow('need 2');
    await expect(lab.sent({ proto_version: 3, streaming: 'parallel' })).rejects.toThrow('need 4');
  });

  if (version < 18) return;
  claim(`${PUBLISH} WITH (▮publish_generated_columns = none)`, 'makes UPDATE and DELETE fail', async (lab) => {
    await lab.publisher('ALTER TABLE t ADD g int GENERATED ALWAYS AS (id) STORED, REPLICA IDENTITY FULL', PUBLISH);
    await expect(lab.publisher('DELETE FROM t')).rejects.toThrow('cannot delete');
    await lab.publisher('ALTER PUBLICATION p SET (publish_generated_columns = stored)', 'DELETE FROM t');
  });
});
