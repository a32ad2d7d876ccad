import { publicationLostTable } from '../../../server/src/rules/operations/publication-lost-table';
import { ruleTester } from '../../support/rule-tester';
import { ALL_VERSIONS, migrations } from '../snippets';

const TABLE = 'CREATE TABLE t (id int PRIMARY KEY, a int);';
const { reports, accepts, fixes } = ruleTester(publicationLostTable, TABLE);
const PUBLISH = 'CREATE PUBLICATION p FOR TABLE t;';
const AGAIN = `DROP TABLE t;\n${TABLE}`;

reports(
  'a table made again',
  `${PUBLISH} DROP TABLE t;
CREATE TABLE t (id int PRIMARY KEY);
--           ^ no longer in publication p`,
  ALL_VERSIONS,
);
reports(
  'a keyless one, under a publication made elsewhere',
  `ALTER PUBLICATION supabase_realtime ADD TABLE t; DROP TABLE t;
CREATE TABLE t (a int);
--           ^ supabase_realtime`,
);
reports(
  'a keyless one whose subscriber needs an index',
  `${PUBLISH} DROP TABLE t;
CREATE TABLE t (a int);
--           ^ publication p`,
  ALL_VERSIONS,
);
reports(
  'a swap',
  `${PUBLISH} CREATE TABLE fresh (id int PRIMARY KEY); ALTER TABLE t RENAME TO old;
ALTER TABLE fresh RENAME TO t;
--                          ^ stayed with the renamed table`,
);
reports(
  'CASCADE',
  `CREATE PUBLICATION p FOR TABLE t (id, a);
ALTER TABLE t DROP COLUMN a CASCADE;
--            ^^^^^^^^^^^^^^^^^^^^^ CASCADE removed`,
);

accepts('a table that is gone for good', `${PUBLISH} DROP TABLE t;`);
accepts('a view in its place', `${PUBLISH} ALTER TABLE t RENAME TO u; CREATE VIEW t AS SELECT * FROM u;`);
accepts('a table that is added again', `${PUBLISH} ${AGAIN} ALTER PUBLICATION p ADD TABLE t;`);
accepts(
  'one that is then taken out on purpose',
  `${PUBLISH} ${AGAIN} ALTER PUBLICATION p ADD TABLE t; ALTER PUBLICATION p DROP TABLE t;`,
);
accepts('one that was taken out first', `${PUBLISH} ALTER PUBLICATION p DROP TABLE t; ${AGAIN}`);
accepts('a schema that covers the new table', `CREATE PUBLICATION p FOR TABLE t, TABLES IN SCHEMA public; ${AGAIN}`);
accepts('a dropped publication', `${PUBLISH} ${AGAIN} DROP PUBLICATION p;`);
accepts('a name that a later migration uses anew', migrations(TABLE + PUBLISH, 'ALTER TABLE t RENAME TO u;', TABLE));
for (const start of [PUBLISH, 'ALTER PUBLICATION p ADD TABLE t;']) {
  accepts(
    `dynamic SQL that may add it after ${start}`,
    `${start} ${AGAIN}
DO $$ DECLARE n text; BEGIN FOR n IN SELECT tablename FROM pg_tables LOOP
  EXECUTE format('ALTER PUBLICATION p ADD TABLE %I', n);
END LOOP; END $$;`,
  );
}

fixes(
  'with its list and filter',
  `CREATE PUBLICATION p FOR TABLE t (id) WHERE (id > 0); ${AGAIN}`,
  `CREATE PUBLICATION p FOR TABLE t (id) WHERE (id > 0); ${AGAIN}
ALTER PUBLICATION p ADD TABLE t (id) WHERE (id > 0);`,
  { title: 'then refresh its subscriptions' },
);
