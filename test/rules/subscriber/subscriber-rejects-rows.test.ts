import { subscriberRejectsRows } from '../../../server/src/rules/subscriber/subscriber-rejects-rows';
import { ruleTester } from '../../support/rule-tester';
import { ALL_VERSIONS, ON_PUBLISHER, ON_SUBSCRIBER, SUBSCRIBE, twoFolders } from '../snippets';

const { reports, accepts } = ruleTester(subscriberRejectsRows);
const BINARY = "CREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION p WITH (binary);";
const publisherWith = (column: string, clause = '') =>
  `CREATE TABLE t (id int PRIMARY KEY, ${column}); CREATE PUBLICATION p FOR TABLE t ${clause};\n${ON_SUBSCRIBER}`;
const both = (sent: string, own: string, subscribe = SUBSCRIBE) =>
  `${publisherWith(`c ${sent}`)}\nCREATE TABLE t (id int PRIMARY KEY, c ${own}); ${subscribe}`;

for (const [sent, own, words] of [
  ['int', 'int NOT NULL DEFAULT 0', 'at the first NULL'],
  ['bigint', 'int', 'is integer on the subscriber and bigint on the publisher'],
  ['int[]', 'smallint[]', 'does not fit'],
  ['varchar(20)', 'varchar(10) NOT NULL', 'varchar(10)'],
  ['text', 'char(2)', 'does not fit'],
  ['bigint CHECK (c > 0)', 'int', 'does not fit'],
]) {
  reports(
    `${sent} into ${own}`,
    `${publisherWith(`c ${sent}`)}
CREATE TABLE t (id int PRIMARY KEY, c ${own}); ${SUBSCRIBE}
--                                  ^ ${words}`,
  );
}
reports(
  'a NOT NULL column outside the list',
  `${publisherWith('c int NOT NULL', '(id)')}
CREATE TABLE t (id int PRIMARY KEY, c int NOT NULL); ${SUBSCRIBE}
--                                  ^ is not sent`,
);
reports(
  'a wider type under binary',
  `${both('int', 'bigint')}
ALTER SUBSCRIPTION s SET (binary = true);
--                        ^^^^^^^^^^^^^ needs equal types`,
  ALL_VERSIONS,
);
reports(
  'the migration that widens the publisher',
  twoFolders(
    [
      'CREATE TABLE t (id int PRIMARY KEY); CREATE PUBLICATION p FOR TABLE t;',
      `
ALTER TABLE t ALTER id TYPE bigint;
--                  ^^ does not fit`,
    ],
    [`CREATE TABLE t (id int PRIMARY KEY); ${SUBSCRIBE}`],
  ),
);

for (const [sent, own] of [
  ['int NOT NULL', 'bigint NOT NULL'],
  ['bigserial', 'int8 NOT NULL'],
  ['varchar(10)', 'text'],
  ['numeric', 'int'],
  ['bigint CHECK (c BETWEEN 1 AND 5)', 'smallint'],
  ['text CHECK (length(c) <= 5)', 'varchar(5)'],
  ['int CHECK (c IS NOT NULL)', 'int NOT NULL'],
  ['domain_from_elsewhere', 'int NOT NULL'],
] as const) {
  accepts(`${sent} into ${own}`, both(sent, own));
}
for (const own of [
  'int NOT NULL DEFAULT 0',
  'serial',
  'int GENERATED ALWAYS AS IDENTITY',
  'int NOT NULL GENERATED ALWAYS AS (1) STORED',
]) {
  accepts(`an own column ${own}`, both('int', `int, own ${own}`));
}
accepts('text and varchar under binary', both('varchar(5)', 'text', BINARY));
accepts('aliases under binary', both('bigserial', 'int8', BINARY));
accepts(
  'a filter that keeps NULL back',
  `${publisherWith('c int', "WHERE (c = 1) WITH (publish = 'insert')")}
CREATE TABLE t (id int PRIMARY KEY, c int NOT NULL); ${SUBSCRIBE}`,
);
accepts(
  "a publisher's table from elsewhere",
  `CREATE PUBLICATION p FOR TABLE t;\n${ON_SUBSCRIBER}\nCREATE TABLE t (c int NOT NULL); ${SUBSCRIBE}`,
);
accepts(
  'a column renamed on one side',
  `${both('int NOT NULL', 'int NOT NULL')}\n${ON_PUBLISHER}\nALTER TABLE t RENAME c TO d;`,
);
