import { formatBytes } from '../../base/units';
import { quoteName } from '../../postgres/quote';
import { dropSlotSql, isSyncSlot } from '../../postgres/slots';
import { ownSlots, type Reader, type ServerReport, type ServerRule, type SlotFacts, sqlFix } from './server-rule';

export const slotInactive: ServerRule = {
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

  *check(server) {
    for (const slot of ownSlots(server)) {
      if (slot.isActive || slot.isFailoverCopy || slot.invalidation !== null || mayBeCopying(slot)) continue;
      const reader = server.readers.find((each) => each.slot === slot.name);
      const cause = reader
        ? `: subscription ${quoteName(reader.name)} is ${reader.enabled ? 'enabled but not connected' : 'disabled'}`
        : '';
      yield {
        subject: { kind: 'slot', name: slot.name },
        message: `Nothing reads slot ${quoteName(slot.name)}${cause}. It keeps ${formatBytes(slot.retainedBytes ?? 0)} of WAL, and more with every write.`,
        ...remedyFor(server.node, slot, reader),
      };
    }
  },
};

function mayBeCopying({ name, retainedBytes }: SlotFacts): boolean {
  return isSyncSlot(name) && (retainedBytes ?? 0) <= 64 * 1024 ** 2;
}

function remedyFor(node: string, slot: SlotFacts, reader: Reader | undefined): Pick<ServerReport, 'help' | 'fixes'> {
  if (!reader) {
    return {
      help: 'Start its consumer, or drop the slot if nothing will read it again.',
      fixes: () => [sqlFix('Drop the slot, if its consumer is gone for good', [node, dropSlotSql(slot.name)])],
    };
  }
  if (reader.enabled)
    return { help: "Run replint diagnose, or read the subscriber's log, to see why its worker stops." };
  return {
    help: 'Enable the subscription, or drop it if it is no longer needed.',
    fixes: () => [
      sqlFix('Enable the subscription', [reader.node, `ALTER SUBSCRIPTION ${quoteName(reader.name)} ENABLE;`]),
    ],
  };
}
