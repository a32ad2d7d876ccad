/**
 * A value that Replint can compare. Text is a string. Everything else counts in whole steps: a Boolean is 0 or 1,
 * a date is days, a time or timestamp microseconds, and a decimal number is multiplied by `DECIMAL_ONE`.
 */
export type Scalar = bigint | string;

/** Types of one sort share a representation. */
export type Sort = 'boolean' | 'integer' | 'decimal' | 'text' | 'date' | 'time' | 'timestamp' | 'uuid';

export const DECIMAL_DIGITS = 18;
export const DECIMAL_ONE = 10n ** BigInt(DECIMAL_DIGITS);
export const MICROSECONDS_A_DAY = 86_400_000_000n;

/** An integer type without limits, for the result that an overflowing operation would have had. */
export const UNBOUNDED_INTEGER = 'unbounded';

const SORTS = new Map<string | undefined, Sort>([
  ['bool', 'boolean'],
  ['int2', 'integer'],
  ['int4', 'integer'],
  ['int8', 'integer'],
  [UNBOUNDED_INTEGER, 'integer'],
  ['numeric', 'decimal'],
  ['float4', 'decimal'],
  ['float8', 'decimal'],
  ['text', 'text'],
  ['varchar', 'text'],
  ['bpchar', 'text'],
  ['name', 'text'],
  ['date', 'date'],
  ['time', 'time'],
  ['timestamp', 'timestamp'],
  ['timestamptz', 'timestamp'],
  ['uuid', 'uuid'],
]);

export function sortOf(type: string | undefined): Sort | undefined {
  return SORTS.get(type);
}

export interface Limits {
  readonly min: bigint;
  readonly max: bigint;
}

export const INTEGER_LIMITS = {
  int2: { min: -(2n ** 15n), max: 2n ** 15n - 1n },
  int4: { min: -(2n ** 31n), max: 2n ** 31n - 1n },
  int8: { min: -(2n ** 63n), max: 2n ** 63n - 1n },
} as const satisfies Record<string, Limits>;

export function integerLimits(type: string | undefined): Limits | undefined {
  return type === 'int2' || type === 'int4' || type === 'int8' ? INTEGER_LIMITS[type] : undefined;
}

export function isWithin(value: bigint, { min, max }: Limits): boolean {
  return min <= value && value <= max;
}
