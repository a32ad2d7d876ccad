// Judges a lagging slot whose walsender is not the limit, when the other end cannot be seen.
import { formatBytes, formatDuration, formatShare } from '../../base/units';
import type { Verdict } from '../diagnosis';
import { LAG_TOLERANCE } from './figures';
import { waitShare } from './profile';
import {
  confirmedLsn,
  consecutivePairs,
  growth,
  isFresh,
  lagOf,
  type Reading,
  secondsOf,
  sentLsn,
  walLsn,
} from './readings';
import { connectOtherSide, moreAccess, sampleLonger } from './remedies';
import type { Judgement, Stream } from './stream';

/** Connectors commonly confirm once a minute. */
const BATCH_SECONDS = 65;
const PILE_BYTES = 1024 * 1024;

export function judgeConsumer(stream: Stream): Judgement {
  const { readings, now, walsender } = stream;
  if (waitShare(walsender, 'send') >= 0.4) return slow(stream);
  const confirmedAt = consecutivePairs(readings).findLastIndex(confirms) + 1;
  if (confirmedAt > 0 && trails(readings.slice(0, confirmedAt + 1))) return slow(stream);
  const silences = silencesIn(stream.history());
  const silentSeconds = silences.pop() ?? 0;
  // The first silence began before the history did, so alone it tells nothing of the consumer's habit.
  const usual = silences.length === 1 ? BATCH_SECONDS : Math.min(BATCH_SECONDS, 2 * Math.max(0, ...silences));
  if (silentSeconds < usual || confirmedAt > Math.max(0, readings.length - 5)) return inBatches(silences.length > 1);
  const lag = lagOf(now) ?? 0;
  const pilesUp = lag > PILE_BYTES || (lag > 2 * LAG_TOLERANCE && growth(readings, walLsn) > LAG_TOLERANCE);
  return pilesUp ? notConfirming(stream, silentSeconds) : inBatches(false);
}

/** Socket buffers can hide a slow consumer for megabytes, but what it confirms, in the last reading, is old. */
function trails(readings: readonly Reading[]): boolean {
  const [first, last] = [readings[0], readings.at(-1)];
  if (!first || !last || isFresh(readings, readings.length - 1, confirmedLsn, 2 * LAG_TOLERANCE)) return false;
  const isLosing = growth(readings, confirmedLsn) < 0.7 * growth(readings, walLsn);
  return isLosing || (confirmedLsn(last) ?? 0) + PILE_BYTES < (walLsn(first) ?? 0);
}

/** The seconds before, between and after the confirmations. */
function silencesIn(history: readonly Reading[]): number[] {
  const ends = [
    0,
    ...consecutivePairs(history).flatMap((step, index) => (confirms(step) ? [index + 1] : [])),
    history.length - 1,
  ];
  return consecutivePairs(ends).map(([from, to]) => secondsOf(history.slice(from, to + 1)));
}

function confirms(step: [Reading, Reading]): boolean {
  return growth(step, confirmedLsn) > 0;
}

function ifPostgres({ now }: Stream, verdicts: Verdict[]): Verdict[] {
  return now.slot?.plugin === 'pgoutput' ? verdicts : [];
}

function inBatches(isHabit: boolean): Judgement {
  return {
    verdict: 'healthy',
    confidence: 'medium',
    alternatives: isHabit ? [] : ['consumer-slow', 'not-confirming'],
    summary: 'The walsender keeps up, and the consumer confirms now and then, so the lag rises and falls.',
    advice: [!isHabit && { text: sampleLonger(130, 'to see that it confirms regularly') }],
  };
}

function slow(stream: Stream): Judgement {
  const { readings, now, walsender, seconds } = stream;
  const sending = waitShare(walsender, 'send');
  const isFrozen = sending >= 0.4 && growth(readings, sentLsn) === 0;
  return {
    verdict: 'consumer-slow',
    confidence: sending >= 0.4 ? 'medium' : 'low',
    alternatives: [
      ...ifPostgres(stream, isFrozen ? ['apply-blocked'] : []),
      ...ifPostgres(stream, ['apply-cpu', 'apply-seq-scan', 'apply-io']),
      'network',
    ],
    summary: 'The consumer, or the link to it, is the limit: it takes changes more slowly than the publisher has them.',
    evidence: [
      sending >= 0.4
        ? `The walsender waits to write ${formatShare(sending)} of the time.`
        : 'The consumer confirms, but stays behind what it was sent.',
      isFrozen &&
        `Its position did not move in ${formatDuration(seconds)}: the consumer is stuck, or inside one large transaction.`,
    ],
    advice: [
      now.subscription
        ? moreAccess(stream, 'subscriber')
        : connectOtherSide(stream, 'tell the subscriber from the link'),
      { text: "Look at the consumer's own CPU and at whatever it writes to. If it is idle, measure the link." },
    ],
    willNotHelp: ['More CPU or decoding memory on the publisher: the walsender is already waiting.'],
  };
}

function notConfirming(stream: Stream, silentSeconds: number): Judgement {
  const { now } = stream;
  const isOverdue = silentSeconds >= BATCH_SECONDS;
  const unconfirmed = (sentLsn(now) ?? walLsn(now) ?? 0) - (confirmedLsn(now) ?? 0);
  return {
    verdict: 'not-confirming',
    confidence: isOverdue ? 'high' : 'medium',
    alternatives: ifPostgres(stream, ['apply-blocked', 'apply-seq-scan']),
    summary: 'The consumer is connected and has been sent everything, but confirms nothing, so WAL piles up.',
    evidence: [
      `${formatBytes(unconfirmed)} is sent and not confirmed, and nothing was confirmed in ${formatDuration(silentSeconds)}.`,
    ],
    advice: [
      {
        text: 'Check that the consumer commits its offsets and reports them as flushed. A connector whose tables are quiet needs a heartbeat (in Debezium, heartbeat.interval.ms and heartbeat.action.query) to have anything to confirm.',
      },
      !isOverdue && {
        text: `Some consumers confirm only once a minute. ${sampleLonger(70, 'to rule that out')}`,
      },
      now.subscription ? moreAccess(stream, 'subscriber') : connectOtherSide(stream, 'see whether its worker is stuck'),
    ],
    willNotHelp: [
      'More CPU or bandwidth: everything has been sent.',
      'pg_replication_slot_advance(): it frees the WAL, but loses whatever the consumer had not stored.',
    ],
  };
}
