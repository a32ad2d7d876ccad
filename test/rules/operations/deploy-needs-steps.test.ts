import { deployNeedsSteps } from '../../../server/src/rules/operations/deploy-needs-steps';
import { ruleTester } from '../../support/rule-tester';
import { migrations, ON_PUBLISHER, ON_SUBSCRIBER, SUBSCRIBE, twoFolders } from '../snippets';

const { reports, accepts } = ruleTester(deployNeedsSteps);
const TABLES = `CREATE TYPE mood AS ENUM ('ok');
CREATE TABLE t (id int PRIMARY KEY, a text NOT NULL, m mood); CREATE TABLE u (id int PRIMARY KEY);`;
const PUBLISHED = `${TABLES} CREATE PUBLICATION p FOR TABLE t;`;
const SUBSCRIBED = TABLES + SUBSCRIBE;
const ADD = 'ALTER TABLE t ADD b int;';
const REQUIRE = 'ALTER TABLE t ALTER b SET NOT NULL;';
const FILL = `${ADD} UPDATE t SET b = 0; ${REQUIRE}`;
const FILL_REPORTED = `${ADD} UPDATE t SET b = 0;
${REQUIRE}
--            ^^^^^^^^^^^^^^^^^^^^ the one that makes column b of t NOT NULL only afterwards`;
const after = (sql: string) => twoFolders([PUBLISHED, sql], [SUBSCRIBED]);

reports('a column that is added, filled and required', after(FILL_REPORTED));
reports('the same, as a note where no subscriber is in sight', migrations(PUBLISHED, FILL_REPORTED), {
  severity: 'info',
});
reports('the same, where the subscriber has its first half', twoFolders([PUBLISHED, FILL_REPORTED], [SUBSCRIBED, ADD]));
reports(
  'the same, where the subscriber has both halves in one file',
  twoFolders([PUBLISHED, FILL_REPORTED], [SUBSCRIBED, ADD + REQUIRE]),
);
reports(
  'a required column that is dropped',
  after(`
ALTER TABLE t DROP a;
--            ^^^^^^ lets column a of t be NULL before the publisher`),
);
reports(
  'a renamed label',
  after(`
ALTER TYPE mood RENAME VALUE 'ok' TO 'fine';
--         ^^^^ it renames 'ok' in a type that t uses`),
);
reports(
  'once for a file with several renames',
  after(`
ALTER TABLE t RENAME a TO b;
--                        ^ it renames column a of t
ALTER TABLE t RENAME TO v;`),
);
reports(
  'a new table with rows',
  after(`CREATE TABLE v (id int PRIMARY KEY);
INSERT INTO v VALUES (1);
--          ^ changes rows of v, which they must not repeat
ALTER PUBLICATION p ADD TABLE v;`),
);
reports(
  'the same rows in both folders, however they are spelled',
  twoFolders(
    [PUBLISHED, "INSERT INTO t VALUES (1, 'a'), (2, 'b');"],
    [
      SUBSCRIBED,
      `
  insert into public.t (id, a) values (2, 'b');
--^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ changes the same rows`,
    ],
  ),
);
reports(
  'a table that one history drops on the subscriber first',
  migrations(
    `${PUBLISHED}\n${ON_SUBSCRIBER}\n${SUBSCRIBED}`,
    `${ON_SUBSCRIBER}
DROP TABLE t;
${ON_PUBLISHER}
DROP TABLE t;
--         ^ drops t after subscriber has done so`,
  ),
);
reports(
  'a new filter, as a note',
  after(`
ALTER PUBLICATION p SET TABLE t WHERE (id > 0);
--                            ^ rows that subscribers already have will differ`),
  { severity: 'info' },
);

const replacing = (constraint: string, other: string) => {
  const tables = `${TABLES} ALTER TABLE t ADD CONSTRAINT c ${constraint};`;
  const change = `ALTER TABLE t DROP CONSTRAINT c;\nALTER TABLE t ADD CONSTRAINT c ${other}`;
  return twoFolders([`${tables} CREATE PUBLICATION p FOR TABLE t;`, change], [tables + SUBSCRIBE]);
};
reports(
  'a CHECK that takes other values',
  replacing(
    "CHECK (a IN ('x', 'y'))",
    "CHECK (a <> 'x');\n--            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ adds a CHECK",
  ),
);
accepts(
  'a dropped column whose CHECK lets NULL pass',
  twoFolders(
    [`${PUBLISHED} ALTER TABLE t ADD n int CHECK (n > 0);`, 'ALTER TABLE t DROP n;'],
    [`${SUBSCRIBED} ALTER TABLE t ADD n int CHECK (n > 0);`],
  ),
);
accepts('a looser CHECK', replacing("CHECK (a IN ('x', 'y'))", "CHECK (a IN ('x', 'y', 'z'));"));
accepts('a tighter CHECK', replacing('CHECK (id >= 0)', 'CHECK (id > 0);'));
accepts('a looser unique key', replacing('UNIQUE (a)', 'UNIQUE (a, m);'));
accepts('a tighter unique key', replacing('UNIQUE (a, m)', 'UNIQUE (a);'));
accepts('a change with a safe order', after(`${ADD} ALTER TYPE mood ADD VALUE 'bad';`));
accepts(
  'rows that only the publisher inserts',
  twoFolders([PUBLISHED, "INSERT INTO t VALUES (1, 'a');"], [SUBSCRIBED]),
);
accepts(
  "rows of the subscriber's own",
  twoFolders([PUBLISHED, "INSERT INTO t VALUES (1, 'a');"], [SUBSCRIBED, "INSERT INTO t VALUES (-1, 'a');"]),
);
accepts(
  'the same rows in a table that is not published',
  twoFolders([PUBLISHED, 'INSERT INTO u VALUES (1);'], [SUBSCRIBED, 'INSERT INTO u VALUES (1);']),
);
accepts('a subscriber that has the steps as migrations', twoFolders([PUBLISHED, FILL], [SUBSCRIBED, ADD, REQUIRE]));
accepts('a rename in a table that is not published', after('ALTER TABLE u RENAME id TO key;'));
accepts('a rename in an older migration', migrations(PUBLISHED, 'ALTER TABLE t RENAME a TO b;', 'SELECT 1;'));
accepts('a publication that is new itself', migrations(TABLES, `CREATE PUBLICATION p FOR TABLE t; ${FILL}`));
accepts('a connector', migrations(`${TABLES} CREATE PUBLICATION dbz_publication FOR TABLE t;`, FILL));
accepts('what deploy-diverges reports', after('ALTER TABLE t ADD b float DEFAULT random();'));
