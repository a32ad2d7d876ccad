/** One empty list for all: an object literal with a `[]` in it is slow to make, and each `[]` takes room. */
export const NONE: readonly never[] = [];

export function appendTo<Key, Item>(groups: Map<Key, Item[]>, key: Key, item: Item): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

/** For a list that stays in memory: once an array has grown, V8 keeps room for 16 more items. */
export function trimmed<Item>(items: Item[]): Item[] {
  return items.length > 0 ? items.slice() : items;
}

/** A longer copy, with no room to spare. */
export function appended<Item>(items: readonly Item[], item: Item): Item[] {
  return items.length === 0 ? [item] : items.toSpliced(items.length, 0, item);
}

/** In the order in which each key first occurs. `Map.groupBy` needs Node 21. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>();
  for (const item of items) appendTo(groups, keyOf(item), item);
  return groups;
}
