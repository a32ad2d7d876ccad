import { columnListMissingIdentity } from '../../../server/src/rules/identity/column-list-missing-identity';
import { ruleTester } from '../../support/rule-tester';

const { reports, accepts, fixes } = ruleTester(
  columnListMissingIdentity,
  'CREATE TABLE t (id int PRIMARY KEY, a text, b text);',
);
const STORED = 'ALTER TABLE t ADD COLUMN g int GENERATED ALWAYS AS (id * 2) STORED;';
const FULL = 'ALTER TABLE t REPLICA IDENTITY FULL;';

reports(
  'a list without the key',
  `
CREATE PUBLICATION p FOR TABLE t (a);
--                               ^^^ does not send column id`,
  { versions: [15, 16, 17, 18] },
);
reports(
  'a complete list under FULL',
  `${FULL}
CREATE PUBLICATION p FOR TABLE t (id, a, b);
--                               ^^^^^^^^^^ may not give it any column list`,
  { versions: [15, 18] },
);
reports(
  'a stored column under FULL on 18',
  `${FULL} CREATE PUBLICATION p FOR TABLE t;
ALTER TABLE t ADD COLUMN g int GENERATED ALWAYS AS (id * 2) STORED;
--                       ^ generated column g`,
);
reports(
  'a virtual column, whatever the option',
  `${FULL} ALTER TABLE t ADD COLUMN g int GENERATED ALWAYS AS (id * 2);
CREATE PUBLICATION p FOR TABLE t WITH (publish_generated_columns = stored);
--                             ^ generated column g`,
);

accepts('the key in any order', 'CREATE PUBLICATION p FOR TABLE t (b, id);');
accepts('inserts alone', "CREATE PUBLICATION p FOR TABLE t (a) WITH (publish = 'insert');");
accepts('a table from elsewhere', 'CREATE PUBLICATION p FOR TABLE elsewhere (a);');
accepts('a generated column before 18', `${FULL} ${STORED} CREATE PUBLICATION p FOR TABLE t;`, { versions: [14, 17] });
accepts('a generated column outside the key', `${STORED} CREATE PUBLICATION p FOR TABLE t;`);
accepts(
  'a stored column that is published',
  `${FULL} ${STORED} CREATE PUBLICATION p FOR TABLE t WITH (publish_generated_columns = stored);`,
);

fixes(
  'the only table with SET TABLE',
  'CREATE PUBLICATION p FOR TABLE t (a) WHERE (id > 0);',
  'CREATE PUBLICATION p FOR TABLE t (a, id) WHERE (id > 0);',
  { migration: ['publisher: ALTER PUBLICATION p SET TABLE t (a, id) WHERE (id > 0);'] },
);
fixes(
  'one table among unknown others, after a rename',
  `ALTER PUBLICATION p ADD TABLE t (a) WHERE (t.id > 0 /* live */);
ALTER TABLE t RENAME COLUMN id TO "Key";`,
  `ALTER PUBLICATION p ADD TABLE t (a) WHERE (t.id > 0 /* live */);
ALTER TABLE t RENAME COLUMN id TO "Key";
DO $$ BEGIN
  ALTER PUBLICATION p DROP TABLE t;
  ALTER PUBLICATION p ADD TABLE t (a, "Key") WHERE ("Key" > 0 /* live */);
END $$;`,
);
fixes(
  'by removing the list under FULL',
  `${FULL} CREATE PUBLICATION p FOR TABLE t (id, a);`,
  `${FULL} CREATE PUBLICATION p FOR TABLE t;`,
  { title: 'Remove the column list' },
);
fixes(
  'with the option',
  `${FULL} ${STORED} CREATE PUBLICATION p FOR TABLE t;`,
  `${FULL} ${STORED} CREATE PUBLICATION p FOR TABLE t WITH (publish_generated_columns = stored);`,
);
