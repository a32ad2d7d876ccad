import type { Rule } from '../rule';
import { refusalsOf, toReport } from './refusals';
import { syntaxAdvice } from './syntax-advice';

export const syntaxError: Rule = {
  id: 'syntax-error',
  severity: 'error',
  summary: 'A replication statement does not parse.',
  page: {
    problem: `No release from 14 to 18 parses this statement about a publication, a subscription or a replica identity.
The usual causes are forms that other commands have and these lack: \`IF NOT EXISTS\`, \`DROP TABLE IF EXISTS\` inside
\`ALTER PUBLICATION\`, a row filter without parentheses, and \`ALL TABLES IN SCHEMA\`.

Other SQL is never reported, nor a statement whose placeholders keep it from parsing, nor anything on a node newer than 18.`,
    remedy: `Correct the statement. To create a publication only where it is missing, test \`pg_publication\` in a \`DO\` block.
\`DROP PUBLICATION IF EXISTS\` followed by \`CREATE\` is no substitute: it forgets the tables and can stall the slots.`,
    example: {
      bad: `CREATE TABLE tickets (id bigint PRIMARY KEY);
CREATE PUBLICATION recent FOR TABLE tickets WHERE id > 5000;`,
      good: `CREATE TABLE tickets (id bigint PRIMARY KEY);
CREATE PUBLICATION recent FOR TABLE tickets WHERE (id > 5000);`,
    },
    manual: 'sql-createpublication.html',
  },
  check: (topology) =>
    refusalsOf(topology, 'syntax').map((refusal) => {
      const version = topology.deployment.catalogs.get(refusal.site.execution.node)?.version;
      return toReport({ ...refusal, ...syntaxAdvice(refusal, version) });
    }),
};
