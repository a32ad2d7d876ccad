import type { Catalog } from './catalog';
import {
  type Column,
  latest,
  type Publication,
  type PublicationTable,
  type Site,
  type StoredExpression,
  type Table,
} from './objects';

/** How one publication sends the changes of one table that holds rows. */
export interface PublishedTable {
  readonly publication: Publication;
  /** An ordinary table or a leaf partition. */
  readonly table: Table;
  /** The name under which changes travel: the topmost published ancestor under `publish_via_partition_root`. */
  readonly sentAs: Table;
  /** The publication's entry for `sentAs`, whose filter and column list the server checks against the identity. */
  readonly publicationTable: PublicationTable | undefined;
  /** The row filter that pgoutput applies: that entry's, unless the publication has the table's schema too. */
  readonly filter: StoredExpression | undefined;
  /** The latest statement that brought this about. */
  readonly site: Site;
  /** The statement since which the publication has had `sentAs`. */
  readonly since: Site;
}

/** The table and its partitioned ancestors, upwards. */
export function lineageOf(table: Table): Table[] {
  const lineage = [table];
  for (let link = table.partitionOf; link; link = link.parent.partitionOf) lineage.push(link.parent);
  return lineage;
}

/** The tables that hold this one's rows. */
export function leavesOf(table: Table): Table[] {
  return table.isPartitioned ? table.partitions.values().flatMap(leavesOf) : [table];
}

export function isPublishable(table: Table): boolean {
  return table.kind === 'table' && table.persistence === 'permanent';
}

/** Every publication that has the table, directly or through an ancestor. */
export function publishedTablesOf(table: Table, catalog: Catalog): PublishedTable[] {
  const candidates = new Set(catalog.broadPublications.values());
  for (const member of lineageOf(table)) {
    for (const publicationTable of member.publicationTables.values()) candidates.add(publicationTable.publication);
  }
  return [...candidates].flatMap((publication) => asPublishedBy(publication, table) ?? []);
}

/** Every table with rows that the publication has. A partitioned table without partitions stands for its future ones. */
export function publishedTablesIn(publication: Publication, catalog: Catalog): PublishedTable[] {
  const named = publication.allTables
    ? catalog.tables()
    : publication.publicationTables.values().map(({ table }) => table);
  for (const { schema } of publication.schemas.values()) for (const table of schema.tables.values()) named.push(table);
  const publishedTables = new Map<Table, PublishedTable>();
  for (const table of named) {
    const leaves = leavesOf(table);
    for (const leaf of leaves.length === 0 && publication.viaRoot.value ? [table] : leaves) {
      const publishedTable = publishedTables.has(leaf) ? undefined : asPublishedBy(publication, leaf);
      if (publishedTable) publishedTables.set(leaf, publishedTable);
    }
  }
  return [...publishedTables.values()];
}

export function asPublishedBy(publication: Publication, table: Table): PublishedTable | undefined {
  if (!isPublishable(table)) return undefined;
  let sentAs = table;
  let site: Site | undefined;
  let since: Site | undefined;
  let attached: Site | undefined;
  for (let member: Table | undefined = table; member; member = member.partitionOf?.parent) {
    const publicationTable = member.publicationTables.get(publication);
    const broad = publication.allTables ?? publication.schemas.get(member.schema)?.site;
    const reached = broad && latest(broad, member.placed);
    const joined = earliest(publicationTable?.since, reached);
    if (joined && publication.viaRoot.value) {
      sentAs = member;
      site = latest(publicationTable?.site ?? joined, attached);
      since = member === table ? joined : latest(joined, publication.viaRoot.source?.site);
    } else if (joined) {
      site ??= latest(publicationTable?.site ?? joined, attached);
      since = earliest(since, latest(joined, attached));
    }
    attached = latest(attached, member.partitionOf?.site);
  }
  if (!site || !since) return undefined;
  const publicationTable = sentAs.publicationTables.get(publication);
  const filter = publication.schemas.get(sentAs.schema) ? undefined : publicationTable?.filter;
  return { publication, table, sentAs, publicationTable, filter, site, since };
}

function earliest(first: Site | undefined, second: Site | undefined): Site | undefined {
  return first && second ? (first.execution.order <= second.execution.order ? first : second) : (first ?? second);
}

/** The known columns of `sentAs` that travel. */
export function sentColumns({ publication, sentAs, publicationTable }: PublishedTable): readonly Column[] {
  if (publicationTable?.columns) return publicationTable.columns;
  const sendsStored = publication.generatedColumns.value;
  return sentAs.columns.filter(({ generated }) => !generated || (sendsStored && generated.storage === 'stored'));
}
