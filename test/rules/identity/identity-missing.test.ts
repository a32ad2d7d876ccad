import { identityMissing } from '../../../server/src/rules/identity/identity-missing';
import { ruleTester } from '../../support/rule-tester';
import { ALL_VERSIONS, migrations, ON_SUBSCRIBER, SUBSCRIBE } from '../snippets';

const { reports, accepts, fixes } = ruleTester(identityMissing);
const KEYLESS = 'CREATE TABLE t (a int NOT NULL, b text);';
const PUBLISH = 'CREATE PUBLICATION p FOR TABLE t;';
const PARTITIONED = `CREATE TABLE t (a int NOT NULL) PARTITION BY LIST (a);
CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2);`;
const BY_INHERITED_INDEX = `CREATE TABLE t (a int NOT NULL, b int NOT NULL, c int) PARTITION BY LIST (a);
CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
CREATE UNIQUE INDEX ON t (a, b);
ALTER TABLE t1 REPLICA IDENTITY USING INDEX t1_a_b_idx;
${PUBLISH}`;
const RETYPE = 'ALTER TABLE t ALTER b TYPE bigint;';

reports(
  'a keyless table',
  `${KEYLESS}
CREATE PUBLICATION p FOR TABLE t;
--                             ^ Every UPDATE and DELETE will fail`,
  ALL_VERSIONS,
);
reports(
  'only the published action',
  `${KEYLESS}
CREATE PUBLICATION p FOR TABLE t WITH (publish = 'delete');
--                             ^ Every DELETE will fail`,
);
reports(
  'a publication made elsewhere',
  `${KEYLESS}
ALTER PUBLICATION supabase_realtime ADD TABLE t;
--                                            ^ in publication supabase_realtime`,
);
reports(
  'once for two publications',
  `${KEYLESS}
${PUBLISH}
CREATE PUBLICATION q FOR TABLE t;
--                             ^ in publication q`,
);
reports(
  'a later table under ALL TABLES',
  `CREATE PUBLICATION p FOR ALL TABLES;
CREATE TABLE t (a int);
--           ^ t has no replica identity`,
);
reports(
  'NOTHING beside a primary key',
  `CREATE TABLE t (a int PRIMARY KEY);
${PUBLISH}
ALTER TABLE t REPLICA IDENTITY NOTHING;
--            ^^^^^^^^^^^^^^^^^^^^^^^^ no replica identity`,
);
reports(
  'the drop of the key',
  `CREATE TABLE t (a int PRIMARY KEY);
${PUBLISH}
ALTER TABLE t DROP CONSTRAINT t_pkey;
--            ^^^^^^^^^^^^^^^^^^^^^^ no replica identity`,
);
reports(
  'the drop of the key, though another index goes later',
  `CREATE TABLE t (a int PRIMARY KEY, b int);
CREATE INDEX i ON t (b);
${PUBLISH}
ALTER TABLE t DROP CONSTRAINT t_pkey;
--            ^^^^^^^^^^^^^^^^^^^^^^ no replica identity
DROP INDEX i;`,
);
reports(
  "a new type, which rebuilds a partition's identity index",
  `${BY_INHERITED_INDEX}
ALTER TABLE t ALTER b TYPE bigint;
--            ^^^^^^^^^^^^^^^^^^^ no replica identity`,
  ALL_VERSIONS,
);
reports(
  'a new expression, which does so too',
  `${BY_INHERITED_INDEX.replace('b int', 'b int GENERATED ALWAYS AS (c) STORED')}
ALTER TABLE t ALTER b SET EXPRESSION AS (c + 1);
--            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ no replica identity`,
  { versions: [17] },
);
reports(
  'not a later drop of some other index',
  `${KEYLESS}
CREATE INDEX i ON t (b);
CREATE PUBLICATION p FOR TABLE t;
--                             ^ no replica identity
DROP INDEX i;`,
);
reports(
  'the option that starts to publish updates',
  `${KEYLESS}
CREATE PUBLICATION p FOR TABLE t WITH (publish = 'insert');
ALTER PUBLICATION p SET (publish = 'update');
--                       ^^^^^^^^^^^^^^^^^^ Every UPDATE will`,
);
reports(
  'all partitions at once',
  `${PARTITIONED}
ALTER TABLE t REPLICA IDENTITY FULL;
CREATE PUBLICATION p FOR TABLE t WITH (publish_via_partition_root);
--                             ^ partitions t1 and t2 of t have no`,
  ALL_VERSIONS,
);
reports(
  'a table with a filter too',
  `${KEYLESS}
CREATE PUBLICATION p FOR TABLE t WHERE (a > 0);
--                             ^ no replica identity`,
);
reports(
  "a migration's own write, and not the same mistake again",
  `${KEYLESS}
${PUBLISH}
UPDATE t SET b = 'x';
--     ^ This UPDATE will fail
DELETE FROM t;`,
  ALL_VERSIONS,
);
reports(
  'a write before the key that mends it',
  `${KEYLESS}
${PUBLISH}
DELETE FROM t WHERE a < 0;
--          ^ This DELETE will fail
ALTER TABLE t ADD PRIMARY KEY (a);`,
);
reports(
  'a table in assumePublished',
  `
CREATE TABLE t (a int);
--           ^ according to assumePublished
CREATE TABLE keyed (a int PRIMARY KEY);
CREATE UNLOGGED TABLE scratch (a int);
CREATE SCHEMA other;
CREATE TABLE other.t (a int);`,
  { assumePublished: ['public.*'] },
);
reports(
  'once when it is both assumed and seen to be published',
  `${KEYLESS}
CREATE PUBLICATION p FOR TABLE t;
--                             ^ in publication p`,
  { assumePublished: ['public.*'] },
);

accepts('a table that the files never create', PUBLISH);
accepts('a new type outside the identity', `${BY_INHERITED_INDEX} ALTER TABLE t ALTER c TYPE bigint;`);
accepts(
  "a new type under a partition's own index",
  `${BY_INHERITED_INDEX.replace('INDEX ON t', 'INDEX ON t1')} ${RETYPE}`,
);
accepts(
  'a rebuilt index that is chosen again, under the name that a renamed column gives it',
  `${BY_INHERITED_INDEX} ALTER TABLE t RENAME b TO d; ALTER TABLE t ALTER d TYPE bigint;
ALTER TABLE t1 REPLICA IDENTITY USING INDEX t1_a_d_idx;`,
);
accepts('an unknown table that gets a column', `ALTER TABLE t ADD COLUMN c int; ${PUBLISH}`);
accepts(
  'inserts and truncates alone',
  `${KEYLESS} CREATE PUBLICATION p FOR TABLE t WITH (publish = 'insert, truncate');`,
);
accepts('a key in a later migration', migrations(KEYLESS + PUBLISH, 'ALTER TABLE t ADD PRIMARY KEY (a);'));
accepts(
  'a write before the table is published',
  `${KEYLESS} DELETE FROM t; ${PUBLISH} ALTER TABLE t ADD PRIMARY KEY (a);`,
);
accepts(
  'ONLY, which leaves keyless children out',
  `CREATE TABLE t (a int PRIMARY KEY); CREATE TABLE c () INHERITS (t);
CREATE PUBLICATION p FOR TABLE ONLY t;`,
);
accepts('a partitioned table that has no partitions yet', `CREATE TABLE t (a int) PARTITION BY LIST (a); ${PUBLISH}`);
accepts('assumePublished on a node that only subscribes', `${ON_SUBSCRIBER}\n${KEYLESS}\n${SUBSCRIBE}`, {
  assumePublished: ['public.*'],
});

fixes(
  'with an existing unique index, before FULL',
  `CREATE TABLE t (a int NOT NULL UNIQUE); -- the codes
ALTER PUBLICATION dbz_publication ADD TABLE t;`,
  `CREATE TABLE t (a int NOT NULL UNIQUE); -- the codes
ALTER TABLE t REPLICA IDENTITY USING INDEX t_a_key;
ALTER PUBLICATION dbz_publication ADD TABLE t;`,
  { safety: 'safe' },
);
fixes(
  'by choosing a rebuilt index again',
  `${BY_INHERITED_INDEX}\n${RETYPE}`,
  `${BY_INHERITED_INDEX}\n${RETYPE}\nALTER TABLE t1 REPLICA IDENTITY USING INDEX t1_a_b_idx;`,
);
fixes(
  'with FULL and the index that a subscriber then needs',
  `${KEYLESS}\n${PUBLISH}`,
  `${KEYLESS}
CREATE INDEX t_a_idx ON t (a);
ALTER TABLE t REPLICA IDENTITY FULL;
${PUBLISH}`,
  { safety: 'unsafe' },
);
fixes(
  'with a new column where 15 can use no index',
  `${KEYLESS}\n${PUBLISH}`,
  `${KEYLESS}
ALTER TABLE t ADD COLUMN id bigint GENERATED BY DEFAULT AS IDENTITY;
ALTER TABLE t ADD PRIMARY KEY (id);
${PUBLISH}`,
  { versions: [14, 15] },
);
fixes(
  'NOTHING where it is written',
  `CREATE TABLE t (a int PRIMARY KEY); ${PUBLISH} ALTER TABLE t REPLICA IDENTITY NOTHING;`,
  `CREATE TABLE t (a int PRIMARY KEY); ${PUBLISH} ALTER TABLE t REPLICA IDENTITY DEFAULT;`,
);
fixes(
  "in the finding's migration, not an older one",
  migrations('CREATE TABLE t (id serial);', 'CREATE PUBLICATION p FOR TABLE t'),
  migrations('CREATE TABLE t (id serial);', `${PUBLISH}\nALTER TABLE t ADD PRIMARY KEY (id);`),
);
fixes(
  'below a DO block and a later rename',
  `DO $$ BEGIN CREATE TABLE old (id int); END $$;
CREATE PUBLICATION p FOR TABLE old;
ALTER TABLE old RENAME TO "New";`,
  `DO $$ BEGIN CREATE TABLE old (id int); END $$;
CREATE PUBLICATION p FOR TABLE old;
ALTER TABLE old RENAME TO "New";
ALTER TABLE "New" ADD PRIMARY KEY (id);`,
);
fixes(
  'on the subscriber too',
  `CREATE TABLE t (a int NOT NULL UNIQUE);
${PUBLISH}
${ON_SUBSCRIBER}
CREATE TABLE t (a int);
${SUBSCRIBE}`,
  `CREATE TABLE t (a int NOT NULL UNIQUE);
ALTER TABLE t REPLICA IDENTITY USING INDEX t_a_key;
${PUBLISH}
${ON_SUBSCRIBER}
CREATE TABLE t (a int);
ALTER TABLE t ADD PRIMARY KEY (a);
${SUBSCRIBE}`,
  {
    safety: 'unsafe',
    migration: [
      'subscriber: ALTER TABLE t ADD PRIMARY KEY (a);',
      'publisher: ALTER TABLE t REPLICA IDENTITY USING INDEX t_a_key;',
    ],
  },
);
fixes(
  'by publishing inserts alone',
  `${KEYLESS} ${PUBLISH}`,
  `${KEYLESS} CREATE PUBLICATION p FOR TABLE t WITH (publish = 'insert, truncate');`,
  { title: 'Stop publishing' },
);
fixes(
  'a clean-up that comes before the key',
  `${KEYLESS} ${PUBLISH}
DELETE FROM t WHERE a < 0;
ALTER TABLE t ADD PRIMARY KEY (a);`,
  `${KEYLESS} ${PUBLISH}
ALTER TABLE t REPLICA IDENTITY FULL;
DELETE FROM t WHERE a < 0;
ALTER TABLE t REPLICA IDENTITY DEFAULT;
ALTER TABLE t ADD PRIMARY KEY (a);`,
);

const referring = (action: string) => `CREATE TABLE team (id int PRIMARY KEY);
CREATE TABLE t (a int REFERENCES team ${action});
${PUBLISH}
INSERT INTO team VALUES (1);`;
const TOO_LATE = 'ALTER TABLE t ADD PRIMARY KEY (a);';
reports(
  'a DELETE that a foreign key turns into an UPDATE of a keyless table',
  `${referring('ON DELETE SET NULL')}
DELETE FROM team;
--          ^^^^ This DELETE will fail, because foreign key t_a_fkey makes it update rows of t
${TOO_LATE}`,
);
reports(
  'an UPDATE that cascades',
  `${referring('ON UPDATE CASCADE')}
UPDATE team SET id = 2;
--     ^^^^ This UPDATE will fail
${TOO_LATE}`,
);
accepts('a foreign key that only checks', `${referring('')} DELETE FROM team; ${TOO_LATE}`);
accepts('a key that comes before the cascade', `${referring('ON DELETE CASCADE')} ${TOO_LATE} DELETE FROM team;`);
fixes(
  'a cascade, on the table that it reaches',
  `${referring('ON DELETE CASCADE')}\nDELETE FROM team;\n${TOO_LATE}`,
  `${referring('ON DELETE CASCADE')}
ALTER TABLE t REPLICA IDENTITY FULL;
DELETE FROM team;
ALTER TABLE t REPLICA IDENTITY DEFAULT;
${TOO_LATE}`,
);
