import { consumerContractChange } from '../../../server/src/rules/operations/consumer-contract-change';
import { ruleTester } from '../../support/rule-tester';
import { migrations } from '../snippets';

const { reports, accepts } = ruleTester(consumerContractChange);
const TABLES = `CREATE TYPE mood AS ENUM ('ok');
CREATE TABLE t (id int PRIMARY KEY, a int, b int, c int, m mood); CREATE TABLE u (id int PRIMARY KEY, a int);
CREATE TABLE v (id int PRIMARY KEY); CREATE TABLE other (id int PRIMARY KEY);`;
const after = (sql: string, publication = 'dbz_publication') =>
  migrations(`${TABLES} CREATE PUBLICATION ${publication} FOR TABLE t, u (id), v;`, sql);

reports(
  'each change to a column',
  after(`
ALTER TABLE t RENAME a TO first;
--                   ^ renames column a of t, which the consumer of publication dbz_publication receives
ALTER TABLE t DROP b;
--                 ^ drops column b of t
ALTER TABLE t ALTER c TYPE bigint;
--                  ^ converts column c of t to bigint
ALTER TYPE mood RENAME VALUE 'ok' TO 'fine';
--         ^^^^ renames 'ok', a value of column m of t`),
);
reports(
  'each change to a table',
  after(`
ALTER TABLE t RENAME TO w;
--          ^ renames t
ALTER PUBLICATION dbz_publication DROP TABLE u;
--                                           ^ stops publishing u
DROP TABLE v;
--         ^ drops v`),
);

accepts('what is only added', after("ALTER TABLE t ADD d int; ALTER TYPE mood ADD VALUE 'bad'; ALTER TABLE t DROP d;"));
accepts('what is not sent', after('ALTER TABLE u DROP a; DROP TABLE other;'));
accepts(
  'a table that is listed again',
  after('ALTER PUBLICATION dbz_publication DROP TABLE v; ALTER PUBLICATION dbz_publication ADD TABLE v;'),
);
accepts('a publication for PostgreSQL', after('ALTER TABLE t DROP b;', 'feed'));
accepts('an older migration', { ...after('ALTER TABLE t DROP b;'), '/project/migrations/003_step.sql': 'SELECT 1;' });
