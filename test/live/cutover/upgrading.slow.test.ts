import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, test } from 'vitest';
import { type Cluster, waitUntil } from '../../support/postgres';
import { type Servers, startServers, stopServers } from '../../support/stage';
import { openShell, printedCommands } from '../audit/shell';

const SHOP = `
  CREATE ROLE clerk; CREATE EXTENSION citext; CREATE SEQUENCE invoice_no START 1000; CREATE SEQUENCE countdown INCREMENT -1;
  CREATE TABLE invoices (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, no bigint DEFAULT nextval('invoice_no'), who citext, note text);
  CREATE TABLE visits (page text, at timestamptz DEFAULT now());
  CREATE TABLE events (id serial, day int, PRIMARY KEY (id, day)) PARTITION BY HASH (day);
  CREATE TABLE events_0 PARTITION OF events FOR VALUES WITH (MODULUS 2, REMAINDER 0);
  CREATE TABLE events_1 PARTITION OF events FOR VALUES WITH (MODULUS 2, REMAINDER 1);
  CREATE UNLOGGED TABLE carts (id bigint PRIMARY KEY DEFAULT nextval('countdown'), items jsonb);
  CREATE TABLE scans (id serial PRIMARY KEY, content oid);
  CREATE INDEX ON invoices (who) WHERE note IS NOT NULL; ALTER TABLE invoices ADD CHECK (no BETWEEN 1 AND 1e9);
  CREATE VIEW latest AS SELECT max(no) FROM invoices; GRANT SELECT ON latest TO clerk;
  CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.who := upper(NEW.who); RETURN NEW; END';
  CREATE TRIGGER shout BEFORE INSERT ON invoices FOR EACH ROW EXECUTE FUNCTION shout();
  INSERT INTO invoices (who) VALUES ('first');
  CREATE MATERIALIZED VIEW firsts AS SELECT min(no) FROM invoices;`;

const ROUND = `
  INSERT INTO invoices (who, note) VALUES ('a', NULL), ('b', repeat(md5(random()::text), 200));
  UPDATE invoices SET note = 'paid' WHERE id = (SELECT max(id) - 2 FROM invoices);
  INSERT INTO visits (page) VALUES ('/'), (NULL); UPDATE visits SET page = '/home' WHERE page = '/'; DELETE FROM visits WHERE page IS NULL;
  INSERT INTO events (day) VALUES (1), (2), (3);
  INSERT INTO carts (items) VALUES ('[1]');
  INSERT INTO scans (content) VALUES (lo_from_bytea(0, convert_to(repeat(md5(random()::text), 100), 'UTF8')));`;

const TABLES = ['invoices', 'visits', 'events', 'carts', 'firsts', '(SELECT id, lo_get(content) FROM scans)'];
const STREAMED = ['invoices', 'visits', 'events', 'scans'];

let servers: Servers;
beforeAll(async () => {
  servers = await startServers(14, 18);
  return () => stopServers(servers);
});

let rounds = 0;

/** Writes until the result is called. A write that fails, fails the test. */
async function startApplication(cluster: Cluster) {
  const session = await cluster.connect('shop');
  let isRunning = true;
  const writing = (async () => {
    for (; isRunning; await sleep(100)) {
      await session.query(ROUND);
      rounds++;
    }
  })();
  const goal = rounds + 3;
  await Promise.race([writing, waitUntil('it has written', () => rounds >= goal)]);
  return async () => {
    isRunning = false;
    await writing;
    await session.end();
  };
}

async function contentOf(cluster: Cluster, tables: readonly string[]) {
  const sums = tables.map(
    (table, at) => `(SELECT count(*) || ' ' || sum(hashtext(t::text)) FROM ${table} t) AS sum_${at}`,
  );
  return cluster.query(`SELECT ${sums.join(', ')}`, 'shop');
}

test('docs/upgrading.md takes a busy database from 14 to 18, back and there again, with no row lost or number repeated', async () => {
  const { publishers: old, subscribers: fresh } = servers;
  for (const cluster of [old, fresh]) await cluster.createDatabase('shop');
  await old.query(SHOP, 'shop');
  const blocks = printedCommands('upgrading.md');
  expect(blocks).toHaveLength(10);
  const [preflight, prepare, schema, subscribe, compare, gate, mend, switchOver, retreat, finish] = blocks as [
    string,
    ...string[],
  ];

  const { cwd, type } = openShell(fresh.bin, { OLD: old.url('shop'), NEW: fresh.url('shop') });
  const follows = (follower: Cluster, leader: Cluster) =>
    waitUntil(
      'the stream has caught up',
      async () =>
        JSON.stringify(await contentOf(follower, STREAMED)) === JSON.stringify(await contentOf(leader, STREAMED)),
    );

  let stopApplication = await startApplication(old);
  const warned = await type(preflight, 1);
  for (const words of [
    'table public.visits: error identity-missing',
    'carts is unlogged',
    'large objects',
    'view public.firsts',
    'invoice_no',
  ])
    expect(warned).toContain(words);
  // The audit exits with 1 for what its script then mends.
  await type(prepare, 0, '+e');
  await type(schema);
  await type(subscribe);
  await waitUntil(
    'the copy is done',
    async () => (await fresh.query(`SELECT FROM pg_subscription_rel WHERE srsubstate <> 'r'`, 'shop')).length === 0,
  );
  await type(compare);
  expect(await type('replint cutover --publisher "$OLD" --subscriber "$NEW"', 1)).toContain(
    'is still being written to',
  );

  async function moveTo(cluster: Cluster, from: Cluster, move: () => Promise<unknown>) {
    await stopApplication();
    const before = await contentOf(from, TABLES);
    await move();
    expect(await contentOf(cluster, TABLES)).toEqual(before);
    stopApplication = await startApplication(cluster);
  }
  const forward = async () => {
    await type(gate, 1);
    await type(mend);
    await type(switchOver);
  };
  await moveTo(fresh, old, forward);
  await moveTo(old, fresh, () => type(retreat));
  await moveTo(fresh, old, forward);
  await stopApplication();
  await follows(old, fresh);
  await type(finish);

  expect(
    await fresh.query('SELECT count(*)::int AS rows, count(DISTINCT no)::int AS numbers FROM invoices', 'shop'),
  ).toEqual([{ rows: 2 * rounds + 1, numbers: 2 * rounds + 1 }]);
  for (const cluster of [old, fresh])
    expect(await cluster.query('SELECT slot_name FROM pg_replication_slots')).toEqual([]);
  for (const name of readdirSync(cwd).filter((each) => each.endsWith('.copy')))
    expect(readFileSync(join(cwd, name), 'utf8')).toBe('This file has been used.\n');
});
