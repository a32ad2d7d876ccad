import { formatDuration } from '../../base/units';
import { quoteName } from '../../postgres/quote';
import type { SampledSubscription } from '../samples';
import { leaderOf } from './readings';
import { connectOtherSide, COPY_AGAIN, NO_RESOURCES, outOfWorkers } from './remedies';
import type { Judgement, Stream } from './stream';
import { isRead } from './unread-slot';

/** Whether the window is long enough to hold the next attempt of a failing worker. */
export function hasSeenRetryDue({ seconds, now }: Stream): boolean {
  return seconds >= (now.subscriber?.facts.retrySeconds ?? 0) + 0.5;
}

/** The evidence, if the slot is missing. */
export function missingSlot({ now }: Stream, { slotName }: SampledSubscription): string | undefined {
  if (!now.publisher || slotName === null || now.publisher.slots.some(({ name }) => name === slotName))
    return undefined;
  return `Its slot, ${quoteName(slotName)}, is missing: it does not exist on this publisher.`;
}

/** `connecting` is the share of the latest looks in which the worker waited for the publisher to answer. */
export function cannotConnect(stream: Stream, subscription: SampledSubscription, connecting: number): Judgement {
  const { now, seconds } = stream;
  const missing = missingSlot(stream, subscription);
  const isUncounted = subscription.applyErrors === null;
  const isBrief = !hasSeenRetryDue(stream);
  const mayBeError = !missing && !now.publisherProblem && connecting < 0.5 && (isUncounted || isBrief);
  const noFreeWorker = !leaderOf(now) && outOfWorkers(stream);
  const rival = !leaderOf(now) && isRead(stream.readings.slice(-2)) && now.slot?.sender;
  return {
    verdict: 'cannot-connect',
    confidence: mayBeError ? (now.slot && !isBrief ? 'medium' : 'low') : 'high',
    alternatives: [
      ...(now.publisher || now.publisherProblem ? [] : (['slot-lost'] as const)),
      ...(mayBeError ? (['apply-error', 'walsender-error'] as const) : []),
    ],
    summary: `The subscription is enabled, but its worker cannot start streaming.${missing ? ` ${missing}` : ''}`,
    evidence: [
      `No worker lasted in ${formatDuration(seconds)}, and ${isUncounted ? 'PostgreSQL 14 does not count errors' : 'its attempts count as no apply error'}.`,
      now.publisherProblem && `Replint cannot reach the publisher either. ${now.publisherProblem}`,
      connecting >= 0.5 && 'The worker is waiting for the publisher to answer.',
      noFreeWorker,
      !!rival && `Another consumer, served by pid ${rival.pid}, is reading the slot.`,
    ],
    advice: [
      missing
        ? {
            text: `Check that this is its publisher. If the slot was dropped, or lost in a failover, the changes since then are gone: set slot_name = NONE, ${COPY_AGAIN}.`,
          }
        : {
            text: "The subscriber's log has the reason. Check the host and password in the subscription's connection, pg_hba.conf, max_wal_senders on the publisher, and on the subscriber max_worker_processes and max_active_replication_origins (before 18, max_replication_slots).",
          },
      !!noFreeWorker && {
        text: 'Raise max_logical_replication_workers and max_worker_processes, and restart the subscriber.',
      },
      isBrief &&
        mayBeError && {
          text: `Sample for more than ${formatDuration((now.subscriber?.facts.retrySeconds ?? 0) + 1)}, the time between a worker's attempts.`,
        },
      !now.publisher && connectOtherSide(stream, 'see whether the slot is missing or lost'),
    ],
    willNotHelp: [
      NO_RESOURCES,
      !!missing && 'Only creating the slot again: it runs, and silently lacks every change in between.',
    ],
  };
}
