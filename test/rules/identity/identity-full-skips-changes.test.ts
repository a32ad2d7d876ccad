import { identityFullSkipsChanges } from '../../../server/src/rules/identity/identity-full-skips-changes';
import { ruleTester } from '../../support/rule-tester';
import { ALL_VERSIONS, ON_SUBSCRIBER, SUBSCRIBE } from '../snippets';

const { reports, accepts } = ruleTester(
  identityFullSkipsChanges,
  `CREATE TABLE t (a int PRIMARY KEY, b int);
ALTER TABLE t REPLICA IDENTITY FULL;
CREATE PUBLICATION p FOR TABLE t;
${ON_SUBSCRIBER}
CREATE DOMAIN stamp AS date DEFAULT now();`,
);

for (const definition of ['int DEFAULT 0', 'serial', 'int GENERATED ALWAYS AS IDENTITY', 'stamp']) {
  reports(
    definition,
    `
CREATE TABLE t (a int, b int, own ${definition}); CREATE INDEX ON t (a); ${SUBSCRIBE}
--                            ^^^ it fills column own`,
    ALL_VERSIONS,
  );
}
for (const definition of ['int', 'int DEFAULT NULL', 'int GENERATED ALWAYS AS (a + 1) STORED']) {
  accepts(definition, `CREATE TABLE t (a int, b int, own ${definition}); ${SUBSCRIBE}`);
}
accepts('a key', `CREATE TABLE t (a int PRIMARY KEY, b int, own int DEFAULT 0); ${SUBSCRIBE}`);
accepts('a default on a column that is sent', `CREATE TABLE t (a int, b int DEFAULT 0); ${SUBSCRIBE}`);
