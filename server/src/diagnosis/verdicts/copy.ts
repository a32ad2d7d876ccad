import { formatDuration } from '../../base/units';
import { plural } from '../../base/wording';
import { isSyncSlot } from '../../postgres/slots';
import { describeBlocker, formatTable } from '../figures-text';
import { repairFilter, riskyFilterEvidence, riskyFiltersOf } from './errors';
import { blockersOf } from './figures';
import { consecutivePairs, growth, latestReadings, type Reading } from './readings';
import { connectOtherSide, endBlocker, outOfWorkers } from './remedies';
import type { Judgement, Stream } from './stream';

/** Judges a stream whose tables are not all copied yet. Its main slot looks healthy meanwhile. */
export function judgeCopy(stream: Stream): Judgement | undefined {
  const { readings, now } = stream;
  const isCopying = now.subscription ? now.subscription.unreadyCount > 0 : copySlots(now).length > 0;
  if (!isCopying) return undefined;
  if (growth(readings, ({ subscription }) => subscription?.syncErrors) > 0) return copyFails(stream, true);
  const recent = latestReadings(readings);
  const hasLastingCopier = consecutivePairs(recent).some(([before, after]) =>
    copiers(before).some((pid) => copiers(after).includes(pid)),
  );
  // Small tables are copied between two samples, and then only the count of those left shows progress.
  const left = readings.map(({ subscription }) => subscription?.unreadyCount ?? 0);
  const isHandingOver = now.subscription?.unready.every(({ state }) => state === 's');
  const isNew = readings.some((reading) => (reading.subscription?.unreadyCount ?? copySlots(reading).length) === 0);
  const isProgressing =
    hasLastingCopier || isHandingOver || new Set(left).size > 1 || (isNew && copiers(now).length > 0);
  return isProgressing ? copyRuns(stream) : copyFails(stream, false);
}

function copySlots({ slot, syncSlots }: Reading): Reading['syncSlots'] {
  return slot && isSyncSlot(slot.name) ? [slot] : syncSlots;
}

function copiers(reading: Reading): number[] {
  if (!reading.subscription) return copySlots(reading).flatMap(({ sender }) => sender?.pid ?? []);
  return reading.subscription.workers.filter(({ role }) => role === 'sync').map(({ pid }) => pid);
}

function copyRuns(stream: Stream): Judgement {
  const { now } = stream;
  const onPublisher = blockersOf(copySlots(now).map(({ sender }) => sender));
  const onSubscriber = blockersOf(now.subscription?.workers ?? []);
  const [blocker] = [...onPublisher, ...onSubscriber];
  const side = onPublisher.length > 0 ? 'publisher' : 'subscriber';
  const left = now.subscription ? `: ${plural(now.subscription.unreadyCount, 'table')} not ready yet` : '';
  return {
    verdict: 'initial-sync',
    confidence: 'high',
    severity: blocker && 'warning',
    summary: blocker
      ? `The initial copy waits for ${describeBlocker(blocker)} on the ${side}.`
      : `The initial copy is running${left}.`,
    table: now.subscription?.unready[0]?.table,
    evidence: [
      "The slot's lag says nothing about tables that are still being copied.",
      onPublisher.length > 0 &&
        'A copy starts only once every write transaction that was open on the publisher has ended.',
    ],
    advice: [
      blocker && endBlocker(side === 'publisher' ? onPublisher : onSubscriber, side),
      { text: 'Let it finish, and watch the WAL that the publisher retains meanwhile.' },
      {
        text: 'With many tables, a higher max_sync_workers_per_subscription copies more at once. One large table loads faster if its secondary indexes are built afterwards.',
      },
    ],
    willNotHelp: ['Restarting the subscription: an unfinished table starts again from its first row.'],
  };
}

export function copyFails(stream: Stream, isCounted: boolean): Judgement {
  const { readings, now, seconds } = stream;
  const errors = growth(readings, ({ subscription }) => subscription?.syncErrors);
  const { unready = [], syncErrors } = now.subscription ?? {};
  const stuck = unready.filter(({ oid }) => !now.subscription?.workers.some(({ tableOid }) => tableOid === oid));
  const table = (stuck[0] ?? unready[0])?.table;
  const filters = riskyFiltersOf(stream);
  return {
    verdict: 'sync-error',
    confidence: isCounted ? 'high' : syncErrors === 0 ? 'low' : 'medium',
    alternatives: isCounted ? [] : ['initial-sync'],
    summary: `The initial copy${table ? ` of ${formatTable(table)}` : ''} ${syncErrors === 0 ? 'does not start' : 'keeps failing'}.`,
    table,
    evidence: [
      errors > 0
        ? `The subscription counted ${plural(errors, 'new copy error')} in ${formatDuration(seconds)}.`
        : 'A table is not ready, and no copy of it lasts.',
      outOfWorkers(stream),
      ...filters.map(riskyFilterEvidence),
    ],
    advice: [
      {
        text: "Read the error in the subscriber's log. Usual causes are rows that the table already has, a missing column, a role that may not read the table on the publisher, and no free replication slot or worker. Fix that, and the next attempt goes through.",
      },
      ...filters.map((filter) => repairFilter(filter, 'If it is what breaks the copy, that is enough.')),
      !now.subscription && connectOtherSide(stream, 'see which table it is'),
    ],
    willNotHelp: ['Waiting, or refreshing the publication: each attempt starts over and meets the same fault.'],
  };
}
