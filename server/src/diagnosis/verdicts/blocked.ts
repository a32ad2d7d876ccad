import { formatShare } from '../../base/units';
import { describeBlocker, formatTable } from '../figures-text';
import { blockersOf } from './figures';
import { applyProfile, waitShare } from './profile';
import { latestReadings } from './readings';
import { endBlockers, NO_RESOURCES } from './remedies';
import { type Judgement, type Stream, tablesOf } from './stream';

/** The walsender says nothing here: socket buffers let it idle, and after `wal_sender_timeout` it is gone. */
export function judgeBlocked(stream: Stream): Judgement | undefined {
  const recent = latestReadings(stream.readings);
  const lockShare = waitShare(applyProfile(recent), 'lock');
  if (lockShare < 0.5) return undefined;
  const blockers =
    recent
      .map(({ subscription }) => blockersOf(subscription?.workers.filter(({ role }) => role !== 'sync') ?? []))
      .findLast((found) => found.length > 0) ?? [];
  const locked = tablesOf(stream).filter(({ lock }) => lock !== null);
  const table = (locked.find(({ lock }) => lock === 'awaited') ?? (locked.length === 1 ? locked[0] : undefined))?.table;
  const holder = blockers[0] ? `, held by ${describeBlocker(blockers[0])}` : '';
  return {
    verdict: 'apply-blocked',
    confidence: lockShare > 0.8 ? 'high' : 'medium',
    summary: `The apply worker waits for a lock${table ? ` on ${formatTable(table)}` : ''}${holder}.`,
    table,
    cause: blockers.map(({ pid }) => pid).join() || undefined,
    evidence: [
      `It was waiting for a lock in ${formatShare(lockShare)} of the latest looks.`,
      stream.now.slot?.sender === null &&
        'The walsender has given up waiting (wal_sender_timeout), which is why the slot is inactive.',
    ],
    advice: [
      ...endBlockers(blockers, 'subscriber'),
      {
        text: 'Keep transactions that lock or write replicated tables short on the subscriber; idle_in_transaction_session_timeout ends forgotten ones.',
      },
    ],
    willNotHelp: [NO_RESOURCES, 'Restarting the subscription: the new worker waits for the same lock.'],
  };
}
