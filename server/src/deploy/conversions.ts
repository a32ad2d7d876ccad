import type { ColumnType } from '../catalog/model/objects';
import { builtinFunctions } from '../postgres/builtins';
import { baseTypeOf, isBuiltin, typeSql } from '../replication/column-types';
import { type Expr, nodesOf } from '../sql/expression';

// Values travel as text, so what matters is whether one type reads the text of another, and to what.

/** How a column of one type takes the text of a value of another. */
export type Reading =
  /** As the same value. */
  | 'exact'
  /** Without an error, but perhaps not as a cast on the publisher would have it. */
  | 'inexact'
  | 'fails';

const INTEGER_DIGITS = new Map([
  ['int2', 5],
  ['int4', 10],
  ['int8', 19],
]);
const TIMES = new Set(['timestamp', 'timestamptz', 'time', 'timetz']);
/** A cast to text prints these otherwise than the stream does, or by a setting of the session. */
const PRINTED_OTHERWISE = new Set(['bool', 'bpchar', 'inet', 'timestamptz', 'money', 'xml']);
const PRINTED_LENGTHS = new Map([
  ['int2', 6],
  ['int4', 11],
  ['int8', 20],
  ['date', 13],
  ['uuid', 36],
]);
const PAIRS = new Map<string, Reading>([
  ['date timestamp', 'exact'],
  ['date timestamptz', 'inexact'],
  ['timestamp timestamptz', 'inexact'],
  ['timestamptz timestamp', 'inexact'],
  ['float4 float8', 'inexact'],
  ['int2 float4', 'exact'],
  ['int2 float8', 'exact'],
  ['int4 float8', 'exact'],
  ['int8 float8', 'inexact'],
  ['jsonb json', 'exact'],
  ['json jsonb', 'exact'],
  ['cidr inet', 'exact'],
]);

/** How a column of type `column` takes every value of type `value`. */
export function readingOf(value: ColumnType | undefined, column: ColumnType | undefined): Reading {
  if (!value || !column) return 'fails';
  if (isSameType(value, column)) return 'exact';
  const from = baseTypeOf(value);
  if (!from || column.definition?.form === 'domain') return 'fails';
  const [limit, scale = 0] = column.modifiers;
  const takesText = isBuiltin(column) && ['text', 'varchar', 'citext'].includes(column.name);
  if ((takesText || column.name === 'citext') && limit === undefined && (from.isArray || !column.isArray))
    return isBuiltin(from) && PRINTED_OTHERWISE.has(from.name) ? 'inexact' : 'exact';
  if (from.isArray !== column.isArray) return 'fails';
  if (takesText && column.name === 'varchar' && printedLengthOf(from) <= (limit ?? 0)) return 'exact';
  if (from.definition?.form === 'enum' && column.definition?.form === 'enum') {
    const { labels } = column.definition;
    return from.definition.labels.every((label) => labels.includes(label)) ? 'exact' : 'fails';
  }
  if (!isBuiltin(from) || !isBuiltin(column)) return 'fails';

  const [ownLimit = Infinity, ownScale = 0] = from.modifiers;
  const digits = INTEGER_DIGITS.get(from.name);
  if (digits) {
    const room = column.name === 'numeric' ? (limit ?? Infinity) - scale : (INTEGER_DIGITS.get(column.name) ?? 0);
    if (room >= digits) return 'exact';
  }
  // The stream sends the padding, which a cast cuts off.
  if (from.name === 'bpchar' && column.name === 'varchar' && (limit ?? 0) >= ownLimit) return 'inexact';
  if (from.name !== column.name) return PAIRS.get(`${from.name} ${column.name}`) ?? 'fails';
  if (limit === undefined && column.name !== 'bpchar' && column.name !== 'bit') return 'exact';
  if (column.name === 'numeric') {
    const hasRoom = (limit ?? 0) - scale >= ownLimit - ownScale + (scale < ownScale ? 1 : 0);
    return hasRoom ? (scale >= ownScale ? 'exact' : 'inexact') : 'fails';
  }
  if (TIMES.has(column.name)) return (limit ?? 0) >= Math.min(ownLimit, 6) ? 'exact' : 'inexact';
  return ['varchar', 'bpchar', 'varbit'].includes(column.name) && (limit ?? 0) >= ownLimit ? 'exact' : 'fails';
}

function printedLengthOf({ name, definition }: ColumnType): number {
  if (!definition) return PRINTED_LENGTHS.get(name) ?? Infinity;
  const isListed = definition.form === 'enum' && definition.labelsKnown;
  return isListed ? Math.max(0, ...definition.labels.map(({ length }) => length)) : Infinity;
}

/** A type that reads the values of both of these as they are, and from which the second's cast works as from the first. */
export function bridgeBetween(from: ColumnType | undefined, to: ColumnType | undefined): string | undefined {
  const bases = [baseTypeOf(from), baseTypeOf(to)];
  const areBoth = (test: (type: ColumnType) => boolean): boolean =>
    bases.every((type) => type && !type.isArray && test(type));
  if (areBoth((type) => isBuiltin(type) && (type.name === 'numeric' || INTEGER_DIGITS.has(type.name))))
    return 'numeric';
  return areBoth((type) => type.definition?.form === 'enum' || spellingOf(type) === 'text') ? 'text' : undefined;
}

function spellingOf({ name, definition }: ColumnType): string | undefined {
  return INTEGER_DIGITS.has(name) ? 'integer' : ['text', 'varchar'].includes(name) ? 'text' : definition?.form;
}

/** Whether a narrower type leaves the values that fit as they are, where a cast from text or a rounding would not. */
export function keepsSpelling(from: ColumnType | undefined, to: ColumnType | undefined): boolean {
  return (
    from !== undefined && to !== undefined && spellingOf(from) !== undefined && spellingOf(from) === spellingOf(to)
  );
}

export function isSameType(first: ColumnType | undefined, second: ColumnType | undefined): boolean {
  if (!first || !second) return false;
  return typeSql(first) === typeSql(second) && first.modifiers.join() === second.modifiers.join();
}

/** Whether a USING clause does more than cast its own column, to the new type or by way of text. */
export function changesValues(using: Expr | undefined, column: string, type: { name: string } | undefined): boolean {
  if (using?.kind !== 'cast') return using !== undefined && !(using.kind === 'column' && using.name === column);
  const isPlain = using.type.name === type?.name || (using.type.name === 'text' && using.type.modifiers.length === 0);
  return !isPlain || changesValues(using.operand, column, type);
}

const CLOCK_WORDS = /^\s*(?:now|today|tomorrow|yesterday)\s*$/i;
// The server marks these stable since they take any type, or a locale. They read no clock and throw no dice.
const STEADY_FUNCTIONS = /^(?:concat(?:_ws)?|format|to_jsonb?|jsonb?_build_\w+|array_to_\w+|to_date|to_number)$/;

/** Whether two servers may get different values from an expression, as from `now()` or a function of the user's. */
export function differsByServer(expression: Expr | undefined): boolean {
  return (expression ? nodesOf(expression) : []).some((node) => {
    if (node.kind === 'other') return node.what === 'sql-value';
    if (node.kind === 'cast')
      return node.operand.kind === 'constant' && TIMES.has(node.type.name) && CLOCK_WORDS.test(node.operand.value);
    if (node.kind !== 'call' || STEADY_FUNCTIONS.test(node.name)) return false;
    return !builtinFunctions(node.name).some(({ isImmutable }) => isImmutable);
  });
}

const FIXED_LENGTH = /^(?:int[248]|float[48]|bool|uuid|date|time(?:stamp)?(?:tz)?|interval|money|oid)$/;

/** Whether a value may be stored out of line, where an UPDATE that leaves it alone does not send it. */
export function mayBeToasted(type: ColumnType | undefined): boolean {
  const base = baseTypeOf(type);
  return (
    !base || base.isArray || !(base.definition?.form === 'enum' || (isBuiltin(base) && FIXED_LENGTH.test(base.name)))
  );
}
