import { groupBy } from '../../base/collections';
import { displayName } from '../../catalog/model/catalog';
import { neverPasses } from '../../replication/filters/compare';
import type { Rule } from '../rule';
import { publicationTableObject } from '../wording';
import { filtersToCheck } from './filters-to-check';
import { explainNever } from './never-reasons';
import { rewriteAll, spanKey } from './rewrite';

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
      .derive(filtersToCheck)
      .flat()
      .filter(({ filter }) => neverPasses(filter));
    for (const here of groupBy(dead, ({ filter }) => spanKey(filter.formula.expr.span)).values()) {
      const [{ publicationTable }] = here;
      const { at, reason, help, repair } = explainNever(here[0]);
      yield {
        at: at.span,
        message: `No row of ${displayName(publicationTable.table)} can pass this filter: ${reason}.`,
        help,
        object: publicationTableObject(publicationTable),
        fixes: () =>
          repair
            ? rewriteAll(
                topology,
                { title: repair.title, safety: 'unsafe', movesRows: true },
                here,
                (listed) => explainNever(listed).repair?.edits,
              )
            : [],
      };
    }
  },
};
