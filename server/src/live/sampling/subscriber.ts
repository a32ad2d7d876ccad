import type { SessionFacts, SubscriberFacts } from '../../diagnosis/facts';
import type { SampledSubscription, SubscriberSample, Worker } from '../../diagnosis/samples';
import { THIS_DATABASE } from '../catalog-sql';
import { readSessionFacts } from './access';
import { readSubscribedTables } from './catalog';
import { readProcesses } from './processes';
import { type Counters, Sampler, type Tally } from './sampler';
import { jsonArray, jsonObject, offset, tableName, WAIT_OF_ACTIVITY } from './sql';
import { TableWatch } from './tables';

const MAX_UNREADY_TABLES = 20;

const FACTS = `SELECT
  extract(epoch FROM current_setting('wal_retrieve_retry_interval')::interval)::float8 AS "retrySeconds",
  current_setting('max_logical_replication_workers')::int AS "maxWorkers",
  current_setting('max_worker_processes')::int AS "maxProcesses",
  (SELECT count(*)::int FROM pg_subscription WHERE subenabled) AS "enabledSubscriptions",
  EXISTS (SELECT FROM pg_publication WHERE puballtables) AS "publishesAllTables",
  ARRAY(SELECT datname::text FROM pg_database
    WHERE oid IN (SELECT subdbid FROM pg_subscription) AND datname <> current_database() ORDER BY 1) AS "otherDatabases"`;

// The view's columns differ in every version, so it is read whole.
const ERROR_COUNTERS = 'SELECT subid, to_json(t) AS counters FROM pg_stat_subscription_stats t';
const ROLLBACKS = `SELECT pg_stat_get_db_xact_rollback(${THIS_DATABASE})::float8 AS count`;

type ErrorCounters = Pick<SampledSubscription, 'applyErrors' | 'syncErrors' | 'conflicts'>;
type SubscriptionRow = Omit<SampledSubscription, keyof ErrorCounters | 'workers' | 'waits' | 'tables'>;
type WorkerRow = Pick<Worker, 'pid' | 'role' | 'tableOid' | 'receivedLsn' | 'transitSeconds'> & { subid: number };

// From 19 a worker copies sequences. It has no relid and no leader, so only its type tells it from a leader.
function roleOfWorker(version: number): string {
  if (version >= 17)
    return `CASE w.worker_type WHEN 'apply' THEN 'leader' WHEN 'parallel apply' THEN 'parallel' ELSE 'sync' END`;
  const parallel = version >= 16 ? `WHEN w.leader_pid IS NOT NULL THEN 'parallel'` : '';
  return `CASE WHEN w.relid IS NOT NULL THEN 'sync' ${parallel} ELSE 'leader' END`;
}

function workersSql(version: number): string {
  return `SELECT w.subid, w.pid, ${roleOfWorker(version)} AS role, w.relid AS "tableOid",
    ${offset('w.received_lsn')} AS "receivedLsn",
    round(extract(epoch FROM w.last_msg_receipt_time - w.last_msg_send_time), 3)::float8 AS "transitSeconds"
    FROM pg_stat_get_subscription(NULL) w`;
}

// It names the columns of pg_subscription one by one: subconninfo may hold a password.
function subscriptionsSql(version: number): string {
  const since = (first: number, sql: string, before = 'false'): string => (version >= first ? sql : before);
  const unready = `pg_subscription_rel r WHERE r.srsubid = s.oid AND r.srsubstate <> 'r'`;
  return `SELECT oid, subname AS name, subslotname AS "slotName", subpublications AS publications,
      subenabled AS "isEnabled", ${since(15, 'subdisableonerr')} AS "disablesOnError",
      ${since(16, `substream <> 'f'`, 'substream')} AS "isStreaming", ${since(16, `substream = 'p'`)} AS "isParallel",
      ${since(15, `subtwophasestate <> 'd'`)} AS "isTwoPhase", ${since(17, 'subfailover')} AS "hasFailover",
      ${since(16, `lower(suborigin) = 'none'`)} AS "wantsLocalOnly", subsynccommit AS "synchronousCommit",
      (SELECT count(*)::int FROM ${unready}) AS "unreadyCount",
      ${jsonArray(
        jsonObject({ oid: 'r.srrelid::bigint', table: tableName('r.srrelid'), state: 'r.srsubstate' }),
        `(SELECT * FROM ${unready} ORDER BY r.srsubstate = 'i', r.srrelid LIMIT ${MAX_UNREADY_TABLES}) r`,
      )} AS unready
    FROM pg_subscription s WHERE subdbid = ${THIS_DATABASE} ORDER BY subname`;
}

export class SubscriberSampler extends Sampler<SubscriberFacts, Counters<SubscriberSample>> {
  readonly #tables = new TableWatch(this.evidence);

  protected async readFacts(): Promise<SubscriberFacts> {
    return {
      ...(await readSessionFacts(this.evidence)),
      ...(await this.session.queryRow<Omit<SubscriberFacts, keyof SessionFacts>>(FACTS)),
      tables: await readSubscribedTables(this.evidence),
    };
  }

  // A failing leader is a new process each time, so its waits are counted under the subscription.
  protected lookSql(): string {
    return `SELECT CASE ${roleOfWorker(this.session.version)} WHEN 'leader' THEN 'of ' || w.subid ELSE w.pid::text END AS key,
      ${WAIT_OF_ACTIVITY} AS wait
      FROM pg_stat_get_subscription(NULL) w JOIN pg_stat_get_activity(NULL) a USING (pid)`;
  }

  protected async readCounters(facts: SubscriberFacts, tally: Tally): Promise<Counters<SubscriberSample>> {
    const { session, evidence } = this;
    const rows = await session.query<SubscriptionRow>(subscriptionsSql(facts.version), [], { name: 'subscriptions' });
    const workers = await evidence.rows<WorkerRow>('the workers', workersSql(facts.version));
    const pids = workers?.map(({ pid }) => pid) ?? [];
    const mayBeCopying = rows.some(({ unreadyCount }) => unreadyCount > 0);
    const processOf = await readProcesses(evidence, facts, pids, mayBeCopying);
    const errors = await this.#readErrorCounters();
    const [rollbacks] = (await evidence.rows<{ count: number }>('rolled back transactions', ROLLBACKS)) ?? [];
    const tables = await this.#tables.read(tally.isAnyBusy);
    const workersOf = (oid: number): Worker[] =>
      (workers ?? []).flatMap(({ subid, ...worker }) =>
        subid === oid ? { ...processOf(worker.pid), ...worker, waits: tally.of(String(worker.pid), true) } : [],
      );
    return {
      workerCount: pids.length,
      rollbacks: rollbacks?.count ?? null,
      subscriptions: rows.map((row) => {
        const own = workersOf(row.oid);
        return {
          ...row,
          ...(errors.get(row.oid) ?? { applyErrors: null, syncErrors: null, conflicts: null }),
          workers: own,
          waits: tally.of(`of ${row.oid}`, workers ? own.length > 0 : row.isEnabled),
          tables: tables.get(row.oid) ?? [],
        };
      }),
    };
  }

  async #readErrorCounters(): Promise<Map<number, ErrorCounters>> {
    if (this.session.version < 15) return new Map();
    type Row = { subid: number; counters: Record<string, number> };
    const rows = await this.evidence.rows<Row>("subscriptions' error and conflict counters", ERROR_COUNTERS);
    return new Map(rows?.map(({ subid, counters }) => [subid, errorCountersIn(counters)]));
  }
}

function errorCountersIn(row: Readonly<Record<string, number>>): ErrorCounters {
  const conflicts = Object.entries(row).flatMap(([name, count]) =>
    name.startsWith('confl_') ? [[name.slice('confl_'.length), count] as const] : [],
  );
  // 19 splits sync_error_count into one for tables and one for sequences.
  const ofTables = row.sync_error_count ?? row.sync_table_error_count;
  return {
    applyErrors: row.apply_error_count ?? null,
    syncErrors: ofTables === undefined ? null : ofTables + (row.sync_seq_error_count ?? 0),
    conflicts: conflicts.length > 0 ? Object.fromEntries(conflicts) : null,
  };
}
