import { isSyncSlot } from '../../postgres/slots';
import { slotReaders } from '../../replication/slot-readers';
import type { Sample, SampledSubscription, Slot } from '../samples';
import { applyProfile, waitShare } from './profile';
import { confirmedLsn, consecutivePairs, type Reading, receivedLsn, walLsn } from './readings';

/** A slot, a subscription, or one of each. */
interface Pair {
  readonly key: string;
  readonly slot: string | undefined;
  readonly subscription: number | undefined;
  readonly syncSlots: (slot: Slot) => boolean;
}

/** The streams of the last sample. */
export function pairsIn(samples: readonly Sample[]): Pair[] {
  const now = samples.at(-1);
  const slots = now?.publisher?.slots ?? [];
  const unpaired = new Map(slots.map((slot) => [slot.name, slot]));
  const published = new Set(now?.publisher?.facts.publications?.map(({ name }) => name));
  // Where a key is contested, the subscription with a worker gets it.
  const subscriptions = (now?.subscriber?.subscriptions ?? []).toSorted((a, b) => b.workers.length - a.workers.length);
  const claims = subscriptions.map((subscription) => {
    const pair = pairOf(subscription, unpaired.get(subscription.slotName ?? ''));
    const readings = pair.slot === undefined ? [] : readingsOf(samples, pair);
    const last = readings.at(-1);
    return {
      name: subscription.name,
      pair,
      slot: subscription.slotName,
      readsElsewhere: readsAnotherPublisher(readings),
      sharesPublication: subscription.publications.some((name) => published.has(name)),
      position: (last && receivedLsn(last)) ?? null,
    };
  });
  const readers = slotReaders(
    slots.map(({ name, confirmedLsn: position }) => ({ name, position })),
    claims,
  );
  for (const name of readers.keys()) unpaired.delete(name);
  const pairs: Pair[] = [];
  for (const claim of claims) {
    const { pair, name } = claim;
    const isKeyTaken =
      pair.slot === undefined ? pairs.some(({ key }) => key === pair.key) : readers.get(pair.slot) !== claim;
    pairs.push(isKeyTaken ? { ...pair, slot: undefined, key: `subscription ${name}` } : pair);
  }
  for (const slot of slots) if (pairs.some((pair) => pair.syncSlots(slot))) unpaired.delete(slot.name);
  return [...pairs, ...slotsAlone([...unpaired.values()], samples)];
}

function pairOf({ oid, name, slotName }: SampledSubscription, slot: Slot | undefined): Pair {
  return {
    key: slotName === null ? `subscription ${name}` : `slot ${slotName}`,
    slot: slot?.name,
    subscription: oid,
    syncSlots: (other) =>
      isSyncSlot(other.name) && other.name.startsWith(`pg_${oid}_`) && other.database === slot?.database,
  };
}

/** The publisher does not know whose sync slot it has, unless only one subscription can be reading that database. */
function slotsAlone(slots: readonly Slot[], samples: readonly Sample[]): Pair[] {
  const ownerOf = ({ database }: Slot): Slot | undefined => {
    const owners = slots.filter(
      (slot) => slot.database === database && slot.plugin === 'pgoutput' && !isSyncSlot(slot.name),
    );
    return owners.length === 1 ? owners[0] : undefined;
  };
  const isInUse = ({ name, restartLsn }: Slot): boolean =>
    samples.some(({ publisher }) => {
      const then = publisher?.slots.find((slot) => slot.name === name);
      return then?.sender !== null || then.restartLsn !== restartLsn;
    });
  const owners = new Map(
    slots.filter((slot) => isSyncSlot(slot.name) && isInUse(slot)).map((slot) => [slot.name, ownerOf(slot)?.name]),
  );
  return slots
    .filter(({ name }) => owners.get(name) === undefined)
    .map(({ name }) => ({
      key: `slot ${name}`,
      slot: name,
      subscription: undefined,
      syncSlots: (other) => owners.get(other.name) === name,
    }));
}

/** Two publishers can have slots of one name. A worker of this slot could show none of these signs for long. */
function readsAnotherPublisher(readings: readonly Reading[]): boolean {
  const isIdle = (): boolean => waitShare(applyProfile(readings), 'idle') > 0.9;
  const isImpossible = ([before, after]: [Reading, Reading]): boolean =>
    (receivedLsn(before) ?? 0) > (walLsn(after) ?? Infinity) ||
    (!before.slot?.sender && !after.slot?.sender && isIdle()) ||
    (before.slot?.sender?.state === 'streaming' && (receivedLsn(after) ?? Infinity) < (confirmedLsn(before) ?? 0));
  return readings.length > 1 && consecutivePairs(readings).every(isImpossible);
}

/** The latest samples in which all parts of the stream exist. */
export function readingsOf(samples: readonly Sample[], pair: Pair): Reading[] {
  const readings: Reading[] = [];
  for (const { time, publisher, subscriber, problems } of samples.toReversed()) {
    const slot = publisher?.slots.find(({ name }) => name === pair.slot);
    const subscription = subscriber?.subscriptions.find(({ oid }) => oid === pair.subscription);
    if (slot?.name !== pair.slot || subscription?.oid !== pair.subscription) break;
    const syncSlots = publisher?.slots.filter(pair.syncSlots) ?? [];
    readings.push({
      time,
      publisher,
      problems,
      slot,
      syncSlots,
      subscriber,
      subscription,
    });
  }
  return readings.reverse();
}
