import type { Catalog } from './catalog';
import {
  type Column,
  latest,
  type Listing,
  type Publication,
  type Site,
  type StoredExpression,
  type Table,
} from './model';

/** How one publication sends the changes of one table that holds rows. */
export interface Coverage {
  readonly publication: Publication;
  /** An ordinary table or a leaf partition. */
  readonly table: Table;
  /** The name under which changes travel: the topmost published ancestor under `publish_via_partition_root`. */
  readonly sentAs: Table;
  /** The listing of `sentAs`, whose filter and list the server checks against the identity. */
  readonly listing: Listing | undefined;
  /** The filter that pgoutput applies: the listing's, unless the publication has the table's schema too. */
  readonly filter: StoredExpression | undefined;
  /** The latest statement that brought this about. */
  readonly site: Site;
  /** Since when `sentAs` has been published here. */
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
export function coveragesOf(table: Table, catalog: Catalog): Coverage[] {
  const candidates = new Set(catalog.broadPublications.values());
  for (const member of lineageOf(table)) {
    for (const listing of member.listings.values()) candidates.add(listing.publication);
  }
  return [...candidates].flatMap((publication) => coverageBy(publication, table) ?? []);
}

/** Every table with rows that the publication has. A partitioned table without partitions stands for its future ones. */
export function coveragesIn(publication: Publication, catalog: Catalog): Coverage[] {
  const named = publication.allTables ? catalog.tables() : publication.listings.values().map(({ table }) => table);
  for (const { schema } of publication.schemas.values()) for (const table of schema.tables.values()) named.push(table);
  const coverages = new Map<Table, Coverage>();
  for (const table of named) {
    const leaves = leavesOf(table);
    for (const leaf of leaves.length === 0 && publication.viaRoot.value ? [table] : leaves) {
      const coverage = coverages.has(leaf) ? undefined : coverageBy(publication, leaf);
      if (coverage) coverages.set(leaf, coverage);
    }
  }
  return [...coverages.values()];
}

export function coverageBy(publication: Publication, table: Table): Coverage | undefined {
  if (!isPublishable(table)) return undefined;
  let sentAs = table;
  let site: Site | undefined;
  let since: Site | undefined;
  let attached: Site | undefined;
  for (let member: Table | undefined = table; member; member = member.partitionOf?.parent) {
    const listing = member.listings.get(publication);
    const broad = publication.allTables ?? publication.schemas.get(member.schema)?.site;
    const reached = broad && latest(broad, member.placed);
    const joined = earliest(listing?.since, reached);
    if (joined && publication.viaRoot.value) {
      sentAs = member;
      site = latest(listing?.site ?? joined, attached);
      since = member === table ? joined : latest(joined, publication.viaRoot.source?.site);
    } else if (joined) {
      site ??= latest(listing?.site ?? joined, attached);
      since = earliest(since, latest(joined, attached));
    }
    attached = latest(attached, member.partitionOf?.site);
  }
  if (!site || !since) return undefined;
  const listing = sentAs.listings.get(publication);
  const filter = publication.schemas.get(sentAs.schema) ? undefined : listing?.filter;
  return { publication, table, sentAs, listing, filter, site, since };
}

function earliest(first: Site | undefined, second: Site | undefined): Site | undefined {
  return first && second ? (first.step.order <= second.step.order ? first : second) : (first ?? second);
}

/** The known columns of `sentAs` that travel. */
export function sentColumns({ publication, sentAs, listing }: Coverage): readonly Column[] {
  if (listing?.columns) return listing.columns;
  const sendsStored = publication.generatedColumns.value;
  return sentAs.columns.filter(({ generated }) => !generated || (sendsStored && generated.storage === 'stored'));
}
