import { originLoop } from '../../../server/src/rules/subscriber/origin-loop';
import { ruleTester } from '../../support/rule-tester';
import { ALL_VERSIONS } from '../snippets';

const { reports, accepts, fixes } = ruleTester(originLoop);
const node = (name: string, clause = '', table = 't') =>
  `-- replint-node ${name}\nCREATE TABLE t (id int PRIMARY KEY); CREATE TABLE u (id int PRIMARY KEY);
CREATE PUBLICATION p FOR TABLE ${table} ${clause};\n`;
const reads = (reader: string, source: string, options = '') =>
  `-- replint-node ${reader}\nCREATE SUBSCRIPTION s CONNECTION 'host=${source}' PUBLICATION p${options && ` WITH (${options})`};\n`;
const aReads = (source: string, words: string) => `-- replint-node a
CREATE SUBSCRIPTION s CONNECTION 'host=${source}' PUBLICATION p;
--                  ^ ${words}`;
const NONE = 'origin = none';
const NO_TRUNCATE = "WITH (publish = 'insert, update, delete')";

reports('a pair', node('a') + node('b') + reads('b', 'a') + aReads('b', 'comes back as a duplicate'), ALL_VERSIONS);
reports('none on one side only', node('a') + node('b') + reads('b', 'a', NONE) + aReads('b', 'Nodes a and b send t'));
reports(
  'a ring with one none',
  node('a') + node('b') + node('c') + reads('b', 'a') + reads('c', 'b', NONE) + aReads('c', 'a, b and c'),
);
reports(
  'TRUNCATE past disjoint filters',
  node('a', 'WHERE (id < 0)') + node('b', 'WHERE (id >= 0)') + reads('b', 'a') + aReads('b', 'each TRUNCATE'),
);
reports(
  'filters that share a row',
  node('a', `WHERE (id <= 0) ${NO_TRUNCATE}`) +
    node('b', `WHERE (id >= 0) ${NO_TRUNCATE}`) +
    reads('b', 'a') +
    aReads('b', 'duplicate'),
);

accepts(
  'a ring with two',
  node('a') + node('b') + node('c') + reads('b', 'a', NONE) + reads('c', 'b', NONE) + reads('a', 'c'),
);
accepts('a cascade', node('a') + node('b') + node('c') + reads('b', 'a') + reads('c', 'b'));
accepts('different tables', node('a') + node('b', '', 'u') + reads('b', 'a') + reads('a', 'b'));
accepts('a way back that is disabled', node('a') + node('b') + reads('b', 'a') + reads('a', 'b', 'enabled = false'));
accepts('a subscription beside its own publication', node('a') + reads('a', 'a'));

fixes(
  'both sides',
  node('a') + node('b') + reads('b', 'a') + reads('a', 'b', 'copy_data = false'),
  node('a') + node('b') + reads('b', 'a', NONE) + reads('a', 'b', `copy_data = false, ${NONE}`),
);
