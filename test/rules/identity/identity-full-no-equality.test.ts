import { identityFullNoEquality } from '../../../server/src/rules/identity/identity-full-no-equality';
import { ruleTester } from '../../support/rule-tester';
import { ALL_VERSIONS, ON_SUBSCRIBER, SUBSCRIBE } from '../snippets';

const { reports, accepts, fixes } = ruleTester(
  identityFullNoEquality,
  `CREATE DOMAIN doc AS json; CREATE TYPE place AS (at point); CREATE TYPE mood AS ENUM ('ok');`,
);
const FULL = 'ALTER TABLE t REPLICA IDENTITY FULL; CREATE PUBLICATION p FOR TABLE t;';
const subscriberWith = (columns: string) => `${ON_SUBSCRIBER}\nCREATE TABLE t (${columns});\n${SUBSCRIBE}`;

for (const type of ['json', 'jsonpath', 'xml', 'box', 'circle', 'pg_snapshot', 'json[]', 'doc', 'doc[]', 'place']) {
  reports(
    type,
    `CREATE TABLE t (a int, v ${type}); CREATE INDEX ON t (a);
ALTER TABLE t REPLICA IDENTITY FULL;
--            ^^^^^^^^^^^^^^^^^^^^^ cannot be compared
CREATE PUBLICATION p FOR TABLE t;`,
    { severity: 'warning' },
  );
}
for (const type of ['jsonb', 'tsvector', 'daterange', 'money', 'citext', 'geometry', 'mood', 'other.json']) {
  accepts(type, `CREATE TABLE t (v ${type}); ${FULL}`);
}

reports(
  "the subscriber's type",
  `CREATE TABLE t (a int, v jsonb); ${FULL}
${ON_SUBSCRIBER}
CREATE TABLE t (a int, v json);
--                     ^ v (json) cannot be compared
${SUBSCRIBE}`,
  ALL_VERSIONS,
);

accepts("the publisher's type", `CREATE TABLE t (v json); ${FULL}\n${subscriberWith('v jsonb')}`);
accepts(
  'a key on the subscriber',
  `CREATE TABLE t (a int, v json); ${FULL}\n${subscriberWith('a int PRIMARY KEY, v json')}`,
);
accepts('a column that only the subscriber has', `CREATE TABLE t (a int); ${FULL}\n${subscriberWith('a int, v json')}`);

fixes(
  'with text and the index that it then needs',
  `CREATE TABLE t (a int, v json); ${FULL}\n${subscriberWith('a int, v json')}`,
  `CREATE TABLE t (a int, v json); ${FULL}
${ON_SUBSCRIBER}
CREATE TABLE t (a int, v json);
ALTER TABLE t ALTER COLUMN v TYPE text;
CREATE INDEX t_a_idx ON t (a);
${SUBSCRIBE}`,
);
