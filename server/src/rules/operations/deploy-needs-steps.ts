import { encloses } from '../../base/source';
import { divergences } from '../../deploy/divergence';
import { planFix } from '../../deploy/plan';
import type { Moment } from '../../deploy/timeline';
import { type Verdict, verdicts } from '../../deploy/verdict';
import type { Report, Rule } from '../rule';
import { tableObject } from '../wording';

export const deployNeedsSteps: Rule = {
  id: 'deploy-needs-steps',
  severity: 'warning',
  summary: 'A new migration is unsafe run whole on each side, in either order.',
  page: {
    problem: `
A subscriber has to take the rows that were written before a migration and those written after it. For some migrations
neither its old schema nor its new one does:

- one part has to be on subscribers first and another last, as when a column is added, filled and made NOT NULL;
- a table, a column or an enum label is renamed, or a type's values are converted;
- the migration also changes rows, which the stream brings and a subscriber must not change again;
- the subscriber's own new migration repeats such a change, as with the same INSERT in both folders.

A new row filter or a longer column list leaves the rows that are already there as they were. That is a note, since it
may be meant. So is every finding where the files show no subscriber. The rule looks only at the newest migration, or at those that \`--since\` selects.`,
    remedy: `
Follow the fix, which is what \`replint plan\` prints; see [deploying](../deploying.md). The finding goes once the
subscriber's folder has the steps as migrations, unless they need a pause or a repair. Then suppress it in the migration.`,
    example: {
      deployed: `
CREATE TABLE orders (id bigint PRIMARY KEY, total numeric);
CREATE PUBLICATION billing FOR TABLE orders;`,
      bad: `
ALTER TABLE orders ADD COLUMN region text;
UPDATE orders SET region = 'eu';
ALTER TABLE orders ALTER COLUMN region SET NOT NULL;`,
      good: `
ALTER TABLE orders ADD COLUMN region text NOT NULL DEFAULT 'eu';`,
    },
    manual: 'logical-replication-restrictions.html',
  },

  *check(topology) {
    const reported = new Set<object>();
    for (const verdict of topology.derive(verdicts)) {
      const { change, deed, kind } = verdict;
      const words = wordsFor(verdict);
      const subject = kind === 'repeated' ? deed.span : deed.span.file;
      const isOtherMistake = (): boolean =>
        topology.derive(divergences).some(({ site }) => encloses(site.execution.statement.span, deed.span));
      if (!words || reported.has(subject) || (kind === 'unsent' && isOtherMistake())) continue;
      reported.add(subject);
      yield {
        at: deed.span,
        ...words,
        atMost: isMereNote(verdict) ? 'info' : undefined,
        related: 'other' in verdict ? [{ span: verdict.other.span, message: `This ${verdict.other.what}.` }] : [],
        object: deed.table && tableObject(deed.table),
        fixes: () => planFix(topology, change),
      };
    }
  },
};

/** Nothing may be subscribed, a new filter may be meant to leave old rows alone, and a lost identity has its own rule. */
function isMereNote({ kind, change, follower, deed: { span, table } }: Verdict): boolean {
  const { moments, start, end } = change.timeline;
  const { links, catalog } = follower.mirror.reader;
  if (links.length === 0 && !catalog) return true;
  const isInPublication = ({ statement }: Moment): boolean =>
    statement.command.kind === 'publication' && encloses(statement.span, span);
  if (kind === 'unsent' && moments.some(isInPublication)) return true;
  const [first, last] = [start, end].map((states) => table && states.get(table));
  return table?.created !== undefined && first?.identity !== undefined && last !== undefined && !last.identity;
}

const SEE_PLAN = '"replint plan" writes the steps.';

function wordsFor(verdict: Verdict): Pick<Report, 'message' | 'help'> | undefined {
  const { what } = verdict.deed;
  const lead = 'Neither side can simply run this migration first:';
  switch (verdict.kind) {
    case 'pause':
      return {
        message: `${lead} it ${what}, and no form of a subscriber takes both the rows from before and those from after.`,
        help: `Pause writes, let subscribers catch up, and change both sides. ${SEE_PLAN} ${verdict.move?.withoutPause ? `To do without a pause: ${verdict.move.withoutPause}` : ''}`.trim(),
      };
    case 'both-ways':
      return {
        message: `${lead} a subscriber needs the change that ${verdict.other.what} before the publisher has it, and the one that ${what} only afterwards.`,
        help: `Give subscribers one migration to run before it, and one to run once they have caught up. ${SEE_PLAN}`,
      };
    case 'writes':
      return {
        message: `${lead} it ${verdict.other.what}, which subscribers need too, and ${what}, which they must not repeat.`,
        help: `Give subscribers the change of schema alone. The stream brings the rows. ${SEE_PLAN}`,
      };
    case 'unsent':
      return {
        message: `This ${what}, so the rows that subscribers already have will differ from the publisher's.`,
        help: `Those rows have to be sent again, or copied anew. ${SEE_PLAN}`,
      };
    case 'repeated':
      return {
        message:
          "The publisher's new migration changes the same rows, and the stream brings that. Done here too, an INSERT stalls the subscription on a duplicate key, and any other change is made twice.",
        help: "Remove this statement from the subscriber's migration.",
      };
    case 'premature':
      return {
        message: `This ${what} after ${verdict.follower.mirror.reader.node} has done so, which stalls its subscription on the rows that are written in between.`,
        help: `Change the publisher first, and the subscriber once it has caught up. ${SEE_PLAN}`,
      };
    default:
      return undefined;
  }
}
