import { type Call, Fields, Foreign, settled, type Value } from './values';

/** A call of a library's class or function that only describes something, such as `sa.Column(...)`. */
export interface Term {
  /** Its own name, then those of its base classes. */
  readonly names: readonly string[];
  readonly call: Call | undefined;
}

export function termOf(value: Value): Term {
  if (value instanceof Foreign) return { names: [value.name], call: value.call };
  return value instanceof Fields
    ? { names: classNamesOf(value, 0), call: value.madeBy }
    : { names: [], call: undefined };
}

const MAX_ANCESTORS = 8;

function classNamesOf(value: Value, depth: number): string[] {
  if (!(value instanceof Fields) || depth > MAX_ANCESTORS) return value instanceof Foreign ? [value.name] : [];
  const inherited = value.bases.flatMap((base) => classNamesOf(settled(base), depth + 1));
  return value.className === undefined ? inherited : [value.className, ...inherited];
}
