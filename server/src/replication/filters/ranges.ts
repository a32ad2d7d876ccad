import { DECIMAL_ONE, integerLimits, type Limits, MICROSECONDS_A_DAY, sortOf } from '../../catalog/expressions/scalars';
import { type Formula, numberOf } from './formula';
import { isHash } from './hashes';
import { decimalShape, floorDivide, magnitude } from './operations';
import {
  ANYTHING,
  between,
  complement,
  hullOf,
  intersection,
  meets,
  membersOf,
  mirrored,
  NOT_NULL,
  NOTHING,
  only,
  union,
  type ValueSet,
  withNull,
} from './value-set';

/** What is known of a row: by key, the values that some formulas are confined to. */
export type Bounds = ReadonlyMap<string, { readonly formula: Formula; readonly values: ValueSet }>;

export const NO_BOUNDS: Bounds = new Map();
export const NON_NEGATIVE = between(0n, undefined);
export const NEGATIVE = between(undefined, -1n);

const unboundRanges = new WeakMap<Formula, ValueSet>();

/** Every value that the formula can have on a row within the bounds, and perhaps some more. */
export function rangeOf(formula: Formula, bounds: Bounds = NO_BOUNDS): ValueSet {
  const cached = bounds.size === 0 ? unboundRanges.get(formula) : undefined;
  if (cached) return cached;
  const args = formula.args.map((arg) => rangeOf(arg, bounds));
  const lacksValue = formula.isStrict && args.some(({ intervals }) => intervals.length === 0);
  const values = lacksValue ? NOTHING : intersection([valuesOf(formula, args), domainOf(formula)]);
  const range = withNull(values, canBeNull(formula, args));
  const bound = bounds.get(formula.key);
  if (bounds.size === 0) unboundRanges.set(formula, range);
  return bound ? confine(formula, range, bound.values) : range;
}

/** The part of a range that lies within the values. An interval cannot say that a mask leaves holes, but this can. */
export function confine(formula: Formula, range: ValueSet, values: ValueSet): ValueSet {
  const common = intersection([range, values]);
  const mask = formula.op === '&' ? (numberOf(formula.args[1]) ?? numberOf(formula.args[0])) : undefined;
  if (mask === undefined || (mask & (mask + 1n)) === 0n) return common;
  const kept = membersOf(common)?.filter((value) => (BigInt(value) & ~mask) === 0n);
  return kept ? withNull(union(kept.map(only)), common.hasNull) : common;
}

/** The values of a formula's type. */
export function domainOf(formula: Formula): ValueSet {
  const sort = sortOf(formula.type);
  if (sort === 'boolean') return between(0n, 1n);
  if (sort === 'time') return between(0n, MICROSECONDS_A_DAY);
  if (sort === 'uuid') return between(0n, 2n ** 128n - 1n);
  const limits = integerLimits(formula.type) ?? decimalShape(formula);
  return limits ? between(limits.min, limits.max) : NOT_NULL;
}

function canBeNull(formula: Formula, args: readonly ValueSet[]): boolean {
  const { op, column, isOpaque } = formula;
  if (column) return column.notNull !== true;
  if (op === 'constant') return formula.value === null;
  if (['literal', 'distinct', 'array', 'row'].includes(op) || op.startsWith('is-')) return false;
  if (op === 'coalesce' || op === 'greatest' || op === 'least') return args.every(({ hasNull }) => hasNull);
  if (op === 'case') return resultsOfCase(args).some(({ hasNull }) => hasNull);
  const keepsValues = !isOpaque || isHash(formula) || op === 'get_byte' || op.endsWith('send');
  return op === 'nullif' || !keepsValues || args.some(({ hasNull }) => hasNull);
}

function resultsOfCase<Arg>(args: readonly Arg[]): Arg[] {
  return args.filter((_, at) => at % 2 === 1 || at === args.length - 1);
}

const MAX_LENGTH = 2n ** 30n;
const COUNTS = new Set(['length', 'octet_length', 'cardinality', 'strpos', 'position']);

const FIELD_LIMITS = new Map<unknown, [bigint, bigint]>([
  ['month', [1n, 12n]],
  ['quarter', [1n, 4n]],
  ['day', [1n, 31n]],
  ['dow', [0n, 6n]],
  ['isodow', [1n, 7n]],
  ['week', [1n, 53n]],
  ['doy', [1n, 366n]],
]);

/** The values of a function that Replint does not compute, where it is known to take them. */
export function knownImageOf(formula: Formula): ValueSet | undefined {
  const { op, args, type } = formula;
  const [first, second] = args;
  if (isHash(formula)) return domainOf(formula);
  if (op === 'get_byte') return between(0n, 255n);
  if (COUNTS.has(op)) return between(0n, MAX_LENGTH);
  if (op === '->>' || op === '#>>') return ANYTHING;
  if ((op === 'extract' || op === 'date_part') && (second?.type === 'date' || second?.type === 'timestamp')) {
    const [min, max] = FIELD_LIMITS.get(first?.value) ?? [];
    if (min !== undefined && max !== undefined) return between(min * DECIMAL_ONE, max * DECIMAL_ONE);
    return first?.value === 'epoch' ? NOT_NULL : undefined;
  }
  return type === 'bool' && op !== 'opaque' ? domainOf(formula) : undefined;
}

function valuesOf(formula: Formula, args: readonly ValueSet[]): ValueSet {
  const { op, value, isOpaque } = formula;
  if (value !== undefined) return only(value);
  if (isOpaque || op === 'length') return knownImageOf(formula) ?? NOT_NULL;
  const [first = NOT_NULL, second = NOT_NULL] = args;
  switch (op) {
    case 'case':
      return union(resultsOfCase(args));
    case 'coalesce':
    case 'greatest':
    case 'least':
      return union(args);
    case 'nullif':
      return formula.args[1]?.op === 'constant' ? intersection([first, complement(second)]) : first;
    case 'abs':
      return intersection([union([first, mirrored(first)]), NON_NEGATIVE]);
    case 'negate':
      return mirrored(first);
    case '%':
      return remainders(first, hullOf(second));
    case '&': {
      const masks = [first, second].flatMap((side) => hullOf(side) ?? []).filter(({ min }) => min >= 0n);
      return intersection([NOT_NULL, ...masks.map(({ max }) => between(0n, max))]);
    }
    case 'cast':
      return converted(formula, first);
    default:
      return (
        (sortOf(formula.type) === 'integer' ? arithmetic(op, hullOf(first), hullOf(second)) : undefined) ?? NOT_NULL
      );
  }
}

/** A remainder has the sign of its dividend, and is smaller than both that and the divisor. */
function remainders(dividend: ValueSet, divisor: Limits | undefined): ValueSet {
  const most = divisor && extremes([magnitude(divisor.min), magnitude(divisor.max)]).max - 1n;
  const hull = hullOf(dividend);
  const min = meets(dividend, NEGATIVE) ? hull?.min : 0n;
  const max = meets(dividend, between(1n, undefined)) ? hull?.max : 0n;
  return intersection([between(min, max), most === undefined ? NOT_NULL : between(-most, most)]);
}

function converted({ type, args: [operand], modifiers }: Formula, values: ValueSet): ValueSet {
  const [from, to, hull] = [sortOf(operand?.type), sortOf(type), hullOf(values)];
  if (from === 'decimal' && to === 'integer' && hull) {
    return between(floorDivide(hull.min, DECIMAL_ONE), floorDivide(hull.max, DECIMAL_ONE) + 1n);
  }
  if (from === 'integer' && type === 'numeric' && hull && !modifiers)
    return between(hull.min * DECIMAL_ONE, hull.max * DECIMAL_ONE);
  return to === 'integer' && from !== 'decimal' ? values : NOT_NULL;
}

function arithmetic(op: string, a: Limits | undefined, b: Limits | undefined): ValueSet | undefined {
  if (!a || !b) return undefined;
  const corners = (compute: (x: bigint, y: bigint) => bigint): ValueSet => {
    const { min, max } = extremes([a.min, a.max].flatMap((x) => [compute(x, b.min), compute(x, b.max)]));
    return between(min, max);
  };
  if (op === '+') return corners((x, y) => x + y);
  if (op === '-') return corners((x, y) => x - y);
  if (op === '*') return corners((x, y) => x * y);
  if (op === '/' && (b.min > 0n || b.max < 0n)) return corners((x, y) => x / y);
  if (op === '>>' && b.min >= 0n && b.max < 32n) return corners((x, y) => x >> y);
  return undefined;
}

function extremes(values: readonly bigint[]): Limits {
  return { min: values.reduce((a, b) => (b < a ? b : a)), max: values.reduce((a, b) => (b > a ? b : a)) };
}
