import { describe, expect, test } from 'vitest';
import { applySearchPath } from '../../../server/src/rules/subscriber/apply-search-path';
import { copyIntoFilledTable } from '../../../server/src/rules/subscriber/copy-into-filled-table';
import { identityPartitionDiffers } from '../../../server/src/rules/subscriber/identity-partition-differs';
import { truncateBlocked } from '../../../server/src/rules/subscriber/truncate-blocked';
import { reviewOf, rulesIn } from '../../support/findings';
import { ruleTester } from '../../support/rule-tester';

const SUBSCRIBE = "CREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION p;";
const sides = (publisher: string, subscriber: string, subscribe = SUBSCRIBE) =>
  `${publisher}\n-- replint-node reports\n${subscriber}\n${subscribe}`;

describe('apply-search-path', () => {
  const { reports } = ruleTester(applySearchPath);
  const PUBLISH = 'CREATE TABLE t (id int PRIMARY KEY); CREATE PUBLICATION p FOR TABLE t';
  const triggered = (
    body: string,
    events = 'INSERT',
  ) => `CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE log (id int);
CREATE TYPE mood AS ENUM ('fine'); CREATE EXTENSION "uuid-ossp"; CREATE FUNCTION helper() RETURNS int RETURN 1;
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ ${body} END $$;
CREATE TRIGGER g AFTER ${events} ON t FOR EACH ROW EXECUTE FUNCTION f(); ALTER TABLE t ENABLE REPLICA TRIGGER g;`;
  const withBody = (body: string) => rulesIn(sides(`${PUBLISH};`, triggered(body)));

  test.each([
    'BEGIN INSERT INTO log (id) VALUES (1);',
    'BEGIN UPDATE ONLY Log AS l SET id = 1;',
    'BEGIN DELETE FROM "log";',
    'BEGIN PERFORM 1 FROM public.t JOIN log USING (id);',
    'BEGIN IF EXISTS (SELECT FROM made_elsewhere) THEN NULL; END IF;',
    'BEGIN TRUNCATE TABLE log;',
    'BEGIN NEW.id := helper();',
    'BEGIN PERFORM uuid_generate_v4();',
    "BEGIN PERFORM 'fine'::mood;",
    'DECLARE r log%ROWTYPE; BEGIN',
    'DECLARE n log.id%TYPE; BEGIN',
    "BEGIN EXECUTE 'INSERT INTO log VALUES ($1)' USING 1;",
    'BEGIN DELETE FROM log; EXCEPTION WHEN others THEN RAISE;',
  ])('reports %s', (body) => expect(withBody(body)).toEqual([applySearchPath.id]));

  test.each([
    'BEGIN INSERT INTO public.log (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET id = 2;',
    "BEGIN PERFORM substring('log' FROM n), lower('x') FROM generate_series(1, 2) n FOR UPDATE SKIP LOCKED;",
    'DECLARE log int; n public.log.id%TYPE; BEGIN SELECT 1 INTO log; -- INSERT INTO log\n',
    'BEGIN CREATE TEMP TABLE scratch (id int); INSERT INTO scratch VALUES (1);',
    'BEGIN WITH RECURSIVE up(n) AS (SELECT 1) SELECT n INTO NEW.id FROM up;',
    "BEGIN EXECUTE format('INSERT INTO %I.log VALUES (1)', TG_TABLE_SCHEMA);",
    "BEGIN EXECUTE 'DELETE FROM audit' || '.log';",
    'BEGIN SET LOCAL search_path = public; DELETE FROM log;',
    'BEGIN DELETE FROM log; EXCEPTION WHEN others THEN NULL;',
    'BEGIN PERFORM pg_notify(TG_TABLE_NAME, public.helper()::text);',
  ])('accepts %s', (body) => expect(withBody(body)).toEqual([]));

  test.each([
    ['CHECK (known(VALUE))', [applySearchPath.id]],
    ['CHECK (VALUE > 0)', []],
  ])('reads the function of a domain with %s', (check, rules) => {
    const subscriber = `CREATE TABLE ids (id int); CREATE FUNCTION known(int) RETURNS boolean LANGUAGE sql AS 'SELECT count(*) >= 0 FROM ids';
CREATE DOMAIN key AS int ${check}; CREATE TABLE t (id key PRIMARY KEY);`;
    expect(rulesIn(sides(`${PUBLISH};`, subscriber))).toEqual(rules);
  });

  test('needs the action to be published', () => {
    const onDelete = triggered('BEGIN DELETE FROM log;', 'DELETE');
    expect(rulesIn(sides(`${PUBLISH} WITH (publish = 'insert');`, onDelete))).toEqual([]);
    expect(rulesIn(sides(`${PUBLISH};`, onDelete))).toEqual([applySearchPath.id]);
  });

  reports(
    'a subscriber whose publisher the files do not show',
    `CREATE TABLE t (id int PRIMARY KEY);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN DELETE FROM log; END $$;
--                                                                           ^^^ f() names log without its schema
CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION f();
ALTER TABLE t ENABLE ALWAYS TRIGGER g;
${SUBSCRIBE}`,
  );
});

describe('copy-into-filled-table', () => {
  const { reports } = ruleTester(copyIntoFilledTable);
  const TABLE = 'CREATE TABLE t (id serial PRIMARY KEY, name text UNIQUE);';
  const seeded = (sent: string, own: string, filter = '') =>
    rulesIn(sides(`${TABLE} ${sent}; CREATE PUBLICATION p FOR TABLE t ${filter};`, `${TABLE} ${own};`));
  const ONE = "INSERT INTO t VALUES (1, 'a')";

  test.each([
    ["INSERT INTO t (name) VALUES ('a')", "INSERT INTO t (name) VALUES ('b')", ''],
    ["INSERT INTO t (name, id) VALUES ('x', 7), ('a', 8)", `${ONE} ON CONFLICT DO NOTHING`, ''],
    ['INSERT INTO t SELECT generate_series(1, 9)', 'insert into t  SELECT generate_series(1, 9)', ''],
    [ONE, `TRUNCATE t; ${ONE}`, ''],
    [ONE, ONE, 'WHERE (id < 5)'],
  ])('reports %s against %s %s', (...parts) => expect(seeded(...parts)).toEqual([copyIntoFilledTable.id]));

  test.each([
    [ONE, "INSERT INTO t VALUES (2, 'b')", ''],
    [ONE, `${ONE}; TRUNCATE t`, ''],
    [`${ONE}; DELETE FROM t WHERE id = 1`, ONE, ''],
    [ONE, `BEGIN; ${ONE}; ROLLBACK`, ''],
    ['SELECT 1', ONE, ''],
    [ONE, ONE, 'WHERE (id > 5)'],
  ])('accepts %s against %s %s', (...parts) => expect(seeded(...parts)).toEqual([]));

  reports('two folders, on the statement that starts the copy', {
    '/project/publisher/1_t.sql': `${TABLE} ${ONE}; CREATE PUBLICATION p FOR TABLE t;`,
    '/project/subscriber/1_t.sql': `${TABLE} ${ONE};`,
    '/project/subscriber/2_s.sql': `${SUBSCRIBE}\n--                  ^ the row with (id) = (1)`,
  });
});

describe('truncate-blocked', () => {
  const { reports, accepts } = ruleTester(truncateBlocked);
  const TABLES =
    'CREATE TABLE a (id int PRIMARY KEY, up int REFERENCES a); CREATE TABLE b (id int PRIMARY KEY REFERENCES a);';

  reports(
    'tables that come through two subscriptions',
    sides(
      `${TABLES} CREATE PUBLICATION p FOR TABLE a; CREATE PUBLICATION q FOR TABLE b;`,
      `CREATE TABLE a (id int PRIMARY KEY, up int);
CREATE TABLE b (id int PRIMARY KEY REFERENCES a);
--                                 ^^^^^^^^^^ b refers to it on the subscriber
CREATE SUBSCRIPTION other CONNECTION 'host=publisher' PUBLICATION q;`,
    ),
  );
  accepts('only the referring table is published', sides(`${TABLES} CREATE PUBLICATION p FOR TABLE b;`, TABLES));
  accepts('both are, and one refers to itself', sides(`${TABLES} CREATE PUBLICATION p FOR ALL TABLES;`, TABLES));
  accepts('the subscriber is only assumed', `${TABLES} CREATE PUBLICATION p FOR TABLE a; ${SUBSCRIBE}`);

  test('a loop that may drop the key gets a note instead', () => {
    const loop = `DO $$ DECLARE r record; BEGIN FOR r IN SELECT conrelid::regclass AS t, conname FROM pg_constraint WHERE contype = 'f' LOOP
      EXECUTE format('ALTER TABLE %s DROP CONSTRAINT %I', r.t, r.conname); END LOOP; END $$;`;
    const { findings } = reviewOf(sides(`${TABLES} CREATE PUBLICATION p FOR TABLE a;`, TABLES + loop));
    expect(findings.map(({ message }) => message)).toEqual([
      expect.stringContaining('the foreign keys of a and b unknown'),
    ]);
  });
});

describe('identity-partition-differs', () => {
  const { reports, accepts } = ruleTester(identityPartitionDiffers);
  const root = (columns = 'id int, note text') =>
    `CREATE TABLE t (${columns}, PRIMARY KEY (id)) PARTITION BY LIST (id); ALTER TABLE t REPLICA IDENTITY FULL;
CREATE TABLE t_1 PARTITION OF t FOR VALUES IN (1);`;
  const publish = (options = '') => `CREATE PUBLICATION p FOR TABLE t WITH (publish_via_partition_root${options});`;
  const KEYLESS = 'CREATE TABLE t (id int, note text); CREATE INDEX ON t (id);';

  reports(
    'a partition that is added later',
    sides(
      `${root()} ALTER TABLE t_1 REPLICA IDENTITY FULL; ${publish()}
CREATE TABLE t_2 PARTITION OF t FOR VALUES IN (2);
--           ^^^ partition t_2 of t: it looks for them by column note too`,
      KEYLESS,
    ),
  );
  accepts('only inserts are sent', sides(root() + publish(", publish = 'insert'"), KEYLESS));
  accepts(
    'the key is the whole row',
    sides(root('id int') + publish(), 'CREATE TABLE t (id int); CREATE INDEX ON t (id);'),
  );
  accepts('a subscriber with the same schema', root() + publish() + SUBSCRIBE);
});
