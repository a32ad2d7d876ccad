import {
  awaitTransaction,
  endTransaction,
  finishPrepared,
  type SessionTransaction,
} from '../../changes/remedies/transactions';
import { quoteLiteral } from '../../postgres/quote';
import type { Side } from '../../postgres/sides';
import type { Advice } from '../diagnosis';
import { offer } from './advice';

interface Holding extends Omit<SessionTransaction, 'pid'> {
  /** Null for a prepared transaction, whose `gid` is null where it is not known. */
  readonly pid: number | null;
  readonly gid: string | null;
  /** Recommends ending the session, or waiting for it. Undefined recommends neither. */
  readonly mayBeEnded?: boolean;
}

/** The ways to be rid of a transaction in the connected database. What loses nothing comes first. */
export function transactionAdvice(side: Side, { pid, gid, mayBeEnded, ...rest }: Holding): Advice[] {
  if (pid !== null) {
    const session = { pid, ...rest };
    return [
      offer(
        'await-transaction',
        `Have the session of pid ${pid} commit or roll back.`,
        awaitTransaction(side, session),
        mayBeEnded === false,
      ),
      offer(
        'end-transaction',
        'If nobody is there to do that, end the session.',
        endTransaction(side, session),
        mayBeEnded,
      ),
    ];
  }
  if (gid === null)
    return [{ text: `Commit or roll back the prepared transaction, which pg_prepared_xacts on the ${side} lists.` }];
  return [
    offer(
      'commit-prepared',
      `Ask whatever prepared ${quoteLiteral(gid)} how it ended. If it committed:`,
      finishPrepared(side, gid, 'commit'),
    ),
    offer('roll-back-prepared', 'If it rolled back:', finishPrepared(side, gid, 'rollback')),
  ];
}
