// Pieces of SQL that both sides' queries use. None may lock a user's table, which a migration could be holding.
import { CPU_HELPER } from '../../diagnosis/cpu-helper';
import type { SessionFacts } from '../../diagnosis/samples';

export function epochMs(timestamp: string): string {
  return `round(extract(epoch FROM ${timestamp}) * 1000)`;
}

export function offset(lsn: string): string {
  return `(${lsn} - '0/0')`;
}

export function jsonArray(element: string, from: string): string {
  return `(SELECT coalesce(json_agg(${element}), '[]') FROM ${from})`;
}

export function jsonObject(fields: Readonly<Record<string, string>>): string {
  const pairs = Object.entries(fields).map(([name, value]) => `'${name}', ${value}`);
  return `json_build_object(${pairs.join(', ')})`;
}

export function tableName(oid: string): string {
  return `(SELECT ${jsonObject({ schema: 'tn.nspname', name: 'tc.relname' })}
    FROM pg_class tc JOIN pg_namespace tn ON tn.oid = tc.relnamespace WHERE tc.oid = ${oid})`;
}

/** A hidden wait event is NULL, just like that of a running process; only `backend_type` tells them apart. */
export const WAIT_OF_ACTIVITY = `CASE WHEN a.backend_type IS NULL THEN 'Hidden'
  ELSE coalesce(a.wait_event_type || ':' || a.wait_event, 'Running') END`;

/** The fields of a Process, from `pg_stat_get_activity` joined as `a`. */
export function processFields(pid: string, { cpuSource }: SessionFacts): Record<string, string> {
  const schedstat = {
    direct: `pg_read_file('/proc/' || ${pid} || '/schedstat', 0, 4096, true)`,
    helper: `${CPU_HELPER}(${pid})`,
    denied: 'NULL',
    unsupported: 'NULL',
  }[cpuSource];
  const blocker = jsonObject({
    pid: 'blocking.pid',
    user: 'b.usename',
    application: `coalesce(nullif(b.application_name, ''), nullif(b.backend_type, 'client backend'))`,
    state: 'b.state',
    transactionSeconds: 'round(extract(epoch FROM clock_timestamp() - b.xact_start))',
  });
  const blockers = `(SELECT DISTINCT unnest(pg_blocking_pids(${pid})) AS pid) blocking LEFT JOIN pg_stat_activity b USING (pid)`;
  const copy = jsonObject({
    rows: 'p.tuples_processed',
    bytes: 'p.bytes_processed',
    totalRows: '(SELECT reltuples::bigint FROM pg_class WHERE oid = p.relid AND reltuples > 0)',
    table: tableName('p.relid'),
  });
  return {
    pid,
    startedAt: epochMs('a.backend_start'),
    schedstat: `regexp_match(${schedstat}, '^([0-9]+) ([0-9]+)')::numeric[]`,
    blockers: `CASE WHEN a.wait_event_type = 'Lock' THEN ${jsonArray(blocker, blockers)} ELSE '[]' END`,
    copy: `(SELECT ${copy} FROM copies p WHERE p.pid = ${pid})`,
  };
}

/** Precedes a query that uses `processFields`. */
export const WITH_COPIES = `WITH copies AS MATERIALIZED (
  SELECT * FROM pg_stat_progress_copy WHERE datname = current_database() AND tuples_processed IS NOT NULL)`;
