// Who keeps a server from removing its WAL. The audit's rules and the live diagnosis both ask this.
import { formatBytes, formatDuration } from '../base/units';
import { capitalized } from '../base/wording';
import { quoteLiteral, quoteName } from './quote';

/** What a server shows of its WAL. Null stands for a figure that could not be read. */
export interface WalFacts {
  readonly directoryBytes: number | null;
  /** `max_slot_wal_keep_size`; null for no limit. */
  readonly limitBytes: number | null;
  /** `max_wal_size`, about the size of `pg_wal` while nothing holds it. */
  readonly usualBytes: number | null;
  readonly isCompressed: boolean | null;
  /** Bytes a second since the server's statistics were reset. */
  readonly averageRate: number | null;
  /** The slots that reserve WAL, of every database. */
  readonly slots: readonly WalSlot[];
  /** The oldest transaction that has written. */
  readonly transaction: OpenTransaction | null;
  /** Null while no segment waits to be archived. */
  readonly archiver: Archiver | null;
}

export interface WalSlot {
  readonly name: string;
  /** Null for a physical slot. */
  readonly database: string | null;
  readonly isActive: boolean;
  readonly isFailoverCopy: boolean;
  readonly retainedBytes: number;
  /** What the consumer of a logical slot has not confirmed. */
  readonly lagBytes: number | null;
  readonly headroomBytes: number | null;
}

export interface OpenTransaction {
  /** A session's transaction has a `pid`, and a prepared one a `gid`. */
  readonly pid: number | null;
  readonly gid: string | null;
  readonly database: string | null;
  readonly user: string | null;
  readonly application: string | null;
  readonly state: string | null;
  /** Milliseconds since 1970. */
  readonly startedAt: number | null;
  readonly seconds: number | null;
}

export interface Archiver {
  readonly waitingBytes: number | null;
  /** `unset`: archiving is on, with no command or library. `silent`: it has archived nothing for minutes. */
  readonly fault: 'failing' | 'unset' | 'silent' | null;
}

export interface WalHolder {
  readonly kind: 'logical-slot' | 'physical-slot' | 'transaction' | 'prepared-transaction' | 'archiver';
  /** A slot's name, or a prepared transaction's identifier. */
  readonly name: string | null;
  readonly database: string | null;
  readonly pid: number | null;
  /** Holders keep the same newest WAL, so their bytes do not add up. */
  readonly bytes: number | null;
  /** How much more WAL may be written before this slot can be lost; null without a limit. */
  readonly headroomBytes: number | null;
  /** Null too for a slot that keeps moving. */
  readonly slotLostSeconds: number | null;
  /** It will not let go by itself, and is no passing state. */
  readonly isStuck: boolean;
  /** Less than a quarter of the limit is left. */
  readonly isAtRisk: boolean;
  /** The holder in a few words, such as `physical slot standby_1`. */
  readonly label: string;
  /** Why it holds the WAL, such as `nothing reads it`. */
  readonly reason: string | null;
}

export interface HeldWal extends Pick<WalFacts, 'directoryBytes' | 'limitBytes'> {
  /** The least of any slot. */
  readonly headroomBytes: number | null;
  readonly slotLostSeconds: number | null;
  /** Whoever holds most comes first. A transaction comes before the slots that it holds back. */
  readonly holders: readonly WalHolder[];
}

const LOW_SHARE = 0.25;
/** A younger transaction is merely the oldest of an application's short ones. */
const LASTING_SECONDS = 0.5;
const NO_SLOT = { headroomBytes: null, slotLostSeconds: null, isAtRisk: false } as const;

/** `writeRate` is what the caller has just measured, if anything. */
export function heldWal(facts: WalFacts, writeRate = 0): HeldWal {
  const pinned = slotsHeldBack(facts);
  const ofSlots = facts.slots.map((slot) => {
    const isStill = !slot.isActive || pinned.has(slot);
    const lossRate = isStill ? Math.max(writeRate, facts.averageRate ?? 0) : 0;
    const ownBytes = pinned.has(slot) ? (slot.lagBytes ?? 0) : slot.retainedBytes;
    return { holder: slotHolder(facts, slot, lossRate, pinned.has(slot)), ownBytes };
  });
  const others = [transactionHolder(facts, [...pinned]), archiverHolder(facts)]
    .filter((holder) => holder !== undefined)
    .map((holder) => ({ holder, ownBytes: holder.bytes ?? 0 }));
  const holders = [...others, ...ofSlots].sort((a, b) => b.ownBytes - a.ownBytes).map(({ holder }) => holder);
  return { directoryBytes: facts.directoryBytes, limitBytes: facts.limitBytes, ...leastRoom(holders), holders };
}

export function leastRoom(holders: readonly WalHolder[]): Pick<HeldWal, 'headroomBytes' | 'slotLostSeconds'> {
  const least = (field: 'headroomBytes' | 'slotLostSeconds'): number | null => {
    const known = holders.flatMap((holder) => holder[field] ?? []);
    return known.length > 0 ? Math.min(...known) : null;
  };
  return { headroomBytes: least('headroomBytes'), slotLostSeconds: least('slotLostSeconds') };
}

export function secondsUntilLoss(headroomBytes: number | null, lossRate: number): number | null {
  return headroomBytes !== null && lossRate > 0 ? Math.max(0, headroomBytes) / lossRate : null;
}

/**
 * Decoding must be able to start again at the first record of every open transaction, in any database. So such a
 * transaction holds back the slots whose consumers have confirmed most of what they keep.
 */
function slotsHeldBack({ transaction, slots }: WalFacts): Set<WalSlot> {
  const isLasting = (transaction?.seconds ?? 0) >= LASTING_SECONDS;
  return new Set(
    slots.filter(({ lagBytes, retainedBytes }) => isLasting && lagBytes !== null && lagBytes < retainedBytes / 2),
  );
}

function slotHolder(facts: WalFacts, slot: WalSlot, lossRate: number, isHeldBack: boolean): WalHolder {
  const { name, database, retainedBytes, headroomBytes } = slot;
  const isUnread = !slot.isActive && !slot.isFailoverCopy;
  return {
    kind: database === null ? 'physical-slot' : 'logical-slot',
    name,
    database,
    pid: null,
    bytes: retainedBytes,
    headroomBytes: headroomBytes === null ? null : Math.max(0, headroomBytes),
    slotLostSeconds: secondsUntilLoss(headroomBytes, lossRate),
    // Some consumers of logical slots connect only now and then.
    isStuck: isUnread && (database === null || (slot.lagBytes ?? 0) > (facts.usualBytes ?? Infinity)),
    isAtRisk: headroomBytes !== null && headroomBytes < (facts.limitBytes ?? 0) * LOW_SHARE,
    label:
      database === null
        ? `physical slot ${quoteName(name)}`
        : `slot ${quoteName(name)} of database ${quoteName(database)}`,
    reason: isUnread ? 'nothing reads it' : isHeldBack ? 'a transaction holds it back' : null,
  };
}

function transactionHolder({ transaction, usualBytes }: WalFacts, pinned: readonly WalSlot[]): WalHolder | undefined {
  if (!transaction || pinned.length === 0) return undefined;
  const { pid, gid, database, user, application, state, seconds } = transaction;
  // No slot can be past the transaction's first record, so the one that keeps least is nearest to it.
  const bytes = Math.min(...pinned.map(({ retainedBytes }) => retainedBytes));
  const details = [
    database && `database ${quoteName(database)}`,
    user && `user ${quoteName(user)}`,
    application,
    state,
  ];
  return {
    ...NO_SLOT,
    kind: gid === null ? 'transaction' : 'prepared-transaction',
    name: gid,
    database,
    pid,
    bytes,
    isStuck: bytes > (usualBytes ?? Infinity),
    label: gid === null ? `the transaction of pid ${pid ?? 0}` : `prepared transaction ${quoteLiteral(gid)}`,
    reason: [`open for ${formatDuration(seconds ?? 0)}`, ...details].filter(Boolean).join(', '),
  };
}

const ARCHIVER_FAULTS = {
  failing: 'archiving fails',
  unset: 'archive_mode is on, with no archive_command',
  silent: 'it has archived nothing for minutes',
};

function archiverHolder({ archiver }: WalFacts): WalHolder | undefined {
  if (!archiver) return undefined;
  return {
    ...NO_SLOT,
    kind: 'archiver',
    name: null,
    database: null,
    pid: null,
    bytes: archiver.waitingBytes,
    isStuck: archiver.fault !== null,
    label: 'the archiver',
    reason: archiver.fault && ARCHIVER_FAULTS[archiver.fault],
  };
}

/** A sentence, such as "Physical slot standby_1 holds 2.0 GB of WAL (nothing reads it)." */
export function describeHolder({ label, bytes, reason, headroomBytes, slotLostSeconds }: WalHolder): string {
  const amount = bytes === null ? 'WAL' : `${formatBytes(bytes)} of WAL`;
  const time = slotLostSeconds === null ? '' : `, in about ${formatDuration(slotLostSeconds)}`;
  const loss = headroomBytes ? `after ${formatBytes(headroomBytes)} more${time}` : 'at the next checkpoint';
  const limit = headroomBytes === null ? '' : `, and can be lost ${loss}`;
  return `${capitalized(label)} holds ${amount}${reason === null ? '' : ` (${reason})`}${limit}.`;
}
