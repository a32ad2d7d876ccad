import type { Limits, Scalar } from '../../catalog/expressions/scalars';

/** From `from` up to but not including `to`. An end that is undefined is open. */
export interface Interval {
  readonly from: Scalar | undefined;
  readonly to: Scalar | undefined;
}

/** Values of one sort. The intervals are in order, and neither overlap nor touch. */
export interface ValueSet {
  readonly intervals: readonly Interval[];
  readonly hasNull: boolean;
}

export const NOTHING: ValueSet = { intervals: [], hasNull: false };
export const ONLY_NULL: ValueSet = { intervals: [], hasNull: true };
export const NOT_NULL: ValueSet = { intervals: [{ from: undefined, to: undefined }], hasNull: false };
export const ANYTHING: ValueSet = { ...NOT_NULL, hasNull: true };

export const TRUE = only(1n);
export const FALSE = only(0n);
export const NOT_TRUE = withNull(FALSE, true);
export const NOT_FALSE = withNull(TRUE, true);

function successor(value: Scalar): Scalar {
  return typeof value === 'string' ? `${value}\0` : value + 1n;
}

/** The values from `min` to `max`, both included. */
export function between(min: Scalar | undefined, max: Scalar | undefined): ValueSet {
  if (min !== undefined && max !== undefined && min > max) return NOTHING;
  return { intervals: [{ from: min, to: max === undefined ? undefined : successor(max) }], hasNull: false };
}

export function only(value: Scalar | null): ValueSet {
  return value === null ? ONLY_NULL : between(value, value);
}

export function below(value: Scalar): ValueSet {
  return { intervals: [{ from: undefined, to: value }], hasNull: false };
}

export function above(value: Scalar): ValueSet {
  return between(successor(value), undefined);
}

export function outside({ min, max }: Limits): ValueSet {
  return union([below(min), above(max)]);
}

export function withNull(set: ValueSet, hasNull: boolean): ValueSet {
  return set.hasNull === hasNull ? set : { intervals: set.intervals, hasNull };
}

export function isEmpty({ intervals, hasNull }: ValueSet): boolean {
  return intervals.length === 0 && !hasNull;
}

export function has({ intervals, hasNull }: ValueSet, value: Scalar | null): boolean {
  if (value === null) return hasNull;
  return intervals.some(({ from, to }) => (from === undefined || from <= value) && (to === undefined || value < to));
}

export function byStart({ from: a }: Interval, { from: b }: Interval): number {
  if (a === b) return 0;
  return a === undefined || (b !== undefined && a < b) ? -1 : 1;
}

export function union(sets: readonly ValueSet[]): ValueSet {
  if (sets.length === 1 && sets[0]) return sets[0];
  const intervals: Interval[] = [];
  for (const next of sets.flatMap((set) => set.intervals).sort(byStart)) {
    const last = intervals.at(-1);
    if (!last || (last.to !== undefined && next.from !== undefined && last.to < next.from)) intervals.push(next);
    else if (last.to !== undefined && (next.to === undefined || last.to < next.to)) {
      intervals[intervals.length - 1] = { from: last.from, to: next.to };
    }
  }
  return { intervals, hasNull: sets.some((set) => set.hasNull) };
}

/** NULL changes sides too. */
export function complement(set: ValueSet): ValueSet {
  const intervals: Interval[] = [];
  let from: Scalar | undefined;
  for (const interval of set.intervals) {
    if (interval.from !== undefined) intervals.push({ from, to: interval.from });
    from = interval.to;
  }
  if (from !== undefined || set.intervals.length === 0) intervals.push({ from, to: undefined });
  return { intervals, hasNull: !set.hasNull };
}

export function intersection(sets: readonly ValueSet[]): ValueSet {
  return sets.length === 1 && sets[0] ? sets[0] : complement(union(sets.map(complement)));
}

export function meets(a: ValueSet, b: ValueSet): boolean {
  return !isEmpty(intersection([a, b]));
}

/** The least and the greatest value of a set of whole steps. Undefined if it is open at an end, or has no value. */
export function hullOf({ intervals }: ValueSet): Limits | undefined {
  const [min, to] = [intervals[0]?.from, intervals.at(-1)?.to];
  return typeof min === 'bigint' && typeof to === 'bigint' ? { min, max: to - 1n } : undefined;
}

/** How many values there are, NULL aside. Undefined for endlessly many. */
export function countOf({ intervals }: ValueSet): bigint | undefined {
  let count = 0n;
  for (const { from, to } of intervals) {
    if (typeof from === 'bigint' && typeof to === 'bigint') count += to - from;
    else if (from !== undefined && successor(from) === to) count++;
    else return undefined;
  }
  return count;
}

const MAX_LISTED = 4096n;

/** The values one by one, NULL aside. Undefined if there are too many. */
export function membersOf(set: ValueSet): Scalar[] | undefined {
  const count = countOf(set);
  if (count === undefined || count > MAX_LISTED) return undefined;
  const members: Scalar[] = [];
  for (const { from, to } of set.intervals) {
    for (let value = from; value !== undefined && value !== to; value = successor(value)) members.push(value);
  }
  return members;
}

/** Moves every interval's ends, for a set of whole steps. Intervals that this empties are dropped. */
export function mapEnds(set: ValueSet, move: (end: bigint) => bigint): ValueSet {
  const moved = (end: Scalar | undefined): Scalar | undefined => (typeof end === 'bigint' ? move(end) : end);
  const intervals = set.intervals
    .map(({ from, to }) => ({ from: moved(from), to: moved(to) }))
    .filter(({ from, to }) => from === undefined || from !== to);
  return union([{ intervals, hasNull: set.hasNull }, NOTHING]);
}

/** The negatives of a set of whole steps. */
export function mirrored(set: ValueSet): ValueSet {
  const moved = (end: Scalar | undefined): Scalar | undefined => (typeof end === 'bigint' ? 1n - end : end);
  const intervals = set.intervals.map(({ from, to }) => ({ from: moved(to), to: moved(from) })).reverse();
  return { intervals, hasNull: set.hasNull };
}
