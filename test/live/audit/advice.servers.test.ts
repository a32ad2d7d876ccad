// Provokes each rule on servers beside a sound look-alike, and follows every fix under writes.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { isLossy, type Step } from '../../../server/src/changes/step';
import { type Audit, auditServers } from '../../../server/src/live/audit/audit';
import { liveScript } from '../../../server/src/live/report';
import { findDrift } from '../../../server/src/review/drift';
import type { Finding } from '../../../server/src/review/finding';
import { reviewFiles } from '../../../server/src/review/workspace';
import { CUTOVER_CHECKS, SERVER_CHECKS } from '../../../server/src/rules';
import { follow, type FollowOptions, followScript, neverFollowed } from '../../support/follow';
import { type Cluster, waitUntil } from '../../support/postgres';
import { testVersion } from '../../support/postgres-binaries';
import { onStage, type Servers, type Stage, startServers, stopServers } from '../../support/stage';
import { addMonitors, fixesOf, restart, stream, targetsOf } from './scene';
import { problemsOf } from './support';

const TABLE = 'CREATE TABLE t (id int PRIMARY KEY, note text)';
const PLAIN = stream(TABLE);
const RULES = SERVER_CHECKS.map(({ id }) => id);
const version = testVersion();

let servers: Servers;
let publishers: Cluster;
const offered: Step[] = [];
const provoked = new Set<string>();

beforeAll(async () => {
  servers = await startServers(version);
  ({ publishers } = servers);
  await addMonitors(servers);
  await restart(publishers, {
    max_prepared_transactions: 10,
    max_wal_size: '32MB',
    min_wal_size: '32MB',
    archive_mode: 'on',
    archive_command: 'true',
  });
  await restart(servers.subscribers, { max_prepared_transactions: 10 });
  await publishers.query('CREATE ROLE copier LOGIN REPLICATION');
});
afterAll(() => stopServers(servers));

function note(findings: readonly Finding[]): void {
  for (const finding of findings) {
    provoked.add(finding.rule);
    offered.push(...finding.fixes().flatMap(({ migration }) => migration ?? []));
  }
}

async function audit(stage: Stage, role = 'monitor'): Promise<Audit> {
  const audited = await auditServers(targetsOf(stage, role));
  expect([...audited.failures, ...audited.unchecked]).toEqual([]);
  note(audited.serverFindings);
  return audited;
}

/** A superuser and `pg_monitor` must be told the same. */
async function expectProblems(stage: Stage, rules: string[]): Promise<Audit> {
  expect(problemsOf(await audit(stage, 'postgres'))).toEqual(rules);
  const audited = await audit(stage);
  expect(problemsOf(audited)).toEqual(rules);
  return audited;
}

const messageOf = ({ findings }: Audit, rule: string) => findings.find((finding) => finding.rule === rule)!.message;
const run = (stage: Stage, node: string, sql: string) => stage.databases[node]!.session.query(sql);
const rowsOf = async (stage: Stage, sql: string) => (await run(stage, 'publisher', sql)).rows;

async function mend(
  stage: Stage,
  steps: readonly Step[] | undefined,
  options: FollowOptions = {},
  left: string[] = [],
) {
  await follow(stage.databases, steps!, options);
  expect(problemsOf(await audit(stage))).toEqual(left);
}

async function stop(stage: Stage, name = 's') {
  await stage.settle();
  await run(stage, 'subscriber', `ALTER SUBSCRIPTION ${name} DISABLE`);
  const idle = `SELECT FROM pg_replication_slots WHERE slot_name = '${name}' AND NOT active`;
  await waitUntil('the slot is idle', async () => (await rowsOf(stage, idle)).length);
}

async function writeSegments(count: number) {
  for (let at = 0; at < count; at++)
    await publishers.query(`SELECT pg_logical_emit_message(true, 'x', 'x'), pg_switch_wal()`);
}

async function setOnPublisher(name: string, value: string) {
  await publishers.query(`ALTER SYSTEM SET ${name} = '${value}'`);
  await publishers.query('SELECT pg_reload_conf()');
  await waitUntil(`${name} is set`, async () => (await publishers.query(`SHOW ${name}`))[0]![name] === value);
}

describe('slots', () => {
  const options = [...(version >= 15 ? ['two_phase'] : []), ...(version >= 17 ? ['failover'] : [])];
  const expectOptions = async (stage: Stage) => {
    const [slot] = await rowsOf(stage, 'SELECT * FROM pg_replication_slots');
    expect(options.filter((option) => slot[option])).toEqual(options);
  };

  test('a disabled subscription is enabled, and a stray slot is dropped only as the second choice', () =>
    onStage(servers, PLAIN, async (stage) => {
      await stop(stage);
      await followScript(stage.databases, liveScript(await expectProblems(stage, ['slot-inactive'])));
      await setOnPublisher('max_slot_wal_keep_size', '-1');
      await run(stage, 'publisher', `SELECT pg_create_logical_replication_slot('stray', 'pgoutput')`);
      const [start, drop] = fixesOf(await audit(stage), 'slot-inactive').map(({ migration }) => migration!);
      expect([start!.some(isLossy), drop!.some(isLossy)]).toEqual([false, true]);
      await mend(stage, [...start!, ...drop!]);
    }));

  test.each([[''], [options.join(', ')]])('a missing slot (%s) is replaced, and the rows of the gap arrive', (given) =>
    onStage(servers, stream(TABLE, { options: given }), async (stage) => {
      await stop(stage);
      await run(stage, 'publisher', `SELECT pg_drop_replication_slot('s')`);
      await run(stage, 'publisher', `INSERT INTO t VALUES (1, 'in the gap')`);
      await run(stage, 'subscriber', 'ALTER SUBSCRIPTION s ENABLE');
      const audited = await audit(stage);
      expect(problemsOf(audited)).toEqual(['slot-missing']);
      await mend(stage, fixesOf(audited, 'slot-missing')[0]!.migration, { startsBroken: true });
      if (given) await expectOptions(stage);
    }),
  );

  test('a subscription that never had a slot gets one with its options, and its tables', () =>
    onStage(
      servers,
      `${stream(TABLE, { options: ['connect = false', ...options].join(', ') })} ALTER SUBSCRIPTION s ENABLE`,
      async (stage) => {
        await mend(stage, fixesOf(await audit(stage), 'slot-missing')[0]!.migration, { startsBroken: true });
        await expectOptions(stage);
      },
    ));

  test('a slot near the limit gets more room, and a lost one has its split copied again', async () => {
    const half = (name: string, bit: number) =>
      version >= 15
        ? `CREATE PUBLICATION ${name} FOR TABLE t WHERE ((id & 1) = ${bit});`
        : `CREATE PUBLICATION ${name}${bit ? '' : ' FOR TABLE t'};`;
    const subscribe = (name: string) => `CREATE SUBSCRIPTION ${name} CONNECTION 'host=publisher' PUBLICATION ${name};`;
    const script = `${TABLE}; ${half('s', 0)} ${half('odd', 1)} INSERT INTO t VALUES (1), (2);
-- replint-node subscriber
${TABLE}; ${subscribe('s')} ${subscribe('odd')}`;
    await onStage(servers, script, async (stage) => {
      const rulesOf = ({ serverFindings }: Audit) => problemsOf({ findings: serverFindings });
      await stop(stage);
      await setOnPublisher('max_slot_wal_keep_size', '1GB');
      await writeSegments(4);
      await setOnPublisher('max_slot_wal_keep_size', '32MB');
      await publishers.query('CHECKPOINT');
      const lost = await audit(stage);
      expect(rulesOf(lost)).toContain('slot-lost');
      await setOnPublisher('max_slot_wal_keep_size', '1GB');
      const steps = lost.findings.find(({ rule }) => rule === 'slot-lost')!.fixes()[0]!.migration!;
      await follow(stage.databases, steps, { startsBroken: true });
      expect(rulesOf(await audit(stage))).toEqual([]);

      // No checkpoint comes while the limit is low.
      await setOnPublisher('max_wal_size', '1GB');
      await stop(stage);
      await writeSegments(3);
      await setOnPublisher('max_slot_wal_keep_size', '32MB');
      const low = await audit(stage);
      expect(rulesOf(low)).toContain('wal-retention-low');
      expect(low.wal!.headroomBytes).toBeLessThan(8 * 1024 ** 2);
      await followScript(stage.databases, liveScript({ ...low, findings: low.serverFindings }));
      expect(rulesOf(await audit(stage))).toEqual([]);
      await setOnPublisher('max_wal_size', '32MB');
    });
  });
});

describe('wal-held', () => {
  const followAll = async (stage: Stage, fixes: readonly { migration?: readonly Step[] }[]) =>
    mend(
      stage,
      fixes.flatMap(({ migration }) => migration!),
    );

  test('a dead physical slot, and not one that was never used', () =>
    onStage(servers, PLAIN, async (stage) => {
      await publishers.query(`SELECT pg_create_physical_replication_slot('unused')`);
      await expectProblems(stage, []);
      await publishers.query(
        `SELECT pg_drop_replication_slot('unused'), pg_create_physical_replication_slot('dead', true)`,
      );
      const audited = await expectProblems(stage, ['wal-held']);
      expect(messageOf(audited, 'wal-held')).toMatch(/^Physical slot dead holds .* pg_wal has \d+ MB\.$/);
      const fixes = fixesOf(audited, 'wal-held');
      expect(fixes[0]!.migration!.some(isLossy)).toBe(false);
      await followAll(stage, fixes);
    }));

  test('a failing archiver, until it works again', () =>
    onStage(servers, PLAIN, async (stage) => {
      await setOnPublisher('archive_command', 'false');
      await writeSegments(1);
      const isFailing = async () =>
        (
          await rowsOf(
            stage,
            "SELECT FROM pg_stat_archiver WHERE last_failed_time > coalesce(last_archived_time, now() - interval '1 h')",
          )
        ).length;
      await waitUntil('archiving fails', isFailing);
      expect(messageOf(await expectProblems(stage, ['wal-held']), 'wal-held')).toContain('archiving fails');
      await setOnPublisher('archive_command', 'true');
      await writeSegments(1);
      await waitUntil('archiving works', async () => !(await isFailing()));
      await expectProblems(stage, []);
    }));

  test.each([
    ['an open transaction', 'SELECT 1', ['End its session', 'Wait for the transaction to end']],
    ['a prepared one', `PREPARE TRANSACTION 'late'`, ['Ask its coordinator', 'Commit it']],
    ['another prepared one', `PREPARE TRANSACTION 'late'`, ['Roll it back']],
  ])('%s, once it holds more than max_wal_size', (_, end, titles) =>
    onStage(servers, PLAIN, async (stage) => {
      await stage.settle();
      const holder = await publishers.connect(stage.databases.publisher!.database);
      const { pid } = (await holder.query('SELECT pg_backend_pid() AS pid')).rows[0];
      await holder.query(`BEGIN; INSERT INTO t VALUES (1); SELECT pg_sleep(0.6); ${end}`);
      expect(problemsOf(await audit(stage))).toEqual([]);
      await writeSegments(3);
      await stage.settle();
      const audited = await waitUntil('the holder is named', async () => {
        const each = await audit(stage);
        return problemsOf(each).length > 0 && each;
      });
      expect(messageOf(audited as Audit, 'wal-held')).toContain(
        end === 'SELECT 1' ? `pid ${pid} holds` : `'late' holds`,
      );
      const fixes = fixesOf(audited as Audit, 'wal-held');
      await followAll(
        stage,
        titles.map((title) => fixes.find((fix) => fix.title === title)!),
      );
      await holder.end();
    }),
  );
});

describe('subscription-failing', () => {
  test('a key conflict, and not its old count', () =>
    onStage(servers, PLAIN, async (stage) => {
      await stage.settle();
      await run(stage, 'subscriber', 'INSERT INTO t VALUES (1)');
      await run(stage, 'publisher', 'INSERT INTO t VALUES (1)');
      await stage.settle();
      const audited = await expectProblems(stage, ['subscription-failing']);
      if (version >= 18) expect(messageOf(audited, 'subscription-failing')).toMatch(/^A key conflict/);
      await run(stage, 'subscriber', 'DELETE FROM t');
      await waitUntil('the row arrives', async () => (await run(stage, 'subscriber', 'SELECT FROM t')).rowCount);
      await expectProblems(stage, []);
    }));

  test('a copy that fails', () =>
    onStage(servers, stream(`${TABLE}; INSERT INTO t VALUES (1)`), async (stage) => {
      await stage.settle();
      const counted = "SELECT FROM pg_stat_user_tables WHERE relname = 't' AND n_live_tup > 0";
      await waitUntil('the row is counted', async () => (await run(stage, 'subscriber', counted)).rowCount);
      const audited = await expectProblems(stage, ['copy-into-filled-table', 'subscription-failing']);
      expect(messageOf(audited, 'subscription-failing')).toContain('to copy public.t');
      await mend(stage, fixesOf(audited, 'copy-into-filled-table')[0]!.migration, { startsBroken: true });
    }));

  test('a publisher that refuses it, seen from the subscriber alone', () =>
    onStage(servers, PLAIN, async (stage) => {
      await stop(stage);
      await run(
        stage,
        'subscriber',
        `ALTER SUBSCRIPTION s CONNECTION '${publishers.conninfo('absent')}'; ALTER SUBSCRIPTION s ENABLE`,
      );
      const audited = await auditServers({ subscriber: targetsOf(stage, 'monitor').subscriber });
      expect(messageOf(audited, 'subscription-failing')).toContain('cannot reach its publisher');
    }));

  test('a missing enum label or partition comes before the failure that it causes', () => {
    const tables = `CREATE TYPE mood AS ENUM ('sad'); CREATE TABLE t (id int PRIMARY KEY, mood mood);
      CREATE TABLE parted (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (9)`;
    return onStage(
      servers,
      stream(tables, { published: 'ALL TABLES WITH (publish_via_partition_root)' }),
      async (stage) => {
        await stage.settle();
        await expectProblems(stage, []);
        await stage.apply(
          `ALTER TYPE mood ADD VALUE 'glad'; CREATE TABLE high PARTITION OF parted FOR VALUES FROM (9) TO (99); INSERT INTO t VALUES (1, 'glad')`,
        );
        await stage.settle();
        const { findings } = await audit(stage);
        expect(findings.slice(0, 3).map(({ rule }) => rule)).toEqual([
          'subscriber-rejects-rows',
          'subscriber-rejects-rows',
          'subscription-failing',
        ]);
      },
    );
  });
});

describe('the role that copies', () => {
  /** The stage would put its own role into the connection string. */
  async function subscribeAsCopier(stage: Stage, options = '') {
    const conninfo = publishers.conninfo(stage.databases.publisher!.database).replace('user=postgres', 'user=copier');
    await run(stage, 'subscriber', `CREATE SUBSCRIPTION s CONNECTION '${conninfo}' PUBLICATION p ${options}`);
    await stage.settle();
  }
  const onTables = (tables: string, onPublisher: string, work: (stage: Stage) => Promise<void>) =>
    onStage(
      servers,
      `${tables}; CREATE PUBLICATION p FOR ALL TABLES; ${onPublisher};\n-- replint-node subscriber\n${tables}`,
      work,
    );

  test('may not read a table or use its schema', () =>
    onTables(
      `CREATE SCHEMA app; CREATE TABLE app.t (id int PRIMARY KEY); ${TABLE}`,
      'GRANT SELECT ON t TO copier',
      async (stage) => {
        await subscribeAsCopier(stage);
        const audited = await expectProblems(stage, ['copy-not-permitted']);
        await mend(stage, fixesOf(audited, 'copy-not-permitted')[0]!.migration, { startsBroken: true });
        await run(stage, 'publisher', 'REVOKE SELECT ON t FROM copier');
        expect(problemsOf(await audit(stage))).toEqual([]);
      },
    ));

  const HIDING = `INSERT INTO t VALUES (1, 'seen'), (2, NULL); GRANT SELECT ON t TO copier;
    ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY some_rows ON t USING (id = 1)`;
  const RESTRICTING = `${HIDING}; CREATE POLICY every ON t USING (true); CREATE POLICY few ON t AS RESTRICTIVE USING (id = 1)`;

  test.each([
    ['a policy, mended in a pause', HIDING, 0],
    ['a restrictive policy, mended by a new copy', RESTRICTING, 1],
  ])('is shown only some rows by %s', (_, setup, choice) =>
    onTables(TABLE, setup, async (stage) => {
      await subscribeAsCopier(stage);
      expect((await run(stage, 'subscriber', 'SELECT FROM t')).rowCount).toBe(1);
      const fixes = fixesOf(await expectProblems(stage, ['row-security-hides-rows']), 'row-security-hides-rows');
      expect(fixes[0]!.migration!.some(isLossy)).toBe(false);
      await mend(stage, fixes[choice]!.migration, { startsBroken: choice === 1 });
      await publishers.query('ALTER ROLE copier NOBYPASSRLS');
    }),
  );

  test('is shown every row as the owner, by a policy for all, or needs none', () =>
    onTables(TABLE, HIDING, async (stage) => {
      await subscribeAsCopier(stage);
      const problemsAfter = async (sql: string) => (await run(stage, 'publisher', sql), problemsOf(await audit(stage)));
      const { database } = stage.databases.publisher!;
      expect(await problemsAfter('ALTER TABLE t OWNER TO copier')).toEqual([]);
      expect(await problemsAfter('ALTER TABLE t FORCE ROW LEVEL SECURITY')).toEqual(['row-security-hides-rows']);
      expect(await problemsAfter('CREATE POLICY others ON t TO monitor USING (true)')).toEqual([
        'row-security-hides-rows',
      ]);
      expect(await problemsAfter('ALTER POLICY others ON t TO PUBLIC')).toEqual([]);
      expect(
        await problemsAfter(
          `DROP POLICY others ON t; ALTER ROLE copier IN DATABASE ${database} SET row_security = off`,
        ),
      ).toEqual([]);
      await run(stage, 'subscriber', 'DROP SUBSCRIPTION s');
      await subscribeAsCopier(stage, 'WITH (copy_data = false)');
      expect(await problemsAfter(`ALTER ROLE copier IN DATABASE ${database} RESET ALL`)).toEqual([]);
    }));
});

test('the steps that record drift change nothing on a running stream', () =>
  onStage(
    servers,
    stream(`${TABLE}; CREATE TABLE u (id int PRIMARY KEY)`, { published: 'TABLE t, u', options: 'binary' }),
    async (stage) => {
      const files = {
        '/db/setup.sql': stream(`${TABLE}; CREATE TABLE u (id int PRIMARY KEY)`, { published: 'TABLE t' }),
      };
      await run(stage, 'publisher', 'ALTER TABLE u REPLICA IDENTITY FULL');
      await stage.settle();
      const audited = await audit(stage);
      const { findings } = findDrift(audited.databases, reviewFiles(files, { pgVersion: version }));
      expect(findings).toHaveLength(3);
      note(findings);
      await followScript(stage.databases, liveScript({ ...audited, findings }));
    },
  ));

test('a query that the server refuses costs only its own evidence, and is named', () =>
  onStage(servers, PLAIN, async (stage) => {
    await stop(stage);
    await run(
      stage,
      'publisher',
      'REVOKE EXECUTE ON FUNCTION pg_current_wal_lsn() FROM PUBLIC; CREATE TABLE keyless (n int)',
    );
    const audited = await auditServers(targetsOf(stage, 'monitor'));
    expect(problemsOf(audited)).toEqual(expect.arrayContaining(['identity-missing', 'slot-inactive']));
    expect(audited.unchecked).toEqual([
      expect.stringMatching(/^Not checked: the WAL that slots keep.*permission denied/),
    ]);
    await run(stage, 'subscriber', 'REVOKE SELECT ON pg_subscription FROM PUBLIC');
    const blind = await auditServers(targetsOf(stage, 'monitor'));
    expect(blind.notice).toBeUndefined();
    expect(blind.unchecked.join()).toContain('Not checked: subscriptions');
  }));

test.runIf(version >= 17)('beside the slot of a standby, a slot is made a failover slot', () =>
  onStage(servers, PLAIN, async (stage) => {
    const isNoted = async () => (await audit(stage)).findings.some(({ rule }) => rule === 'slot-not-failover');
    await stage.settle();
    expect(await isNoted()).toBe(false);
    await publishers.query(`SELECT pg_create_physical_replication_slot('standby')`);
    await mend(stage, fixesOf(await audit(stage), 'slot-not-failover')[0]!.migration);
    expect(await isNoted()).toBe(false);
    await publishers.query(`SELECT pg_drop_replication_slot('standby')`);
  }),
);

test('origins that exist and were never used take no room', () =>
  onStage(servers, PLAIN, async (stage) => {
    await run(
      stage,
      'subscriber',
      `SELECT pg_replication_origin_create('idle_' || n) FROM generate_series(1, 100) AS n`,
    );
    await stage.settle();
    await expectProblems(stage, []);
  }));

test('limits that are used up are raised, standbys first, and hold after the restart', async () => {
  const { subscribers } = servers;
  const [source, copy] = [await publishers.createDatabase(), await subscribers.createDatabase()];
  const nodes = {
    publisher: { cluster: publishers, database: source },
    subscriber: { cluster: subscribers, database: copy },
  };
  const auditNodes = async () => {
    const audited = await auditServers({
      publisher: { text: publishers.url(source) },
      subscriber: { text: subscribers.url(copy) },
    });
    note(audited.serverFindings);
    return audited;
  };
  await publishers.query(`${TABLE}; CREATE PUBLICATION p FOR TABLE t`, source);
  await subscribers.query(TABLE, copy);
  await subscribers.query(`CREATE SUBSCRIPTION s CONNECTION '${publishers.conninfo(source)}' PUBLICATION p`, copy);
  await follow(nodes, []);
  await restart(subscribers, { max_worker_processes: 2 });
  await restart(publishers, { max_replication_slots: 1, max_wal_senders: 1 });
  await follow(nodes, [], { startsBroken: true });

  const full = await auditNodes();
  expect(problemsOf(full)).toEqual(['no-free-slots', 'no-free-walsenders', 'no-free-workers']);
  for (const rule of ['no-free-walsenders', 'no-free-workers'])
    expect(fixesOf(full, rule)[0]!.migration![0]!.why).toContain('Standbys first');
  const { output } = await followScript(nodes, liveScript(full));
  expect(output).toContain('Now restart the subscriber, after its standbys');
  await Promise.all([restart(publishers), restart(subscribers)]);
  await follow(nodes, [], { startsBroken: true });
  expect(problemsOf(await auditNodes())).toEqual([]);

  await restart(subscribers, { wal_level: 'replica' });
  note((await auditServers({ publisher: { text: subscribers.url() } })).serverFindings);
});

test('every rule was provoked, and all the SQL that one offered has been followed', () => {
  // Those of an upgrade have their own tests, and no SQL in an audit.
  const elsewhere = [
    ...CUTOVER_CHECKS.map(({ id }) => id),
    'sequence-not-replicated',
    ...(version < 17 ? ['slot-not-failover'] : []),
  ];
  expect(RULES.filter((rule) => !provoked.has(rule) && !elsewhere.includes(rule))).toEqual([]);
  expect(neverFollowed(offered)).toEqual([]);
});
