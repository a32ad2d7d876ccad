import { groupBy } from '../base/collections';
import type { Span } from '../base/source';
import { type Catalog, displayName } from '../catalog/model/catalog';
import { type PublishedTable, publishedTablesIn } from '../catalog/model/membership';
import type { Publication, Table } from '../catalog/model/objects';
import { isMereName, knowsKey } from '../catalog/model/tables';
import { keyColumnsOf, mayHaveLostKey, primaryKeyOf } from '../catalog/model/write-check';
import { filterOnOneLine } from '../changes/publication-tables';
import type { Action } from '../postgres/options';
import type { ConfigFile } from '../project/consumers/config-file';
import type { LeftOut } from '../project/plan';
import { UNKNOWN_TOOL } from '../project/tools';
import { capturedTables, captures } from '../replication/connector-tables';
import { assumedTablesOf, publicationsByTable, publishedActions } from '../replication/published';
import type { ConnectorLink, Link, Topology } from '../replication/topology';
import { unknownsOf } from '../replication/unknowns';
import type { IdentityForm } from '../sql/command';
import type { Review } from './workspace';

/** What Replint understood of some files, as plain data. */
export interface ProjectMap {
  readonly groups: readonly MappedGroup[];
  readonly leftOut: readonly LeftOut[];
}

/** Histories that are reviewed together. A node's name means something only within its group. */
export interface MappedGroup {
  /** An id that stays the same while the files are edited. */
  readonly key: string;
  readonly histories: readonly MappedHistory[];
  readonly nodes: readonly MappedNode[];
  readonly streams: readonly MappedStream[];
  readonly unknowns: readonly MappedUnknown[];
}

export interface MappedHistory {
  /** The folder, or for a lone script the file. */
  readonly path: string;
  readonly tool: string | undefined;
  readonly node: string;
  /** In the order in which they run, each with the files that it includes. */
  readonly files: readonly { path: string; includes: readonly string[] }[];
}

export interface MappedNode {
  readonly name: string;
  readonly version: number;
  readonly tables: readonly MappedTable[];
  readonly publications: readonly MappedPublication[];
}

export interface MappedTable {
  readonly schema: string;
  readonly name: string;
  /** The name as messages give it. */
  readonly label: string;
  /** Empty for none, and null when unknown. */
  readonly primaryKey: readonly string[] | null;
  readonly identity: IdentityForm | null;
  /** Under `index`, the index's name; undefined once that is dropped. */
  readonly identityIndex: string | undefined;
  readonly partitionOf: string | undefined;
  readonly publications: readonly string[];
  /** Something outside the files is said to publish it. */
  readonly isAssumedPublished: boolean;
  /** The name in its CREATE; undefined where the files use the table and never create it. */
  readonly span: Span | undefined;
}

export interface MappedPublication {
  readonly name: string;
  readonly actions: readonly Action[];
  /** By the names under which their changes travel. */
  readonly tables: readonly MappedMember[];
  /** False where it may have tables that the files do not show. */
  readonly isComplete: boolean;
  readonly span: Span;
}

export interface MappedMember {
  readonly schema: string;
  readonly name: string;
  readonly label: string;
  readonly columns: readonly string[] | undefined;
  readonly filter: string | undefined;
  readonly span: Span;
}

/** A subscription or a connector with its publisher, or a publication whose reader the files do not show. */
export interface MappedStream {
  /** The publishing node; undefined where the files do not show it. */
  readonly from: string | undefined;
  /** The subscribing node; undefined where the files do not name it. */
  readonly to: string | undefined;
  readonly subscription: string | undefined;
  /** The connector's name, or else that of its file. */
  readonly connector: string | undefined;
  readonly isEnabled: boolean | undefined;
  readonly publications: readonly string[];
  /** The labels of the tables that it carries. */
  readonly tables: readonly string[];
  readonly span: Span;
}

export interface MappedUnknown {
  /** A sentence. */
  readonly what: string;
  /** What that costs the review, as a sentence. Undefined where no rule would have asked. */
  readonly consequence: string | undefined;
  readonly remedy: string;
  readonly span: Span;
}

export function mapOf(review: Review, topologies: readonly Topology[] = review.topologies): ProjectMap {
  return { groups: topologies.map((topology) => topology.derive(groupOf)), leftOut: review.leftOut };
}

/** Use through `topology.derive`. */
export function groupOf(topology: Topology): MappedGroup {
  const { plan, inclusions } = topology.deployment;
  const included = groupBy(inclusions, ({ from }) => from.path);
  const includesOf = (path: string): string[] => {
    const paths = new Set([path]);
    for (const each of paths)
      for (const { script } of included.get(each) ?? []) if (script) paths.add(script.file.path);
    return [...paths].slice(1);
  };
  const nodes = topology.catalogs.map((catalog) => nodeOf(catalog, topology));
  return {
    key: plan.key,
    histories: plan.histories.map(({ folder, tool, node, scripts }) => ({
      path: folder ?? scripts[0]?.file.path ?? plan.key,
      tool: tool === UNKNOWN_TOOL ? undefined : tool?.name,
      node,
      files: scripts.map(({ file: { path } }) => ({ path, includes: includesOf(path) })),
    })),
    nodes,
    streams: [
      ...topology.links.map(streamOf),
      ...topology.allConnectors.map(connectorStreamOf),
      ...unreadStreams(topology, nodes),
    ],
    unknowns: [
      ...topology.derive(unknownsOf).map(({ cause: { what, remedy, site }, consequence }) => ({
        what: `${what}.`,
        consequence,
        remedy,
        span: site.span,
      })),
      ...topology.deployment.configs.flatMap(unreadConfig),
    ],
  };
}

function unreadConfig({ problem }: ConfigFile): MappedUnknown[] {
  if (!problem || problem.kind === 'past-limit') return [];
  const remedy = problem.kind === 'template' ? 'Render it, and check the result.' : 'Correct it.';
  return [
    {
      what: `This config is ${problem.reason}.`,
      consequence: 'That leaves what it declares unknown.',
      remedy,
      span: problem.span,
    },
  ];
}

function nodeOf(catalog: Catalog, topology: Topology): MappedNode {
  const published = topology.derive(publicationsByTable);
  const assumed = new Set(assumedTablesOf(topology, catalog));
  const publications = catalog.publications.values();
  const publicationsOf = (table: Table): string[] => {
    const own = [...table.publicationTables.values(), ...(published.get(table)?.publishedTables ?? [])];
    return [...new Set(own.map(({ publication }) => publication.name))];
  };
  const tables = catalog
    .tables()
    .filter((table) => table.kind === 'table' && table.persistence !== 'temporary' && !isMereName(table))
    .map((table): MappedTable => {
      const { form, index } = table.identity;
      return {
        schema: table.schema.name,
        name: table.name,
        label: displayName(table),
        primaryKey: keyOf(table, catalog),
        identity: form === 'unknown' ? null : form,
        identityIndex: index && !index.isDropped ? index.name : undefined,
        partitionOf: table.partitionOf && displayName(table.partitionOf.parent),
        publications: publicationsOf(table),
        isAssumedPublished: assumed.has(table),
        span: table.created?.span,
      };
    });
  return {
    name: catalog.node,
    version: catalog.version,
    tables,
    publications: publications.map((each) => publicationOf(each, topology.publishedTables(each, catalog))),
  };
}

function keyOf(table: Table, catalog: Catalog): string[] | null {
  const key = primaryKeyOf(table);
  if (!key) return knowsKey(table) ? [] : null;
  return key.isOpaque || mayHaveLostKey(table, catalog) ? null : keyColumnsOf(key).map(({ name }) => name);
}

function publicationOf(publication: Publication, published: readonly PublishedTable[]): MappedPublication {
  const tables = [...groupBy(published, ({ sentAs }) => sentAs)].map(
    ([table, [{ publicationTable, filter, site }]]): MappedMember => ({
      schema: table.schema.name,
      name: table.name,
      label: displayName(table),
      columns: publicationTable?.columns?.map(({ name }) => name),
      filter: publicationTable && filter && (filterOnOneLine(publicationTable) ?? '…'),
      span: (publicationTable?.site ?? table.created ?? site).span,
    }),
  );
  const { name, membersKnown: isComplete, created, named } = publication;
  return { name, actions: publishedActions(publication), tables, isComplete, span: (created ?? named).span };
}

function streamOf({ subscription, publisher, home, flows }: Link): MappedStream {
  return {
    from: publisher?.node,
    to: publisher === home ? undefined : home.node,
    subscription: subscription.name,
    connector: undefined,
    isEnabled: subscription.enabled,
    publications: subscription.publications.map(({ name }) => name),
    tables: flows.map(({ table }) => displayName(table)),
    span: (subscription.created ?? subscription.named).span,
  };
}

function connectorStreamOf(link: ConnectorLink): MappedStream {
  const { connector, publisher, publication } = link;
  const sent =
    publisher && publication?.membersKnown
      ? [...new Set(publishedTablesIn(publication, publisher).map(({ sentAs }) => sentAs))]
      : capturedTables(link);
  return {
    from: publisher?.node,
    to: undefined,
    subscription: undefined,
    connector: connector.label,
    isEnabled: !connector.isStopped,
    publications: connector.publication === undefined ? [] : [connector.publication],
    tables: sent.filter((table) => captures(connector, table)).map(displayName),
    span: connector.span,
  };
}

function unreadStreams({ links, allConnectors }: Topology, nodes: readonly MappedNode[]): MappedStream[] {
  return nodes.flatMap(({ name: from, publications }) => {
    const read = new Set([
      ...links.flatMap((link) => (link.publisher?.node === from ? link.publications.map(({ name }) => name) : [])),
      ...allConnectors.map(({ connector, publisher }) => publisher?.node === from && connector.publication),
    ]);
    return publications
      .filter(({ name }) => !read.has(name))
      .map(({ name, tables, span }) => ({
        from,
        to: undefined,
        subscription: undefined,
        connector: undefined,
        isEnabled: undefined,
        publications: [name],
        tables: tables.map(({ label }) => label),
        span,
      }));
  });
}
