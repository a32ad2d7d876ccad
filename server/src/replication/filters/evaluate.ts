import type { Scalar } from '../../catalog/expressions/scalars';
import type { Formula, Value } from './formula';
import { canComputeHash, computeHash } from './hashes';
import { operationOf } from './operations';

export const RAISES = Symbol('raises');

/** A formula's value, or an error; undefined where the column values at hand do not decide. */
export type Result = Value | typeof RAISES | undefined;

/** Values by key, for columns and for opaque formulas. */
export type Assignment = ReadonlyMap<string, Value>;

/** The operations that take a NULL in their stride, and leave some arguments unevaluated. */
export const CONTROL_OPERATIONS = new Set(
  'and or not is-null is-true is-false case coalesce nullif distinct greatest least'.split(' '),
);

/** Evaluates as the server does, from left to right. With `computesHashes`, a hash follows from its argument. */
export function evaluate(root: Formula, row: Assignment, computesHashes = false): Result {
  function valueOf(formula: Formula): Result {
    const { op, args } = formula;
    if (op === 'constant') return formula.value;
    if (op === 'column') return row.get(formula.key);
    if (op === 'and' || op === 'or') return firstDecisive(args, op === 'and' ? 0n : 1n);
    if (op === 'case') return choose(args);
    if (op === 'coalesce') return firstNotNull(args);
    const results = args.map(valueOf);
    if (results.includes(RAISES)) return RAISES;
    if (formula.isStrict && results.includes(null)) return null;
    const values = results.filter((result) => result !== undefined && result !== RAISES);
    const isKnown = values.length === args.length;
    if (!formula.isOpaque) return isKnown ? apply(formula, values) : undefined;
    if (!computesHashes || !canComputeHash(op)) return row.get(formula.key);
    return isKnown ? computeHash(op, values[0] ?? '') : undefined;
  }

  function firstDecisive(args: readonly Formula[], decisive: bigint): Result {
    let outcome: Result = 1n - decisive;
    for (const arg of args) {
      const result = valueOf(arg);
      if (result === decisive) return result;
      if (result === RAISES) return outcome === undefined ? undefined : RAISES;
      if (result === undefined || (result === null && outcome !== undefined)) outcome = result;
    }
    return outcome;
  }

  function choose(args: readonly Formula[]): Result {
    for (const [at, arg] of args.entries()) {
      if (at % 2 === 1) continue;
      const result = valueOf(arg);
      const branch = args[at + 1];
      if (!branch || result === undefined || result === RAISES) return result;
      if (result === 1n) return valueOf(branch);
    }
    return null;
  }

  function firstNotNull(args: readonly Formula[]): Result {
    for (const arg of args) {
      const result = valueOf(arg);
      if (result !== null) return result;
    }
    return null;
  }

  return valueOf(root);
}

function apply(formula: Formula, values: readonly Value[]): Result {
  const [first = null, second = null] = values;
  const extreme = (beats: (a: Scalar, b: Scalar) => boolean): Value =>
    values.reduce((best, value) => (best === null || (value !== null && beats(value, best)) ? value : best));
  switch (formula.op) {
    case 'not':
      return first === 0n ? 1n : 0n;
    case 'is-null':
      return first === null ? 1n : 0n;
    case 'is-true':
      return first === 1n ? 1n : 0n;
    case 'is-false':
      return first === 0n ? 1n : 0n;
    case 'distinct':
      return first === second ? 0n : 1n;
    case 'nullif':
      return first === second ? null : first;
    case 'greatest':
      return extreme((a, b) => a > b);
    case 'least':
      return extreme((a, b) => a < b);
    default:
      return operationOf(formula)?.(first ?? 0n, second ?? 0n, formula) ?? RAISES;
  }
}
