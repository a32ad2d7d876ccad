import { appendTo } from '../../base/collections';
import {
  DECIMAL_DIGITS,
  DECIMAL_ONE,
  MICROSECONDS_A_DAY,
  type Scalar,
  type Sort,
  sortOf,
} from '../../catalog/expressions/scalars';
import type { Claim } from './bounds';
import { COMPARISONS, type Formula, numberOf, partsOf } from './formula';
import { ceilDivide, decimalShape, floorDivide, magnitude } from './operations';
import { domainOf } from './ranges';
import { above, below, has, type Interval, type ValueSet } from './value-set';

// An hour, a second, a millisecond and a microsecond.
const TIME_STEPS = [3_600_000_000n, 1_000_000n, 1000n, 1n];

// From the roundest to the finest, so that a witness is easy to read.
const STEPS: Partial<Record<Sort, bigint[]>> = {
  decimal: Array.from({ length: DECIMAL_DIGITS - 2 }, (_, digits) => DECIMAL_ONE / 10n ** BigInt(digits)),
  time: TIME_STEPS,
  timestamp: [MICROSECONDS_A_DAY, ...TIME_STEPS],
};

const MAX_SAMPLES = 12;

/** A few plain values of a set, from the ends of its intervals. */
export function samplesOf(set: ValueSet, type: string | undefined): Scalar[] {
  const sort = sortOf(type);
  const { intervals } = set;
  // Negative values come last, since real rows seldom have them.
  const first = Math.max(
    0,
    intervals.findIndex(({ to }) => typeof to !== 'bigint' || to > 0n),
  );
  const chosen = [
    ...intervals.slice(first, first + 3),
    ...intervals.slice(Math.max(0, first - 2), first),
    ...intervals.slice(-1),
  ];
  const samples = chosen.flatMap((interval): Scalar[] =>
    sort === 'text' ? textsIn(interval) : numbersIn(interval, (sort && STEPS[sort]) ?? [1n]),
  );
  return [...new Set(samples)].filter((sample) => has(set, sample)).slice(0, MAX_SAMPLES);
}

function textsIn({ from }: Interval): string[] {
  if (typeof from !== 'string') return ['a', 'A', '0', ''];
  return from.endsWith('\0') ? ['a', 'A', '0'].map((letter) => from.replace(/\0+$/, letter)) : [from];
}

function numbersIn({ from, to }: Interval, steps: readonly bigint[]): bigint[] {
  for (const step of steps) {
    const least = typeof from === 'bigint' ? ceilDivide(from, step) * step : undefined;
    const most = typeof to === 'bigint' ? floorDivide(to - 1n, step) * step : undefined;
    if (least !== undefined && most !== undefined && least > most) continue;
    const ends = [least, most].filter((end) => end !== undefined);
    return [step, 0n, ...(most !== undefined && most < 0n ? ends.reverse() : ends)];
  }
  return [];
}

/** The nth of an endless run of ordinary values, from 1. */
export function ordinaryValue(type: string | undefined, n: number): Scalar {
  const sort = sortOf(type);
  if (sort === 'uuid') return 0x4000_8000_0000_0000_0000n + BigInt(n);
  if (sort === 'text' || sort === undefined) return (n + 9).toString(36);
  return BigInt(n) * (STEPS[sort]?.[0] ?? 1n);
}

/** The candidate values that a row can be expected to hold in the column. */
export function takenBy(formula: Formula, values: readonly Scalar[]): Scalar[] {
  const { column, type, modifiers: [precision] = [] } = formula;
  const sort = sortOf(type);
  const timeStep =
    (sort === 'timestamp' || sort === 'time') && precision !== undefined
      ? 10n ** BigInt(Math.max(0, 6 - precision))
      : 1n;
  // A column of unknown type may hold only whole numbers, or dates.
  const step = (column?.isGuessed && sort ? STEPS[sort]?.[0] : decimalShape(formula)?.step) ?? timeStep;
  const domain = domainOf(formula);
  return values.filter((value) => {
    if (typeof value === 'string') return sort !== 'text' || precision === undefined || value.length <= precision;
    if (column?.isSequenced && value <= 0n) return false;
    return (type !== 'float4' || isExactReal(value)) && value % step === 0n && has(domain, value);
  });
}

function isExactReal(decimal: bigint): boolean {
  const number = Number(`${decimal}e-${DECIMAL_DIGITS}`);
  return Math.fround(number) === number;
}

/** By key, values for columns and opaque formulas that stand a good chance of meeting the claims. */
export class Wishes {
  readonly #values = new Map<string, Scalar[]>();

  constructor(claims: Iterable<Claim>) {
    const formulas: Formula[] = [];
    for (const { formula, values } of claims) {
      this.#add(formula, samplesOf(values, formula.type));
      formulas.push(formula);
    }
    const compared = new Set<string>();
    for (const { op, args, isOpaque, key } of partsOf(formulas)) {
      const [subject, { value = null } = {}] = args;
      if (!subject || isOpaque || value === null || compared.has(key)) continue;
      compared.add(key);
      if (op === '~~' || op === '~~*') this.#add(subject, [String(value).replaceAll('%', '').replace(/\\(.)/gs, '$1')]);
      else if (COMPARISONS.has(op)) this.#add(subject, [value, ...neighboursOf(value, subject.type)]);
    }
  }

  of({ key }: Formula): readonly Scalar[] {
    return this.#values.get(key) ?? [];
  }

  /** Puts values before those wished so far. */
  prefer(formula: Formula, values: readonly Scalar[]): void {
    const earlier = [...this.#values];
    this.#values.clear();
    this.#add(formula, values);
    for (const [key, wished] of earlier) this.#values.set(key, [...(this.#values.get(key) ?? []), ...wished]);
  }

  /** Works back from values for a formula to values for what it is computed from. */
  #add(formula: Formula, values: readonly Scalar[]): void {
    if (formula.column ?? formula.isOpaque) {
      for (const value of values) appendTo(this.#values, formula.key, value);
      return;
    }
    if (formula.type === 'bool') return;
    for (const arg of formula.args) {
      if (arg.op !== 'constant' && arg.type !== 'bool') {
        this.#add(arg, values.flatMap((value) => operandsGiving(value, formula, arg)).slice(0, MAX_SAMPLES));
      }
    }
  }
}

function neighboursOf(value: Scalar, type: string | undefined): Scalar[] {
  if (typeof value === 'string') return [`${value}a`];
  const step = STEPS[sortOf(type) ?? 'integer']?.[0] ?? 1n;
  return [above(value), below(value)].flatMap(({ intervals }) =>
    intervals.flatMap((each) => numbersIn(each, [step]).slice(2)),
  );
}

const MAX_TEXT_LENGTH = 300n;

function operandsGiving(value: Scalar, formula: Formula, operand: Formula): Scalar[] {
  const { op, args, type } = formula;
  if (typeof value === 'string') return [value];
  if (op === 'length') return value >= 0n && value <= MAX_TEXT_LENGTH ? ['a'.repeat(Number(value))] : [];
  if (op === 'cast') {
    const unitOf = (name: string | undefined): bigint => STEPS[sortOf(name) ?? 'integer']?.[0] ?? 1n;
    return [(value * unitOf(operand.type)) / unitOf(type)];
  }
  if (op === 'abs') return [value, -value];
  if (op === 'negate') return [-value];
  const isLeft = args[0] === operand;
  const other = numberOf(args[isLeft ? 1 : 0]);
  if (other === undefined) return [value];
  const one = sortOf(type) === 'decimal' ? DECIMAL_ONE : 1n;
  switch (op) {
    case '+':
      return [value - other];
    case '-':
      return [isLeft ? value + other : other - value];
    case '*':
      return other === 0n ? [] : [floorDivide(value * one, other), floorDivide(value * one, other) + 1n];
    case '/':
      return [(value * other) / one];
    case '%':
      return value === 0n ? [magnitude(other), value] : [value, value + (value < 0n ? -1n : 1n) * magnitude(other)];
    case '&':
      return [value, value + (other | (other - 1n)) + 1n];
    case '>>':
      return [value << (other & 63n)];
    case '<<':
      return [value >> (other & 63n)];
    case '#':
      return [value ^ other];
    default:
      return [value];
  }
}

export const MAX_PERIOD = 1n << 16n;

/** After how many consecutive values the remainders and masks in these formulas all repeat. At most `MAX_PERIOD`. */
export function periodOf(formulas: readonly Formula[]): bigint {
  const gcd = (a: bigint, b: bigint): bigint => (b === 0n ? a : gcd(b, a % b));
  let period = 1n;
  for (const { op, args, type } of partsOf(formulas)) {
    const constant = op === '%' || op === '&' ? (numberOf(args[1]) ?? numberOf(args[0])) : undefined;
    if (constant === undefined) continue;
    const whole = magnitude(constant) / (sortOf(type) === 'decimal' ? DECIMAL_ONE : 1n);
    const length = op === '&' ? 1n << BigInt(whole.toString(2).length) : whole;
    const combined = length === 0n ? period : (period * length) / gcd(period, length);
    if (combined <= MAX_PERIOD) period = combined;
  }
  return period;
}
