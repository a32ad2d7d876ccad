import { invalidPublication } from '../../../server/src/rules/statements/invalid-publication';
import { ruleTester } from '../../support/rule-tester';
import { refuses } from './refusals';

const TABLES = `CREATE TABLE t (id int PRIMARY KEY, n int, v int GENERATED ALWAYS AS (n + 1));
CREATE TABLE root (id int PRIMARY KEY) PARTITION BY LIST (id);
CREATE TABLE leaf PARTITION OF root DEFAULT;`;
const CREATE = 'CREATE PUBLICATION p FOR';
const ALTER = 'ALTER PUBLICATION p';
const VIA_ROOT = 'WITH (publish_via_partition_root)';

refuses(invalidPublication, TABLES, [
  ['CREATE PUBLICATION p; CREATE PUBLICATION «[[P]]|"P"»', 'publication "p" already exists'],
  [`CREATE PUBLICATION q; «|DROP PUBLICATION q; »${ALTER} RENAME TO [[q]]`, 'publication "q" already exists'],
  ['DROP PUBLICATION p; DROP PUBLICATION «|IF EXISTS »[[p]]', 'publication "p" does not exist'],
  [`ALTER TABLE t RENAME TO u; ${CREATE} TABLE «[[t]]|u, made_elsewhere»`, 'relation "t" does not exist'],
  [`CREATE SCHEMA «|IF NOT EXISTS »app; ${CREATE} TABLE [[app.t]]`, 'relation "app.t" does not exist'],
  [`DROP SCHEMA app; ${CREATE} TABLE «[[app.t]]|other.t»`, 'schema "app" does not exist'],
  [`CREATE «VIEW|TABLE» u AS SELECT 1; ${CREATE} TABLE [[u]]`, 'cannot add relation "u"'],
  [`CREATE «TEMP |»TABLE u (); ${CREATE} TABLE [[u]]`, 'cannot add relation "u"'],
  [`CREATE UNLOGGED TABLE u (); «|ALTER TABLE u SET LOGGED; »${CREATE} TABLE [[u]]`, 'cannot add relation "u"'],
  [`${CREATE} TABLE [[«pg_catalog|app».pg_class]]`, 'cannot add relation "pg_class"'],
  [`${CREATE} [[TABLES IN SCHEMA «pg_catalog|app»]]`, 'cannot add schema "pg_catalog"'],
  [`${CREATE} ALL TABLES; ${ALTER} «ADD TABLE [[t]]|SET (publish = insert)»`, 'is defined as FOR ALL TABLES'],
  [
    `${CREATE} «TABLE t|TABLES IN SCHEMA public»; ${ALTER} ADD TABLE [[t]] WHERE (id > 0)`,
    'relation "t" is already member',
  ],
  [`${CREATE} TABLE «leaf|root»; ${ALTER} ADD TABLE [[leaf]]`, 'relation "leaf" is already member'],
  [`${CREATE} TABLES IN SCHEMA a; ${ALTER} «ADD|SET» [[TABLES IN SCHEMA a]]`, 'schema "a" is already member'],
  [`${CREATE} TABLE «root|leaf»; ${ALTER} DROP TABLE [[leaf]]`, 'relation "leaf" is not part of the publication'],
  [
    `${CREATE} TABLES IN SCHEMA a; «${ALTER} SET TABLE t; |»${ALTER} DROP [[TABLES IN SCHEMA a]]`,
    'tables from schema "a" are not part',
  ],
  [`${ALTER} «DROP|ADD» TABLE [[t]]`, 'relation "t" is not part of the publication'],
  [`${CREATE} TABLE t; ${ALTER} DROP TABLE t« [[WHERE (id > 0)]]|»`, 'cannot use a WHERE clause when removing'],
  [`${CREATE} TABLE t; ${ALTER} DROP TABLE t« [[(id)]]|»`, 'column list must not be specified'],
  [`${CREATE} TABLE t« WHERE (id > 0)|», [[t]]`, 'conflicting or redundant WHERE clauses'],
  [`CREATE TABLE u () INHERITS (t); ${CREATE} TABLE «|ONLY »t (id), [[u]]`, 'conflicting or redundant column lists'],
  [
    `CREATE TABLE u (LIKE t INCLUDING ALL); CREATE TABLE w (PRIMARY KEY (id)) INHERITS (t); ALTER TABLE u INHERIT t;
${CREATE} TABLE u« WHERE (id > 0)|», [[t]]`,
    'WHERE clauses for table "t"',
  ],
  [`${CREATE} TABLE root [[WHERE (id > 0)]]«| ${VIA_ROOT}»`, 'cannot use publication WHERE clause for relation "root"'],
  [`«CREATE PUBLICATION p; |»${ALTER} ADD TABLE root [[(id)]]`, 'cannot use column list for relation "public.root"'],
  [
    `${CREATE} TABLE «root|leaf» (id) ${VIA_ROOT}; ${ALTER} SET ([[publish_via_partition_root = off]])`,
    'cannot set parameter',
  ],
  [`${CREATE} TABLES IN SCHEMA a; ${ALTER} «ADD|SET» TABLE t [[(id)]]`, 'cannot use column list for relation'],
  [`${CREATE} TABLE t (id); ${ALTER} «ADD|SET» [[TABLES IN SCHEMA a]]`, 'cannot add schema to publication "p"'],
  [`${CREATE} TABLE «t|made_elsewhere» (id, [[x]])`, 'column "x" of relation "t" does not exist'],
  [`${CREATE} TABLE t (id, «[[ID]]|n»)`, 'duplicate column "id"'],
  [`${CREATE} TABLE t (id, «[[xmin]]|n»)`, 'cannot use system column "xmin"'],
  [`${CREATE} TABLE t (id, «[[v]]|n»)`, 'cannot use virtual generated column "v"'],
  [`${CREATE} «TABLE t|ALL TABLES»; ALTER TABLE t [[SET UNLOGGED]]`, 'to unlogged because it is part of a publication'],
  [`${CREATE} TABLE t (id); ALTER TABLE t [[DROP id«| CASCADE»]]`, 'cannot drop column id of table t because'],
  [
    `${CREATE} TABLE t WHERE («id|n» > 0); ALTER TABLE t RENAME id TO k; ALTER TABLE t [[ALTER k TYPE bigint]]`,
    'cannot alter type of a column',
  ],
  [
    `${CREATE} «TABLE t|ALL TABLES»; ALTER TABLE t [[ALTER v SET EXPRESSION AS (n)]]`,
    'SET EXPRESSION is not supported',
  ],
  [`${CREATE} TABLE t; «|DROP TABLE t; CREATE TABLE t (); »${ALTER} ADD TABLE [[t]]`, 'already member'],
  [`BEGIN; ${CREATE} TABLE t; «COMMIT|ROLLBACK»; CREATE PUBLICATION [[p]]`, 'already exists'],
]);

const { accepts, fixes } = ruleTester(invalidPublication, TABLES);

accepts('a name twice in one DROP', 'CREATE PUBLICATION p; DROP PUBLICATION p, p;');
accepts(
  'a column that a child defines itself',
  `CREATE TABLE u (n int) INHERITS (t); ${CREATE} TABLE u (n); ALTER TABLE t DROP n CASCADE; ${ALTER} DROP TABLE u;`,
);

fixes('names the table alone', `${ALTER} DROP TABLE old (id) WHERE (id > 0);`, `${ALTER} DROP TABLE old;`, {
  safety: 'unsafe',
});
fixes(
  'publishes through the root',
  `${CREATE} TABLE root WHERE (id > 0);`,
  `${CREATE} TABLE root WHERE (id > 0) WITH (publish_via_partition_root = true);`,
  { safety: 'unsafe' },
);
