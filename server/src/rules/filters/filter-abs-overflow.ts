import type { Formula } from '../../replication/filters/formula';
import type { Rule } from '../rule';
import { publicationTableObject } from '../wording';
import { maskFix, remainderFirstFix } from './bucketing';
import { filterFailuresOf, MENDS_LATER_ROWS, whenOf, withRecovery } from './filter-failures';
import { everywhere, rewriteAll, widening, widerType } from './rewrite';

export const filterAbsOverflow: Rule = {
  id: 'filter-abs-overflow',
  severity: 'error',
  summary: 'A row filter takes abs() or the negative of a value that can be the minimum of its integer type.',
  page: {
    problem: `An integer type has one more negative value than positive ones, so \`abs(x)\`, \`@ x\` and \`-x\` raise
\`integer out of range\` on its minimum. \`hashint8\`, \`hashtext\` and the other hash functions return any signed 32-bit
integer: id 963809240 hashes to -2147483648.

A filter runs in the walsender after the commit, so the writer sees no error. The walsender stops, reconnects and fails
on the same row again, while its slot holds on to WAL. Every filter of a split sees every row, so all its subscriptions
stop together.

The rule is silent where the value is first widened or reduced (\`abs(h::bigint)\`, \`abs(h % 4)\`), where \`CASE\`,
\`NULLIF\`, an earlier \`AND\` term or a \`CHECK\` keeps the minimum away, and for a column that a sequence fills.`,
    remedy: `Cast inside the call: \`abs(hashint8(id)::bigint) % 4\`. No row changes bucket, so the filters of a running split can
be changed one at a time. A cast after \`abs()\` comes too late.

For a split that is not yet deployed, \`(hashint8(id) & 3)\` is shorter. It is a different split, which puts a quarter of
the rows in another bucket. On running subscriptions that loses changes, even if all filters change in one transaction.

Neither change frees a slot that is already stuck, because WAL is decoded with the filter that held when it was written.
Nor does deleting the row, or \`ALTER SUBSCRIPTION ... SKIP\`. \`replint diagnose --format psql\` prints steps that do: they
mend every sibling filter and bring back the rows of every table in those subscriptions.

Do not switch to a newly created publication: up to PostgreSQL 17 the slot stays stuck, and 18 skips the whole backlog.
If the row only broke the initial copy, fixing the filter is enough.`,
    example: {
      bad: `CREATE TABLE events (id bigint PRIMARY KEY);
CREATE PUBLICATION events_0 FOR TABLE events WHERE (abs(hashint8(id)) % 4 = 0);`,
      good: `CREATE TABLE events (id bigint PRIMARY KEY);
CREATE PUBLICATION events_0 FOR TABLE events WHERE (abs(hashint8(id)::bigint) % 4 = 0);`,
    },
    manual: 'logical-replication-row-filter.html',
  },

  *check(topology) {
    for (const { provenError, here, siblings, outcome, related } of topology.derive(filterFailuresOf)) {
      if (provenError.kind !== 'sign') continue;
      const { formula } = provenError;
      const name = describeOperation(formula);
      const cast = `Cast to ${widerType(formula)} ${name === 'abs()' ? 'inside abs()' : 'first'}`;
      yield {
        at: formula.expr.span,
        message: `${name} fails ${whenOf(provenError)}: ${outcome}.`,
        help: `${cast}, which changes the result for no other row.`,
        related,
        object: publicationTableObject(here[0].publicationTable),
        fixes: () => {
          const rewording = { title: cast, safety: 'safe', why: MENDS_LATER_ROWS, siblings } as const;
          const casts = rewriteAll(topology, rewording, here, everywhere(formula, widening));
          const safe = casts.length > 0 ? casts : remainderFirstFix(topology, here, siblings, formula);
          return [...withRecovery(topology, siblings, safe), ...maskFix(topology, here, formula)];
        },
      };
    }
  },
};

function describeOperation({ op, expr }: Formula): string {
  if (op === 'negate') return 'Negation';
  return expr.kind === 'operator' ? 'The absolute value @' : 'abs()';
}
