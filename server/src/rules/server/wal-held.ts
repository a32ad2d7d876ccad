import { formatBytes } from '../../base/units';
import type { Fix } from '../../changes/fix';
import { dropSlot, showSlot } from '../../changes/remedies/slots';
import { awaitTransaction, endTransaction, finishPrepared } from '../../changes/remedies/transactions';
import { buyTime } from '../../changes/remedies/wal';
import { runStep, type Step } from '../../changes/step';
import type { DatabaseObject } from '../../postgres/database-object';
import { quoteLiteral, quoteName } from '../../postgres/quote';
import { describeHolder, heldWal, type WalFacts, type WalHolder } from '../../postgres/wal-holders';
import type { AuditEvidence } from './evidence';
import { type LiveServer, type PairRule, stepsFix } from './pair-rule';

export const walHeld: PairRule<AuditEvidence> = {
  id: 'wal-held',
  severity: 'warning',
  summary: 'Something keeps the server from removing its WAL, and will not let go by itself.',
  page: {
    problem: `\`pg_wal\` grows until the disk is full, or until \`max_slot_wal_keep_size\` gives a slot up, however well the
streams run. The finding names the holder, what it holds, the size of \`pg_wal\` and any headroom:

- a physical slot that nothing reads;
- an archiver that fails, has no command, or has done nothing for minutes;
- an open or prepared transaction, in any database, that holds logical slots back by more than \`max_wal_size\`;
- a logical slot of another database that nothing reads and that keeps more than \`max_wal_size\`;
- a physical slot, or a slot of another database, with less than a quarter of its limit left.

The logical slots of the audited database have [slot-inactive](slot-inactive.md) and
[wal-retention-low](wal-retention-low.md).`,
    remedy: `Buy time first: raise \`max_slot_wal_keep_size\` if a slot is near it, else turn \`wal_compression\` on or add
disk space. Then start the standby or consumer, mend \`archive_command\`, or let the transaction end. Drop a slot or end a
transaction only if you can do without it. Never delete files in \`pg_wal\`.`,
    manual: 'wal-configuration.html',
  },

  *check({ servers }, { wal }) {
    for (const server of servers) {
      const facts = wal[server.role];
      if (!facts) continue;
      const size = facts.directoryBytes === null ? '' : ` pg_wal has ${formatBytes(facts.directoryBytes)}.`;
      for (const holder of heldWal(facts).holders) {
        const isOwnSlot = holder.kind === 'logical-slot' && holder.database === server.facts.database;
        if (isOwnSlot || !(holder.isStuck || holder.isAtRisk)) continue;
        yield {
          side: server.role,
          object: objectOf(holder),
          message: describeHolder(holder) + size,
          help: helpFor(holder),
          fixes: () => {
            const steps = buyTime(server.node, facts);
            return [...(steps.length > 0 ? [stepsFix('Buy time', steps)] : []), ...releases(server, holder, facts)];
          },
        };
      }
    }
  },
};

function objectOf({ kind, name, pid }: WalHolder): DatabaseObject {
  if (kind === 'archiver') return { kind: 'setting', name: 'archive_command' };
  if (kind === 'transaction') return { kind: 'process', name: String(pid) };
  return { kind: kind === 'prepared-transaction' ? 'transaction' : 'slot', name: name ?? '' };
}

function helpFor({ kind, database }: WalHolder): string {
  switch (kind) {
    case 'archiver':
      return "Mend archive_command or archive_library. The server's log has its error.";
    case 'transaction':
      return 'Have its application commit or roll back.';
    case 'prepared-transaction':
      return `Commit it or roll it back in database ${quoteName(database ?? '')}, as its other participants did.`;
    default:
      return `Get its ${database === null ? 'standby' : 'consumer'} going, or drop the slot if that is gone for good.`;
  }
}

function releases({ node, facts }: LiveServer, holder: WalHolder, wal: WalFacts): Fix[] {
  const { kind, name, pid, database, isStuck } = holder;
  if (pid !== null) {
    const transaction = { pid, startedAt: wal.transaction?.startedAt };
    return [
      stepsFix('Wait for the transaction to end', awaitTransaction(node, transaction)),
      stepsFix('End its session', endTransaction(node, transaction)),
    ];
  }
  if (name === null || !isStuck) return [];
  if (kind !== 'prepared-transaction') {
    return [
      stepsFix('Start what reads the slot', showSlot(node, name)),
      stepsFix('Drop the slot, if its reader is gone for good', dropSlot(node, { name, isFailoverCopy: false })),
    ];
  }
  // Only its own database can finish it. A script takes the first fix, and must not decide for the coordinator.
  if (database !== facts.database) return [];
  return [
    stepsFix('Ask its coordinator', showPrepared(node, name)),
    stepsFix('Commit it', finishPrepared(node, name, 'commit')),
    stepsFix('Roll it back', finishPrepared(node, name, 'rollback')),
  ];
}

function showPrepared(node: string, gid: string): Step[] {
  const sql = `SELECT gid, prepared, owner FROM pg_prepared_xacts WHERE gid = ${quoteLiteral(gid)};`;
  return [runStep(node, sql, 'First have the transaction manager that prepared it finish it. This then shows no row.')];
}
