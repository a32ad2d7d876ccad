import fc from 'fast-check';
import type pg from 'pg';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { applyEdits } from '../../../server/src/base/edits';
import { sameFilter } from '../../../server/src/replication/filters/compare';
import { splitCoverageOf, splitsOf } from '../../../server/src/replication/splits';
import { reviewText } from '../../../server/src/review/workspace';
import { publication, publicationTablesOf, runs, splitSql } from '../../support/filters';
import { Cluster } from '../../support/postgres';
import { versionWithFilters } from '../../support/postgres-binaries';
import { SEED } from '../../support/seed';
import { anyFilter, EDGES, NARROW_SCHEMA, numericFilter, splitFilters, WIDE_SCHEMA } from './generators';

const pgVersion = versionWithFilters();
const NO_TIME_LIMIT = 0;

let cluster: Cluster;
beforeAll(async () => void (cluster = await Cluster.start({ version: pgVersion })));
afterAll(() => cluster.stop());

async function databaseWith(schema: string): Promise<pg.Client> {
  const client = await cluster.connect(await cluster.createDatabase());
  await client.query(schema);
  return client;
}

async function rolledBack<T>(client: pg.Client, work: () => Promise<T>): Promise<T> {
  await client.query('BEGIN');
  return work().finally(() => client.query('ROLLBACK'));
}

/** The server's own spelling of the filter, or its error. */
function publish(client: pg.Client, filter: string): Promise<string | pg.DatabaseError> {
  return rolledBack(client, async () => {
    await client.query(publication(filter));
    return (await client.query('SELECT pg_get_expr(prqual, prrelid) AS text FROM pg_publication_rel')).rows[0].text;
  }).catch((error) => error);
}

function findingsOn(sql: string) {
  const { findings, failures } = reviewText(sql, { pgVersion });
  expect(failures, sql).toEqual([]);
  return findings.filter(({ rule }) => /^(filter|split|syntax|unsupported)-/.test(rule));
}

/** Tries seeded inputs and gathers every disagreement, so that one run shows them all. */
async function disagreements<T>(inputs: fc.Arbitrary<T>, usual: number, check: (input: T) => Promise<unknown>) {
  const found: string[] = [];
  for (const input of fc.sample(inputs, { seed: SEED, numRuns: runs(usual) })) {
    await check(input).catch((error: Error) => found.push(`${String(input)}  =>  ${error.message}`));
  }
  return found;
}

function fail(message: string): never {
  throw new Error(message);
}

function checkSpelling(schema: string, filter: string, deparsed: string) {
  const rulesOn = (text: string) => findingsOn(`${schema}\n${publication(text)}`).map(({ rule }) => rule);
  expect(rulesOn(deparsed).sort(), deparsed).toEqual(rulesOn(filter).sort());
  const { stored, table, catalog } = publicationTablesOf(schema, [filter, deparsed], pgVersion);
  expect(sameFilter(stored[0]!, stored[1]!, table, catalog), deparsed).not.toBe(false);
}

// Replint reads literals of the common types only, and does not follow collations or polymorphic literals.
const BEYOND_REPLINT =
  /^invalid input syntax|^malformed|^date\/time field|is not a valid binary digit|^invalid cidr|^could not determine|^syntax error in|bit string length/;

test(
  'a filter is refused exactly when the server refuses it',
  async () => {
    const client = await databaseWith(WIDE_SCHEMA);
    const seen = { accepted: 0, refused: 0, sameWords: 0 };
    const found = await disagreements(anyFilter, 800, async (filter) => {
      const outcome = await publish(client, filter);
      const refusal = findingsOn(`${WIDE_SCHEMA}\n${publication(filter)}`).find(({ message }) =>
        /refuses/.test(message),
      );
      if (typeof outcome === 'string') {
        seen.accepted++;
        return refusal ? fail(`accepted, but: ${refusal.message}`) : checkSpelling(WIDE_SCHEMA, filter, outcome);
      }
      if (!refusal && !BEYOND_REPLINT.test(outcome.message)) fail(`missed: ${outcome.message} ${outcome.detail ?? ''}`);
      seen.refused++;
      const detail = outcome.message.startsWith('invalid publication') ? outcome.detail! : '';
      if (refusal?.message.includes(outcome.message) && refusal.message.includes(detail)) seen.sameWords++;
    });
    expect(found).toEqual([]);
    expect(seen.accepted).toBeGreaterThan(seen.refused / 5);
    // Of several faults in one filter, Replint may name another than the server does.
    expect(seen.sameWords / seen.refused).toBeGreaterThan(0.85);
  },
  NO_TIME_LIMIT,
);

describe('on rows', () => {
  let client: pg.Client;

  beforeAll(async () => {
    client = await databaseWith(`${NARROW_SCHEMA}
      -- A filter is evaluated like a select list: from left to right, with no planner to reorder its terms.
      CREATE FUNCTION outcomes(filter text, first int) RETURNS SETOF text LANGUAGE plpgsql AS $$
      DECLARE id int; passes boolean;
      BEGIN
        FOR id IN SELECT n FROM t WHERE n >= first ORDER BY n LOOP
          BEGIN
            EXECUTE format('SELECT (%s) FROM t WHERE n = $1', filter) INTO passes USING id;
            RETURN NEXT CASE WHEN passes THEN 'passes' ELSE 'fails' END;
          EXCEPTION WHEN data_exception THEN RETURN NEXT SQLERRM;
          END;
        END LOOP;
      END $$;`);
    const rows = fc.sample(fc.tuple(...Object.values(EDGES).map((values) => fc.constantFrom(...values))), {
      seed: SEED,
      numRuns: 60,
    });
    await client.query(`INSERT INTO t (${Object.keys(EDGES)}) VALUES ${rows.map((row) => `(${row})`)}`);
  });

  /** For each row from the nth on: `passes`, `fails`, or the error. */
  async function outcomes(filter: string, first = 1): Promise<string[]> {
    return (await client.query('SELECT outcomes($1, $2) AS outcome', [filter, first])).rows.map((row) => row.outcome);
  }

  /** Inserts the row that a message describes. Undefined if it names something other than columns. */
  function onWitness(row: string, filters: string[]): Promise<string[]> | undefined {
    const pairs = (/\(as when (.*)\)$/.exec(row)?.[1] ?? row).split(' and ').map((each) => each.split(' is '));
    if (!pairs.every(([name]) => name! in EDGES)) return undefined;
    return rolledBack(client, async () => {
      const [names, values] = [0, 1].map((part) => pairs.map((pair) => pair[part]));
      const { rows } = await client.query(`INSERT INTO t (${names}) VALUES (${values}) RETURNING n`);
      const results = [];
      for (const filter of filters) results.push(...(await outcomes(filter, rows[0].n)));
      return results;
    });
  }

  const raises = (outcome: string) => outcome !== 'passes' && outcome !== 'fails';

  test(
    'a filter that raises has a finding, its witness raises, and its safe fix moves no row',
    async () => {
      const seen = { witnesses: 0, dead: 0, fixes: 0 };
      const found = await disagreements(numericFilter, 300, async (filter) => {
        const sql = `${NARROW_SCHEMA}\n${publication(filter)}`;
        const findings = findingsOn(sql);
        const results = await outcomes(filter);
        const stalls = findings.filter(({ message }) => message.includes('walsender stops'));
        const isDead = findings.some(({ rule }) => rule === 'filter-never-matches');
        if (stalls.length === 0 && !isDead && results.some(raises)) fail(`missed: ${results.find(raises)}`);
        if (isDead && ++seen.dead && results.includes('passes')) fail('a row passes');
        for (const { message, fixes } of stalls) {
          const row = / fails when (.*): the walsender/.exec(message)?.[1] ?? '';

          const [outcome] = (await onWitness(row, [filter])) ?? [];
          if (outcome && raises(outcome)) seen.witnesses++;
          else if (outcome && !isDead) fail(`its witness ${outcome}: ${message}`);
          for (const { edits } of fixes().filter(({ safety }) => safety === 'safe')) {
            const fixed = /WHERE \((.*)\) WITH/.exec(applyEdits(sql, edits))![1]!;
            const after = await outcomes(fixed);
            if (results.some((result, at) => !raises(result) && after[at] !== result)) fail(`rows move: ${fixed}`);
            seen.fixes++;
          }
        }
        checkSpelling(NARROW_SCHEMA, filter, (await publish(client, filter)) as string);
      });
      expect(found).toEqual([]);
      expect(Math.min(...Object.values(seen))).toBeGreaterThan(10);
    },
    NO_TIME_LIMIT,
  );

  test(
    'the witnesses of a split are lost or sent twice, and a split that is called sound is',
    async () => {
      const seen = { lost: 0, twice: 0, complete: 0, disjoint: 0 };
      const passes = (results: string[] | undefined) => results?.filter((result) => result === 'passes').length;
      const found = await disagreements(splitFilters, 200, async (filters) => {
        const [topology] = reviewText(splitSql(NARROW_SCHEMA, filters), { pgVersion }).topologies;
        const { isComplete, lost, isDisjoint, twice } = splitCoverageOf(splitsOf(topology!)[0]!);
        const results: string[][] = [];
        for (const filter of filters) results.push(await outcomes(filter));
        const counts = results[0]!.map((_, row) => passes(results.map((each) => each[row]!))!);
        if (isComplete && ++seen.complete && counts.includes(0)) fail('called complete');
        if (isDisjoint && ++seen.disjoint && counts.some((count) => count > 1)) fail('called disjoint');
        if (isDisjoint === undefined && counts.some((count) => count > 1)) fail('missed an overlap');
        if (lost && ++seen.lost && passes(await onWitness(lost, filters))) fail(`not lost: ${lost}`);
        if (twice && ++seen.twice && (passes(await onWitness(twice, filters)) ?? 2) < 2) fail(`not twice: ${twice}`);
      });
      expect(found).toEqual([]);
      expect(Math.min(...Object.values(seen))).toBeGreaterThan(10);
    },
    NO_TIME_LIMIT,
  );
});
