import { slotReaders } from '../../replication/slot-readers';
import type { ServerFacts } from '../../rules/server/server-rule';
import type { PulledSubscription, Snapshot } from './pull/snapshot';

interface PulledDatabase {
  readonly snapshot: Snapshot;
  readonly facts: ServerFacts;
}

/**
 * The names of the subscriber's subscriptions that read this publisher. Connection strings are for superusers and may
 * hold passwords, so slots decide. Publication names alone cannot: each shard of a sharded database has the same ones.
 */
export function subscriptionsReading(subscriber: PulledDatabase, publisher: PulledDatabase): Set<string> {
  const { subscriptions } = subscriber.snapshot;
  const published = new Set(publisher.snapshot.publications);
  const sharesPublication = ({ publications }: PulledSubscription): boolean =>
    publications.some((name) => published.has(name));
  const existing = new Set(publisher.snapshot.tables.map((table) => JSON.stringify(table)));
  const tablesFit = ({ tables }: PulledSubscription): boolean =>
    tables.length === 0 || tables.some((table) => existing.has(JSON.stringify(table)));
  const positions = new Map(subscriber.facts.subscriptions.map(({ name, position }) => [name, position]));
  const slots = new Set(publisher.facts.slots.map(({ name }) => name));

  const claims = subscriptions.map((subscription) => ({
    ...subscription,
    sharesPublication: sharesPublication(subscription),
    readsElsewhere: !sharesPublication(subscription) && !tablesFit(subscription),
    position: positions.get(subscription.name) ?? null,
  }));
  const ownSlots = publisher.facts.slots.filter(({ database }) => database === publisher.facts.database);
  const withSlot = [...slotReaders(ownSlots, claims).values()];

  // A subscription whose slot is missing is known only by its publications.
  const alreadyRead = new Set(withSlot.flatMap(({ publications }) => publications));
  const withoutSlot = subscriptions.filter((subscription) => {
    const isFedElsewhere = typeof positions.get(subscription.name) === 'number' || slots.has(subscription.slot ?? '');
    return (
      !isFedElsewhere &&
      sharesPublication(subscription) &&
      !subscription.publications.some((name) => alreadyRead.has(name)) &&
      tablesFit(subscription)
    );
  });
  return new Set([...withSlot, ...withoutSlot].map(({ name }) => name));
}
