import { readLiteral } from '../../catalog/expressions/literals';
import { INTEGER_LIMITS, type Limits, type Scalar } from '../../catalog/expressions/scalars';
import { builtinFunctions } from '../../postgres/builtins';
import { type Formula, partsOf } from './formula';

export interface HashRange extends Limits {
  readonly type: 'int4' | 'int8';
  /** An argument that hashes to `min`, as an SQL literal, where one is known. */
  readonly minimumAt: string | undefined;
}

// Arguments that hash to -2147483648. The first two are the only ones from 0 to 2147483647.
const HASHED_TO_MINIMUM = new Map([
  ['hashint4', ['963809240', '1784257536', '-1995148554']],
  ['hashint8', ['963809240', '1784257536', '5258776537']],
  ['hashtext', ['ddtghffa']],
  ['hashbpchar', ['ddtghffa']],
  ['hashname', ['ddtghffa']],
  ['uuid_hash', ['00000000-0000-4000-8000-0001d4aeda8d']],
]);

/** The type that a built-in hash function takes. */
export function hashedType(name: string): string | undefined {
  const [signature] = /^hash|_hash(?:_extended)?$/.test(name) ? builtinFunctions(name) : [];
  return signature?.isImmutable ? signature.parameters[0] : undefined;
}

/** The signed range of a built-in hash function. */
export function hashRange(name: string): HashRange | undefined {
  if (hashedType(name) === undefined) return undefined;
  const type = name.endsWith('extended') ? 'int8' : 'int4';
  const [key] = HASHED_TO_MINIMUM.get(name) ?? [];
  return {
    type,
    ...INTEGER_LIMITS[type],
    minimumAt: key === undefined || name.startsWith('hashint') ? key : `'${key}'`,
  };
}

export function isHash({ op, isOpaque }: Formula): boolean {
  return isOpaque && hashedType(op) !== undefined;
}

/** The hashes that the formula computes with. */
export function hashesIn(formula: Formula): Formula[] {
  return partsOf([formula], ({ isOpaque }) => !isOpaque).filter(isHash);
}

export function keysHashedToMinimum(name: string): Scalar[] {
  return (HASHED_TO_MINIMUM.get(name) ?? []).flatMap((key) => readLiteral(key, hashedType(name) ?? '').value ?? []);
}

export function canComputeHash(name: string): boolean {
  return name === 'hashint2' || HASHED_TO_MINIMUM.has(name);
}

/** What a little-endian server with a UTF-8 database computes, for the functions that `canComputeHash` names. */
export function computeHash(name: string, key: Scalar): bigint {
  if (typeof key === 'string') return hashBytes(new TextEncoder().encode(key));
  if (name === 'uuid_hash') return hashBytes(Array.from({ length: 16 }, (_, at) => byteOf(key, 15 - at)));
  // A bigint is folded so that it hashes like an integer of the same value.
  const folded = key ^ (key < 0n ? ~(key >> 32n) : key >> 32n);
  return hashBytes([0, 1, 2, 3].map((at) => byteOf(folded, at)));
}

function byteOf(value: bigint, place: number): number {
  return Number(BigInt.asUintN(8, value >> BigInt(8 * place)));
}

type State = [number, number, number];

/** Bob Jenkins's lookup3, with the seed and the tail that PostgreSQL's hash_bytes gives it. */
function hashBytes(bytes: ArrayLike<number>): bigint {
  const word = (at: number): number => [3, 2, 1, 0].reduce((sum, place) => (sum << 8) | (bytes[at + place] ?? 0), 0);
  const rotated = (value: number, bits: number): number => (value << bits) | (value >>> (32 - bits));
  const mix = ([a, b, c]: State, bits: number): State => [b, (c + b) | 0, (a - c) ^ rotated(c, bits)];
  const finish = ([a, b, c]: State, bits: number): State => [b, ((c ^ b) - rotated(b, bits)) | 0, a];
  const seed = 0x9e3779b9 + bytes.length + 3923095;
  let [a, b, c] = [seed, seed, seed];
  let at = 0;
  for (; at + 12 <= bytes.length; at += 12) {
    [a, b, c] = [4, 6, 8, 16, 19, 4].reduce(mix, [a + word(at), b + word(at + 4), c + word(at + 8)]);
  }
  const last: State = [a + word(at), b + word(at + 4), c + (word(at + 8) << 8)];
  return BigInt([14, 11, 25, 16, 4, 14, 24].reduce(finish, last)[1]);
}
