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

/** What a result depends on beside its own expression. */
export type Dependency = string | number | boolean | undefined | Expr;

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

// No name or string can hold it.
const SEPARATOR = '\0';

const spellingIds = new SharedResults<number>(() => true);
const spellings = new WeakMap<Expr, number>();
let lastSpelling = 0;

/** Equal only for expressions that are written alike and depend on the same, wherever they stand. */
export function fingerprintOf(expr: Expr, dependencies: readonly Dependency[]): string {
  const parts = dependencies.map((each) => (typeof each === 'object' ? spellingOf(each) : each));
  parts.push(spellingOf(expr));
  return parts.join(SEPARATOR);
}

function spellingOf(expr: Expr): number {
  let id = spellings.get(expr);
  if (id !== undefined) return id;
  // Text alone will not do: EXECUTE makes different expressions from one.
  id = spellingIds.get(leavesOf(expr, [textOf(expr.span)]).join(SEPARATOR), () => ++lastSpelling);
  spellings.set(expr, id);
  return id;
}

/** A tree's values without its spans. */
function leavesOf(node: object, into: unknown[]): unknown[] {
  into.push('(');
  for (const key in node) {
    const value = (node as Record<string, unknown>)[key];
    if (typeof value !== 'object' || value === null) into.push(value);
    else if (key !== 'span') leavesOf(value, into);
  }
  into.push(')');
  return into;
}
