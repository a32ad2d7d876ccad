import fc from 'fast-check';
import { expect, test } from 'vitest';
import { reviewText } from '../../../server/src/review/workspace';
import { subscriberRejectsRows } from '../../../server/src/rules/subscriber/subscriber-rejects-rows';
import { ruleTester } from '../../support/rule-tester';
import { ALL_VERSIONS, ON_SUBSCRIBER, SUBSCRIBE, twoFolders } from '../snippets';

const { reports, accepts } = ruleTester(subscriberRejectsRows);
const PUBLISH = 'CREATE PUBLICATION p FOR TABLE t WITH (publish_via_partition_root);';

function parted(key: string, bounds: readonly string[], columns = 'a int, b date, c text'): string {
  const partitions = bounds.map(
    (bound, at) => `CREATE TABLE t${at} PARTITION OF t ${bound === 'DEFAULT' ? '' : 'FOR VALUES '}${bound};`,
  );
  return [`CREATE TABLE t (${columns}, PRIMARY KEY (a, b, c)) PARTITION BY ${key};`, ...partitions].join(' ');
}

const both = (sent: string, own: string, publish = PUBLISH) =>
  `${sent} ${publish}\n${ON_SUBSCRIBER}\n${own} ${SUBSCRIBE}`;
const range = (from: unknown, to: unknown) => `FROM (${from}) TO (${to})`;
const hash = (modulus: number, remainder: number) => `WITH (MODULUS ${modulus}, REMAINDER ${remainder})`;

for (const [name, key, sent, own, words] of [
  ['a range', 'RANGE (a)', [range(0, 10), range(10, 20)], [range(0, 10)], 'partition t1'],
  ['a hole', 'RANGE (a)', [range(0, 30)], [range(0, 10), range(11, 30)], 'partition t0'],
  ['an open end', 'RANGE (b)', [range(`'2024-01-01'`, 'MAXVALUE')], [range(`'2024-01-01'`, `'2030-01-01'`)], 't0'],
  [
    'a second key column',
    'RANGE (a, b)',
    [range('1, MINVALUE', '1, MAXVALUE')],
    [range('1, MINVALUE', `1, '2024-01-01'`)],
    't0',
  ],
  ['one value of a list', 'LIST (c)', [`IN ('x', 'y')`], [`IN ('x')`], 'partition t0'],
  ['a default partition', 'LIST (c)', [`IN ('x')`, 'DEFAULT'], [`IN ('x')`], 'partition t1'],
  ['a quarter of the hashes', 'HASH (a)', [hash(2, 0), hash(2, 1)], [hash(2, 0), hash(4, 1)], 'partition t1'],
] as const) {
  reports(name, `${both(parted(key, sent), parted(key, own))}\n--           ^ ${words}`, ALL_VERSIONS);
}
reports(
  'incomplete hash partitions for a plain table',
  `${both('CREATE TABLE t (a int, b date, c text, PRIMARY KEY (a, b, c));', parted('HASH (a)', [hash(2, 0)]))}
--           ^ do not take every hash`,
);
const NESTED = `${parted('LIST (c)', [`IN ('x') PARTITION BY RANGE (a)`])} CREATE TABLE low PARTITION OF t0 FOR VALUES ${range(0, 5)};`;
reports(
  "a partition's partition that the subscriber's folder forgets",
  twoFolders(
    [
      `${NESTED} ${PUBLISH}`,
      `CREATE TABLE high PARTITION OF t0 FOR VALUES ${range(5, 9)};\n--           ^^^^ those of t0 on the subscriber`,
    ],
    [`${NESTED} ${SUBSCRIBE}`],
  ),
);

const TWO = parted('RANGE (a)', [range(0, 10), range(10, 20)]);
const ONE = parted('RANGE (a)', [range(0, 10)]);
accepts('the same partitions', both(TWO, TWO));
accepts('more on the subscriber', both(ONE, TWO));
accepts('one wide partition', both(TWO, parted('RANGE (a)', [range('MINVALUE', `'20'`)])));
accepts('a default partition', both(TWO, parted('RANGE (a)', [range(0, 10), 'DEFAULT'])));
accepts('a plain table', both(TWO, 'CREATE TABLE t (a int, b date, c text, PRIMARY KEY (a, b, c));'));
accepts('another key', both(TWO, parted('LIST (c)', [`IN ('x')`])));
accepts('no partitions in the files', both(TWO, parted('RANGE (a)', [])));
accepts('pg_partman', both(TWO, `CREATE EXTENSION pg_partman; ${ONE}`));
accepts('a bound that is computed', both(TWO, parted('RANGE (a)', [range(0, '10 + 10')])));
accepts(
  'a filter on the key',
  both(TWO, ONE, 'CREATE PUBLICATION p FOR TABLE t WHERE (a < 10) WITH (publish_via_partition_root);'),
);
accepts('a CHECK on the key', both(`${TWO} ALTER TABLE t ADD CHECK (a < 10);`, ONE));
accepts('a partition that was detached', both(`${TWO} ALTER TABLE t DETACH PARTITION t1;`, ONE));
accepts(
  'partitions that a loop over a query makes',
  both(
    TWO,
    `${ONE} DO $$ DECLARE r record; BEGIN FOR r IN SELECT n FROM wanted LOOP
  EXECUTE format('CREATE TABLE %I PARTITION OF t FOR VALUES FROM (%s) TO (%s)', 'p' || r.n, r.n, r.n + 1);
END LOOP; END $$;`,
  ),
);

test('it speaks just when some value fits a range of the publisher and none of the subscriber', () => {
  const ranges = fc
    .uniqueArray(fc.nat(12), { minLength: 2, maxLength: 6 })
    .map((edges) => edges.sort((a, b) => a - b).flatMap((to, at) => (at > 0 ? [[edges[at - 1]!, to] as const] : [])))
    .chain((all) => fc.subarray(all, { minLength: 1 }));
  fc.assert(
    fc.property(ranges, ranges, (sent, own) => {
      const fits = (all: typeof sent, value: number) => all.some(([from, to]) => from <= value && value < to);
      const isLost = Array.from({ length: 13 }, (_, value) => fits(sent, value) && !fits(own, value)).includes(true);
      const [first, second] = [sent, own].map((all) =>
        parted(
          'RANGE (a)',
          all.map(([from, to]) => range(from, to)),
        ),
      );
      expect(reviewText(both(first!, second!)).findings.map(({ rule }) => rule)).toEqual(
        isLost ? [subscriberRejectsRows.id] : [],
      );
    }),
  );
});
