import type { Side } from '../../postgres/sides';
import { type Comparison, isAmong, type RowIdentity, textArray } from './comparison';
import { readPages } from './page-ranges';
import type { Servers } from './servers';
import { ABSENT, type Sighting, verdictOn } from './sightings';

export interface DifferingRow extends RowIdentity {
  /** How many more such rows the subscriber has. Where that is 0, the columns at these places differ. */
  readonly surplus: number;
  readonly columns: readonly number[];
}

interface Suspect extends Record<Side, Sighting[]> {
  readonly id: string;
  key: readonly string[];
}

/** Reads the suspects again and again, with `catchUp` in between, and gives those that lag does not explain. */
export async function recheck(
  comparison: Comparison,
  servers: Servers,
  rows: readonly RowIdentity[],
  catchUp: (undecided: number) => Promise<void>,
): Promise<DifferingRow[]> {
  const differing: DifferingRow[] = [];
  let suspects = rows.map(({ id, key }): Suspect => ({ id, key, publisher: [], subscriber: [] }));
  for (;;) {
    await observe(comparison, servers, 'subscriber', suspects);
    await observe(comparison, servers, 'publisher', suspects);
    suspects = suspects.filter((suspect) => {
      const verdict = verdictOn(suspect);
      if (typeof verdict === 'object') differing.push({ id: suspect.id, key: suspect.key, ...verdict });
      return verdict === 'undecided';
    });
    if (suspects.length === 0) return differing;
    await catchUp(suspects.length);
  }
}

async function observe(comparison: Comparison, servers: Servers, side: Side, suspects: Suspect[]): Promise<void> {
  const { hashes, keyTexts } = comparison[side];
  const found = new Map<string, Sighting & RowIdentity>();
  const outputs = `count(*)::float8 AS count, min(${textArray(keyTexts)}) AS key,
    bit_xor(hashtextextended(xmin::text || ctid::text, 0)) AS version, min(ARRAY[${hashes.join(', ')}]::bigint[]) AS hashes`;
  for (const row of await lookUp<Sighting & RowIdentity>(comparison, servers, side, suspects, outputs)) {
    const { count, version } = found.get(row.id) ?? { count: 0, version: '0' };
    // Rows of one content may lie in several ranges of pages, which come in any order.
    found.set(row.id, { ...row, count: count + row.count, version: String(BigInt(version) ^ BigInt(row.version)) });
  }
  for (const suspect of suspects) {
    const row = found.get(suspect.id);
    suspect[side].push(row ?? ABSENT);
    if (row) suspect.key = row.key;
  }
}

/** Gives `id` and the aggregates in `outputs` for each of the rows that this side has, once for each range of pages. */
export async function lookUp<Row>(
  comparison: Comparison,
  servers: Servers,
  side: Side,
  rows: readonly RowIdentity[],
  outputs: string,
): Promise<Row[]> {
  const table = comparison[side];
  const isWanted = isAmong(comparison, table, rows);
  const sqlFor = (...conditions: string[]): string =>
    `SELECT ${table.id} AS id, ${outputs} ${table.rowsWhere(...conditions, isWanted)} GROUP BY 1`;
  if (comparison.sortedKeyTypes) return servers.query<Row>(side, sqlFor());
  const found: Row[][] = [];
  await readPages(servers, table, async (isOnPages) => {
    found.push(await servers.query<Row>(side, sqlFor(isOnPages)));
  });
  return found.flat();
}
