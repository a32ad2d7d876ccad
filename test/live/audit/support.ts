import type { Target } from '../../../server/src/live/connection/target';
import { Cluster, type ClusterOptions, waitUntil } from '../../support/postgres';
import { testVersion } from '../../support/postgres-binaries';

/** REPLINT_AUDIT=all runs the cases and round trips on every version, and pairs two versions. */
export const RUNS_ALL = process.env.REPLINT_AUDIT === 'all';

export const VERSIONS = RUNS_ALL && !process.env.REPLINT_PG ? [14, 15, 16, 17, 18] : [testVersion()];

/** A server with the role `monitor`, which has pg_monitor and no other right. */
export async function startMonitored(options?: ClusterOptions): Promise<Cluster> {
  const cluster = await Cluster.start(options);
  await cluster.query('CREATE ROLE monitor LOGIN IN ROLE pg_monitor');
  await cluster.query('REVOKE ALL ON SCHEMA public FROM PUBLIC', 'template1');
  return cluster;
}

export function asMonitor(cluster: Cluster, database: string): Target {
  return { text: cluster.url(database, 'monitor') };
}

/** A new database in which the SQL has run. */
export async function databaseWith(cluster: Cluster, sql: string): Promise<string> {
  const database = await cluster.createDatabase();
  await cluster.query(sql, database);
  return database;
}

/** The rules of the errors and warnings, sorted. */
export function problemsOf({ findings }: { findings: readonly { rule: string; severity: string }[] }): string[] {
  return findings.flatMap(({ rule, severity }) => (severity === 'info' ? [] : rule)).sort();
}

/** Waits until each enabled subscription has heard from its publisher, and no table is being copied. */
export async function untilStreaming(subscriber: Cluster): Promise<void> {
  const busy = `
    SELECT FROM pg_subscription s LEFT JOIN pg_stat_subscription w ON w.subid = s.oid
    WHERE subenabled AND (received_lsn IS NULL OR relid IS NOT NULL)`;
  const copying = `SELECT FROM pg_subscription_rel WHERE srsubstate <> 'r'`;
  const databases = 'SELECT DISTINCT datname FROM pg_database d JOIN pg_subscription ON subdbid = d.oid';
  await waitUntil('all subscriptions stream', async () => {
    for (const { datname } of await subscriber.query(databases)) {
      if ((await subscriber.query(`${busy} UNION ALL ${copying}`, datname)).length > 0) return false;
    }
    return true;
  });
}
