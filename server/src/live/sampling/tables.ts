import type { TableName } from '../../diagnosis/diagnosis';
import type { TableActivity } from '../../diagnosis/samples';
import { quoteLiteral } from '../../postgres/quote';
import { USABLE_SINCE } from '../../replication/row-lookup';
import type { Evidence } from '../evidence';
import { tableName } from './sql';

const TABLES_KEPT = 5;
/** With more tables than this, whole seconds pass between reads, so that the cost stays level. */
const TABLES_A_SECOND = 250;
/** Only these counters tell a scan from other work, so the window of a busy worker must hold some, whatever the cost. */
const MOST_SKIPS_WHILE_BUSY = 2;

interface TableRow extends Pick<TableActivity, 'isIndexed' | 'hasFullIdentity' | 'lock'> {
  readonly subscription: number;
  readonly oid: number;
  readonly schema: string;
  readonly name: string;
  readonly partitionOf: TableName | null;
  readonly seqScans: number;
  readonly rowsScanned: number;
  readonly inserts: number;
  readonly updates: number;
  readonly deletes: number;
  readonly liveRows: number;
  readonly estimatedRows: number;
}

function usableIndex(version: number): string {
  const identity = `i.indisreplident OR (i.indisprimary AND i.indimmediate)`;
  const methods = [...USABLE_SINCE].filter(([, since]) => version >= since).map(([method]) => quoteLiteral(method));
  if (methods.length === 0) return identity;
  return `${identity} OR (i.indpred IS NULL AND i.indkey[0] <> 0 AND (
    SELECT amname FROM pg_class ic JOIN pg_am am ON am.oid = ic.relam WHERE ic.oid = i.indexrelid
  ) IN (${methods.join(', ')}))`;
}

// Partitions are found through pg_inherits because pg_partition_tree() would lock them. pg_locks briefly stops the
// lock manager, so it is read only while a worker is inside a transaction.
function tablesSql(version: number): string {
  return `WITH RECURSIVE subscribed AS (
      SELECT srsubid, srrelid AS root, srrelid AS relid FROM pg_subscription_rel
      UNION SELECT s.srsubid, s.root, h.inhrelid FROM subscribed s JOIN pg_inherits h ON h.inhparent = s.relid
    ), workers AS MATERIALIZED (
      SELECT w.subid, w.pid FROM pg_stat_get_subscription(NULL) w JOIN pg_stat_get_activity(NULL) a USING (pid)
      WHERE w.relid IS NULL AND a.wait_event_type IS DISTINCT FROM 'Activity' AND a.backend_type IS NOT NULL
    ), locks AS (
      SELECT w.subid, l.relation, bool_or(NOT l.granted OR l.locktype = 'tuple') AS is_awaited
      FROM (SELECT * FROM pg_locks WHERE EXISTS (SELECT FROM workers)) l JOIN workers w USING (pid) GROUP BY 1, 2
    )
    SELECT s.srsubid AS subscription, c.oid, n.nspname AS schema, c.relname AS name,
      CASE WHEN s.root <> c.oid THEN ${tableName('s.root')} END AS "partitionOf",
      pg_stat_get_numscans(c.oid)::float8 AS "seqScans",
      pg_stat_get_tuples_returned(c.oid)::float8 AS "rowsScanned",
      pg_stat_get_tuples_inserted(c.oid)::float8 AS inserts,
      pg_stat_get_tuples_updated(c.oid)::float8 AS updates,
      pg_stat_get_tuples_deleted(c.oid)::float8 AS deletes,
      pg_stat_get_live_tuples(c.oid)::float8 AS "liveRows",
      c.reltuples AS "estimatedRows",
      c.relreplident = 'f' AS "hasFullIdentity",
      EXISTS (SELECT FROM pg_index i WHERE i.indrelid = c.oid AND i.indisvalid AND (${usableIndex(version)})) AS "isIndexed",
      CASE l.is_awaited WHEN true THEN 'awaited' WHEN false THEN 'held' END AS lock
    FROM subscribed s
    JOIN pg_class c ON c.oid = s.relid AND c.relkind = 'r'
    JOIN pg_namespace n ON n.oid = c.relnamespace
    LEFT JOIN locks l ON l.subid = s.srsubid AND l.relation = c.oid`;
}

/** Turns the counters of all subscribed tables into what happened on the busiest few since the last read. */
export class TableWatch {
  #previous = new Map<number, TableRow>();
  #skipped = 0;

  constructor(private readonly evidence: Evidence) {}

  /** The activity on each subscription's tables, by the subscription's oid. */
  async read(isApplyBusy: boolean): Promise<Map<number, TableActivity[]>> {
    const active = new Map<number, TableActivity[]>();
    const skips = Math.floor(this.#previous.size / TABLES_A_SECOND);
    if (this.#skipped++ < (isApplyBusy ? Math.min(skips, MOST_SKIPS_WHILE_BUSY) : skips)) return active;
    this.#skipped = 0;
    const rows =
      (await this.evidence.rows<TableRow>("tables' counters", tablesSql(this.evidence.session.version))) ?? [];
    for (const row of rows) {
      const activity = activityOf(row, this.#previous.get(row.oid) ?? row);
      if (weightOf(activity) === 0) continue;
      const kept = [...(active.get(row.subscription) ?? []), activity].sort((a, b) => weightOf(b) - weightOf(a));
      active.set(row.subscription, kept.slice(0, TABLES_KEPT));
    }
    this.#previous = new Map(rows.map((row) => [row.oid, row]));
    return active;
  }
}

function activityOf(row: TableRow, before: TableRow): TableActivity {
  // A counter that fell was reset.
  const growth = (counter: 'seqScans' | 'rowsScanned' | 'inserts' | 'updates' | 'deletes'): number =>
    Math.max(0, row[counter] - before[counter]);
  return {
    table: { schema: row.schema, name: row.name },
    partitionOf: row.partitionOf ?? undefined,
    seqScans: growth('seqScans'),
    rowsScanned: growth('rowsScanned'),
    inserts: growth('inserts'),
    updatesAndDeletes: growth('updates') + growth('deletes'),
    failedInserts: row.liveRows === before.liveRows && growth('deletes') === 0 ? growth('inserts') : 0,
    rows: Math.max(row.liveRows, Math.round(row.estimatedRows)),
    isIndexed: row.isIndexed,
    hasFullIdentity: row.hasFullIdentity,
    lock: row.lock,
  };
}

/** Roughly the apply worker's effort. A table that was only read is none of its business. */
function weightOf({ inserts, updatesAndDeletes, rowsScanned, lock, isIndexed, rows }: TableActivity): number {
  if (lock === 'awaited') return Number.MAX_SAFE_INTEGER;
  const scanning = (updatesAndDeletes > 0 ? rowsScanned : 0) + (lock && !isIndexed ? rows : 0);
  return inserts + updatesAndDeletes + scanning / 100 + (lock ? 1 : 0);
}
