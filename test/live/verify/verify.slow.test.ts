import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, test } from 'vitest';
import { liveScript } from '../../../server/src/live/report';
import { fixSteps } from '../../../server/src/review/fix-steps';
import { verifyServers } from '../../../server/src/live/verify/verify';
import { follow, followScript, neverFollowed } from '../../support/follow';
import { Pooler } from '../../support/pgbouncer';
import { waitUntil } from '../../support/postgres';
import { versionWithFilters } from '../../support/postgres-binaries';
import { runPsqlScript } from '../../support/psql';
import { onStage, type Servers, startServers, stopServers } from '../../support/stage';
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

test.for([
  [14, 18],
  [18, 14],
  [15, 17],
  [17, 16],
] as const)('from %i to %i every type is equal, shows its smallest change, and is mended', async ([from, to]) => {
  const servers = await startServers(from, to);
  try {
    await onCopy(servers, EVERY_TYPE, async (stage) => {
      expect(resultsOf(await verify(stage))).toEqual({ t: 'equal' });
      await onSubscriber(stage, SWAP_LOOKALIKES);
      const found = await verify(stage);
      expect(resultsOf(found)).toEqual({ t: [0, 0, LOOKALIKES.length] });
      expect(await runPsqlScript(servers.publishers, liveScript(found), urlsOf(stage), '\n\n')).toMatchObject({
        status: 0,
      });
      expect(resultsOf(await verify(stage))).toEqual({ t: 'equal' });
    });
  } finally {
    await stopServers(servers);
  }
});

describe('on one version', () => {
  let servers: Servers;
  beforeAll(async () => {
    servers = await startServers(versionWithFilters());
    return () => stopServers(servers);
  });

  const KEYED = 'CREATE TABLE t (id int PRIMARY KEY, note text)';
  const fill = (rows: number) => `INSERT INTO t SELECT n, 'x' FROM generate_series(1, ${rows}) n`;

  test('another encoding and another collation are no difference', async () => {
    const table = 'CREATE TABLE t (word text PRIMARY KEY, note text)';
    const rows =
      "INSERT INTO t SELECT (ARRAY['é', 'Z', 'a', '_'])[1 + n % 4] || n, 'größe' FROM generate_series(1, 9000) n";
    await onStage(servers, `${table}; ${rows}; CREATE PUBLICATION p FOR TABLE t`, async (stage) => {
      const cluster = servers.subscribers;
      await cluster.query("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0");
      const subscriber = { cluster, database: 'latin', session: await cluster.connect('latin') };
      const pair = { databases: { ...stage.databases, subscriber } };
      const { database } = stage.databases.publisher!;
      await subscriber.session.query(table.replace('PRIMARY', 'COLLATE "en-x-icu" PRIMARY'));
      await subscriber.session.query(
        `CREATE SUBSCRIPTION latin CONNECTION '${servers.publishers.conninfo(database)}' PUBLICATION p`,
      );
      try {
        expect(resultsOf(await verify(pair))).toEqual({ t: 'equal' });
        await subscriber.session.query(
          "DELETE FROM t WHERE word = 'é4'; UPDATE t SET note = 'grösse' WHERE word = 'Z1'",
        );
        const found = await verify(pair);
        expect(found.findings[0]!.message).toContain("Missing: word = 'é4'. Changed in note: word = 'Z1'.");
        expect(await runPsqlScript(cluster, liveScript(found), urlsOf(pair), '\n\n')).toMatchObject({ status: 0 });
        expect(resultsOf(await verify(pair))).toEqual({ t: 'equal' });
      } finally {
        await subscriber.session.query('DROP SUBSCRIPTION latin');
        await subscriber.session.end();
      }
    });
  });

  test("pgbench's writes are no difference and hide none, and the progress only grows", async () => {
    await onStage(servers, 'SELECT;\n-- replint-node subscriber\nSELECT;', async (stage) => {
      const pgbench = (url: string, ...args: string[]) =>
        promisify(execFile)(join(servers.publishers.bin, 'pgbench'), [...args, url]);
      const { publisher, subscriber } = urlsOf(stage);
      await Promise.all([pgbench(publisher, '-i', '-s', '2'), pgbench(subscriber, '-i', '-I', 'dtp')]);
      await stage.apply(stream({ tables: 'SELECT' }));
      await stage.settle();
      await onSubscriber(stage, 'DELETE FROM pgbench_tellers WHERE tid = 3');
      const load = pgbench(publisher, '-n', '-c', '2', '-R', '300', '-T', '600');
      const ended = load.catch(() => undefined);
      try {
        const history = () => stage.databases.publisher!.session.query('SELECT FROM pgbench_history LIMIT 200');
        await waitUntil('pgbench writes', async () => (await history()).rowCount === 200);
        const progress: number[] = [];
        const found = await verify(stage, {
          jobs: 3,
          onProgress: ({ done = 0, total = 1 }) => progress.push(done / total),
        });
        expect(resultsOf(found)).toEqual({
          pgbench_accounts: 'equal',
          pgbench_branches: 'equal',
          pgbench_history: 'equal',
          pgbench_tellers: [1, 0, 0],
        });
        expect([progress.at(-1), progress]).toEqual([1, progress.toSorted((a, b) => a - b)]);
        expect(new Set(progress).size).toBeGreaterThan(6);
      } finally {
        load.child.kill();
        await ended;
      }
    });
  });

  test('a subscriber with far more rows, or with none, is counted exactly', async () => {
    const tables = `${KEYED}; CREATE TABLE keyless (id int, note text); ALTER TABLE keyless REPLICA IDENTITY FULL`;
    await onCopy(
      servers,
      stream({ tables, rows: `${fill(10)}; INSERT INTO keyless SELECT generate_series(1, 250000)` }),
      async (stage) => {
        await onSubscriber(stage, 'INSERT INTO t SELECT generate_series(11, 150010); TRUNCATE keyless');
        const found = await verify(stage);
        expect(resultsOf(found)).toEqual({ keyless: [250_000, 0, 0], t: [0, 150_000, 0] });
        expect(found.findings[1]!.message).toContain('Extra: id = 11, 12, 13, 14, 15 and more.');
      },
    );
  });

  test.for([0, 1])('fix %i mends a large table in which too many rows differ to list', async (at) => {
    await onCopy(servers, stream({ tables: KEYED, rows: fill(60_000) }), async (stage) => {
      await onSubscriber(stage, "UPDATE t SET note = 'y' WHERE id % 5 = 0");
      const steps = (await verify(stage)).findings[0]!.fixes()[at]!.migration!;
      await follow(stage.databases, steps);
      expect(neverFollowed(steps)).toEqual([]);
    });
  });

  test.for([
    ['empty', 'SELECT', false],
    ['filled', 'INSERT INTO late VALUES (1), (-1)', true],
  ] as const)('a table that awaits a refresh and is %s gets its rows', async ([, own, destroys]) => {
    const tables = `${KEYED}; CREATE TABLE late (LIKE t INCLUDING ALL)`;
    await onCopy(
      servers,
      stream({ tables, rows: 'INSERT INTO late VALUES (1), (2)', published: 'TABLE t' }),
      async (stage) => {
        await stage.apply(`ALTER PUBLICATION p ADD TABLE late;\n-- replint-node subscriber\n${own}`);
        const steps = fixSteps((await verify(stage)).findings);
        expect(steps.some(({ why }) => why.startsWith('Destroys'))).toBe(destroys);
        await follow(stage.databases, steps, { startsBroken: destroys });
      },
    );
  });

  test('a partitioned, split table with odd names and an identity column is mended', async () => {
    const name = `"it's :x $$ \\ --"`;
    const tables = `CREATE TABLE ${name} ("select" int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, line text, whole varchar(9), column1 int)
        PARTITION BY HASH ("select");
      CREATE TABLE even PARTITION OF ${name} FOR VALUES WITH (MODULUS 2, REMAINDER 0);
      CREATE TABLE odd PARTITION OF ${name} FOR VALUES WITH (MODULUS 2, REMAINDER 1)`;
    const half = (rest: number) =>
      `TABLE ${name} WHERE ("select" % 2 = ${rest}) WITH (publish_via_partition_root, publish = 'insert, update, delete')`;
    const rows = `INSERT INTO ${name} (line) SELECT E'a\\n\\\\.\\n"{,}' || n FROM generate_series(1, 200) n; CREATE PUBLICATION q FOR ${half(1)}`;
    const script = `${stream({ tables, rows, published: half(0) })} CREATE SUBSCRIPTION s2 CONNECTION 'host=publisher' PUBLICATION q;`;
    await onCopy(servers, script, async (stage) => {
      await onSubscriber(
        stage,
        `DELETE FROM ${name} WHERE "select" < 9; UPDATE ${name} SET line = 'NULL' WHERE "select" > 190`,
      );
      const found = await verify(stage, { showValues: true });
      expect(found.tables).toMatchObject([{ missing: 8, extra: 0, changed: 10 }]);
      await followScript(stage.databases, liveScript(found), { lagging: true });
    });
  });

  test('partitions, a root without any, and tables without a column or of an extension are compared', async () => {
    const tables = `CREATE TABLE root (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE leaf PARTITION OF root DEFAULT;
      CREATE TABLE bare (); CREATE EXTENSION citext; CREATE TABLE words (word citext PRIMARY KEY);
      CREATE TABLE member (id int PRIMARY KEY); ALTER EXTENSION citext ADD TABLE member`;
    const rows = `CREATE TABLE future (id int) PARTITION BY LIST (id);
      INSERT INTO root VALUES (1); INSERT INTO bare DEFAULT VALUES; INSERT INTO words VALUES ('A'); INSERT INTO member VALUES (1)`;
    await onCopy(servers, stream({ tables, rows }), async (stage) => {
      expect(resultsOf(await verify(stage))).toEqual({ bare: 'equal', leaf: 'equal', member: 'equal', words: 'equal' });
      await onSubscriber(stage, "TRUNCATE root, bare, member; UPDATE words SET word = 'a'");
      const found = await verify(stage);
      expect(resultsOf(found)).toEqual({ bare: [1, 0, 0], leaf: [1, 0, 0], member: [1, 0, 0], words: [1, 1, 0] });
      const { status, stderr } = await runPsqlScript(
        servers.publishers,
        liveScript(found),
        urlsOf(stage),
        '\n'.repeat(8),
      );
      expect(status, stderr).toBe(0);
      expect((await verify(stage)).findings).toEqual([]);
    });
  });

  test('a first copy that does not end leaves its table unverified', async () => {
    const script = stream({ tables: KEYED, rows: fill(9), copies: `${KEYED}; INSERT INTO t VALUES (1)` });
    await onStage(servers, script, async (stage) => {
      const { findings, failures } = await verify(stage, { timeoutSeconds: 2 });
      expect([findings, failures]).toEqual([[], [{ path: 'public.t', message: 'its first copy has not ended' }]]);
    });
  });

  test('behind a pooler that drops the settings, a time zone is still no difference', async () => {
    await onCopy(servers, EVERY_TYPE, async (stage) => {
      const { database } = stage.databases.subscriber!;
      await onSubscriber(stage, `ALTER DATABASE ${database} SET TimeZone = 'Asia/Kolkata'; DELETE FROM t WHERE id = 1`);
      const pooler = await Pooler.start(servers.subscribers, { mode: 'transaction', ignoresOptions: true });
      const targets = { publisher: { text: urlsOf(stage).publisher }, subscriber: { text: pooler.url(database) } };
      expect(resultsOf(await verifyServers(targets).finally(() => pooler.stop()))).toEqual({ t: [1, 0, 0] });
    });
  });

  test('a mend whose file is used up changes nothing', async () => {
    await onCopy(servers, stream({ tables: KEYED, rows: fill(9) }), async (stage) => {
      await onSubscriber(stage, 'INSERT INTO t VALUES (-1)');
      const steps = fixSteps((await verify(stage)).findings);
      await expect(follow(stage.databases, [...steps.slice(0, -1), ...steps.slice(-2)])).rejects.toThrow(
        'is empty or cut short',
      );
      expect(resultsOf(await verify(stage))).toEqual({ t: 'equal' });
    });
  });
});

test('a table that is replicated both ways waits for both streams, and gets no steps', async () => {
  const servers = await startServers(16);
  const side = (node: string, other: string) => `-- replint-node ${node}
    CREATE SUBSCRIPTION from_${other} CONNECTION 'host=${other}' PUBLICATION p WITH (origin = none, copy_data = false);`;
  const own = 'CREATE TABLE t (id int PRIMARY KEY); CREATE PUBLICATION p FOR TABLE t;';
  const script = `${own}\n-- replint-node subscriber\n${own} INSERT INTO t VALUES (1);\n${side('subscriber', 'publisher')}\n${side('publisher', 'subscriber')}`;
  try {
    await onCopy(servers, script, async (stage) => {
      const { findings } = await verify(stage);
      expect(findings.map((finding) => [finding.help, finding.fixes()])).toEqual([
        [expect.stringContaining('both ways'), []],
      ]);
      await stage.apply('INSERT INTO t VALUES (5); ALTER SUBSCRIPTION from_subscriber DISABLE');
      await stage.settle();
      await onSubscriber(stage, 'INSERT INTO t VALUES (2)');
      expect((await verify(stage, { timeoutSeconds: 2 })).failures[0]!.message).toContain(
        'from_subscriber is behind and is disabled',
      );
    });
  } finally {
    await stopServers(servers);
  }
});
