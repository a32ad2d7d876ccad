// Advice and evidence that several verdicts share.
import { quoteName } from '../../postgres/quote';
import type { Side } from '../../postgres/sides';
import { dropSlotSql } from '../../postgres/slots';
import type { Advice, Blocker } from '../diagnosis';
import { accessNotice } from '../notices';
import type { SampledSubscription, Slot } from '../samples';
import type { Stream } from './stream';

export function alterSubscription({ name }: SampledSubscription, action: string): Pick<Advice, 'sql' | 'side'> {
  return { sql: `ALTER SUBSCRIPTION ${quoteName(name)} ${action};`, side: 'subscriber' };
}

export function dropSlot({ name }: Slot): Pick<Advice, 'sql' | 'side'> {
  return { sql: dropSlotSql(name), side: 'publisher' };
}

/** The grant or helper function that the role lacks on this side, if any. */
export function moreAccess({ now }: Stream, side: Side): Advice | undefined {
  const facts = now[side]?.facts;
  const notice = facts && accessNotice(side, facts);
  return notice && { text: notice.text, sql: notice.sql, side };
}

export function connectOtherSide({ now }: Stream, toLearn: string): Advice | undefined {
  if (!now.subscription) {
    const text = `If the consumer is PostgreSQL, also connect Replint to that subscriber to ${toLearn}. On the command line, add --subscriber.`;
    return now.slot?.plugin === 'pgoutput' ? { text } : undefined;
  }
  return now.slot || now.publisherProblem
    ? undefined
    : {
        text: `Also connect Replint to this subscription's publisher to ${toLearn}. On the command line, add --publisher.`,
      };
}

export function sampleLonger(seconds: number, purpose: string): string {
  return `Sample for ${seconds} seconds ${purpose}. On the command line, add --duration ${seconds}.`;
}

export function endBlocker(blockers: readonly Blocker[], side: Side): Advice {
  const session = blockers.find(({ pid }) => pid !== 0);
  if (session) {
    return {
      text: `Commit or roll back the transaction of pid ${session.pid}. Ending the session rolls its work back.`,
      sql: `SELECT pg_terminate_backend(${session.pid});`,
      side,
    };
  }
  return blockers.length > 0
    ? { text: 'Commit or roll back the prepared transaction.', sql: 'SELECT * FROM pg_prepared_xacts;', side }
    : {
        text: 'Find the sessions that hold the lock, and end their transactions.',
        sql: `SELECT pid, pg_blocking_pids(pid) FROM pg_stat_activity WHERE wait_event_type = 'Lock';`,
        side,
      };
}

export function outOfWorkers({ now: { subscriber } }: Stream): string | undefined {
  if (!subscriber || subscriber.workerCount < subscriber.facts.maxWorkers) return undefined;
  return `All ${subscriber.facts.maxWorkers} of max_logical_replication_workers are in use.`;
}

export const COPY_AGAIN =
  'drop the subscription and any other that fills the same tables, empty those tables on the subscriber and create the subscriptions again, so that every row is copied afresh';

export const NO_BANDWIDTH = 'More bandwidth: the link is not what limits this stream.';
export const NO_MORE_SUBSCRIPTIONS =
  'More subscriptions: each walsender decodes all of the WAL, so they add to the load.';
export const NO_RESOURCES = 'More CPU, bandwidth or subscriptions: the stream is stopped, not slow.';
