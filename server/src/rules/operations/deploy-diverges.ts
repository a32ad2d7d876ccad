import { displayName, sqlName } from '../../catalog/model/catalog';
import { lineageOf } from '../../catalog/model/membership';
import type { Site } from '../../catalog/model/objects';
import type { Fix } from '../../changes/fix';
import { insertBelow } from '../../changes/placement';
import { type Divergence, divergences } from '../../deploy/divergence';
import { planFix } from '../../deploy/plan';
import { resendingAssignment } from '../../deploy/repairs';
import { newChanges } from '../../deploy/verdict';
import { quoteName } from '../../postgres/quote';
import type { Topology } from '../../replication/topology';
import type { Rule } from '../rule';
import { tableObject } from '../wording';

export const deployDiverges: Rule = {
  id: 'deploy-diverges',
  severity: 'error',
  summary: 'A new migration leaves the rows that are already there different on the two sides.',
  page: {
    problem: `
\`ADD COLUMN ... DEFAULT\` and \`ALTER COLUMN ... TYPE ... USING\` write to every row, and none of that is replicated. The
two sides end equal only if both compute the same values. They do not where:

- the default or the \`USING\` clause gives each server values of its own, as \`gen_random_uuid()\`, \`now()\`, a serial or an
  identity does;
- only one side has the \`USING\` clause, or the two have different defaults.

No error follows. If the column becomes the key, every later update of an old row is lost too. The rule looks at the newest
migration, at those that \`--since\` selects, and at what a single script does after its CREATE SUBSCRIPTION. Where the
files show no subscription, one is assumed and the finding is a warning at most.`,
    remedy: `
End the publisher's migration with an UPDATE of every row, such as \`UPDATE t SET token = token\`, which sends the values.
The subscriber adds the column without its default, and without NOT NULL until then. Where the subscriber finds rows by
the column, only a new copy helps. \`replint plan\` writes the steps for either; see [deploying](../deploying.md).`,
    example: {
      deployed: `
CREATE TABLE orders (id bigint PRIMARY KEY, total numeric);
CREATE PUBLICATION billing FOR TABLE orders;`,
      bad: 'ALTER TABLE orders ADD COLUMN source uuid DEFAULT gen_random_uuid();',
      good: `
ALTER TABLE orders ADD COLUMN source uuid DEFAULT '00000000-0000-0000-0000-000000000000';`,
    },
    manual: 'logical-replication-restrictions.html',
  },

  *check(topology) {
    const reported = new Set<Site['span']>();
    for (const divergence of topology.derive(divergences)) {
      const { site, counterpart, receiver, column, canResend } = divergence;
      // A change to a partitioned table is one to each of its partitions too.
      if (reported.has(site.span)) continue;
      reported.add(site.span);
      const table = lineageOf(receiver.table).at(-1) ?? receiver.table;
      yield {
        at: site.span,
        message: `The old rows of ${displayName(table)} will differ in ${quoteName(column.name)} between the two sides: ${reasonOf(divergence)}.`,
        help: canResend
          ? 'Send the values with an UPDATE of every row on the publisher. "replint plan" writes the steps.'
          : 'An UPDATE cannot send these values, so the table has to be copied again. "replint plan" writes the steps.',
        atMost: receiver.link ? undefined : canResend ? 'warning' : 'info',
        related: counterpart ? [{ span: counterpart.span, message: 'The other side changes the column here.' }] : [],
        object: tableObject(table),
        fixes: () => [...stepsFix(topology, divergence), ...updateFix(divergence)],
      };
    }
  },
};

function reasonOf({ cause, how, side }: Divergence): string {
  const clause = how === 'default' ? 'this default' : 'this USING clause';
  if (cause === 'per-server') return `${clause} gives each server values of its own, and they are not replicated`;
  if (how === 'default') return 'each side fills them from a different default';
  return `only the ${side} has ${clause}, and its values are not replicated`;
}

function stepsFix(topology: Topology, { site, side }: Divergence): Fix[] {
  const hasStatement = ({ statement }: { statement: unknown }): boolean => statement === site.execution.statement;
  const change =
    side === 'publisher'
      ? topology.derive(newChanges).find(({ timeline }) => timeline.moments.some(hasStatement))
      : undefined;
  return change ? planFix(topology, change) : [];
}

/** After a conversion on one side alone the subscriber's type may not even read the values. */
function updateFix({ receiver: { table }, column, site, side, how, canResend }: Divergence): Fix[] {
  const isLatest = column.changed?.execution === site.execution && table.triggers.length === 0;
  if (!canResend || !isLatest || side !== 'publisher' || how !== 'default' || column.filler === 'identity') return [];
  const sql = `UPDATE ${sqlName(lineageOf(table).at(-1) ?? table)} SET ${resendingAssignment(column)};`;
  return [
    { title: 'Send the values with an UPDATE', safety: 'unsafe', edits: insertBelow(site.execution.outermost, sql) },
  ];
}
