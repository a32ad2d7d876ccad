import { expect, test } from 'vitest';
import { reviewText } from '../../../server/src/review/workspace';
import { subscriberMissingColumn } from '../../../server/src/rules/subscriber/subscriber-missing-column';
import { ruleTester } from '../../support/rule-tester';
import { ALL_VERSIONS, ON_PUBLISHER, ON_SUBSCRIBER, SUBSCRIBE } from '../snippets';

const { reports, accepts, fixes } = ruleTester(subscriberMissingColumn);
const TABLE = 'CREATE TABLE t (id int PRIMARY KEY, a text NOT NULL);';
const SUBSCRIBER = `${ON_SUBSCRIBER}\n${TABLE}\n${SUBSCRIBE}`;
const BOTH = `${TABLE} CREATE PUBLICATION p FOR TABLE t;\n${SUBSCRIBER}`;
const STORED = 'ALTER TABLE t ADD COLUMN g int GENERATED ALWAYS AS (id) STORED;';

reports(
  'a new column',
  `${BOTH}\n${ON_PUBLISHER}
ALTER TABLE t ADD COLUMN b int, ADD COLUMN c numeric(8, 2)[];
--                       ^ sends columns b and c, which the subscriber lacks`,
  ALL_VERSIONS,
);
reports(
  'a drop on the subscriber',
  `${BOTH}
ALTER TABLE t DROP COLUMN a;
--            ^^^^^^^^^^^^^ column a`,
);
reports(
  'a name in another case',
  `${TABLE} CREATE PUBLICATION p FOR TABLE t;\n${ON_SUBSCRIBER}
CREATE TABLE t (id int PRIMARY KEY, "A" text); ${SUBSCRIBE}
--           ^ column a`,
);
reports(
  'a column that the subscriber generates',
  `${TABLE} ${STORED}
CREATE PUBLICATION p FOR TABLE t WITH (publish_generated_columns = stored);\n${SUBSCRIBER}
ALTER TABLE t ADD COLUMN g int GENERATED ALWAYS AS (id) STORED;
--                       ^ which the subscriber generates`,
);

accepts(
  'a column outside the list',
  `${TABLE} CREATE PUBLICATION p FOR TABLE t (id, a); ALTER TABLE t ADD b int;\n${SUBSCRIBER}`,
);
accepts('a generated column that is not sent', `${BOTH}\n${ON_PUBLISHER}\n${STORED}`, ALL_VERSIONS);
accepts(
  'a table whose columns are unknown',
  `${TABLE} CREATE PUBLICATION p FOR TABLE t;\n${ON_SUBSCRIBER}\nALTER TABLE t ADD b int; ${SUBSCRIBE}`,
);

fixes(
  'a rename with the same rename',
  `${BOTH}\n${ON_PUBLISHER}\nALTER TABLE t RENAME a TO b;`,
  `${TABLE} CREATE PUBLICATION p FOR TABLE t;\n${ON_SUBSCRIBER}\n${TABLE}
ALTER TABLE t RENAME COLUMN a TO b;\n${SUBSCRIBE}\n${ON_PUBLISHER}\nALTER TABLE t RENAME a TO b;`,
);

test('after a rename the advice is to rename, not to add a column', () => {
  const [finding] = reviewText(`${BOTH}\n${ON_PUBLISHER}\nALTER TABLE t RENAME a TO b;`).findings;
  expect(finding.help).toContain('Rename a to b on the subscriber');
  expect(finding.fixes().map(({ title }) => title)).toEqual(['Rename a to b in t on subscriber']);
});

const SNAPSHOT = `CREATE TABLE t (id int PRIMARY KEY, b text NOT NULL); CREATE PUBLICATION p FOR TABLE t;
${ON_SUBSCRIBER}\n-- replint-snapshot\n${TABLE}`;
fixes(
  'what looks like a rename in a snapshot',
  `${SNAPSHOT}\n${SUBSCRIBE}`,
  `${SNAPSHOT}\nALTER TABLE t RENAME COLUMN a TO b;\n${SUBSCRIBE}`,
);
