import {
  DECIMAL_DIGITS,
  DECIMAL_ONE,
  integerLimits,
  isWithin,
  type Limits,
  MICROSECONDS_A_DAY,
  type Scalar,
  type Sort,
  sortOf,
} from '../../catalog/expressions/scalars';
import type { Formula } from './formula';

/** A strict operation on values that are not NULL. Undefined where the server raises. */
type Operation = (first: Scalar, second: Scalar, formula: Formula) => Scalar | undefined;

const truth = (holds: boolean): bigint => (holds ? 1n : 0n);

export function magnitude(value: bigint): bigint {
  return value < 0n ? -value : value;
}

export function floorDivide(value: bigint, step: bigint): bigint {
  return value / step - (value % step < 0n ? 1n : 0n);
}

export function ceilDivide(value: bigint, step: bigint): bigint {
  return -floorDivide(-value, step);
}

function roundTo(value: bigint, step: bigint): bigint {
  return ((value + (value < 0n ? -step : step) / 2n) / step) * step;
}

/** The distance between neighbouring values of `numeric(precision, scale)`, and their limits. */
export function decimalShape({ type, modifiers = [] }: Formula): (Limits & { step: bigint }) | undefined {
  const [precision, scale = 0] = modifiers;
  if (type !== 'numeric' || precision === undefined || precision < scale - DECIMAL_DIGITS) return undefined;
  const max = 10n ** BigInt(precision - scale + DECIMAL_DIGITS) - 1n;
  return { min: -max, max, step: 10n ** BigInt(Math.max(0, DECIMAL_DIGITS - scale)) };
}

function onNumbers(compute: (a: bigint, b: bigint, formula: Formula) => bigint | undefined): Operation {
  return (a, b, formula) => {
    const result = compute(BigInt(a), BigInt(b), formula);
    const limits = integerLimits(formula.type) ?? decimalShape(formula);
    return result === undefined || (limits && !isWithin(result, limits)) ? undefined : result;
  };
}

function shift(compute: (value: bigint, bits: bigint) => bigint): Operation {
  return onNumbers((value, bits, { type }) =>
    BigInt.asIntN(
      type === 'int8' ? 64 : type === 'int4' ? 32 : 16,
      compute(value, bits & (type === 'int8' ? 63n : 31n)),
    ),
  );
}

/** Matches LIKE's pattern without backtracking: each stretch between two `%` goes where it first fits. */
function isLike(text: string, pattern: string): boolean {
  const stretches = [''];
  for (const [token] of pattern.matchAll(/\\?./gsu)) {
    const code = token.codePointAt(token.startsWith('\\') ? 1 : 0) ?? 0;
    if (token === '%') stretches.push('');
    else stretches.push(`${stretches.pop() ?? ''}${token === '_' ? '.' : `\\u{${code.toString(16)}}`}`);
  }
  let at = 0;
  return stretches.every((stretch, place) => {
    const search = new RegExp(place === stretches.length - 1 ? `${stretch}$` : stretch, place === 0 ? 'suy' : 'sug');
    search.lastIndex = at;
    const fits = search.test(text);
    at = search.lastIndex;
    return fits;
  });
}

const COMPARE: Record<string, Operation> = {
  '=': (a, b) => truth(a === b),
  '<': (a, b) => truth(a < b),
  '<=': (a, b) => truth(a <= b),
  '>': (a, b) => truth(a > b),
  '>=': (a, b) => truth(a >= b),
};

const ADDITIVE: Record<string, Operation> = {
  '+': onNumbers((a, b) => a + b),
  '-': onNumbers((a, b) => a - b),
  '%': onNumbers((a, b) => (b === 0n ? undefined : a % b)),
  abs: onNumbers(magnitude),
  negate: onNumbers((a) => -a),
};

// By the sort of the arguments.
const OPERATIONS: Record<Sort, Record<string, Operation>> = {
  boolean: { ...COMPARE, 'cast to integer': (a) => a },
  uuid: COMPARE,
  time: COMPARE,
  date: { ...COMPARE, 'cast to timestamp': onNumbers((a) => a * MICROSECONDS_A_DAY) },
  timestamp: { ...COMPARE, 'cast to date': onNumbers((a) => floorDivide(a, MICROSECONDS_A_DAY)) },
  integer: {
    ...COMPARE,
    ...ADDITIVE,
    '*': onNumbers((a, b) => a * b),
    '/': onNumbers((a, b) => (b === 0n ? undefined : a / b)),
    '&': onNumbers((a, b) => a & b),
    '|': onNumbers((a, b) => a | b),
    '#': onNumbers((a, b) => a ^ b),
    '~': onNumbers((a) => ~a),
    '<<': shift((a, bits) => a << bits),
    '>>': shift((a, bits) => a >> bits),
    'cast to integer': onNumbers((a) => a),
    'cast to decimal': onNumbers((a) => a * DECIMAL_ONE),
    'cast to boolean': (a) => truth(a !== 0n),
  },
  decimal: {
    ...COMPARE,
    ...ADDITIVE,
    '*': onNumbers((a, b) => (a * b) / DECIMAL_ONE),
    '/': onNumbers((a, b) => (b === 0n ? undefined : (a * DECIMAL_ONE) / b)),
    floor: onNumbers((a) => floorDivide(a, DECIMAL_ONE) * DECIMAL_ONE),
    ceil: onNumbers((a) => ceilDivide(a, DECIMAL_ONE) * DECIMAL_ONE),
    trunc: onNumbers((a) => a - (a % DECIMAL_ONE)),
    round: onNumbers((a) => roundTo(a, DECIMAL_ONE)),
    'cast to integer': onNumbers((a) => roundTo(a, DECIMAL_ONE) / DECIMAL_ONE),
    'cast to decimal': onNumbers((a, _, formula) => roundTo(a, decimalShape(formula)?.step ?? 1n)),
  },
  text: {
    ...COMPARE,
    length: (a) => BigInt(Array.from(String(a)).length),
    lower: (a) => String(a).toLowerCase(),
    upper: (a) => String(a).toUpperCase(),
    '~~': (a, b) => truth(isLike(String(a), String(b))),
    '~~*': (a, b) => truth(isLike(String(a).toLowerCase(), String(b).toLowerCase())),
  },
};

/** Undefined for a function or an operator that Replint cannot compute on such arguments. */
export function operationOf({ op, args, type }: Pick<Formula, 'op' | 'args' | 'type'>): Operation | undefined {
  const sort = sortOf(args[0]?.type);
  if (!sort || !sortOf(type) || args.some((arg) => sortOf(arg.type) !== sort)) return undefined;
  const name = op === 'cast' ? `cast to ${sortOf(type) ?? ''}` : op;
  return Object.hasOwn(OPERATIONS[sort], name) ? OPERATIONS[sort][name] : undefined;
}

const MAX_EXPONENT = 64n;

/** `2 ^ 31` is how people write a large constant. */
export function wholePower(base: bigint, exponent: bigint): bigint | undefined {
  const isWhole = base % DECIMAL_ONE === 0n && exponent % DECIMAL_ONE === 0n;
  const times = exponent / DECIMAL_ONE;
  return isWhole && times >= 0n && times <= MAX_EXPONENT && magnitude(base) <= 10n * DECIMAL_ONE
    ? (base / DECIMAL_ONE) ** times * DECIMAL_ONE
    : undefined;
}
