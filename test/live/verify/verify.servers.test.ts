import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { liveScript } from '../../../server/src/live/report';
import { fixSteps } from '../../../server/src/review/fix-steps';
import { CLI, runCli } from '../../support/cli';
import { follow, followScript, neverFollowed } from '../../support/follow';
import { waitUntil } from '../../support/postgres';
import { versionWithFilters } from '../../support/postgres-binaries';
import { printedCommands, underWrites } from '../../support/printed-commands';
import { runPsqlScript } from '../../support/psql';
import { type Servers, type Stage, startServers, stopServers } from '../../support/stage';
import {
  EVERY_TYPE,
  LOOKALIKES,
  onCopy,
  onSubscriber,
  resultsOf,
  stream,
  SWAP_LOOKALIKES,
  urlsOf,
  verify,
} from './stage';

let servers: Servers;
beforeAll(async () => {
  servers = await startServers(versionWithFilters());
  return () => stopServers(servers);
});

const KEYED = 'CREATE TABLE t (id int PRIMARY KEY, note text)';
const fill = (rows: number, table = 't') =>
  `INSERT INTO ${table} SELECT n, 'secret ' || n FROM generate_series(1, ${rows}) n`;
const PLAIN = stream({ tables: KEYED, rows: fill(300) });
const DAMAGE = `DELETE FROM t WHERE id IN (9, 10, 200); INSERT INTO t VALUES (-1, 'secret');
  UPDATE t SET note = NULL WHERE id IN (7, 250)`;

const flagsOf = (stage: Stage) => Object.entries(urlsOf(stage)).flatMap(([side, url]) => [`--${side}`, url]);

describe('no difference', () => {
  test('is made by settings, column order or own columns, while every type shows its smallest change', async () => {
    await onCopy(servers, EVERY_TYPE, async (stage) => {
      const settings = [
        "TimeZone = 'Asia/Kolkata'",
        'extra_float_digits = -5',
        "DateStyle = 'SQL, DMY'",
        'IntervalStyle = iso_8601',
        'bytea_output = escape',
      ];
      for (const setting of settings)
        await onSubscriber(stage, `ALTER DATABASE ${stage.databases.subscriber!.database} SET ${setting}`);
      expect(resultsOf(await verify(stage))).toEqual({ t: 'equal' });
      await onSubscriber(stage, SWAP_LOOKALIKES);
      const found = await verify(stage);
      expect(resultsOf(found)).toEqual({ t: [0, 0, LOOKALIKES.length] });

      const own = async () => (await stage.databases.subscriber!.session.query('SELECT own FROM t ORDER BY id')).rows;
      const before = await own();
      expect(await runPsqlScript(servers.publishers, liveScript(found), urlsOf(stage), '\n\n')).toMatchObject({
        status: 0,
      });
      expect([resultsOf(await verify(stage)), await own()]).toEqual([{ t: 'equal' }, before]);
    });
  });

  test('is made by filters, column lists, a split, roots, children, generated columns or wider types', async () => {
    const shared = `${KEYED}; CREATE TABLE split (id int PRIMARY KEY, note text);
      CREATE TABLE parent (id int PRIMARY KEY, note text); CREATE TABLE child () INHERITS (parent);
      CREATE TABLE made (id int PRIMARY KEY, note text, twice int GENERATED ALWAYS AS (id * 2) STORED)`;
    const script = `${shared};
      CREATE TABLE root (id int PRIMARY KEY, note text) PARTITION BY HASH (id);
      CREATE TABLE even PARTITION OF root FOR VALUES WITH (MODULUS 2, REMAINDER 0);
      CREATE TABLE odd PARTITION OF root FOR VALUES WITH (MODULUS 2, REMAINDER 1);
      CREATE TABLE wide (id int PRIMARY KEY, a varchar(9), b numeric(4, 1), c json, d timestamp, e float4, f inet, g boolean);
      ${['t', 'split', 'parent', 'child', 'made', 'root'].map((table) => fill(50, table)).join(';')};
      INSERT INTO wide VALUES (1, 'a', 1.5, '{"b":1,  "a":2}', '2024-03-01 12:00', 0.1, '10.0.0.1', true), (2, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
      CREATE PUBLICATION p FOR TABLE t (id) WHERE (id > 40), split WHERE (id % 2 = 0), ONLY parent, made, root WHERE (id <> 3), wide
        WITH (publish_via_partition_root);
      CREATE PUBLICATION q FOR TABLE split WHERE (id % 2 = 1);
-- replint-node subscriber
      ${shared.replace('id * 2', 'id * 3')}; CREATE TABLE root (id int PRIMARY KEY, note text);
      CREATE TABLE wide (id bigint PRIMARY KEY, a text, b numeric(9, 3), c jsonb, d timestamptz, e float8, f text, g text);
      INSERT INTO child VALUES (1, 'own');
      DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET TimeZone = ''Asia/Kolkata''', current_database()); END $$;
      CREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION p;
      CREATE SUBSCRIPTION s2 CONNECTION 'host=publisher' PUBLICATION q;`;
    await onCopy(servers, script, async (stage) => {
      const { summary, findings, failures, unchecked } = await verify(stage);
      expect([findings, failures, unchecked]).toEqual([[], [], []]);
      expect(summary).toEqual(
        Object.entries({ made: 50, parent: 50, root: 49, split: 50, t: 10, wide: 2 }).map(
          ([name, rows]) => `public.${name}: equal, ${rows} rows`,
        ),
      );
      await onSubscriber(
        stage,
        "INSERT INTO t VALUES (1); DELETE FROM split WHERE id < 3; UPDATE wide SET d = d + '1 hour'",
      );
      expect(resultsOf(await verify(stage, { tables: ['t', 'public.spl*', 'wide'] }))).toEqual({
        split: [2, 0, 0],
        t: [0, 1, 0],
        wide: [0, 0, 1],
      });
    });
  });

  test('is made by actions that are not published, or by the rows of another publisher', async () => {
    const script = `${stream({ tables: `${KEYED}; CREATE TABLE shared (LIKE t INCLUDING ALL)`, rows: `${fill(9)}; ${fill(9, 'shared')}`, published: "TABLE t WITH (publish = 'insert')" })}
-- replint-node publisher
      CREATE PUBLICATION whole FOR TABLE shared;
-- replint-node publisher2
      CREATE TABLE shared (id int PRIMARY KEY, note text); INSERT INTO shared VALUES (100); CREATE PUBLICATION whole FOR TABLE shared;
-- replint-node subscriber
      CREATE SUBSCRIPTION first CONNECTION 'host=publisher' PUBLICATION whole;
      CREATE SUBSCRIPTION second CONNECTION 'host=publisher2' PUBLICATION whole;`;
    await onCopy(servers, script, async (stage) => {
      await stage.apply("DELETE FROM t WHERE id = 1; UPDATE t SET note = '' WHERE id = 2");
      const { summary, unchecked } = await verify(stage);
      expect(summary).toEqual([
        'public.shared: equal, 9 rows (1 extra row left out, as second also fills the table)',
        'public.t: equal, 8 rows (1 extra row left out, as DELETE is not published; 1 changed row left out, as UPDATE is not published)',
      ]);
      expect(unchecked).toEqual([expect.stringContaining('what second carries')]);

      await onSubscriber(stage, "DELETE FROM t WHERE id = 5; UPDATE shared SET note = '' WHERE id = 5");
      const found = await verify(stage);
      expect(resultsOf(found)).toEqual({ shared: [0, 0, 1], t: [1, 0, 0] });
      await runPsqlScript(servers.publishers, liveScript(found), urlsOf(stage), '\n'.repeat(4));
      expect((await verify(stage)).summary).toEqual(summary);
    });
  });
});

test('any damage is counted exactly, whether the key is sorted alike, is not, or is lacking', async () => {
  const tables = `CREATE TABLE sorted (a text, id int, note text, PRIMARY KEY (a, id));
    CREATE TABLE unsorted (a text COLLATE "C", id int, note text, PRIMARY KEY (id, a));
    CREATE TABLE keyless (a text, id int, note text); ALTER TABLE keyless REPLICA IDENTITY FULL`;
  const names = ['keyless', 'sorted', 'unsorted'];
  const rows = (table: string) => `INSERT INTO ${table} SELECT 'k''' || n % 3, n, 'x' FROM generate_series(1, 12000) n`;
  const script = stream({ tables, rows: names.map(rows).join(';'), copies: tables.replace('(id, a)', '(a, id)') });
  const stretch = fc.tuple(fc.integer({ min: 1, max: 12_000 }), fc.oneof(fc.nat(3), fc.nat(6000)));
  await onCopy(servers, script, async (stage) => {
    const { session } = stage.databases.subscriber!;
    const property = fc.asyncProperty(stretch, stretch, stretch, async (...stretches) => {
      const [gone, added, altered] = stretches.map(([first, count]) => `id >= ${first} AND id < ${first + count}`);
      const expected: Record<string, string | number[]> = {};
      for (const name of names) {
        await session.query(`TRUNCATE ${name}; ${rows(name)}`);
        const count = async (sql: string) => (await session.query(sql)).rowCount!;
        const missing = await count(`DELETE FROM ${name} WHERE ${gone}`);
        const changed = await count(`UPDATE ${name} SET note = 'y' WHERE ${altered}`);
        const extra = await count(`INSERT INTO ${name} SELECT a, -id, note FROM ${name} WHERE ${added}`);
        const counts = name === 'keyless' ? [missing + changed, extra + changed, 0] : [missing, extra, changed];
        expected[name] = missing + changed + extra === 0 ? 'equal' : counts;
      }
      expect(resultsOf(await verify(stage))).toEqual(expected);
    });
    await fc.assert(property, { numRuns: 2, endOnFailure: true });
  });
});

test('a lost duplicate counts, and so do two rows that swapped a value', async () => {
  const script = stream({
    tables: `${KEYED}; CREATE TABLE twins (note text); ALTER TABLE twins REPLICA IDENTITY FULL`,
    rows: `${fill(2)}; INSERT INTO twins VALUES ('a'), ('a'), ('a'), ('b'), (NULL)`,
  });
  await onCopy(servers, script, async (stage) => {
    await onSubscriber(
      stage,
      "UPDATE t SET note = 'secret ' || 3 - id; UPDATE twins SET note = NULL WHERE ctid < '(0,3)'",
    );
    expect(resultsOf(await verify(stage))).toEqual({ t: [0, 0, 2], twins: [2, 2, 0] });
  });
});

describe('while the application writes', () => {
  const tables = `${KEYED}; CREATE TABLE counter (id int PRIMARY KEY, hits int, name text);
    CREATE TABLE keyless (id int, note text); ALTER TABLE keyless REPLICA IDENTITY FULL`;
  const script = stream({
    tables,
    rows: `${fill(300)}; ${fill(300, 'keyless')}; INSERT INTO counter SELECT generate_series(1, 3), 0, 'a'`,
  });

  test('lag is no difference, and a row that never stands still hides none', async () => {
    await onCopy(servers, script, async (stage) => {
      const { cluster, database } = stage.databases.publisher!;
      const hammer = await cluster.connect(database);
      const hammering = hammer
        .query(`DO $$ BEGIN LOOP UPDATE counter SET hits = hits + 1; COMMIT; PERFORM pg_sleep(0.002); END LOOP; END $$`)
        .catch((error) => error.code);
      const work = async () => {
        await onSubscriber(stage, 'ALTER SUBSCRIPTION s DISABLE');
        await stage.apply("UPDATE t SET note = 'late'; DELETE FROM keyless WHERE id < 9");
        const verifying = verify(stage);
        const isWaiting = "SELECT FROM pg_stat_activity WHERE application_name = 'replint' AND query ~ 'writerDelayMs'";
        await waitUntil('it waits for the stream', async () => (await cluster.query(isWaiting)).length > 0);
        await onSubscriber(stage, 'ALTER SUBSCRIPTION s ENABLE');
        expect(resultsOf(await verifying)).toEqual({ counter: 'equal', keyless: 'equal', t: 'equal' });

        await onSubscriber(stage, "DELETE FROM counter WHERE id = 1; UPDATE counter SET name = 'b' WHERE id = 2");
        expect(resultsOf(await verify(stage, { tables: ['counter'] }))).toEqual({ counter: [1, 0, 0] });
      };
      await underWrites(stage.databases, work, { ignoreTables: ['counter'] }).finally(() =>
        cluster.query("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE query ~ '^DO .* hits'"),
      );
      expect(await hammering).toBe('57014');
      await hammer.end();
    });
  });

  test('the steps mend every table, fire no trigger or cascade, and hold no value', async () => {
    await onCopy(servers, script, async (stage) => {
      await onSubscriber(
        stage,
        `${DAMAGE}; DELETE FROM counter WHERE id = 2; INSERT INTO keyless SELECT * FROM keyless LIMIT 30; DELETE FROM keyless WHERE id > 290;
        CREATE TABLE own (id int REFERENCES t ON DELETE CASCADE); INSERT INTO own VALUES (250)`,
      );
      const steps = fixSteps((await verify(stage)).findings);
      expect(JSON.stringify(steps)).not.toContain('secret');
      expect(steps.filter(({ why }) => why.startsWith('Destroys data:'))).toHaveLength(2);
      await follow(stage.databases, steps, { lagging: true });
      expect(resultsOf(await verify(stage))).toEqual({ counter: 'equal', keyless: 'equal', t: 'equal' });
      expect((await stage.databases.subscriber!.session.query('TABLE own')).rowCount).toBe(1);
      expect(neverFollowed(steps)).toEqual([]);
    });
  });

  test('of a large table, the steps move only the rows that differ', async () => {
    const large = `${KEYED}; CREATE TABLE log (id int, note text)`;
    const rows = `${fill(50_100)}; ${fill(50_100, 'log')}; CREATE PUBLICATION logs FOR TABLE log WITH (publish = 'insert')`;
    await onCopy(
      servers,
      stream({ tables: large, rows, published: 'TABLE t' }).replace(/p;$/, 'p, logs;'),
      async (stage) => {
        await onSubscriber(stage, `${DAMAGE}; DELETE FROM log WHERE id IN (5, 50000)`);
        const { output } = await followScript(stage.databases, liveScript(await verify(stage)));
        expect(
          output
            .match(/^COPY \d+/gm)!
            .map((line) => Number(line.slice(5)))
            .filter((count) => count > 7),
        ).toEqual([]);
      },
    );
  });
});

describe('a table that was not read whole is not called equal', () => {
  beforeAll(async () => {
    for (const cluster of Object.values(servers)) await cluster.query('CREATE ROLE reader LOGIN');
  });
  const both = (sql: string) => `${sql};\n-- replint-node subscriber\n${sql};`;
  const GRANT = both('GRANT SELECT ON t TO reader');

  test.for([
    ['a missing privilege', 'GRANT SELECT ON t TO reader', 'the subscriber could not read it whole: permission denied'],
    [
      'row security',
      GRANT + both('ALTER TABLE t ENABLE ROW LEVEL SECURITY').replace(/^/, '\n-- replint-node publisher\n'),
      'row-level security',
    ],
    ['a lock', `${GRANT} BEGIN; LOCK t`, 'lock timeout'],
    ['a missing column', `${GRANT} ALTER TABLE t DROP note`, "the subscriber's table lacks note"],
    ['a value that does not fit', `${GRANT} ALTER TABLE t ALTER note TYPE int USING 0`, 'SQLSTATE 22P02'],
    [
      'a stalled stream',
      `${GRANT} ALTER TABLE t ADD CHECK (id > 0);\n-- replint-node publisher\nINSERT INTO t VALUES (0)`,
      'disagree on 1 row, which may be lag: s is behind',
    ],
  ] as const)('%s', async ([, obstacle, reason]) => {
    await onCopy(servers, PLAIN, async (stage) => {
      await stage.apply(obstacle);
      const found = await verify(stage, { timeoutSeconds: 2 }, 'reader');
      expect([resultsOf(found), found.findings]).toEqual([{ t: 'unverified' }, []]);
      expect(found.failures).toEqual([{ path: 'public.t', message: expect.stringContaining(reason) }]);
      expect(found.failures[0]!.message).not.toContain('secret');
    });
  });
});

describe('replint verify', () => {
  test('names counts and first keys, shows values only on request, and runs as docs/verify.md says', async () => {
    await onCopy(servers, PLAIN, async (stage) => {
      const run = printedCommands('docs/verify.md', stage.databases);
      await onSubscriber(stage, DAMAGE);
      const { status, stdout } = runCli(['verify', ...flagsOf(stage), '--format', 'json']);
      expect([status, stdout.includes('secret')]).toEqual([1, false]);
      expect(JSON.parse(stdout)).toMatchObject({
        findings: [
          {
            rule: 'rows-differ',
            object: 'table public.t',
            message:
              'On the subscriber, public.t has 3 missing, 1 extra and 2 changed rows. Missing: id = 9, 10, 200. Extra: id = -1. Changed in note: id = 7, 250.',
          },
        ],
        tables: [{ name: 'public.t', status: 'differs', rows: 300, missing: 3, extra: 1, changed: 2 }],
      });
      expect(runCli(['verify', ...flagsOf(stage), '--show-values']).stdout).toContain(
        "7 [note is NULL, not 'secret 7']",
      );
      await run('Mending the rows');
      expect(await run('Running it')).toContain('public.t: equal, 300 rows');
    });
  });

  test.for(['SIGINT', 'SIGTERM'] as const)('reports after %s what it has compared', async (signal) => {
    const script = stream({ tables: `${KEYED}; CREATE TABLE u (LIKE t INCLUDING ALL)`, rows: fill(300) });
    await onCopy(servers, script, async (stage) => {
      await onSubscriber(stage, `${DAMAGE}; BEGIN; LOCK u`);
      const child = spawn(process.execPath, [CLI, 'verify', ...flagsOf(stage), '--jobs', '1', '--timeout', '600']);
      const isBlocked = "SELECT FROM pg_stat_activity WHERE application_name = 'replint' AND wait_event_type = 'Lock'";
      await waitUntil('it waits for the lock', async () => (await servers.subscribers.query(isBlocked)).length > 0);
      child.kill(signal);
      const [stdout, [status]] = await Promise.all([text(child.stdout), once(child, 'close')]);
      expect(status).toBe(2);
      expect(stdout).toContain(
        'public.t: 3 missing, 1 extra and 2 changed rows\npublic.u: not verified (the run was interrupted)',
      );
    });
  });

  test('refuses swapped sides, a table that is not carried, and a bad number', async () => {
    await onCopy(servers, PLAIN, async (stage) => {
      const { publisher, subscriber } = urlsOf(stage);
      for (const [args, reason] of [
        [['--publisher', subscriber, '--subscriber', publisher], 'swapped'],
        [[...flagsOf(stage), '--table', 'other'], 'matches "other"'],
        [[...flagsOf(stage), '--jobs', '0'], 'from 1 to 32'],
        [['--publisher', publisher], '--subscriber'],
      ] as const)
        expect(runCli(['verify', ...args])).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(reason) });
    });
  });
});
