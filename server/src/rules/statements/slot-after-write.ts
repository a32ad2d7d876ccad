import type { Rule } from '../rule';
import { refusalReports } from './refusals';

export const slotAfterWrite: Rule = {
  id: 'slot-after-write',
  severity: 'error',
  summary: 'A logical slot is created in a transaction that has already written.',
  page: {
    problem: `A new slot waits for every transaction that has written to end, so it cannot be created from within one. DDL is a
write too. The transaction may be a \`BEGIN\` block, a \`DO\` block, or a migration that its tool wraps.`,
    remedy:
      'Commit the publication first, and create the slot in a transaction or a migration of its own. Keep that order: a slot must not be older than its publication.',
    example: {
      bad: `BEGIN;
CREATE PUBLICATION desk FOR TABLE tickets;
SELECT pg_create_logical_replication_slot('desk', 'pgoutput');
COMMIT;`,
      good: `CREATE PUBLICATION desk FOR TABLE tickets;
SELECT pg_create_logical_replication_slot('desk', 'pgoutput');`,
    },
    manual: 'functions-admin.html',
  },
  check: (topology) => refusalReports(topology, 'slot-after-write'),
};
