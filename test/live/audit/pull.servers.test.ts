import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { pull } from '../../../server/src/live/audit/pull';
import { publicationTables } from '../../../server/src/live/audit/pull/queries';
import { reviewText } from '../../../server/src/review/workspace';
import { type Cluster, waitUntil } from '../../support/postgres';
import { ODD_NAMES, richSchema } from './rich-schema';
import { asMonitor, databaseWith, startMonitored, VERSIONS } from './support';

describe.each(VERSIONS)('on PostgreSQL %i', (version) => {
  let cluster: Cluster;
  let rich: string;
  let text: string;
  const pullOf = (database: string) => pull(asMonitor(cluster, database));

  beforeAll(async () => {
    cluster = await startMonitored({ version, settings: { log_statement: 'all' } });
    rich = await databaseWith(cluster, richSchema(version));
    text = await pullOf(rich);
  });
  afterAll(() => cluster.stop());

  test('an empty database accepts a pull, and gives the same text', async () => {
    expect(await pullOf(await databaseWith(cluster, text))).toBe(text);
  });

  test('the copy has the same columns, indexes, identities and publications', async () => {
    const copy = await databaseWith(cluster, text);
    const facts = [
      `SELECT attrelid::regclass::text, attname, format_type(atttypid, atttypmod), attnotnull, attgenerated, attidentity,
         attcollation::regcollation::text, relreplident, relkind, relpersistence
       FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
       WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'f') AND attnum > 0 AND NOT attisdropped ORDER BY 1, attnum`,
      `SELECT indexrelid::regclass::text, indisprimary, indisreplident, indimmediate, relispartition,
         split_part(pg_get_indexdef(indexrelid), ' WHERE ', 1)
       FROM pg_index JOIN pg_class c ON c.oid = indexrelid
       WHERE indisvalid AND relname !~ '^(pg_|totals)' ORDER BY 1`,
      `SELECT conrelid::regclass::text, conname, contype, convalidated, connoinherit AND contype = 'c' FROM pg_constraint
       WHERE conrelid >= 16384 AND contype <> 'n' ORDER BY 1, 2`,
      'SELECT inhrelid::regclass::text, inhparent::regclass::text, inhseqno FROM pg_inherits ORDER BY 1, 2',
      `SELECT to_jsonb(t) - 'rowfilter' FROM pg_publication_tables t ORDER BY 1`,
      `SELECT to_jsonb(p) - 'oid' FROM pg_publication p ORDER BY pubname`,
      `SELECT to_jsonb(s) - '{oid, subdbid, subconninfo}'::text[] FROM pg_subscription s
       WHERE subdbid = (SELECT oid FROM pg_database WHERE datname = current_database()) ORDER BY subname`,
    ];
    for (const sql of facts) expect(await cluster.query(sql, copy)).toEqual(await cluster.query(sql, rich));
  });

  test('the review follows all of it, and refuses none', async () => {
    const { findings, failures, topologies } = reviewText(text);
    expect([
      ...failures,
      ...findings.filter(({ rule }) => /^(invalid|syntax|unsupported|filter-not)/.test(rule)),
    ]).toEqual([]);
    const catalog = topologies[0]!.catalogs[0]!;
    expect(catalog).toMatchObject({ version, isSnapshot: true });
    expect(catalog.unfollowed).toBeUndefined();
    for (const name of ODD_NAMES) {
      expect(catalog.table(name, name)?.identity.index?.keys).toMatchObject([{ column: { name } }]);
      expect(catalog.publications.get(name)?.publicationTables.values()).toHaveLength(1);
      expect(catalog.subscriptions.get(name)).toMatchObject({ enabled: false, pickedUp: [] });
    }
  });

  test('it holds no secret, no control character and nothing that the tables do not need', () => {
    expect(text).not.toMatch(/hunter2|unused|postgres_fdw|pg_stat_statements|half_built/);
    expect(text).not.toMatch(/[^\P{Cc}\n]|\u2028/u);
    expect(text.match(/^-- replint-[a-z-]+/gm)).not.toContain('-- replint-ignore-file');
  });

  test("the role's own settings change nothing", async () => {
    await cluster.query(`
      CREATE ROLE quirky LOGIN;
      ALTER ROLE quirky SET DateStyle = German; ALTER ROLE quirky SET TimeZone = 'Asia/Tokyo';
      ALTER ROLE quirky SET IntervalStyle = iso_8601; ALTER ROLE quirky SET search_path = app;
      ALTER ROLE quirky SET quote_all_identifiers = on; ALTER ROLE quirky SET standard_conforming_strings = off`);
    expect(await pull({ text: cluster.url(rich, 'quirky') })).toBe(text);
  });

  test('the query for 19 lists what a publication with exceptions has, and not the exceptions', async () => {
    const database = await databaseWith(
      cluster,
      'CREATE TABLE a (); CREATE TABLE b (); CREATE PUBLICATION p FOR TABLE a, b',
    );
    // Here every row of pg_publication_rel poses as an exception.
    const sql = publicationTables(19).replaceAll('prexcept', 'true');
    const rows = await cluster.query(version >= 15 ? sql : sql.replace(/prattrs|prqual/g, 'NULL'), database);
    expect(rows).toMatchObject([
      { columns: null, filterSql: null },
      { columns: null, filterSql: null },
    ]);
  });

  test('the order of creation changes nothing', async () => {
    const parts = [
      'CREATE TABLE b (id serial PRIMARY KEY);',
      "CREATE TYPE e AS ENUM ('x');",
      'CREATE TABLE a (id int);',
    ];
    const forwards = await databaseWith(cluster, `${parts.join('')} CREATE PUBLICATION p FOR TABLE a, b`);
    const backwards = await databaseWith(cluster, `${parts.toReversed().join('')} CREATE PUBLICATION p FOR TABLE b, a`);
    expect(await pullOf(backwards)).toBe(await pullOf(forwards));
  });

  test('an index whose build failed is left out, and a dropped identity index leaves no identity', async () => {
    const database = await databaseWith(
      cluster,
      `CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL); INSERT INTO t VALUES (1, 0), (2, 0);
       CREATE UNIQUE INDEX chosen ON t (id, n); ALTER TABLE t REPLICA IDENTITY USING INDEX chosen; DROP INDEX chosen`,
    );
    await expect(cluster.query('CREATE UNIQUE INDEX CONCURRENTLY failed ON t (n)', database)).rejects.toThrow();
    const pulled = await pullOf(database);
    expect(pulled).not.toContain('failed');
    expect(pulled).toContain('ALTER TABLE ONLY public.t REPLICA IDENTITY NOTHING;');
  });

  test('an empty database takes as many queries as a rich one, in one read-only transaction', async () => {
    const statementsFor = async (database: string) => {
      const before = cluster.log().length;
      await pullOf(database);
      const log = cluster.log().slice(before);
      expect(log.match(/BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY/g)).toHaveLength(1);
      expect(log).not.toContain('subconninfo');
      return log.match(/LOG: +(statement|execute)/g)!.length;
    };
    expect(await statementsFor(rich)).toBe(await statementsFor(await cluster.createDatabase()));
  });

  test('a lock on a table without expressions holds nothing up', async () => {
    const database = await databaseWith(
      cluster,
      'CREATE TABLE t (id serial PRIMARY KEY, at date DEFAULT now() UNIQUE)',
    );
    const before = await pullOf(database);
    const migration = await cluster.connect(database);
    await migration.query('BEGIN; ALTER TABLE t RENAME id TO key');
    expect(await pullOf(database)).toBe(before);
    await migration.end();
  });

  test.each([
    ['renames a column', 'ALTER TABLE t RENAME n TO m'],
    ['drops a table', 'DROP TABLE t'],
    ['renames a type', 'LOCK t; ALTER TYPE e RENAME TO f; ALTER TABLE t ADD later int'],
  ])('a migration that %s in the middle of a pull is seen whole', async (_, sql) => {
    const database = await databaseWith(
      cluster,
      `CREATE TYPE e AS ENUM ('x'); CREATE TABLE t (n int CHECK (n > 0), kind e); CREATE INDEX ON t ((n + 1))`,
    );
    const migration = await cluster.connect(database);
    await migration.query(`BEGIN; ${sql}`);
    const pulling = pullOf(database);
    await waitUntil(
      'the pull waits',
      async () => (await cluster.query('SELECT FROM pg_locks WHERE NOT granted')).length,
    );
    await migration.query('COMMIT');
    await migration.end();
    expect(await pulling).toBe(await pullOf(database));
  });
});
