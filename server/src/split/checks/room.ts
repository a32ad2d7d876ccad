// Whether the servers have room for the new subscriptions. One that finds none says so only in the log.
import { stopIf } from '../sql';

const LAUNCHER = 1;

// The processes that take no place in max_worker_processes, or only while a query runs.
const NOT_A_WORKER =
  '^(client backend|autovacuum|background writer|checkpointer|archiver|startup|wal(receiver|sender|writer|summarizer)|(slotsync|io|parallel) worker|logical replication)';

/** Subscriptions that are enabled but have no worker will take one, and copies and parallel apply hold more. */
const WORKERS_IN_USE =
  'greatest((SELECT count(*) FROM pg_subscription WHERE subenabled), (SELECT count(pid) FROM pg_stat_subscription))';

/** A PL/pgSQL statement for each limit of the subscriber. */
export function subscriberHasRoom(needed: number): string[] {
  const otherWorkers = `(SELECT count(*) FROM pg_stat_activity WHERE backend_type !~\n      '${NOT_A_WORKER}')`;
  // Origins have a limit of their own from 18.
  const origins =
    "coalesce(current_setting('max_active_replication_origins', true), current_setting('max_replication_slots'))";
  return [
    hasRoom('max_logical_replication_workers', needed, WORKERS_IN_USE),
    hasRoom('max_worker_processes', needed, `${LAUNCHER} + ${WORKERS_IN_USE}\n    + ${otherWorkers}`),
    hasRoom(
      'max_active_replication_origins (before 18, max_replication_slots)',
      needed,
      '(SELECT count(*) FROM pg_replication_origin)',
      origins,
    ),
  ];
}

export function publisherHasRoom(needed: number): string[] {
  return [
    hasRoom('max_replication_slots', needed, '(SELECT count(*) FROM pg_replication_slots)'),
    hasRoom('max_wal_senders', needed, '(SELECT count(*) FROM pg_stat_replication)'),
  ];
}

function hasRoom(name: string, needed: number, inUse: string, limit = `current_setting('${name}')`): string {
  return stopIf(
    `${limit}::int < ${needed}\n    + ${inUse}`,
    `${name} has no room for ${needed} more. Raise it, on any standby first, and restart; or split fewer ways.`,
  );
}
