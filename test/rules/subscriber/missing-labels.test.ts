import { subscriberRejectsRows } from '../../../server/src/rules/subscriber/subscriber-rejects-rows';
import { ruleTester } from '../../support/rule-tester';
import { ALL_VERSIONS, ON_PUBLISHER, ON_SUBSCRIBER, SUBSCRIBE, twoFolders } from '../snippets';

const { reports, accepts, fixes } = ruleTester(subscriberRejectsRows);
const ENUM = `CREATE TYPE phase AS ENUM ('open', 'shut');`;
const TABLES = `${ENUM} CREATE TABLE t (id int PRIMARY KEY, now phase, past phase[]);`;
const PUBLISH = 'CREATE PUBLICATION p FOR TABLE t;';
const both = (publish = PUBLISH, own = TABLES) => `${TABLES} ${publish}\n${ON_SUBSCRIBER}\n${own} ${SUBSCRIBE}`;
const ADD = `ALTER TYPE phase ADD VALUE 'ajar';`;
const RENAME = `ALTER TYPE phase RENAME VALUE 'shut' TO 'closed';`;

reports(
  'a label that the publisher alone gains, once for all columns',
  `${both()}\n${ON_PUBLISHER}\n${ADD}
--         ^^^^^ t.now lacks label 'ajar'`,
  ALL_VERSIONS,
);
reports(
  'a label that the subscriber renames',
  `${both()}\n${RENAME}
--         ^^^^^ lacks label 'shut'`,
);
reports(
  "a label that the subscriber's folder forgets",
  twoFolders([`${TABLES} ${PUBLISH}`, `${ADD}\n--         ^^^^^ lacks label 'ajar'`], [`${TABLES} ${SUBSCRIBE}`]),
);
reports(
  'an enum of another name, under a domain',
  `${TABLES} ${PUBLISH}\n${ON_SUBSCRIBER}
CREATE TYPE stage AS ENUM ('open');
--          ^^^^^ lacks label 'shut'
CREATE DOMAIN state AS stage; CREATE TABLE t (id int PRIMARY KEY, now state, past text[]); ${SUBSCRIBE}`,
);

accepts('a label on both sides', `${both()} ${ADD}\n${ON_PUBLISHER}\n${ADD}`);
accepts('a label on the subscriber alone', `${both()} ${ADD}`);
accepts('labels in another order', both(PUBLISH, TABLES.replace(`'open', 'shut'`, `'shut', 'open'`)));
accepts(
  'text on the subscriber',
  `${both(PUBLISH, 'CREATE TABLE t (id int PRIMARY KEY, now text, past text[]);')}\n${ON_PUBLISHER}\n${ADD}`,
);
accepts('a type that is made elsewhere', `${both(PUBLISH, TABLES.replace(ENUM, ''))}\n${ON_PUBLISHER}\n${ADD}`);
accepts('columns that are not sent', `${both('CREATE PUBLICATION p FOR TABLE t (id);')}\n${ON_PUBLISHER}\n${ADD}`);
accepts(
  'no rows are sent',
  `${both(`CREATE PUBLICATION p FOR TABLE t WITH (publish = 'truncate');`)}\n${ON_PUBLISHER}\n${ADD}`,
);
accepts(
  'a CHECK that keeps the label out',
  `${both()}\n${ON_PUBLISHER}\n${ADD} ALTER TABLE t ADD CHECK (now IN ('open', 'shut')), DROP past;`,
);
accepts(
  'labels that a loop over a query adds',
  `${both()}
DO $$ DECLARE r record; BEGIN FOR r IN SELECT label FROM wanted LOOP
  EXECUTE format('ALTER TYPE phase ADD VALUE %L', r.label);
END LOOP; END $$;\n${ON_PUBLISHER}\n${ADD}`,
);

const withFolders = (change: string, mend = '') =>
  twoFolders([`${TABLES} ${PUBLISH}`, change], [`${TABLES}${mend}\n${SUBSCRIBE}`]);
fixes(
  'by adding the label in its place',
  withFolders(ADD),
  withFolders(ADD, `\nALTER TYPE phase ADD VALUE 'ajar' AFTER 'shut';`),
);
fixes('a rename with the same rename', withFolders(RENAME), withFolders(RENAME, `\n${RENAME}`));
