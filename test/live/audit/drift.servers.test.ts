import pg from 'pg';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { textOf } from '../../../server/src/base/source';
import { auditServers } from '../../../server/src/live/audit/audit';
import { pull } from '../../../server/src/live/audit/pull';
import { describeObject } from '../../../server/src/postgres/database-object';
import { findDrift } from '../../../server/src/review/drift';
import { reviewFiles } from '../../../server/src/review/workspace';
import type { Cluster } from '../../support/postgres';
import { versionWithFilters } from '../../support/postgres-binaries';
import { ODD_NAMES } from './rich-schema';
import { asMonitor, databaseWith, startMonitored } from './support';

const FIRST = '/project/migrations/0001_start.sql';
const TABLES = `
  CREATE TABLE orders (id bigint PRIMARY KEY, region text NOT NULL, note varchar(20));
  CREATE TABLE users (id int PRIMARY KEY, email text NOT NULL UNIQUE);
  CREATE SCHEMA billing;
  CREATE TABLE billing.events (id int PRIMARY KEY) PARTITION BY HASH (id);
  CREATE TABLE billing.events_0 PARTITION OF billing.events FOR VALUES WITH (MODULUS 1, REMAINDER 0);`;
const LISTED = 'CREATE PUBLICATION p FOR TABLE orders;';

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startMonitored({ version: versionWithFilters() });
});
afterAll(() => cluster.stop());

async function driftOf(database: string, files: Record<string, string>) {
  const audit = await auditServers({ publisher: asMonitor(cluster, database) });
  return findDrift(audit.databases, reviewFiles(files, { pgVersion: cluster.version }));
}

const pullOf = (database: string) => pull(asMonitor(cluster, database));
const replicationOf = async (database: string) =>
  (await pullOf(database)).match(/^.*(PUBLICATION|REPLICA IDENTITY|PRIMARY KEY).*$/gm);

/** `outside` is what runs before the migration without being in the files. */
async function expectDrift(migration: string, change: string, messages: string[], outside = '') {
  const database = await databaseWith(cluster, `${outside}; ${migration}; ${change}`);
  const files = { [FIRST]: migration };
  const drift = await driftOf(database, files);
  expect(drift.findings.map(({ message }) => message)).toEqual(messages.map((part) => expect.stringContaining(part)));

  const [recorded, ...others] = drift.migrations(new Date());
  expect([recorded!.path, ...others]).toEqual(['/project/migrations/0002_record_replication_drift.sql']);
  expect((await driftOf(database, { ...files, [recorded!.path]: recorded!.text })).findings).toEqual([]);

  const before = await pullOf(database);
  await cluster.query(recorded!.text, database);
  expect(await pullOf(database)).toBe(before);
  const rebuilt = await databaseWith(cluster, `${outside}; ${migration}; ${recorded!.text}`);
  expect(await replicationOf(rebuilt)).toEqual(await replicationOf(database));
}

describe('drift is listed, and its migration ends it, changes nothing on the server and rebuilds its state', () => {
  test.each<[string, string, string, string[]]>([
    [
      'a table switched on, another off',
      LISTED,
      'ALTER PUBLICATION p SET TABLE users',
      ['put table orders in publication p', 'has table users on the publisher'],
    ],
    [
      'a publication added',
      '',
      `CREATE PUBLICATION q FOR TABLE users (id) WHERE (id > 1), billing.events WHERE (id > 2) WITH (publish = 'insert', publish_via_partition_root)`,
      ['Publication q is on the publisher'],
    ],
    ['a publication dropped', LISTED, 'DROP PUBLICATION p', ['is in the migrations, but not on the publisher']],
    [
      'a list made ALL TABLES',
      LISTED,
      'DROP PUBLICATION p; CREATE PUBLICATION p FOR ALL TABLES',
      ['is for all tables on the publisher, but for orders'],
    ],
    [
      'ALL TABLES made a list',
      'CREATE PUBLICATION p FOR ALL TABLES',
      `DROP PUBLICATION p; ${LISTED}`,
      ['is for orders on the publisher, but for all tables'],
    ],
    [
      'options',
      LISTED,
      `ALTER PUBLICATION p SET (publish = 'delete, insert', publish_via_partition_root)`,
      [`publish = 'insert, delete'`, 'publish_via_partition_root = true'],
    ],
    [
      'a schema in place of a column list',
      'CREATE PUBLICATION p FOR TABLE orders (id)',
      'ALTER PUBLICATION p SET TABLES IN SCHEMA billing',
      ['put table orders', 'has schema billing'],
    ],
    [
      'a column list in place of a schema',
      'CREATE PUBLICATION p FOR TABLES IN SCHEMA billing',
      'ALTER PUBLICATION p SET TABLE orders (id)',
      ['has table orders', 'put schema billing'],
    ],
    [
      'a filter and a list changed',
      'CREATE PUBLICATION p FOR TABLE users, orders (id) WHERE (id > 5)',
      'ALTER PUBLICATION p SET TABLE users, orders (id, note) WHERE (id > 6)',
      ['the filter id > 6 on the publisher, but the filter id > 5', 'the columns (id, note) on the publisher'],
    ],
    [
      'a filter removed with the option that it needs',
      'CREATE PUBLICATION p FOR TABLE billing.events WHERE (id > 5) WITH (publish_via_partition_root)',
      'ALTER PUBLICATION p SET TABLE billing.events; ALTER PUBLICATION p SET (publish_via_partition_root = false)',
      ['root = false', 'no row filter on the publisher'],
    ],
    [
      'a filter on a column added by hand',
      LISTED,
      'ALTER TABLE orders ADD live boolean; ALTER PUBLICATION p SET TABLE orders WHERE (live)',
      ['the filter live'],
    ],
    [
      'a table made by hand',
      LISTED,
      'CREATE TABLE billing.extra (id int PRIMARY KEY); ALTER PUBLICATION p ADD TABLE billing.extra',
      ['has table billing.extra'],
    ],
    [
      'identities',
      'ALTER TABLE users REPLICA IDENTITY FULL',
      'ALTER TABLE users REPLICA IDENTITY DEFAULT; ALTER TABLE billing.events_0 REPLICA IDENTITY FULL',
      ['billing.events_0 is FULL on the publisher, but DEFAULT', 'users is DEFAULT on the publisher, but FULL'],
    ],
    [
      'an identity index made by hand',
      '',
      'ALTER TABLE orders ALTER note SET NOT NULL; CREATE UNIQUE INDEX i ON orders (note); ALTER TABLE orders REPLICA IDENTITY USING INDEX i',
      ['USING INDEX i (note)'],
    ],
    [
      'an identity index rebuilt on other columns',
      'CREATE UNIQUE INDEX i ON orders (id); ALTER TABLE orders REPLICA IDENTITY USING INDEX i',
      'DROP INDEX i; CREATE UNIQUE INDEX i ON orders (region, id); ALTER TABLE orders REPLICA IDENTITY USING INDEX i',
      ['i (region, id) on the publisher, but USING INDEX i (id)'],
    ],
    [
      'an identity index dropped',
      'ALTER TABLE users REPLICA IDENTITY USING INDEX users_email_key',
      'ALTER TABLE users DROP CONSTRAINT users_email_key',
      ['NOTHING on the publisher'],
    ],
    [
      'primary keys',
      '',
      'ALTER TABLE orders DROP CONSTRAINT orders_pkey, ADD PRIMARY KEY (region, id); ALTER TABLE users DROP CONSTRAINT users_pkey',
      ['the primary key (region, id)', 'without a usable primary key'],
    ],
  ])('%s', (_, migration, change, messages) => expectDrift(`${TABLES} ${migration}`, change, messages));

  test.each([
    ['that the files add to', 'ALTER PUBLICATION supabase_realtime ADD TABLE orders', 'has table users'],
    ['that the files never name', '', 'Publication supabase_realtime is on the publisher, for users'],
  ])("a table switched on in a platform's publication %s", (_, migration, message) =>
    expectDrift(
      `${TABLES} ${migration}`,
      'ALTER PUBLICATION supabase_realtime ADD TABLE users',
      [message],
      'CREATE PUBLICATION supabase_realtime',
    ),
  );

  test('odd names', () => {
    // In a migration, the other two are placeholders.
    const names = ODD_NAMES.filter((name) => !name.includes('{')).map(pg.escapeIdentifier);
    return expectDrift(
      names.map((name) => `CREATE TABLE ${name} (${name} int);`).join('\n'),
      names
        .map(
          (name) =>
            `ALTER TABLE ${name} REPLICA IDENTITY FULL; CREATE PUBLICATION ${name} FOR TABLE ${name} WHERE (${name} > 0);`,
        )
        .join(''),
      [...names.map(() => 'Publication '), ...names.map(() => 'The replica identity')],
    );
  });
});

describe('no drift', () => {
  test.each<[string, string, string, string?]>([
    [
      'filters and lists that the server spells differently',
      '',
      `${TABLES}
      CREATE PUBLICATION a FOR TABLE orders (note, id) WHERE (ABS(hashint8(orders.id)::INT8) % 4 != 0 and region in ('eu', 'us'));
      CREATE PUBLICATION b FOR TABLE orders WHERE (id between 1 and 9 or note like 'x%') WITH (publish = 'Update,insert');
      ALTER TABLE orders RENAME note TO remark`,
    ],
    [
      "a platform's publication that is empty, or has options of its own",
      `CREATE PUBLICATION supabase_realtime; CREATE PUBLICATION feed WITH (publish = 'insert')`,
      `${TABLES} ALTER PUBLICATION feed ADD TABLE users`,
    ],
    [
      "the identities and children of an ORM's tables",
      `${TABLES} ALTER TABLE orders REPLICA IDENTITY FULL; CREATE TABLE old_orders () INHERITS (orders)`,
      LISTED,
    ],
    [
      'members that a loop over the catalog adds',
      '',
      `${TABLES} CREATE PUBLICATION p; DO $$ DECLARE t text; BEGIN
      FOR t IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP
        EXECUTE format('ALTER PUBLICATION p ADD TABLE %I', t); EXECUTE format('ALTER TABLE %I REPLICA IDENTITY FULL', t);
      END LOOP; END $$`,
    ],
    [
      'a renamed identity index, and a new table under ALL TABLES',
      '',
      `${TABLES} CREATE PUBLICATION p FOR ALL TABLES; ALTER TABLE users REPLICA IDENTITY USING INDEX users_email_key`,
      'ALTER INDEX users_email_key RENAME TO other; CREATE TABLE later (id int)',
    ],
  ])('%s', async (_, outside, migration, change = '') => {
    const drift = await driftOf(await databaseWith(cluster, `${outside}; ${migration}; ${change}`), {
      [FIRST]: migration,
    });
    expect(drift.findings).toEqual([]);
    expect(drift.migrations(new Date())).toEqual([]);
  });
});

test("the migrations are compared, not a dump, the subscriber's files or another database's beside them", async () => {
  const database = await databaseWith(cluster, `${TABLES} CREATE PUBLICATION p FOR TABLE users`);
  const { findings } = await driftOf(database, {
    [FIRST]: TABLES + LISTED,
    '/project/schema.sql': `${TABLES} CREATE PUBLICATION p FOR TABLE users`,
    '/project/search/migrations/0001_start.sql':
      'CREATE TABLE words (id int PRIMARY KEY); CREATE PUBLICATION words FOR TABLE words',
    '/project/subscriber/0001_start.sql': `${TABLES} ALTER TABLE users REPLICA IDENTITY FULL; CREATE SUBSCRIPTION s CONNECTION '' PUBLICATION p`,
  });
  expect(findings.map(({ span }) => [span.file.path, textOf(span)])).toEqual([
    [FIRST, 'orders'],
    ['<audit>', 'public.users'],
  ]);
});

test('a column that the migration makes keeps its default, NOT NULL and expression', async () => {
  const columns = `ADD tier text NOT NULL DEFAULT 'basic', ADD n serial, ADD m int DEFAULT (1 + 2) * 3, ADD at date DEFAULT now()`;
  const change = `ALTER TABLE orders ${columns}; ALTER PUBLICATION p SET TABLE orders (id, tier, n, m, at)`;
  const database = await databaseWith(cluster, `${TABLES} ${LISTED} ${change}`);
  const [recorded] = (await driftOf(database, { [FIRST]: TABLES + LISTED })).migrations(new Date());
  expect(await pullOf(await databaseWith(cluster, TABLES + LISTED + recorded!.text))).toBe(await pullOf(database));
});

describe('subscriptions', () => {
  const subscribe = (name: string, options = '') =>
    `CREATE SUBSCRIPTION ${name} CONNECTION 'host=127.0.0.1 port=${cluster.port} dbname=absent' PUBLICATION p WITH (connect = false${options});`;
  const STARTED = 'ALTER SUBSCRIPTION s ENABLE;';

  async function driftOfSubscriber(onServer: string, inFiles: string) {
    const audit = await auditServers({
      subscriber: asMonitor(cluster, await databaseWith(cluster, TABLES + onServer)),
    });
    const driftFrom = (more: Record<string, string> = {}) =>
      findDrift(audit.databases, reviewFiles({ [FIRST]: TABLES + inFiles, ...more }, { pgVersion: cluster.version }));
    return { ...driftFrom(), driftFrom };
  }

  test('a change by hand is drift, which the migration records', async () => {
    const byHand = `${subscribe('s', ', binary')} ALTER SUBSCRIPTION s ADD PUBLICATION "Q" WITH (refresh = false);`;
    const inFiles = `CREATE SUBSCRIPTION s CONNECTION '' PUBLICATION p;`;
    const { findings, migrations, driftFrom, notCompared } = await driftOfSubscriber(byHand, inFiles);
    expect(findings.map(({ message }) => message)).toEqual([
      'Subscription s is disabled on the subscriber, but is enabled in the migrations.',
      'Subscription s reads "Q", p on the subscriber, but reads p in the migrations.',
      'Subscription s has binary = true on the subscriber, but has binary = false in the migrations.',
    ]);
    expect(notCompared).toEqual([]);
    const [recorded] = migrations(new Date());
    expect(driftFrom({ [recorded!.path]: recorded!.text }).findings).toEqual([]);
    const rebuilt = await databaseWith(cluster, TABLES + subscribe('s') + STARTED + recorded!.text);
    expect(await pullOf(rebuilt)).toBe(await pullOf(await databaseWith(cluster, TABLES + byHand)));
  });

  test('one that only one side has is drift', async () => {
    const { findings, migrations } = await driftOfSubscriber(subscribe('other'), subscribe('s'));
    expect(findings.map(({ message }) => message)).toEqual([
      'Subscription s is in the migrations, but not on the subscriber.',
      'Subscription other is on the subscriber, but not in the migrations.',
    ]);
    expect(migrations(new Date())).toEqual([]);
  });

  test('defaults that are spelt out are none', async () => {
    const spelt = subscribe('s', ", binary = off, synchronous_commit = 'false', slot_name = s");
    expect(await driftOfSubscriber(subscribe('s'), spelt)).toMatchObject({ findings: [], notCompared: [] });
  });

  test('where the migrations create none, they are named as not compared', async () => {
    expect(await driftOfSubscriber(subscribe('s'), `\n-- replint-node subscriber\n${TABLES}`)).toMatchObject({
      findings: [],
      notCompared: [expect.stringContaining("the subscriber's subscription s")],
    });
  });
});

test('a publication that a loop may have filled is named as not compared', async () => {
  const loop = `CREATE PUBLICATION p; DO $$ DECLARE t text; BEGIN FOR t IN SELECT relname FROM pg_class WHERE relname ~ '^users$' LOOP
    EXECUTE format('ALTER PUBLICATION p ADD TABLE %I', t); END LOOP; END $$`;
  const { notCompared } = await driftOf(await databaseWith(cluster, TABLES + loop), { [FIRST]: TABLES + loop });
  expect(notCompared).toEqual([expect.stringContaining("the publisher's publication p")]);
});

test('a lone script has no place for a migration', async () => {
  const drift = await driftOf(await databaseWith(cluster, TABLES + LISTED), { '/project/setup.sql': TABLES });
  expect(drift.findings).toHaveLength(1);
  expect(() => drift.migrations(new Date())).toThrow('not in a migration folder');
});

test("each filter equals the server's spelling of it, and differs from its neighbour", async () => {
  const table = `CREATE TABLE t (id bigint, n int, v varchar(9), s text, d date, at timestamptz, x numeric, j jsonb, u uuid, b boolean, tags text[]);`;
  const filters = [
    ...[
      'id = 5',
      '5 < id',
      'id between symmetric 9 and 1',
      'id not between 1 and 9',
      'id in (1, 2)',
      'id not in (1, 2)',
      'n in (1)',
    ],
    ...[
      'n = -1',
      'n = any (array[3, 4])',
      "n = any ('{5,6}')",
      "id = '7'",
      'mod(id, 4) = 1',
      'id % 4 = 2',
      '(hashint8(id) & 3) = 0',
    ],
    ...[
      "v = 'a'",
      "v = 'b'",
      "v::text in ('a', 'c')",
      "lower(v) = 'a'",
      "upper(v) = 'a'",
      "v like 'a%'",
      "v like 'b%'",
      "v not ilike 'a%'",
    ],
    ...[
      "s like 'a!%' escape '!'",
      "s similar to 'a+'",
      "s ~ '^a'",
      "s || 'x' = v",
      `s collate "C" > 'a'`,
      "trim(s) <> ''",
    ],
    ...[
      "substring(s from 1 for 2) = 'ab'",
      "position('a' in s) > 0",
      "coalesce(v, 'a') = s",
      "nullif(s, '') is null",
      'length(v) > 3',
    ],
    ...[
      "d >= '2024-1-2'",
      "d >= date '2024-01-03'",
      'extract(year from d) = 2024',
      "d >= 'Jan 4, 2024'",
      "at > '2024-01-01 00:00+02'",
      "at > '2024-01-03T01:00:00Z'",
    ],
    ...[
      "(at at time zone 'UTC')::date = d",
      'x > 1',
      'x > 1.50',
      'x > 1e3',
      'cast(x as int) = 1',
      'greatest(n, id, 0) > 1',
    ],
    ...[
      "j ->> 'k' = 'a'",
      "j ->> 'l' = 'a'",
      `j @> '{"a":1}'`,
      "j ? 'k'",
      "u = 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'",
    ],
    ...[
      'b',
      'not b',
      "b = 't' and n > 0",
      'b is not true',
      'n is distinct from 1',
      'n is not distinct from 2',
      'n notnull',
    ],
    ...[
      'case when b then n else id end > 0',
      "case v when 'a' then true else false end",
      '(n, id) > (1, 2)',
      '(n, id) = (1, 2)',
    ],
    ...["'a' = any (tags)", "tags && array['b']", "tags @> '{a, b}'"],
  ];
  const script = (shift: number) =>
    table +
    filters
      .map((_, at) => `CREATE PUBLICATION p${at} FOR TABLE t WHERE (${filters[(at + shift) % filters.length]});`)
      .join('\n');
  const database = await databaseWith(cluster, script(0));
  expect((await driftOf(database, { [FIRST]: script(0) })).findings.map(({ message }) => message)).toEqual([]);
  const drifted = (await driftOf(database, { [FIRST]: script(1) })).findings.map(({ object }) =>
    describeObject(object!),
  );
  expect(filters.filter((_, at) => !drifted.includes(`publication p${at}`))).toEqual([]);
});
