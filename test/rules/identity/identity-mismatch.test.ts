import { identityMismatch } from '../../../server/src/rules/identity/identity-mismatch';
import { ruleTester } from '../../support/rule-tester';
import { ALL_VERSIONS, ON_PUBLISHER, ON_SUBSCRIBER, SUBSCRIBE } from '../snippets';

const { reports, accepts, fixes } = ruleTester(identityMismatch);
const KEYED = `CREATE TABLE t (a int PRIMARY KEY, b int NOT NULL); CREATE PUBLICATION p FOR TABLE t;\n${ON_SUBSCRIBER}`;
const FULL = `CREATE TABLE t (a int NOT NULL); ALTER TABLE t REPLICA IDENTITY FULL; CREATE PUBLICATION p FOR TABLE t;\n${ON_SUBSCRIBER}`;

reports(
  'a plain unique index',
  `${KEYED}
CREATE TABLE t (a int NOT NULL UNIQUE, b int); ${SUBSCRIBE}
--           ^ has no primary key or identity index`,
  ALL_VERSIONS,
);
reports(
  'a wider key',
  `${KEYED}
CREATE TABLE t (a int, b int);
ALTER TABLE t ADD PRIMARY KEY (a, b); ${SUBSCRIBE}
--                ^^^^^^^^^^^^^^^^^^ its key there has column b`,
);
reports(
  'an identity index that outranks a fitting primary key',
  `${KEYED}
CREATE TABLE t (a int PRIMARY KEY, b int NOT NULL UNIQUE); ${SUBSCRIBE}
ALTER TABLE t REPLICA IDENTITY USING INDEX t_b_key;
--            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ column b`,
);
reports(
  'a key of its own under FULL',
  `${FULL}
CREATE TABLE t (a int);
ALTER TABLE t ADD COLUMN own serial PRIMARY KEY; ${SUBSCRIBE}
--                                  ^^^^^^^^^^^ column own`,
);
for (const [versions, outcome] of [
  [[14, 17], 'will stall'],
  [[18], 'will silently skip'],
] as const) {
  reports(
    `a deferrable key, which ${outcome}`,
    `${KEYED}
CREATE TABLE t (a int PRIMARY KEY DEFERRABLE, b int); ${SUBSCRIBE}
--           ^ ${outcome}`,
    { versions: [...versions] },
  );
}

accepts(
  'the primary key once the identity index is gone',
  `${KEYED}
CREATE TABLE t (a int PRIMARY KEY, b int NOT NULL); CREATE UNIQUE INDEX i ON t (b);
ALTER TABLE t REPLICA IDENTITY USING INDEX i; DROP INDEX i; ${SUBSCRIBE}`,
);
accepts('any key on sent columns under FULL', `${FULL}\nCREATE TABLE t (a int PRIMARY KEY); ${SUBSCRIBE}`);
accepts('a table whose keys are unknown', `${KEYED}\nALTER TABLE t ADD COLUMN c int; ${SUBSCRIBE}`);
accepts(
  "a publisher's table from elsewhere",
  `CREATE PUBLICATION p FOR TABLE t;\n${ON_SUBSCRIBER}\nCREATE TABLE t (a int); ${SUBSCRIBE}`,
);
accepts(
  'a publisher without any identity',
  `CREATE TABLE t (a int); CREATE PUBLICATION p FOR TABLE t;\n${ON_SUBSCRIBER}\nCREATE TABLE t (a int); ${SUBSCRIBE}`,
);
accepts(
  'inserts alone',
  `CREATE TABLE t (a int PRIMARY KEY); CREATE PUBLICATION p FOR TABLE t WITH (publish = 'insert');
${ON_SUBSCRIBER}\nCREATE TABLE t (a int); ${SUBSCRIBE}`,
);
accepts(
  'a key column renamed on one side, which is a missing column',
  `${KEYED}
CREATE TABLE t (a int PRIMARY KEY, b int); ${SUBSCRIBE}
${ON_PUBLISHER}
ALTER TABLE t RENAME a TO id;`,
);

fixes(
  'by choosing the unique index',
  `${KEYED}\nCREATE TABLE t (a int NOT NULL UNIQUE, b int);\n${SUBSCRIBE}`,
  `${KEYED}\nCREATE TABLE t (a int NOT NULL UNIQUE, b int);\nALTER TABLE t REPLICA IDENTITY USING INDEX t_a_key;\n${SUBSCRIBE}`,
);
