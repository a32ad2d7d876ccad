import { describe } from 'vitest';
import { subscriberMissingTable } from '../../../server/src/rules/subscriber/subscriber-missing-table';
import { subscriberRejectsRows } from '../../../server/src/rules/subscriber/subscriber-rejects-rows';
import { ruleTester } from '../../support/rule-tester';
import { SUBSCRIBE, twoFolders } from '../snippets';

// The publisher's folder has moved on, and the subscriber's has not.

describe('subscriber-rejects-rows', () => {
  const { reports, accepts } = ruleTester(subscriberRejectsRows);
  const TABLE = 'CREATE TABLE t (id int PRIMARY KEY, n numeric(10,2) CONSTRAINT positive CHECK (id > 0));';
  const sides = (publisher: string, ...subscriber: string[]) =>
    twoFolders([`${TABLE} CREATE PUBLICATION p FOR TABLE t;`, publisher], [TABLE + SUBSCRIBE, ...subscriber]);
  const DROP = 'ALTER TABLE t DROP CONSTRAINT positive;';

  reports('more whole digits', sides('\nALTER TABLE t ALTER n TYPE numeric(14,4);\n--                  ^ will stall'));
  reports('more decimals', sides('\nALTER TABLE t ALTER n TYPE numeric(12,4);\n--                  ^ will round'));
  reports('a dropped CHECK', sides(`\n${DROP}\n--            ^^^^^^^^^^^^^^^^^^^^^^^^ breaks CHECK positive of t`));

  reports(
    'a loosened CHECK',
    sides(
      `\n${DROP}\n--            ^^^^^^^^^^^^^^^^^^^^^^^^ breaks CHECK positive\nALTER TABLE t ADD CONSTRAINT positive CHECK (id >= 0);`,
    ),
  );

  const wide = (columns: string, publisher: string, ...subscriber: string[]) => {
    const table = `CREATE TYPE hue AS ENUM ('red'); CREATE TABLE t (id int PRIMARY KEY, ${columns});`;
    return twoFolders([`${table} CREATE PUBLICATION p FOR TABLE t;`, publisher], [table + SUBSCRIBE, ...subscriber]);
  };
  const retyped = (from: string, to: string, mark = '') =>
    wide(`c ${from}`, `\nALTER TABLE t ALTER c TYPE ${to};${mark}`);
  for (const [from, to, outcome] of [
    ['int', 'text', 'stall'],
    ['int', 'numeric(12,2)', 'stall'],
    ['hue', 'text', 'stall'],
    ['timestamp(0)', 'timestamp(6)', 'round'],
    ['real', 'double precision', 'round'],
    ['date', 'timestamp', 'round'],
  ] as const)
    reports(`${from} that becomes ${to}`, retyped(from, to, `\n--                  ^ will ${outcome}`));
  for (const [from, to] of [
    ['varchar(255)', 'uuid USING c::uuid'],
    ['char(9)', 'varchar(9)'],
    ['float8', 'numeric(9,2)'],
    ['json', 'jsonb'],
    ['timestamp', 'timestamptz'],
  ] as const)
    accepts(`${from} that becomes ${to}`, retyped(from, to));

  const DROP_KEY = 'ALTER TABLE t DROP CONSTRAINT t_c_key;';
  const KEY_REPORTED = `\n${DROP_KEY}\n--            ^^^^^^^^^^^^^^^^^^^^^^^ breaks unique key t_c_key`;
  reports('a dropped unique key', wide('c int UNIQUE', KEY_REPORTED));
  reports(
    'a unique key that gains a column',
    wide('c int UNIQUE, d int', `${KEY_REPORTED}\nALTER TABLE t ADD UNIQUE (c, d);`),
  );
  accepts('a unique key that both drop', wide('c int UNIQUE', DROP_KEY, DROP_KEY));
  accepts('a unique key that becomes an index', wide('c int UNIQUE', `${DROP_KEY} CREATE UNIQUE INDEX ON t (c);`));
  accepts('a unique key that goes with its column', wide('c int UNIQUE', 'ALTER TABLE t DROP c;'));

  accepts('fewer digits', sides('ALTER TABLE t ALTER n TYPE numeric(8,1);'));
  accepts('a CHECK that both drop', sides(DROP, DROP));
  accepts('a CHECK that gives way to another', sides(`${DROP} ALTER TABLE t ADD CHECK (id > 9);`));
  accepts("a CHECK of the subscriber's own", sides('SELECT 1;', 'ALTER TABLE t ADD CHECK (n > 0);'));
});

describe('subscriber-missing-table', () => {
  const { reports, accepts } = ruleTester(subscriberMissingTable);
  const create = (...names: string[]) => names.map((name) => `CREATE TABLE ${name} (id int PRIMARY KEY);`).join(' ');
  const ALL = 'CREATE PUBLICATION p FOR ALL TABLES;';
  const PARTED = `CREATE TABLE e (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE e1 PARTITION OF e FOR VALUES IN (1);`;
  const forgetting = (subscriber: string) => twoFolders([create('a') + ALL, create('b')], [subscriber + SUBSCRIBE]);

  reports(
    'the tables that a folder forgets',
    twoFolders(
      [create('a') + ALL, ['b', 'c'].map((name) => `\n${create(name)}\n--           ^ ${name} is published`).join('')],
      [create('a') + SUBSCRIBE],
    ),
  );
  reports(
    'a partition that it forgets',
    twoFolders(
      [PARTED + ALL, '\nCREATE TABLE e2 PARTITION OF e FOR VALUES IN (2);\n--           ^^ e2 is published'],
      [PARTED + SUBSCRIBE],
    ),
  );

  accepts('a folder that creates no table', forgetting(''));
  accepts('a folder that creates one of many', twoFolders([create('a', 'b', 'c') + ALL], [create('a') + SUBSCRIBE]));
  accepts(
    'a folder that alters a table which is made elsewhere',
    twoFolders([create('a', 'c') + ALL, create('b')], [`${create('a')} ALTER TABLE c ADD x int; ${SUBSCRIBE}`]),
  );
  accepts(
    'a folder that may make it with dynamic SQL',
    forgetting(`${create('a')} DO $$ BEGIN EXECUTE (SELECT ddl FROM setup); END $$;`),
  );
});
