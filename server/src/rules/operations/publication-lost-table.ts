import { type Catalog, displayName } from '../../catalog/catalog';
import type { CatalogEvent } from '../../catalog/events';
import { coverageBy, isPublishable } from '../../catalog/membership';
import { latest, type Listing, type Site, type Table } from '../../catalog/model';
import { eventsOf, mentionsOn } from '../../replication/past';
import { groupBy } from '../../sql/groups';
import type { Topology } from '../../replication/topology';
import { quoteName } from '../../sql/quote';
import { blame } from '../blame';
import { buildFixes } from '../fixes/change';
import { publishAgain } from '../fixes/publish-again';
import type { Rule } from '../rule';
import { tableObject } from '../wording';

export const publicationLostTable: Rule = {
  id: 'publication-lost-table',
  severity: 'warning',
  summary: 'A listed table left its publication as a side effect, and the table of that name is now unpublished.',
  page: {
    problem: `
A publication holds on to a table, not to its name. A table that is dropped and created again is no longer published. After
a swap by renames the publication stays with the retired table. And \`DROP COLUMN ... CASCADE\` on a column of a filter or
column list takes the whole table out. None of these gives an error: consumers just stop getting changes.`,
    remedy: `
Add the table to the publication again, in the same transaction, with its filter and column list. Then refresh the
subscriptions. Changes made in between were not sent. If the table is meant to be unpublished, drop it from the
publication first, which says so.`,
    example: {
      bad: `
CREATE TABLE rates (code text PRIMARY KEY);
CREATE PUBLICATION pricing FOR TABLE rates;
DROP TABLE rates;
CREATE TABLE rates (code text PRIMARY KEY, rate numeric);`,
      good: `
CREATE TABLE rates (code text PRIMARY KEY);
CREATE PUBLICATION pricing FOR TABLE rates;
DROP TABLE rates;
CREATE TABLE rates (code text PRIMARY KEY, rate numeric);
ALTER PUBLICATION pricing ADD TABLE rates;`,
    },
    manual: 'sql-alterpublication.html',
  },

  *check(topology) {
    for (const catalog of topology.catalogs) {
      const losses = catalog.events
        .filter((event) => event.kind === 'listing-lost' || event.kind === 'table-renamed')
        .flatMap((event) => lossesIn(topology, catalog, event))
        .filter((loss) => isStillLost(topology, catalog, loss));
      for (const ofTable of groupBy(losses, ({ table }) => table).values()) {
        for (const { listing, table, lost, how } of new Map(ofTable.map((l) => [l.listing.publication, l])).values()) {
          const publication = quoteName(listing.publication.name);
          const { site, related } = blame(
            { site: lost, message: `The table leaves publication ${publication} here` },
            { site: namingOf(topology, table), message: 'The table of that name comes about here' },
            { site: listing.site, message: 'It was published here' },
          );
          yield {
            at: site.span,
            message: `Changes of ${displayName(table)} silently stop: it is no longer in publication ${publication}, ${how}.`,
            help: `Add it again with ALTER PUBLICATION ${publication} ADD TABLE, and refresh the subscriptions.`,
            related,
            object: tableObject(table),
            fixes: () => buildFixes(topology, publishAgain(topology, catalog, listing, table, site)),
          };
        }
      }
    }
  },
};

interface Loss {
  readonly listing: Listing;
  /** The table that has the name now. */
  readonly table: Table;
  readonly lost: Site;
  readonly how: string;
}

function namingOf(topology: Topology, table: Table): Site | undefined {
  return latest(table.created, eventsOf(topology, table, 'table-renamed').at(-1)?.site);
}

function lossesIn(
  topology: Topology,
  catalog: Catalog,
  event: CatalogEvent & { kind: 'listing-lost' | 'table-renamed' },
): Loss[] {
  const { site: lost } = event;
  if (event.kind === 'listing-lost' && event.cause === 'column-dropped') {
    const { listing } = event;
    const how = 'since CASCADE removed its entry along with a column';
    return listing.table.isDropped ? [] : [{ listing, table: listing.table, lost, how }];
  }
  const table = catalog.table(event.schema, event.name);
  if (!table) return [];
  if (event.kind === 'listing-lost') {
    return [{ listing: event.listing, table, lost, how: 'since the table was dropped and another took its name' }];
  }
  if (table === event.table || namingOf(topology, table)?.span.file !== lost.span.file) return [];
  const ended = eventsOf(topology, event.table, 'listing-lost').map(({ listing }) => listing);
  return [...new Set([...event.table.listings.values(), ...ended])]
    .filter(({ since }) => since.step.order < lost.step.order)
    .map((listing) => ({ listing, table, lost, how: 'which stayed with the renamed table' }));
}

/** Whether the table is still out, and nothing since has said, or may have said, what the publication is to have. */
function isStillLost(topology: Topology, catalog: Catalog, { listing, table, lost }: Loss): boolean {
  const { publication } = listing;
  if (publication.isDropped || !isPublishable(table) || coverageBy(publication, table)) return false;
  if (latest(lost, publication.blurred) !== lost) return false;
  return !mentionsOn(topology, catalog)
    .publications.get(publication.name)
    ?.some(
      ({ step, command }) =>
        step.order > lost.step.order &&
        (command.verb === 'set' ||
          command.items.some((item) => item.kind === 'table' && item.table.name === table.name)),
    );
}
