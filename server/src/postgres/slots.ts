// What the audit's rules and the live verdicts both know of slots.
import { quoteLiteral } from './quote';

/** The name of a slot for one table's initial copy. Its first number is the subscription's oid. */
export const SYNC_SLOT = /^pg_[0-9]+_sync_[0-9]+_[0-9]+$/;

export function isSyncSlot(name: string): boolean {
  return SYNC_SLOT.test(name);
}

export function dropSlotSql(name: string): string {
  return `SELECT pg_drop_replication_slot(${quoteLiteral(name)});`;
}

interface SlotLoss {
  readonly cause: string;
  readonly prevention?: string;
}

const LOSSES = new Map<string, SlotLoss>(
  Object.entries({
    wal_removed: {
      cause: 'the publisher removed WAL that it still needed',
      prevention: 'raise max_slot_wal_keep_size',
    },
    rows_removed: {
      cause: 'the primary removed catalog rows that it needed',
      prevention: 'turn hot_standby_feedback on',
    },
    recovery_conflict: {
      cause: 'it conflicted with recovery on this standby',
      prevention: 'turn hot_standby_feedback on',
    },
    wal_level_insufficient: {
      cause: "the primary's wal_level fell below logical",
      prevention: 'keep wal_level = logical',
    },
    idle_timeout: { cause: 'it stayed unused for too long', prevention: 'raise idle_replication_slot_timeout' },
  }),
);

/** Takes an `invalidation_reason`, or `recovery_conflict` where 16 gives no reason. */
export function explainLoss(invalidation: string): SlotLoss {
  return LOSSES.get(invalidation) ?? { cause: 'the publisher invalidated it' };
}
