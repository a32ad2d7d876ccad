import { quoteName } from '../../postgres/quote';
import { dropSlotSql, explainLoss } from '../../postgres/slots';
import { ownSlots, type ServerRule, sqlFix } from './server-rule';

export const slotLost: ServerRule = {
  id: 'slot-lost',
  severity: 'error',
  summary: 'A logical slot has been invalidated, so its consumer can never resume.',
  page: {
    problem: `The publisher gives a slot up when it falls further behind than \`max_slot_wal_keep_size\`, from PostgreSQL
18 when it is idle for \`idle_replication_slot_timeout\`, and on a standby when it conflicts with recovery. The changes
since its position are gone. The subscriber retries for ever, and counts no error.`,
    remedy: `The data must be copied again. Drop the subscription, which drops the slot, empty its tables on the
subscriber, and create it again. A new slot under the old name would start the stream again with a silent gap.`,
    manual: 'view-pg-replication-slots.html',
  },

  *check(server) {
    for (const { name, invalidation } of ownSlots(server)) {
      if (invalidation === null) continue;
      const reader = server.readers.find(({ slot }) => slot === name);
      const consumer = reader ? `Subscription ${quoteName(reader.name)}` : 'Its consumer';
      yield {
        subject: { kind: 'slot', name },
        message: `Slot ${quoteName(name)} is lost: ${explainLoss(invalidation).cause}. ${consumer} can never resume.`,
        help: reader
          ? 'Drop the subscription, empty its tables on the subscriber, and create it again to copy them.'
          : 'Drop the slot, and have its consumer start again from a full copy.',
        fixes: () => [
          reader
            ? sqlFix('Drop the subscription and its slot, to copy its tables again', [
                reader.node,
                `DROP SUBSCRIPTION ${quoteName(reader.name)};`,
              ])
            : sqlFix('Drop the slot', [server.node, dropSlotSql(name)]),
        ],
      };
    }
  },
};
