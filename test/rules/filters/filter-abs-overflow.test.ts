import { describe } from 'vitest';
import { filterAbsOverflow } from '../../../server/src/rules/filters/filter-abs-overflow';
import { filterTester, publication, splitSql, underlined } from '../../support/filters';
import { ruleTester } from '../../support/rule-tester';

const SCHEMA = `CREATE TABLE t (
  id bigint PRIMARY KEY, n int, s smallint, k text, u uuid, m numeric, "Odd Name" int, code char(2),
  seq serial, made int GENERATED ALWAYS AS IDENTITY, pos int CHECK (pos > 0), small int CHECK (small BETWEEN 1 AND 99999),
  region text CHECK (region IN ('eu', 'us')), email text CHECK (email ~ '@'), neg int CHECK (neg < 0),
  kept int GENERATED ALWAYS AS (n % 4) STORED
);`;

const { reportsEach, acceptsEach, reports, accepts, fixes } = filterTester(filterAbsOverflow, SCHEMA);

reportsEach([
  ['«abs(hashint8(id))» % 4 = 0', 'abs() fails when id is 963809240', 'abs(hashint8(id)::bigint) % 4 = 0'],
  ['mod(«abs(hashtext(k))», 4) = 0', "k is 'ddtghffa'", 'mod(abs(hashtext(k)::bigint), 4) = 0'],
  ['(«@ hashint4(n)») % 4 = 0', 'n is 963809240', '(@ hashint4(n)::bigint) % 4 = 0'],
  ['«ABS( HASHINT8(ID) )» % 4 = 0', '963809240', 'ABS( HASHINT8(ID)::BIGINT ) % 4 = 0'],
  ['«pg_catalog.abs(pg_catalog.hashint4("Odd Name"))» % 4 = 0', '"Odd Name" is 963809240'],
  ['«abs(uuid_hash(u))» % 4 = 0', "u is '00000000-0000-4000-8000-0001d4aeda8d'"],
  ['«abs(hash_numeric(m))» % 4 = 0', 'hash_numeric(m) is -2147483648'],
  ['«abs(hashtextextended(k, 0))» % 4 = 0', 'bigint out of range', 'abs(hashtextextended(k, 0)::numeric) % 4 = 0'],
  ['(«abs(hashtextextended(k, 0))» & 3) = 0', 'is -9223372036854775808'],
  ['«abs(hashtext(lower(k)))» % 4 = 0', "k is 'ddtghffa'"],
  ['«abs(hashtext(k || region))» % 4 = 0', 'hashtext(k || region) is -2147483648'],
  ['«abs(hashtext(email))» % 4 = 0', 'hashtext(email) is -2147483648'],
  [
    '«abs(hashint4(n) # hashtext(k))» % 4 = 0',
    'integer out of range',
    'abs((hashint4(n) # hashtext(k))::bigint) % 4 = 0',
  ],
  ['«abs(hashint8(id))»::bigint % 4 = 0', '963809240'],
  ['«abs(hashint8(id)::int)» % 4 = 0', '963809240'],
  ['«abs(hashint8(id))»::int % 4 = 0', '963809240', 'abs(hashint8(id) % 4) = 0'],
  [
    'get_byte(uuid_send(u), «abs(hashint8(id))» % 16) = 0',
    '963809240',
    'get_byte(uuid_send(u), abs(hashint8(id) % 16)) = 0',
  ],
  ['«int4abs(hashint8(id))» % 4 = 0', '963809240'],
  ['«abs(hashint4(seq))» % 4 = 0', 'seq is 963809240'],
  ['«abs(hashint4(pos))» % 4 = 0', 'pos is 963809240'],
  ['«abs(hashint4(neg))» % 4 = 0', 'neg is -1995148554'],
  ['id <> 963809240 AND «abs(hashint8(id))» % 4 = 0', 'id is 1784257536'],
  ['id > 2000000000 AND «abs(hashint8(id))» % 4 = 0', 'id is 5258776537'],
  ["region = 'us' AND «abs(hashint8(id))» % 4 = 0", "region is 'us'"],
  ['«abs(hashint8(id))» % 4 = 0 AND hashint8(id) <> -2147483648', '963809240'],
  ['CASE WHEN hashint8(id) < 0 THEN «-hashint8(id)» ELSE hashint8(id) END % 4 = 0', 'Negation fails'],
  ['«abs(hashint8(id))» % 4 BETWEEN 0 AND 1', '963809240', 'abs(hashint8(id)::bigint) % 4 BETWEEN 0 AND 1'],
  ['«abs(n)» < 5 OR abs(n) > 9', 'n is -2147483648', 'abs(n::bigint) < 5 OR abs(n::bigint) > 9'],
  ['«abs(s)» > 5', 's is -32768: the walsender stops with "smallint out of range"'],
  ['«abs(id)» > 5', 'id is -9223372036854775808', 'abs(id::numeric) > 5'],
  ['«abs(coalesce(n, 0))» > 5', 'n is -2147483648'],
  ['«abs(neg)» > 5', 'neg is -2147483648'],
]);

acceptsEach([
  'abs(hashint8(id)::bigint) % 4 = 0',
  'abs(CAST(hashint8(id) AS int8)) % 4 = 0',
  'abs(int8(hashint8(id))) % 4 = 0',
  'abs(hashtextextended(k, 0)::numeric) % 4 = 0',
  'abs(hashint8(id) % 4) = 0',
  'abs(mod(hashint8(id), 4)) = 0',
  '@ hashint8(id) % 4 = 0',
  'abs(hashint8(id) / 2) % 4 = 0',
  'abs(hashint8(id) >> 1) % 4 = 0',
  'abs(hashint8(id) & 2147483647) % 4 = 0',
  'abs(hashint8(id) | 1) % 4 = 1',
  'abs(hashint8(id) + 2147483648) % 4 = 0',
  'abs(hashint2(s)) % 4 = 0',
  'abs(hashint4(s)) % 4 = 0',
  'abs(hashint4(n % 1000)) % 4 = 0',
  'abs(hashint4(small)) % 4 = 0',
  'abs(hashtext(region)) % 4 = 0',
  'abs(hashbpchar(code)) % 4 = 0',
  'id BETWEEN 1 AND 1000000 AND abs(hashint8(id)) % 4 = 0',
  'abs(nullif(hashint8(id), -2147483648)) % 4 = 0',
  'abs(greatest(hashint8(id), -2147483647)) % 4 = 0',
  'CASE hashint8(id) WHEN -2147483648 THEN 0 ELSE abs(hashint8(id)) END % 4 = 0',
  'CASE WHEN hashint8(id) > -2147483648 THEN abs(hashint8(id)) END % 4 = 0',
  'hashint8(id) <> -2147483648 AND abs(hashint8(id)) % 4 = 0',
  'hashint8(id) = -2147483648 OR abs(hashint8(id)) % 4 = 0',
  'abs(seq) > 5',
  '-made < -5',
  'abs(pos) > 5',
  'abs(pos - small) > 5',
  'abs(m) > 5',
  'abs(kept) = 1',
  'abs(length(k) - 5) < 2',
  'n > -5',
]);

accepts(
  'a filter that its publication ignores',
  `CREATE PUBLICATION p FOR TABLES IN SCHEMA public, TABLE t WHERE (abs(n) > 1);`,
);
accepts(
  'a filter that a later statement replaces',
  `${publication('abs(n) > 1')}\nALTER PUBLICATION p SET TABLE t WHERE (n > 1);`,
);
accepts('a CHECK that comes later', `${publication('abs(n) > 1')}\nALTER TABLE t ADD CHECK (n > -100);`);

reports(
  'a CHECK that is dropped',
  underlined(`${publication('«abs(pos)» > 1')}\nALTER TABLE t DROP CONSTRAINT t_pos_check;`, 'pos is -2147483648'),
);

reports(
  'a column under its current name',
  underlined(`${publication('«abs(hashint8(id))» % 2 = 0')}\nALTER TABLE t RENAME id TO key;`, 'key is 963809240'),
);

fixes(
  'a migration keeps the other tables, their filters and lists',
  `CREATE TABLE o (id int PRIMARY KEY);
CREATE PUBLICATION p FOR TABLE o WHERE (id > 0), t (id, n) WHERE (abs(hashint8(id)) % 4 = 0);`,
  `CREATE TABLE o (id int PRIMARY KEY);
CREATE PUBLICATION p FOR TABLE o WHERE (id > 0), t (id, n) WHERE (abs(hashint8(id)::bigint) % 4 = 0);`,
  {
    safety: 'safe',
    migration: [
      `publisher: DO $$ BEGIN
  ALTER PUBLICATION p DROP TABLE t;
  ALTER PUBLICATION p ADD TABLE t (id, n) WHERE (abs(hashint8(id)::bigint) % 4 = 0);
END $$;`,
    ],
  },
);

describe('without a prelude', () => {
  const { reports, accepts, fixes } = ruleTester(filterAbsOverflow);
  const table = 'CREATE TABLE t (id bigint PRIMARY KEY);';
  const fourWays = (bucket: string) =>
    splitSql(
      table,
      [0, 1, 2, 3].map((value) => `${bucket} = ${value}`),
    );

  reports(
    'every filter of a split',
    underlined(
      fourWays('«abs(hashint8(id))» % 4'),
      'abs() fails when id is 963809240: the walsender stops with "integer out of range" and all 4 subscriptions stall.',
    ),
    { versions: [15, 16, 17, 18] },
  );

  reports('a table defined elsewhere', underlined(publication('«abs(hashint8(id))» % 4 = 0'), 'id is 963809240'));
  reports('a text key defined elsewhere', underlined(publication('«abs(hashtext(k))» % 4 = 0'), 'ddtghffa'));
  accepts('a column of unknown type', publication('abs(id) % 4 = 0'));
  accepts('a column of unknown type that is also masked', publication('id & 1 = 0 AND abs(id) > 4'));

  reports(
    'inheritance children, once',
    underlined(`${table}\nCREATE TABLE child () INHERITS (t);\n${publication('«abs(hashint8(id))» % 4 = 0')}`),
  );

  reports(
    'a filter inside EXECUTE',
    underlined(
      `${table}\nDO $$ BEGIN EXECUTE 'CREATE PUBLICATION p FOR TABLE t WHERE («abs(hashint8(id))» % 4 = 0)'; END $$;`,
    ),
  );

  reports(
    'the expression of a virtual column',
    underlined(
      `CREATE TABLE t (id bigint, part int GENERATED ALWAYS AS (abs(hashint8(id)) % 4));\n${publication('«part» = 0')}`,
    ),
  );

  fixes('the mask, in all siblings', fourWays('abs(hashint8(id)) % 4'), fourWays('(hashint8(id) & 3)'), {
    title: 'in all 4 filters (only for a split not yet deployed: it moves 25% of the rows)',
    safety: 'unsafe',
  });

  fixes(
    'the mask, in siblings that are spelt otherwise or already cast',
    splitSql(table, [
      'abs(hashint8(id)) % 4 = 0',
      'mod(abs(hashint8(id)::bigint), 4) = 1',
      'abs(hashint8(id) % 4) > 1',
    ]),
    splitSql(table, ['(hashint8(id) & 3) = 0', '(hashint8(id) & 3) = 1', '(hashint8(id) & 3) > 1']),
    { title: '& 3' },
  );

  fixes(
    'the mask keeps comments and quoting',
    publication('abs( /* key */ hashint8("id") -- spread\n  ) % 8 = 0'),
    publication('( /* key */ hashint8("id") -- spread\n   & 7) = 0'),
    { title: '& 7' },
  );

  fixes(
    "the mask in the server's spelling",
    publication('(abs(hashint8(id)) % 4) = 0'),
    publication('(hashint8(id) & 3) = 0'),
    {
      title: '& 3',
    },
  );
});
