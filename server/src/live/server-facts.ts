import { groupBy } from '../base/collections';
import type { ServerFacts, SlotFacts, SubscribedTable, WalsenderFacts } from '../rules/server/facts';
import type { Snapshot } from './audit/pull/snapshot';
import { slotsSql } from './catalog-sql';
import type { Session } from './connection/session';
import type { Refusals } from './refusals';
import { endOfWalSql } from './wal-facts';

export interface IdentifiedFacts extends ServerFacts {
  /** Tells one running server from another, whatever address leads to it. */
  readonly instance: string;
  /** The system identifier, which outlasts a restart, and which a server shares with its standbys and clones. */
  readonly system: string | undefined;
}

type Basics = Pick<
  IdentifiedFacts,
  'database' | 'instance' | 'isStandby' | 'walLevel' | 'walLimitBytes' | 'limits' | 'retrySeconds'
>;

function basicsSql(version: number): string {
  const limit = (name: string, setting = name): string => `'${name}', current_setting('${setting}')::int`;
  return `
    SELECT current_database() AS database, pg_is_in_recovery() AS "isStandby",
      extract(epoch FROM pg_postmaster_start_time()) || ' ' || current_setting('port') AS instance,
      current_setting('wal_level') AS "walLevel",
      nullif(pg_size_bytes(current_setting('max_slot_wal_keep_size')), -1)::float8 AS "walLimitBytes",
      extract(epoch FROM current_setting('wal_retrieve_retry_interval')::interval)::float8 AS "retrySeconds",
      json_build_object(
        ${limit('max_replication_slots')}, ${limit('max_wal_senders')}, ${limit('max_worker_processes')},
        ${limit('max_logical_replication_workers')}, ${limit('max_sync_workers_per_subscription')},
        ${limit('max_active_replication_origins', version >= 18 ? undefined : 'max_replication_slots')}
      ) AS limits`;
}

// Only a logical walsender is connected to a database.
const WALSENDERS = `
  SELECT pid, r.usename AS role, a.datid IS NULL AND r.state IS DISTINCT FROM 'backup' AS "isPhysical"
  FROM pg_stat_replication r JOIN pg_stat_activity a USING (pid)`;

const SUBSCRIBING = `
  SELECT (SELECT count(*)::int FROM pg_subscription WHERE subenabled) AS "enabledSubscriptions",
    ARRAY(SELECT datname::text FROM pg_database
      WHERE oid IN (SELECT subdbid FROM pg_subscription) AND datname <> current_database() ORDER BY 1) AS "otherDatabases"`;

/** Reads what any role may, outside a transaction. These views show the present, whatever the snapshot. */
export async function readServerFacts(
  session: Session,
  snapshot: Snapshot,
  refusals: Refusals,
): Promise<IdentifiedFacts> {
  const basics = await session.queryRow<Basics>(basicsSql(session.version));
  const subscribing = await refusals.attempt('subscriptions', () =>
    session.queryRow<Pick<ServerFacts, 'enabledSubscriptions' | 'otherDatabases'>>(SUBSCRIBING),
  );
  return {
    ...basics,
    version: session.version,
    enabledSubscriptions: subscribing?.enabledSubscriptions,
    otherDatabases: subscribing?.otherDatabases,
    system: await refusals.attempt('which server this is, in a script', async () => {
      const sql = 'SELECT system_identifier AS id FROM pg_control_system()';
      return (await session.queryRow<{ id: string }>(sql)).id;
    }),
    walsenders: await refusals.attempt('walsenders', () => session.query<WalsenderFacts>(WALSENDERS)),
    slots: await refusals.attempt('replication slots', () => readSlots(session, basics.isStandby, refusals)),
    origins: subscribing && (await refusals.attempt('replication origins', () => countOrigins(session))),
    subscriptions: await readSubscriptions(session, snapshot, refusals),
  };
}

async function readSlots(session: Session, isStandby: boolean, refusals: Refusals): Promise<SlotFacts[]> {
  const { version } = session;
  const slots = await session.query<Omit<SlotFacts, 'retainedBytes'> & { restart: number | null }>(`
    SELECT name, database, pid, "isTemporary", "isFailoverCopy", invalidation, "safeBytes"::float8,
      ${version >= 17 ? 'name IN (SELECT slot_name FROM pg_replication_slots WHERE failover)' : 'false'} AS "hasFailover",
      ("restartLsn" - '0/0')::float8 AS restart, ("confirmedLsn" - '0/0')::float8 AS position
    FROM ${slotsSql(version)} s ORDER BY name`);
  // Aurora refuses this below wal_level = logical, where there is seldom a slot to ask it for.
  const readEnd = (): Promise<{ end: number }> =>
    session.queryRow(`SELECT (${endOfWalSql(isStandby)} - '0/0')::float8 AS end`);
  const wal = slots.length > 0 ? await refusals.attempt('the WAL that slots keep', readEnd) : undefined;
  return slots.map(({ restart, ...slot }) => ({
    ...slot,
    retainedBytes: wal && restart !== null ? Math.max(0, wal.end - restart) : null,
  }));
}

/**
 * An origin counts against its limit from its first use until it is dropped. Few roles may see which have been used, so
 * for the others this counts those that must have been: of an enabled subscription, a running copy or a finished one.
 */
async function countOrigins(session: Session): Promise<number> {
  const { maySee } = await session.queryRow<{ maySee: boolean }>(`
    SELECT has_table_privilege('pg_replication_origin_status', 'SELECT')
      AND has_function_privilege('pg_show_replication_origin_status()', 'EXECUTE') AS "maySee"`);
  const used = maySee
    ? 'SELECT FROM pg_replication_origin_status'
    : `SELECT FROM pg_subscription WHERE subenabled OR oid IN (SELECT srsubid FROM pg_subscription_rel WHERE srsublsn IS NOT NULL)
      UNION ALL SELECT FROM pg_stat_subscription WHERE relid IS NOT NULL`;
  return (await session.queryRow<{ count: number }>(`SELECT count(*)::int FROM (${used}) AS used`)).count;
}

const POSITIONS = `
  SELECT subid AS oid, (max(received_lsn) - '0/0')::float8 AS position FROM pg_stat_subscription WHERE relid IS NULL GROUP BY subid`;

// A table that was taken up without a copy is ready at no position.
const TABLES = `
  SELECT srsubid AS oid, nspname AS schema, relname AS name,
    CASE WHEN srsubstate IN ('i', 'd', 'f') THEN 'pending' WHEN srsublsn IS NULL THEN 'skipped' ELSE 'done' END AS copy,
    CASE WHEN srsubstate IN ('i', 'd') THEN pg_stat_get_live_tuples(c.oid) > 0 OR EXISTS (
      SELECT FROM pg_inherits WHERE inhparent = c.oid AND relkind = 'p' AND pg_stat_get_live_tuples(inhrelid) > 0)
    ELSE false END AS "hasRowsBeforeCopy"
  FROM pg_subscription_rel JOIN pg_class c ON c.oid = srrelid JOIN pg_namespace n ON n.oid = relnamespace
  WHERE relkind <> 'S' ORDER BY 2, 3`;

async function readSubscriptions(
  session: Session,
  { subscriptions }: Snapshot,
  refusals: Refusals,
): Promise<ServerFacts['subscriptions']> {
  if (subscriptions.length === 0) return [];
  const positions = await refusals.attempt("the subscriptions' workers", () =>
    session.query<{ oid: number; position: number | null }>(POSITIONS),
  );
  const tables = groupBy(await session.query<SubscribedTable & { oid: number }>(TABLES), ({ oid }) => oid);
  return subscriptions.map(({ oid, name, enabled, slot, publications, options }) => ({
    name,
    enabled,
    slot,
    publications,
    hasFailover: options.failover === true,
    isTwoPhase: options.two_phase === true,
    position: positions?.find((each) => each.oid === oid)?.position ?? null,
    tables: tables.get(oid) ?? [],
  }));
}
