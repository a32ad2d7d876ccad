// What has to be mended together when rows are missing: subscriptions that share a table, and all of their tables.
import { groupBy } from '../../base/collections';
import { Memo } from '../../base/memo';
import { quoteName } from '../../postgres/quote';
import type { Advice, TableName } from '../diagnosis';
import type { PublisherFacts, SampledPublishedTable, SampledSubscribedTable, SubscriberFacts } from '../facts';
import { formatTable } from '../figures-text';
import type { SampledSubscription } from '../samples';
import { catalogOf, leaderOf, type Reading } from '../verdicts/readings';
import type { Stream } from '../verdicts/stream';

export interface SlottedSubscription extends SampledSubscription {
  readonly slotName: string;
  /** `gone`: the publisher has no such slot. */
  readonly slotState: 'usable' | 'lost' | 'gone';
}

/** One table at both ends. */
export interface TablePair {
  readonly source: SampledPublishedTable;
  readonly target: SampledSubscribedTable;
  /** The publications through which these subscriptions receive it. */
  readonly senders: SampledPublishedTable['publications'];
}

export interface RefillSet {
  readonly publisher: PublisherFacts;
  readonly subscriber: SubscriberFacts;
  /** By name. */
  readonly subscriptions: readonly SlottedSubscription[];
  /** Undefined where the catalogs were not read. */
  readonly tables: readonly TablePair[] | undefined;
}

/** The set of these streams and of all that share a table with them, or a sentence on why there is none. */
export function refillSetOf(stream: Stream, seeds: readonly Stream[] = [stream]): RefillSet | string {
  const { publisher, subscriber } = stream.now;
  if (!publisher || !subscriber) return 'Replint gives the steps when it is connected to both sides.';
  const members = sharingTables(seeds, stream.all, subscriber.facts);
  const subscriptions: SlottedSubscription[] = [];
  for (const { now } of members) {
    const { subscription, slot } = now;
    if (!subscription) continue;
    const { slotName, name } = subscription;
    if (slotName === null || !(slot ? catalogOf(now) : !stream.now.slot && hasLostItsSlot(now))) {
      return `Subscription ${quoteName(name)} fills the same tables and does not read this database, so Replint has no steps that would bring back its rows too.`;
    }
    subscriptions.push({
      ...subscription,
      slotName,
      slotState: !slot ? 'gone' : slot.invalidation ? 'lost' : 'usable',
    });
  }
  subscriptions.sort((a, b) => (a.name < b.name ? -1 : 1));
  const facts = { publisher: publisher.facts, subscriber: subscriber.facts };
  return { ...facts, subscriptions, tables: tablePairsOf(facts.publisher, facts.subscriber, subscriptions) };
}

const adviceByFacts = new Memo<Map<string, Advice[]>>();

/** Steps are long, and the same for each stream of a set in each second, so they are written once. */
export function onceForSet(set: RefillSet, purpose: string, write: () => Advice[]): Advice[] {
  const written = adviceByFacts.get(set.publisher, [set.subscriber], () => new Map());
  const options = set.subscriptions.map((each) => [
    [each.name, each.slotName, each.slotState, each.publications, each.unreadyCount > 0],
    [each.hasFailover, each.isTwoPhase, each.wantsLocalOnly],
  ]);
  const key = JSON.stringify([purpose, options]);
  const advice = written.get(key) ?? write();
  written.set(key, advice);
  return advice;
}

function hasLostItsSlot(now: Reading): boolean {
  const { publisher, subscription } = now;
  const isPublished = publisher?.facts.publications?.some(({ name }) => subscription?.publications.includes(name));
  return !!isPublished && !leaderOf(now)?.receivedLsn;
}

function sharingTables(seeds: readonly Stream[], all: readonly Stream[], { tables = [] }: SubscriberFacts): Stream[] {
  const shared = tables.filter(({ subscriptions }) => subscriptions.length > 1);
  const oids = new Set(seeds.flatMap(({ now }) => now.subscription?.oid ?? []));
  // A set's iterator also visits what is added on the way.
  for (const oid of oids) {
    for (const { subscriptions } of shared)
      if (subscriptions.includes(oid)) subscriptions.forEach((each) => oids.add(each));
  }
  return all.filter(({ now }) => now.subscription && oids.has(now.subscription.oid));
}

const publishedByName = new WeakMap<PublisherFacts, Map<string, SampledPublishedTable[]>>();

export function findPublished(publisher: PublisherFacts, table: TableName): SampledPublishedTable | undefined {
  const byName = publishedByName.get(publisher) ?? groupBy(publisher.tables ?? [], formatTable);
  publishedByName.set(publisher, byName);
  return byName.get(formatTable(table))?.[0];
}

/** The tables that these subscriptions have taken up, and that are still published to them. */
export function tablePairsOf(
  publisher: PublisherFacts,
  subscriber: SubscriberFacts,
  subscriptions: readonly SampledSubscription[],
): TablePair[] | undefined {
  if (!publisher.tables) return undefined;
  return subscriber.tables?.flatMap((target) => {
    const fillers = subscriptions.filter(({ oid }) => target.subscriptions.includes(oid));
    const source = fillers.length > 0 ? findPublished(publisher, target) : undefined;
    const senders = source?.publications.filter(({ name }) => fillers.some((each) => each.publications.includes(name)));
    return source && senders?.length ? { source, target, senders } : [];
  });
}

export function sentColumns({ senders }: TablePair): string[] {
  return [...new Set(senders.flatMap(({ columns }) => columns))];
}

/** The columns that only the subscriber fills. */
export function ownColumns(pair: TablePair): string[] {
  const sent = sentColumns(pair);
  return pair.target.columns.filter((column) => !sent.includes(column));
}

/** Of insert, update and delete, those that a publication sends. */
export function rowActionsOf({ publications }: PublisherFacts, publication: string): string[] {
  return publications?.find(({ name }) => name === publication)?.actions?.filter((each) => each !== 'truncate') ?? [];
}

/** A table as a statement names it, without the tables that inherit from it. */
export function only(table: TableName & { readonly isPartitioned: boolean }): string {
  return `${table.isPartitioned ? '' : 'ONLY '}${formatTable(table)}`;
}
