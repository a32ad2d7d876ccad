import { secondsUntilLoss } from '../../postgres/wal-holders';
import type { CopyProgress, Figures, Point } from '../diagnosis';
import type { Process, SampledBlocker } from '../samples';
import {
  confirmedLsn,
  consecutivePairs,
  lagOf,
  rate,
  type Reading,
  receivedLsn,
  secondsOf,
  sentLsn,
  skipsOf,
  sum,
  walLsn,
} from './readings';
import { isSameTable } from './stream';

/** Other databases' WAL and messages in flight make a little lag on any stream. */
export const LAG_TOLERANCE = 64 * 1024;

/** A stream that has stopped is not on its way to catching up, however far it got earlier in the window. */
export function figuresOf(readings: readonly Reading[], now: Reading, pace: 'keeps up' | 'lags' | 'stopped'): Figures {
  const { publisher, slot, subscription } = now;
  const measured = pointOf(readings, now);
  const point = pace === 'stopped' && measured.drainRate ? { ...measured, drainRate: 0 } : measured;
  const isHealthy = pace === 'keeps up';
  const { trend, catchUpSeconds } = trendOf(point, isHealthy);
  return {
    lagBytes: point.lagBytes,
    walRate: point.walRate,
    drainRate: point.drainRate,
    trend,
    catchUpSeconds,
    retainedBytes: publisher?.walLsn && slot?.restartLsn ? Math.max(0, publisher.walLsn - slot.restartLsn) : null,
    headroomBytes: typeof slot?.safeWalBytes === 'number' ? Math.max(0, slot.safeWalBytes) : null,
    slotLostSeconds: isHealthy ? null : secondsUntilLost(now, point),
    spillBytes: slot?.spillBytes ?? null,
    spillRate: rate(readings, (reading) => reading.slot?.spillBytes),
    streamBytes: slot?.streamBytes ?? null,
    streamRate: rate(readings, (reading) => reading.slot?.streamBytes),
    applyErrors: subscription?.applyErrors ?? null,
    syncErrors: subscription?.syncErrors ?? null,
    conflicts: subscription?.conflicts ? sum(Object.values(subscription.conflicts)) : null,
    skips: skipsOf(now),
    copies: copiesOf(now),
    blockers: blockersOf([...(subscription?.workers ?? []), ...[slot, ...now.syncSlots].map((one) => one?.sender)]),
  };
}

export function pointOf(readings: readonly Reading[], now: Reading): Point {
  return { lagBytes: lagOf(now), walRate: rate(readings, walLsn), drainRate: drainRate(readings) };
}

/**
 * A busy subscriber may confirm nothing for many seconds, so this follows what it has taken in, else what a walsender
 * with a backlog has sent. A new walsender or worker goes over old ground first, which is no progress.
 */
function drainRate(readings: readonly Reading[]): number | null {
  const seconds = secondsOf(readings);
  if (seconds === 0) return null;
  const backlogged = readings.filter(
    (reading) => (sentLsn(reading) ?? Infinity) + LAG_TOLERANCE < (walLsn(reading) ?? 0),
  );
  const gauges = [receivedLsn, ...(backlogged.length * 2 > readings.length ? [sentLsn] : []), confirmedLsn];
  const drained = consecutivePairs(readings).map(([before, after]) => {
    const confirmed = confirmedLsn(before) ?? 0;
    const gauge = gauges.find((candidate) => candidate(before) && candidate(after));
    return gauge && Math.max(0, (gauge(after) ?? 0) - Math.max(gauge(before) ?? 0, confirmed));
  });
  const known = drained.filter((bytes) => bytes !== undefined);
  return known.length > 0 ? sum(known) / seconds : null;
}

function trendOf(
  { lagBytes, walRate, drainRate }: Point,
  isHealthy: boolean,
): Pick<Figures, 'trend' | 'catchUpSeconds'> {
  if (lagBytes === null || walRate === null || drainRate === null) return { trend: null, catchUpSeconds: null };
  if (isHealthy || lagBytes === 0) return { trend: 'caught up', catchUpSeconds: null };
  const gain = drainRate - walRate;
  if (Math.abs(gain) <= walRate * 0.05) return { trend: 'steady', catchUpSeconds: null };
  return gain > 0
    ? { trend: 'catching up', catchUpSeconds: lagBytes / gain }
    : { trend: 'falling behind', catchUpSeconds: null };
}

/** A slot that stands still is lost sooner or later, even if nothing happens to be written just now. */
function secondsUntilLost({ slot, publisher }: Reading, { walRate, drainRate }: Point): number | null {
  const loss = drainRate ? (walRate ?? 0) - drainRate : Math.max(walRate ?? 0, publisher?.wal?.averageRate ?? 0);
  return secondsUntilLoss(slot?.safeWalBytes ?? null, loss);
}

function copiesOf({ slot, syncSlots, subscription }: Reading): CopyProgress[] {
  const sent = [slot, ...syncSlots].flatMap((one) => one?.sender?.copy ?? []);
  if (!subscription)
    return sent.flatMap(({ table, ...counts }) => (table ? [{ table, state: 'copying', ...counts }] : []));
  return subscription.unready.map(({ oid, table, state }) => {
    const worker = subscription.workers.find(({ tableOid }) => tableOid === oid);
    return {
      table,
      state: ['f', 's'].includes(state) ? 'catching up' : worker ? 'copying' : 'waiting',
      rows: worker?.copy?.rows ?? null,
      bytes: worker?.copy?.bytes ?? null,
      totalRows: sent.find((copy) => copy.table && isSameTable(copy.table, table))?.totalRows ?? null,
    };
  });
}

/** Leaves out the processes' waits for each other, which are how parallel apply works. */
export function blockersOf(processes: readonly (Process | null | undefined)[]): SampledBlocker[] {
  const blockers = new Map(processes.flatMap((process) => process?.blockers ?? []).map((one) => [one.pid, one]));
  return [...blockers.values()].filter(({ pid }) => !processes.some((process) => process?.pid === pid));
}

export const NO_FIGURES: Figures = figuresOf([], { time: 0, syncSlots: [] }, 'lags');
