// For a table without a key that sorts alike on both sides: each side is read in ranges of its own pages.
import type { Side } from '../../postgres/sides';
import type { TableSide } from './comparison';
import { Pace } from './pace';
import { type Checksum, checksumSql, type Scan } from './scan';
import { inParallel, onBothSides, type Servers } from './servers';

const [FIRST_PAGES, MOST_PAGES] = [16, 1_024];
const MOST_BUCKETS = 2 ** 22;
/** How many rows of suspect buckets are held at once. */
const MOST_HELD = 200_000;
const SIGNS = { publisher: 1, subscriber: -1 };

/** Compares the two multisets of rows. If they differ, a second pass finds the buckets that do, and a third the rows. */
export async function scanPageRanges(scan: Scan): Promise<void> {
  const { publisher, subscriber } = await onBothSides((side) => checksumOf(scan, side));
  if (publisher.sum === subscriber.sum && publisher.count === subscriber.count) return;

  const buckets = Math.min(MOST_BUCKETS, 2 ** Math.ceil(Math.log2(1 + publisher.count + subscriber.count)));
  const [balances, counts] = [new Int32Array(buckets), new Uint32Array(buckets)];
  await readHashes(scan, undefined, (id, hash, sign) => {
    const bucket = Number(id & BigInt(buckets - 1));
    balances[bucket] = (balances[bucket] ?? 0) + sign * hash;
    counts[bucket] = (counts[bucket] ?? 0) + 1;
  });

  for (const suspectBuckets of batchesOf(balances, counts)) {
    const byId = new Map<bigint, number>();
    const isSuspect = (id: string): string =>
      `${id} & ${buckets - 1} = ANY ('{${suspectBuckets.join(',')}}'::bigint[])`;
    await readHashes(scan, isSuspect, (id, hash, sign) => byId.set(id, ((byId.get(id) ?? 0) + sign * hash) | 0));
    await scan.onSuspects([...byId].flatMap(([id, balance]) => (balance === 0 ? [] : [{ id: String(id), key: [] }])));
  }
}

/** Calls `read` for each range of the table's pages. A partitioned table has a page of each number in each partition. */
export async function readPages(
  servers: Servers,
  { side, shape }: TableSide,
  read: (isOnPages: string) => Promise<void>,
): Promise<void> {
  const { pages } = await servers.queryRow<{ pages: number }>(
    side,
    `SELECT coalesce(max(pg_relation_size(holder)), 0)::float8 / current_setting('block_size')::int AS pages
     FROM unnest('{${shape.holders.join(',')}}'::oid[]) AS holder`,
  );
  const pace = new Pace(FIRST_PAGES, MOST_PAGES);
  await inParallel(pageRanges(pages, pace), servers.jobs, ({ condition, size }) =>
    pace.time(size, () => read(condition)),
  );
}

/** The last range is open, as the table may grow. */
function* pageRanges(pages: number, pace: Pace): Generator<{ condition: string; size: number }> {
  for (let start = 0, isLast = false; !isLast;) {
    const { size } = pace;
    isLast = start + size >= pages;
    yield { condition: `ctid >= '(${start},0)'${isLast ? '' : ` AND ctid < '(${start + size},0)'`}`, size };
    start += size;
  }
}

async function checksumOf({ comparison, servers, onRows }: Scan, side: Side): Promise<{ count: number; sum: bigint }> {
  const table = comparison[side];
  const total = { count: 0, sum: 0n };
  await readPages(servers, table, async (isOnPages) => {
    const hashes = `SELECT ${table.rowHash} ${table.rowsWhere(isOnPages)}`;
    const { count, sum } = await servers.queryRow<Checksum>(side, checksumSql(hashes));
    total.count += count;
    total.sum += BigInt(sum);
    if (side === 'publisher') onRows(count);
  });
  return total;
}

/** Calls `onRow` for the rows of both sides. Its `hash` is the upper half of the row's, and is never 0. */
async function readHashes(
  { comparison, servers }: Scan,
  conditionOn: ((id: string) => string) | undefined,
  onRow: (id: bigint, hash: number, sign: number) => void,
): Promise<void> {
  await onBothSides((side) => {
    const table = comparison[side];
    return readPages(servers, table, async (isOnPages) => {
      const { bytes } = await servers.queryRow<{ bytes: Buffer }>(
        side,
        `SELECT coalesce(string_agg(int8send(${table.id}) || int8send(${table.rowHash}), ''), '') AS bytes
         ${table.rowsWhere(isOnPages, ...(conditionOn ? [conditionOn(table.id)] : []))}`,
      );
      for (let at = 0; at < bytes.length; at += 16) {
        onRow(bytes.readBigInt64BE(at), bytes.readInt32BE(at + 8) | 1, SIGNS[side]);
      }
    });
  });
}

function* batchesOf(balances: Int32Array, counts: Uint32Array): Generator<number[]> {
  let [batch, held]: [number[], number] = [[], 0];
  for (let bucket = 0; bucket < balances.length; bucket++) {
    if (balances[bucket] === 0) continue;
    batch.push(bucket);
    held += counts[bucket] ?? 0;
    if (held < MOST_HELD) continue;
    yield batch;
    [batch, held] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
