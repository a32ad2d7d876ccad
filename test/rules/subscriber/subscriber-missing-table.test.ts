import { subscriberMissingTable } from '../../../server/src/rules/subscriber/subscriber-missing-table';
import { ruleTester } from '../../support/rule-tester';
import { ALL_VERSIONS, ON_SUBSCRIBER, SUBSCRIBE, twoFolders } from '../snippets';

const { reports, accepts, fixes } = ruleTester(subscriberMissingTable);
const PUBLISHER = 'CREATE TABLE t (id bigint PRIMARY KEY, code char(3)); CREATE PUBLICATION p FOR TABLE t;';
const BOTH = `${PUBLISHER}\n${ON_SUBSCRIBER}\nCREATE TABLE t (id bigint PRIMARY KEY, code text); ${SUBSCRIBE}`;
const IN_SCHEMA = 'CREATE SCHEMA app; CREATE TABLE app.t (id int PRIMARY KEY); CREATE PUBLICATION p FOR TABLE app.t;';

reports(
  'a dropped table',
  `${BOTH}
DROP TABLE t;
--         ^ will stall`,
  ALL_VERSIONS,
);
reports(
  'a table renamed on the subscriber',
  `${BOTH}
ALTER TABLE t RENAME TO u;
--          ^ does not exist on subscriber`,
);
reports(
  'a view',
  `${PUBLISHER}
${ON_SUBSCRIBER}
CREATE VIEW t AS SELECT 1; ${SUBSCRIBE}
--          ^ cannot be created or refreshed: t is published, but is a view`,
);
reports(
  'a partition, which travels under its own name',
  `CREATE SCHEMA app;
CREATE TABLE app.t (id int PRIMARY KEY) PARTITION BY HASH (id); CREATE PUBLICATION p FOR TABLE app.t;
CREATE TABLE app.t0 PARTITION OF app.t FOR VALUES WITH (MODULUS 1, REMAINDER 0);
--           ^^^^^^ app.t0 is published
${ON_SUBSCRIBER}
CREATE SCHEMA app; CREATE TABLE app.t (id int PRIMARY KEY); ${SUBSCRIBE}`,
);
reports(
  'across folders',
  twoFolders(
    [
      `CREATE SCHEMA app; CREATE TABLE app.t (a int); ALTER TABLE app.t REPLICA IDENTITY FULL;
CREATE PUBLICATION p FOR TABLE app.t;
--                             ^^^^^ does not exist`,
    ],
    [`CREATE SCHEMA app;\n${SUBSCRIBE}`],
  ),
);

accepts('a table that may exist elsewhere', `${PUBLISHER}\n${ON_SUBSCRIBER}\nCREATE TABLE other (a int); ${SUBSCRIBE}`);
accepts(
  'a schema that may have been there',
  `${IN_SCHEMA}\n${ON_SUBSCRIBER}\nCREATE SCHEMA IF NOT EXISTS app; ${SUBSCRIBE}`,
);
accepts(
  'after SQL that cannot be followed',
  `${IN_SCHEMA}\n${ON_SUBSCRIBER}
CREATE SCHEMA app; DO $$ BEGIN EXECUTE (SELECT ddl FROM setup); END $$; ${SUBSCRIBE}`,
);
accepts('a subscription beside its own publication', `${IN_SCHEMA} ${SUBSCRIBE}`);

fixes(
  'with the table and a refresh',
  `${BOTH}\nDROP TABLE t;`,
  `${BOTH}\nDROP TABLE t;
CREATE TABLE public.t (
  id bigint NOT NULL,
  code char(3),
  PRIMARY KEY (id)
);
ALTER SUBSCRIPTION s REFRESH PUBLICATION;`,
);

const RENAME = 'ALTER TABLE t RENAME TO u;';
const OWN = `CREATE TABLE t (id bigint PRIMARY KEY, code text); ${SUBSCRIBE}`;
reports(
  'a table renamed twice on the publisher alone',
  twoFolders(
    [PUBLISHER, RENAME, 'ALTER TABLE u RENAME TO v;\n--                      ^ v is published, but does not exist'],
    [OWN],
  ),
);
accepts('a table renamed on both sides', twoFolders([PUBLISHER, RENAME], [OWN, RENAME]));
accepts('a table renamed and renamed back', twoFolders([PUBLISHER, RENAME, 'ALTER TABLE u RENAME TO t;'], [OWN]));
accepts('a renamed table that the subscriber has from elsewhere', twoFolders([PUBLISHER, RENAME], [SUBSCRIBE]));
accepts(
  'a rename that dynamic SQL may repeat',
  twoFolders(
    [PUBLISHER, RENAME],
    [OWN, `DO $$ BEGIN EXECUTE format('ALTER TABLE t RENAME TO %I', current_setting('app.name')); END $$;`],
  ),
);
