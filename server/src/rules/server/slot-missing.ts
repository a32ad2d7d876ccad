import { copyFirstTime } from '../../changes/remedies/copy-again';
import { createSlot, createSlotSql } from '../../changes/remedies/slots';
import { lossyStep } from '../../changes/step';
import { quoteName } from '../../postgres/quote';
import { copyAgainFix } from './copy-again-fix';
import { type LiveServer, ownSlots, type PairReport, type PairRule, type Reader, stepsFix } from './pair-rule';

export const slotMissing: PairRule = {
  id: 'slot-missing',
  severity: 'warning',
  summary: 'An enabled subscription names a slot that the publisher does not have.',
  page: {
    problem: `The slot was dropped, did not survive a failover or a restore, or was never made after \`connect = false\`
or \`create_slot = false\`. The subscription's worker fails with \`replication slot "..." does not exist\` every few
seconds, and the publisher keeps no changes for it.

This needs both sides. It is a warning because Replint never reads a connection string: it takes a subscription that is
not receiving to belong to the audited publisher when that has its publications.`,
    remedy: `If the subscription has never run, create the slot and refresh. If it has, the changes since the slot went are
lost, so copy its tables again. A new slot alone is enough only where nothing was written in between. The new slot needs
the subscription's \`failover\` and \`two_phase\`, and the steps keep both.`,
    manual: 'logical-replication-subscription.html',
  },

  *check({ servers }) {
    for (const server of servers.filter(({ facts }) => facts.slots)) {
      const slots = new Set(ownSlots(server).map(({ name }) => name));
      for (const reader of server.readers) {
        const { name, enabled, slot } = reader;
        if (!enabled || slot === null || slots.has(slot)) continue;
        yield {
          side: server.role,
          object: { kind: 'slot', name: slot },
          message: `Subscription ${quoteName(name)} reads slot ${quoteName(slot)}, which the publisher does not have, so it receives nothing.`,
          ...(reader.tables.length === 0 ? firstStart(server, reader, slot) : newStart(server, reader, slot)),
        };
      }
    }
  },
};

type Remedy = Pick<PairReport, 'help' | 'fixes'>;

function firstStart({ node, catalog }: LiveServer, reader: Reader, slot: string): Remedy {
  const hasTables = reader.publications.some((name) => {
    const { allTables, publicationTables, schemas } = catalog.publications.get(name) ?? {};
    return allTables ?? publicationTables?.values()[0] ?? schemas?.values()[0];
  });
  const subscription = { ...reader, slot };
  return {
    help: 'Create the slot. The subscription has no tables yet, so it has missed nothing.',
    fixes: () => [
      hasTables
        ? stepsFix(
            'Create the slot and copy the tables',
            copyFirstTime(subscription, { publisher: node, subscriber: reader.node }),
          )
        : stepsFix('Create the slot', createSlot(node, subscription)),
    ],
  };
}

function newStart(server: LiveServer, reader: Reader, slot: string): Remedy {
  const gap = 'what was written since the old slot went is never sent. Afterwards replint verify finds those rows.';
  return {
    help: 'Changes made since the slot went were not kept, so copy the tables again through a new slot.',
    fixes: () => [
      copyAgainFix(server, reader),
      stepsFix('Only create the slot, if nothing was written in between', [
        lossyStep('skips', server.node, createSlotSql({ ...reader, slot }), gap),
      ]),
    ],
  };
}
