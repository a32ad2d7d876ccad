import type pg from 'pg';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { follow, followScript, neverFollowed } from '../support/follow';
import { printedCommands, underWrites } from '../support/printed-commands';
import { Cluster } from '../support/postgres';
import { versionWithFilters } from '../support/postgres-binaries';
import { onStage, type Servers, type Stage, startServers, stopServers } from '../support/stage';
import { asUndo, carriersOf, planFromFiles, planFromServers, runScript, SHOP, shop, stateOf } from './stage';

let servers: Servers;
beforeAll(async () => {
  servers = await startServers(versionWithFilters());
  return () => stopServers(servers);
});

const ROWS = 600;
const POISON_IDS = '(963809240), (1784257536), (-1995148554), (2147483647), (-2147483648), (0)';

describe('pgoutput sends each row through exactly one publication', () => {
  let client: pg.Client;
  beforeAll(async () => {
    client = await servers.publishers.connect(await servers.publishers.createDatabase('keys'));
  });

  // The key, the values of row n, and values at the edges of the type or of its hash.
  test.each([
    ['smallint', 'k smallint', 'n', '(-32768), (32767)', 3],
    ['integer', 'k integer', 'n', POISON_IDS, 4],
    ['bigint', 'k bigint', 'n * 4', `${POISON_IDS}, (-9223372036854775808), (9223372036854775807)`, 5],
    ['bigint64', 'k bigint', 'n', POISON_IDS, 64],
    ['uuid', 'k uuid', 'md5(n::text)::uuid', `('00000000-0000-4000-8000-0001d4aeda8d')`, 6],
    ['text', 'k text', `'key ' || n`, `('ddtghffa'), ('')`, 7],
    ['varchar', 'k varchar(20)', 'n', `('ddtghffa')`, 2],
    ['char', 'k char(10)', 'n', `('ddtghffa')`, 3],
    ['numeric', 'k numeric', 'n / 7.0', `('NaN'), ('Infinity')`, 3],
    ['timestamp', 'k timestamp', 'to_timestamp(n)', `('infinity')`, 3],
    ['inet', 'k inet', `'10.0.0.0'::inet + n`, `('::1')`, 3],
    ['twins', 'k int, l bigint', 'n, n', '(963809240, 963809240), (963809240, 0)', 4],
    ['mixed', 'k uuid, l text, m int', `md5('')::uuid, 'ddtghffa', n`, `(md5('')::uuid, 'ddtghffa', 963809240)`, 3],
    [
      'times',
      'k date, l timestamptz, m bytea',
      `'2020-01-01'::date + n, now(), ''`,
      `('5874897-12-31', '-infinity', '')`,
      3,
    ],
  ])('%s', async (name, key, values, edges, ways) => {
    const columns = key.replace(/ \w+(?:\(\d+\))?(?=,|$)/g, '');
    const table = `CREATE TABLE t_${name} (${key}, PRIMARY KEY (${columns}));`;
    await client.query(table);
    const { steps } = planFromFiles(table, { table: `t_${name}`, ways });
    for (const { node, sql } of steps) if (node === 'publisher') await client.query(sql!);

    await client.query(`SELECT pg_create_logical_replication_slot('probe', 'pgoutput', true)`);
    const { rowCount: edgeRows } = await client.query(`INSERT INTO t_${name} VALUES ${edges}`);
    await client.query(`INSERT INTO t_${name} SELECT ${values} FROM generate_series(1, ${ROWS}) n`);
    // The server would refuse this if a filter read a column outside the identity.
    await client.query(`DELETE FROM t_${name} WHERE false`);
    const { rows } = await client.query(
      `SELECT array(SELECT data::text FROM pg_logical_slot_peek_binary_changes('probe', NULL, NULL,
         'proto_version', '1', 'publication_names', pubname) WHERE get_byte(data, 0) = ascii('I')) AS inserts
       FROM pg_publication_tables WHERE tablename = $1`,
      [`t_${name}`],
    );
    await client.query(`SELECT pg_drop_replication_slot('probe')`);

    const sent = rows.flatMap(({ inserts }) => inserts);
    expect(rows).toHaveLength(ways);
    expect([sent.length, new Set(sent).size]).toEqual([ROWS + edgeRows!, ROWS + edgeRows!]);
    for (const { inserts } of rows) expect(inserts.length).toBeGreaterThan(ways < 64 ? (0.7 * ROWS) / ways : 0);
  });
});

test('the commands of docs/splitting.md split a table under writes, and undo that', async () => {
  await onStage(servers, SHOP, async (stage) => {
    await stage.settle();
    const before = await stateOf(stage);
    const run = printedCommands('docs/splitting.md', stage.databases);
    await underWrites(stage.databases, () => run('From live servers'));
    expect(await carriersOf(stage)).toEqual(['orders_sub_0', 'orders_sub_1', 'orders_sub_2', 'orders_sub_3']);
    await underWrites(stage.databases, () => run('The undo'));
    expect(await stateOf(stage)).toEqual(before);
  });
});

test("a lagging subscriber loses nothing either way, and the server's filter, columns and options carry over", async () => {
  const project = shop({ listed: "orders (id, region, note) WHERE (region IN ('eu', 'uk'))", options: 'binary' });
  await onStage(servers, project, async (stage) => {
    await stage.settle();
    const { steps, undo } = await planFromServers(stage, { ways: 2 });
    await follow(stage.databases, steps, { lagging: true });
    const { rows } = await stage.databases.subscriber!.session.query(
      `SELECT (SELECT bool_and(subbinary) FROM pg_subscription) AS "isBinary", count(secret)::int AS secrets,
         array_agg(DISTINCT region::text ORDER BY region::text) AS regions FROM orders`,
    );
    expect(rows).toEqual([{ isBinary: true, secrets: 0, regions: ['eu', 'uk'] }]);
    await follow(stage.databases, undo, { lagging: true });
    expect(await carriersOf(stage)).toEqual(['feed']);
    expect(neverFollowed([...steps, ...undo])).toEqual([]);
  });
});

test('a watching role plans a split that keeps a foreign key from stalling a TRUNCATE', async () => {
  for (const cluster of Object.values(servers)) await cluster.query('CREATE ROLE watcher LOGIN IN ROLE pg_monitor');
  const project = SHOP.replaceAll(
    'name text);',
    'name text); ALTER TABLE orders ADD customer int REFERENCES customers DEFERRABLE;',
  );
  await onStage(servers, project, async (stage) => {
    await stage.settle();
    const { steps } = await planFromServers(stage, { ways: 2 }, 'watcher');
    const { output } = await follow(stage.databases, steps, { writes: [`INSERT INTO orders VALUES (:n, 'eu')`] });
    expect(output).toContain('orders_customer_fkey FOREIGN KEY (customer) REFERENCES customers(id) DEFERRABLE;');
    await stage.apply('DELETE FROM orders; TRUNCATE customers CASCADE');
    await follow(stage.databases, [], { writes: ['INSERT INTO customers VALUES (:n)'] });
  });
});

test('a partitioned table with odd names is copied once, a second run is refused, and the undo leaves nothing', async () => {
  const name = `"it's $$ 100%; --"`;
  const tables = `CREATE TABLE ${name} ("Key" text PRIMARY KEY) PARTITION BY HASH ("Key");
    CREATE TABLE even PARTITION OF ${name} FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE odd PARTITION OF ${name} FOR VALUES WITH (MODULUS 2, REMAINDER 1);`;
  const project = `${tables}\nINSERT INTO ${name} SELECT generate_series(1, 100);\n-- replint-node subscriber\n${tables}`;
  await onStage(servers, project, async (stage) => {
    const before = await stateOf(stage);
    const { psql } = await planFromServers(stage, { table: name, ways: 2 });
    await followScript(stage.databases, psql.split('-- The undo')[0]!, { alsoTables: [name] });
    expect((await runScript(stage, psql)).stderr).toContain(`A subscription already receives ${name}.`);
    expect(await runScript(stage, asUndo(psql))).toMatchObject({ status: 0 });
    expect(await stateOf(stage)).toEqual(before);
  });
});

describe('the script stops before it changes anything', () => {
  async function expectStop(stage: Stage, psql: string, message: string, urls?: Record<string, string>) {
    const before = await stateOf(stage);
    const { status, stderr } = await runScript(stage, psql, urls);
    expect([status, stderr]).toEqual([3, expect.stringContaining(message)]);
    expect(await stateOf(stage)).toEqual(before);
  }
  const fromFiles = ({ databases: { publisher } }: Stage) =>
    planFromFiles(SHOP, { connection: publisher!.cluster.conninfo(publisher!.database) });

  const onSubscriber = '\n-- replint-node subscriber\n';
  const LATE = 'CREATE TABLE late (id int PRIMARY KEY);';
  test.for([
    [
      'a filter that only the server has',
      'ALTER PUBLICATION shop SET TABLE orders WHERE (id > 5), customers',
      'another row filter',
    ],
    [
      'a table that awaits a refresh',
      `${LATE} ALTER PUBLICATION shop ADD TABLE late; ${onSubscriber}${LATE}`,
      'await a refresh',
    ],
    [
      'a second publication',
      `CREATE PUBLICATION more FOR TABLE orders; ${onSubscriber}ALTER SUBSCRIPTION feed ADD PUBLICATION more`,
      'also gets orders',
    ],
    ['another reader', "SELECT pg_create_logical_replication_slot('debezium', 'pgoutput')", 'Another slot reads shop'],
    ['another identity', 'ALTER TABLE orders REPLICA IDENTITY NOTHING', 'in the replica identity'],
    ['a second unique key', `${onSubscriber}CREATE UNIQUE INDEX ON orders (note)`, 'A unique key of orders'],
    ['a disabled subscription', `${onSubscriber}ALTER SUBSCRIPTION feed DISABLE`, 'No enabled subscription feed'],
  ] as const)('at %s', async ([, drift, message]) => {
    await onStage(servers, SHOP, async (stage) => {
      await stage.settle();
      await stage.apply(drift);
      await expectStop(stage, fromFiles(stage).psql, message);
    });
  });

  test('at a filter that changed since the servers were read', async () => {
    await onStage(servers, shop({ listed: 'orders WHERE (id > 5)' }), async (stage) => {
      await stage.settle();
      const { psql } = await planFromServers(stage);
      await stage.apply('ALTER PUBLICATION shop SET TABLE orders WHERE (id > 6), customers');
      await expectStop(stage, psql, 'another row filter');
    });
  });

  test('on the wrong node, and so does each step that would leave something behind', async () => {
    await onStage(servers, SHOP, async (stage) => {
      await stage.settle();
      const [publisher, subscriber] = stage.nodes.map(({ cluster, database }) => cluster.url(database));
      const swapped = { publisher: subscriber!, subscriber: publisher! };
      await expectStop(stage, (await planFromServers(stage)).psql, 'This is not', swapped);
      await expectStop(stage, fromFiles(stage).psql, 'This is not', swapped);
      for (const { node, sql } of fromFiles(stage).steps.filter(({ sql }) => /CREATE \w+ orders_/.test(sql!)))
        await expectStop(stage, `\\set ON_ERROR_STOP on\n\\connect :${node}\n${sql}`, 'This is not', swapped);
    });
  });

  test('unless both kinds of worker are free', async () => {
    const settings = { max_worker_processes: 8, max_logical_replication_workers: 10 };
    const subscribers = await Cluster.start({ version: servers.subscribers.version, settings });
    onTestFinished(() => subscribers.stop());
    await onStage({ ...servers, subscribers }, SHOP, async (stage) => {
      await stage.settle();
      for (const [ways, limit] of [
        [7, 'max_worker_processes'],
        [10, 'max_logical_replication_workers'],
      ] as const)
        await expectStop(stage, (await planFromServers(stage, { ways })).psql, `${limit} has no room`);
    });
  });
});
