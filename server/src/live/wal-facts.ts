import type { Archiver, OpenTransaction, WalFacts, WalSlot } from '../postgres/wal-holders';
import { slotsSql } from './catalog-sql';
import type { Session } from './connection/session';
import { Evidence } from './evidence';

/** Listing a folder of many thousand segments is dear, and its size moves slowly. */
const LISTING_SECONDS = 3;

const SETTINGS = `SELECT nullif(pg_size_bytes(current_setting('max_slot_wal_keep_size')), -1)::float8 AS "limitBytes",
  pg_size_bytes(current_setting('max_wal_size'))::float8 AS "usualBytes",
  current_setting('wal_compression') <> 'off' AS "isCompressed",
  current_setting('archive_mode') = 'always'
    OR (current_setting('archive_mode') = 'on' AND NOT pg_is_in_recovery()) AS "isArchiving"`;

const DIRECTORY = 'SELECT sum(size)::float8 AS bytes FROM pg_ls_waldir()';

const AVERAGE_RATE = `SELECT (nullif(wal_bytes, 0)
  / greatest(extract(epoch FROM now() - coalesce(stats_reset, pg_postmaster_start_time())), 1))::float8 AS rate
  FROM pg_stat_wal`;

const OLDEST_TRANSACTION = `SELECT pid, gid, database, "user", application, state,
    ceil(extract(epoch FROM started) * 1000)::float8 AS "startedAt", extract(epoch FROM now() - started)::float8 AS seconds
  FROM (
    SELECT pid, NULL AS gid, datname AS database, usename AS "user", nullif(application_name, '') AS application, state,
      xact_start AS started, backend_xid AS xid
    FROM pg_stat_activity WHERE backend_xid IS NOT NULL
    UNION ALL SELECT NULL, gid, database, owner, NULL, NULL, prepared, transaction FROM pg_prepared_xacts
  ) open ORDER BY age(xid) DESC LIMIT 1`;

const ARCHIVER_STATE = `SELECT coalesce(last_failed_time > coalesce(last_archived_time, '-infinity'), false) AS "isFailing",
  coalesce(last_archived_time, '-infinity') < now() - interval '5 min' AS "isQuiet" FROM pg_stat_archiver`;

// The command may hold a secret, so only its emptiness leaves the server.
const ARCHIVE_QUEUE = `SELECT (count(*) * pg_size_bytes(current_setting('wal_segment_size')))::float8 AS bytes,
    min(modification) < now() - interval '5 min' AS "isOld",
    (SELECT bool_and(setting = '') FROM pg_settings WHERE name IN ('archive_command', 'archive_library')) AS "isUnset"
  FROM pg_ls_archive_statusdir() WHERE name ~ '^[0-9A-F]{24}[.]ready$'`;

export const IS_STANDBY = 'SELECT pg_is_in_recovery() AS "isStandby"';

/** A standby can decode only what it has replayed. A service may withhold the function that does not apply. */
export function endOfWalSql(isStandby: boolean): string {
  return isStandby ? 'pg_last_wal_replay_lsn()' : 'pg_current_wal_lsn()';
}

function slotsHoldingSql(version: number, isStandby: boolean): string {
  return `SELECT name, database, "isActive", "isFailoverCopy", "safeBytes"::float8 AS "headroomBytes",
      greatest(wal.lsn - "restartLsn", 0)::float8 AS "retainedBytes",
      CASE WHEN "confirmedLsn" IS NOT NULL THEN greatest(wal.lsn - "confirmedLsn", 0)::float8 END AS "lagBytes"
    FROM ${slotsSql(version)} s, LATERAL (SELECT ${endOfWalSql(isStandby)} AS lsn) wal
    WHERE "restartLsn" IS NOT NULL AND invalidation IS NULL ORDER BY name`;
}

type WalSettings = Pick<WalFacts, 'limitBytes' | 'usualBytes' | 'isCompressed'> & { readonly isArchiving: boolean };

/** Any role may call this, outside a transaction. `evidence` learns which parts the server refused. */
export async function readWalFacts(session: Session, evidence = new Evidence(session)): Promise<WalFacts> {
  const [settings] = (await evidence.rows<WalSettings>('the WAL settings', SETTINGS)) ?? [];
  const listing = (): Promise<{ bytes: number | null }> => session.queryRow(DIRECTORY);
  const directory = await evidence.read('the size of pg_wal', listing, LISTING_SECONDS);
  const [average] = (await evidence.rows<{ rate: number | null }>('the average WAL rate', AVERAGE_RATE)) ?? [];
  const [transaction] = (await evidence.rows<OpenTransaction>('open transactions', OLDEST_TRANSACTION)) ?? [];
  const { isStandby } = await session.queryRow<{ isStandby: boolean }>(IS_STANDBY, [], { name: 'standby' });
  const readSlots = (): Promise<WalSlot[]> =>
    session.query(slotsHoldingSql(session.version, isStandby), [], { name: `WAL of slots, ${String(isStandby)}` });
  return {
    directoryBytes: directory?.bytes ?? null,
    limitBytes: settings?.limitBytes ?? null,
    usualBytes: settings?.usualBytes ?? null,
    isCompressed: settings?.isCompressed ?? null,
    averageRate: average?.rate ?? null,
    slots: (await evidence.read('the WAL that slots keep', readSlots)) ?? [],
    transaction: transaction ?? null,
    archiver: settings?.isArchiving ? await readArchiver(evidence) : null,
  };
}

async function readArchiver(evidence: Evidence): Promise<Archiver | null> {
  const [state] =
    (await evidence.rows<{ isFailing: boolean; isQuiet: boolean }>("the archiver's state", ARCHIVER_STATE)) ?? [];
  const listing = (): Promise<{ bytes: number; isOld: boolean | null; isUnset: boolean | null }> =>
    evidence.session.queryRow(ARCHIVE_QUEUE);
  const queue = await evidence.read('the WAL that waits for the archiver', listing, LISTING_SECONDS);
  if (queue ? queue.bytes === 0 : !state?.isFailing) return null;
  const isSilent = queue?.isOld && state?.isQuiet;
  const fault = queue?.isUnset ? 'unset' : state?.isFailing ? 'failing' : isSilent ? 'silent' : null;
  return { waitingBytes: queue?.bytes ?? null, fault };
}
