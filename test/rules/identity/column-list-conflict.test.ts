import { columnListConflict } from '../../../server/src/rules/identity/column-list-conflict';
import { ruleTester } from '../../support/rule-tester';
import { ON_PUBLISHER, ON_SUBSCRIBER } from '../snippets';

const { reports, accepts, fixes } = ruleTester(
  columnListConflict,
  'CREATE TABLE t (id int PRIMARY KEY, a text, b text);',
);
const BOTH = `${ON_SUBSCRIBER}\nCREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION p, q;`;

reports(
  'two lists',
  `CREATE PUBLICATION p FOR TABLE t (id, a);
CREATE PUBLICATION q FOR TABLE t (id, b);
--                               ^^^^^^^ cannot be created or refreshed
${BOTH}`,
  { versions: [15, 18] },
);
reports(
  'a list against ALL TABLES',
  `CREATE PUBLICATION p FOR ALL TABLES;
CREATE PUBLICATION q FOR TABLE t (id, b) WITH (publish = 'insert');
--                               ^^^^^^^ with column a from publication p
${BOTH}`,
);
reports(
  'a new column that a complete list lacks',
  `CREATE PUBLICATION p FOR TABLE t;
CREATE PUBLICATION q FOR TABLE t (id, a, b);
${BOTH}
${ON_PUBLISHER}
ALTER TABLE t ADD COLUMN c int;
--                       ^ will stall`,
);
reports(
  'generated columns in one publication only',
  `ALTER TABLE t ADD COLUMN g int GENERATED ALWAYS AS (1) STORED;
CREATE PUBLICATION p FOR TABLE t;
CREATE PUBLICATION q FOR TABLE t WITH (publish_generated_columns = stored);
--                             ^ column g
${BOTH}`,
);

accepts(
  'another order',
  `CREATE PUBLICATION p FOR TABLE t (id, a); CREATE PUBLICATION q FOR TABLE t (a, id);\n${BOTH}`,
);
accepts(
  'a complete list against none',
  `CREATE PUBLICATION p FOR TABLE t; CREATE PUBLICATION q FOR TABLE t (id, a, b);\n${BOTH}`,
);
accepts(
  'no subscription to both',
  'CREATE PUBLICATION p FOR TABLE t (id, a); CREATE PUBLICATION q FOR TABLE t (id, b);',
);
accepts(
  'a list that may be complete',
  `CREATE PUBLICATION p FOR TABLE u; CREATE PUBLICATION q FOR TABLE u (id);\n${BOTH}`,
);

fixes(
  'with the same list',
  `CREATE PUBLICATION p FOR TABLE t (id, a); CREATE PUBLICATION q FOR TABLE t (id);\n${BOTH}`,
  `CREATE PUBLICATION p FOR TABLE t (id, a); CREATE PUBLICATION q FOR TABLE t (id, a);\n${BOTH}`,
);
