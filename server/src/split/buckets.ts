import { type Catalog, columnList, displayName } from '../catalog/model/catalog';
import { leavesOf } from '../catalog/model/membership';
import type { Column, Table } from '../catalog/model/objects';
import { effectiveIdentity, keyColumnsOf, primaryKeyOf } from '../catalog/model/write-check';
import { quoteName } from '../postgres/quote';
import { isBuiltin, typeSql } from '../replication/column-types';
import { enforcedKeysOf, isKeyIndex } from '../replication/keys';
import { refuse, refuseUnseen } from './refusal';

/** By type. Each is immutable on 15 and later, returns a 32-bit integer and never raises. */
const HASHES = new Map(
  Object.entries({
    int2: 'hashint2',
    int4: 'hashint4',
    int8: 'hashint8',
    uuid: 'uuid_hash',
    text: 'hashtext',
    varchar: 'hashtext',
    bpchar: 'hashbpchar',
    numeric: 'hash_numeric',
    timestamp: 'timestamp_hash',
    inet: 'hashinet',
  }),
);

/** Before 18, SQL can reach the hash functions of these types only through an array's. */
const HASHED_IN_ARRAY = new Set(['date', 'timestamptz', 'bytea']);

export interface SplitKey {
  readonly columns: readonly Column[];
  /** They are only a part of the table's key, so that many rows may share a bucket. */
  readonly isPartial: boolean;
}

/**
 * The columns to hash: never NULL, in every old row, and in each of `target`'s unique keys, since only rows that
 * share a subscription are applied in order.
 */
export function chooseKey(table: Table, publisher: Catalog, target: Table | undefined): SplitKey {
  const name = displayName(table);
  const key = defaultSplitColumns(table);
  // A filter may not mention a column whose collation is the user's own.
  let columns = key.filter((column) => hashOf(column) && !publisher.collations.get(column.collation ?? ''));
  if (columns.length === 0) {
    const types = key.map(
      (column) => `${quoteName(column.name)} (${column.type ? typeSql(column.type) : 'unknown type'})`,
    );
    refuse(
      `The key of ${name} has no column that Replint can hash in a row filter: ${types.join(', ')}. Give it a key of a built-in type first.`,
    );
  }
  for (const leaf of leavesOf(table)) {
    const identity = effectiveIdentity(leaf);
    if (identity.kind !== 'full') columns = within(columns, identity.kind === 'key' ? identity.columns : []);
    if (columns.length === 0) {
      refuse(
        `The replica identity of the partition ${displayName(leaf)} lacks the key of ${name}. Give it that identity first.`,
      );
    }
  }
  for (const index of target ? enforcedKeysOf(target) : []) {
    const shared = within(columns, keyColumnsOf(index));
    if (shared.length === 0) {
      const what = index.unique ? 'a second unique key' : 'an exclusion constraint';
      refuse(
        `${name} has ${what}, ${quoteName(index.name)}, that does not include (${columnList(columns)}). ` +
          'Independent subscriptions could apply two uses of one value out of order and stall. Drop it on the subscriber first.',
      );
    }
    columns = shared;
  }
  return { columns, isPartial: columns.length < key.length };
}

function defaultSplitColumns(table: Table): readonly Column[] {
  const name = displayName(table);
  const identity = effectiveIdentity(table);
  if (identity.kind === 'key') return identity.columns;
  if (identity.kind === 'unknown')
    refuseUnseen(`The files do not show the key of ${name}.`, 'Add the file that creates it');
  if (identity.kind === 'none') {
    refuse(
      `${name} has no replica identity, and a split may filter only on identity columns. Give it a primary key first.`,
    );
  }
  const index = primaryKeyOf(table) ?? table.indexes.find(isKeyIndex);
  if (!index) {
    refuse(
      `${name} has REPLICA IDENTITY FULL and no key, so nothing keeps a row with one subscription. Give it a primary key first.`,
    );
  }
  return keyColumnsOf(index);
}

/** Partitions and subscribers match columns by name. */
function within(columns: readonly Column[], others: readonly Column[]): Column[] {
  return columns.filter(({ name }) => others.some((other) => other.name === name));
}

function builtinTypeOf({ type }: Column): string {
  return type && isBuiltin(type) && !type.isArray ? type.name : '';
}

export function hashFunctionOf(column: Column): string | undefined {
  return HASHES.get(builtinTypeOf(column));
}

function hashOf(column: Column): string | undefined {
  const name = quoteName(column.name);
  if (HASHED_IN_ARRAY.has(builtinTypeOf(column))) return `hash_array(ARRAY[${name}])`;
  const hash = hashFunctionOf(column);
  return hash && `${hash}(${name})`;
}

/** A number from 0 to `ways - 1` for every row, each as likely as the others. Nothing in it can overflow. */
export function bucketOf(columns: readonly Column[], ways: number, filter: string | undefined): string {
  // Without the shifts, columns with equal values would cancel out.
  const terms = columns.flatMap((column) => hashOf(column) ?? []).map((hash, at) => (at ? `(${hash} >> ${at})` : hash));
  const whole = terms.length > 1 ? `(${terms.join(' # ')})` : terms.join('');
  // A filter that samples by the same hash has fixed its low bits, and would leave most buckets empty.
  const hash = filter?.toLowerCase().includes('hash') ? `(${whole} >> 16)` : whole;
  return Number.isInteger(Math.log2(ways)) ? `(${hash} & ${ways - 1})` : `abs(${hash} % ${ways})`;
}
