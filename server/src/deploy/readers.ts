import { groupBy } from '../base/collections';
import type { Catalog } from '../catalog/model/catalog';
import { quoteLiteral } from '../postgres/quote';
import type { Link, Topology } from '../replication/topology';

/** A PostgreSQL database that receives a publisher's tables, straight from it or through others. */
export interface Reader {
  readonly node: string;
  /** The node as its own files leave it; undefined where it has none. */
  readonly catalog: Catalog | undefined;
  /** The node whose publications it reads. */
  readonly sender: Catalog;
  /** The reader that is its sender, further down a chain. */
  readonly upstream: Reader | undefined;
  /** Its subscriptions to the sender. There are none where the files show no subscription. */
  readonly links: readonly Link[];
  readonly publications: ReadonlySet<string>;
}

const UNNAMED_SUBSCRIBER = 'subscriber';
/** Stands for the publication that has the tables of `assumePublished`. */
export const UNNAMED_PUBLICATION = '';

/** Whether a connector reads the publication: a consumer that is not PostgreSQL, and runs no migration. */
export function hasConnector(topology: Topology, publication: string): boolean {
  return topology.hasExternalConsumer(publication);
}

/**
 * Those who read a publisher, each before those who read it in turn. Where the files show no subscription, one
 * subscriber is taken to read those of `publications` that no connector does.
 */
export function readersOf(topology: Topology, publisher: Catalog, publications: Iterable<string>): Reader[] {
  const readers = directReaders(topology, publisher, undefined);
  for (const reader of readers) {
    const further = reader.catalog ? directReaders(topology, reader.catalog, reader) : [];
    readers.push(...further.filter(({ catalog }) => catalog && !chainOf(reader).includes(catalog)));
  }
  const unread = [...publications].filter((name) => !hasConnector(topology, name));
  if (readers.length > 0 || unread.length === 0) return readers;
  // A subscription is often made by hand, so the only other node is taken for the subscriber.
  const [other, ...more] = topology.catalogs.filter((each) => each !== publisher);
  const isIdle = other?.publications.values().length === 0 && other.subscriptions.values().length === 0;
  const unnamed = publisher.node === UNNAMED_SUBSCRIBER ? 'downstream' : UNNAMED_SUBSCRIBER;
  const node = isIdle && more.length === 0 ? other.node : unnamed;
  const catalog = topology.deployment.catalogs.get(node);
  return [{ node, catalog, sender: publisher, upstream: undefined, links: [], publications: new Set(unread) }];
}

/** The nodes that a reader's rows have come through. */
function chainOf({ sender, upstream }: Reader): Catalog[] {
  return [sender, ...(upstream ? chainOf(upstream) : [])];
}

function directReaders({ links: all, catalogs }: Topology, sender: Catalog, upstream: Reader | undefined): Reader[] {
  // Where the files show no publication, a subscription reads the only other node that they have.
  const senderOf = ({ publisher, home }: Link): Catalog | undefined =>
    publisher ?? (catalogs.length === 2 ? catalogs.find((catalog) => catalog !== home) : undefined);
  const byHome = groupBy(
    all.filter((link) => senderOf(link) === sender),
    ({ home }) => home,
  );
  return [...byHome].map(([home, links]) => ({
    node: home === sender ? UNNAMED_SUBSCRIBER : home.node,
    catalog: home === sender ? undefined : home,
    sender,
    upstream,
    links,
    publications: new Set(links.flatMap(({ subscription }) => subscription.publications.map(({ name }) => name))),
  }));
}

/** A FROM clause for the subscriptions of a reader whose files show none. */
export function subscriptionsOfSql({ publications }: Reader): string {
  const names = [...publications].map(quoteLiteral).join(', ');
  const reading = publications.has(UNNAMED_PUBLICATION) ? '' : ` AND subpublications && ARRAY[${names}]`;
  return `FROM pg_subscription s JOIN pg_database d ON d.oid = subdbid WHERE datname = current_database()${reading}`;
}

export function depthOf(reader: Reader): number {
  return chainOf(reader).length;
}
