import { dropSlot } from '../../changes/remedies/slots';
import { quoteName } from '../../postgres/quote';
import { explainLoss } from '../../postgres/slots';
import { copyAgainFix } from './copy-again-fix';
import type { SlotFacts } from './facts';
import { type LiveServer, ownSlots, type PairReport, type PairRule, stepsFix } from './pair-rule';

export const slotLost: PairRule = {
  id: 'slot-lost',
  severity: 'error',
  summary: 'A logical slot has been invalidated, so its consumer can never resume.',
  page: {
    problem: `The publisher gives a slot up when it falls further behind than \`max_slot_wal_keep_size\`, from PostgreSQL
18 when it is idle for \`idle_replication_slot_timeout\`, and on a standby when it conflicts with recovery. The changes
since its position are gone. The subscriber retries for ever, and counts no error.`,
    remedy: `The data must be copied again. Given both sides, the steps replace the slot, empty the subscription's tables
and copy them. A new slot alone would start the stream again with a silent gap.

A standby's copy of a failover slot cannot be dropped, and the primary's slot may be sound. Synchronize the slots again.`,
    manual: 'view-pg-replication-slots.html',
  },

  *check({ servers }) {
    for (const server of servers) {
      for (const slot of ownSlots(server)) {
        if (slot.invalidation === null) continue;
        const loss = `Slot ${quoteName(slot.name)} is lost: ${explainLoss(slot.invalidation).cause}.`;
        yield { side: server.role, object: { kind: 'slot', name: slot.name }, ...reportOf(server, slot, loss) };
      }
    }
  },
};

function reportOf(server: LiveServer, slot: SlotFacts, loss: string): Pick<PairReport, 'message' | 'help' | 'fixes'> {
  if (slot.isFailoverCopy) {
    return {
      message: `${loss} It is this standby's copy of a failover slot, so its consumer could not resume after a failover.`,
      help: "Synchronize the slots again, and check the primary's slot.",
      fixes: () => [stepsFix('Copy the slot from the primary again', dropSlot(server.node, slot))],
    };
  }
  const reader = server.readers.find((each) => each.slot === slot.name);
  if (reader) {
    return {
      message: `${loss} Subscription ${quoteName(reader.name)} can never resume.`,
      help: 'Its tables have to be copied again, through a new slot.',
      fixes: () => [copyAgainFix(server, reader)],
    };
  }
  return {
    message: `${loss} Its consumer can never resume.`,
    help: 'Drop the slot, and have its consumer start again from a full copy. For a subscription, give --subscriber to get the steps.',
    fixes: () => [stepsFix('Drop the slot', dropSlot(server.node, slot))],
  };
}
