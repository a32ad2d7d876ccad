import { formatDuration } from '../../base/units';
import { isSyncSlot } from '../../postgres/slots';
import type { Slot } from '../samples';
import { copyFails } from './copy';
import { judgeError, probeEvidence, riskyFilterEvidence } from './errors';
import { riskyFiltersOf } from './failing-side';
import { senderProfile, waitShare } from './profile';
import {
  confirmedLsn,
  consecutivePairs,
  growth,
  hasRetried,
  isRead,
  lagOf,
  latestReadings,
  type Reading,
  walLsn,
} from './readings';
import { connectOtherSide, dropSlotAdvice, NO_RESOURCES } from './remedies';
import type { Judgement, Stream } from './stream';

/** A failing consumer is back well within this time. */
const RETRY_SECONDS = 30;

/** Judges, from the publisher alone, a slot that has no lasting consumer. */
export function judgeUnreadSlot(stream: Stream, slot: Slot): Judgement | undefined {
  const { readings, now, seconds } = stream;
  if (slot.isFailoverCopy) {
    const summary = "This is a standby's copy of a failover slot. Nothing reads it until the standby is promoted.";
    return {
      verdict: 'healthy',
      confidence: 'medium',
      summary,
      advice: [{ text: 'Diagnose the stream on the primary.' }],
    };
  }
  const senders = new Set(readings.flatMap((reading) => reading.slot?.sender?.pid ?? []));
  const isStuck = !isSyncSlot(slot.name) && lagOf(now) !== 0;
  // Over a large transaction, each failing attempt lasts long enough to be seen.
  if (senders.size > 1 && isStuck && growth(readings, confirmedLsn) === 0) return judgeError(stream);
  if (isRead(readings.slice(-2)) || isPolled(readings)) return undefined;
  if (slot.sender && waitShare(senderProfile(latestReadings(readings)), 'absent') < 0.5) return undefined;
  if (isSyncSlot(slot.name) && growth(readings, (reading) => reading.slot?.restartLsn) > 0)
    return copyFails(stream, false);
  if (hasRetried(readings) && !isSyncSlot(slot.name)) return isStuck ? judgeError(stream) : undefined;
  if (stream.probe?.outcome === 'failed') return { ...judgeError(stream), alternatives: ['slot-inactive'] };
  const filters = riskyFiltersOf(stream);
  const idleSeconds =
    slot.inactiveSince && now.publisher ? (now.publisher.clock - slot.inactiveSince) / 1000 : undefined;
  const mayRetry = idleSeconds === undefined || idleSeconds < RETRY_SECONDS;
  const suspects = mayRetry ? (['walsender-error', 'apply-error'] as const) : [];
  return {
    verdict: 'slot-inactive',
    confidence: mayRetry && filters.length > 0 ? 'low' : 'high',
    alternatives: isSyncSlot(slot.name)
      ? ['sync-error']
      : slot.plugin === 'pgoutput'
        ? [...suspects, 'cannot-connect', 'apply-blocked']
        : [],
    summary: 'Nothing is reading this slot, and the publisher keeps WAL for it.',
    evidence: [
      idleSeconds === undefined
        ? `No consumer stayed connected in ${formatDuration(seconds)}.`
        : `It has been inactive for ${formatDuration(idleSeconds)}.`,
      isSyncSlot(slot.name) && "Its name is that of a slot made for a table's initial copy.",
      ...filters.map(riskyFilterEvidence),
      probeEvidence(stream),
    ],
    advice: [
      { text: 'Start its consumer, or read its log to see why it stays away.' },
      connectOtherSide(stream, 'see whether it is disabled, failing or blocked'),
      dropSlotAdvice('If the consumer is gone for good, drop the slot before its WAL fills the disk.', slot),
    ],
    willNotHelp: [NO_RESOURCES, 'CHECKPOINT or a lower max_wal_size: the slot holds the WAL regardless.'],
  };
}

/** A consumer that polls with SQL functions also holds the slot only for moments, but it gets somewhere. */
function isPolled(readings: readonly Reading[]): boolean {
  const visits = consecutivePairs(readings).filter((step) => !step[0].slot?.sender && growth(step, confirmedLsn) > 0);
  return visits.length >= 3 || visits.some(([before, after]) => (confirmedLsn(after) ?? 0) >= (walLsn(before) ?? 0));
}
