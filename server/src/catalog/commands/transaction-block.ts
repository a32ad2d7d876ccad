import { joinSpans, type Span } from '../../base/source';
import { Refused } from '../model/notes';
import type { Execution } from '../model/objects';
import type { Scope } from './scope';

/** Says how a statement came to be in a transaction block, and how to get it out. */
export function adviseOnBlock({ within, history: { tool } }: Execution): string {
  if (within === 'routine')
    return 'A DO block or a function is always one transaction. Run it as a statement of its own.';
  if (within === 'begin') return 'Move it after the COMMIT.';
  return `${tool?.name ?? 'The migration tool'} runs this in a transaction. ${tool?.optOutAdvice ?? 'Run it by hand, outside the migrations.'}`;
}

/** As in PreventInTransactionBlock: the command acts on the publisher, where nothing can be rolled back. */
export function refuseInTransaction({ execution, session }: Scope, command: string, upTo: Span): void {
  if (!execution.within) return;
  const place = session.transaction.openedBy ? 'run inside a transaction block' : 'be executed from a function';
  const span =
    upTo.file === execution.statement.span.file
      ? joinSpans({ ...execution.statement.span, end: upTo.end }, upTo)
      : upTo;
  throw new Refused(
    'transaction',
    'active_sql_transaction',
    span.start <= upTo.start ? span : upTo,
    `${command} cannot ${place}`,
    { advice: adviseOnBlock(execution) },
  );
}

/** A migration tool may refuse a statement that the server would take. */
export function refuseAsTool({ session: { toolRefusal }, execution }: Scope, span: Span): void {
  if (!toolRefusal || execution.within === 'routine') return;
  const details = { advice: toolRefusal.advice, refusedBy: execution.history.tool?.name };
  throw new Refused('transaction', 'active_sql_transaction', span, toolRefusal.message, details);
}
