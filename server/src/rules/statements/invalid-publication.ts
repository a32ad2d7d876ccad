import type { Rule } from '../rule';
import { refusalReports } from './refusals';

export const invalidPublication: Rule = {
  id: 'invalid-publication',
  severity: 'error',
  summary: 'The server refuses a publication command, or DDL because of a publication.',
  page: {
    problem: `Given what the earlier statements have built, the server refuses this one. Among the causes:

- a name that is in use, or that the files have dropped or renamed;
- a view, sequence, foreign, unlogged or temporary table;
- adding a table that is listed already, or dropping one that is not;
- changing the tables of a \`FOR ALL TABLES\` publication, as a connector in the mode \`filtered\` would;
- a filter or column list on a partitioned table without \`publish_via_partition_root\`;
- a column list beside a schema, or with a column that is unknown or repeated;
- dropping or retyping a column that a filter or list uses, or making a listed table unlogged.

An object that the files never create may exist elsewhere, and is not reported. Nor is an error that a guard or an
\`EXCEPTION\` clause keeps away.`,
    remedy: `The finding quotes the server's error and points at the earlier statement behind it. To change one table's filter,
drop it from the publication and add it again in one transaction: \`SET TABLE\` would replace all the other tables too.`,
    example: {
      bad: `CREATE TABLE tickets (id bigint PRIMARY KEY);
CREATE PUBLICATION desk FOR TABLE tickets;
ALTER PUBLICATION desk ADD TABLE tickets WHERE (id > 5000);`,
      good: `CREATE TABLE tickets (id bigint PRIMARY KEY);
CREATE PUBLICATION desk FOR TABLE tickets;
BEGIN;
ALTER PUBLICATION desk DROP TABLE tickets;
ALTER PUBLICATION desk ADD TABLE tickets WHERE (id > 5000);
COMMIT;`,
    },
    manual: 'sql-alterpublication.html',
  },
  check: (topology) => refusalReports(topology, 'publication'),
};
