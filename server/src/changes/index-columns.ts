import type { Column, ColumnType, Table } from '../catalog/model/objects';
import { keyColumnsOf } from '../catalog/model/write-check';
import { baseTypeOf, isBuiltin } from '../replication/column-types';
import { type Receiver, sentTest } from '../replication/receivers';
import { isIndexable, likelyKeyOf, uniqueKeysOf } from './table-change';

const MOST_COLUMNS = 3;
/** A btree refuses an entry of more than 2,704 bytes, its header and padding included. */
const MOST_BYTES = 2_600;
const MOST_BYTES_A_CHARACTER = 4;
/** No value of these types takes more than 64 bytes. */
const SHORT_TYPES = new Set(
  `bool int2 int4 int8 float4 float8 money oid uuid date time timetz timestamp timestamptz interval inet cidr macaddr
  macaddr8 pg_lsn name int4range int8range daterange tsrange tstzrange`.split(/\s+/),
);

/** An upper bound on the size of a value; undefined for a type that sets none. */
export function mostBytesOf(declared: ColumnType | undefined): number | undefined {
  const type = baseTypeOf(declared);
  if (!type || type.isArray || (!isBuiltin(type) && type.definition?.form !== 'enum')) return undefined;
  if (type.definition ?? SHORT_TYPES.has(type.name)) return 64;
  const [length] = type.modifiers;
  const hasLength = length !== undefined && ['varchar', 'bpchar', 'numeric', 'bit', 'varbit'].includes(type.name);
  return hasLength ? length * MOST_BYTES_A_CHARACTER + 8 : undefined;
}

/**
 * Columns for an index by which a subscriber's table finds its rows, and that holds every value the publisher accepts.
 * The lookup uses every column of the index, so where none looks like a key, several narrow it down together.
 */
export function lookupColumns(leaf: Table, receiver: Receiver): Column[] {
  const isSent = sentTest(receiver);
  const usable = leaf.columns.filter((each) => isIndexable(each) && isSent(each.name));
  const own = (columns: readonly Column[]): Column[] =>
    columns.flatMap(({ name }) => usable.filter((each) => each.name === name));
  // What fits the publisher's own index fits this one.
  const key = uniqueKeysOf(receiver.table)
    .map((index) => own(keyColumnsOf(index)))
    .find((columns) => columns.length > 0);
  if (key) return key;

  const likelyKey = likelyKeyOf(receiver.table);
  const varied = usable.filter(({ type }) => !isCoarse(baseTypeOf(type)));
  const telling = varied.filter(
    ({ name, type, notNull }) => notNull === true || name.endsWith('_id') || /^(uuid|timestamp)/.test(type?.name ?? ''),
  );
  const choices = [thatFit(own(likelyKey ? [likelyKey] : [])), thatFit(telling), thatFit(varied).slice(0, 1)];
  return choices.find((columns) => columns.length > 0) ?? [];
}

function thatFit(columns: readonly Column[]): Column[] {
  const fitting: Column[] = [];
  let room = MOST_BYTES;
  for (const column of columns) {
    const bytes = mostBytesOf(column.type) ?? Infinity;
    if (bytes > room || fitting.length === MOST_COLUMNS) continue;
    fitting.push(column);
    room -= bytes;
  }
  return fitting;
}

/** An index gains little from a type of few values. */
function isCoarse(type: ColumnType | undefined): boolean {
  return type?.name === 'bool' || type?.definition !== undefined;
}
