import type { ServerFacts } from '../../rules/server/server-rule';
import type { PulledSubscription, Snapshot } from './pull/snapshot';

interface Database {
  readonly snapshot: Snapshot;
  readonly facts: ServerFacts;
}

/**
 * The names of the subscriber's subscriptions that read this publisher. Connection strings are for superusers and may
 * hold passwords, so slots decide. Publication names alone cannot: each shard of a sharded database has the same ones.
 */
export function subscriptionsReading(subscriber: Database, publisher: Database): Set<string> {
  const { subscriptions } = subscriber.snapshot;
  const published = new Set(publisher.snapshot.publications);
  const sharesPublication = ({ publications }: PulledSubscription): boolean =>
    publications.some((name) => published.has(name));
  const existing = new Set(publisher.snapshot.tables.map((table) => JSON.stringify(table)));
  const tablesFit = ({ tables }: PulledSubscription): boolean =>
    tables.length === 0 || tables.some((table) => existing.has(JSON.stringify(table)));
  const positions = new Map(subscriber.facts.subscriptions.map(({ name, position }) => [name, position]));
  const slots = new Set(publisher.facts.slots.map(({ name }) => name));

  // A slot has one reader. Two subscriptions can name the same slot only if one of them reads another server.
  const withSlot = publisher.facts.slots.flatMap(({ name, database, position }) => {
    if (database !== publisher.facts.database) return [];
    const distance = (subscription: PulledSubscription): number =>
      Math.abs((positions.get(subscription.name) ?? 0) - (position ?? 0));
    return subscriptions
      .filter((each) => each.slot === name && (sharesPublication(each) || tablesFit(each)))
      .sort((a, b) => Number(sharesPublication(b)) - Number(sharesPublication(a)) || distance(a) - distance(b))
      .slice(0, 1);
  });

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
