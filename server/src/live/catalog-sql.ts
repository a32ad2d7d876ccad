// SQL that the sampler and the audit share.

export const LOCK_NOT_AVAILABLE = '55P03';

export const THIS_DATABASE = '(SELECT oid FROM pg_database WHERE datname = current_database())';

/** A standby can decode only what it has replayed. */
export const END_OF_WAL = 'CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END';

/** Why a row `s` of `pg_replication_slots` can never be read again, or NULL. */
export function slotInvalidation(version: number): string {
  const lost = `CASE WHEN s.wal_status = 'lost' THEN 'wal_removed' END`;
  if (version >= 17) return `coalesce(s.invalidation_reason, ${lost})`;
  // 16 also calls a primary's slot that lost its WAL conflicting.
  if (version === 16)
    return `CASE WHEN s.conflicting AND pg_is_in_recovery() THEN 'recovery_conflict' ELSE ${lost} END`;
  return lost;
}

/** Whether a row `s` of `pg_replication_slots` is a standby's copy of a failover slot. */
export function isFailoverCopy(version: number): string {
  return version >= 17 ? 's.synced AND pg_is_in_recovery()' : 'false';
}
