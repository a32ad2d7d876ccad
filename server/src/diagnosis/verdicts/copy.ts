import { formatDuration } from '../../base/units';
import { plural } from '../../base/wording';
import { isSyncSlot } from '../../postgres/slots';
import { describeBlocker, formatTable } from '../figures-text';
import { repairFilters, riskyFilterEvidence } from './errors';
import { riskyFiltersOf } from './failing-side';
import { blockersOf } from './figures';
import { setAsideAdvice } from './key-conflict';
import { consecutivePairs, growth, latestReadings, type Reading } from './readings';
import { connectOtherSide, endBlockers, moreWorkers, outOfWorkers } from './remedies';
import { type Judgement, type Stream, tablesOf } from './stream';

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
      ...(blocker ? endBlockers(side === 'publisher' ? onPublisher : onSubscriber, side) : []),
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
  // COPY stores a batch of rows before it enters them in the indexes, but checks all else first.
  const isConflict = filters.length === 0 && tablesOf(stream).some(({ failedInserts }) => failedInserts > 0);
  return {
    verdict: 'sync-error',
    confidence: isCounted ? 'high' : syncErrors === 0 ? 'low' : 'medium',
    alternatives: isCounted ? [] : ['initial-sync'],
    summary: `The initial copy${table ? ` of ${formatTable(table)}` : ''} ${syncErrors === 0 ? 'does not start' : 'keeps failing'}${isConflict ? ', most likely on a key conflict with rows that the subscriber already has' : ''}.`,
    table,
    evidence: [
      errors > 0
        ? `The subscription counted ${plural(errors, 'new copy error')} in ${formatDuration(seconds)}.`
        : 'A table is not ready, and no copy of it lasts.',
      outOfWorkers(stream),
      ...filters.map(riskyFilterEvidence),
    ],
    advice: [
      errors === 0 && moreWorkers(stream),
      repairFilters(stream, 'If that is what breaks the copy, it is enough.'),
      {
        text: 'In the subscriber\'s log, find the ERROR after "table synchronization worker". replint audit finds a missing column, a role that may not read the table, and a lack of slots. Once the cause is gone, the next attempt goes through.',
      },
      syncErrors !== 0 &&
        setAsideAdvice(
          stream,
          unready.map((each) => each.table),
          { isCopy: true, isLikely: isConflict },
        ),
      !now.subscription && connectOtherSide(stream, 'see which table it is'),
    ],
    willNotHelp: ['Waiting, or refreshing the publication: each attempt starts over and meets the same fault.'],
  };
}
