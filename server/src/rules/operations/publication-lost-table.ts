import { groupBy } from '../../base/collections';
import { type Catalog, displayName } from '../../catalog/model/catalog';
import type { CatalogEvent } from '../../catalog/model/events';
import { asPublishedBy, isPublishable } from '../../catalog/model/membership';
import { latest, type PublicationTable, type Site, type Table } from '../../catalog/model/objects';
import { buildFixes } from '../../changes/change';
import { publishAgain } from '../../changes/publish-again';
import { quoteName } from '../../postgres/quote';
import { eventsOf, mentionsOn } from '../../replication/history-queries';
import type { Topology } from '../../replication/topology';
import { blame } from '../blame';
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
Add the table to the publication again, in the same transaction, with its filter and column list. Changes made in
between were not sent, and a refresh copies no table that a subscription already has, so the fix's steps copy it again.
If the table is meant to be unpublished, drop it from the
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
        .filter((event) => event.kind === 'publication-table-lost' || event.kind === 'table-renamed')
        .flatMap((event) => lossesIn(topology, catalog, event))
        .filter((loss) => isStillLost(topology, catalog, loss));
      for (const ofTable of groupBy(losses, ({ table }) => table).values()) {
        for (const { publicationTable, table, lost, how } of new Map(
          ofTable.map((l) => [l.publicationTable.publication, l]),
        ).values()) {
          const publication = quoteName(publicationTable.publication.name);
          const { site, related } = blame(
            { site: lost, message: `The table leaves publication ${publication} here` },
            { site: namingOf(topology, table), message: 'The table of that name comes about here' },
            { site: publicationTable.site, message: 'It was published here' },
          );
          yield {
            at: site.span,
            message: `Changes of ${displayName(table)} silently stop: it is no longer in publication ${publication}, ${how}.`,
            help: `Add it again with ALTER PUBLICATION ${publication} ADD TABLE, and copy it to the subscribers again.`,
            related,
            object: tableObject(table),
            fixes: () => buildFixes(topology, publishAgain(topology, catalog, publicationTable, table, site)),
          };
        }
      }
    }
  },
};

interface LostTable {
  readonly publicationTable: PublicationTable;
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
  event: CatalogEvent & { kind: 'publication-table-lost' | 'table-renamed' },
): LostTable[] {
  const { site: lost } = event;
  if (event.kind === 'publication-table-lost' && event.cause === 'column-dropped') {
    const { publicationTable } = event;
    const how = 'since CASCADE removed its entry along with a column';
    return publicationTable.table.isDropped ? [] : [{ publicationTable, table: publicationTable.table, lost, how }];
  }
  const table = catalog.table(event.schema, event.name);
  if (!table) return [];
  if (event.kind === 'publication-table-lost') {
    return [
      {
        publicationTable: event.publicationTable,
        table,
        lost,
        how: 'since the table was dropped and another took its name',
      },
    ];
  }
  if (table === event.table || namingOf(topology, table)?.span.file !== lost.span.file) return [];
  const ended = eventsOf(topology, event.table, 'publication-table-lost').map(
    ({ publicationTable }) => publicationTable,
  );
  return [...new Set([...event.table.publicationTables.values(), ...ended])]
    .filter(({ since }) => since.execution.order < lost.execution.order)
    .map((publicationTable) => ({ publicationTable, table, lost, how: 'which stayed with the renamed table' }));
}

/** Whether the table is still out, and nothing since has said, or may have said, what the publication is to have. */
function isStillLost(topology: Topology, catalog: Catalog, { publicationTable, table, lost }: LostTable): boolean {
  const { publication } = publicationTable;
  if (publication.isDropped || !isPublishable(table) || asPublishedBy(publication, table)) return false;
  if (latest(lost, publication.unknownSince) !== lost) return false;
  return !mentionsOn(topology, catalog)
    .publications.get(publication.name)
    ?.some(
      ({ execution, command }) =>
        execution.order > lost.execution.order &&
        (command.verb === 'set' ||
          command.items.some((item) => item.kind === 'table' && item.table.name === table.name)),
    );
}
