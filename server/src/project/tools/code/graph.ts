import { appendTo } from '../../../base/collections';

/**
 * Orders items so that each follows its parents, and otherwise as given. One with a parent that is not among them
 * waits until nothing else can run, since that parent may be a file that is being typed. A cycle goes last.
 */
export function parentsFirst<Item>(
  items: readonly Item[],
  parentsOf: (item: Item) => readonly (Item | undefined)[],
): Item[] {
  const waiting = new Map<Item, number>();
  const children = new Map<Item, Item[]>();
  const orphans = new Set<Item>();
  for (const item of items) {
    const parents = new Set(parentsOf(item));
    if (parents.delete(undefined)) orphans.add(item);
    waiting.set(item, parents.size);
    for (const parent of parents) appendTo(children, parent as Item, item);
  }
  const ordered = new Set<Item>();
  const release = (item: Item): void => {
    const stack = [item];
    for (let next; (next = stack.pop()) !== undefined;) {
      ordered.add(next);
      for (const child of (children.get(next) ?? []).toReversed()) {
        waiting.set(child, (waiting.get(child) ?? 1) - 1);
        if (waiting.get(child) === 0 && !ordered.has(child)) stack.push(child);
      }
    }
  };
  const isReady = (item: Item): boolean => waiting.get(item) === 0 && !ordered.has(item);
  for (const item of items) if (isReady(item) && !orphans.has(item)) release(item);
  for (const item of items) if (isReady(item)) release(item);
  for (const item of items) if (!ordered.has(item)) release(item);
  return [...ordered];
}
