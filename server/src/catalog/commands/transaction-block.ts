import { joinSpans, type Span } from '../../sql/source';
import { Refused } from '../events';
import type { Step } from '../model';
import type { Scope } from '../scope';

/** How a step came to be in a transaction block, and how to get it out. */
export function adviseOnBlock({ within, history: { tool } }: Step): string {
  if (within === 'routine')
    return 'A DO block or a function is always one transaction. Run it as a statement of its own.';
  if (within === 'begin') return 'Move it after the COMMIT.';
  return `${tool?.name ?? 'The migration tool'} runs this in a transaction. ${tool?.optOutAdvice ?? 'Run it by hand, outside the migrations.'}`;
}

/** As in PreventInTransactionBlock: the command acts on the publisher, where nothing can be rolled back. */
export function refuseInTransaction({ step, session }: Scope, command: string, upTo: Span): void {
  if (!step.within) return;
  const place = session.transaction.openedBy ? 'run inside a transaction block' : 'be executed from a function';
  const span =
    upTo.file === step.statement.span.file ? joinSpans({ ...step.statement.span, end: upTo.end }, upTo) : upTo;
  throw new Refused(
    'transaction',
    'active_sql_transaction',
    span.start <= upTo.start ? span : upTo,
    `${command} cannot ${place}`,
    { advice: adviseOnBlock(step) },
  );
}
