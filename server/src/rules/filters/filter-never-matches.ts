import { displayName } from '../../catalog/catalog';
import { neverPasses } from '../../replication/filters/compare';
import { groupBy } from '../../sql/groups';
import type { Rule } from '../rule';
import { listingObject } from '../wording';
import { explainNever } from './never-reasons';
import { placeOf, rewriteAll } from './rewrite';
import { suspectFilters } from './suspects';

export const filterNeverMatches: Rule = {
  id: 'filter-never-matches',
  severity: 'warning',
  summary: 'No row can pass a row filter.',
  page: {
    problem: `A row is sent only if its filter is true; NULL counts as false. The server accepts a filter that can never be true
without a word, and the subscriber's table just stays empty. The usual causes:

- \`= NULL\`, \`<> NULL\`, or \`NOT IN\` with a NULL in its list;
- \`AND\` between terms that exclude each other, where \`OR\` was meant;
- \`BETWEEN\` with the larger bound first;
- buckets counted from 1, as in \`id % 4 = 4\`, or bits outside a mask;
- a test that the column's type, \`NOT NULL\` or a \`CHECK\` constraint rules out.`,
    remedy: `Correct the filter, then copy the rows that were missed: a changed filter applies only to later changes.

To publish a table's TRUNCATE and no rows, a filter of \`false\` is right. Ignore the rule there.`,
    example: {
      bad: `CREATE TABLE posts (id bigint PRIMARY KEY, deleted_at timestamptz);
CREATE PUBLICATION live FOR TABLE posts WHERE (deleted_at = NULL) WITH (publish = 'insert');`,
      good: `CREATE TABLE posts (id bigint PRIMARY KEY, deleted_at timestamptz);
CREATE PUBLICATION live FOR TABLE posts WHERE (deleted_at IS NULL) WITH (publish = 'insert');`,
    },
    manual: 'logical-replication-row-filter.html',
  },

  *check(topology) {
    const dead = topology
      .derive(suspectFilters)
      .flat()
      .filter(({ filter }) => neverPasses(filter));
    for (const here of groupBy(dead, ({ filter }) => placeOf(filter.formula.expr.span)).values()) {
      const [{ listing }] = here;
      const { at, reason, help, repair } = explainNever(here[0]);
      yield {
        at: at.span,
        message: `No row of ${displayName(listing.table)} can pass this filter: ${reason}.`,
        help,
        object: listingObject(listing),
        fixes: () => (repair ? rewriteAll(topology, repair.title, 'unsafe', here, () => repair.edits) : []),
      };
    }
  },
};
