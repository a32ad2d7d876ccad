import type { Rule } from '../rule';
import { refusalReports } from './refusals';

export const invalidReplicaIdentity: Rule = {
  id: 'invalid-replica-identity',
  severity: 'error',
  summary: 'An index cannot be the replica identity, or DDL is refused because it is.',
  page: {
    problem: `\`REPLICA IDENTITY USING INDEX\` takes only a unique index of that very table that is not partial, not deferrable and
has no expression, and whose key columns are all \`NOT NULL\`. A \`CHECK (c IS NOT NULL)\` does not count. While the index
is the identity, \`DROP NOT NULL\` on one of its columns is refused too.`,
    remedy:
      'Make the columns `NOT NULL`, or build an index that qualifies. With no such key, use `REPLICA IDENTITY FULL`.',
    example: {
      bad: `CREATE TABLE agents (email text);
CREATE UNIQUE INDEX agents_email ON agents (email);
ALTER TABLE agents REPLICA IDENTITY USING INDEX agents_email;`,
      good: `CREATE TABLE agents (email text NOT NULL);
CREATE UNIQUE INDEX agents_email ON agents (email);
ALTER TABLE agents REPLICA IDENTITY USING INDEX agents_email;`,
    },
    manual: 'sql-altertable.html',
  },
  check: (topology) => refusalReports(topology, 'replica-identity'),
};
