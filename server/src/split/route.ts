import { listOf } from '../base/wording';
import { type Catalog, displayName } from '../catalog/model/catalog';
import { leavesOf, lineageOf, type PublishedTable, publishedTablesOf } from '../catalog/model/membership';
import type { PublicationTable, Subscription } from '../catalog/model/objects';
import { quoteName } from '../postgres/quote';
import { findLateArrival } from '../replication/refresh-state';
import type { TableFlow } from '../replication/topology';
import { refuse } from './refusal';
import type { TableToSplit } from './table';

/** What the user says about the subscriber's side. */
export interface RouteRequest {
  /** The subscription that carries the table today. The files need not show it. */
  readonly subscription?: string;
  /** The slot of `subscription`, where the files do not show it. */
  readonly slot?: string;
  /** The subscriber's node. */
  readonly to?: string;
}

/** Where the table goes, and how it gets there today. */
export interface Route {
  readonly node: string;
  /** The subscriber's catalog; undefined where the files do not describe it. */
  readonly subscriber: Catalog | undefined;
  /** Where publications name the table today. The split sends the same rows, columns and actions. */
  readonly publicationTables: readonly PublicationTable[];
  /** The subscription that carries the table today; undefined for a table that is not replicated yet. */
  readonly old: OldSubscription | undefined;
}

export interface OldSubscription {
  readonly name: string;
  readonly slot: string;
  /** The subscription's definition; undefined where the files do not show it. */
  readonly subscription: Subscription | undefined;
}

export function findRoute(subject: TableToSplit, request: RouteRequest): Route {
  const flows = subject.flows.filter(
    ({ link }) =>
      link.subscription.name === (request.subscription ?? link.subscription.name) &&
      link.home.node === (request.to ?? link.home.node),
  );
  const route = flows[0] ? routeOfStream(subject, flows[0], flows) : unseenRoute(subject, request);
  if (route.old) refuseOtherReaders(subject, route.publicationTables, flows[0]);
  return route;
}

function routeOfStream(subject: TableToSplit, flow: TableFlow, chosen: readonly TableFlow[]): Route {
  const { table, publisher } = subject;
  const { subscription, home, subscriber } = flow.link;
  const [tableName, name] = [displayName(table), quoteName(subscription.name)];
  const publicationTables = publicationTablesOf(subject, flow.leaves);
  const siblings = subject.flows.filter(({ link }) => link.home === home);
  if (siblings.length > 1) {
    refuse(
      `${tableName} already reaches its subscriber through ${subscriptionNames(siblings)}. Only a table with one subscription can be handed over.`,
    );
  }
  if (chosen.length > 1) {
    refuseSubscribers(
      `${tableName} goes to the nodes`,
      chosen.map(({ link }) => link.home),
    );
  }
  if (subscription.enabled === false || subscription.slot === null) {
    refuse(`The subscription ${name} is disabled, so the hand-over would wait for it for ever. Enable it first.`);
  }
  if (findLateArrival(subject.topology, flow)) {
    refuse(`${name} has not picked up ${tableName} yet. Run ALTER SUBSCRIPTION ${name} REFRESH PUBLICATION first.`);
  }
  const old = { name: subscription.name, slot: subscription.slot ?? subscription.name, subscription };
  return { node: home === publisher ? spareNode(publisher) : home.node, subscriber, publicationTables, old };
}

/** No subscription in the files is seen to receive the table. */
function unseenRoute(subject: TableToSplit, { subscription: name, slot, to }: RouteRequest): Route {
  const { topology, publisher, table, flows } = subject;
  const tableName = displayName(table);
  const link = topology.links.find((each) => each.subscription.name === name && each.home !== publisher);
  if (name !== undefined && link?.subscription.publicationsKnown) {
    refuse(`The subscription ${quoteName(name)} does not receive ${tableName}.`);
  }
  if (to === publisher.node)
    refuse(`The node ${quoteName(to)} publishes ${tableName}, so it cannot be the subscriber.`);
  const subscriber =
    to === undefined ? (link?.home ?? likelySubscriber(subject)) : topology.deployment.catalogs.get(to);
  if (flows.some((flow) => flow.link.home === subscriber)) {
    refuse(`${tableName} reaches that node through ${subscriptionNames(flows)}.`);
  }

  const holders = table.isPartitioned ? [table, ...leavesOf(table)] : [table];
  const unread = holders
    .flatMap((holder) => publishedTablesOf(holder, publisher))
    .filter(({ publication }) => topology.readersOf(publication).length === 0)
    .filter(({ publication }) => !topology.deployment.plan.options.hasExternalConsumer(publication.name));
  const publicationTables = publicationTablesOf(subject, unread);
  const route = { node: to ?? subscriber?.node ?? spareNode(publisher), subscriber, publicationTables };
  if (publicationTables.length > 1) {
    const names = publicationTables.map(({ publication }) => quoteName(publication.name));
    refuse(
      `${tableName} is in ${listOf(names)}, and the files do not show which of them its subscriber reads. Add the CREATE SUBSCRIPTION.`,
    );
  }
  if (name === undefined) return { ...route, old: undefined };
  if (publicationTables.length === 0)
    refuse(`The files show no publication through which ${quoteName(name)} gets ${tableName}.`);
  const subscription = link?.subscription;
  return { ...route, old: { name, slot: slot ?? subscription?.slot ?? name, subscription } };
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
  refuse(`${lead} ${listOf(nodes.map(quoteName))}. Choose one with replint split --to.`, { field: 'to', nodes });
}

function spareNode({ node }: Catalog): string {
  return node === 'subscriber' ? 'replica' : 'subscriber';
}

/** A table can leave a publication in one step only if the publication names it, and it alone brings its rows. */
function publicationTablesOf({ table }: TableToSplit, publishedTables: readonly PublishedTable[]): PublicationTable[] {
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
        `${by} publishes rows of ${name} through ${displayName(through ?? sentAs)}, so it cannot give them up alone.`,
      );
    }
    return publicationTable;
  });
  return [...new Set(publicationTables)];
}

function refuseOtherReaders(
  { topology, table }: TableToSplit,
  publicationTables: readonly PublicationTable[],
  own: TableFlow | undefined,
): void {
  for (const { publication } of publicationTables) {
    const [other] = topology.readersOf(publication).filter((link) => link !== own?.link);
    const isExternal = topology.deployment.plan.options.hasExternalConsumer(publication.name);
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
