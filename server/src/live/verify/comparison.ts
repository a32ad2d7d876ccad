import { listOf } from '../../base/wording';
import { quoteLiteral, quoteName } from '../../postgres/quote';
import type { Side } from '../../postgres/sides';
import type { CarriedTable } from './carried';
import type { Servers } from './servers';
import type { ColumnShape, KeyShape, Shape } from './shapes';
import { Unverifiable } from './unverifiable';
import { combinedHash, comparedValue, type ComparedValue, convertingSide, textOf, valueHash } from './values';

/** How one table's rows are compared. */
export interface Comparison extends Readonly<Record<Side, TableSide>> {
  readonly table: CarriedTable;
  /** The subscriber's columns that the stream fills, in the publisher's order. */
  readonly columns: readonly ColumnShape[];
  /** The names of the columns that identify a row; empty for a table without a key. */
  readonly key: readonly string[];
  /** The types of literals for the key, where both sides have an index that sorts by it alike. */
  readonly sortedKeyTypes: readonly string[] | undefined;
}

/** SQL expressions over one side's table. */
export interface TableSide {
  readonly side: Side;
  readonly shape: Shape;
  readonly from: string;
  /** What follows SELECT's list, for the rows that should be on both sides and meet the conditions. */
  rowsWhere(...conditions: string[]): string;
  /** One for each compared column. */
  readonly texts: readonly string[];
  readonly hashes: readonly string[];
  readonly rowHash: string;
  /** The hash of the key, or without one of the row. */
  readonly id: string;
  readonly keyTexts: readonly string[];
}

/** One row, or without a key all rows of one content. */
export interface RowIdentity {
  readonly id: string;
  /** The key's values as text; empty until they have been read. */
  readonly key: readonly string[];
}

interface ColumnPair {
  readonly sent: ColumnShape;
  readonly received: ColumnShape;
  readonly value: ComparedValue;
}

export async function planComparison(
  table: CarriedTable,
  shapes: Record<Side, Shape | undefined>,
  servers: Servers,
): Promise<Comparison> {
  const { publisher, subscriber } = shapes;
  if (!publisher || !subscriber)
    throw new Unverifiable(`the ${publisher ? 'subscriber' : 'publisher'} has no such table`);
  const pairs = await pairColumns(table, publisher, subscriber, servers);
  const pairsOf = ({ columns }: KeyShape): ColumnPair[] =>
    columns.flatMap((name) => pairs.find(({ sent }) => sent.name === name) ?? []);
  const keys = publisher.keys.filter((key) => pairsOf(key).length === key.columns.length);
  const sortedKey = keys.find((key) => hasSortedIndexes(key, subscriber) && pairsOf(key).every(sortsAlike));
  // The stream finds a row by the replica identity, which comes first.
  const [key] = keys;
  const keyPairs = key ? pairsOf(sortedKey ?? key) : [];

  const sideOf = (side: Side, shape: Shape, filter: string | undefined): TableSide => {
    const hashesOf = (some: readonly ColumnPair[]): string[] =>
      some.map(({ value }, at) => valueHash(value[side], value.type, at, servers.needPortableHashes));
    const from = shape.isPartitioned ? table.label : `ONLY ${table.label}`;
    return {
      side,
      shape,
      from,
      rowsWhere: (...conditions) =>
        `FROM ${from} WHERE ${allOf([...conditions, ...(filter === undefined ? [] : [`(${filter})`])])}`,
      texts: pairs.map(({ value }) => textOf(value[side])),
      hashes: hashesOf(pairs),
      rowHash: combinedHash(hashesOf(pairs)),
      id: combinedHash(hashesOf(key ? keyPairs : pairs)),
      keyTexts: keyPairs.map(({ value }) => textOf(value[side])),
    };
  };
  return {
    table,
    columns: pairs.map(({ received }) => received),
    key: keyPairs.map(({ sent }) => sent.name),
    sortedKeyTypes: sortedKey && keyPairs.flatMap(({ value }) => value.literalType ?? []),
    publisher: sideOf('publisher', publisher, table.filter),
    subscriber: sideOf('subscriber', subscriber, undefined),
  };
}

async function pairColumns(table: CarriedTable, from: Shape, to: Shape, servers: Servers): Promise<ColumnPair[]> {
  const [pairs, lacking]: [ColumnPair[], string[]] = [[], []];
  for (const sent of from.columns.filter((column) => !column.isVirtual && table.sends(column))) {
    const received = to.columns.find(({ name }) => name === sent.name);
    const converter = received && convertingSide(sent, received);
    const zone = converter && (await servers.timeZoneOf(converter));
    if (received) pairs.push({ sent, received, value: comparedValue(sent, received, zone) });
    else lacking.push(quoteName(sent.name));
  }
  if (lacking.length > 0) throw new Unverifiable(`the subscriber's table lacks ${listOf(lacking)}`);
  return pairs;
}

function hasSortedIndexes({ columns, isSorted }: KeyShape, subscriber: Shape): boolean {
  return isSorted && subscriber.keys.some((own) => own.isSorted && own.columns.join('\0') === columns.join('\0'));
}

/** A wrong yes, as for two versions of one locale, costs only time: a row in the wrong range is looked up by its key. */
function sortsAlike({ sent, received, value }: ColumnPair): boolean {
  const orderOf = ({ collation }: ColumnShape): string | undefined =>
    collation
      ?.toLowerCase()
      .replace(/\.utf-?8$/, '')
      .replace(/^b .*|^c posix$/, 'c c');
  return value.literalType !== undefined && orderOf(sent) === orderOf(received);
}

export function allOf(conditions: readonly string[]): string {
  return conditions.length > 0 ? conditions.join(' AND ') : 'true';
}

export function textArray(texts: readonly string[]): string {
  return `ARRAY[${texts.join(', ')}]::text[]`;
}

/** The condition that a row is one of these. It can use an index only where the key is sorted. */
export function isAmong({ key, sortedKeyTypes }: Comparison, side: TableSide, rows: readonly RowIdentity[]): string {
  if (!sortedKeyTypes) return `${side.id} = ANY ('{${rows.map(({ id }) => id).join(',')}}'::bigint[])`;
  const values = rows.map((row) => `(${row.key.map(quoteLiteral).join(', ')})`).join(', ');
  const typed = sortedKeyTypes.map((type, at) => `column${at + 1}::${type}`).join(', ');
  return `(${key.map(quoteName).join(', ')}) IN (SELECT ${typed} FROM (VALUES ${values}) AS keys)`;
}
