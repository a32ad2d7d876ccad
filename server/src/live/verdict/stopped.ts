import { explainLoss } from '../../rules/server/slots';
import { quoteName } from '../../sql/quote';
import { formatDuration } from '../figures-text';
import type { Subscription } from '../samples';
import { copyFails } from './copy';
import { judgeError, probeEvidence } from './errors';
import { applyProfile, shareOf, shareOfEvent } from './profile';
import { confirmedLsn, growth, lagOf, latest, leaderOf, type Reading, steps } from './readings';
import { alterSubscription, connectOtherSide, COPY_AGAIN, dropSlot, NO_RESOURCES } from './remedies';
import { type Judgement, type Stream, tablesOf } from './stream';
import { hasRetried, isRead, judgeUnreadSlot } from './unread-slot';

export function judgeLost({ now: { slot, subscription } }: Stream): Judgement | undefined {
  if (!slot?.invalidation) return undefined;
  const { cause, prevention } = explainLoss(slot.invalidation);
  return {
    verdict: 'slot-lost',
    confidence: 'high',
    summary: `The slot is lost: ${cause}. It can never be read again.`,
    evidence: [`pg_replication_slots shows it as invalidated (${slot.invalidation}).`],
    advice: [
      subscription
        ? { text: `The missed changes are gone. To recover, ${COPY_AGAIN}.` }
        : {
            text: 'The missed changes are gone. Drop the slot, and start its consumer from a new snapshot.',
            ...dropSlot(slot),
          },
      prevention !== undefined && {
        text: `So that it does not happen again, ${prevention} and alert on inactive slots.`,
      },
    ],
    willNotHelp: [
      'Restarting the consumer, or changing a setting now: nothing brings the slot back.',
      'A new slot without a new copy: it runs, and silently lacks every change in between.',
    ],
  };
}

/** Judges a stream that has no lasting process at its ends. */
export function judgeStopped(stream: Stream): Judgement | undefined {
  const { slot, subscription } = stream.now;
  if (subscription)
    return subscription.isEnabled ? judgeEnabled(stream, subscription) : judgeDisabled(stream, subscription);
  return slot && judgeUnreadSlot(stream, slot);
}

function judgeDisabled(stream: Stream, subscription: Subscription): Judgement {
  const enable = alterSubscription(subscription, 'ENABLE');
  if (subscription.disablesOnError && (subscription.applyErrors || subscription.syncErrors)) {
    const failure =
      subscription.syncErrors && subscription.unreadyCount > 0 ? copyFails(stream, true) : judgeError(stream);
    return {
      ...failure,
      summary: `The subscription is disabled, most likely by disable_on_error. ${failure.summary}`,
      alternatives: [...(failure.alternatives ?? []).slice(0, 1), 'slot-inactive'],
      advice: [...(failure.advice ?? []), { text: 'Once the cause is gone, enable the subscription.', ...enable }],
    };
  }
  return {
    verdict: 'slot-inactive',
    confidence: 'high',
    summary: 'The subscription is disabled, so nothing reads its slot and the publisher keeps WAL for it.',
    evidence: ['pg_subscription.subenabled is false.', slotIsMissing(stream, subscription), probeEvidence(stream)],
    advice: [
      subscription.slotName === null
        ? { text: 'It has no slot (slot_name = NONE). Give it one before you enable it.' }
        : { text: 'Enable it, and it goes on where it stopped.', ...enable },
      {
        text: 'If it is no longer needed, drop it, which also drops the slot and frees the WAL.',
        sql: `DROP SUBSCRIPTION ${quoteName(subscription.name)};`,
        side: 'subscriber',
      },
    ],
    willNotHelp: [NO_RESOURCES],
  };
}

function judgeEnabled(stream: Stream, subscription: Subscription): Judgement | undefined {
  const { readings, now } = stream;
  const recent = applyProfile(latest(readings));
  const connecting = shareOfEvent(recent, /:libpqwalreceiver/i);
  const isWorking = shareOf(recent, 'absent') + connecting < 0.5 || (!!leaderOf(now) && isSettled(readings));
  // Losing the publisher counts as an apply error too.
  if ((now.publisherProblem ?? slotIsMissing(stream, subscription)) && !isWorking)
    return cannotConnect(stream, subscription, connecting);
  if (hasStandingError(readings)) return judgeError(stream);
  if (isWorking) return undefined;
  // Without a counter (14), or before the next retry is due, other traces of failed attempts must do.
  const isUncounted = subscription.applyErrors === null;
  const hasTraces = hasRetried(readings) || tablesOf(stream).some(({ failedInserts }) => failedInserts > 0);
  if (isUncounted ? hasTraces : !hasSeenRetryDue(stream) && connecting < 0.5 && subscription.applyErrors !== 0) {
    const failure = judgeError(stream);
    if (hasTraces || failure.confidence === 'high') return failure;
    return {
      ...failure,
      confidence: 'low',
      alternatives: [...(failure.alternatives ?? []).slice(0, 1), 'cannot-connect'],
    };
  }
  return stream.probe?.outcome === 'failed' ? judgeError(stream) : cannotConnect(stream, subscription, connecting);
}

/** Whether the same leader is there in the last two samples, and past connecting. */
function isSettled(readings: readonly Reading[]): boolean {
  const last = readings.slice(-2);
  const [before, after] = last.map(leaderOf);
  return !!before && before.pid === after?.pid && shareOfEvent(applyProfile(last), /:libpqwalreceiver/i) < 0.5;
}

/** An error in the window counts until a worker has shown that it gets further. */
function hasStandingError(readings: readonly Reading[]): boolean {
  const lastError = steps(readings).findLastIndex((step) => growth(step, (r) => r.subscription?.applyErrors) > 0);
  if (lastError < 0) return false;
  const since = readings.slice(lastError + 1);
  if (!isSettled(since)) return true;
  const now = since.at(-1);
  const hasMovedOn = now?.slot
    ? growth(since, confirmedLsn) > 0 || lagOf(now) === 0
    : shareOf(applyProfile(since.slice(-1)), 'idle') > 0.5;
  return !hasMovedOn;
}

function hasSeenRetryDue({ seconds, now }: Stream): boolean {
  return seconds >= (now.subscriber?.facts.retrySeconds ?? 0) + 0.5;
}

function slotIsMissing({ now }: Stream, { slotName }: Subscription): string | false {
  if (!now.publisher || slotName === null || now.publisher.slots.some(({ name }) => name === slotName)) return false;
  return `Its slot, ${quoteName(slotName)}, is missing: it does not exist on this publisher.`;
}

function cannotConnect(stream: Stream, subscription: Subscription, connecting: number): Judgement {
  const { now, seconds } = stream;
  const missing = slotIsMissing(stream, subscription);
  const isUncounted = subscription.applyErrors === null;
  const isBrief = !hasSeenRetryDue(stream);
  const mayBeError = !missing && !now.publisherProblem && connecting < 0.5 && (isUncounted || isBrief);
  const maxWorkers = now.subscriber?.facts.maxWorkers ?? Infinity;
  const isOutOfWorkers = !leaderOf(now) && (now.subscriber?.workerCount ?? 0) >= maxWorkers;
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
      isOutOfWorkers && `All ${maxWorkers} of max_logical_replication_workers are in use.`,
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
      isOutOfWorkers && {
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
