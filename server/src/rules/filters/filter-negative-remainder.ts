import { groupBy } from '../../base/collections';
import type { Fix } from '../../changes/fix';
import { describeRow, literalOf, textOfFormula } from '../../replication/filters/describe';
import { NEGATIVE } from '../../replication/filters/ranges';
import {
  type Remainder,
  remaindersIn,
  type SignedLoss,
  signedLosses,
  unitOf,
} from '../../replication/filters/remainders';
import { filtersBeside, type ListedFilter } from '../../replication/filters/row-filter';
import { meets } from '../../replication/filters/value-set';
import type { Topology } from '../../replication/topology';
import type { Rule } from '../rule';
import { publicationTableObject } from '../wording';
import { filtersToCheck } from './filters-to-check';
import { everywhere, rewriteAll, scopeOf, spanKey, wrapping } from './rewrite';

export const filterNegativeRemainder: Rule = {
  id: 'filter-negative-remainder',
  severity: 'error',
  summary: 'A row filter compares the remainder of a signed hash only with buckets from 0 up.',
  page: {
    problem: `\`%\` and \`mod\` keep the sign of the dividend, and half of all hashes are negative, also after a cast to \`bigint\`. So
\`hashint8(id) % 4\` runs from -3 to 3. Filters for 0, 1, 2 and 3 look complete and leave 3 rows in 8 to nobody. No error
shows it.

The rule speaks when \`=\`, \`IN\` or \`BETWEEN\` names a positive remainder and no filter on the table takes its negative. A
lone \`= 0\` is a fair sample, and remainders of plain columns are not reported.`,
    remedy: `Write \`abs(hashint8(id) % 4)\` in all the filters. It cannot overflow, and each row that was sent stays in its bucket.
For a new split, \`(hashint8(id) & 3)\` and \`(h % n + n) % n\` do as well.

A changed filter applies only to later changes. The fix's steps therefore copy the table again.`,
    example: {
      bad: `CREATE TABLE events (id bigint PRIMARY KEY);
CREATE PUBLICATION odd_events FOR TABLE events WHERE (hashint8(id) % 2 = 1);`,
      good: `CREATE TABLE events (id bigint PRIMARY KEY);
CREATE PUBLICATION odd_events FOR TABLE events WHERE (abs(hashint8(id) % 2) = 1);`,
    },
    manual: 'functions-math.html',
  },

  *check(topology) {
    const found = topology.derive(filtersToCheck).flatMap((filters) =>
      signedLosses(filters.map(({ filter }) => filter)).flatMap((losses, at) => {
        const listed = filters[at];
        return listed ? losses.map((loss) => ({ listed, loss })) : [];
      }),
    );
    for (const here of groupBy(found, ({ loss }) => spanKey(loss.remainder.formula.expr.span)).values()) {
      const [{ listed, loss }] = here;
      const filters = here.map((each) => each.listed);
      yield {
        at: loss.remainder.formula.expr.span,
        message: messageOf(loss),
        help: 'Take abs() of the remainder. Rows that are sent today stay in their buckets.',
        object: publicationTableObject(listed.publicationTable),
        fixes: () => absFix(topology, filters, loss.remainder),
      };
    }
  },
};

function messageOf({ remainder, value, witness }: SignedLoss): string {
  const { formula, modulus } = remainder;
  const most = literalOf(modulus - unitOf(remainder), formula.type);
  const row = describeRow(witness, [formula]) ?? `it is ${literalOf(value, formula.type)}`;
  return `A hash can be negative, so ${textOfFormula(formula)} runs from -${most} to ${most}. Rows where ${row} are never sent.`;
}

function absFix(topology: Topology, here: readonly ListedFilter[], { formula }: Remainder): Fix[] {
  const takesNoNegative = ({ filter }: ListedFilter): boolean =>
    remaindersIn(filter).some((each) => each.formula.key === formula.key && !meets(each.selected, NEGATIVE));
  if (!here.every(takesNoNegative)) return [];
  const siblings = filtersBeside(here, topology).filter(takesNoNegative);
  const title = `Take abs() of the remainder${scopeOf(siblings)} (if deployed, then copy the rows that were missed)`;
  const rewrite = everywhere(formula, ({ expr }) => wrapping(expr, 'abs(', ')'));
  return rewriteAll(topology, { title, safety: 'unsafe', movesRows: true }, siblings, rewrite);
}
