import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { applyEdits } from '../../../server/src/base/edits';
import { nameAndEntries } from '../../../server/src/postgres/builtins';
import generated from '../../../server/src/postgres/builtins.generated.json';
import { literalOf } from '../../../server/src/replication/filters/describe';
import { computeHash, keysHashedToMinimum } from '../../../server/src/replication/filters/hashes';
import { regexFault } from '../../../server/src/replication/filters/patterns';
import { safeEdits } from '../../../server/src/review/fix';
import { reviewText } from '../../../server/src/review/workspace';
import { readBuiltins, SECTIONS } from '../../support/builtins';
import { runs } from '../../support/filters';
import { Cluster, waitUntil } from '../../support/postgres';
import { versionWithFilters } from '../../support/postgres-binaries';
import { SEED } from '../../support/seed';

const pgVersion = versionWithFilters();

let cluster: Cluster;
beforeAll(async () => {
  cluster = await Cluster.start({ version: pgVersion, settings: { wal_retrieve_retry_interval: '100ms' } });
});
afterAll(() => cluster.stop());

test("the built-in objects are the server's", async () => {
  const real = await readBuiltins(cluster);
  for (const section of SECTIONS) {
    const recorded = generated[section].map(nameAndEntries).flatMap(([name, entries]) =>
      entries.split(';').flatMap((each) => {
        const [entry, versions] = each.split('@');
        return (versions?.includes(String(pgVersion)) ?? true) ? `${name} ${entry}` : [];
      }),
    );
    expect(recorded.sort()).toEqual(real[section].map(({ name, entry }) => `${name} ${entry}`).sort());
  }
});

const whole = (bits: bigint) => fc.bigInt({ min: -(2n ** (bits - 1n)), max: 2n ** (bits - 1n) - 1n });
const text = fc.string({ unit: 'grapheme', maxLength: 15 }).map((each) => each.replace(/[\0 ]/g, ''));

test.each<[string, string, fc.Arbitrary<bigint | string>]>([
  ['hashint2', 'int2', whole(16n)],
  ['hashint4', 'int4', whole(32n)],
  ['hashint8', 'int8', whole(64n)],
  ['hashtext', 'text', text],
  ['hashbpchar', 'bpchar', text],
  ['hashname', 'name', text],
  ['uuid_hash', 'uuid', fc.bigInt({ min: 0n, max: 2n ** 128n - 1n })],
])('%s is computed as the server does', async (name, type, values) => {
  const poison = keysHashedToMinimum(name);
  const keys = [...poison, ...fc.sample(values, { seed: SEED, numRuns: 100 })];
  const [row] = await cluster.query(
    `SELECT ARRAY[${keys.map((key) => `${name}((${literalOf(key, type)})::${type})`)}] AS hashes`,
  );
  expect(keys.map((key) => Number(computeHash(name, key)))).toEqual(row!.hashes);
  expect(row!.hashes.slice(0, poison.length)).toEqual(poison.map(() => -2147483648));
});

test('no hashint2 is the minimum', async () => {
  const [row] = await cluster.query('SELECT min(hashint2(n::int2)) FROM generate_series(-32768, 32767) n');
  expect(row!.min).toBeGreaterThan(-2147483648);
});

test('a regular expression that is called broken is', async () => {
  const piece = fc.constantFrom(
    ...'a b . ( ) (?: (?= [ ] [^ [:alpha:] * + ? { } {2} {3,1} {300} | ^ $ \\ \\d \\q -'.split(' '),
  );
  const patterns = fc.sample(
    fc.array(piece, { maxLength: 6 }).map((pieces) => pieces.join('')),
    { seed: SEED, numRuns: runs(600) },
  );
  const broken = patterns.filter(regexFault);
  const client = await cluster.connect();
  const compiled = [];
  for (const pattern of broken) {
    if (await client.query("SELECT 'a' ~ $1", [pattern]).catch(() => false)) compiled.push(pattern);
  }
  expect([compiled, broken.length > patterns.length / 4]).toEqual([[], true]);
});

/** Runs publisher SQL and subscribes a new database to its publications p0, p1 and so on. */
async function subscribed(publisherSql: string, subscriberSql: string, ways: number) {
  const [publisher, subscriber] = [await cluster.createDatabase(), await cluster.createDatabase()];
  await cluster.query(publisherSql, publisher);
  await cluster.query(subscriberSql, subscriber);
  for (let at = 0; at < ways; at++) {
    const name = `${subscriber}_${at}`;
    // Within one cluster a subscription cannot make its own slot.
    await cluster.query(`SELECT pg_create_logical_replication_slot('${name}', 'pgoutput')`, publisher);
    await cluster.query(
      `CREATE SUBSCRIPTION ${name} CONNECTION '${cluster.conninfo(publisher)}' PUBLICATION p${at} WITH (create_slot = false, copy_data = false)`,
      subscriber,
    );
  }
  const count = async () => Number((await cluster.query('SELECT count(*) FROM hot', subscriber))[0]!.count);
  return { publisher, subscriber, count };
}

const TABLE = 'CREATE TABLE hot (id bigint PRIMARY KEY);';
const FOUR_WAYS = [
  TABLE,
  ...[0, 1, 2, 3].map((at) => `CREATE PUBLICATION p${at} FOR TABLE hot WHERE (abs(hashint8(id)) % 4 = ${at});`),
].join('\n');

async function bucketsIn(database: string) {
  const filters = await cluster.query('SELECT rowfilter FROM pg_publication_tables ORDER BY pubname', database);
  const members = filters.map(
    ({ rowfilter }) => `ARRAY(SELECT id FROM generate_series(-2000::bigint, 2000) id WHERE ${rowfilter})`,
  );
  return cluster.query(`SELECT ${members.map((each, at) => `${each} AS p${at}`)}`, database);
}

test.each(['edits', 'migration'])('the safe fix, as %s, replicates the poison row and moves no row', async (form) => {
  const { findings } = reviewText(FOUR_WAYS, { pgVersion });
  const migration = findings.flatMap((finding) => finding.fixes()[0]!.migration!.map(({ sql }) => sql));
  const fixed = form === 'edits' ? applyEdits(FOUR_WAYS, safeEdits(findings)) : [FOUR_WAYS, ...migration].join('\n');
  const { publisher, count } = await subscribed(fixed, TABLE, 4);
  await cluster.query('INSERT INTO hot SELECT generate_series(1, 99) UNION ALL SELECT 963809240', publisher);
  await waitUntil('all rows arrive', async () => (await count()) === 100);

  const original = await cluster.createDatabase();
  await cluster.query(FOUR_WAYS, original);
  expect(await bucketsIn(publisher)).toEqual(await bucketsIn(original));
});

test('the apply worker does not enforce a deferrable key', async () => {
  const { publisher, count } = await subscribed(
    'CREATE TABLE hot (id int PRIMARY KEY, k int); CREATE PUBLICATION p0 FOR TABLE hot;',
    'CREATE TABLE hot (id int PRIMARY KEY, k int UNIQUE DEFERRABLE);',
    1,
  );
  await cluster.query('INSERT INTO hot VALUES (1, 7), (2, 7)', publisher);
  await expect(waitUntil('both rows arrive', async () => (await count()) === 2)).resolves.toBe(true);
});
