import type { Expr } from '../../sql/expression';
import { textOf } from '../../sql/source';

/**
 * Remembers one result for each owner, for as long as the things that it depends on stay the same.
 * Parsed expressions outlive a review, so work keyed by one is not done again after a keystroke elsewhere.
 */
export class Memo<Result> {
  readonly #entries = new WeakMap<object, { dependencies: readonly unknown[]; result: Result }>();

  get(owner: object, dependencies: readonly unknown[], compute: () => Result): Result {
    const entry = this.#entries.get(owner);
    const isCurrent =
      entry?.dependencies.length === dependencies.length &&
      entry.dependencies.every((dependency, at) => dependency === dependencies[at]);
    if (isCurrent) return entry.result;
    const result = compute();
    this.#entries.set(owner, { dependencies, result });
    return result;
  }
}

/** Equal for expressions that are written alike and depend on the same, wherever they stand. */
export function fingerprintOf(expr: Expr, dependencies: readonly unknown[]): string {
  // Text alone will not do: EXECUTE makes different expressions from one.
  return spell(textOf(expr.span)) + spell(expr) + spell(dependencies);
}

/** Like JSON without the spans. A replacer function would make JSON.stringify five times slower. */
function spell(value: unknown): string {
  if (typeof value === 'string') return `${value.length}"${value}`;
  if (typeof value !== 'object' || value === null) return `${String(value)},`;
  let text = '{';
  if (Array.isArray(value)) for (let at = 0; at < value.length; at++) text += spell(value[at]);
  else for (const key in value) if (key !== 'span') text += spell((value as Record<string, unknown>)[key]);
  return `${text}}`;
}

const MAX_SHARED = 10_000;

/** Projects repeat one filter on many tables, and what holds no place in the text need only be worked out once. */
export class SharedResults<Result> {
  readonly #results = new Map<string, Result>();

  constructor(private readonly isShareable: (result: Result) => boolean) {}

  get(fingerprint: string, compute: () => Result): Result {
    const known = this.#results.get(fingerprint);
    if (known !== undefined) return known;
    const result = compute();
    if (this.#results.size >= MAX_SHARED) this.#results.clear();
    if (this.isShareable(result)) this.#results.set(fingerprint, result);
    return result;
  }
}
