import { type Scenario, subscribe } from './scenario';

const ORDERS = `CREATE TYPE stage AS ENUM ('open', 'paid', 'void');
CREATE TABLE orders (id int PRIMARY KEY, total numeric(10,2), note text, qty int, stage stage, at timestamp);
CREATE TABLE extras (id int PRIMARY KEY, code varchar(20) NOT NULL);`;
const LONG = `(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 200) n)`;
const ROWS = `INSERT INTO orders VALUES (1, 12.34, ${LONG}, 7, 'open', '2024-01-02'), (2, 5, NULL, NULL, 'paid', NULL),
  (3, 0, '12', 1, NULL, NULL);`;

/** A change to a table with a key, long values and NULLs. */
export function orders(change: Scenario['change'], more: Partial<Scenario> = {}, published = 'TABLE orders'): Scenario {
  return { schema: ORDERS, publisher: `${ROWS} CREATE PUBLICATION feed FOR ${published};`, change, ...more };
}

const paused = { pauses: true };
const writing = (...writes: string[]) => ({ workload: { writes } });
const PLAIN_WRITES = writing(
  "INSERT INTO orders (id, total, qty, stage) VALUES (:n, 1.5, :n, 'open')",
  'UPDATE orders SET total = total + 1 WHERE id = 1',
  'DELETE FROM orders WHERE id = (SELECT min(id) FROM orders WHERE id > 9) AND (SELECT count(*) FROM orders) > 6',
);

function keyless(change: string, more: Partial<Scenario> = {}): Scenario {
  return {
    schema: 'CREATE TABLE logs (n int NOT NULL, line text); ALTER TABLE logs REPLICA IDENTITY FULL;',
    publisher: "INSERT INTO logs VALUES (1, 'a'), (2, NULL); CREATE PUBLICATION feed FOR TABLE logs;",
    change,
    ...writing('INSERT INTO logs (n) VALUES (:n)', 'UPDATE logs SET n = :n WHERE n = (SELECT min(n) FROM logs)'),
    ...more,
  };
}

function events(change: string, viaRoot: boolean, more: Partial<Scenario> = {}): Scenario {
  return {
    schema: `CREATE TABLE events (id int, year int, note text, PRIMARY KEY (id, year)) PARTITION BY LIST (year);
CREATE TABLE events_25 PARTITION OF events FOR VALUES IN (25);
CREATE TABLE events_26 PARTITION OF events FOR VALUES IN (26);`,
    publisher: `INSERT INTO events VALUES (1, 25), (2, 26);
CREATE TABLE loose (id int NOT NULL, year int NOT NULL, note text); INSERT INTO loose VALUES (3, 24);
CREATE PUBLICATION feed FOR TABLE events WITH (publish_via_partition_root = ${viaRoot});`,
    change,
    ...writing(
      ...[24, 25, 26, 27].map((year) => `INSERT INTO events (id, year) VALUES (:n, ${year})`),
      'UPDATE events SET id = :n WHERE id = (SELECT min(id) FROM events WHERE id > 9)',
    ),
    ...more,
  };
}

const NEW_PARTITION = 'CREATE TABLE events_27 PARTITION OF events FOR VALUES IN (27);';
const ATTACH = 'ALTER TABLE events ATTACH PARTITION loose FOR VALUES IN (24);';
const FILL =
  "ALTER TABLE orders ADD region text; UPDATE orders SET region = 'eu'; ALTER TABLE orders ALTER region SET NOT NULL;";
const RENAME = 'ALTER TABLE orders RENAME note TO remark;';
const NEW_TABLE = `CREATE TABLE refunds (id int PRIMARY KEY, why text); INSERT INTO refunds VALUES (1, 'late');`;
const TWO = { subscriber: subscribe(), reports: subscribe('reports') };
const CHAIN = {
  subscriber: `${subscribe()} CREATE PUBLICATION relay FOR ALL TABLES;`,
  reports: subscribe('reports', 'subscriber', 'relay'),
};
const SPLIT = {
  publisher: `${ROWS} CREATE PUBLICATION feed FOR TABLE orders WHERE (id % 2 = 0) WITH (publish = 'insert, update, delete');
CREATE PUBLICATION odd FOR TABLE orders WHERE (id % 2 <> 0) WITH (publish = 'insert, update, delete');`,
  subscribers: { subscriber: subscribe() + subscribe('odd', 'publisher', 'odd') },
};

/** Each kind of change that a plan covers. */
export const SCENARIOS: Record<string, Scenario> = {
  'a default that is dropped again': orders(
    "ALTER TABLE orders ADD tier text NOT NULL DEFAULT 'basic'; ALTER TABLE orders ALTER tier DROP DEFAULT;",
  ),
  'defaults of the clock, a sequence and an identity': orders(
    'ALTER TABLE orders ADD made timestamptz NOT NULL DEFAULT now(), ADD seq bigserial UNIQUE, ADD n int GENERATED ALWAYS AS IDENTITY;',
  ),
  "a default from a new serial column's sequence": orders(
    "ALTER TABLE orders ADD n serial; ALTER TABLE orders ALTER qty SET DEFAULT nextval('orders_n_seq');",
  ),
  'a column with constraints and a generated one': orders(
    `ALTER TABLE orders ADD extra int CONSTRAINT known REFERENCES extras ON DELETE SET NULL UNIQUE CHECK (extra IS NULL OR extra > 0),
  ADD twice numeric GENERATED ALWAYS AS (total * 2) STORED;`,
  ),
  'a column of a new type in a new schema': orders(
    `CREATE SCHEMA kinds; CREATE TYPE kinds.size AS ENUM ('s', 'l'); CREATE TYPE unused AS ENUM ('x');
ALTER TABLE orders ADD size kinds.size DEFAULT 's';`,
  ),
  'a column that is replaced by way of a new one': orders(
    `ALTER TABLE orders ADD cents bigint; UPDATE orders SET cents = total * 100;
ALTER TABLE orders DROP total; ALTER TABLE orders RENAME cents TO total;`,
    paused,
  ),
  'a column that is dropped and added again': orders(
    'ALTER TABLE orders DROP note; ALTER TABLE orders ADD note int;',
    paused,
  ),
  'the same in two migrations': orders(['ALTER TABLE orders DROP note;', 'ALTER TABLE orders ADD note int;']),
  'a dropped column that a check and a key read': {
    ...orders(
      'ALTER TABLE orders DROP qty;',
      writing('INSERT INTO orders (id, qty) VALUES (:n, :n)', 'INSERT INTO orders (id) VALUES (:n)'),
    ),
    schema: `${ORDERS} ALTER TABLE orders ADD CHECK (qty IS NOT NULL OR total IS NOT NULL), ADD UNIQUE (qty, stage);`,
  },
  'writes on both sides of a rename': orders(
    `UPDATE orders SET note = 'a'; ${RENAME} UPDATE orders SET remark = 'b' WHERE id = 1;`,
    paused,
  ),
  'narrower types': orders(
    'ALTER TABLE orders ALTER total TYPE numeric(9,1), ALTER note TYPE varchar(9000);',
    PLAIN_WRITES,
  ),
  'a wider key': orders('ALTER TABLE orders ALTER id TYPE bigint;', {
    workload: { alsoWrites: ['INSERT INTO orders (id) VALUES (:n + 5000000000)'] },
  }),
  'text that becomes a number': orders(
    "UPDATE orders SET note = '3' WHERE id = 1; ALTER TABLE orders ALTER note TYPE int USING note::int;",
    PLAIN_WRITES,
  ),
  'a conversion within one type': orders('ALTER TABLE orders ALTER note TYPE text USING upper(note);'),
  'a conversion that needs a time zone': orders(
    "SET timezone = 'Asia/Tokyo'; ALTER TABLE orders ALTER at TYPE timestamptz;",
  ),
  'a conversion by chance': orders('ALTER TABLE orders ALTER note TYPE uuid USING gen_random_uuid();'),
  'a conversion by chance that the old type cannot read': orders(
    'ALTER TABLE orders ALTER qty TYPE uuid USING gen_random_uuid();',
    paused,
  ),
  'more decimals and fewer whole digits': orders(
    'ALTER TABLE orders ALTER total TYPE numeric(10,4);',
    writing('INSERT INTO orders (id, total) VALUES (:n, 1.2345)'),
  ),
  'labels that come and go by way of a new type': orders(
    `ALTER TYPE stage RENAME TO stage_old; CREATE TYPE stage AS ENUM ('open', 'paid', 'held');
LOCK orders; UPDATE orders SET stage = 'open' WHERE stage = 'void';
ALTER TABLE orders ALTER stage TYPE stage USING stage::text::stage; DROP TYPE stage_old;`,
    writing(...['void', 'held'].map((label) => `INSERT INTO orders (id, stage) VALUES (:n, '${label}')`)),
  ),
  'a type that goes after its column': orders('ALTER TABLE orders DROP stage; DROP TYPE stage;'),
  'a CHECK that only spares NOT NULL its scan': orders(
    [
      'ALTER TABLE orders ADD CONSTRAINT known CHECK (qty IS NOT NULL) NOT VALID;',
      `UPDATE orders SET qty = 0 WHERE qty IS NULL; ALTER TABLE orders VALIDATE CONSTRAINT known;
ALTER TABLE orders ALTER qty SET NOT NULL; ALTER TABLE orders DROP CONSTRAINT known;`,
    ],
    writing('INSERT INTO orders (id) VALUES (:n)', 'INSERT INTO orders (id, qty) VALUES (:n, 1)'),
  ),
  'a looser CHECK and a looser unique key': {
    ...orders(
      `ALTER TABLE orders DROP CONSTRAINT few, ADD CONSTRAINT few CHECK (qty < 99);
DROP INDEX once; CREATE UNIQUE INDEX once ON orders (qty, total);`,
      writing('INSERT INTO orders (id, qty, total) VALUES (:n, 50, :n)', 'INSERT INTO orders (id) VALUES (:n)'),
    ),
    schema: `${ORDERS} ALTER TABLE orders ADD CONSTRAINT few CHECK (qty < 9); CREATE UNIQUE INDEX once ON orders (qty);`,
  },
  'actions that the server runs in another order': orders(
    'ALTER TABLE orders ADD CHECK (tier > 0), ADD tier int DEFAULT 1;',
  ),
  'a key column that gives its name to another': orders(
    `ALTER TABLE orders ADD uid uuid NOT NULL DEFAULT gen_random_uuid(); ALTER TABLE orders DROP id;
ALTER TABLE orders RENAME uid TO id; ALTER TABLE orders ADD PRIMARY KEY (id);`,
    paused,
  ),
  'a conversion of the key': orders('ALTER TABLE orders ALTER id TYPE bigint USING id + 1000000;', paused),
  'a wider type in binary': orders('ALTER TABLE orders ALTER qty TYPE bigint;', {
    ...paused,
    subscribers: { subscriber: subscribe().replace(';', ' WITH (binary);') },
  }),
  'a label that is added and used': orders([
    "ALTER TYPE stage ADD VALUE 'held' BEFORE 'paid';",
    "UPDATE orders SET stage = 'held' WHERE id = 1; ALTER TABLE orders ALTER stage SET DEFAULT 'held';",
  ]),
  'a label that is removed by way of a new type': orders(
    `BEGIN; UPDATE orders SET stage = 'open' WHERE stage = 'void'; CREATE TYPE stage_new AS ENUM ('open', 'paid');
ALTER TABLE orders ALTER stage TYPE stage_new USING (stage::text::stage_new);
ALTER TYPE stage RENAME TO stage_old; ALTER TYPE stage_new RENAME TO stage; DROP TYPE stage_old; COMMIT;`,
    writing("INSERT INTO orders (id, stage) VALUES (:n, 'paid')"),
  ),
  'a new body for the function of a CHECK': orders(
    'CREATE OR REPLACE FUNCTION fits(int) RETURNS boolean IMMUTABLE RETURN $1 < 99;',
    {
      schema: `${ORDERS} CREATE FUNCTION fits(int) RETURNS boolean IMMUTABLE RETURN $1 < 9; ALTER TABLE orders ADD CHECK (fits(qty));`,
      ...writing('INSERT INTO orders (id, qty) VALUES (:n, 50)', 'INSERT INTO orders (id) VALUES (:n)'),
      ...paused,
    },
  ),
  'a domain that takes more': {
    schema:
      'CREATE DOMAIN small AS int CONSTRAINT low CHECK (VALUE < 10); CREATE TABLE bins (id int PRIMARY KEY, n small);',
    publisher: 'CREATE PUBLICATION feed FOR TABLE bins;',
    change: 'ALTER DOMAIN small DROP CONSTRAINT low;',
    ...writing('INSERT INTO bins VALUES (:n, 1)', 'INSERT INTO bins VALUES (:n, 99)'),
  },
  'a unique index after its duplicates are deleted': orders(
    'LOCK orders; DELETE FROM orders a USING orders b WHERE a.qty = b.qty AND a.id > b.id; CREATE UNIQUE INDEX ON orders (qty);',
    writing('INSERT INTO orders (id, qty) VALUES (:n, 7)', 'INSERT INTO orders (id, qty) VALUES (:n, :n)'),
  ),
  'a unique index that is dropped': {
    ...orders(
      'DROP INDEX by_qty;',
      writing('INSERT INTO orders (id, qty) VALUES (:n, 7)', 'INSERT INTO orders (id) VALUES (:n)'),
    ),
    schema: `${ORDERS} CREATE UNIQUE INDEX by_qty ON orders (qty);`,
  },
  'a wider identity': orders(
    `UPDATE orders SET qty = 0 WHERE qty IS NULL; ALTER TABLE orders ALTER qty SET NOT NULL;
CREATE UNIQUE INDEX both_keys ON orders (id, qty); ALTER TABLE orders REPLICA IDENTITY USING INDEX both_keys;`,
    PLAIN_WRITES,
  ),
  'another primary key': orders(
    'UPDATE orders SET qty = id; ALTER TABLE orders DROP CONSTRAINT orders_pkey, ADD PRIMARY KEY (qty);',
    { ...paused, ...PLAIN_WRITES },
  ),
  'a new key column in place of the old key': orders(
    `ALTER TABLE orders ADD uid uuid NOT NULL DEFAULT gen_random_uuid();
ALTER TABLE orders DROP CONSTRAINT orders_pkey; ALTER TABLE orders ADD PRIMARY KEY (uid);`,
    paused,
  ),
  'a key that is made again around a wider type': orders(
    'ALTER TABLE orders DROP CONSTRAINT orders_pkey, ALTER id TYPE bigint, ADD CONSTRAINT pk PRIMARY KEY (id);',
  ),
  'the same in three statements': orders(
    'ALTER TABLE orders DROP CONSTRAINT orders_pkey; ALTER TABLE orders ALTER id TYPE bigint; ALTER TABLE orders ADD PRIMARY KEY (id);',
  ),
  'a generated column of another type': orders('ALTER TABLE orders ALTER twice TYPE bigint;', {
    schema: `${ORDERS} ALTER TABLE orders ADD twice int GENERATED ALWAYS AS (qty / 2) STORED;`,
  }),
  "a dropped column that the subscriber's own CHECK requires": orders(
    'ALTER TABLE extras DROP code;',
    {
      subscribers: { subscriber: `ALTER TABLE extras ADD CHECK (code IS NOT NULL); ${subscribe()}` },
    },
    'TABLE extras',
  ),
  'a listed column whose type the subscriber lacks': orders(
    'ALTER PUBLICATION feed SET TABLE orders (id, stage);',
    { subscribers: { subscriber: `ALTER TABLE orders DROP stage; DROP TYPE stage; ${subscribe()}` } },
    'TABLE orders (id)',
  ),
  'a table that goes to another subscription': orders(
    'ALTER PUBLICATION feed DROP TABLE orders; ALTER PUBLICATION other ADD TABLE orders;',
    {
      publisher: `${ROWS} CREATE PUBLICATION feed FOR TABLE orders, extras; CREATE PUBLICATION other;`,
      subscribers: { subscriber: subscribe() + subscribe('other', 'publisher', 'other') },
    },
  ),
  "a view of the subscriber's own in the way": orders('ALTER TABLE orders ALTER qty TYPE bigint;', {
    subscribers: { subscriber: `CREATE VIEW sums AS SELECT sum(qty) FROM orders; ${subscribe()}` },
    own: ['DROP VIEW sums;', 'CREATE VIEW sums AS SELECT sum(qty) FROM orders;'],
  }),
  'a first key': keyless('ALTER TABLE logs ADD PRIMARY KEY (n); ALTER TABLE logs REPLICA IDENTITY DEFAULT;'),
  'a first key that is a new column': keyless(
    'ALTER TABLE logs ADD id serial PRIMARY KEY; ALTER TABLE logs REPLICA IDENTITY DEFAULT;',
  ),
  'a default where whole rows are compared': keyless('ALTER TABLE logs ADD level int DEFAULT 3;', paused),
  'a dropped column where whole rows are compared': keyless('ALTER TABLE logs DROP line;', paused),
  'a renamed table': orders('ALTER TABLE orders RENAME TO sales;', paused),
  'a table in another schema': orders(
    'CREATE SCHEMA shop; ALTER TABLE orders SET SCHEMA shop; SET search_path = shop; ALTER TABLE orders ADD UNIQUE (id, qty);',
    paused,
  ),
  'a renamed schema': {
    schema: 'CREATE SCHEMA a; CREATE TABLE a.t (id int PRIMARY KEY);',
    publisher: 'CREATE PUBLICATION feed FOR TABLE a.t;',
    change: 'ALTER SCHEMA a RENAME TO b;',
    ...paused,
  },
  'a table that is made anew': orders(
    'DROP TABLE orders; CREATE TABLE orders (key text PRIMARY KEY); ALTER PUBLICATION feed ADD TABLE orders;',
    paused,
  ),
  'a new table under ALL TABLES': orders(
    `CREATE TABLE refunds (id serial PRIMARY KEY, "order" int NOT NULL REFERENCES orders ON DELETE CASCADE, stage stage);
CREATE TABLE archive (LIKE extras INCLUDING ALL); INSERT INTO archive VALUES (1, 'a');`,
    {},
    'ALL TABLES',
  ),
  'an old table that the subscriber lacks': {
    ...orders('ALTER TABLE own.things ADD more int; ALTER PUBLICATION feed ADD TABLE own.things;'),
    publisher: `CREATE SCHEMA own; CREATE TYPE own.hue AS ENUM ('red'); CREATE TABLE own.things (id int PRIMARY KEY, hue own.hue NOT NULL);
INSERT INTO own.things VALUES (1, 'red'); CREATE PUBLICATION feed FOR TABLE orders;`,
  },
  'an old table that the subscriber has filled': orders('ALTER PUBLICATION feed ADD TABLE extras;', {
    schema: `${ORDERS} INSERT INTO extras VALUES (1, 'seed');`,
  }),
  'a table that leaves': orders(
    'ALTER PUBLICATION feed DROP TABLE extras; ALTER TABLE extras DROP code;',
    { workload: { ignoreTables: ['extras'] } },
    'TABLE orders, extras',
  ),
  'a narrower filter': orders('ALTER PUBLICATION feed SET TABLE orders WHERE (id % 2 = 0);'),
  'a wider filter': orders(
    'ALTER PUBLICATION feed SET TABLE orders, extras;',
    {},
    'TABLE orders WHERE (id % 2 = 0), extras',
  ),
  'a longer column list': orders(
    'ALTER TABLE orders ADD tier int NOT NULL DEFAULT 1; ALTER PUBLICATION feed SET TABLE orders (id, total, note, tier);',
    {},
    'TABLE orders (id, total)',
  ),
  'a shorter column list': orders('ALTER PUBLICATION feed SET TABLE extras (id);', {}, 'TABLE extras'),
  'a new type for a listed column': orders(
    'ALTER PUBLICATION feed DROP TABLE orders; ALTER TABLE orders ALTER qty TYPE bigint; ALTER PUBLICATION feed ADD TABLE orders (id, qty);',
    {},
    'TABLE orders (id, qty)',
  ),
  'a partition under the root': events(NEW_PARTITION, true),
  'a column of every partition': events('ALTER TABLE events ADD token uuid NOT NULL DEFAULT gen_random_uuid();', false),
  'a partition that is dropped under the root': events('DROP TABLE events_25;', true),
  'a partition that is detached under the root': events('ALTER TABLE events DETACH PARTITION events_25;', true),
  ...Object.fromEntries(
    ['DROP TABLE events_25;', 'ALTER TABLE events DETACH PARTITION events_25;'].map((change) => {
      const scenario = events(change, true, paused);
      const schema = `${scenario.schema} CREATE TABLE events_rest PARTITION OF events DEFAULT;`;
      return [`${change} beside a default partition`, { ...scenario, schema }];
    }),
  ),
  'a partition that is emptied under the root': events('TRUNCATE events_25;', true, paused),
  'rows that are attached': events(ATTACH, false),
  'rows that are attached under the root': events(ATTACH, true),
  'a turn to the root': events('ALTER PUBLICATION feed SET (publish_via_partition_root);', false),
  'statements in a DO block': orders(`DO $$ DECLARE name text; BEGIN
  FOREACH name IN ARRAY ARRAY['a', 'b'] LOOP EXECUTE format('ALTER TABLE orders ADD %I text DEFAULT %L', name, name); END LOOP;
END $$;`),
  'a view in the way': orders(
    'DROP VIEW totals; ALTER TABLE orders ALTER total TYPE numeric(12,2); CREATE VIEW totals AS SELECT total FROM orders;',
    { schema: `${ORDERS} CREATE VIEW totals AS SELECT total FROM orders;` },
  ),
  'two subscribers': orders(`${FILL} ${NEW_TABLE} ALTER PUBLICATION feed ADD TABLE refunds;`, { subscribers: TWO }),
  'a split': orders(`${RENAME} ALTER TABLE orders ADD made timestamptz DEFAULT now();`, { ...SPLIT, ...paused }),
  'a chain': orders(`${FILL} ALTER TABLE orders DROP qty; ${NEW_TABLE} ALTER PUBLICATION feed ADD TABLE refunds;`, {
    subscribers: CHAIN,
  }),
  'a rename in a chain': orders(`UPDATE orders SET note = 'a'; ${RENAME}`, { subscribers: CHAIN, ...paused }),
  'a new copy in a chain': orders(
    'ALTER PUBLICATION feed SET TABLE orders;',
    { subscribers: CHAIN },
    'TABLE orders WHERE (id % 2 = 0)',
  ),
  'a subscriber that the files do not show': orders(
    `${FILL} ${NEW_TABLE} ALTER PUBLICATION feed ADD TABLE refunds, extras;`,
    { hidesSubscribers: true },
  ),
  "the subscriber's own files": orders(FILL, {
    own: [
      'ALTER TABLE orders ADD COLUMN region text; CREATE INDEX ON orders USING hash (region);',
      'ALTER TABLE orders ALTER COLUMN region SET NOT NULL;',
    ],
  }),
  "a copy of the migration in the subscriber's folder": orders(FILL, {
    own: [`${FILL} CREATE INDEX ON orders USING hash (region);`],
  }),
};
