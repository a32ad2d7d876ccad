import type { Catalog } from '../catalog/model/catalog';
import { isPublishable, lineageOf, type PublishedTable } from '../catalog/model/membership';
import type { Publication, Table } from '../catalog/model/objects';
import { type Action, ACTIONS } from '../postgres/options';
import type { Topology } from './topology';

/** A table that holds rows, with every publication that has it. */
interface TablePublications {
  readonly catalog: Catalog;
  readonly table: Table;
  readonly publishedTables: readonly PublishedTable[];
}

/** Use through `topology.derive`. */
export function publicationsByTable(topology: Topology): ReadonlyMap<Table, TablePublications> {
  const published = new Map<Table, TablePublications & { publishedTables: PublishedTable[] }>();
  for (const catalog of topology.catalogs) {
    for (const publication of catalog.publications.values()) {
      for (const publishedTable of topology.publishedTables(publication, catalog)) {
        const { table } = publishedTable;
        const entry = published.get(table);
        if (entry) entry.publishedTables.push(publishedTable);
        else published.set(table, { catalog, table, publishedTables: [publishedTable] });
      }
    }
  }
  return published;
}

/** The tables with rows that something outside the files is said to publish. */
export function assumedTablesOf({ deployment }: Topology, catalog: Catalog): Table[] {
  const { options } = deployment.plan;
  const onlySubscribes = catalog.publications.values().length === 0 && catalog.subscriptions.values().length > 0;
  if (!options.assumesPublished || onlySubscribes) return [];
  const isAssumed = ({ schema, name }: Table): boolean => options.isAssumedPublished(schema.name, name);
  return catalog
    .tables()
    .filter((table) => isPublishable(table) && !table.isPartitioned && lineageOf(table).some(isAssumed));
}

/** How many tables with rows are published, in the files or outside them. */
export function countPublishedTables(topology: Topology): number {
  const published = topology.derive(publicationsByTable);
  const assumed = topology.catalogs.flatMap((catalog) => assumedTablesOf(topology, catalog));
  return published.size + assumed.filter((table) => !published.has(table)).length;
}

/** Whether UPDATE or DELETE is published: the two actions that need an identity. */
export function sendsOldRows({ publication }: PublishedTable): boolean {
  const actions = publication.publish.value;
  return actions.has('update') || actions.has('delete');
}

export function publishedActions(publication: Publication): Action[] {
  return ACTIONS.filter((action) => publication.publish.value.has(action));
}
