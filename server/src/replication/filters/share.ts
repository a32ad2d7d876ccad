import { MAX_PERIOD, ordinaryValue, periodOf } from './candidates';
import { anyOf } from './compare';
import { evaluate } from './evaluate';
import { columnsComputedWith, partsOf, type Value } from './formula';
import { isHash } from './hashes';
import { rangeOf } from './ranges';
import type { RowFilter } from './row-filter';
import { hullOf } from './value-set';

const MIN_SAMPLES = 4096n;
const MAX_OPERATIONS = 2_000_000;

/**
 * The share of rows that pass any of these filters, from 0 to 1, where one hash decides and its key is not NULL.
 * It is exact for remainders and low bits, and within about a percent for other tests.
 */
export function shareOf(filters: readonly RowFilter[]): number | undefined {
  const formula = anyOf(filters);
  if (!formula || columnsComputedWith([formula]).length > 0) return undefined;
  const opaque = partsOf([formula], ({ isOpaque }) => !isOpaque).filter(({ isOpaque }) => isOpaque);
  const [hash] = opaque;
  const limits =
    hash && isHash(hash) && opaque.every(({ key }) => key === hash.key) ? hullOf(rangeOf(hash)) : undefined;
  if (!hash || !limits) return undefined;

  // Each sign gets whole periods, spread evenly over its half of the range.
  const period = periodOf([formula]);
  const samples = 2n * period * (MIN_SAMPLES / (2n * period) + 1n);
  if (Number(samples) * formula.size > MAX_OPERATIONS) return undefined;
  const stride = (limits.max + 1n - 2n * MAX_PERIOD) / (samples / 2n);
  const columns = partsOf([formula]).filter(({ column }) => column);
  const row = new Map<string, Value>(columns.map(({ key, type }) => [key, ordinaryValue(type, 1)]));
  let passing = 0;
  for (let at = 0n; at < samples / 2n; at++) {
    const spot = at * stride + ((at * at * 0x9e3779b97f4a7c15n) % stride);
    const value = spot - (spot % period) + (at % period);
    for (const signed of [value, -1n - value]) if (evaluate(formula, row.set(hash.key, signed)) === 1n) passing++;
  }
  return passing / Number(samples);
}
