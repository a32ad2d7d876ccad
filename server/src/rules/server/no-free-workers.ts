import { plural } from '../../base/wording';
import { raiseWorkers, setParameters } from '../../changes/remedies/parameters';
import { type LiveServer, type PairReport, type PairRule, stepsFix } from './pair-rule';

export const noFreeWorkers: PairRule = {
  id: 'no-free-workers',
  severity: 'error',
  summary: 'The subscriber allows too few workers to run its subscriptions and copy their tables.',
  page: {
    problem: `Each enabled subscription, in any database of the server, keeps one of \`max_logical_replication_workers\`
(4 by default). Copying a table takes another, and so does parallel apply. All of them, and the launcher, also count
against \`max_worker_processes\`. A subscription that gets no worker shows no error: it looks enabled, applies nothing,
and only the server's log says \`out of logical replication worker slots\`.

This is an error when a subscription or a table's copy is waiting for good, and a warning when the next one would.`,
    remedy: `Raise both settings and restart. Raise \`max_worker_processes\` on the subscriber's standbys first: they stop
replaying when their value is below the primary's. Extensions and parallel queries use it too, so leave room for them.
\`max_sync_workers_per_subscription\` must be at least 1, and needs only a reload.`,
    manual: 'logical-replication-config.html',
  },

  *check({ subscriber }) {
    const report = subscriber && (poolIsFull(subscriber) ?? copyingIsOff(subscriber));
    if (report) yield report;
  },
};

const LAUNCHER = 1;

function isCopyWaiting({ facts }: LiveServer): boolean {
  return facts.subscriptions.some(({ enabled, tables }) => enabled && tables.some(({ copy }) => copy === 'pending'));
}

function poolIsFull(server: LiveServer): PairReport | undefined {
  const { limits, enabledSubscriptions: enabled } = server.facts;
  const { max_logical_replication_workers: workers, max_worker_processes: processes } = limits;
  const name = workers <= processes - LAUNCHER ? 'max_logical_replication_workers' : 'max_worker_processes';
  const capacity = Math.max(0, Math.min(workers, processes - LAUNCHER));
  if (enabled === undefined || enabled < capacity) return undefined;
  const isStuck = enabled > capacity || isCopyWaiting(server);
  const outcome =
    enabled > capacity
      ? 'not all of them run'
      : `no table can be copied${isStuck ? ', and some are waiting' : ' and no other subscription can start'}`;
  return {
    side: 'subscriber',
    object: { kind: 'setting', name },
    message: `${name} is ${limits[name]} and the server has ${plural(enabled, 'enabled subscription')}, so ${outcome}.`,
    help: 'Raise max_logical_replication_workers and max_worker_processes, on any standby first, and restart the server.',
    atMost: isStuck ? undefined : 'warning',
    fixes: () => [
      stepsFix(
        'Allow more workers, standbys first, then restart the server',
        raiseWorkers(server.node, { workers, processes, subscriptions: enabled }),
      ),
    ],
  };
}

function copyingIsOff(server: LiveServer): PairReport | undefined {
  const { node, facts } = server;
  if (facts.limits.max_sync_workers_per_subscription > 0) return undefined;
  return {
    side: 'subscriber',
    object: { kind: 'setting', name: 'max_sync_workers_per_subscription' },
    message: 'max_sync_workers_per_subscription is 0, so no table can be copied.',
    help: 'Set it to 1 or more.',
    atMost: isCopyWaiting(server) ? undefined : 'warning',
    fixes: () => [
      stepsFix(
        'Allow two tables to be copied at once',
        setParameters(
          node,
          { max_sync_workers_per_subscription: 2 },
          'Each table that is being copied takes a worker.',
        ),
      ),
    ],
  };
}
