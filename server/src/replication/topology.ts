import { appendTo, groupBy } from '../base/collections';
import type { Catalog } from '../catalog/model/catalog';
import type { Declared, Deployment } from '../catalog/model/deployment';
import { type PublishedTable, publishedTablesIn } from '../catalog/model/membership';
import type { Publication, Subscription, Table } from '../catalog/model/objects';
import type { Connector } from '../project/consumers/connector';
import { namesConnector } from '../project/consumers/names';
import type { SlotReader } from '../project/consumers/together';

/** A subscription joined with its publisher. */
export interface Link {
  readonly subscription: Subscription;
  /** The node whose files hold the subscription. */
  readonly home: Catalog;
  /** The catalog with the subscribed tables: `home`, or the implied subscriber where that holds the publication too. */
  readonly subscriber: Catalog;
  /** The node that the subscription reads; undefined when the files do not show it. */
  readonly publisher: Catalog | undefined;
  /** The subscribed publications that the publisher is seen to have. */
  readonly publications: readonly Publication[];
  readonly flows: readonly TableFlow[];
}

/** A connector joined with its publisher: the other kind of reader. */
export interface ConnectorLink {
  readonly connector: Connector;
  /** The node that it was matched with. */
  readonly publisher: Catalog | undefined;
  readonly isLooseMatch: Declared['isLooseMatch'];
  /** The publication that it reads, as its own start leaves it; undefined where the publisher is not seen to have it. */
  readonly publication: Publication | undefined;
  /** The others that run together with it and have its slot or its publication. */
  readonly companions: readonly SlotReader[];
}

/** One table reaching one subscription. */
export interface TableFlow {
  readonly link: Link;
  readonly publisher: Catalog;
  /** The publisher's table whose name the changes carry. */
  readonly table: Table;
  /** One for each publication that sends it under that name. Their filters are ORed. */
  readonly sources: readonly PublishedTable[];
  /** The publisher's tables that hold the rows, with every publication of the link that has them. */
  readonly leaves: readonly PublishedTable[];
  /** The subscriber's relation of that name, if the files show one. */
  readonly target: Table | undefined;
}

/** Who sends what to whom. */
export class Topology {
  readonly catalogs: readonly Catalog[];
  readonly links: readonly Link[];
  readonly flows: readonly TableFlow[];
  readonly connectors: readonly ConnectorLink[];
  /** With those that are judged only in an alternative. Their catalogs are that one's. */
  readonly allConnectors: readonly ConnectorLink[];
  readonly #publishedTables = new Map<Publication, PublishedTable[]>();
  readonly #readers = new Map<Publication, Link[]>();
  readonly #memos = new Map<unknown, unknown>();

  constructor(
    readonly deployment: Deployment,
    /** The same migrations under configs that cannot share a database with these, such as another environment's. */
    readonly alternatives: readonly Topology[] = [],
  ) {
    this.catalogs = [...deployment.catalogs.values()];
    this.links = this.catalogs.flatMap((home) => home.subscriptions.values().map((each) => this.#link(each, home)));
    this.flows = this.links.flatMap((link) => link.flows);
    this.connectors = deployment.declared.flatMap(({ consumer: connector, node, isLooseMatch, companions }) => {
      if (connector.kind !== 'connector') return [];
      const publisher = node === undefined ? undefined : deployment.catalogs.get(node);
      return {
        connector,
        publisher,
        isLooseMatch,
        publication: publisher?.publications.get(connector.publication ?? ''),
        companions,
      };
    });
    const everywhere = [this, ...alternatives].flatMap(({ connectors }) => connectors);
    this.allConnectors = [...groupBy(everywhere, ({ connector }) => connector).values()].map(([first]) => first);
  }

  publishedTables(publication: Publication, catalog: Catalog): readonly PublishedTable[] {
    let publishedTables = this.#publishedTables.get(publication);
    if (!publishedTables)
      this.#publishedTables.set(publication, (publishedTables = publishedTablesIn(publication, catalog)));
    return publishedTables;
  }

  /** The subscriptions that name this publication. */
  readersOf(publication: Publication): readonly Link[] {
    return this.#readers.get(publication) ?? [];
  }

  /** The connectors that read this publication. */
  connectorsOf(publication: Publication): ConnectorLink[] {
    return this.connectors.filter((link) => link.publication === publication);
  }

  /** Whether something other than PostgreSQL reads a publication. Its name counts only where no config tells. */
  hasExternalConsumer(publication: string): boolean {
    const { declared, plan } = this.deployment;
    const read = declared.flatMap(({ consumer }) => (consumer.kind === 'publication' ? [] : [consumer.publication]));
    const isUntold = read.length === 0 || read.includes(undefined);
    return (
      plan.options.hasOtherConsumer(publication) ||
      this.connectors.some(({ connector }) => connector.publication === publication) ||
      (isUntold && namesConnector(publication))
    );
  }

  /** Runs an analysis once, however many rules and hovers ask for it. */
  derive<Result>(analysis: (topology: Topology) => Result): Result {
    if (!this.#memos.has(analysis)) this.#memos.set(analysis, analysis(this));
    return this.#memos.get(analysis) as Result;
  }

  #link(subscription: Subscription, home: Catalog): Link {
    const publisher = this.publisherOf(subscription, home);
    const subscriber = publisher === home ? (this.deployment.impliedSubscribers.get(home.node) ?? home) : home;
    const publications = subscription.publications.flatMap(({ name }) => publisher?.publications.get(name) ?? []);
    const flows: TableFlow[] = [];
    const link = { subscription, home, subscriber, publisher, publications, flows };
    for (const publication of publications) appendTo(this.#readers, publication, link);
    if (publisher) {
      const leaves = publications.flatMap((publication) => this.publishedTables(publication, publisher));
      for (const [table, group] of groupBySentName(leaves)) {
        const direct = group.filter((publishedTable) => publishedTable.sentAs === table);
        const sources = [
          ...new Map(direct.map((publishedTable) => [publishedTable.publication, publishedTable])).values(),
        ];
        const target = subscriber.table(table.schema.name, table.name);
        flows.push({ link, publisher, table, sources, leaves: group, target });
      }
    }
    return link;
  }

  /** The node that a subscription reads, or read until it was dropped. */
  publisherOf({ connection, publications, publisherNode }: Subscription, home: Catalog): Catalog | undefined {
    const { catalogs, plan } = this.deployment;
    if (publisherNode !== undefined) return publisherNode === null ? undefined : catalogs.get(publisherNode);
    const hasPublication = (catalog: Catalog): boolean =>
      publications.some(({ name }) => catalog.publications.get(name) ?? catalog.publications.wasRemoved(name));
    for (const host of connection?.hosts ?? []) {
      const node = plan.options.nodeOfHost(host) ?? host;
      const named = catalogs.get(`${node}/${connection?.database ?? ''}`) ?? catalogs.get(node);
      if (named && (named !== home || hasPublication(home))) return named;
    }
    const elsewhere = this.catalogs.filter((catalog) => catalog !== home && hasPublication(catalog));
    if (elsewhere.length > 0) return elsewhere.length === 1 ? elsewhere[0] : undefined;
    return hasPublication(home) && !home.isSnapshot ? home : undefined;
  }
}

/** Where one subscription gets a partition under several names, pgoutput uses the topmost. */
function groupBySentName(publishedTables: readonly PublishedTable[]): Map<Table, PublishedTable[]> {
  const depthOf = (table: Table): number => (table.partitionOf ? depthOf(table.partitionOf.parent) + 1 : 0);
  const topmost = new Map<Table, Table>();
  for (const { table, sentAs } of publishedTables) {
    const other = topmost.get(table);
    if (!other || depthOf(sentAs) < depthOf(other)) topmost.set(table, sentAs);
  }
  const groups = new Map<Table, PublishedTable[]>();
  for (const publishedTable of publishedTables)
    appendTo(groups, topmost.get(publishedTable.table) ?? publishedTable.sentAs, publishedTable);
  return groups;
}
