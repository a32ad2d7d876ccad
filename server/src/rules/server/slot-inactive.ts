import { formatBytes } from '../../base/units';
import { dropSlot, showSlot } from '../../changes/remedies/slots';
import { enableSubscriptions } from '../../changes/remedies/subscriptions';
import { quoteName } from '../../postgres/quote';
import { isSyncSlot } from '../../postgres/slots';
import type { AuditEvidence } from './evidence';
import type { SlotFacts } from './facts';
import { ownSlots, type PairReport, type PairRule, type Reader, stepsFix } from './pair-rule';
import { reportedFailures } from './subscription-failing';

export const slotInactive: PairRule<AuditEvidence> = {
  id: 'slot-inactive',
  severity: 'warning',
  summary: 'Nothing is reading a logical slot.',
  page: {
    problem: `A slot that nothing reads still keeps every WAL segment since its position, and stops VACUUM from cleaning
the system catalogs. Its subscription is disabled, failing, cut off, or long gone.

Only the logical slots of the audited database are checked. A slot for a table's first copy is idle now and then, so it
is reported only once it keeps more than 64 MB.`,
    remedy: `Enable the subscription, or run \`replint diagnose\` if it is enabled. Drop the slot only if nothing will read
it again: its consumer cannot resume afterwards. For a consumer that connects on a schedule, turn the rule down to
\`info\` in replint.json.`,
    manual: 'view-pg-replication-slots.html',
  },

  *check(pair, evidence) {
    const failing = new Set(reportedFailures(pair, evidence).map(({ subscription }) => subscription));
    for (const server of pair.servers) {
      for (const slot of ownSlots(server)) {
        if (slot.pid !== null || slot.isFailoverCopy || slot.invalidation !== null || mayBeCopying(slot)) continue;
        const reader = server.readers.find((each) => each.slot === slot.name);
        if (reader?.enabled && failing.has(reader.name)) continue;
        const cause = reader
          ? `: subscription ${quoteName(reader.name)} is ${reader.enabled ? 'enabled but not connected' : 'disabled'}`
          : '';
        const kept = slot.retainedBytes === null ? 'WAL' : `${formatBytes(slot.retainedBytes)} of WAL`;
        yield {
          side: server.role,
          object: { kind: 'slot', name: slot.name },
          message: `Nothing reads slot ${quoteName(slot.name)}${cause}. It keeps ${kept}, and more with every write.`,
          ...remedyFor(server.node, slot, reader),
        };
      }
    }
  },
};

function mayBeCopying({ name, retainedBytes }: SlotFacts): boolean {
  return isSyncSlot(name) && (retainedBytes ?? 0) <= 64 * 1024 ** 2;
}

function remedyFor(node: string, slot: SlotFacts, reader: Reader | undefined): Pick<PairReport, 'help' | 'fixes'> {
  if (!reader) {
    return {
      help: 'Start its consumer, or drop the slot if nothing will read it again.',
      fixes: () => [
        stepsFix('Start its consumer', showSlot(node, slot.name)),
        stepsFix('Drop the slot, if its consumer is gone for good', dropSlot(node, slot)),
      ],
    };
  }
  if (reader.enabled)
    return { help: "Run replint diagnose, or read the subscriber's log, to see why its worker stops." };
  return {
    help: 'Enable the subscription, or drop it if it is no longer needed.',
    fixes: () => [stepsFix('Enable the subscription', enableSubscriptions([reader.name], reader.node))],
  };
}
