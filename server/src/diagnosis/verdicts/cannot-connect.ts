import { formatDuration } from '../../base/units';
import { quoteName } from '../../postgres/quote';
import type { Advice } from '../diagnosis';
import type { SampledSubscription } from '../samples';
import { growth, isRead, leaderOf } from './readings';
import { bringBackRows, connectOtherSide, moreWorkers, NO_RESOURCES, outOfWorkers } from './remedies';
import type { Judgement, Stream } from './stream';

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

/** A slot that was dropped, or left behind in a failover, took its changes with it. */
export function recreateSlot(stream: Stream): { advice: Advice[]; cause?: string } {
  // A missing slot counts as no error, so a worker that fails has found its slot on some other server.
  // A disabled one shows nothing of where it would connect.
  const readsElsewhere = growth(stream.readings, ({ subscription }) => subscription?.applyErrors) > 0;
  const { advice, cause } = bringBackRows(stream, !readsElsewhere && !!stream.now.subscription?.isEnabled);
  const text = 'Check that this is its publisher. If it is, the changes since the slot went are gone.';
  return { advice: [{ text }, ...advice], cause };
}

/** `connecting` is the share of the latest looks in which the worker waited for the publisher to answer. */
export function cannotConnect(stream: Stream, subscription: SampledSubscription, connecting: number): Judgement {
  const { now, seconds } = stream;
  const missing = missingSlot(stream, subscription);
  const recovery = missing === undefined ? undefined : recreateSlot(stream);
  const publisherProblem = now.problems?.publisher;
  const isUncounted = subscription.applyErrors === null;
  const isBrief = !hasSeenRetryDue(stream);
  const mayBeError = !missing && !publisherProblem && connecting < 0.5 && (isUncounted || isBrief);
  const noFreeWorker = !leaderOf(now) && outOfWorkers(stream);
  const rival = !leaderOf(now) && isRead(stream.readings.slice(-2)) && now.slot?.sender;
  return {
    verdict: 'cannot-connect',
    confidence: mayBeError ? (now.slot && !isBrief ? 'medium' : 'low') : 'high',
    alternatives: [
      ...(now.publisher || publisherProblem ? [] : (['slot-lost'] as const)),
      ...(mayBeError ? (['apply-error', 'walsender-error'] as const) : []),
    ],
    cause: recovery?.cause ?? (publisherProblem ? 'the publisher' : noFreeWorker ? 'no free worker' : undefined),
    summary: `The subscription is enabled, but its worker cannot start streaming.${missing ? ` ${missing}` : ''}`,
    evidence: [
      `No worker lasted in ${formatDuration(seconds)}, and ${isUncounted ? 'there is no count of errors' : 'its attempts count as no apply error'}.`,
      publisherProblem && `Replint cannot reach the publisher either. ${publisherProblem}`,
      connecting >= 0.5 && 'The worker is waiting for the publisher to answer.',
      noFreeWorker,
      !!rival && `Another consumer, served by pid ${rival.pid}, is reading the slot.`,
    ],
    advice: [
      ...(recovery?.advice ?? []),
      !now.publisher && {
        text: `${publisherProblem ? 'Start the publisher, or mend the way to it' : 'If the publisher is down, start it'}. The subscription then goes on by itself, with nothing lost.`,
      },
      !!noFreeWorker && !missing && moreWorkers(stream),
      !missing &&
        !noFreeWorker &&
        !publisherProblem && {
          text: `In the subscriber's log, look for "could not connect to the publisher" or "could not start WAL streaming". Check the host and password in the subscription's connection, pg_hba.conf, max_wal_senders on the publisher, and on the subscriber max_worker_processes and max_active_replication_origins (before 18, max_replication_slots).`,
        },
      mayBeError &&
        !!now.slot &&
        !stream.probe && { text: 'replint diagnose --probe shows whether it is the walsender that fails.' },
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
