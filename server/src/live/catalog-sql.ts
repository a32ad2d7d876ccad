// SQL that the sampler and the audit share.

export const LOCK_NOT_AVAILABLE = '55P03';

export const THIS_DATABASE = '(SELECT oid FROM pg_database WHERE datname = current_database())';

/** A subquery with a row for each replication slot, in the same form on every version. */
export function slotsSql(version: number): string {
  return `(SELECT slot_name AS name, slot_type = 'logical' AS "isLogical", temporary AS "isTemporary", database, datoid,
      plugin, active AS "isActive", active_pid AS pid, ${slotInvalidation(version)} AS invalidation,
      ${version >= 17 ? 'synced AND pg_is_in_recovery()' : 'false'} AS "isFailoverCopy",
      ${version >= 17 ? 'inactive_since' : 'NULL::timestamptz'} AS "inactiveSince", safe_wal_size AS "safeBytes",
      restart_lsn AS "restartLsn", confirmed_flush_lsn AS "confirmedLsn"
    FROM pg_replication_slots s)`;
}

/** Why a row `s` of `pg_replication_slots` can never be read again, or NULL. */
function slotInvalidation(version: number): string {
  const lost = `CASE WHEN s.wal_status = 'lost' THEN 'wal_removed' END`;
  if (version >= 17) return `coalesce(s.invalidation_reason, ${lost})`;
  // 16 also calls a primary's slot that lost its WAL conflicting.
  if (version === 16)
    return `CASE WHEN s.conflicting AND pg_is_in_recovery() THEN 'recovery_conflict' ELSE ${lost} END`;
  return lost;
}
