/** Records every change to a catalog, so that a rollback, or an edit to a late file, can undo just those. */
export class Journal {
  // Triples of target, key and former value, flat to spare an object for each change.
  readonly #entries: unknown[] = [];

  get mark(): number {
    return this.#entries.length;
  }

  set<Target extends object, Key extends keyof Target>(target: Target, key: Key, value: Target[Key]): void {
    if (target[key] === value) return;
    this.#entries.push(target, key, target[key]);
    target[key] = value;
  }

  /** Puts a longer copy in the list's place, so that whoever is walking the list does not meet the item. */
  append<Item, Key extends string>(target: NoInfer<Record<Key, readonly Item[]>>, key: Key, item: Item): void {
    this.set(target, key, target[key].concat([item]));
  }

  push<Item>(list: readonly Item[], item: Item): void {
    this.#entries.push(list, 'length', list.length);
    (list as Item[]).push(item);
  }

  /** Enters a value, or with undefined removes it and remembers that it was removed. */
  put<Key, Value>(registry: Registry<Key, Value>, key: Key, value: Value | undefined): void {
    this.#enter(registry.slots, key, value ?? REMOVED);
    if (value === undefined) this.push((registry.removals ??= []), key);
  }

  /** Removes a value and leaves open whether the key exists. */
  forget<Key, Value>(registry: Registry<Key, Value>, key: Key): void {
    if (registry.slots.has(key)) this.#enter(registry.slots, key, FORGOTTEN);
  }

  /** Leaves open whether the removed keys that pass a test exist after all. */
  forgetRemovals<Key, Value>(registry: Registry<Key, Value>, mayExist: (key: Key) => boolean): void {
    const { removals = [] } = registry;
    const removed = removals.filter((key) => registry.wasRemoved(key));
    for (const key of removed) if (mayExist(key)) this.#enter(registry.slots, key, FORGOTTEN);
    const left = removed.filter((key) => registry.wasRemoved(key));
    if (left.length < removals.length) this.set(registry, 'removals', left);
  }

  undoTo(mark: number): void {
    const entries = this.#entries;
    for (let at = entries.length - 3; at >= mark; at -= 3) {
      const target = entries[at];
      const key = entries[at + 1];
      const former = entries[at + 2];
      if (!(target instanceof Map)) (target as Record<PropertyKey, unknown>)[key as PropertyKey] = former;
      else if (former === undefined) target.delete(key);
      else target.set(key, former);
    }
    entries.length = mark;
  }

  /**
   * Shows the catalog without the changes between two marks, until `show` is called with the same marks. Ranges are
   * shown in the reverse of the order in which they were hidden. A list that was pushed to keeps its items.
   */
  hide(from: number, to: number): void {
    for (let at = to - 3; at >= from; at -= 3) this.#exchange(at);
  }

  show(from: number, to: number): void {
    for (let at = from; at < to; at += 3) this.#exchange(at);
  }

  /** Exchanges an entry's value with that of its target. */
  #exchange(at: number): void {
    const [target, key, other] = this.#entries.slice(at, at + 3);
    if (target instanceof Map) {
      this.#entries[at + 2] = target.get(key);
      if (other === undefined) target.delete(key);
      else target.set(key, other);
    } else if (!Array.isArray(target)) {
      const fields = target as Record<PropertyKey, unknown>;
      this.#entries[at + 2] = fields[key as PropertyKey];
      fields[key as PropertyKey] = other;
    }
  }

  #enter<Key, Value>(slots: Map<Key, Value>, key: Key, value: Value): void {
    this.#entries.push(slots, key, slots.get(key));
    slots.set(key, value);
  }
}

const REMOVED = Symbol('removed');
const FORGOTTEN = Symbol('forgotten');

/** A map that changes through a journal. Removed keys keep their place, so an undo restores the order too. */
export class Registry<Key, Value> {
  // Each table has several, and most stay empty.
  #map: Map<Key, Value | typeof REMOVED | typeof FORGOTTEN> | undefined;

  /** The keys that may be marked as removed, so that finding those takes no walk over all. */
  removals: Key[] | undefined;

  get isUnused(): boolean {
    return !this.#map?.size;
  }

  /** The underlying map, which only the journal may change. */
  get slots(): Map<Key, Value | typeof REMOVED | typeof FORGOTTEN> {
    return (this.#map ??= new Map());
  }

  get(key: Key): Value | undefined {
    const value = this.#map?.get(key);
    return value === REMOVED || value === FORGOTTEN ? undefined : value;
  }

  /** Whether the files took this key away, so that it is known to be absent. */
  wasRemoved(key: Key): boolean {
    return this.#map?.get(key) === REMOVED;
  }

  values(): Value[] {
    const values = [...(this.#map?.values() ?? [])];
    return values.filter((value): value is Value => value !== REMOVED && value !== FORGOTTEN);
  }
}
