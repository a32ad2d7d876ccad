import { groupBy } from '../../base/collections';
import { Memo } from '../../base/memo';
import { DECIMAL_ONE, sortOf } from '../../catalog/expressions/scalars';
import { boundsOf, selectionsOf } from './bounds';
import { type Formula, numberOf } from './formula';
import { hashesIn } from './hashes';
import { magnitude } from './operations';
import { NEGATIVE, rangeOf } from './ranges';
import { checksOf, perFilter, type RowFilter } from './row-filter';
import {
  between,
  complement,
  intersection,
  mapEnds,
  meets,
  mirrored,
  NOT_TRUE,
  only,
  TRUE,
  union,
  type ValueSet,
} from './value-set';
import { findRow, isWitness, type Witness } from './witness';

/** A filter's test of `hash % n`. */
export interface Remainder {
  readonly formula: Formula;
  /** The divisor, in the formula's own units like its values. */
  readonly modulus: bigint;
  readonly selected: ValueSet;
}

/** Rows that a filter misses because their remainder is negative. */
export interface SignedLoss {
  readonly remainder: Remainder;
  /** The first of the negative remainders that no filter selects. */
  readonly value: bigint;
  readonly witness: Witness;
}

export const remaindersIn = perFilter(({ formula: condition }): readonly Remainder[] =>
  [...selectionsOf({ formula: condition, values: TRUE }).values()].flatMap(({ formula, values }) => {
    const [dividend, divisor] = formula.args;
    const modulus = formula.op === '%' ? numberOf(divisor) : undefined;
    return dividend && modulus && hashesIn(dividend).length > 0
      ? { formula, modulus: magnitude(modulus), selected: values }
      : [];
  }),
);

export function unitOf({ formula }: Remainder): bigint {
  return sortOf(formula.type) === 'decimal' ? DECIMAL_ONE : 1n;
}

const losses = new Memo<(readonly SignedLoss[])[]>();

/** For each of a table's filters, what it misses and no other one takes. */
export function signedLosses(filters: readonly RowFilter[]): readonly (readonly SignedLoss[])[] {
  const owner = filters.find((filter) => remaindersIn(filter).length > 0);
  return owner ? losses.get(owner, filters, () => findLosses(filters)) : [];
}

function findLosses(filters: readonly RowFilter[]): (readonly SignedLoss[])[] {
  const bySubject = groupBy(filters.flatMap(remaindersIn), ({ formula }) => formula.key);
  const taken = new Map([...bySubject].map(([key, group]) => [key, union(group.map(({ selected }) => selected))]));
  const byHash = groupBy(
    filters.flatMap((filter) => hashesIn(filter.formula).map(({ key }) => ({ key, filter }))),
    ({ key }) => key,
  );
  const otherReaders = new Map(
    [...bySubject].map(([key, [{ formula }]]) => {
      const readers = hashesIn(formula).flatMap((hash) => byHash.get(hash.key) ?? []);
      const others = readers.filter(({ filter }) => !remaindersIn(filter).some((each) => each.formula.key === key));
      return [key, others.slice(0, MAX_OTHER_READERS).map(({ filter }) => filter)];
    }),
  );
  return filters.map((filter) =>
    remaindersIn(filter).flatMap((remainder) => {
      const { key } = remainder.formula;
      const value = firstUntaken(remainder, taken.get(key) ?? remainder.selected);
      const witness =
        value === undefined ? undefined : findMissedRow(filter, remainder, value, otherReaders.get(key) ?? []);
      return value !== undefined && witness ? { remainder, value, witness } : [];
    }),
  );
}

const MAX_OTHER_READERS = 64;

/** The negative of a remainder that the filter names, if nobody takes it. */
function firstUntaken(remainder: Remainder, taken: ValueSet): bigint | undefined {
  const { selected, modulus } = remainder;
  // An open-ended test, such as `< 5` or `<> 0`, is no list of buckets.
  if (selected.intervals.some(({ from, to }) => from === undefined || to === undefined)) return undefined;
  const unit = unitOf(remainder);
  const named = intersection([selected, between(unit, modulus - unit)]);
  // Listing 1 with -3 is another way to fold the signs.
  const folded = mapEnds(intersection([selected, NEGATIVE]), (end) => end + modulus);
  const lost = intersection([named, complement(folded), complement(mirrored(taken))]);
  const first = lost.intervals[0]?.from;
  return typeof first === 'bigint' ? -first : undefined;
}

/** A row with this remainder that neither the filter nor another that reads the hash in its own way passes. */
function findMissedRow(
  filter: RowFilter,
  { formula }: Remainder,
  value: bigint,
  others: readonly RowFilter[],
): Witness | undefined {
  // An earlier term may deal with the negative hashes, as in `h >= 0 AND h % 4 = 1`.
  const dividend = formula.args[0];
  const bounds = boundsOf([{ formula: filter.formula, values: TRUE }]);
  if (!dividend || !bounds) return undefined;
  const unaided = new Map([...bounds].filter(([key]) => key !== formula.key));
  if (!meets(rangeOf(dividend, unaided), NEGATIVE)) return undefined;
  const claims = [filter, ...others].map((each) => ({ formula: each.formula, values: NOT_TRUE }));
  const outcome = findRow([{ formula, values: only(value) }, ...claims], checksOf([filter]));
  return isWitness(outcome) ? outcome : undefined;
}
