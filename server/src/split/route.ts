import { listOf } from '../base/wording';
import { type Catalog, displayName } from '../catalog/model/catalog';
import { leavesOf, lineageOf, type PublishedTable, publishedTablesOf } from '../catalog/model/membership';
import type { PublicationTable, Subscription } from '../catalog/model/objects';
import { quoteName } from '../postgres/quote';
import { findLateArrival } from '../replication/refresh-state';
import type { TableFlow } from '../replication/topology';
import { refuse, refuseUnseen } from './refusal';
import type { SplitAnswers } from './request';
import type { TableToSplit } from './table';

/** Where the table goes, and how it gets there today. */
export interface Route {
  readonly node: string;
  /** The subscriber's catalog; undefined where the files do not describe it. */
  readonly subscriber: Catalog | undefined;
  /** Where publications name the table today. The split sends the same rows, columns and actions. */
  readonly publicationTables: readonly PublicationTable[];
  /** The subscription that carries the table today; undefined for a table that is not replicated yet. */
  readonly old: OldSubscription | undefined;
  /** The table is published, and nobody has said whether a subscription outside the files receives it. */
  readonly mayHaveUnseenSubscription: boolean;
}

export interface OldSubscription {
  readonly name: string;
  readonly slot: string;
  /** The subscription's definition; undefined where the files do not show it. */
  readonly subscription: Subscription | undefined;
}

export function findRoute(subject: TableToSplit, request: SplitAnswers): Route {
  const siblings = siblingFlows(subject, request);
  const [flow] = siblings;
  if (siblings.length > 1) {
    refuse(
      `${displayName(subject.table)} already reaches its subscriber through ${subscriptionNames(siblings)}. To split it another way, merge those into one subscription first.`,
      { offer: 'merge' },
    );
  }
  const route = flow ? routeOfStream(subject, flow) : unseenRoute(subject, request);
  if (route.old) refuseOtherReaders(subject, route.publicationTables, flow);
  return route;
}

/** The streams that bring the table to the subscriber that the request means. */
export function siblingFlows({ table, flows }: TableToSplit, { subscription, to }: SplitAnswers): TableFlow[] {
  const homes = flows
    .filter(({ link }) => !subscription || link.subscription.name === subscription)
    .map(({ link }) => link.home)
    .filter(({ node }) => node === (to ?? node));
  if (new Set(homes).size > 1) refuseSubscribers(`${displayName(table)} goes to the nodes`, homes);
  return flows.filter(({ link }) => link.home === homes[0]);
}

export function subscriberNode({ link: { home }, publisher }: TableFlow): string {
  return home === publisher ? spareNode(publisher) : home.node;
}

function routeOfStream(subject: TableToSplit, flow: TableFlow): Route {
  const { subscription, subscriber, flows } = flow.link;
  const name = quoteName(subscription.name);
  const publicationTables = publicationTablesOf(subject, flow.leaves);
  if (subscription.enabled === false || subscription.slot === null) {
    refuse(`The subscription ${name} is disabled, so the hand-over would wait for it for ever. Enable it first.`);
  }
  // Only a server shows for certain that another table awaits a refresh. Otherwise the script asks it.
  const late = (subscription.pickedUp ? flows : [flow]).filter((each) => findLateArrival(subject.topology, each));
  if (late.length > 0) {
    const tables = listOf(late.map(({ table }) => displayName(table)));
    refuse(`${name} has not picked up ${tables} yet. Run ALTER SUBSCRIPTION ${name} REFRESH PUBLICATION first.`);
  }
  const old = { name: subscription.name, slot: subscription.slot ?? subscription.name, subscription };
  return { node: subscriberNode(flow), subscriber, publicationTables, old, mayHaveUnseenSubscription: false };
}

/** No subscription is seen to bring the table to the subscriber. */
function unseenRoute(subject: TableToSplit, request: SplitAnswers): Route {
  const { topology, publisher, table } = subject;
  const { subscription: name, slot, to } = request;
  const tableName = displayName(table);
  const link = topology.links.find((each) => each.subscription.name === name && each.home !== publisher);
  if (to === publisher.node) {
    refuse(`The node ${quoteName(to)} publishes ${tableName}, so it cannot be the subscriber. Choose another node.`);
  }
  const subscriber =
    to === undefined ? (link?.home ?? likelySubscriber(subject)) : topology.deployment.catalogs.get(to);
  refuseOtherStreams(subject, subscriber);
  if (name && (link?.subscription.publicationsKnown || subscriber?.isSnapshot)) {
    const reason = `The subscription ${quoteName(name)} does not receive ${tableName}.`;
    if (subscriber?.isSnapshot) refuse(`${reason} Name no subscription, and the new ones will copy the table.`);
    refuseUnseen(reason, 'Add the files that show otherwise');
  }

  const publicationTables = unreadPublicationTables(subject, subscriber, request);
  const route = { node: to ?? subscriber?.node ?? spareNode(publisher), subscriber, publicationTables };
  if (!name) {
    const mayHaveUnseenSubscription = publicationTables.length > 0 && name === undefined && !subscriber?.isSnapshot;
    return { ...route, old: undefined, mayHaveUnseenSubscription };
  }
  if (publicationTables.length === 0) {
    const reason = `The files show no publication through which ${quoteName(name)} gets ${tableName}.`;
    refuseUnseen(reason, 'Add the file that creates it');
  }
  const subscription = link?.subscription;
  const old = { name, slot: slot ?? subscription?.slot ?? name, subscription };
  return { ...route, old, mayHaveUnseenSubscription: false };
}

/** A stream between the two nodes, in either direction, shows that the request is mistaken. */
function refuseOtherStreams({ topology, table, flows }: TableToSplit, subscriber: Catalog | undefined): void {
  const name = displayName(table);
  const arriving = flows.filter(({ link }) => link.home === subscriber);
  if (arriving.length > 0) refuse(`${name} reaches that node through ${subscriptionNames(arriving)}. Name that one.`);
  if (topology.flows.some(({ publisher, target }) => publisher === subscriber && target === table)) {
    refuse(`${name} is replicated in the other direction. Swap the publisher and the subscriber.`);
  }
}

/** Where the table is listed for a reader that is not shown. The split sends those rows and columns. */
function unreadPublicationTables(
  subject: TableToSplit,
  subscriber: Catalog | undefined,
  { publication: chosen }: SplitAnswers,
): PublicationTable[] {
  const { topology, publisher, table } = subject;
  const holders = table.isPartitioned ? [table, ...leavesOf(table)] : [table];
  // A server's subscriber reads none of these, so one matters only if it was prepared to hold something back.
  const matters = ({ filter, publicationTable }: PublishedTable): boolean =>
    !subscriber?.isSnapshot || (filter ?? publicationTable?.columns) !== undefined;
  const unread = holders
    .flatMap((holder) => publishedTablesOf(holder, publisher))
    .filter(({ publication }) => topology.readersOf(publication).length === 0)
    .filter(({ publication }) => !topology.hasExternalConsumer(publication.name));
  const meant = unread.filter((each) => (chosen === undefined ? matters(each) : each.publication.name === chosen));
  const options = [...new Set(unread.map(({ publication }) => publication.name))];
  if (chosen !== undefined && meant.length === 0) {
    refuse(`${quoteName(chosen)} does not publish ${displayName(table)}, or has another reader. Name one that fits.`);
  }
  if (new Set(meant.map(({ publication }) => publication)).size > 1) {
    refuse(
      `${displayName(table)} is in ${listOf(options.map(quoteName))}, and nothing shows which of them is for this subscriber. Add the CREATE SUBSCRIPTION, or choose one.`,
      { lacks: { field: 'publication', options } },
    );
  }
  return publicationTablesOf(subject, meant);
}

function likelySubscriber({ topology, publisher, table }: TableToSplit): Catalog | undefined {
  const others = topology.catalogs.filter((catalog) => catalog !== publisher);
  const holders = others.filter((catalog) => catalog.table(table.schema.name, table.name));
  const candidates = holders.length > 0 ? holders : others;
  if (candidates.length > 1) refuseSubscribers('The subscriber could be any of', candidates);
  return candidates[0];
}

function refuseSubscribers(lead: string, catalogs: readonly Catalog[]): never {
  const nodes = [...new Set(catalogs.map(({ node }) => node))];
  refuse(`${lead} ${listOf(nodes.map(quoteName))}. Choose one.`, { choice: { field: 'to', nodes } });
}

function spareNode({ node }: Catalog): string {
  return node === 'subscriber' ? 'replica' : 'subscriber';
}

/** A table can leave a publication in one step only if the publication names it, and it alone brings its rows. */
export function publicationTablesOf(
  { table }: TableToSplit,
  publishedTables: readonly PublishedTable[],
): PublicationTable[] {
  const name = displayName(table);
  const publicationTables = publishedTables.map(({ publication, table: leaf, sentAs }) => {
    const [by, publicationTable] = [quoteName(publication.name), table.publicationTables.get(publication)];
    const relatives = lineageOf(leaf);
    if (publication.allTables || relatives.some(({ schema }) => publication.schemas.get(schema))) {
      const clause = publication.allTables ? 'FOR ALL TABLES' : 'TABLES IN SCHEMA';
      refuse(
        `${by} publishes ${name} through ${clause}, which cannot give up one table, so every row would arrive twice. List the tables by name first.`,
      );
    }
    if (table.isPartitioned && !publication.viaRoot.value) {
      refuse(
        `${by} sends each partition of ${name} under its own name. Give the partitions a subscription each, or split one that it lists by name.`,
      );
    }
    const through = relatives.find((member) => member !== table && member.publicationTables.get(publication));
    if (!publicationTable || through) {
      refuse(
        `${by} publishes rows of ${name} through ${displayName(through ?? sentAs)}, so it cannot give them up alone. Split that table, or list this one by name.`,
      );
    }
    return publicationTable;
  });
  return [...new Set(publicationTables)];
}

export function refuseOtherReaders(
  { topology, table }: TableToSplit,
  publicationTables: readonly PublicationTable[],
  own: TableFlow | undefined,
): void {
  for (const { publication } of publicationTables) {
    const [other] = topology.readersOf(publication).filter((link) => link !== own?.link);
    const isExternal = topology.hasExternalConsumer(publication.name);
    if (!other && !isExternal) continue;
    const reader = other ? `The subscription ${quoteName(other.subscription.name)}` : 'An external consumer';
    refuse(
      `${reader} reads ${quoteName(publication.name)} too, and would lose ${displayName(table)} in the hand-over. Give it a publication of its own first.`,
    );
  }
}

function subscriptionNames(flows: readonly TableFlow[]): string {
  return listOf([...new Set(flows.map(({ link }) => quoteName(link.subscription.name)))]);
}
