import { quoteLiteral, quoteName } from '../../postgres/quote';
import { ownSlots, type ServerRule, sqlFix } from './server-rule';

export const slotMissing: ServerRule = {
  id: 'slot-missing',
  severity: 'warning',
  summary: 'An enabled subscription names a slot that the publisher does not have.',
  page: {
    problem: `The slot was dropped, did not survive a failover or a restore, or was never made after \`connect = false\`
or \`create_slot = false\`. The subscription's worker fails with \`replication slot "..." does not exist\` every few
seconds, and the publisher keeps no changes for it.

This needs both sides. It is a warning because Replint never reads a connection string: it takes a subscription that is
not receiving to belong to the audited publisher when that has its publications.`,
    remedy: `If the subscription has never run, create the slot. If it has, changes have been lost: drop it (after
\`DISABLE\` and \`SET (slot_name = NONE)\`), empty its tables and create it again.`,
    manual: 'logical-replication-subscription.html',
  },

  *check(server) {
    const slots = new Set(ownSlots(server).map(({ name }) => name));
    for (const { name, enabled, slot } of server.readers) {
      if (!enabled || slot === null || slots.has(slot)) continue;
      yield {
        subject: { kind: 'slot', name: slot },
        message: `Subscription ${quoteName(name)} reads slot ${quoteName(slot)}, which the publisher does not have, so it receives nothing.`,
        help: 'Create the slot. Changes made before then are not sent, so copy the tables again if there were any.',
        fixes: () => [
          sqlFix('Create the slot, which sends changes from now on', [
            server.node,
            `SELECT pg_create_logical_replication_slot(${quoteLiteral(slot)}, 'pgoutput');`,
          ]),
        ],
      };
    }
  },
};
