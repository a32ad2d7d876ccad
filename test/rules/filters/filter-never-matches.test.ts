import { filterNeverMatches } from '../../../server/src/rules/filters/filter-never-matches';
import { filterTester, publication, underlined } from '../../support/filters';
import { ruleTester } from '../../support/rule-tester';

const SCHEMA = `CREATE TABLE t (
  id bigint PRIMARY KEY, n int, s smallint, m numeric, k text, v varchar(9), c char(4), d date, at timestamptz, f boolean,
  u uuid, j jsonb, tm time, seq serial, state varchar(9) CHECK (state IN ('new', 'paid'))
);`;

const { reportsEach, acceptsEach, accepts } = filterTester(filterNeverMatches, SCHEMA);

reportsEach([
  ['«k = NULL»', 'No row of t can pass this filter: = NULL is never true', 'k IS NULL'],
  ['n > 0 AND «NULL != j»', '<> NULL is never true', 'n > 0 AND j IS NOT NULL'],
  ['«at = NULL::timestamptz»', '= NULL', 'at IS NULL'],
  ['«id = NULL»', '= NULL'],
  ['«n > NULL»', 'a comparison with NULL'],
  ['NOT («n = NULL»)', '= NULL', 'NOT (n IS NULL)'],
  ["«k NOT IN ('a', NULL, 'b')»", 'NOT IN with a NULL', "k NOT IN ('a', 'b')"],
  ['«n <> ALL (ARRAY[1, NULL::integer])»', 'NULL'],
  ["«k = 'a' and k = 'b'»", 'no value of k meets all its AND terms', "k = 'a' or k = 'b'"],
  ["«v = 'a' AND v::text IN ('b', 'c')»", 'no value of v'],
  ['«n < 5 AND n > 10»', 'no value of n', 'n < 5 OR n > 10'],
  ['«n > 4 AND n < 5»', 'no value of n'],
  ['«n > 4.2 AND n < 4.8»', 'no value of n'],
  ["«d > '2025-01-01' AND d < '2025-01-02'»", 'no value of d'],
  ["«at >= '2025-02-01' AND at < '2025-01-01'»", 'no value of at'],
  ["«k > 'n' AND k < 'b'»", 'no value of k'],
  ['«f AND NOT f»', 'no value of f'],
  ['«n IS NULL AND n > 0»', 'no value of n'],
  ['«n IS NULL AND n + 1 > 0»', 'exclude each other'],
  ["«j ->> 'a' = 'x' AND j ->> 'a' = 'y'»", "no value of j ->> 'a'"],
  ['«n BETWEEN 9 AND 1»', 'lower bound first', 'n BETWEEN 1 AND 9'],
  ["«tm BETWEEN '22:00' AND '6:00'»", 'lower bound first', "tm BETWEEN '6:00' AND '22:00'"],
  ['«id % 4 = 4»', 'id % 4 is always between -3 and 3'],
  ['«mod(hashint8(id), 4) IN (4, 5)»', 'between -3 and 3'],
  ['«abs(hashint8(id) % 4) >= 4»', 'between 0 and 3'],
  ['«hashint8(id) & 3 = 4»', 'no bits outside the mask 3'],
  ['«n & 6 = 1»', 'no bits outside the mask 6'],
  ['«get_byte(uuid_send(u), 0) > 255»', 'between 0 and 255'],
  ['«s > 40000»', 'between -32768 and 32767'],
  ['«id IS NULL»', 'id is never NULL'],
  ["«state = 'payed'»", 'a CHECK constraint rules out'],
  ['«1 = 0»', 'it is never true'],
]);

acceptsEach([
  'k IS NULL',
  'k IS NOT DISTINCT FROM NULL',
  "k IN ('a', NULL)",
  "k = NULL OR k = 'a'",
  "coalesce(k, NULL) = 'a'",
  "k = 'a' AND v = 'b'",
  "k = 'a' AND upper(k) = 'A'",
  "c = 'a' AND c = 'a  '",
  'm > 4 AND m < 5',
  'm = 1 AND m = 1.0',
  "at > '2025-01-01' AND at < '2025-01-02'",
  "at = '2025-01-01 01:00+01' AND at = '2025-01-01 00:00+00'",
  "k > 'a' AND k < 'B'",
  "k >= 'a' AND k = 'Bob'",
  'n >= 5 AND n <= 5',
  'n BETWEEN SYMMETRIC 9 AND 1',
  'n NOT BETWEEN 9 AND 1',
  'id % 4 = 3 OR id % 4 = 4',
  'id % 4 = -3',
  'm % 4 > 3',
  'n & 6 = 2',
  'seq < 0',
  'state IS NULL',
  "state = 'paid'",
  'true',
]);

accepts('a CHECK that older rows may break', `ALTER TABLE t ADD CHECK (n > 0) NOT VALID;\n${publication('n < 0')}`);
accepts('a NOT NULL that is dropped', `ALTER TABLE t ALTER seq DROP NOT NULL;\n${publication('seq IS NULL')}`);
accepts('placeholders', publication('n = ${low} AND n = ${high}'));

const elsewhere = ruleTester(filterNeverMatches);
for (const filter of ['«a = NULL»', "«k = 'a' AND k = 'b'»", '«id % 4 = 4»', '«n BETWEEN 9 AND 1»']) {
  elsewhere.reports(`${filter} on a table defined elsewhere`, underlined(publication(filter)));
}
for (const filter of [
  'n > 4 AND n < 5',
  'id IS NULL',
  "n > '5' AND n < '100'",
  "d > '2025-01-01' AND d < '2025-01-02'",
]) {
  elsewhere.accepts(`${filter} on a table defined elsewhere`, publication(filter));
}
