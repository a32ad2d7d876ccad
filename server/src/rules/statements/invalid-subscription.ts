import type { Rule } from '../rule';
import { refusalReports } from './refusals';

export const invalidSubscription: Rule = {
  id: 'invalid-subscription',
  severity: 'error',
  summary: 'The server refuses a subscription command.',
  page: {
    problem: `The subscriber refuses this statement whatever the publisher holds. Among the causes:

- a name that is in use, or that the files have dropped or renamed;
- a publication named twice, added twice, or dropped when it is absent or the last;
- a refresh while the subscription is disabled, or with \`copy_data\` under two-phase;
- \`slot_name = NONE\`, \`failover\` or \`two_phase\` set while it is enabled;
- \`slot_name\` and \`two_phase = false\` set in one statement;
- a connection string that libpq cannot read;
- a subscription name that is no valid slot name, with no \`slot_name\` given.`,
    remedy: "The finding quotes the server's error and says which step has to come first.",
    example: {
      bad: `CREATE SUBSCRIPTION "desk-eu" CONNECTION 'host=db.internal dbname=app' PUBLICATION desk;`,
      good: `CREATE SUBSCRIPTION desk_eu CONNECTION 'host=db.internal dbname=app' PUBLICATION desk;`,
    },
    manual: 'sql-altersubscription.html',
  },
  check: (topology) => refusalReports(topology, 'subscription'),
};
