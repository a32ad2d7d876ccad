import { quoteLiteral } from '../../postgres/quote';
import { doBlock } from '../plpgsql';
import { lossyStep, runStep, type Step, waitStep } from '../step';

/** A session's open transaction. Its start, in milliseconds since 1970, tells it from a later one of the same pid. */
export interface SessionTransaction {
  readonly pid: number;
  readonly startedAt?: number | null;
  /** It has changed nothing, so ending it loses nothing. */
  readonly isReadOnly?: boolean;
}

function activityOf({ pid, startedAt }: SessionTransaction): string {
  const start = startedAt ? `to_timestamp(${(startedAt + 1) / 1000})` : 'now()';
  return `FROM pg_stat_activity WHERE pid = ${pid} AND xact_start <= ${start}`;
}

export function awaitTransaction(node: string, transaction: SessionTransaction): Step[] {
  // A transaction sees one snapshot of pg_stat_activity until it clears that.
  const loop = `WHILE EXISTS (SELECT ${activityOf(transaction)}) LOOP\n  PERFORM pg_sleep(0.2), pg_stat_clear_snapshot();\nEND LOOP;`;
  const why = `Ends once whoever runs pid ${transaction.pid} has committed or rolled back. Nothing is lost.`;
  return [waitStep(node, doBlock([loop]), why)];
}

export function endTransaction(node: string, transaction: SessionTransaction): Step[] {
  const { pid, isReadOnly } = transaction;
  const sql = `SELECT pg_terminate_backend(pid, 5000) ${activityOf(transaction)}`;
  return [
    isReadOnly
      ? runStep(
          node,
          `${sql} AND backend_xid IS NULL;`,
          `Ends the session of pid ${pid}, if it has still changed nothing.`,
        )
      : lossyStep(
          'destroys',
          node,
          `${sql};`,
          `ends the session of pid ${pid}, and rolls back what it has not committed.`,
        ),
  ];
}

/** `node` must be the database in which the transaction was prepared. */
export function finishPrepared(node: string, gid: string, how: 'commit' | 'rollback'): Step[] {
  const name = quoteLiteral(gid);
  return [
    how === 'commit'
      ? runStep(node, `COMMIT PREPARED ${name};`, 'Keeps its changes. Do this if its other participants committed.')
      : lossyStep(
          'destroys',
          node,
          `ROLLBACK PREPARED ${name};`,
          'discards its changes. Do this if the others rolled back.',
        ),
  ];
}
