import type { Column, Index, IndexKey, Table } from '../catalog/model/objects';
import { knowsKey } from '../catalog/model/tables';
import { effectiveIdentity, keyColumnsOf, primaryKeyOf } from '../catalog/model/write-check';
import { baseTypeOf } from './column-types';
import { type Receiver, sentTest } from './receivers';

/** How an apply worker finds the row for an UPDATE or DELETE. */
export type RowLookup =
  | { kind: 'unknown' }
  /** The apply worker finds a row by the subscriber's identity index or primary key. */
  | { kind: 'key'; index: Index }
  /** By another index, whose hits are compared with the old row column by column. */
  | { kind: 'index'; index: Index }
  /** By comparing every row, with the reason why each of the table's indexes is of no use. */
  | { kind: 'scan'; passedOver: readonly { index: Index; reason: string }[] }
  /** It cannot: the key has columns that the old row lacks, or there is neither a key nor a whole old row. */
  | { kind: 'mismatch'; key: Index | undefined; unsent: readonly Column[] };

const UNKNOWN: RowLookup = { kind: 'unknown' };

/** `leaf` is the target, or one of its partitions: each chooses for itself. */
export function findRowLookup(receiver: Receiver, leaf: Table = receiver.target): RowLookup {
  const sent = effectiveIdentity(receiver.table);
  const key = identityOrPrimaryKey(leaf);
  if (sent.kind === 'unknown' || key === 'unknown') return UNKNOWN;

  if (key) {
    const inIdentity = (name: string): boolean => sent.kind === 'key' && sent.columns.some((c) => c.name === name);
    const isInOldRow = sent.kind === 'full' ? sentTest(receiver) : inIdentity;
    const columns = keyColumnsOf(key);
    const unsent = columns.filter((column) => isInOldRow(column.name) === false);
    if (unsent.length > 0) return { kind: 'mismatch', key, unsent };
    return columns.every((column) => isInOldRow(column.name)) ? { kind: 'key', index: key } : UNKNOWN;
  }
  if (sent.kind !== 'full') return { kind: 'mismatch', key, unsent: [] };

  const isSent = sentTest(receiver);
  const passedOver: { index: Index; reason: string }[] = [];
  for (const index of leaf.indexes) {
    const use = judgeIndex(index, receiver.subscriber.version, isSent);
    if (use === 'usable') return { kind: 'index', index };
    if (use !== 'unknown') passedOver.push({ index, ...use });
  }
  return leaf.indexesKnown && passedOver.length === leaf.indexes.length ? { kind: 'scan', passedOver } : UNKNOWN;
}

/** The index that apply prefers, as in GetRelationIdentityOrPK: the primary key steps in whatever REPLICA IDENTITY says. */
export function identityOrPrimaryKey(table: Table): Index | undefined | 'unknown' {
  const identity = effectiveIdentity(table);
  if (identity.kind === 'key') return identity.index;
  if (identity.kind === 'unknown') return 'unknown';
  const primary = primaryKeyOf(table);
  if (primary && !primary.deferrable) return primary;
  return knowsKey(table) ? undefined : 'unknown';
}

/** The version from which a subscriber uses an index of this method that is not its key. */
export const USABLE_SINCE = new Map([
  ['btree', 16],
  ['hash', 17],
  ['gist', 18],
]);

/** Whether apply can use an index under REPLICA IDENTITY FULL, as IsIndexUsableForReplicaIdentityFull decides. */
function judgeIndex(
  index: Index,
  version: number,
  isSent: (column: string) => boolean | undefined,
): 'usable' | 'unknown' | { reason: string } {
  if (index.isOpaque) return 'unknown';
  const since = USABLE_SINCE.get(index.method);
  const leading = index.keys[0]?.column;
  if (since === undefined) return { reason: `a ${index.method} index is never used` };
  if (index.predicate) return { reason: 'it is partial' };
  if (!leading) return { reason: 'it starts with an expression' };
  const isLeadingSent = leading.generated ? false : isSent(leading.name);
  if (isLeadingSent === false) return { reason: 'its first column is not sent' };
  const equalities = index.method === 'gist' ? index.keys.map(hasGistEquality) : [];
  if (equalities.includes(false)) return { reason: 'a gist index is used only on ranges and inet_ops' };
  if (version < since) return { reason: `a ${index.method} index that is not the key is used only from ${since}` };
  return isLeadingSent && !equalities.includes(undefined) ? 'usable' : 'unknown';
}

function hasGistEquality({ column, operatorClass }: IndexKey): boolean | undefined {
  if (operatorClass !== undefined) return ['inet_ops', 'range_ops', 'multirange_ops'].includes(operatorClass);
  const type = baseTypeOf(column?.type);
  // A multirange comes with its range type, so the files never define one.
  return type && !type.isArray && (type.definition ? type.definition.form === 'range' : type.name.endsWith('range'));
}
