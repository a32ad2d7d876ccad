import { groupBy } from '../../base/collections';
import { boundsOf, subjectsOf } from './bounds';
import { anyOf, findCommonRow } from './compare';
import { describeRow } from './describe';
import type { Bounds } from './ranges';
import type { Condition } from './row-filter';
import { ANYTHING, byStart, type Interval, TRUE, type ValueSet } from './value-set';
import { isWitness } from './witness';

/** Two siblings that pass one row, `none` if that is proved not to happen, and undefined if it cannot be told. */
export type Overlap<Sibling> =
  | {
      readonly pair: readonly [Sibling, Sibling];
      /** A row that both filters pass, in words; undefined if any row that they pass will do. */
      readonly row: string | undefined;
    }
  | 'none'
  | undefined;

// Enough to compare 24 siblings in every way, where no one value keeps them apart.
const MAX_SEARCHES = 300;

/** Each group is the filters of one sibling, or undefined for one that passes every row. The pair is their places. */
export function findOverlap(groups: readonly (readonly Condition[] | undefined)[]): Overlap<number> {
  let verdict: 'none' | undefined = 'none';
  let searches = 0;
  for (const pair of suspectPairs(groups)) {
    if (++searches > MAX_SEARCHES) return undefined;
    const filters = pair.map((at) => groups[at]);
    const outcome = findCommonRow(filters);
    if (isWitness(outcome))
      return {
        pair,
        row: describeRow(outcome, subjectsOf(filters.flatMap((each) => anyOf(each ?? []) ?? []))),
      };
    if (outcome === undefined) verdict = undefined;
  }
  return verdict;
}

/** The pairs of filters that may overlap: all but those that one value is seen to keep apart. */
function* suspectPairs(groups: readonly (readonly Condition[] | undefined)[]): Iterable<[number, number]> {
  const bounds = groups.map((group): Bounds | undefined => {
    const formula = anyOf(group ?? []);
    return formula ? boundsOf([{ formula, values: TRUE }]) : new Map();
  });
  const live = [...bounds.keys()].filter((at) => bounds[at]);
  const key = mostTelling(bounds.filter((each) => each !== undefined));
  const valuesAt = (at: number): ValueSet => bounds[at]?.get(key)?.values ?? ANYTHING;

  const seen = new Set<string>();
  const stretches = live.flatMap((at) => valuesAt(at).intervals.map((interval) => ({ ...interval, at })));
  const nulls = live.filter((at) => valuesAt(at).hasNull).map((at) => ({ from: undefined, to: undefined, at }));
  for (const sweep of [stretches, nulls]) {
    for (const pair of touchingPairs(sweep)) {
      if (!seen.has(pair.join())) yield pair;
      seen.add(pair.join());
    }
  }
}

/** The key of the value on whose bounds the siblings differ most. */
function mostTelling(bounds: readonly Bounds[]): string {
  const byKey = groupBy(
    bounds.flatMap((each) => [...each.values()]),
    ({ formula }) => formula.key,
  );
  const varieties = [...byKey].map(([key, claims]) => ({
    key,
    variety: new Set(claims.map(({ values }) => values.intervals[0]?.from)).size,
  }));
  return varieties.sort((a, b) => b.variety - a.variety)[0]?.key ?? '';
}

function* touchingPairs(stretches: readonly (Interval & { at: number })[]): Iterable<[number, number]> {
  let open: (Interval & { at: number })[] = [];
  for (const next of stretches.toSorted(byStart)) {
    open = open.filter(({ to }) => to === undefined || next.from === undefined || next.from < to);
    for (const { at } of open) yield [Math.min(at, next.at), Math.max(at, next.at)];
    open.push(next);
  }
}
