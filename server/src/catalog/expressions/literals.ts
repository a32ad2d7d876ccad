import {
  DECIMAL_DIGITS,
  INTEGER_LIMITS,
  integerLimits,
  isWithin,
  MICROSECONDS_A_DAY,
  type Scalar,
  sortOf,
} from './scalars';
import { displayType, elementOf } from './types';

/** What a type's input function makes of a text. With neither field, Replint cannot tell. */
export interface ParsedLiteral {
  readonly value?: Scalar;
  /** The server's own words. */
  readonly error?: string;
}

/** The type of an unquoted number, and its digits in base 10. */
export function readNumber(written: string): { type: string; text: string } {
  const value = readInteger(written);
  if (value === undefined) return { type: 'numeric', text: written.replaceAll('_', '') };
  const type = (['int4', 'int8'] as const).find((name) => isWithin(value, INTEGER_LIMITS[name])) ?? 'numeric';
  return { type, text: String(value) };
}

export function readLiteral(text: string, type: string): ParsedLiteral {
  const element = elementOf(type);
  if (element) return readArray(text, element);
  const name = type === 'timestamp' ? type : displayType(type);
  const invalid = { error: `invalid input syntax for type ${name}: "${text}"` };
  const trimmed = text.trim();
  switch (sortOf(type)) {
    case 'text':
      return { value: type === 'bpchar' ? text.replace(/(?<! ) +$/, '') : text };
    case 'boolean':
      if (/^(?:t|tr|tru|true|y|ye|yes|on|1)$/i.test(trimmed)) return { value: 1n };
      return /^(?:f|fa|fal|fals|false|no?|off?|0)$/i.test(trimmed) ? { value: 0n } : invalid;
    case 'integer': {
      const [value, limits] = [readInteger(trimmed), integerLimits(type)];
      if (value === undefined) return invalid;
      return limits && isWithin(value, limits)
        ? { value }
        : { error: `value "${text}" is out of range for type ${name}` };
    }
    case 'decimal':
      return readDecimal(trimmed, type) ?? invalid;
    case 'uuid': {
      const digits = /^(?:[\da-f]{4}-?){7}[\da-f]{4}$/i.exec(text.replace(/^\{(.*)\}$/, '$1'))?.[0];
      return digits ? { value: BigInt(`0x${digits.replaceAll('-', '')}`) } : invalid;
    }
    case 'time':
      return { value: /^\d\d?:/.test(trimmed) ? readTime(`1970-01-01 ${trimmed}`, type).value : undefined };
    case 'date':
    case 'timestamp':
      return NAMES_A_TIME.test(text) && !PART_OF_A_DATE.test(trimmed) ? readTime(text, type) : invalid;
    case undefined:
      if (type === 'json' || type === 'jsonb')
        return isJson(text) ? {} : { error: 'invalid input syntax for type json' };
      if (type === 'inet' || type === 'cidr') return /[\d:]/.test(text) ? {} : invalid;
      return type === 'interval' && !/\d|infinity|^P/i.test(trimmed) ? invalid : {};
  }
}

/** The elements of a one-dimensional array literal. Undefined for any other text. */
export function arrayElements(text: string): (string | null)[] | undefined {
  const body = /^\{(.*)\}$/s.exec(text.trim())?.[1]?.trim();
  if (body === undefined) return undefined;
  const elements: (string | null)[] = [];
  const element = /\s*(?:"((?:[^"\\]|\\.)*)"\s*|([^\s,"{}\\][^,"{}\\]*))(?:,(?!$)|$)/sy;
  while (element.lastIndex < body.length) {
    const [, quoted, bare] = element.exec(body) ?? [];
    if (quoted !== undefined) elements.push(quoted.replace(/\\(.)/gs, '$1'));
    else if (bare !== undefined) elements.push(/^null\s*$/i.test(bare) ? null : bare.trimEnd());
    else return undefined;
  }
  return elements;
}

function readArray(text: string, element: string): ParsedLiteral {
  if (!/^\s*[[{]/.test(text)) return { error: `malformed array literal: "${text}"` };
  const readings = arrayElements(text)?.map((each): ParsedLiteral => (each === null ? {} : readLiteral(each, element)));
  return readings?.find(({ error }) => error) ?? {};
}

function readInteger(text: string): bigint | undefined {
  const [, sign, digits] = /^([+-]?)(\d(?:_?\d)*|0x(?:_?[\da-f])+|0o(?:_?[0-7])+|0b(?:_?[01])+)$/i.exec(text) ?? [];
  return digits === undefined ? undefined : BigInt(digits.replaceAll('_', '')) * (sign === '-' ? -1n : 1n);
}

// Constants keep clear of the last digits, so that there is always a value between two of them.
const MAX_FRACTION_DIGITS = DECIMAL_DIGITS - 4;
const MAX_WHOLE_DIGITS = 40;

function readDecimal(text: string, type: string): ParsedLiteral | undefined {
  const match = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i.exec(text);
  if (!match) return /^[+-]?(?:nan|inf|0[xob])|\d_/i.test(text) ? {} : undefined;
  const [, sign, whole = '', fraction = '', exponent = '0'] = match;
  const places = fraction.length - Number(exponent);
  if (places > MAX_FRACTION_DIGITS || whole.length + Number(exponent) > MAX_WHOLE_DIGITS) return {};
  if (type === 'float4' && Math.fround(Number(text)) !== Number(text)) return {};
  return { value: BigInt(whole + fraction) * 10n ** BigInt(DECIMAL_DIGITS - places) * (sign === '-' ? -1n : 1n) };
}

const NAMES_A_TIME = /\d|now|today|tomorrow|yesterday|epoch|infinity|allballs/i;
const PART_OF_A_DATE = /^(?:\d{1,4}|\d{4}-\d\d)$/;
const ISO_TIME =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:[ T](\d\d?):(\d\d)(?::(\d\d)(?:\.(\d{1,6}))?)? ?(?:Z|UTC|([+-])(\d\d)(?::?(\d\d))?)?)?$/i;

/** A time without a zone is read as UTC, which keeps the order of those that a session reads alike. */
function readTime(text: string, type: string): ParsedLiteral {
  const match = ISO_TIME.exec(text.trim());
  if (!match) return {};
  const field = (at: number): number => Number(match[at] ?? 0);
  const date = new Date(0);
  date.setUTCFullYear(field(1), field(2) - 1, field(3));
  const isRealDay = field(1) > 0 && date.getUTCMonth() === field(2) - 1 && date.getUTCDate() === field(3);
  if (!isRealDay || field(4) > 24 || field(5) > 59 || field(6) > 60) {
    return { error: `date/time field value out of range: "${text}"` };
  }
  const midnight = BigInt(date.getTime()) * 1000n;
  if (type === 'date') return { value: midnight / MICROSECONDS_A_DAY };
  const offset = type === 'timestamptz' ? (match[8] === '-' ? -1 : 1) * (field(9) * 60 + field(10)) : 0;
  const seconds = (field(4) * 60 + field(5) - offset) * 60 + field(6);
  return { value: midnight + BigInt(seconds) * 1_000_000n + BigInt((match[7] ?? '').padEnd(6, '0')) };
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
