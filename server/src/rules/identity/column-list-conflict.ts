import { displayName } from '../../catalog/catalog';
import { type Coverage, sentColumns } from '../../catalog/membership';
import type { Column, Site } from '../../catalog/model';
import { columnsSent } from '../../replication/receivers';
import type { Stream, Topology } from '../../replication/topology';
import { quoteName } from '../../sql/quote';
import { blame, type Cause, fetchAfter, publishedCause, subscribedCause } from '../blame';
import { buildFixes, type Remedy } from '../fixes/change';
import { prepareSubscribers } from '../fixes/columns';
import { changeListing } from '../fixes/listing';
import type { Rule } from '../rule';
import { capitalized, named, subscriptionOf, tableObject } from '../wording';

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
    remedy: 'Give the table the same columns in both publications, or leave it in only one of them.',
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
    for (const stream of topology.streams) {
      const conflict = stream.sources.length > 1 ? findConflict(stream) : undefined;
      if (!conflict) continue;
      const { link, table } = stream;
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
        fixes: () => buildFixes(topology, sameColumns(topology, stream, site), refused?.step),
      };
    }
  },
};

function listCause(coverage: Coverage): Cause & { site: Site } {
  const { listing } = coverage;
  const cause = publishedCause(coverage);
  const list = listing?.item.columns;
  return list && listing.site.step === cause.site.step ? { ...cause, site: { ...cause.site, span: list.span } } : cause;
}

function findConflict(stream: Stream): { sends: Coverage; lacks: Coverage; columns: Column[] } | undefined {
  const all = columnsSent(stream);
  const lacks = stream.sources.find((source) => sentColumns(source).length < all.length);
  if (!lacks) return undefined;
  const has = new Set(sentColumns(lacks));
  for (const sends of stream.sources) {
    const columns = sentColumns(sends).filter((column) => !has.has(column));
    if (columns.length > 0) return { sends, lacks, columns };
  }
  return undefined;
}

function sameColumns(topology: Topology, stream: Stream, site: Site): Remedy[] {
  const { table, sources } = stream;
  const sent = new Set(columnsSent(stream));
  const all = table.columns.filter((column) => sent.has(column));
  const short = sources.filter((source) => sentColumns(source).length < all.length);
  // Next to a publication without a list, a complete list would fall behind at the next new column.
  const dropsLists =
    sources.some(({ listing }) => !listing?.columns) &&
    short.every((source) => sentColumns({ ...source, listing: undefined }).length === all.length);
  const changes = short.flatMap(({ listing }) =>
    listing?.columns ? [changeListing(listing, { columns: dropsLists ? null : all })] : [],
  );
  const publications = sources.map(({ publication }) => publication);
  const prepared = prepareSubscribers(topology, publications, table, all, site);
  if (!prepared || changes.length < short.length) return [];
  const names = named(
    'publication',
    short.map(({ publication }) => publication),
  );
  const title = `Send ${dropsLists ? 'all columns' : named('column', all)} in ${names} too${prepared.note}`;
  return [{ title, safety: 'unsafe', changes: [...prepared.changes, ...changes] }];
}
