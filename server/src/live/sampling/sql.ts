// Pieces of SQL that both sides' queries use. None may lock a user's table, which a migration could be holding.

export function epochMs(timestamp: string): string {
  return `ceil(extract(epoch FROM ${timestamp}) * 1000)::float8`;
}

export function offset(lsn: string): string {
  return `(${lsn} - '0/0')::float8`;
}

export function jsonArray(element: string, from: string): string {
  return `(SELECT coalesce(json_agg(${element}), '[]') FROM ${from})`;
}

export function jsonObject(fields: Readonly<Record<string, string>>): string {
  const pairs = Object.entries(fields).map(([name, value]) => `'${name}', ${value}`);
  return `json_build_object(${pairs.join(', ')})`;
}

export function tableName(oid: string): string {
  return `(SELECT ${jsonObject({ schema: 'tn.nspname', name: 'tc.relname' })}
    FROM pg_class tc JOIN pg_namespace tn ON tn.oid = tc.relnamespace WHERE tc.oid = ${oid})`;
}

export const CLOCK = `SELECT ${epochMs('clock_timestamp()')} AS clock`;

/** A hidden wait event is NULL, just like that of a running process; only `backend_type` tells them apart. */
export const WAIT_OF_ACTIVITY = `CASE WHEN a.backend_type IS NULL THEN 'Hidden'
  ELSE coalesce(a.wait_event_type || ':' || a.wait_event, 'Running') END`;
