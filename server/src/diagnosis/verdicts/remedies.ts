// Advice and evidence that several verdicts share.
import { raiseWorkers } from '../../changes/remedies/parameters';
import { dropSlot } from '../../changes/remedies/slots';
import type { Side } from '../../postgres/sides';
import type { Advice } from '../diagnosis';
import { accessNotice } from '../notices';
import { offer, recommend } from '../remedies/advice';
import { missedRowsAdvice } from '../remedies/filters';
import { type RefillSet, refillSetOf } from '../remedies/refill-set';
import { transactionAdvice } from '../remedies/transactions';
import type { SampledBlocker, Slot } from '../samples';
import type { Stream } from './stream';

export function dropSlotAdvice(text: string, slot: Slot): Advice {
  return offer('drop-slot', text, dropSlot('publisher', slot), slot.isFailoverCopy);
}

export function causeOf({ subscriptions }: RefillSet): string {
  return JSON.stringify(subscriptions.map(({ name }) => name));
}

/** For a subscription that has missed changes for good. */
export function bringBackRows(stream: Stream, isCertain: boolean): { advice: Advice[]; cause?: string } {
  const set = refillSetOf(stream);
  if (typeof set === 'string') return { advice: [{ text: `Its tables have to be copied again. ${set}` }] };
  return { advice: missedRowsAdvice(set, isCertain), cause: causeOf(set) };
}

/** The grant or helper function that the role lacks on this side, if any. */
export function moreAccess({ now }: Stream, side: Side): Advice | undefined {
  const facts = now[side]?.facts;
  const notice = facts && accessNotice(side, facts);
  return notice && { text: notice.text, remedy: notice.remedy };
}

export function connectOtherSide({ now }: Stream, toLearn: string): Advice | undefined {
  if (now.problems) return undefined;
  if (!now.subscription) {
    const text = now.subscriber
      ? `If the consumer is another PostgreSQL database, take that as the subscriber to ${toLearn}.`
      : `If the consumer is PostgreSQL, also connect Replint to that subscriber to ${toLearn}. On the command line, add --subscriber.`;
    return now.slot?.plugin === 'pgoutput' ? { text } : undefined;
  }
  return now.slot
    ? undefined
    : {
        text: `Also connect Replint to this subscription's publisher to ${toLearn}. On the command line, add --publisher.`,
      };
}

export function sampleLonger(seconds: number, purpose: string): string {
  return `Sample for ${seconds} seconds ${purpose}. On the command line, add --duration ${seconds}.`;
}

export function endBlockers(blockers: readonly SampledBlocker[], side: Side): Advice[] {
  if (blockers.length === 0) {
    return [{ text: `End the transaction that holds the lock. pg_blocking_pids() on the ${side} names its session.` }];
  }
  return blockers.flatMap(({ pid, gid = null, state, writes, transactionStart }) =>
    transactionAdvice(side, {
      pid: pid === 0 ? null : pid,
      gid,
      startedAt: transactionStart,
      isReadOnly: writes === 'none',
      // An idle session will not let go by itself. Changed rows are its owner's to give up.
      mayBeEnded: !!state?.startsWith('idle') && (writes === 'none' || (writes === 'maybe' && side === 'subscriber')),
    }),
  );
}

export function outOfWorkers({ now: { subscriber } }: Stream): string | undefined {
  if (!subscriber || subscriber.workerCount < subscriber.facts.maxWorkers) return undefined;
  return `All ${subscriber.facts.maxWorkers} of max_logical_replication_workers are in use.`;
}

export function moreWorkers(stream: Stream): Advice | undefined {
  const { subscriber } = stream.now;
  if (!subscriber || !outOfWorkers(stream)) return undefined;
  const { maxWorkers: workers, maxProcesses: processes, enabledSubscriptions = workers } = subscriber.facts;
  const steps = raiseWorkers('subscriber', {
    workers,
    processes,
    subscriptions: Math.max(workers, enabledSubscriptions),
  });
  return recommend('raise-workers', 'Give the subscriber more workers, and restart it.', steps);
}

export const NO_BANDWIDTH = 'More bandwidth: the link is not what limits this stream.';
export const NO_MORE_SUBSCRIPTIONS =
  'More subscriptions: each walsender decodes all of the WAL, so they add to the load.';
export const NO_RESOURCES = 'More CPU, bandwidth or subscriptions: the stream is stopped, not slow.';
