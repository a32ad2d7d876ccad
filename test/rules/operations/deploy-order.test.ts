import { deployOrder } from '../../../server/src/rules/operations/deploy-order';
import { ruleTester } from '../../support/rule-tester';
import { migrations, SUBSCRIBE, twoFolders } from '../snippets';

const { reports, accepts } = ruleTester(deployOrder);
const TABLES = `CREATE TYPE mood AS ENUM ('ok'); CREATE TYPE unused AS ENUM ('ok');
CREATE TABLE t (id int PRIMARY KEY, a varchar(5), m mood); CREATE TABLE u (id int PRIMARY KEY);`;
const PUBLISHED = `${TABLES} CREATE PUBLICATION p FOR TABLE t;`;
const ADD = 'ALTER TABLE t ADD COLUMN b int;';
const RELIST = 'DO $$ BEGIN ALTER PUBLICATION p DROP TABLE t; ALTER PUBLICATION p ADD TABLE t; END $$;';

reports(
  'each kind of change',
  migrations(
    PUBLISHED,
    `
ALTER TABLE t ADD COLUMN b int;
--            ^^^^^^^^^^^^^^^^ subscribers first: this adds column b
ALTER TABLE t ALTER id TYPE bigint;
--            ^^^^^^^^^^^^^^^^^^^^ subscribers first: this widens column id
ALTER TYPE mood ADD VALUE 'bad';
--         ^^^^ subscribers first: this adds 'bad'
ALTER PUBLICATION p ADD TABLE u;
--                            ^ subscribers first: this adds u`,
  ),
);
reports(
  'each change that lets fewer rows in',
  migrations(
    PUBLISHED,
    `
ALTER TABLE t DROP COLUMN m;
--            ^^^^^^^^^^^^^ the publisher first: this drops column m
ALTER TABLE t ALTER a TYPE varchar(2);
--            ^^^^^^^^^^^^^^^^^^^^^^^ the publisher first: this changes the type
DELETE FROM t WHERE id < 0;
ALTER TABLE t ADD CHECK (id >= 0);
--            ^^^^^^^^^^^^^^^^^^^ the publisher first: this adds a CHECK`,
  ),
);
reports(
  'a table that both folders drop',
  twoFolders(
    [
      PUBLISHED,
      `
DROP TABLE t;
--         ^ the publisher first: this drops t`,
    ],
    [TABLES + SUBSCRIBE, 'DROP TABLE t;'],
  ),
);
reports(
  "the order of the subscriber's own files",
  twoFolders(
    [
      PUBLISHED,
      `${ADD} UPDATE t SET b = 0;
ALTER TABLE t ALTER b SET NOT NULL;
--            ^^^^^^^^^^^^^^^^^^^^ 002_step.sql has to run before it and 003_step.sql after it`,
    ],
    [TABLES + SUBSCRIBE, ADD, 'ALTER TABLE t ALTER b SET NOT NULL;'],
  ),
);
reports(
  'once for all partitions',
  migrations(
    `CREATE TABLE r (id int PRIMARY KEY) PARTITION BY LIST (id);
CREATE TABLE r1 PARTITION OF r FOR VALUES IN (1); CREATE TABLE r2 PARTITION OF r DEFAULT; CREATE PUBLICATION p FOR TABLE r;`,
    `
ALTER TABLE r ADD COLUMN b int;
--            ^^^^^^^^^^^^^^^^ adds column b`,
  ),
);
reports(
  'a new column of a table that is listed again',
  migrations(
    PUBLISHED,
    `${RELIST}
ALTER TABLE t ADD COLUMN b int;
--            ^^^^^^^^^^^^^^^^ adds column b`,
  ),
);
reports(
  'only a refresh for a table that the subscriber has long had',
  twoFolders(
    [
      PUBLISHED,
      `
ALTER PUBLICATION p ADD TABLE u;
--                            ^ the publisher first: this adds u`,
    ],
    [TABLES, SUBSCRIBE],
  ),
);

accepts('an older migration', migrations(PUBLISHED, ADD, 'CREATE INDEX ON t (a);'));
accepts('a publication that is new itself', migrations(TABLES, `CREATE PUBLICATION p FOR TABLE t; ${ADD}`));
accepts('what is not published', migrations(PUBLISHED, "ALTER TABLE u ADD b int; ALTER TYPE unused ADD VALUE 'bad';"));
accepts('a column outside the list', migrations(`${TABLES} CREATE PUBLICATION p FOR TABLE t (id);`, ADD));
accepts('a rename, for which no order is safe', migrations(PUBLISHED, 'ALTER TABLE t RENAME TO v;'));
accepts('a file whose parts need opposite orders', migrations(PUBLISHED, `${ADD} ALTER TABLE t DROP a;`));
accepts('a default that differs by server', migrations(PUBLISHED, 'ALTER TABLE t ADD b float DEFAULT random();'));
accepts('rows alone', migrations(PUBLISHED, 'INSERT INTO t VALUES (1);'));
accepts(
  'a consumer that is not PostgreSQL',
  migrations(`${TABLES} CREATE PUBLICATION dbz_publication FOR TABLE t;`, ADD),
);
accepts('a subscriber that has long had the column', twoFolders([PUBLISHED, ADD], [TABLES + ADD, SUBSCRIBE]));
accepts(
  'a table that is dropped from its publication and added again',
  migrations(PUBLISHED, 'ALTER PUBLICATION p DROP TABLE t; ALTER PUBLICATION p ADD TABLE t WHERE (id > 0);'),
);
accepts(
  'the partitions of a table that is listed again',
  migrations(
    `CREATE TABLE t (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE t1 PARTITION OF t DEFAULT;
CREATE PUBLICATION p FOR TABLE t;`,
    RELIST,
  ),
);
accepts(
  'the children of a table that is listed again',
  migrations(`${TABLES} CREATE TABLE child (PRIMARY KEY (id)) INHERITS (t); CREATE PUBLICATION p FOR TABLE t;`, RELIST),
);
accepts(
  'a schema that gives way to a list of its tables',
  migrations(
    `${TABLES} CREATE PUBLICATION p FOR TABLES IN SCHEMA public;`,
    'ALTER PUBLICATION p DROP TABLES IN SCHEMA public; ALTER PUBLICATION p ADD TABLE t, u;',
  ),
);
