import type { PublisherSample, Slot, SubscriberSample, Subscription, Worker } from '../samples';

/** One sample, narrowed to one stream. */
export interface Reading {
  readonly time: number;
  readonly publisher: PublisherSample | undefined;
  readonly slot: Slot | undefined;
  /** The slots through which its tables are first copied. */
  readonly syncSlots: readonly Slot[];
  readonly subscriber: SubscriberSample | undefined;
  readonly subscription: Subscription | undefined;
}

export type Gauge = (reading: Reading) => number | null | undefined;

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function steps<T>(items: readonly T[]): [before: T, after: T][] {
  return items.slice(1).map((after, index) => [items[index] as T, after]);
}

/** The later half, for states that begin and end within a window. */
export function latest(readings: readonly Reading[]): readonly Reading[] {
  return readings.slice(-Math.max(3, Math.ceil(readings.length / 2)));
}

export function secondsOf(readings: readonly Reading[]): number {
  const clock = (reading: Reading): number => reading.publisher?.clock ?? reading.subscriber?.clock ?? reading.time;
  return sum(steps(readings).map(([before, after]) => Math.max(0, clock(after) - clock(before)))) / 1000;
}

/** How much a counter grew. A step in which it fell is a reset, and counts as nothing. */
export function growth(readings: readonly Reading[], gauge: Gauge): number {
  const values = readings.map(gauge).filter((value) => typeof value === 'number');
  return sum(steps(values).map(([before, after]) => Math.max(0, after - before)));
}

export function rate(readings: readonly Reading[], gauge: Gauge): number | null {
  const known = readings.filter((reading) => typeof gauge(reading) === 'number');
  const seconds = secondsOf(known);
  return seconds > 0 ? growth(known, gauge) / seconds : null;
}

export function leaderOf({ subscription }: Reading): Worker | undefined {
  return subscription?.workers.find(({ role }) => role === 'leader');
}

export const walLsn: Gauge = ({ publisher, slot }) => slot && publisher?.walLsn;
export const confirmedLsn: Gauge = ({ slot }) => slot?.confirmedLsn;
export const sentLsn: Gauge = ({ slot }) => slot?.sender?.sentLsn;
export const receivedLsn: Gauge = (reading) => leaderOf(reading)?.receivedLsn;

export function lagOf({ publisher, slot }: Reading): number | null {
  if (!publisher || !slot?.confirmedLsn) return null;
  return Math.max(0, publisher.walLsn - slot.confirmedLsn) + (publisher.unreplayedBytes ?? 0);
}

/** Whether, in at least half of the last few samples, a position had reached the WAL of a little earlier. */
export function keepsUp(
  readings: readonly Reading[],
  position: Gauge,
  slack: { seconds: number; bytes: number },
): boolean {
  const back = Math.min(slack.seconds, readings.length - 1);
  const checks = readings
    .slice(back)
    .map((reading, index) => (position(reading) ?? 0) + slack.bytes >= (walLsn(readings[index] ?? reading) ?? 0))
    .slice(-4);
  return checks.filter(Boolean).length * 2 >= checks.length;
}
