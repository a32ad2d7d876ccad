import type { Column, ColumnType } from '../catalog/model/objects';
import { builtinType } from '../postgres/builtins';
import { quoteQualified } from '../postgres/quote';

function builtinOf({ name, schema, definition }: ColumnType): ReturnType<typeof builtinType> {
  return definition || schema !== undefined ? undefined : builtinType(name);
}

export function isBuiltin(type: ColumnType): boolean {
  return builtinOf(type) !== undefined;
}

/** Where a length or precision goes in the middle of the standard spelling, or none means 1, pg_type's is used. */
const SHORT_NAMES = new Set(['varchar', 'bpchar', 'timestamp', 'timestamptz', 'time', 'timetz', 'varbit']);

/** A column's type as SQL and messages spell it. */
export function typeSql(type: ColumnType): string {
  const { name, schema, modifiers, isArray, definition } = type;
  const qualified = quoteQualified(definition?.schema.name ?? schema, definition?.name ?? name);
  const builtin = builtinOf(type) && (SHORT_NAMES.has(name) ? name : builtinOf(type)?.display);
  // An interval's modifiers encode its fields.
  const hasModifiers = modifiers.length > 0 && name !== 'interval';
  const base = builtin === 'bpchar' && hasModifiers ? 'char' : (builtin ?? qualified);
  return `${base}${hasModifiers ? `(${modifiers.join(', ')})` : ''}${isArray ? '[]' : ''}`;
}

/** The type under any domains. */
export function baseTypeOf(type: ColumnType | undefined): ColumnType | undefined {
  if (type?.definition?.form !== 'domain') return type;
  const base = baseTypeOf(type.definition.parts[0]);
  return base && type.isArray ? { ...base, isArray: true } : base;
}

/** Whether the type is known to have no equality operator, or to be built on one that has none. */
export function lacksEquality(type: ColumnType | undefined): boolean {
  if (!type) return false;
  const { definition } = type;
  if (!definition) return builtinOf(type)?.hasEquality === false;
  return (definition.form === 'domain' || definition.form === 'composite') && definition.parts.some(lacksEquality);
}

function domainsOf(type: ColumnType | undefined): NonNullable<ColumnType['definition']>[] {
  const definition = type?.isArray ? undefined : type?.definition;
  return definition?.form === 'domain' ? [definition, ...domainsOf(definition.parts[0])] : [];
}

/** Whether the column gets a value when none is given; undefined where the files do not say. */
export function fillsItself({ filler, type }: Column): boolean | undefined {
  if (filler !== 'nothing') return filler === 'unknown' ? undefined : true;
  if (domainsOf(type).some((domain) => domain.hasDefault)) return true;
  const base = baseTypeOf(type);
  // A type from elsewhere may be a domain with a default.
  return base && (base.definition ?? isBuiltin(base)) ? false : undefined;
}

/** Whether the column can hold NULL; undefined where the files do not say. */
export function isNullable({ notNull, type }: Column): boolean | undefined {
  if (notNull !== false) return notNull && false;
  if (domainsOf(type).some((domain) => domain.notNull)) return false;
  const base = baseTypeOf(type);
  return base && (base.definition ?? isBuiltin(base)) ? true : undefined;
}

const INTEGER_RANKS = new Map([
  ['int2', 1],
  ['int4', 2],
  ['int8', 3],
]);

const TEXT_TYPES = new Set(['text', 'varchar', 'bpchar']);

/** Whether `narrow` is a smaller integer type than `wide`, or has a lower limit of length or of whole digits. */
export function isNarrower(narrow: ColumnType | undefined, wide: ColumnType | undefined): boolean {
  const [a, b] = [baseTypeOf(narrow), baseTypeOf(wide)];
  if (!a || !b || !isBuiltin(a) || !isBuiltin(b) || a.isArray !== b.isArray) return false;
  if (TEXT_TYPES.has(a.name) && TEXT_TYPES.has(b.name)) {
    return (a.modifiers[0] ?? Infinity) < (b.modifiers[0] ?? Infinity);
  }
  if (a.name === 'numeric' && b.name === 'numeric') return wholeDigitsOf(a) < wholeDigitsOf(b);
  return (INTEGER_RANKS.get(a.name) ?? Infinity) < (INTEGER_RANKS.get(b.name) ?? 0);
}

function wholeDigitsOf({ modifiers: [precision = Infinity, scale = 0] }: ColumnType): number {
  return precision - scale;
}

/** Whether both are numerics of a set scale, and `coarse` has fewer digits after the point. */
export function hasLowerScale(coarse: ColumnType | undefined, fine: ColumnType | undefined): boolean {
  const [a, b] = [coarse, fine]
    .map(baseTypeOf)
    .map((type) => (type?.name === 'numeric' && type.modifiers.length > 0 ? (type.modifiers[1] ?? 0) : NaN));
  return (a ?? NaN) < (b ?? NaN);
}

const SHARED_FORMATS = [new Set([...TEXT_TYPES, 'json']), new Set(['timestamp', 'timestamptz'])];

/** Whether two built-in types are known to have different binary formats. */
export function differInBinary(first: ColumnType | undefined, second: ColumnType | undefined): boolean {
  const [a, b] = [baseTypeOf(first), baseTypeOf(second)];
  if (!a || !b || !isBuiltin(a) || !isBuiltin(b)) return false;
  if (a.isArray !== b.isArray) return true;
  // An array's format names its element type.
  return a.name !== b.name && (a.isArray || !SHARED_FORMATS.some((names) => names.has(a.name) && names.has(b.name)));
}
