// SQL that gives the same text and the same hash for a value on both servers.
import { quoteLiteral, quoteName } from '../../postgres/quote';
import type { Side } from '../../postgres/sides';
import type { ColumnShape } from './shapes';

/** With `row_security` off, a policy that would hide a row raises an error. */
export const VALUE_SETTINGS = {
  TimeZone: 'UTC',
  DateStyle: 'ISO',
  IntervalStyle: 'postgres',
  extra_float_digits: '3',
  bytea_output: 'hex',
  lc_monetary: 'C',
  standard_conforming_strings: 'on',
  quote_all_identifiers: 'off',
  row_security: 'off',
};

/** One column as the subscriber should hold it. */
export interface ComparedValue extends Readonly<Record<Side, string>> {
  /** The built-in type of both expressions. */
  readonly type: string;
  /** The type of a literal that either column can be compared with in an index; undefined if there is none. */
  readonly literalType: string | undefined;
}

const [WITH_ZONE, WITHOUT_ZONE] = ['timestamp with time zone', 'timestamp without time zone'];

/** The types within a family print a value alike. */
const FAMILIES: Partial<Record<string, string>> = {
  smallint: 'bigint',
  integer: 'bigint',
  bigint: 'bigint',
  'character varying': 'text',
  text: 'text',
};

/** The side in whose time zone the stream turns a value of one column into one of the other, if that matters. */
export function convertingSide(sent: ColumnShape, received: ColumnShape): Side | undefined {
  if (sent.bareType === WITH_ZONE && received.bareType === WITHOUT_ZONE) return 'publisher';
  return sent.bareType === WITHOUT_ZONE && received.bareType === WITH_ZONE ? 'subscriber' : undefined;
}

/** The stream prints a value and reads it as the subscriber's type, so the publisher's expression does the same. */
export function comparedValue(sent: ColumnShape, received: ColumnShape, zone: string | undefined): ComparedValue {
  const name = quoteName(sent.name);
  const printed = `CASE WHEN num_nulls(${name}) = 0 THEN format('%s', ${name}) END`;
  const family = FAMILIES[received.bareType];
  const type = family ?? received.bareType;
  if (!received.isBuiltin) {
    const isSameEnum = sent.isEnum && received.isEnum && sent.type === received.type;
    return { publisher: printed, subscriber: printed, type: 'text', literalType: isSameEnum ? type : undefined };
  }
  if (sent.type === received.type || (family && family === FAMILIES[sent.bareType])) {
    return { publisher: name, subscriber: name, type, literalType: type };
  }
  const source = zone === undefined ? printed : `${name} AT TIME ZONE ${quoteLiteral(zone)}`;
  return { publisher: `(${source})::${family ?? received.type}`, subscriber: name, type, literalType: undefined };
}

export function textOf(value: string): string {
  return `(${value})::text COLLATE "C"`;
}

type Hash = (value: string, seed: number) => string;

const inArray: Hash = (value, seed) => `hash_array_extended(ARRAY[${value}], ${seed})`;

/**
 * Printing a value costs several times as much as hashing it. The hash of a bigint folds it to 32 bits and that of a
 * numeric drops its sign, so an integer serves as the seed, and a numeric is printed after all.
 */
const DIRECT_HASHES: Partial<Record<string, Hash>> = {
  bigint: (value, seed) => `hashint4extended(${seed}, ${value})`,
  boolean: (value, seed) => `hashint4extended(${seed}, (${value})::int)`,
  'double precision': (value, seed) => `hashfloat8extended(${value}, ${seed})`,
  uuid: (value, seed) => `uuid_hash_extended(${value}, ${seed})`,
  [WITHOUT_ZONE]: (value, seed) => `timestamp_hash_extended(${value}, ${seed})`,
  [WITH_ZONE]: inArray,
  date: inArray,
  bytea: inArray,
};

/** A bigint for one value, which depends on the column's place. NULL gives 0. */
export function valueHash(value: string, type: string, place: number, isPortable: boolean): string {
  const seed = place + 1;
  const digest = `sha256(convert_to('${seed} ' || ${textOf(value)}, 'UTF8'))`;
  const hash = isPortable
    ? `('x' || encode(${digest}, 'hex'))::bit(64)::bigint`
    : (DIRECT_HASHES[type]?.(value, seed) ?? `hashtextextended(${textOf(value)}, ${seed})`);
  return `coalesce(${hash}, 0)`;
}

/** Without the last mixing, a sum over rows could miss that two of them swapped a value. */
export function combinedHash(hashes: readonly string[]): string {
  return `hashint4extended(0, ${hashes.length > 0 ? hashes.join(' # ') : '0'})`;
}

const SAMPLES = {
  text: 'Replint hashes bytes',
  'double precision': '1.5',
  uuid: '01234567-89ab-cdef-0123-456789abcdef',
  [WITHOUT_ZONE]: '2001-02-03 04:05:06',
  [WITH_ZONE]: '2001-02-03 04:05:06',
  date: '2001-02-03',
  bytea: 'Replint hashes bytes',
};

/** Two servers that answer this differently, as those of two encodings or byte orders do, need portable hashes. */
export const HASHING_STYLE = `SELECT current_setting('server_encoding') || ' ' || ${combinedHash(
  Object.entries(SAMPLES).map(([type, sample], at) => valueHash(`'${sample}'::${type}`, type, at, false)),
)} AS style`;
