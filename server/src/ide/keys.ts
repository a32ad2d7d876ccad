import type { Column, Index, Table } from '../catalog/model';
import { effectiveIdentity } from '../catalog/write-check';

/** Undefined where the files do not show the table's identity. */
export function isInIdentity(column: Column, table: Table): boolean | undefined {
  const identity = effectiveIdentity(table);
  if (identity.kind === 'unknown') return undefined;
  return identity.kind === 'full' || (identity.kind === 'key' && identity.columns.includes(column));
}

/** Whether the index tells every row from every other by plain columns. */
export function isKeyIndex({ unique, predicate, keys }: Index): boolean {
  return unique && !predicate && keys.every(({ column }) => column?.notNull);
}
