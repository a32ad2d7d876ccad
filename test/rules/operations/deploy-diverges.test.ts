import { deployDiverges } from '../../../server/src/rules/operations/deploy-diverges';
import { ruleTester } from '../../support/rule-tester';
import { migrations, SUBSCRIBE, twoFolders } from '../snippets';

const { reports, accepts, fixes } = ruleTester(deployDiverges);
const TABLES = 'CREATE TABLE t (id int PRIMARY KEY, n int); CREATE TABLE u (id int PRIMARY KEY);';
const PUBLISHED = `${TABLES} CREATE PUBLICATION p FOR TABLE t;`;
const sides = (publisher: string, ...subscriber: string[]) =>
  twoFolders([PUBLISHED, publisher], [TABLES + SUBSCRIBE, ...subscriber]);
const alter = (action: string) => `ALTER TABLE t ${action};`;
const reported = (action: string, words: string) =>
  `\n${alter(action)}\n--            ${'^'.repeat(action.length)} ${words}`;

const RANDOM = 'ADD k uuid DEFAULT gen_random_uuid()';
const CENTS = 'ALTER n TYPE bigint USING n * 100';

for (const action of [
  RANDOM,
  'ADD k serial',
  'ADD k int GENERATED ALWAYS AS IDENTITY',
  'ADD k date DEFAULT current_date',
])
  reports(action, sides(reported(action, 'gives each server values of its own'), alter(action)));
reports('a function of the user', sides(reported('ADD k text DEFAULT make_code()', 'values of its own')));
reports('a subscriber that is only assumed', migrations(PUBLISHED, reported(RANDOM, 'will differ in k')), {
  severity: 'warning',
});
reports('a random default on the subscriber alone', sides(alter('ADD k uuid'), reported(RANDOM, 'values of its own')));
reports('two constant defaults', sides(reported('ADD k int DEFAULT 1', 'a different default'), alter('ADD k int')));
reports('USING on the publisher alone', sides(reported(CENTS, 'only the publisher'), alter('ALTER n TYPE bigint')));
reports('USING on the subscriber alone', sides('SELECT 1;', reported(CENTS, 'only the subscriber')));
reports(
  'a random USING on each side',
  sides(reported('ALTER n TYPE float USING random()', 'values of its own'), alter('ALTER n TYPE float USING random()')),
);
reports(
  'an UPDATE that cannot find the rows by their new key',
  sides(
    `${reported(RANDOM, 'will differ')}\n${alter('DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (k)')} UPDATE t SET k = k;`,
    alter(`${RANDOM}, DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (k)`),
  ),
);

fixes(
  'sends the values',
  sides(alter(RANDOM), alter('ADD k uuid')),
  sides(`${alter(RANDOM)}\nUPDATE public.t SET k = k;`, alter('ADD k uuid')),
  { title: 'UPDATE' },
);

accepts(
  'one constant, spelled in two ways',
  sides(alter('ADD k numeric DEFAULT 0'), alter("ADD k numeric DEFAULT '0.0'")),
);
accepts('an immutable call', sides(alter("ADD k text DEFAULT lower('A')"), alter("ADD k text DEFAULT lower('A')")));
accepts('a default for later rows only', sides(alter('ADD k float') + alter('ALTER k SET DEFAULT random()')));
accepts('the same USING on each side', sides(alter(CENTS), alter(CENTS)));
accepts('a USING that only casts', sides(alter('ALTER n TYPE text USING n::text'), alter('ALTER n TYPE text')));
accepts('a table that is emptied first', sides(`TRUNCATE t; ${alter(RANDOM)}`));
accepts('a table that is not published', sides('ALTER TABLE u ADD k serial;'));
accepts('a table that is published afterwards', sides('ALTER TABLE u ADD k serial; ALTER PUBLICATION p ADD TABLE u;'));
accepts("a column of the subscriber's own", sides('SELECT 1;', alter('ADD seen timestamptz DEFAULT now()')));
accepts('a column outside the list', migrations(`${TABLES} CREATE PUBLICATION p FOR TABLE t (id);`, alter(RANDOM)));
accepts('an older migration', migrations(PUBLISHED, alter(RANDOM), 'SELECT 1;'));
accepts(
  'a script that subscribes afterwards',
  `${PUBLISHED} ${alter(RANDOM)}\n-- replint-node subscriber\n${TABLES} ${alter(RANDOM)} ${SUBSCRIBE}`,
);
accepts(
  'the file that set the subscriber up',
  twoFolders([PUBLISHED, alter(RANDOM), 'SELECT 1;'], [TABLES + alter(RANDOM) + SUBSCRIBE]),
);
