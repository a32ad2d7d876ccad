import { CPU_HELPER } from '../../diagnosis/cpu-helper';
import type { SessionFacts } from '../../diagnosis/facts';
import type { Process } from '../../diagnosis/samples';
import { isRefusal } from '../connection/session';
import type { Evidence } from '../evidence';
import { epochMs, jsonArray, jsonObject, tableName } from './sql';

const ACTIVITY = `SELECT pid, ${epochMs('backend_start')} AS "startedAt", wait_event_type = 'Lock' AS "isBlocked"
  FROM pg_stat_get_activity(NULL) WHERE pid = ANY ($1)`;

const BLOCKER = jsonObject({
  pid: 'blocking.pid',
  user: 'b.usename',
  application: `coalesce(nullif(b.application_name, ''), nullif(b.backend_type, 'client backend'))`,
  state: 'b.state',
  transactionSeconds: 'round(extract(epoch FROM clock_timestamp() - b.xact_start))',
  transactionStart: epochMs('b.xact_start'),
  writes: `CASE WHEN b.backend_xid IS NULL THEN 'none'
    WHEN b.pid IN (SELECT pid FROM pg_locks WHERE mode = 'RowExclusiveLock') THEN 'rows' ELSE 'maybe' END`,
  // The server does not say which prepared transaction blocks, so it is known only if there is no other.
  gid: `CASE WHEN blocking.pid = 0
    THEN (SELECT min(gid) FROM pg_prepared_xacts WHERE database = current_database() HAVING count(*) = 1) END`,
});

const BLOCKERS = `SELECT waiting AS pid, ${jsonArray(
  BLOCKER,
  '(SELECT DISTINCT unnest(pg_blocking_pids(waiting)) AS pid) blocking LEFT JOIN pg_stat_activity b USING (pid)',
)} AS blockers FROM unnest($1::int[]) waiting`;

const COPIES = `SELECT pid, ${jsonObject({
  rows: 'p.tuples_processed',
  bytes: 'p.bytes_processed',
  totalRows: '(SELECT reltuples::bigint FROM pg_class WHERE oid = p.relid AND reltuples > 0)',
  table: tableName('p.relid'),
})} AS copy FROM pg_stat_progress_copy p WHERE datname = current_database() AND tuples_processed IS NOT NULL`;

type Part<Field extends keyof Process> = Pick<Process, 'pid' | Field>;

/** Reads all of these processes at once, and gives a function that describes any of them. */
export async function readProcesses(
  evidence: Evidence,
  facts: SessionFacts,
  pids: readonly number[],
  mayBeCopying: boolean,
): Promise<(pid: number) => Process> {
  const byPid = <Row extends { pid: number }>(rows: readonly Row[] = []): Map<number, Row> =>
    new Map(rows.map((row) => [row.pid, row]));
  const activity = byPid(
    await evidence.rows<Part<'startedAt'> & { isBlocked: boolean }>('processes', ACTIVITY, [pids]),
  );
  const blocked = pids.filter((pid) => activity.get(pid)?.isBlocked);
  const blockers = byPid(
    blocked.length > 0 ? await evidence.rows<Part<'blockers'>>('who holds a lock', BLOCKERS, [blocked]) : [],
  );
  const copies = byPid(mayBeCopying ? await evidence.rows<Part<'copy'>>('the progress of copies', COPIES) : []);
  const cpu = byPid(await readCpu(evidence, facts, pids));
  return (pid) => ({
    pid,
    startedAt: activity.get(pid)?.startedAt ?? null,
    schedstat: cpu.get(pid)?.schedstat ?? null,
    blockers: blockers.get(pid)?.blockers ?? [],
    copy: copies.get(pid)?.copy ?? null,
  });
}

async function readCpu(
  evidence: Evidence,
  { cpuSource }: SessionFacts,
  pids: readonly number[],
): Promise<Part<'schedstat'>[] | undefined> {
  if (cpuSource !== 'direct' && cpuSource !== 'helper') return undefined;
  const file =
    cpuSource === 'direct' ? `pg_read_file('/proc/' || pid || '/schedstat', 0, 4096, true)` : `${CPU_HELPER}(pid)`;
  const sql = `SELECT pid, regexp_match(${file}, '^([0-9]+) ([0-9]+)')::float8[] AS schedstat FROM unnest($1::int[]) pid`;
  const ask = (): Promise<Part<'schedstat'>[]> => evidence.session.query(sql, [pids], { name: `cpu ${cpuSource}` });
  return evidence.read('CPU times', () =>
    ask().catch((error: unknown) => {
      // Reading /proc fails if the process ends between open and read.
      if (!isRefusal(error)) throw error;
      return ask();
    }),
  );
}
