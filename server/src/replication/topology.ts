import type { Catalog } from '../catalog/catalog';
import type { Deployment } from '../catalog/deployment';
import { type Coverage, coveragesIn } from '../catalog/membership';
import type { Publication, Subscription, Table } from '../catalog/model';
import { appendTo } from '../sql/groups';

/** A subscription joined with its publisher. */
export interface Link {
  readonly subscription: Subscription;
  /** The node whose files hold the subscription. */
  readonly home: Catalog;
  /** Where its tables are: `home`, or its twin for a subscription that stands beside its own publication. */
  readonly subscriber: Catalog;
  /** Undefined when the files do not show which node it reads. */
  readonly publisher: Catalog | undefined;
  /** Those of its publications that the publisher is seen to have. */
  readonly publications: readonly Publication[];
  readonly streams: readonly Stream[];
}

/** One table reaching one subscription. */
export interface Stream {
  readonly link: Link;
  readonly publisher: Catalog;
  /** The publisher's table whose name the changes carry. */
  readonly table: Table;
  /** One for each publication that sends it under that name. Their filters are ORed. */
  readonly sources: readonly Coverage[];
  /** The publisher's tables that hold the rows, with every publication of the link that has them. */
  readonly leaves: readonly Coverage[];
  /** The subscriber's relation of that name, if the files show one. */
  readonly target: Table | undefined;
}

/** Who sends what to whom. */
export class Topology {
  readonly catalogs: readonly Catalog[];
  readonly links: readonly Link[];
  readonly streams: readonly Stream[];
  readonly #coverages = new Map<Publication, Coverage[]>();
  readonly #readers = new Map<Publication, Link[]>();
  readonly #memos = new Map<unknown, unknown>();

  constructor(readonly deployment: Deployment) {
    this.catalogs = [...deployment.catalogs.values()];
    this.links = this.catalogs.flatMap((home) => home.subscriptions.values().map((each) => this.#link(each, home)));
    this.streams = this.links.flatMap((link) => link.streams);
  }

  coverages(publication: Publication, catalog: Catalog): readonly Coverage[] {
    let coverages = this.#coverages.get(publication);
    if (!coverages) this.#coverages.set(publication, (coverages = coveragesIn(publication, catalog)));
    return coverages;
  }

  /** The subscriptions that name this publication. */
  readersOf(publication: Publication): readonly Link[] {
    return this.#readers.get(publication) ?? [];
  }

  /** Runs an analysis once, however many rules and hovers ask for it. */
  derive<Result>(analysis: (topology: Topology) => Result): Result {
    if (!this.#memos.has(analysis)) this.#memos.set(analysis, analysis(this));
    return this.#memos.get(analysis) as Result;
  }

  #link(subscription: Subscription, home: Catalog): Link {
    const publisher = this.publisherOf(subscription, home);
    const subscriber = publisher === home ? (this.deployment.twins.get(home.node) ?? home) : home;
    const publications = subscription.publications.flatMap(({ name }) => publisher?.publications.get(name) ?? []);
    const streams: Stream[] = [];
    const link = { subscription, home, subscriber, publisher, publications, streams };
    for (const publication of publications) appendTo(this.#readers, publication, link);
    if (publisher) {
      const leaves = publications.flatMap((publication) => this.coverages(publication, publisher));
      for (const [table, group] of groupBySentName(leaves)) {
        const direct = group.filter((coverage) => coverage.sentAs === table);
        const sources = [...new Map(direct.map((coverage) => [coverage.publication, coverage])).values()];
        const target = subscriber.table(table.schema.name, table.name);
        streams.push({ link, publisher, table, sources, leaves: group, target });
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
function groupBySentName(coverages: readonly Coverage[]): Map<Table, Coverage[]> {
  const depthOf = (table: Table): number => (table.partitionOf ? depthOf(table.partitionOf.parent) + 1 : 0);
  const topmost = new Map<Table, Table>();
  for (const { table, sentAs } of coverages) {
    const other = topmost.get(table);
    if (!other || depthOf(sentAs) < depthOf(other)) topmost.set(table, sentAs);
  }
  const groups = new Map<Table, Coverage[]>();
  for (const coverage of coverages) appendTo(groups, topmost.get(coverage.table) ?? coverage.sentAs, coverage);
  return groups;
}
