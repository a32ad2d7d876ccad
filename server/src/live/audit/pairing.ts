import { type Mispairing, mispairing, type SideNames } from '../../replication/mispairing';
import { slotReaders } from '../../replication/slot-readers';
import { ownSlots } from '../../rules';
import type { LiveServer } from '../../rules/server/pair-rule';
import type { Session } from '../connection/session';
import type { Target } from '../connection/target';
import type { Refusals } from '../refusals';
import type { IdentifiedFacts } from '../server-facts';
import type { PulledSubscription, Snapshot } from './pull/snapshot';
import type { Publishers } from './pull/subscriptions';

export interface ReadDatabase extends Pick<LiveServer, 'node' | 'role'> {
  readonly target: Target;
  readonly session: Session;
  readonly refusals: Refusals;
  readonly snapshot: Snapshot;
  readonly facts: IdentifiedFacts;
}

export interface PulledServer extends ReadDatabase, Pick<LiveServer, 'readers'> {
  readonly publishers: Publishers;
}

/** Works out which subscription reads which of the other databases, in either direction. */
export function pairUp(databases: readonly ReadDatabase[]): PulledServer[] {
  const places = new Set(databases.map(({ facts }) => `${facts.instance} ${facts.database}`));
  if (places.size < databases.length) throw new Error('The publisher and the subscriber are the same database.');
  const links = databases.flatMap((from) =>
    databases.filter((to) => to !== from).map((to) => ({ from, to, names: subscriptionsReading(to, from) })),
  );
  return databases.map((database) => {
    const publisherOf = (name: string): string | null =>
      links.find(({ to, names }) => to === database && names.has(name))?.from.node ?? null;
    return {
      ...database,
      publishers: new Map(database.snapshot.subscriptions.map(({ name }) => [name, publisherOf(name)])),
      readers: links
        .filter(({ from }) => from === database)
        .flatMap(({ to, names }) =>
          to.facts.subscriptions.filter(({ name }) => names.has(name)).map((reader) => ({ ...reader, node: to.node })),
        ),
    };
  });
}

/** Undefined too where a refusal leaves it open. */
export function mispairingOf(publisher: PulledServer, subscriber: PulledServer): Mispairing | undefined {
  if (!publisher.facts.slots || !subscriber.facts.otherDatabases) return undefined;
  const namesOf = ({ facts, snapshot, publishers }: PulledServer): SideNames => ({
    database: facts.database,
    publications: snapshot.publications,
    slots: facts.slots ?? [],
    subscriptions: facts.subscriptions.map((each) => ({ ...each, readsElsewhere: !publishers.get(each.name) })),
    otherDatabases: facts.otherDatabases ?? [],
  });
  return mispairing({ publisher: namesOf(publisher), subscriber: namesOf(subscriber) });
}

/**
 * The names of the subscriber's subscriptions that read this publisher. Connection strings are for superusers and may
 * hold passwords, so slots decide. Publication names alone cannot: each shard of a sharded database has the same ones.
 */
function subscriptionsReading(subscriber: ReadDatabase, publisher: ReadDatabase): Set<string> {
  const { subscriptions } = subscriber.snapshot;
  const published = new Set(publisher.snapshot.publications);
  const sharesPublication = ({ publications }: PulledSubscription): boolean =>
    publications.some((name) => published.has(name));
  const existing = new Set(publisher.snapshot.relations.map(({ schema, name }) => JSON.stringify([schema, name])));
  const tablesFit = ({ tables }: PulledSubscription): boolean =>
    tables.length === 0 || tables.some((table) => existing.has(JSON.stringify(table)));
  const positions = new Map(subscriber.facts.subscriptions.map(({ name, position }) => [name, position]));
  const slots = new Set(publisher.facts.slots?.map(({ name }) => name));

  const claims = subscriptions.map((subscription) => ({
    ...subscription,
    sharesPublication: sharesPublication(subscription),
    readsElsewhere: !sharesPublication(subscription) && !tablesFit(subscription),
    position: positions.get(subscription.name) ?? null,
  }));
  const withSlot = [...slotReaders(ownSlots(publisher), claims).values()];

  // A subscription whose slot is missing, or cannot be seen, is known only by its publications.
  const alreadyRead = new Set(withSlot.flatMap(({ publications }) => publications));
  const withoutSlot = subscriptions.filter((subscription) => {
    const isReceiving = typeof positions.get(subscription.name) === 'number';
    const isFedElsewhere = publisher.facts.slots !== undefined && (isReceiving || slots.has(subscription.slot ?? ''));
    return (
      !isFedElsewhere &&
      sharesPublication(subscription) &&
      !subscription.publications.some((name) => alreadyRead.has(name)) &&
      tablesFit(subscription)
    );
  });
  return new Set([...withSlot, ...withoutSlot].map(({ name }) => name));
}
