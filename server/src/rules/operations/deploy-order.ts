import { type Catalog, displayName, findColumn } from '../../catalog/model/catalog';
import type { CatalogEvent } from '../../catalog/model/events';
import { leavesOf, type PublishedTable, sentColumns } from '../../catalog/model/membership';
import type { Column, Site, Table } from '../../catalog/model/objects';
import { quoteLiteral, quoteName } from '../../postgres/quote';
import { baseTypeOf, isNarrower } from '../../replication/column-types';
import { eventsOf, mentionsOn, namesTable } from '../../replication/history-queries';
import { publicationsByTable } from '../../replication/published';
import { receivers } from '../../replication/receivers';
import type { Topology } from '../../replication/topology';
import type { PublicationItem } from '../../sql/command';
import type { Report, Rule } from '../rule';
import { tableObject } from '../wording';

export const deployOrder: Rule = {
  id: 'deploy-order',
  severity: 'info',
  summary: 'A new migration changes a published table, so it matters which side runs it first.',
  page: {
    problem: `
DDL is not replicated, so each side has to run a schema change itself. In the wrong order a subscription stalls until
the other side has caught up.

| change | order |
| --- | --- |
| a new column, table or enum label, or a wider type | subscribers first |
| a newly published table that subscribers already have | the publisher first, then a refresh |
| a dropped column | the publisher first, and subscribers once they have caught up |
| a renamed table or column | both at once, with the subscribers caught up and no writes in between |

The rule looks only at the newest migration, or at those that \`--since\` selects, and not at publications whose consumer is
not PostgreSQL.`,
    remedy: 'Deploy in the order that the note gives. Turn the rule off if your deployment already sees to that.',
    example: {
      bad: `
CREATE TABLE refunds (id bigint PRIMARY KEY);
ALTER PUBLICATION billing ADD TABLE refunds;`,
      good: `
CREATE TABLE refunds (id bigint PRIMARY KEY);
CREATE PUBLICATION refunds FOR TABLE refunds;`,
    },
    manual: 'logical-replication-restrictions.html',
  },

  *check(topology) {
    const { options } = topology.deployment.plan;
    const isNew = (site: Site | undefined): boolean => site !== undefined && options.isNew(site.span.file);
    const reported = new Set<string>();
    for (const catalog of topology.catalogs.filter(({ isSnapshot }) => !isSnapshot)) {
      const scene = { topology, catalog, isNew };
      const changes = catalog.events.filter(({ site }) => isNew(site)).flatMap((event) => changeIn(scene, event) ?? []);
      for (const { site, table, what, order } of [...changes, ...newTables(scene)]) {
        // A change to a partitioned table is one to each of its partitions too.
        const place = `${site.execution.order} ${site.span.start}`;
        if (!reported.has(place)) yield { at: site.span, ...ADVICE[order](what), object: tableObject(table) };
        reported.add(place);
      }
    }
  },
};

const ADVICE = {
  subscribers: (what: string) => ({
    message: `Deploy to subscribers first: this ${what}, and a subscriber without the change stalls on the first row that needs it.`,
    help: 'Replication sends no DDL. Run the same change on each subscriber, then this migration on the publisher.',
  }),
  table: (what: string) => ({
    message: `Deploy to subscribers first: this ${what}, and a subscriber without the table stalls on its first row.`,
    help: 'Create the table on each subscriber, run this migration on the publisher, then refresh each subscription.',
  }),
  refresh: (what: string) => ({
    message: `Deploy to the publisher first: this ${what}, and a subscription ignores the table until it is refreshed.`,
    help: 'After this migration, run ALTER SUBSCRIPTION ... REFRESH PUBLICATION on each subscriber.',
  }),
  publisher: (what: string) => ({
    message: `Deploy to the publisher first: this ${what}, and a subscriber that drops it early stalls.`,
    help: 'Drop it on subscribers once they have caught up. Until then it must be nullable there, or have a default.',
  }),
  both: (what: string) => ({
    message: `Deploy to both sides at once: this ${what}, and subscribers stall while the names differ.`,
    help: 'Pause writes to the table, let the subscribers catch up, and rename on each side.',
  }),
} satisfies Record<string, (what: string) => Pick<Report, 'message' | 'help'>>;

interface SchemaChange {
  readonly site: Site;
  readonly table: Table;
  /** What the statement does, to follow "this". */
  readonly what: string;
  readonly order: keyof typeof ADVICE;
}

interface Scene {
  readonly topology: Topology;
  readonly catalog: Catalog;
  readonly isNew: (site: Site | undefined) => boolean;
}

/** Whether PostgreSQL subscribers may already be reading the publication. */
function isInUse({ topology, isNew }: Scene, { publication }: PublishedTable): boolean {
  const isExternal = topology.deployment.plan.options.hasExternalConsumer(publication.name);
  return !isNew(publication.created) && (!isExternal || topology.readersOf(publication).length > 0);
}

/** Dropping a table from a publication and adding it again is how its filter or list is changed. */
function wasSentBefore({ topology, catalog, isNew }: Scene, { publication, table, since }: PublishedTable): boolean {
  if (!isNew(since)) return true;
  if (isNew(publication.created)) return false;
  const first = mentionsOn(topology, catalog)
    .publications.get(publication.name)
    ?.find(({ execution, command }) =>
      command.items.some((item) => isNew({ execution, span: item.span }) && covers(topology, item, table)),
    );
  return first?.command.verb === 'drop';
}

/** Whether the item names the table or an ancestor, as it is called now or was before. */
function covers(topology: Topology, item: PublicationItem, table: Table): boolean {
  const names = [{ schema: table.schema.name, name: table.name }, ...eventsOf(topology, table, 'table-renamed')];
  const isNamed = names.some(({ schema, name }) =>
    item.kind === 'schema' ? item.schema === schema : namesTable(item, schema, name),
  );
  const parents = table.partitionOf ? [table.partitionOf.parent] : table.parents;
  return isNamed || parents.some((parent) => covers(topology, item, parent));
}

/** How the table was being sent before the new migration. */
function earlierPublishedTables(scene: Scene, table: Table): PublishedTable[] {
  const published = scene.topology.derive(publicationsByTable);
  return leavesOf(table)
    .flatMap((leaf) => published.get(leaf)?.publishedTables ?? [])
    .filter((publishedTable) => wasSentBefore(scene, publishedTable) && isInUse(scene, publishedTable));
}

function isSent(publishedTables: readonly PublishedTable[], { name }: Column): boolean {
  return publishedTables.some((publishedTable) => sentColumns(publishedTable).some((column) => column.name === name));
}

/** Whether the files show every subscriber's column, and have either long since changed it or get an error for it. */
function isSettled({ topology, isNew }: Scene, publishedTables: readonly PublishedTable[], { name }: Column): boolean {
  const readers = publishedTables.flatMap(({ sentAs }) => topology.derive(receivers).get(sentAs) ?? []);
  return (
    readers.length > 0 &&
    readers.every(
      ({ isAssumed, target }) => !isAssumed && target.columnsKnown && !isNew(findColumn(target, name)?.changed),
    )
  );
}

function changeIn(scene: Scene, event: CatalogEvent): SchemaChange | undefined {
  const { site } = event;
  if (event.kind === 'enum-label-added') {
    for (const { table } of scene.topology.derive(publicationsByTable).values()) {
      const column = table.columns.find(({ type }) => baseTypeOf(type)?.definition === event.type);
      if (!column || !isSent(earlierPublishedTables(scene, table), column)) continue;
      const what = `adds ${quoteLiteral(event.label)} to a type that published table ${displayName(table)} uses`;
      return { site, table, what, order: 'subscribers' };
    }
  }
  if (!('table' in event)) return undefined;
  const { table } = event;
  const publishedTables = earlierPublishedTables(scene, table);
  const name = `published table ${displayName(table)}`;
  if (event.kind === 'table-renamed') {
    const isNamed = publishedTables.some(({ sentAs }) => sentAs === table);
    return isNamed ? { site, table, what: `renames ${name}`, order: 'both' } : undefined;
  }
  const { column } = event;
  const of = `${quoteName(column.name)} of ${name}`;
  if (event.kind === 'column-dropped') {
    const wasSent =
      !column.generated &&
      !scene.isNew(column.created) &&
      publishedTables.some(({ publicationTable }) => !publicationTable?.columns);
    return wasSent ? { site, table, what: `drops column ${of}`, order: 'publisher' } : undefined;
  }
  if (!table.columns.includes(column) || !isSent(publishedTables, column) || isSettled(scene, publishedTables, column))
    return undefined;
  if (event.kind === 'column-renamed') return { site, table, what: `renames column ${of}`, order: 'both' };
  if (event.kind !== 'column-retyped') {
    return { site, table, what: `adds column ${quoteName(column.name)} to ${name}`, order: 'subscribers' };
  }
  return isNarrower(event.from, column.type)
    ? { site, table, what: `widens column ${of}`, order: 'subscribers' }
    : undefined;
}

function newTables(scene: Scene): SchemaChange[] {
  const { topology, catalog } = scene;
  const newlyPublished = [...topology.derive(publicationsByTable).values()].filter(
    (published) =>
      published.catalog === catalog && !published.publishedTables.some((each) => wasSentBefore(scene, each)),
  );
  return newlyPublished.flatMap(({ publishedTables }) => {
    const publishedTable = publishedTables.find((each) => isInUse(scene, each));
    if (!publishedTable) return [];
    const { since, sentAs, publication } = publishedTable;
    const what = `adds ${displayName(sentAs)} to publication ${quoteName(publication.name)}`;
    return { site: since, table: sentAs, what, order: isOnSubscribers(scene, publishedTable) ? 'refresh' : 'table' };
  });
}

/** Whether the files show that every subscriber got the table in an earlier migration. */
function isOnSubscribers({ topology, catalog, isNew }: Scene, { publication, sentAs }: PublishedTable): boolean {
  const links = topology.readersOf(publication);
  return (
    links.length > 0 &&
    links.every(({ subscriber }) => {
      const created = subscriber.table(sentAs.schema.name, sentAs.name)?.created;
      return subscriber !== catalog && created !== undefined && !isNew(created);
    })
  );
}
