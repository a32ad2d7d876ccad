import type { Comparison, RowIdentity } from './comparison';
import type { Servers } from './servers';

/** One table's search for rows that may differ. Lag and writes in between make suspects too, so it proves only equality. */
export interface Scan {
  readonly comparison: Comparison;
  readonly servers: Servers;
  /** Takes how many more of the publisher's rows have been read. */
  readonly onRows: (count: number) => void;
  readonly onSuspects: (suspects: readonly RowIdentity[]) => Promise<void>;
}

export interface Checksum {
  readonly count: number;
  readonly sum: string;
}

/** `hashes` is a query of one column. */
export function checksumSql(hashes: string): string {
  return `SELECT count(*)::float8 AS count, coalesce(sum(hash), 0) AS sum FROM (${hashes}) AS hashes (hash)`;
}
