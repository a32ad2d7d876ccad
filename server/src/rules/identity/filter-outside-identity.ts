import { displayName } from '../../catalog/catalog';
import type { Coverage } from '../../catalog/membership';
import type { Column, Site } from '../../catalog/model';
import { columnsReadBy } from '../../catalog/write-check';
import { nodesOf } from '../../sql/expression';
import { quoteName } from '../../sql/quote';
import { blame, publishedCause } from '../blame';
import { identityRemedies } from '../fixes/identity';
import type { Rule } from '../rule';
import { named, tableOrPartitions } from '../wording';
import { blockCauses, reportBlocked } from './blocked';

export const filterOutsideIdentity: Rule = {
  id: 'filter-outside-identity',
  severity: 'error',
  summary: 'A row filter reads a column outside the replica identity, so UPDATE and DELETE fail.',
  page: {
    problem: `
For an UPDATE or DELETE the filter is tested on the old row, and of the old row the WAL holds only the replica identity.
PostgreSQL accepts a filter on any other column, and then refuses each such write: \`Column used in the publication
WHERE expression is not part of the replica identity\`. That holds even where another publication overrides the filter.
A publication of INSERT and TRUNCATE alone may filter on anything.`,
    remedy: `
Create a unique index on the key and the filter's columns, and choose it with \`REPLICA IDENTITY USING INDEX\`. Those
columns must be NOT NULL. The subscriber can keep its own primary key. \`REPLICA IDENTITY FULL\` works for any column,
at the price of writing each whole old row to the WAL.`,
    example: {
      bad: `
CREATE TABLE invoices (id bigint PRIMARY KEY, region text NOT NULL);
CREATE PUBLICATION europe FOR TABLE invoices WHERE (region = 'eu');`,
      good: `
CREATE TABLE invoices (id bigint PRIMARY KEY, region text NOT NULL);
CREATE UNIQUE INDEX invoices_id_region_key ON invoices (id, region);
ALTER TABLE invoices REPLICA IDENTITY USING INDEX invoices_id_region_key;
CREATE PUBLICATION europe FOR TABLE invoices WHERE (region = 'eu');`,
    },
    manual: 'logical-replication-row-filter.html',
  },

  check: (topology) =>
    reportBlocked(topology, ['filter-outside-identity'], ({ catalog, tables, blocks: [block] }) => {
      const { coverage, columns } = block;
      const published = publishedCause(coverage);
      const mention = mentionOf(coverage, columns);
      const inFilter = mention && { site: mention, message: `The filter on ${displayName(coverage.sentAs)} is here` };
      const causes = blame(inFilter ?? published, published, ...blockCauses(block));
      return {
        blame: causes,
        reason:
          `the row filter of publication ${quoteName(coverage.publication.name)} reads ${named('column', columns)}, ` +
          `which the replica identity of ${tableOrPartitions(coverage.sentAs, tables)} does not include`,
        help: "Create a unique index on the key and the filter's columns and choose it with REPLICA IDENTITY USING INDEX, or set REPLICA IDENTITY FULL.",
        remedies: () => identityRemedies(topology, catalog, tables, causes.site),
      };
    }),
};

/** Where the filter first reads one of the columns. */
function mentionOf({ listing }: Coverage, columns: readonly Column[]): Site | undefined {
  const filter = listing?.filter;
  const node = (filter ? nodesOf(filter.expression) : []).find((each) => {
    const column = each.kind === 'column' ? filter?.columns.get(each.name) : undefined;
    const read = column ? columnsReadBy({ expression: each, columns: new Map([[column.name, column]]) }) : [];
    return read.some(({ name }) => columns.some((outside) => outside.name === name));
  });
  return listing && node && { step: listing.site.step, span: node.span };
}
