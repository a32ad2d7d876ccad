import { type AuditedServer, HEADROOM, raiseLimits, type ServerReport, type ServerRule, sqlFix } from './server-rule';

export const noFreeWorkers: ServerRule = {
  id: 'no-free-workers',
  severity: 'error',
  summary: 'The subscriber allows too few workers to run its subscriptions and copy their tables.',
  page: {
    problem: `Each enabled subscription, in any database of the server, keeps one of \`max_logical_replication_workers\`
(4 by default). Copying a table takes another, and so does parallel apply. All of them, and the launcher, also count
against \`max_worker_processes\`. A subscription that gets no worker shows no error: it looks enabled, applies nothing,
and only the server's log says \`out of logical replication worker slots\`.

This is an error when a subscription or a table's copy is waiting for good, and a warning when the next one would.`,
    remedy: `Raise both settings and restart. Extensions and parallel queries use \`max_worker_processes\` too, so leave
room for them. \`max_sync_workers_per_subscription\` must be at least 1, and needs only a reload.`,
    manual: 'logical-replication-config.html',
  },

  *check(server) {
    if (server.role !== 'subscriber') return;
    const report = poolIsFull(server) ?? copyingIsOff(server);
    if (report) yield report;
  },
};

const LAUNCHER = 1;

function isCopyWaiting({ facts }: AuditedServer): boolean {
  return facts.subscriptions.some(({ enabled, tablesToCopy }) => enabled && tablesToCopy > 0);
}

function poolIsFull(server: AuditedServer): ServerReport | undefined {
  const { limits, enabledSubscriptions: enabled } = server.facts;
  const { max_logical_replication_workers: workers, max_worker_processes: processes } = limits;
  const name = workers <= processes - LAUNCHER ? 'max_logical_replication_workers' : 'max_worker_processes';
  const capacity = Math.max(0, Math.min(workers, processes - LAUNCHER));
  if (enabled < capacity) return undefined;
  const isStuck = enabled > capacity || isCopyWaiting(server);
  const outcome =
    enabled > capacity
      ? 'not all of them run'
      : `no table can be copied${isStuck ? ', and some are waiting' : ' and no other subscription can start'}`;
  const wanted = Math.max(workers, enabled + HEADROOM);
  return {
    subject: { kind: 'setting', name },
    message: `${name} is ${limits[name]} and the server has ${enabled} enabled ${enabled === 1 ? 'subscription' : 'subscriptions'}, so ${outcome}.`,
    help: 'Raise max_logical_replication_workers and max_worker_processes, and restart the server.',
    atMost: isStuck ? undefined : 'warning',
    fixes: () => [
      raiseLimits(server.node, {
        max_logical_replication_workers: wanted,
        max_worker_processes: Math.max(processes, wanted + HEADROOM),
      }),
    ],
  };
}

function copyingIsOff(server: AuditedServer): ServerReport | undefined {
  const { node, facts } = server;
  if (facts.limits.max_sync_workers_per_subscription > 0) return undefined;
  return {
    subject: { kind: 'setting', name: 'max_sync_workers_per_subscription' },
    message: 'max_sync_workers_per_subscription is 0, so no table can be copied.',
    help: 'Set it to 1 or more.',
    atMost: isCopyWaiting(server) ? undefined : 'warning',
    fixes: () => [
      sqlFix(
        'Allow two tables to be copied at once',
        [node, 'ALTER SYSTEM SET max_sync_workers_per_subscription = 2;'],
        [node, 'SELECT pg_reload_conf();'],
      ),
    ],
  };
}
