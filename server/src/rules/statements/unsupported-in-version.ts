import type { Rule } from '../rule';
import { refusalReports } from './refusals';

export const unsupportedInVersion: Rule = {
  id: 'unsupported-in-version',
  severity: 'error',
  summary: "Syntax or an option is newer than the node's version.",
  page: {
    problem: `A later release accepts this statement, but the version that the node is reviewed as refuses it.

| from | what |
| --- | --- |
| 15 | row filters, column lists, \`TABLES IN SCHEMA\`, a second \`TABLE\` in a list, \`two_phase\`, \`disable_on_error\`, \`SKIP\` |
| 16 | \`origin\`, \`streaming = parallel\`, \`password_required\`, \`run_as_owner\` |
| 17 | \`failover\` |
| 18 | \`publish_generated_columns\`, a stored generated column in a list, \`SET (two_phase)\` |`,
    remedy: `Do without the feature until the server is upgraded. If the server is newer than Replint assumes, say so with
\`pgVersion\` in replint.json, \`--pg-version\`, or \`-- replint-node NAME VERSION\`.`,
    example: {
      version: 14,
      bad: `CREATE TABLE tickets (id bigint PRIMARY KEY);
CREATE PUBLICATION recent FOR TABLE tickets WHERE (id > 5000);`,
      good: `CREATE TABLE tickets (id bigint PRIMARY KEY);
CREATE PUBLICATION recent FOR TABLE tickets;`,
    },
    manual: 'logical-replication.html',
  },
  check: (topology) => refusalReports(topology, 'version'),
};
