import type { PublisherFacts } from '../facts';
import type { PublisherSample, Sample, SampledSubscription, Slot, SubscriberSample, Worker } from '../samples';

/** One sample, narrowed to one stream. */
export interface Reading {
  readonly time: number;
  readonly publisher?: PublisherSample;
  /** Why a side, though watched, gave no sample. */
  readonly problems?: Sample['problems'];
  readonly slot?: Slot;
  /** The slots through which its tables are first copied. */
  readonly syncSlots: readonly Slot[];
  readonly subscriber?: SubscriberSample;
  readonly subscription?: SampledSubscription;
}

export type Gauge = (reading: Reading) => number | null | undefined;

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function consecutivePairs<T>(items: readonly T[]): [before: T, after: T][] {
  return items.slice(1).map((after, index) => [items[index] as T, after]);
}

/** The later half, for states that begin and end within a window. */
export function latestReadings(readings: readonly Reading[]): readonly Reading[] {
  return readings.slice(-Math.max(3, Math.ceil(readings.length / 2)));
}

export function secondsOf(readings: readonly Reading[]): number {
  const clock = (reading: Reading): number => reading.publisher?.clock ?? reading.subscriber?.clock ?? reading.time;
  return sum(consecutivePairs(readings).map(([before, after]) => Math.max(0, clock(after) - clock(before)))) / 1000;
}

/** How much a counter grew. A step in which it fell is a reset, and counts as nothing. */
export function growth(readings: readonly Reading[], gauge: Gauge): number {
  const values = readings.map(gauge).filter((value) => typeof value === 'number');
  return sum(consecutivePairs(values).map(([before, after]) => Math.max(0, after - before)));
}

export function rate(readings: readonly Reading[], gauge: Gauge): number | null {
  const known = readings.filter((reading) => typeof gauge(reading) === 'number');
  const seconds = secondsOf(known);
  return seconds > 0 ? growth(known, gauge) / seconds : null;
}

export function leaderOf({ subscription }: Reading): Worker | undefined {
  return subscription?.workers.find(({ role }) => role === 'leader');
}

type Catalog = PublisherFacts & Required<Pick<PublisherFacts, 'publications'>>;

/** Catalogs are per database, so those of the connected one say nothing about another's slot. */
export function catalogOf({ publisher, slot }: Reading): Catalog | undefined {
  const isOwn = slot?.plugin === 'pgoutput' && slot.database === publisher?.facts.database;
  return isOwn && publisher.facts.publications ? (publisher.facts as Catalog) : undefined;
}

/** Without the subscriber there is no telling which publications a slot reads, so any may be meant. */
export function mayRead({ subscription }: Reading, publication: string): boolean {
  return subscription?.publications.includes(publication) ?? true;
}

export function hasRowFilter(reading: Reading): boolean | undefined {
  return catalogOf(reading)?.publications.some(({ name, hasFilter }) => hasFilter && mayRead(reading, name));
}

export const walLsn: Gauge = ({ publisher, slot }) => slot && publisher?.walLsn;
export const confirmedLsn: Gauge = ({ slot }) => slot?.confirmedLsn;
export const sentLsn: Gauge = ({ slot }) => slot?.sender?.sentLsn;
export const receivedLsn: Gauge = (reading) => leaderOf(reading)?.receivedLsn;

/** From 18 the subscriber counts these conflicts. `update_deleted` is a kind of missing row that 19 tells apart. */
export const SKIPS = ['update_missing', 'update_deleted', 'delete_missing'];

export function skipsOf({ subscription }: Reading): number | null {
  const conflicts = subscription?.conflicts;
  return conflicts ? sum(SKIPS.map((kind) => conflicts[kind] ?? 0)) : null;
}

export function lagOf({ publisher, slot }: Reading): number | null {
  if (!publisher?.walLsn || !slot?.confirmedLsn) return null;
  return Math.max(0, publisher.walLsn - slot.confirmedLsn) + (publisher.unreplayedBytes ?? 0);
}

/** Whether a position had reached, within `slackBytes`, the end of WAL of two samples before the one at `index`. */
export function isFresh(readings: readonly Reading[], index: number, position: Gauge, slackBytes: number): boolean {
  const [earlier, reading] = [readings[Math.max(0, index - 2)], readings[index]];
  return !!earlier && !!reading && (position(reading) ?? 0) + slackBytes >= (walLsn(earlier) ?? 0);
}

/** Whether the position was fresh in at least half of the last few samples. */
export function keepsUp(readings: readonly Reading[], position: Gauge, slackBytes: number): boolean {
  const checked = [...readings.keys()].slice(Math.min(2, readings.length - 1)).slice(-4);
  return checked.filter((index) => isFresh(readings, index, position, slackBytes)).length * 2 >= checked.length;
}

/** The readings after the one in which the last lasting walsender was first missed. */
export function sinceLastRead(readings: readonly Reading[]): readonly Reading[] {
  const lastRead = consecutivePairs(readings).findLastIndex(isRead);
  return lastRead < 0 ? readings : readings.slice(lastRead + 2);
}

/** A failing consumer stays for milliseconds, so the slot's counters are more likely to show it than a look is. */
export function hasRetried(readings: readonly Reading[]): boolean {
  const unread = sinceLastRead(readings);
  return (
    growth(unread, ({ slot }) => slot?.transactions) > 0 ||
    growth(unread, ({ slot }) => slot?.inactiveSince) > 0 ||
    unread.slice(1).some(({ slot }) => Object.keys(slot?.waits ?? {}).length > 0)
  );
}

export function isRead([before, after]: readonly Reading[]): boolean {
  return !!before?.slot?.sender && before.slot.sender.pid === after?.slot?.sender?.pid;
}
