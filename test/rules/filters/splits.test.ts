import { describe, expect, test } from 'vitest';
import { reviewText } from '../../../server/src/review/workspace';
import type { Rule } from '../../../server/src/rules/rule';
import { splitCost } from '../../../server/src/rules/splits/split-cost';
import { splitGap } from '../../../server/src/rules/splits/split-gap';
import { splitOverlap } from '../../../server/src/rules/splits/split-overlap';
import { splitTruncate } from '../../../server/src/rules/splits/split-truncate';
import { splitUniqueConflict } from '../../../server/src/rules/splits/split-unique-conflict';
import { splitSql, underlined } from '../../support/filters';
import { ruleTester } from '../../support/rule-tester';

const SCHEMA = `CREATE TABLE t (
  id bigint PRIMARY KEY, opt int, m numeric NOT NULL, price numeric(8, 2) NOT NULL, k text NOT NULL, region text,
  d date NOT NULL, at timestamptz NOT NULL, f boolean NOT NULL, maybe boolean, u uuid NOT NULL, j jsonb NOT NULL,
  x real NOT NULL, tm time NOT NULL, side text NOT NULL CHECK (side IN ('buy', 'sell')), pos int NOT NULL CHECK (pos > 0)
);`;

const buckets = (subject: string, ...values: number[]) => values.map((value) => `${subject} = ${value}`);

/** The finding goes on the publication that the last subscription names, as that is the latest statement. */
const onLastName = (sql: string, message: string) => underlined(sql.replace(/(\w+);$/, '«$1»;'), message);

function splitTester(rule: Rule, schema = SCHEMA) {
  const tester = ruleTester(rule);
  return {
    ...tester,
    reportsEach(rows: [filters: string[], message: string, fixed?: string[]][]) {
      for (const [filters, message, fixed] of rows) {
        const sql = splitSql(schema, filters);
        tester.reports(filters.join(' | '), onLastName(sql, message));
        if (fixed) tester.fixes(filters.join(' | '), sql, splitSql(schema, fixed), { safety: 'unsafe' });
      }
    },
    acceptsEach(splits: string[][]) {
      for (const filters of splits) tester.accepts(filters.join(' | '), splitSql(schema, filters));
    },
  };
}

describe('split-gap', () => {
  const { reportsEach, acceptsEach, reports, accepts } = splitTester(splitGap);

  reportsEach([
    [
      buckets('hashint8(id) & 3', 0, 1, 2),
      'Rows of t where hashint8(id) & 3 is 3 (as when id is 3) reach none of its 3 subscriptions',
      [...buckets('hashint8(id) & 3', 0, 1), 'hashint8(id) & 3 = 2 OR (hashint8(id) & 3) = 3'],
    ],
    [buckets('id % 3', 1, 2), 'id % 3 is 0 (as when id is 3)'],
    [buckets('abs(hashtext(k) % 3)', 0, 2), 'abs(hashtext(k) % 3) is 1'],
    [buckets('abs(hash_numeric(m)::bigint) % 3', 0, 1), 'is 2 reach neither'],
    [buckets('id & 5', 0, 1, 4), 'id & 5 is 5'],
    [['get_byte(uuid_send(u), 15) < 128', 'get_byte(uuid_send(u), 15) > 128'], 'is 128'],
    [['id % 8 IN (0, 1, 2)', 'id % 8 BETWEEN 4 AND 7'], 'id % 8 is 3'],
    [['hashint8(id) % 2 = 0', 'hashint8(id) % 2 > 0'], 'is -1'],
    [buckets('hashint8(id) % 4', 0, 1, 2), 'hashint8(id) % 4 is 3'],
    [buckets('f AND id % 3', 0, 1), 'id % 3 is 2'],
    [
      buckets('hashint4(opt) & 1', 0, 1),
      'opt is NULL',
      ['hashint4(opt) & 1 = 0', 'hashint4(opt) & 1 = 1 OR opt IS NULL'],
    ],
    [['maybe', 'NOT maybe'], 'maybe is NULL'],
    [['maybe IS TRUE', 'maybe IS FALSE'], 'maybe is NULL'],
    [['id < 100', '100 < id'], 'id is 100', ['id < 100', '100 <= id']],
    [['id <= 99', 'id >= 200'], 'id is 100', ['id <= 99', 'id >= 200 OR (id > 99 AND id < 200)']],
    [['opt < 100', 'opt > 100'], 'opt is 100', ['opt < 100', 'opt > 100 OR opt = 100 OR opt IS NULL']],
    [['m <= 999', 'm >= 1000'], 'm is 999.1'],
    [['price <= 9.9', 'price >= 10'], 'price is 9.91'],
    [["at <= '2024-12-31'", "at >= '2025-01-01'"], "at is '2024-12-31 01:00:00'"],
    [["at < '2025-01-01 00:00+02'", "at > '2025-01-01 00:00+02'"], "at is '2024-12-31 22:00:00+00'"],
    [["d < '2025-01-01'", "d > '2025-01-01'"], "d is '2025-01-01'"],
    [["tm < '12:00'", "tm > '12:00'"], "tm is '12:00:00'"],
    [["k <= 'm'", "k >= 'n'"], "k is 'ma'"],
    [["u < '80000000-0000-0000-0000-000000000000'", "u > '80000000-0000-0000-0000-000000000000'"], "u is '80000000-"],
    [["region <> 'eu'", "region = 'eu'"], 'region is NULL', ["region <> 'eu' OR region IS NULL", "region = 'eu'"]],
    [["k = 'a'", "k NOT IN ('a', 'b')"], "k is 'b'", ["k = 'a'", "k NOT IN ('a', 'b') OR k = 'b'"]],
    [["k = 'a'", "k IS DISTINCT FROM 'b'"], "k is 'b'"],
    [["region LIKE 'eu%'", "region NOT LIKE 'eu%'"], 'region is NULL'],
    [["j ->> 'r' = 'eu'", "j ->> 'r' <> 'eu'"], "j ->> 'r' is NULL"],
  ]);

  acceptsEach([
    buckets('hashint8(id) & 3', 0, 1, 2, 3),
    buckets('hashint8(id) & 3', 0, 1),
    buckets('id % 2', 0, 1),
    buckets('id & 5', 0, 1, 4, 5),
    buckets('(hashint8(id) % 3 + 3) % 3', 0, 1, 2),
    buckets('f AND id % 2', 0, 1),
    buckets('hashint8(id) % 3', 0, 1, 2),
    buckets('id % 4', 1, 2, 3, 4),
    ['id & 1 = 0', 'id & 3 = 1', 'id & 3 = 3'],
    ['hashint4(opt) & 1 = 0 OR opt IS NULL', 'hashint4(opt) & 1 = 1'],
    ['coalesce(opt, 0) & 1 = 0', 'coalesce(opt, 0) & 1 = 1'],
    ['f', 'NOT f'],
    ['maybe', 'maybe IS NOT TRUE'],
    ['id <= 999', 'id >= 1000'],
    ['x < 0.1', 'x > 0.1'],
    ['pos < 0 OR pos BETWEEN 1 AND 9', 'pos > 9'],
    ['price <= 9.99', 'price >= 10'],
    ["d <= '2024-12-31'", "d >= '2025-01-01'"],
    ["at < '2025-01-01 02:00+02'", "at >= '2025-01-01 00:00+00'"],
    ['id BETWEEN 1 AND 9', 'id > 100'],
    ["k = 'a'", "k IN ('b', 'c')"],
    ["region = 'eu'", "region IS DISTINCT FROM 'eu'"],
    ["region = 'eu'", "region <> 'eu'", 'region IS NULL'],
    ["side = 'buy'", "side NOT IN ('buy', 'hold')"],
    ['id < 100', 'opt > 100'],
  ]);

  const gapped = splitSql(SCHEMA, ['id < 5', 'id > 5']);
  accepts('subscriptions on two nodes', gapped.replace('CREATE SUBSCRIPTION s1', '-- replint-node other\n$&'));
  accepts('publications without subscriptions', gapped.replace(/^CREATE SUBSCRIPTION.*/gm, ''));
  accepts('one subscription', gapped.replace(/;\nCREATE SUBSCRIPTION s1.*/, ', p1;'));
  accepts(
    'an unfiltered sibling',
    `${gapped.replace('-- replint-node subscriber', 'CREATE PUBLICATION whole FOR TABLE t;\n$&')}
CREATE SUBSCRIPTION whole CONNECTION 'host=publisher' PUBLICATION whole;`,
  );

  const threeOfFour = splitSql(SCHEMA, buckets('id & 3', 0, 1, 2));
  const fourth = (host: string) => `CREATE SUBSCRIPTION s3 CONNECTION 'host=${host}' PUBLICATION p3`;
  accepts('a publication that the files do not show', `${threeOfFour}\n${fourth('publisher')};`);
  reports('beside a subscription to another server', `${onLastName(threeOfFour, 'is 3')}\n${fourth('elsewhere')};`);
  accepts(
    'a filter that is refused',
    `CREATE PUBLICATION p3;\n${threeOfFour}\n${fourth('publisher')};
-- replint-node publisher
ALTER PUBLICATION p3 ADD TABLE t WHERE (id & 3 = mine());`,
  );

  describe('on a table defined elsewhere', () => {
    const elsewhere = splitTester(splitGap, '');
    elsewhere.reportsEach([
      [buckets('hashint8(id) & 3', 0, 1, 2), 'is 3'],
      [['id < 5', 'id > 5'], 'id is 5'],
    ]);
    elsewhere.acceptsEach([
      ['id <= 999', 'id >= 1000'],
      ["d <= '2024-12-31'", "d >= '2025-01-01'"],
      ["region = 'eu'", "region <> 'eu'"],
    ]);
  });
});

describe('split-overlap', () => {
  const { reportsEach, acceptsEach, reports, accepts } = splitTester(splitOverlap);

  reportsEach([
    [
      ['id <= 100', 'id >= 100'],
      'A row of t where id is 100 arrives through both s0 and s1',
      ['id < 100', 'id >= 100'],
    ],
    [['id BETWEEN 1 AND 10', 'id BETWEEN 10 AND 20'], 'id is 10', ['id BETWEEN 1 AND 9', 'id BETWEEN 10 AND 20']],
    [['m BETWEEN 1 AND 10', 'm >= 10'], 'm is 10', ['m BETWEEN 1 AND 10 AND m <> 10', 'm >= 10']],
    [['hashint8(id) & 1 = 1', 'hashint8(id) & 3 = 3'], 'hashint8(id) & 1 is 1'],
    [['id % 2 = 0', 'id % 3 = 1'], 'id is 4'],
    [['id % 4 = 1 AND id < 1000', 'id > 990'], 'id is 993'],
    [["k IN ('a', 'b')", "k IN ('b', 'c')"], "k is 'b'"],
    [["k LIKE 'a%'", "k LIKE 'ab%'"], "k is 'ab'"],
    [['opt < 5 OR opt IS NULL', 'opt >= 5 OR opt IS NULL'], 'opt is NULL'],
    [["k = 'a'", 'id > 7'], "k is 'a' and id is 8"],
    [["md5(k) < '8'", "md5(k) < '8'"], 'A row of t arrives'],
  ]);

  acceptsEach([
    buckets('hashint8(id) & 3', 0, 1, 2, 3),
    ['id < 100', 'id >= 100'],
    ['id & 1 = 0', 'id & 3 = 1'],
    ['id % 2 = 0', 'id % 4 = 3'],
    ["k = 'a' AND id < 5", "k = 'a' AND id >= 5", "k <> 'a'"],
    ["k LIKE 'a%'", "k LIKE 'b%'"],
    ["k ~ '^a'", "k ~ '^b'"],
    ["k = 'a'", "md5(k) < '8'"],
    ["lower(k) = 'a'", "k = 'b'"],
    ['id = 1', 'hashint8(id) & 3 = 3'],
    ['pos <= 0 OR pos > 9', 'pos < 5'],
    ["side <> 'buy'", "side <> 'sell'"],
  ]);

  const TABLES = `CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE bare (id int);
CREATE TABLE logs (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE logs_1 PARTITION OF logs FOR VALUES FROM (0) TO (9);`;
  const pair = (first: string, second: string, connections = ['host=publisher', 'host=publisher']) => `${TABLES}
CREATE PUBLICATION a FOR ${first};
CREATE PUBLICATION b FOR ${second};
-- replint-node subscriber
${TABLES}
CREATE SUBSCRIPTION a CONNECTION '${connections[0]}' PUBLICATION a;
CREATE SUBSCRIPTION b CONNECTION '${connections[1]}' PUBLICATION b;`;
  const ROOT = 'TABLE logs WITH (publish_via_partition_root = true)';

  reports('a filter beside no filter', onLastName(pair('TABLE t', 'TABLE t WHERE (id > 5)'), 'id is 6'));
  reports('a schema', onLastName(pair('TABLES IN SCHEMA public', 'TABLE t'), 'Each row of t arrives'));
  reports('every table, once', onLastName(pair('ALL TABLES', 'ALL TABLES'), 'Each row of t, bare and logs_1'));
  reports('a table without a key', onLastName(pair('TABLE bare', 'TABLE bare'), 'stored twice'));
  reports('a partition and its parent', onLastName(pair('TABLE logs', 'TABLE logs_1'), 'logs_1'));
  reports('a partition and its root', onLastName(pair(ROOT, 'TABLE logs_1'), 'logs_1'));
  accepts(
    'a root and a partition that the subscriber keeps apart',
    `${pair(ROOT, 'TABLE logs_1')}\nALTER TABLE logs DETACH PARTITION logs_1;`,
  );
  accepts('only one publishes inserts', pair('TABLE t', "TABLE t WITH (publish = 'delete')"));
  accepts('two shards', pair('TABLE t', 'TABLE t', ['host=shard1', 'host=shard2']));
  accepts('two ports', pair('TABLE t', 'TABLE t', ['host=db port=5432', 'host=db port=5433']));
  reports(
    'one publisher spelt two ways',
    onLastName(pair('TABLE t', 'TABLE t', ['host=publisher dbname=app', 'postgresql://publisher:5432/app']), ''),
  );
  reports(
    'one that leaves out the database',
    onLastName(pair('TABLE t', 'TABLE t', ['host=publisher dbname=app', 'host=publisher']), ''),
  );
});

const HALVES = buckets('id & 1', 0, 1);
const publishing = (sql: string, ...actions: string[]) =>
  actions.reduce(
    (text, each) => text.replace(" WITH (publish = 'insert')", each && ` WITH (publish = '${each}' )`),
    sql,
  );

describe('split-truncate', () => {
  const { reports, accepts, fixes } = ruleTester(splitTruncate);
  const split = splitSql(SCHEMA, HALVES);

  reports('the default', onLastName(publishing(split, '', ''), 'TRUNCATE of t ignores row filters'));
  reports('just one sibling', onLastName(publishing(split, 'insert, truncate'), 'TRUNCATE of t'));
  accepts('no sibling', publishing(split, 'insert, update, delete', 'insert, update, delete'));
  accepts('one subscription', publishing(splitSql(SCHEMA, ['id > 0']), ''));
  accepts(
    'publications made elsewhere',
    split.replaceAll(/CREATE (PUBLICATION \w+) FOR (.*) WITH .*;/g, 'ALTER $1 ADD $2;'),
  );

  fixes(
    'keeps the other actions',
    publishing(split, 'truncate, insert, delete', 'insert, update, truncate'),
    publishing(split, 'insert, delete', 'insert, update'),
    {
      safety: 'unsafe',
      migration: [
        "publisher: ALTER PUBLICATION p0 SET (publish = 'insert, delete');\nALTER PUBLICATION p1 SET (publish = 'insert, update');",
      ],
    },
  );
});

describe('split-unique-conflict', () => {
  const { reports, accepts } = ruleTester(splitUniqueConflict);
  const TABLE = 'CREATE TABLE t (id int PRIMARY KEY, k text, span int4range);';
  const split = publishing(splitSql(TABLE, HALVES), 'insert, update', 'insert, update');
  const byText = splitSql(TABLE, ["k < 'm'", "k >= 'm'"]);
  const found = (sql: string) => reviewText(sql).findings.filter(({ rule }) => rule === splitUniqueConflict.id);

  test.each([
    'CREATE UNIQUE INDEX ON t (k)',
    'CREATE UNIQUE INDEX ON t (k) INCLUDE (id)',
    'CREATE UNIQUE INDEX ON t (lower(k), (id / 2))',
    "CREATE UNIQUE INDEX ON t (k) WHERE k <> ''",
    'ALTER TABLE t ADD EXCLUDE USING gist (span WITH &&)',
  ])('reports: %s', (index) => {
    const [finding, ...others] = found(`${split}\n${index};`);
    expect([finding?.message, others]).toEqual([expect.stringContaining('t is split by id'), []]);
    expect(finding!.span.start).toBeGreaterThan(split.length);
  });

  const full = (sql: string) => sql.replace('CREATE PUBLICATION', 'ALTER TABLE t REPLICA IDENTITY FULL;\n$&');
  reports(
    'a row that moves, on its own primary key',
    onLastName(full(publishing(byText, 'update', 'update')), 't_pkey lacks'),
  );
  accepts('updates that the publisher refuses', publishing(byText, 'update', 'update'));
  accepts('a key with the split column', `${split}\nCREATE UNIQUE INDEX ON t (k, id);`);
  accepts(
    'a term that all the filters have',
    full(publishing(splitSql(TABLE, buckets("k = 'live' AND id & 1", 0, 1)), 'update', 'update')),
  );
  accepts('a plain index', `${split}\nCREATE INDEX ON t (k);`);
  accepts('a deferrable key', `${split}\nALTER TABLE t ADD UNIQUE (k) DEFERRABLE;`);
  accepts('a key on the publisher alone', split.replace('CREATE PUBLICATION', 'CREATE UNIQUE INDEX ON t (k);\n$&'));
  accepts('inserts only', `${splitSql(TABLE, HALVES)}\nCREATE UNIQUE INDEX ON t (k);`);
});

describe('split-cost', () => {
  const { reports, accepts } = ruleTester(splitCost);
  reports('a split', onLastName(splitSql(SCHEMA, buckets('id & 3', 0, 1, 2, 3)), 'about 2.5 times'));
  accepts('one subscription', splitSql(SCHEMA, ['id > 0']));
});
