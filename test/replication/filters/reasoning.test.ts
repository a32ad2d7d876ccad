import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readLiteral } from '../../../server/src/catalog/expressions/literals';
import { sameFilter, shareARow } from '../../../server/src/replication/filters/compare';
import { evaluate, RAISES } from '../../../server/src/replication/filters/evaluate';
import { partsOf } from '../../../server/src/replication/filters/formula';
import { hashRange } from '../../../server/src/replication/filters/hashes';
import { rangeOf } from '../../../server/src/replication/filters/ranges';
import { shareOf } from '../../../server/src/replication/filters/share';
import * as sets from '../../../server/src/replication/filters/value-set';
import { splitCoverageOf, splitsOf } from '../../../server/src/replication/splits';
import { reviewText, Workspace } from '../../../server/src/review/workspace';
import { publication, publicationTablesOf, rowFiltersOf, runs, splitSql } from '../../support/filters';
import { SEED } from '../../support/seed';
import { anyFilter, EDGES, NARROW_SCHEMA, numericFilter, WIDE_SCHEMA } from './generators';

const options = (usual: number) => ({ seed: SEED, numRuns: runs(usual) });
const rulesOn = (sql: string) => {
  const { findings, failures } = reviewText(sql);
  expect(failures).toEqual([]);
  return findings.filter(({ severity }) => severity !== 'info').map(({ rule }) => rule);
};

test('sets of values behave as sets', () => {
  const point = fc.bigInt({ min: -6n, max: 6n });
  const end = fc.option(point, { nil: undefined });
  const set = fc
    .tuple(fc.array(fc.tuple(end, end), { maxLength: 4 }), fc.boolean())
    .map(([ends, hasNull]) => sets.withNull(sets.union(ends.map(([min, max]) => sets.between(min, max))), hasNull));
  const property = fc.property(set, set, fc.option(point), (a, b, value) => {
    const [inA, inB] = [sets.has(a, value), sets.has(b, value)];
    expect(sets.has(sets.union([a, b]), value)).toBe(inA || inB);
    expect(sets.has(sets.intersection([a, b]), value)).toBe(inA && inB);
    expect(sets.has(sets.complement(a), value)).toBe(!inA);
    expect(sets.has(sets.mirrored(a), value === null ? null : -value)).toBe(inA);
    expect(sets.complement(sets.complement(a))).toEqual(a);
  });
  fc.assert(property, options(500));
});

test('every value that a formula takes is in its range', () => {
  const row = fc.record(
    Object.fromEntries(Object.entries(EDGES).map(([name, values]) => [name, fc.constantFrom(...values)])),
  );
  const property = fc.property(numericFilter, row, (filter, literals) => {
    const parts = partsOf([rowFiltersOf(NARROW_SCHEMA, [filter])[0]!.formula]);
    const valueOf = (text: string, type: string) =>
      text === 'NULL' ? null : readLiteral(text.replaceAll("'", ''), type).value!;
    const values = new Map(
      parts.flatMap(({ column, key, type }) => (column ? [[key, valueOf(literals[column.name]!, type!)]] : [])),
    );
    for (const part of parts) {
      const value = evaluate(part, values, true);
      if (value !== undefined && value !== RAISES) expect(sets.has(rangeOf(part), value), part.key).toBe(true);
    }
  });
  fc.assert(property, options(300));
});

test('no filter breaks a rule or a fix, whether or not its table is defined', () => {
  const property = fc.property(
    fc.oneof(anyFilter, numericFilter),
    fc.constantFrom('', WIDE_SCHEMA),
    (filter, schema) => {
      const { findings, failures } = reviewText(splitSql(schema, [filter, `NOT (${filter})`]));
      expect(failures).toEqual([]);
      expect(findings.map(({ rule }) => rule)).not.toContain('split-overlap');
      for (const finding of findings) finding.fixes();
    },
  );
  fc.assert(property, options(200));
});

describe('sameFilter', () => {
  const same = (a: string, b: string) => {
    const { stored, table, catalog } = publicationTablesOf(WIDE_SCHEMA, [a, b]);
    return sameFilter(stored[0]!, stored[1]!, table, catalog);
  };

  test.each([
    ['hashint8(i8) & 3 = 0', '((hashint8(i8) & 3) = 0)', true],
    ["vc::text IN ('a', 'b')", "((vc)::text = ANY (ARRAY['a'::text, 'b'::text]))", true],
    ["i8 IN (5, 6) AND i8 > '5'", "((i8 = ANY (ARRAY[(5)::bigint, (6)::bigint])) AND (i8 > '5'::bigint))", true],
    ['I4 between -1 and 2', "((i4 >= '-1'::integer) AND (i4 <= 2))", true],
    ["vc NOT LIKE 'a%'", "((vc)::text !~~ 'a%'::text)", true],
    ['i4 IN (1, 2)', 'i4 IN (2, 1)', true],
    ["num::numeric(12, 2) > 0 AND vc::varchar(20) = 'a'", "num > 0 AND vc = 'a'", true],
    ["tz > '2025-01-01'", "(tz > '2025-01-01 00:00:00-05'::timestamp with time zone)", undefined],
    ["iv > '60 min'", "(iv > '01:00:00'::interval)", undefined],
    ['i4 = ${tenant}', 'i4 = 7', undefined],
    ['abs(hashint8(i8)) % 4 = 0', 'abs(hashint8(i8)::bigint) % 4 = 0', false],
    ['i4 > 1', 'i4 >= 1', false],
    ['i4 > 1', 'i2 > 1', false],
    ["txt = 'a'", "txt = 'A'", false],
    ["tz > '2025-01-01'", "tz > '2025-02-01'", false],
    ["tz > '2025-01-01 00:00+02'", "tz > '2025-01-01T01:00:00Z'", false],
    ["txts && '{a, b}'", `txts && '{"a",b}'`, true],
    ["txts && '{a}'", "txts && '{b}'", false],
    ["ip = '10.0.0.1'", "ip = '10.0.0.2'", false],
    [`jb @> '{"a":1,"b":2}'`, `jb @> '{"b": 2, "a": 1}'`, true],
    [`jb @> '{"a": 1}'`, `jb @> '{"a": 2}'`, false],
  ])('%s and %s: %s', (a, b, expected) => expect(same(a, b)).toBe(expected));
});

test.each([
  [['hashint8(b) & 3 = 0'], 1 / 4],
  [['hashint8(b) % 4 = 0'], 1 / 4],
  [['hashint8(b) % 4 = 1'], 1 / 8],
  [['abs(hashtext(k) % 10) < 3'], 3 / 10],
  [['hashint8(b) < 0'], 1 / 2],
  [['(hashint8(b) >> 16) & 7 = 1'], 1 / 8],
  [['hashtextextended(k, 0) & 1 = 1'], 1 / 2],
  [['hashint8(b) & 3 = 0', 'hashint8(b) & 1 = 1'], 3 / 4],
  [['hashint8(b) & 3 = 0 OR b IS NULL'], 1 / 4],
  [['hashint8(b) & 3 = 0 AND a > 0'], undefined],
  [['b % 4 = 0'], undefined],
])('the share of %s is %s', (filters, share) => {
  expect(shareOf(rowFiltersOf(NARROW_SCHEMA, filters))).toEqual(share && expect.closeTo(share, 1.7));
});

test('hash functions have signed ranges', () => {
  expect(hashRange('hashint8')).toEqual({ type: 'int4', min: -2147483648n, max: 2147483647n, minimumAt: '963809240' });
  expect(hashRange('uuid_hash_extended')).toMatchObject({ type: 'int8', minimumAt: undefined });
  expect(['md5', 'hashhandler', 'constructor'].map(hashRange)).toEqual([undefined, undefined, undefined]);
});

test.each([
  [['a < 5', 'a >= 5'], false, true],
  [['hash_array(ARRAY[d]) & 1 = 0', 'hash_array(ARRAY[d]) & 1 = 1'], false, true],
  [['a < 5', 'a > 3'], true, true],
  [['a < 5', 'a > 5'], false, false],
  [['hashtext(k) & 1 = 0 OR k IS NULL', 'hashtext(k) & 1 = 1'], false, true],
  [["k ~ 'a' OR k IS NULL", "k ~ 'b'"], undefined, undefined],
])('%s share a row: %s, and cover the table: %s', (filters, shares, covers) => {
  const [topology] = reviewText(splitSql(NARROW_SCHEMA, filters)).topologies;
  expect([shareARow(topology!.flows), splitCoverageOf(splitsOf(topology!)[0]!).isComplete]).toEqual([shares, covers]);
});

test('an edit to the table reaches a filter that has not changed', () => {
  const workspace = new Workspace();
  const rulesWith = (column: string) => {
    workspace.setFile('/db/migrations/001_table.sql', `CREATE TABLE t (${column});`);
    return workspace.review().findings.map(({ rule }) => rule);
  };
  workspace.setFile('/db/migrations/002_publish.sql', publication('abs(n) > 5'));
  const columns = ['n int', 'n int CHECK (n > 0)', 'n int', 'n serial', 'n numeric', 'n text', 'n int CHECK (n = 1)'];
  expect(columns.map(rulesWith)).toEqual([
    ['filter-abs-overflow'],
    [],
    ['filter-abs-overflow'],
    [],
    [],
    ['filter-not-allowed'],
    ['filter-never-matches'],
  ]);
});

describe('large input', () => {
  const range = (length: number) => Array.from({ length }, (_, at) => at);

  test('one value left out of a long list', () => {
    const values = range(5000);
    const split = splitSql(NARROW_SCHEMA, [
      `a IN (${values.filter((value) => value !== 4321)})`,
      `a NOT IN (${values})`,
    ]);
    expect(reviewText(split).findings.map(({ message }) => message)).toContainEqual(
      expect.stringContaining('a is 4321'),
    );
  });

  test('one bucket of 256 that is read twice, and one that is not read', () => {
    const filters = range(256).map((bucket) => `hashint4(a) & 255 = ${bucket === 200 ? 100 : bucket}`);
    expect(rulesOn(splitSql(NARROW_SCHEMA, filters)).sort()).toEqual(['split-gap', 'split-overlap']);
  });

  test('nested BETWEEN, which doubles at each level', () => {
    const filter = range(40).reduce((inner) => `(${inner}) BETWEEN false AND f`, 'f');
    expect(rulesOn(`${NARROW_SCHEMA}\n${publication(filter)}`)).toEqual([]);
  });

  test('a long chain of guarded terms', () => {
    const filter = range(2000)
      .map((at) => `a <> ${at} AND b / (a - ${at}) > 0`)
      .join(' AND ');
    expect(rulesOn(`${NARROW_SCHEMA}\n${publication(filter)}`)).toEqual([]);
  });
});
