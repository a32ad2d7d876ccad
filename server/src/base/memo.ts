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

const MAX_SHARED = 10_000;

/** Projects repeat a filter or option on many tables, and what holds no place in the text is worked out once. */
export class SharedResults<Result> {
  readonly #results = new Map<string, Result>();

  constructor(private readonly isShareable: (result: Result) => boolean) {}

  get(key: string, compute: () => Result): Result {
    const known = this.#results.get(key);
    if (known !== undefined) return known;
    const result = compute();
    if (this.#results.size >= MAX_SHARED) this.#results.clear();
    if (this.isShareable(result)) this.#results.set(key, result);
    return result;
  }
}
