import { setTimeout as sleep } from 'node:timers/promises';
import type { QualifiedName } from '../../postgres/database-object';
import type { WorkerFailure } from '../../rules/server/evidence';
import { THIS_DATABASE } from '../catalog-sql';
import type { OpenDatabase, PairOptions } from '../pair';

/** A worker that fails on its first change is gone well within this. */
const STEADY_SECONDS = 2;
const LONGEST_RETRY_SECONDS = 15;
const POLL_MS = 200;

interface Sample {
  readonly name: string;
  readonly enabled: boolean;
  readonly disablesOnError: boolean;
  /** Null on 14, which counts no errors, and where the server keeps the counts from this role. */
  readonly errors: Errors | null;
  /** The apply worker, once a publisher has answered it. */
  readonly worker: Worker | null;
  readonly pending: readonly PendingTable[];
}

interface Errors {
  readonly apply: number;
  readonly copy: number;
  readonly keyConflicts: number;
}

interface Worker {
  readonly pid: number;
  /** Null for a role that may not see other sessions. */
  readonly seconds: number | null;
}

interface PendingTable extends QualifiedName {
  readonly hasBegun: boolean;
  readonly worker: Worker | null;
}

// A walsender may read old WAL for minutes before it sends anything.
const IS_CONNECTED = `relid IS NULL AND (received_lsn IS NOT NULL OR wait_event = 'LogicalApplyMain')`;

function samplesSql(version: number, countsErrors: boolean): string {
  const worker = (condition: string): string => `(
    SELECT json_build_object('pid', pid, 'seconds', extract(epoch FROM now() - backend_start))
    FROM pg_stat_subscription w JOIN pg_stat_activity USING (pid) WHERE subid = s.oid AND ${condition} LIMIT 1)`;
  const errors = `(
    SELECT json_build_object('apply', apply_error_count, 'copy', ${version >= 19 ? 'sync_table_error_count' : 'sync_error_count'},
      'keyConflicts', ${version >= 18 ? 'confl_insert_exists + confl_update_exists + confl_multiple_unique_conflicts' : '0'})
    FROM pg_stat_subscription_stats WHERE subid = s.oid)`;
  return `
    SELECT subname AS name, subenabled AS enabled, ${version >= 15 ? 'subdisableonerr' : 'false'} AS "disablesOnError",
      ${countsErrors ? errors : 'NULL'} AS errors, ${worker(IS_CONNECTED)} AS worker,
      (SELECT coalesce(json_agg(json_build_object('schema', nspname, 'name', relname, 'hasBegun', srsubstate <> 'i',
          'worker', CASE WHEN srsubstate <> 'i' THEN ${worker('relid = srrelid')} END) ORDER BY nspname, relname), '[]')
        FROM pg_subscription_rel JOIN pg_class c ON c.oid = srrelid JOIN pg_namespace n ON n.oid = relnamespace
        WHERE srsubid = s.oid AND srsubstate IN ('i', 'd', 'f') AND relkind <> 'S') AS pending
    FROM pg_subscription s WHERE subdbid = ${THIS_DATABASE} ORDER BY subname`;
}

/**
 * Which subscriptions are failing now. One look settles a sound one. Any other is watched until an error is counted or
 * a worker lasts, for a little longer than a failed worker waits.
 */
export async function watchWorkers(
  subscriber: OpenDatabase,
  { signal, onProgress }: PairOptions,
): Promise<WorkerFailure[]> {
  const { session, refusals, facts } = subscriber;
  // A standby has its primary's subscriptions, and runs none.
  if (facts.subscriptions.length === 0 || facts.isStandby) return [];
  const readCounts = (): Promise<unknown[]> => session.query('SELECT FROM pg_stat_subscription_stats LIMIT 1');
  const countsErrors =
    facts.version >= 15 && (await refusals.attempt("the subscriptions' error counts", readCounts)) !== undefined;
  const read = async (): Promise<Sample[]> =>
    (await refusals.attempt("the subscriptions' workers", () =>
      session.query<Sample>(samplesSql(facts.version, countsErrors)),
    )) ?? [];

  const watch = new Watch(Math.min(facts.retrySeconds, LONGEST_RETRY_SECONDS) + STEADY_SECONDS);
  const first = new Map((await read()).map((sample) => [sample.name, sample]));
  const failures: WorkerFailure[] = [];
  for (let samples = [...first.values()]; ; samples = await read()) {
    for (const sample of samples) {
      const earlier = first.get(sample.name);
      const verdict = earlier && watch.judge(earlier, sample);
      if (verdict === 'open') continue;
      first.delete(sample.name);
      if (verdict) failures.push(verdict);
    }
    if (!samples.some(({ name }) => first.has(name))) return failures;
    onProgress?.({ message: 'Watching a subscription that may be failing' });
    await sleep(POLL_MS, undefined, { signal });
  }
}

class Watch {
  readonly #start = performance.now();
  readonly #firstSeen = new Map<number, number>();

  constructor(private readonly limitSeconds: number) {}

  /** Undefined for a sound subscription. */
  judge(first: Sample, sample: Sample): WorkerFailure | 'open' | undefined {
    const { name: subscription, errors, worker, pending } = sample;
    const hasGrown = (count: keyof Errors): boolean => (errors?.[count] ?? 0) > (first.errors?.[count] ?? 0);
    if (!sample.enabled) {
      return sample.disablesOnError && errors && errors.apply + errors.copy > 0
        ? { subscription, kind: 'disabled' }
        : undefined;
    }
    if (hasGrown('apply')) return { subscription, kind: 'apply', isKeyConflict: hasGrown('keyConflicts') };
    const failedCopies = pending.filter((table) => table.hasBegun && !this.#isSteady(table.worker));
    if (hasGrown('copy') && pending.length > 0) {
      return { subscription, kind: 'copy', tables: failedCopies.length > 0 ? failedCopies : pending };
    }

    const isApplying = worker !== null && (errors?.apply === 0 || this.#isSteady(worker));
    const isCopying =
      errors?.copy === 0 || (errors ? pending : failedCopies).every((table) => this.#isSteady(table.worker));
    if (isApplying && isCopying) return undefined;
    const seconds = this.#seconds();
    if (seconds < this.limitSeconds) return 'open';
    // A worker that has just come gets its time to last.
    if (!isApplying && worker && seconds < this.limitSeconds + STEADY_SECONDS) return 'open';
    if (!isApplying) return { subscription, kind: 'no-worker', seconds };
    const stuck = failedCopies.filter(({ schema, name }) =>
      first.pending.some((table) => table.hasBegun && table.schema === schema && table.name === name),
    );
    return errors || stuck.length === 0 ? undefined : { subscription, kind: 'copy', tables: stuck };
  }

  #isSteady(worker: Worker | null): boolean {
    if (!worker) return false;
    const firstSeen = this.#firstSeen.get(worker.pid) ?? this.#seconds();
    this.#firstSeen.set(worker.pid, firstSeen);
    return (worker.seconds ?? this.#seconds() - firstSeen) >= STEADY_SECONDS;
  }

  #seconds(): number {
    return (performance.now() - this.#start) / 1000;
  }
}
