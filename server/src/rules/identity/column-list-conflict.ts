import { capitalized } from '../../base/wording';
import { displayName } from '../../catalog/model/catalog';
import { type PublishedTable, sentColumns } from '../../catalog/model/membership';
import type { Column, Site } from '../../catalog/model/objects';
import { buildFixes, type Remedy } from '../../changes/change';
import { prepareSubscribers } from '../../changes/columns';
import { copyTablesAgain } from '../../changes/copy-tables';
import { changePublicationTable } from '../../changes/publication-tables';
import { quoteName } from '../../postgres/quote';
import { columnsSent } from '../../replication/receivers';
import type { TableFlow, Topology } from '../../replication/topology';
import { blame, type Cause, fetchAfter, publishedCause, subscribedCause } from '../blame';
import type { Rule } from '../rule';
import { named, subscriptionOf, tableObject } from '../wording';

export const columnListConflict: Rule = {
  id: 'column-list-conflict',
  severity: 'error',
  summary: 'One subscription gets a table from two publications with different columns.',
  page: {
    problem: `
Row filters of a subscription's publications add up, but column lists do not. If two of them give a table different
columns, creating or refreshing the subscription fails with \`cannot use different column lists for table "t" in
different publications\`. If the lists come to differ later, the walsender fails with the same error and the subscription
stalls. No list counts as all columns, so adding a column can start this too. The order of a list does not matter.`,
    remedy: `
Give the table the same columns in both publications, or leave it in only one of them. That does not free a slot that
has met the conflict, because WAL is decoded with the lists of its time. The fix's steps therefore copy the tables again.`,
    example: {
      bad: `
CREATE TABLE staff (id int PRIMARY KEY, name text, desk text);
CREATE PUBLICATION names FOR TABLE staff (id, name);
CREATE PUBLICATION desks FOR TABLE staff (id, desk);
-- replint-node office
CREATE SUBSCRIPTION staff CONNECTION 'host=publisher' PUBLICATION names, desks;`,
      good: `
CREATE TABLE staff (id int PRIMARY KEY, name text, desk text);
CREATE PUBLICATION seating FOR TABLE staff (id, name, desk);
-- replint-node office
CREATE SUBSCRIPTION staff CONNECTION 'host=publisher' PUBLICATION seating;`,
    },
    manual: 'logical-replication-col-lists.html',
  },

  *check(topology) {
    for (const flow of topology.flows) {
      const conflict = flow.sources.length > 1 ? findConflict(flow) : undefined;
      if (!conflict) continue;
      const { link, table } = flow;
      const { sends, lacks, columns } = conflict;
      const causes = [
        listCause(sends),
        { site: columns[0]?.created, message: `The table gets ${named('column', columns.slice(0, 1))} here` },
      ];
      const fault = blame(listCause(lacks), ...causes).site;
      const taken = [subscribedCause(link, lacks), subscribedCause(link, sends)];
      const { site, related } = blame(listCause(lacks), ...causes, ...taken);
      const refused = fetchAfter(link, fault);
      const outcome = refused ? 'cannot be created or refreshed' : 'will stall';
      yield {
        at: site.span,
        message:
          `${capitalized(subscriptionOf(link))} ${outcome}: it gets ${displayName(table)} with ` +
          `${named('column', columns)} from publication ${quoteName(sends.publication.name)} and without from ` +
          `${quoteName(lacks.publication.name)}.`,
        help: 'Give the table the same columns in all publications of one subscription.',
        related,
        object: tableObject(table),
        fixes: () => buildFixes(topology, sameColumns(topology, flow, site), refused?.execution),
      };
    }
  },
};

function listCause(publishedTable: PublishedTable): Cause & { site: Site } {
  const { publicationTable } = publishedTable;
  const cause = publishedCause(publishedTable);
  const list = publicationTable?.item.columns;
  return list && publicationTable.site.execution === cause.site.execution
    ? { ...cause, site: { ...cause.site, span: list.span } }
    : cause;
}

function findConflict(
  flow: TableFlow,
): { sends: PublishedTable; lacks: PublishedTable; columns: Column[] } | undefined {
  const all = columnsSent(flow);
  const lacks = flow.sources.find((source) => sentColumns(source).length < all.length);
  if (!lacks) return undefined;
  const has = new Set(sentColumns(lacks));
  for (const sends of flow.sources) {
    const columns = sentColumns(sends).filter((column) => !has.has(column));
    if (columns.length > 0) return { sends, lacks, columns };
  }
  return undefined;
}

function sameColumns(topology: Topology, flow: TableFlow, site: Site): Remedy[] {
  const { table, sources } = flow;
  const sent = new Set(columnsSent(flow));
  const all = table.columns.filter((column) => sent.has(column));
  const short = sources.filter((source) => sentColumns(source).length < all.length);
  // Next to a publication without a list, a complete list would fall behind at the next new column.
  const dropsLists =
    sources.some(({ publicationTable }) => !publicationTable?.columns) &&
    short.every((source) => sentColumns({ ...source, publicationTable: undefined }).length === all.length);
  const changes = short.flatMap(({ publicationTable }) =>
    publicationTable?.columns ? [changePublicationTable(publicationTable, { columns: dropsLists ? null : all })] : [],
  );
  const publications = sources.map(({ publication }) => publication);
  const prepared = prepareSubscribers(topology, publications, table, all, site);
  if (!prepared || changes.length < short.length) return [];
  const names = named(
    'publication',
    short.map(({ publication }) => publication),
  );
  const title = `Send ${dropsLists ? 'all columns' : named('column', all)} in ${names} too${prepared.note}`;
  // WAL is decoded with the lists of its time, so one write since they came to differ has stopped the slot for good.
  const copy = copyTablesAgain(topology, [flow], { isSlotStuck: true });
  return [{ title, safety: 'unsafe', changes: [...prepared.changes, ...changes, ...copy] }];
}
