// Judges a lagging slot whose walsender is not the limit, when the other end cannot be seen.
import type { Verdict } from '../diagnosis';
import { formatBytes, formatDuration, formatShare } from '../figures-text';
import { LAG_TOLERANCE } from './figures';
import { shareOf } from './profile';
import { confirmedLsn, growth, lagOf, type Reading, secondsOf, sentLsn, steps, walLsn } from './readings';
import { connectOtherSide, moreAccess } from './remedies';
import type { Judgement, Stream } from './stream';

/** Connectors commonly confirm once a minute. */
const BATCH_SECONDS = 65;
const PILE_BYTES = 1024 * 1024;

/** Gives nothing for a consumer that keeps up and merely confirms now and then. */
export function judgeConsumer(stream: Stream): Judgement | undefined {
  const { readings, now, walsender } = stream;
  if (shareOf(walsender, 'send') >= 0.4) return slow(stream);
  const confirmations = steps(readings).filter(confirms);
  if (confirmations.length > 0) {
    // Socket buffers can hide a slow consumer for megabytes, but its confirmations fall further and further back.
    const lags = confirmations.map(([, after]) => lagOf(after) ?? 0);
    const isLosing = lags.length >= 3 && growth(readings, confirmedLsn) < 0.7 * growth(readings, walLsn);
    const isOverdue = confirmations.every(
      ([, after]) => (confirmedLsn(after) ?? 0) < (walLsn(readings[0] ?? now) ?? 0),
    );
    return isLosing || (isOverdue && Math.min(...lags) > PILE_BYTES) ? slow(stream) : undefined;
  }
  const history = stream.history();
  const lastConfirmation = steps(history).findLastIndex(confirms);
  const silentSeconds = secondsOf(history.slice(lastConfirmation + 1));
  if (lastConfirmation >= 0 && silentSeconds < BATCH_SECONDS) return undefined;
  const lag = lagOf(now) ?? 0;
  const pilesUp = lag > PILE_BYTES || (lag > 2 * LAG_TOLERANCE && growth(readings, walLsn) > LAG_TOLERANCE);
  return pilesUp ? notConfirming(stream, silentSeconds) : undefined;
}

function confirms(step: [Reading, Reading]): boolean {
  return growth(step, confirmedLsn) > 0;
}

function ifPostgres({ now }: Stream, verdicts: Verdict[]): Verdict[] {
  return now.slot?.plugin === 'pgoutput' ? verdicts : [];
}

function slow(stream: Stream): Judgement {
  const { readings, now, walsender, seconds } = stream;
  const sending = shareOf(walsender, 'send');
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
    confidence: 'high',
    alternatives: [
      ...ifPostgres(stream, ['apply-blocked', 'apply-seq-scan', 'apply-cpu']),
      ...(isOverdue ? [] : (['consumer-slow', 'healthy'] as const)),
    ],
    summary: 'The consumer is connected and has been sent everything, but confirms nothing, so WAL piles up.',
    evidence: [
      `${formatBytes(unconfirmed)} is sent and not confirmed, and nothing was confirmed in ${formatDuration(silentSeconds)}.`,
    ],
    advice: [
      {
        text: 'Check that the consumer commits its offsets and reports them as flushed. A connector whose tables are quiet needs a heartbeat (in Debezium, heartbeat.interval.ms and heartbeat.action.query) to have anything to confirm.',
      },
      !isOverdue && {
        text: 'Some consumers confirm only once a minute. To rule that out, sample for longer (--duration 70).',
      },
      now.subscription ? moreAccess(stream, 'subscriber') : connectOtherSide(stream, 'see whether its worker is stuck'),
    ],
    willNotHelp: [
      'More CPU or bandwidth: everything has been sent.',
      'pg_replication_slot_advance(): it frees the WAL, but loses whatever the consumer had not stored.',
    ],
  };
}
