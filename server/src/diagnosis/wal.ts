// Who holds the publisher's WAL, and what to do about it.
import { formatBytes } from '../base/units';
import { dropSlot } from '../changes/remedies/slots';
import { buyTime } from '../changes/remedies/wal';
import { quoteName } from '../postgres/quote';
import { describeHolder, heldWal, leastRoom, type WalFacts, type WalHolder } from '../postgres/wal-holders';
import type { Advice, Diagnosis, WalReport } from './diagnosis';
import { offer, recommend } from './remedies/advice';
import { transactionAdvice } from './remedies/transactions';
import type { PublisherSample } from './samples';

/** A transaction that holds less than a segment keeps no file that would otherwise go. */
const SEGMENT_BYTES = 16 * 1024 * 1024;

export function walReportOf(
  publisher: PublisherSample | undefined,
  streams: readonly Diagnosis[],
  writeRate: number,
): WalReport | null {
  const facts = publisher?.wal;
  if (!facts) return null;
  const held = heldWal(facts, writeRate);
  // Only its stream's rates show that a slot with a reader is falling behind.
  const holders = held.holders.map((holder) => {
    const figures = streams.find(({ slot }) => holder.kind === 'logical-slot' && slot === holder.name)?.figures;
    return { ...holder, slotLostSeconds: figures?.slotLostSeconds ?? holder.slotLostSeconds };
  });
  const troubling = holders.filter(({ isStuck, isAtRisk }) => isStuck || isAtRisk);
  const notable = holders.filter(
    (holder) =>
      troubling.includes(holder) || (holder.kind.endsWith('transaction') && (holder.bytes ?? 0) >= SEGMENT_BYTES),
  );
  const [first] = notable.length > 0 ? notable : holders;
  const size =
    held.directoryBytes === null
      ? 'The size of pg_wal was not read.'
      : `pg_wal is ${formatBytes(held.directoryBytes)}.`;
  const steps = troubling.length > 0 ? buyTime('publisher', facts) : [];
  const isRead = !publisher.unread?.some(({ what }) => /WAL that|archiver/.test(what));
  return {
    ...held,
    ...leastRoom(holders),
    holders,
    severity: troubling.length > 0 ? 'warning' : 'ok',
    summary: `${size} ${first ? describeHolder(first) : isRead ? 'Nothing holds WAL back.' : 'Replint could not see all that may hold it.'}`,
    advice: [
      ...(steps.length > 0 ? [recommend('buy-time', BUY_TIME, steps)] : []),
      ...notable.flatMap((holder) => adviceOn(holder, facts, publisher.facts.database, streams)),
    ],
  };
}

export const BUY_TIME = 'First buy time, which loses nothing.';

function adviceOn(holder: WalHolder, facts: WalFacts, database: string, streams: readonly Diagnosis[]): Advice[] {
  const { kind, name, pid, label } = holder;
  if (kind === 'archiver') {
    const text =
      facts.archiver?.fault === 'unset'
        ? 'Set archive_command or archive_library, or turn archive_mode off and restart.'
        : 'Mend the archiving. In the publisher\'s log, look for "archive command failed". Never delete files from pg_wal.';
    return [{ text }];
  }
  if (kind === 'prepared-transaction' && holder.database !== database) {
    return [
      {
        text: `Commit or roll back ${label}. For the steps, connect Replint to database ${quoteName(holder.database ?? '')}.`,
      },
    ];
  }
  if (kind === 'transaction' || kind === 'prepared-transaction') {
    return transactionAdvice('publisher', { pid, gid: name, startedAt: facts.transaction?.startedAt });
  }
  // A logical slot's own verdict says what to do.
  const slot = facts.slots.find((each) => each.name === name);
  if (!slot || slot.isActive || streams.some((stream) => stream.slot === name)) return [];
  return [
    { text: `Start the standby or other reader of ${label}.` },
    { ...offer('drop-slot', 'If it is gone for good, drop the slot.', dropSlot('publisher', slot)), slot: slot.name },
  ];
}
