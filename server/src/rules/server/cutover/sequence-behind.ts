import { nextValueOf, setSequence } from '../../../changes/remedies/sequences';
import { quoteQualified } from '../../../postgres/quote';
import { type PairRule, stepsFix } from '../pair-rule';
import type { CutoverEvidence } from './evidence';

export const sequenceBehind: PairRule<CutoverEvidence> = {
  id: 'sequence-behind',
  severity: 'error',
  summary: 'A sequence on the subscriber would issue a value again.',
  page: {
    problem: `A stream carries rows, and leaves the subscriber's sequences where they were. After the switch an insert
fails on a duplicate key or, where no key guards it, a number is silently issued twice.

\`replint cutover\` compares every sequence, whether it is serial, an identity, named in a \`DEFAULT\` or called by the
application, and whichever way it counts. Two sequences are the same if they fill the same column, or else have the same
name. One that only the subscriber has is compared with the integer columns that it fills. A sequence that is ahead is
fine.`,
    remedy: `Once writes have stopped, run the \`setval\` steps. They never move a sequence back.`,
    manual: 'logical-replication-restrictions.html',
  },

  *check(_pair, { sequences }) {
    for (const { target, issued, source } of sequences) {
      const isAscending = target.increment > 0n;
      const next = nextValueOf(target);
      const isPast = isAscending ? next > issued.lastValue : next < issued.lastValue;
      if (isPast || (next === issued.lastValue && !issued.isCalled)) continue;
      const { schema, name } = target;
      const reached = source
        ? `the publisher's has reached ${issued.lastValue}`
        : `a column that it fills already has ${issued.lastValue}`;
      yield {
        side: 'subscriber',
        object: { kind: 'sequence', schema, name },
        message: `On the subscriber, ${quoteQualified(schema, name)} would issue ${next} next, but ${reached}.`,
        help: 'Move it forward once writes have stopped.',
        fixes: () => [stepsFix('Set the sequence', [setSequence(target, issued)])],
      };
    }
  },
};
