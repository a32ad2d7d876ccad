import type { ServerFacts } from '../../rules/server/server-rule';
import { END_OF_WAL, slotsSql, THIS_DATABASE } from '../catalog-sql';
import type { Session } from '../connection/session';

export interface IdentifiedFacts extends ServerFacts {
  /** Tells one running server from another, whatever address leads to it. */
  readonly instance: string;
}

/** One query, which any role may run. These views show the present, whatever the snapshot. */
export function readServerFacts(session: Session): Promise<IdentifiedFacts> {
  const { version } = session;
  const limit = (name: string, setting = name): string => `'${name}', current_setting('${setting}')::int`;
  return session.queryRow<IdentifiedFacts>(`
    SELECT ${version} AS version, current_database() AS database,
      extract(epoch FROM pg_postmaster_start_time()) || ' ' || current_setting('port') AS instance,
      current_setting('wal_level') AS "walLevel",
      (SELECT nullif(setting::float8, -1) * 1024 * 1024 FROM pg_settings WHERE name = 'max_slot_wal_keep_size')
        AS "walLimitBytes",
      json_build_object(
        ${limit('max_replication_slots')}, ${limit('max_wal_senders')}, ${limit('max_worker_processes')},
        ${limit('max_logical_replication_workers')}, ${limit('max_sync_workers_per_subscription')},
        ${limit('max_active_replication_origins', version >= 18 ? undefined : 'max_replication_slots')}
      ) AS limits,
      (SELECT count(*)::int FROM pg_stat_replication) AS walsenders,
      (SELECT count(*)::int FROM pg_replication_origin) AS origins,
      (SELECT count(*)::int FROM pg_subscription WHERE subenabled) AS "enabledSubscriptions",
      (SELECT coalesce(json_agg(slot ORDER BY name), '[]') FROM (
        SELECT name, database, "isActive", "isFailoverCopy", invalidation, "safeBytes",
          ${END_OF_WAL} - "restartLsn" AS "retainedBytes", "confirmedLsn" - '0/0' AS position
        FROM ${slotsSql(version)} s) AS slot) AS slots,
      (SELECT coalesce(json_agg(subscription ORDER BY name), '[]') FROM (
        SELECT subname AS name, subenabled AS enabled, subslotname AS slot,
          (SELECT max(received_lsn) - '0/0' FROM pg_stat_subscription WHERE subid = s.oid AND relid IS NULL) AS position,
          (SELECT count(*) FROM pg_subscription_rel WHERE srsubid = s.oid AND srsubstate IN ('i', 'd', 'f'))
            AS "tablesToCopy"
        FROM pg_subscription s
        WHERE subdbid = ${THIS_DATABASE}) AS subscription
      ) AS subscriptions`);
}
