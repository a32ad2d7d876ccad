import { leavesOf } from '../catalog/model/membership';
import type { Column, Index, Table } from '../catalog/model/objects';
import { effectiveIdentity } from '../catalog/model/write-check';

/** Whether a column is part of the replica identity; undefined where the files do not show that identity. */
export function isInIdentity(column: Column, table: Table): boolean | undefined {
  const identity = effectiveIdentity(table);
  if (identity.kind === 'unknown') return undefined;
  return identity.kind === 'full' || (identity.kind === 'key' && identity.columns.includes(column));
}

/** Whether the index tells every row from every other by plain columns. */
export function isKeyIndex({ unique, predicate, keys }: Index): boolean {
  return unique && !predicate && keys.every(({ column }) => column?.notNull);
}

/**
 * The keys on which the apply worker can fail, those of partitions too. A deferrable constraint is checked by a trigger,
 * which it does not fire.
 */
export function enforcedKeysOf(table: Table): Index[] {
  return [...new Set([table, ...leavesOf(table)])]
    .flatMap(({ indexes }) => indexes)
    .filter(
      ({ unique, constraint, deferrable, isOpaque }) =>
        (unique || constraint === 'exclusion') && !deferrable && !isOpaque,
    );
}
