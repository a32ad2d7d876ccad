import type { Rule } from '../rule';
import { refusalReports } from './refusals';

export const subscriptionInTransaction: Rule = {
  id: 'subscription-in-transaction',
  severity: 'error',
  summary: 'A subscription command cannot run in a transaction block.',
  page: {
    problem: `What a command does on the publisher cannot be rolled back, so the server refuses it after \`BEGIN\`, in a \`DO\` block
or function, and in a migration that its tool wraps in a transaction. That holds for \`CREATE SUBSCRIPTION\` that creates
a slot, \`DROP SUBSCRIPTION\` that drops one, every refresh, \`SET (failover)\` and \`SET (two_phase = false)\`.`,
    remedy: `Run the command on its own; the finding names your tool's way to opt out of the transaction. Or take the part that
reaches the publisher out of it, with \`create_slot = false\` or \`refresh = false\`, and do that part separately.`,
    example: {
      bad: `BEGIN;
CREATE TABLE tickets (id bigint PRIMARY KEY);
CREATE SUBSCRIPTION desk CONNECTION 'host=db.internal dbname=app' PUBLICATION desk;
COMMIT;`,
      good: `BEGIN;
CREATE TABLE tickets (id bigint PRIMARY KEY);
COMMIT;
CREATE SUBSCRIPTION desk CONNECTION 'host=db.internal dbname=app' PUBLICATION desk;`,
    },
    manual: 'sql-createsubscription.html',
  },
  check: (topology) => refusalReports(topology, 'transaction'),
};
