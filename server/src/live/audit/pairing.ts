import type { ServerFacts } from '../../rules/server/server-rule';
import { pickedUpTables } from './pull/replication';
import type { SubscriptionRow } from './pull/rows';
import type { PulledSchema } from './pull/schema';

interface Database {
  readonly schema: PulledSchema;
  readonly facts: ServerFacts;
}

/**
 * The names of the subscriber's subscriptions that read this publisher. Connection strings are for superusers and may
 * hold passwords, so slots decide. Publication names alone cannot: each shard of a sharded database has the same ones.
 */
export function subscriptionsReading(subscriber: Database, publisher: Database): Set<string> {
  const { subscriptions } = subscriber.schema.rows;
  const published = new Set(publisher.schema.rows.publications.map(({ name }) => name));
  const sharesPublication = ({ publications }: SubscriptionRow): boolean =>
    publications.some((name) => published.has(name));
  const pickedUp = pickedUpTables(subscriber.schema);
  const tables = new Set(publisher.schema.rows.relations.map(({ schema, name }) => JSON.stringify([schema, name])));
  const tablesFit = ({ oid }: SubscriptionRow): boolean =>
    pickedUp.get(oid)?.some((table) => tables.has(JSON.stringify(table))) ?? true;
  const positions = new Map(subscriber.facts.subscriptions.map(({ name, position }) => [name, position]));
  const slots = new Map(publisher.facts.slots.map((slot) => [slot.name, slot]));

  // A slot has one reader. Two subscriptions can name the same slot only if one of them reads another server.
  const withSlot = publisher.facts.slots.flatMap(({ name, database, position }) => {
    if (database !== publisher.facts.database) return [];
    const distance = (subscription: SubscriptionRow): number =>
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
