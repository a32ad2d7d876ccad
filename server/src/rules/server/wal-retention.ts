import { formatBytes, formatDuration } from '../../base/units';
import type { Fix } from '../../changes/fix';
import { setParameters } from '../../changes/remedies/parameters';
import { quoteName } from '../../postgres/quote';
import { heldWal } from '../../postgres/wal-holders';
import type { AuditEvidence } from './evidence';
import { ownSlots, type PairRule, stepsFix } from './pair-rule';

const GIGABYTE = 1024 ** 3;
const USUAL_LIMIT_BYTES = 50 * GIGABYTE;
const LOW_SHARE = 0.25;

export const walRetentionUnbounded: PairRule<AuditEvidence> = {
  id: 'wal-retention-unbounded',
  severity: 'info',
  summary: 'Nothing limits the WAL that a stalled slot keeps on the publisher.',
  page: {
    problem: `A slot keeps all WAL that its consumer has not confirmed. With the default \`max_slot_wal_keep_size = -1\`
a subscriber that stops, for whatever reason, in the end fills the publisher's disk and takes the publisher down.

It is a note, because it is PostgreSQL's default and a fair choice where the disk is watched. It is given only for a
database that has a logical slot, or tables that are assumed to be published.`,
    remedy: `Set \`max_slot_wal_keep_size\` well below the free space of the WAL disk, and above what the longest outage
that you mean to survive would write. A slot that passes it is lost, and its subscriber must copy its tables again.`,
    manual: 'runtime-config-replication.html',
  },

  *check({ publisher: server }, { preflight }) {
    if (server?.facts.walLimitBytes !== null || (ownSlots(server).length === 0 && !preflight)) return;
    // The limit holds for every slot of the server, and must not invalidate one at once.
    const retained = Math.max(0, ...(server.facts.slots ?? []).map(({ retainedBytes }) => retainedBytes ?? 0));
    yield {
      side: 'publisher',
      object: { kind: 'setting', name: 'max_slot_wal_keep_size' },
      message: "max_slot_wal_keep_size is unlimited, so a consumer that stops can fill the publisher's disk with WAL.",
      help: 'Set a limit that fits the disk. A slot that passes it is lost.',
      fixes: () => [limitRetention(server.node, Math.max(USUAL_LIMIT_BYTES, 2 * retained))],
    };
  },
};

export const walRetentionLow: PairRule<AuditEvidence> = {
  id: 'wal-retention-low',
  severity: 'warning',
  summary: 'A slot has nearly used up `max_slot_wal_keep_size`.',
  page: {
    problem: `Once a slot is further behind than \`max_slot_wal_keep_size\`, the next checkpoint removes its WAL and the
slot is lost for good. This is reported when less than a quarter of the limit is left, by the slot's \`safe_wal_size\`.`,
    remedy: `Raise the limit if the disk has room, which needs only a reload, and then find out why the consumer is
behind: \`replint diagnose\` tells. A long transaction on the publisher holds WAL back too.`,
    manual: 'view-pg-replication-slots.html',
  },

  *check({ servers }, { wal }) {
    for (const server of servers) {
      const limit = server.facts.walLimitBytes;
      if (limit === null) continue;
      for (const { name, safeBytes, retainedBytes, invalidation } of ownSlots(server)) {
        if (safeBytes === null || invalidation !== null || safeBytes >= limit * LOW_SHARE) continue;
        const facts = wal[server.role];
        const seconds = facts && heldWal(facts).holders.find((holder) => holder.name === name)?.slotLostSeconds;
        const time = seconds ? `, in about ${formatDuration(seconds)}` : '';
        const when = safeBytes > 0 ? `after ${formatBytes(safeBytes)} more${time}` : 'at the next checkpoint';
        yield {
          side: server.role,
          object: { kind: 'slot', name },
          message: `Slot ${quoteName(name)} keeps ${formatBytes(retainedBytes ?? 0)} of WAL and max_slot_wal_keep_size is ${formatBytes(limit)}: it will be lost ${when}.`,
          help: 'Raise the limit if the disk has room, and find out why its consumer is behind.',
          fixes: () => [limitRetention(server.node, 2 * Math.max(limit, retainedBytes ?? 0))],
        };
      }
    }
  },
};

function limitRetention(node: string, bytes: number): Fix {
  const size = `${Math.ceil(bytes / GIGABYTE)}GB`;
  const why = 'A slot that falls further behind than this is lost. The disk must have room for it.';
  return stepsFix(
    `Let a slot keep up to ${size} of WAL, if the disk has room for that`,
    setParameters(node, { max_slot_wal_keep_size: size }, why),
  );
}
