import { filterOutsideIdentity } from '../../../server/src/rules/identity/filter-outside-identity';
import { ruleTester } from '../../support/rule-tester';

const { reports, accepts, fixes } = ruleTester(
  filterOutsideIdentity,
  'CREATE TABLE t (id int PRIMARY KEY, org int NOT NULL, note text);',
);

reports(
  'the column outside the key',
  `
CREATE PUBLICATION p FOR TABLE t WHERE (id > 0 AND org = 7);
--                                                 ^^^ reads column org`,
  { versions: [15, 16, 17, 18] },
);
reports(
  'a nullable column, which only FULL covers',
  `
CREATE PUBLICATION p FOR TABLE t WHERE (note IS NULL);
--                                      ^^^^ reads column note`,
  { versions: [15, 18] },
);
reports(
  'an INCLUDE column of the identity index',
  `CREATE UNIQUE INDEX i ON t (id) INCLUDE (org);
ALTER TABLE t REPLICA IDENTITY USING INDEX i;
CREATE PUBLICATION p FOR TABLE t WHERE (org = 7);
--                                      ^^^ reads column org`,
);
reports(
  'a filter that its schema overrides',
  `
CREATE PUBLICATION p FOR TABLES IN SCHEMA public, TABLE t WHERE (org = 7);
--                                                               ^^^ reads column org`,
);
reports(
  'once for a change of identity that breaks two filters',
  `ALTER TABLE t REPLICA IDENTITY FULL;
CREATE PUBLICATION p FOR TABLE t WHERE (org = 7);
CREATE PUBLICATION q FOR TABLE t WHERE (org = 8);
ALTER TABLE t REPLICA IDENTITY DEFAULT;
--            ^^^^^^^^^^^^^^^^^^^^^^^^ reads column org`,
);
reports(
  "a root's filter against each partition's identity",
  `
CREATE TABLE r (id int, k int, org int NOT NULL, PRIMARY KEY (id, k)) PARTITION BY LIST (k);
CREATE TABLE r1 PARTITION OF r FOR VALUES IN (1);
CREATE PUBLICATION p FOR TABLE r WHERE (org = 7) WITH (publish_via_partition_root);
--                                      ^^^ partition r1 of r`,
);
reports(
  'the columns behind a virtual one',
  `ALTER TABLE t ADD COLUMN twice int GENERATED ALWAYS AS (org * 2);
CREATE PUBLICATION p FOR TABLE t WHERE (twice = 4);
--                                      ^^^^^ reads column org`,
);
reports(
  "a migration's own write",
  `CREATE PUBLICATION p FOR TABLE t WHERE (org = 7);
UPDATE t SET note = '';
--     ^ This UPDATE will fail`,
);

accepts('a key column', 'CREATE PUBLICATION p FOR TABLE t WHERE (id > 0);');
accepts('FULL', 'ALTER TABLE t REPLICA IDENTITY FULL; CREATE PUBLICATION p FOR TABLE t WHERE (org = 7);');
accepts('inserts alone', "CREATE PUBLICATION p FOR TABLE t WHERE (org = 7) WITH (publish = 'insert');");
accepts('a table from elsewhere', 'CREATE PUBLICATION p FOR TABLE elsewhere WHERE (org = 7);');
accepts('a table with no identity at all', 'CREATE TABLE k (a int); CREATE PUBLICATION p FOR TABLE k WHERE (a = 7);');
accepts(
  'a virtual column over the key',
  `ALTER TABLE t ADD COLUMN twice int GENERATED ALWAYS AS (id * 2);
CREATE PUBLICATION p FOR TABLE t WHERE (twice = 4);`,
);

fixes(
  'with a wider key',
  'CREATE PUBLICATION p FOR TABLE t WHERE (org = 7);',
  `CREATE UNIQUE INDEX t_id_org_key ON t (id, org);
ALTER TABLE t REPLICA IDENTITY USING INDEX t_id_org_key;
CREATE PUBLICATION p FOR TABLE t WHERE (org = 7);`,
);
