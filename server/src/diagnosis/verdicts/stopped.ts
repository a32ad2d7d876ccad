import { enableSubscriptions } from '../../changes/remedies/subscriptions';
import { lossyStep } from '../../changes/step';
import { quoteName } from '../../postgres/quote';
import type { ProcessProfile, Verdict } from '../diagnosis';
import { offer, recommend } from '../remedies/advice';
import type { SampledSubscription } from '../samples';
import { cannotConnect, hasSeenRetryDue, missingSlot, recreateSlot } from './cannot-connect';
import { copyFails } from './copy';
import { judgeError, probeEvidence } from './errors';
import { applyProfile, shareOfEvent, waitShare } from './profile';
import {
  confirmedLsn,
  consecutivePairs,
  growth,
  hasRetried,
  lagOf,
  latestReadings,
  leaderOf,
  type Reading,
} from './readings';
import { NO_RESOURCES } from './remedies';
import { type Judgement, type Stream, tablesOf } from './stream';
import { judgeUnreadSlot } from './unread-slot';

/** Judges a stream that has no lasting process at its ends. */
export function judgeStopped(stream: Stream): Judgement | undefined {
  const { slot, subscription } = stream.now;
  if (subscription)
    return subscription.isEnabled ? judgeEnabled(stream, subscription) : judgeDisabled(stream, subscription);
  return slot && judgeUnreadSlot(stream, slot);
}

function judgeDisabled(stream: Stream, subscription: SampledSubscription): Judgement {
  const enable = enableSubscriptions([subscription.name]);
  const missing = missingSlot(stream, subscription);
  if (!missing && subscription.disablesOnError && (subscription.applyErrors || subscription.syncErrors)) {
    const failure =
      subscription.syncErrors && subscription.unreadyCount > 0 ? copyFails(stream, true) : judgeError(stream);
    return {
      ...failure,
      summary: `${failure.summary} The subscription is disabled, most likely by disable_on_error.`,
      alternatives: alternativesWith(failure, 'slot-inactive'),
      advice: [
        ...(failure.advice ?? []),
        offer('enable-subscription', 'Once the cause is gone, enable the subscription.', enable),
      ],
    };
  }
  const hasSlot = subscription.slotName !== null;
  const drop = lossyStep(
    'skips',
    'subscriber',
    `DROP SUBSCRIPTION ${quoteName(subscription.name)};`,
    'its backlog and all later changes never arrive. Its slot goes too, which frees the WAL.',
  );
  const resumption = missing
    ? recreateSlot(stream).advice
    : hasSlot
      ? [recommend('enable-subscription', 'Enable it, and it goes on where it stopped.', enable)]
      : [{ text: 'It has no slot (slot_name = NONE). Give it one before you enable it.' }];
  return {
    verdict: 'slot-inactive',
    confidence: 'high',
    summary: `The subscription is disabled${missing || !hasSlot ? '' : ', so nothing reads its slot and the publisher keeps WAL for it'}.`,
    evidence: ['pg_subscription.subenabled is false.', missing, probeEvidence(stream)],
    advice: [...resumption, !missing && offer('drop-subscription', 'If it is no longer needed, drop it.', [drop])],
    willNotHelp: [NO_RESOURCES],
  };
}

function judgeEnabled(stream: Stream, subscription: SampledSubscription): Judgement | undefined {
  const { readings, now } = stream;
  const recent = applyProfile(latestReadings(readings));
  const connecting = connectingShare(recent);
  const isWorking = waitShare(recent, 'absent') + connecting < 0.5 || (!!leaderOf(now) && isSettled(readings));
  // Losing the publisher counts as an apply error too.
  if ((now.problems?.publisher ?? missingSlot(stream, subscription)) && !isWorking)
    return cannotConnect(stream, subscription, connecting);
  if (hasStandingError(readings)) return judgeError(stream);
  if (isWorking) return undefined;
  return uncountedError(stream, subscription, connecting) ?? cannotConnect(stream, subscription, connecting);
}

/** Without a counter (14), or before the next retry is due, other traces of failed attempts must do. */
function uncountedError(
  stream: Stream,
  { applyErrors }: SampledSubscription,
  connecting: number,
): Judgement | undefined {
  const hasTraces = hasRetried(stream.readings) || tablesOf(stream).some(({ failedInserts }) => failedInserts > 0);
  const isBetweenRetries = applyErrors !== 0 && !hasSeenRetryDue(stream) && connecting < 0.5;
  const isSuspected = applyErrors === null ? hasTraces : isBetweenRetries;
  if (!isSuspected) return stream.probe?.outcome === 'failed' ? judgeError(stream) : undefined;
  const failure = judgeError(stream);
  if (hasTraces || failure.confidence === 'high') return failure;
  return { ...failure, confidence: 'low', alternatives: alternativesWith(failure, 'cannot-connect') };
}

/** Only two are reported, so the new one takes the place of any but the likeliest. */
function alternativesWith({ alternatives = [] }: Judgement, other: Verdict): Verdict[] {
  return [...alternatives.slice(0, 1), other];
}

function connectingShare(applyWorker: ProcessProfile | null): number {
  return shareOfEvent(applyWorker, /:libpqwalreceiver/i);
}

/** Whether the same leader is there in the last two samples, and past connecting. */
function isSettled(readings: readonly Reading[]): boolean {
  const last = readings.slice(-2);
  const [before, after] = last.map(leaderOf);
  return !!before && before.pid === after?.pid && connectingShare(applyProfile(last)) < 0.5;
}

/** An error in the window counts until a worker has shown that it gets further. */
function hasStandingError(readings: readonly Reading[]): boolean {
  const lastError = consecutivePairs(readings).findLastIndex(
    (step) => growth(step, (r) => r.subscription?.applyErrors) > 0,
  );
  if (lastError < 0) return false;
  const since = readings.slice(lastError + 1);
  if (!isSettled(since)) return true;
  const now = since.at(-1);
  const hasMovedOn = now?.slot
    ? growth(since, confirmedLsn) > 0 || lagOf(now) === 0
    : waitShare(applyProfile(since.slice(-1)), 'idle') > 0.5;
  return !hasMovedOn;
}
