import { sortOf } from '../../catalog/expressions/scalars';
import type { Fix } from '../../changes/fix';
import { textOfFormula } from '../../replication/filters/describe';
import { type Formula, numberOf, partsOf } from '../../replication/filters/formula';
import { filtersBeside, type ListedFilter } from '../../replication/filters/row-filter';
import type { Topology } from '../../replication/topology';
import { MENDS_LATER_ROWS } from './filter-failures';
import { isParenthesized, rewrapping, rewriteAll, scopeOf } from './rewrite';

/** `abs(hash) % modulus`, with or without casts, or `abs(hash % modulus)`. */
interface Bucketing {
  readonly whole: Formula;
  readonly abs: Formula;
  readonly hash: Formula;
  readonly modulus: bigint;
}

function uncast(formula: Formula | undefined): Formula | undefined {
  return formula?.op === 'cast' && formula.key === formula.args[0]?.key ? uncast(formula.args[0]) : formula;
}

function bucketingsIn({ filter }: ListedFilter): Bucketing[] {
  return partsOf([filter.formula]).flatMap((whole) => {
    const inner = uncast(whole.args[0]);
    const [abs, remainder] = whole.op === 'abs' ? [whole, inner] : [inner, whole];
    const [hash, modulus] = [uncast(inner?.args[0]), numberOf(remainder?.args[1])];
    const fits = abs?.op === 'abs' && remainder?.op === '%' && sortOf(whole.type) === 'integer';
    return fits && hash && modulus && whole.expr.kind !== 'column' ? { whole, abs, hash, modulus } : [];
  });
}

/** Turns `abs(hash) % 4` into `abs(hash % 4)`, which keeps both its value and its type. */
export function remainderFirstFix(
  topology: Topology,
  here: readonly ListedFilter[],
  siblings: readonly ListedFilter[],
  abs: Formula,
): Fix[] {
  const rewording = {
    title: 'Take the remainder before abs()',
    safety: 'safe',
    why: MENDS_LATER_ROWS,
    siblings,
  } as const;
  return rewriteAll(topology, rewording, here, (listed) => {
    const bucketings = bucketingsIn(listed).filter((each) => each.abs.key === abs.key && each.whole.type === abs.type);
    const occurrences = partsOf([listed.filter.formula]).filter(({ op, key }) => op === 'abs' && key === abs.key);
    if (bucketings.length < occurrences.length) return undefined;
    return bucketings.flatMap(({ whole, hash, modulus }) =>
      rewrapping(whole.expr, hash.expr, 'abs(', ` % ${modulus})`),
    );
  });
}

/** Turns `abs(hash) % 4` into `(hash & 3)`. That is another split, so all the table's filters change together. */
export function maskFix(topology: Topology, here: readonly ListedFilter[], abs: Formula): Fix[] {
  const own = here.flatMap(bucketingsIn).find((each) => each.abs === abs);
  if (!own || own.modulus < 2n || (own.modulus & (own.modulus - 1n)) !== 0n) return [];
  const { hash, modulus } = own;
  const alike = (other: ListedFilter): Bucketing[] =>
    bucketingsIn(other).filter((each) => each.hash.key === hash.key && each.modulus === modulus);
  const siblings = filtersBeside(here, topology).filter((other) => alike(other).length > 0);

  // The negative hashes change bucket, but for those in buckets 0 and modulus / 2.
  const percent = Math.round((50 * Number(modulus - 2n)) / Number(modulus));

  const caveat = percent > 0 ? ` (only for a split not yet deployed: it moves ${percent}% of the rows)` : '';
  const title = `Use (${textOfFormula(hash)} & ${modulus - 1n})${scopeOf(siblings)}${caveat}`;
  const fixes = rewriteAll(topology, { title, safety: 'unsafe' }, siblings, (other) =>
    alike(other).flatMap(({ whole: { expr }, hash: operand }) => {
      const [open, close] = isParenthesized(expr) ? ['', ''] : ['(', ')'];
      return rewrapping(expr, operand.expr, open, ` & ${modulus - 1n}${close}`);
    }),
  );
  // On running subscriptions a row that changes bucket can have its changes applied out of order.
  return percent > 0 ? fixes.map((fix) => ({ ...fix, migration: undefined })) : fixes;
}
