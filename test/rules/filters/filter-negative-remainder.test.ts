import { filterNegativeRemainder } from '../../../server/src/rules/filters/filter-negative-remainder';
import { filterTester, publication, splitSql, underlined } from '../../support/filters';
import { ruleTester } from '../../support/rule-tester';

const SCHEMA = 'CREATE TABLE t (id bigint PRIMARY KEY, k text, u uuid, vip boolean);';
const { reportsEach, acceptsEach, reports, accepts } = filterTester(filterNegativeRemainder, SCHEMA);
const each = (...filters: string[]) => filters.map((filter, at) => publication(filter, `p${at}`)).join('\n');

reportsEach([
  [
    '«hashint8(id) % 4» = 1',
    'from -3 to 3. Rows where hashint8(id) % 4 is -1 (as when id is 3)',
    'abs(hashint8(id) % 4) = 1',
  ],
  ['2 = «mod(hashtext(k), 3)»', 'is -2', '2 = abs(mod(hashtext(k), 3))'],
  ['«uuid_hash(u) % 4» IN (0, 1)', 'is -1'],
  ['«hashint8(id) % 100» BETWEEN 0 AND 9', 'from -99 to 99'],
  ['(«hashint8(id) % 100» >= 10) AND ((hashint8(id) % 100) <= 19)', 'is -10'],
  ["«hashint8(id) % 4» = ANY ('{1,2}')", 'is -1'],
  ['«hashint8(id)::bigint % 4» = 1', 'is -1'],
  ['«hashint8(id)::numeric % 4» = 1', 'from -3 to 3'],
  ['«hashtextextended(k, 0) % 4» = 1', 'is -1'],
  ['«(hashint8(id) # hashtext(k)) % 4» = 1', 'is -1'],
  ['«(hashint8(id) >> 8) % 4» = 1', 'is -1'],
  ['vip AND «hashint8(id) % 4» = 1', 'is -1'],
  ['vip OR «hashint8(id) % 4» = 1', 'is -1'],
]);

acceptsEach([
  'hashint8(id) % 4 = 0',
  'hashint8(id) % 4 <> 0',
  'hashint8(id) % 4 IN (1, -1)',
  'hashint8(id) % 4 IN (1, -3)',
  'hashint8(id) % 4 = 1 OR hashint8(id) % 4 = -1',
  'hashint8(id) % 100 BETWEEN -9 AND 9',
  'hashint8(id) % 100 < 10',
  'abs(hashint8(id) % 4) = 1',
  'abs(hashint8(id)::bigint) % 4 = 1',
  '(hashint8(id) % 4 + 4) % 4 = 1',
  '(hashint8(id) & 2147483647) % 3 = 1',
  '(hashint8(id) + 2147483648) % 3 = 1',
  'hashint8(id) & 3 = 1',
  'hashint8(id) >= 0 AND hashint8(id) % 4 = 1',
  'CASE WHEN hashint8(id) < 0 THEN -hashint8(id)::bigint ELSE hashint8(id) END % 4 = 1',
  'get_byte(uuid_send(u), 15) % 4 = 1',
  'id % 4 = 1',
]);

accepts('another filter takes the negative remainder', each('hashint8(id) % 2 = 1', 'hashint8(id) % 2 = -1'));
accepts('another filter takes the rest', each('hashint8(id) % 2 = 1', 'hashint8(id) % 2 <> 1'));
accepts('another filter takes the negative hashes', each('hashint8(id) % 2 = 1', 'hashint8(id) < 0'));
reports('one sign is forgotten', underlined(each('hashint8(id) % 3 IN (1, -1)', '«hashint8(id) % 3» = 2'), 'is -2'));

const bare = ruleTester(filterNegativeRemainder);
const threeWays = (bucket: string) =>
  splitSql(
    SCHEMA,
    [0, 1, 2].map((value) => `${bucket} = ${value}`),
  );
bare.reports('a table defined elsewhere', underlined(publication('«hashint8(id) % 2» = 1'), 'is -1'));
bare.fixes('all siblings at once', threeWays('hashint8(id) % 3'), threeWays('abs(hashint8(id) % 3)'), {
  safety: 'unsafe',
});
