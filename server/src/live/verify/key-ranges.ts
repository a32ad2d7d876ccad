// For a table whose key sorts alike on both sides: checksums of the same range of keys are compared.
import { quoteLiteral, quoteName } from '../../postgres/quote';
import type { Side } from '../../postgres/sides';
import { allOf, type Comparison, type RowIdentity, textArray } from './comparison';
import { Pace } from './pace';
import { type Checksum, checksumSql, type Scan } from './scan';
import { inParallel, onBothSides } from './servers';

type Key = readonly string[];

/** The keys above `after` and up to `through`. An undefined end is open. */
interface KeyRange {
  readonly after: Key | undefined;
  readonly through: Key | undefined;
  /** How many rows it had on the side that it was cut from. */
  readonly size: number;
}

const [FIRST_ROWS, MOST_ROWS] = [1_000, 100_000];
/** A range that differs is cut up until it has no more rows than this, and is then listed. */
const MOST_LISTED = 4_000;

export async function scanKeyRanges(scan: Scan): Promise<void> {
  const pace = new Pace(FIRST_ROWS, MOST_ROWS);
  const ranges = cut(scan, 'publisher', { after: undefined, through: undefined }, () => pace.size);
  await inParallel(ranges, scan.servers.jobs, async (range) => {
    await narrow(scan, range, await pace.time(range.size, () => checksums(scan, range)));
  });
}

async function* cut(
  { comparison, servers }: Scan,
  side: Side,
  { after, through }: Omit<KeyRange, 'size'>,
  sizeOfNext: () => number,
): AsyncGenerator<KeyRange> {
  const { from, keyTexts } = comparison[side];
  const columns = comparison.key.map(quoteName).join(', ');
  for (;;) {
    const size = sizeOfNext();
    const [last] = await servers.query<{ key: Key }>(
      side,
      `SELECT ${textArray(keyTexts)} AS key FROM (
         SELECT ${columns} FROM ${from} WHERE ${isWithin(comparison, after, through)}
         ORDER BY ${columns} OFFSET ${size - 1} LIMIT 1) AS last`,
    );
    yield { after, through: last?.key ?? through, size };
    if (!last) return;
    after = last.key;
  }
}

/** The other side may have any number of rows in the range, so the query stops at this many. */
const limitOf = ({ size }: KeyRange): number => 2 * size + MOST_LISTED;

function checksums({ comparison, servers }: Scan, range: KeyRange): Promise<Record<Side, Checksum>> {
  const within = isWithin(comparison, range.after, range.through);
  return onBothSides((side) => {
    const table = comparison[side];
    const hashes = `SELECT ${table.rowHash} ${table.rowsWhere(within)} LIMIT ${limitOf(range)}`;
    return servers.queryRow<Checksum>(side, checksumSql(hashes));
  });
}

async function narrow(scan: Scan, range: KeyRange, { publisher, subscriber }: Record<Side, Checksum>): Promise<void> {
  const most = Math.max(publisher.count, subscriber.count);
  const isEqual = publisher.sum === subscriber.sum && publisher.count === subscriber.count && most < limitOf(range);
  if (isEqual || most <= MOST_LISTED) {
    await scan.onSuspects(isEqual ? [] : await unmatchedRows(scan, range));
    scan.onRows(publisher.count);
    return;
  }
  const fuller = most === publisher.count ? 'publisher' : 'subscriber';
  for await (const part of cut(scan, fuller, range, () => MOST_LISTED / 2)) {
    await narrow(scan, part, await checksums(scan, part));
  }
}

async function unmatchedRows({ comparison, servers }: Scan, { after, through }: KeyRange): Promise<RowIdentity[]> {
  const { publisher, subscriber } = await onBothSides((side) => {
    const table = comparison[side];
    const rows = table.rowsWhere(isWithin(comparison, after, through));
    return servers.query<RowIdentity & { hash: string }>(
      side,
      `SELECT ${table.id} AS id, ${table.rowHash} AS hash, ${textArray(table.keyTexts)} AS key ${rows}`,
    );
  });
  const unmatched = new Map(publisher.map((row) => [row.id, row]));
  for (const row of subscriber) {
    if (unmatched.get(row.id)?.hash === row.hash) unmatched.delete(row.id);
    else unmatched.set(row.id, row);
  }
  return [...unmatched.values()];
}

/** An index scan ends only by the first column of a row comparison, so columns that both ends share become equalities. */
function isWithin({ key, sortedKeyTypes = [] }: Comparison, after: Key | undefined, through: Key | undefined): string {
  const compare = (operator: string, values: Key, start: number, end?: number): string => {
    const literals = sortedKeyTypes.map((type, at) => `${quoteLiteral(values[at] ?? '')}::${type}`);
    return `(${key.slice(start, end).map(quoteName).join(', ')}) ${operator} (${literals.slice(start, end).join(', ')})`;
  };
  const shared = key.findIndex((_, at) => at === key.length - 1 || !after || after[at] !== through?.[at]);
  return allOf([
    ...(after && shared > 0 ? [compare('=', after, 0, shared)] : []),
    ...(after ? [compare('>', after, shared)] : []),
    ...(through ? [compare('<=', through, shared)] : []),
  ]);
}
