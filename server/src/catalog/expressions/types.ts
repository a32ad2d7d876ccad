import { builtinCastsFrom, builtinType, isBuiltinType } from '../../postgres/builtins';
import type { ColumnType } from '../model/objects';

/** The type of a quoted literal or NULL until its use decides. A type that the files do not show is `undefined`. */
export const UNTYPED = 'unknown';

export function elementOf(type: string): string | undefined {
  return type.endsWith('[]') ? type.slice(0, -2) : undefined;
}

export function arrayOf(type: string): string {
  return elementOf(type) ? type : `${type}[]`;
}

export function categoryOf(type: string): string | undefined {
  return elementOf(type) ? 'A' : builtinType(type)?.category;
}

export function isPreferred(type: string): boolean {
  return builtinType(type)?.isPreferred ?? false;
}

/** A type's name as the server's messages spell it. */
export function displayType(type: string): string {
  const element = elementOf(type);
  return element ? `${displayType(element)}[]` : (builtinType(type)?.display ?? type);
}

/** The type's name in `pg_type`; undefined for a type that is not built in. */
export function builtinNameOf(type: Pick<ColumnType, 'name' | 'schema' | 'isArray'>): string | undefined {
  if (type.schema !== undefined && type.schema !== 'pg_catalog') return undefined;
  if (type.name.startsWith('_') && isBuiltinType(type.name.slice(1))) return arrayOf(type.name.slice(1));
  if (!isBuiltinType(type.name)) return undefined;
  return type.isArray ? arrayOf(type.name) : type.name;
}

/** How a value changes type: `text` is through its text form, and `array` element by element. */
export interface Conversion {
  readonly method: 'function' | 'binary' | 'text' | 'array';
  readonly isImmutable: boolean;
}

/** How one type is cast to another, as the server's find_coercion_pathway decides. */
export function findConversion(from: string, to: string, isExplicit: boolean, version: number): Conversion | undefined {
  const cast = builtinCastsFrom(from, version).find(({ target }) => target === to);
  if (cast) return isExplicit || cast.isImplicit ? cast : undefined;
  const [fromElement, toElement] = [elementOf(from), elementOf(to)];
  if (fromElement && toElement && findConversion(fromElement, toElement, isExplicit, version)) {
    return { method: 'array', isImmutable: true };
  }
  const isTextual = categoryOf(from) === 'S' || categoryOf(to) === 'S';
  return isExplicit && isTextual ? { method: 'text', isImmutable: true } : undefined;
}

export function convertsImplicitly(from: string, to: string, version: number): boolean {
  return from === to || from === UNTYPED || findConversion(from, to, false, version) !== undefined;
}

/** As in select_common_type: the one type that all of these take, or else the first two that do not go together. */
export function commonType(types: readonly string[], version: number): string | { clash: [string, string] } {
  const distinct = new Set(types);
  distinct.delete(UNTYPED);
  let common: string | undefined;
  for (const type of distinct) {
    common ??= type;
    if (categoryOf(type) !== categoryOf(common)) return { clash: [common, type] };
    const widens = convertsImplicitly(common, type, version) && !convertsImplicitly(type, common, version);
    if (widens && !isPreferred(common)) common = type;
  }
  const chosen = common ?? 'text';
  const misfit = [...distinct].find((type) => !convertsImplicitly(type, chosen, version));
  return misfit ? { clash: [chosen, misfit] } : chosen;
}
