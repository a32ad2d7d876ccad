import { displayName } from '../../catalog/model/catalog';
import type { PublishedTable } from '../../catalog/model/membership';
import type { Column, Site } from '../../catalog/model/objects';
import { columnsReadBy } from '../../catalog/model/write-check';
import { identityRemedies } from '../../changes/identity';
import { quoteName } from '../../postgres/quote';
import { nodesOf } from '../../sql/expression';
import { blame, publishedCause } from '../blame';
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
      const { publishedTable, columns } = block;
      const published = publishedCause(publishedTable);
      const mention = mentionOf(publishedTable, columns);
      const inFilter = mention && {
        site: mention,
        message: `The filter on ${displayName(publishedTable.sentAs)} is here`,
      };
      const causes = blame(inFilter ?? published, published, ...blockCauses(block));
      return {
        blame: causes,
        reason:
          `the row filter of publication ${quoteName(publishedTable.publication.name)} reads ${named('column', columns)}, ` +
          `which the replica identity of ${tableOrPartitions(publishedTable.sentAs, tables)} does not include`,
        help: "Create a unique index on the key and the filter's columns and choose it with REPLICA IDENTITY USING INDEX, or set REPLICA IDENTITY FULL.",
        remedies: () => identityRemedies(topology, catalog, tables, causes.site),
      };
    }),
};

/** The place where the filter first reads one of the columns. */
function mentionOf({ publicationTable }: PublishedTable, columns: readonly Column[]): Site | undefined {
  const filter = publicationTable?.filter;
  const node = (filter ? nodesOf(filter.expression) : []).find((each) => {
    const column = each.kind === 'column' ? filter?.columns.get(each.name) : undefined;
    const read = column ? columnsReadBy({ expression: each, columns: new Map([[column.name, column]]) }) : [];
    return read.some(({ name }) => columns.some((outside) => outside.name === name));
  });
  return publicationTable && node && { execution: publicationTable.site.execution, span: node.span };
}
