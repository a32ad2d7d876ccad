import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration } from '../../base/units';
import { listOf } from '../../base/wording';
import { ownSlots } from '../../rules';
import type { Writes } from '../../rules/server/cutover/evidence';
import { THIS_DATABASE } from '../catalog-sql';
import type { Reading } from './reading';

/** A session reports its row counts once a second at most. */
const WATCH_MS = 2500;
const CATCH_UP_MS = 5000;
const POLL_MS = 250;

/** The tables that open or prepared transactions of this database have written to. */
export const BEING_WRITTEN = `SELECT DISTINCT relation::regclass::text AS name
  FROM pg_locks held JOIN pg_class c ON c.oid = relation LEFT JOIN pg_stat_activity a USING (pid)
  WHERE database = ${THIS_DATABASE} AND mode IN ('RowExclusiveLock', 'AccessExclusiveLock')
    AND relkind = 'r' AND relpersistence <> 't' AND c.oid >= 16384 AND (pid IS NULL OR usesysid IS NOT NULL)
    AND virtualtransaction IN (SELECT virtualtransaction FROM pg_locks WHERE locktype = 'transactionid')`;

interface Activity {
  /** The server's next transaction id, which only a write takes. */
  readonly xid: string;
  /** Changes whenever another session of this database connects, leaves or runs a statement. Null if that is hidden. */
  readonly sessions: string | null;
  readonly counts: Readonly<Record<string, number>> | null;
  readonly open: readonly string[];
}

const ACTIVITY = `
  SELECT pg_snapshot_xmax(pg_current_snapshot())::text AS xid, ARRAY(${BEING_WRITTEN} ORDER BY 1) AS open,
    (SELECT sessions FROM pg_stat_database WHERE datid = ${THIS_DATABASE}) || ' ' || (
      SELECT CASE WHEN bool_or(backend_type IS NULL) THEN NULL ELSE concat(count(*), ' ', max(state_change)) END
      FROM pg_stat_activity WHERE datid = ${THIS_DATABASE} AND pid <> pg_backend_pid() AND usesysid IS NOT NULL
        AND backend_type IS DISTINCT FROM 'walsender') AS sessions,
    (SELECT json_object_agg(relid::regclass, n_tup_ins + n_tup_upd + n_tup_del) FROM pg_stat_all_tables
      WHERE relid >= 16384 AND schemaname !~ '^pg_' OR relid = 'pg_largeobject'::regclass) AS counts`;

/** Begins to watch the publisher's database. The result ends the watch, no sooner than a write would show. */
export async function watchWrites(reading: Reading): Promise<() => Promise<Writes>> {
  const read = async (): Promise<Activity | undefined> =>
    (await reading.query<Activity>(reading.publisher, 'writes to the publisher', ACTIVITY))?.[0];
  const start = performance.now();
  const first = await read();
  return async () => {
    await sleep(Math.max(0, start + WATCH_MS - performance.now()), undefined, { signal: reading.signal });
    const last = await read();
    if (!first || !last)
      return { isWritten: false, text: 'Whether the publisher is still being written to could not be checked.' };
    const time = formatDuration((performance.now() - start) / 1000);
    const changed = changedTables(first, last);
    if (changed.length > 0)
      return {
        isWritten: true,
        text: `The publisher is still being written to: ${listOf(changed)} changed within ${time}.`,
      };
    if (last.open.length > 0)
      return {
        isWritten: true,
        text: `The publisher is still being written to: an open transaction has changed ${listOf(last.open)}.`,
      };
    return { isWritten: false, text: `The publisher is not being written to: no write was seen in ${time}.` };
  };
}

/** An idle session reports its counts seconds late, so they count only with a new transaction and a busy session. */
function changedTables(first: Activity, last: Activity): string[] {
  if (first.xid === last.xid || (last.sessions !== null && first.sessions === last.sessions)) return [];
  const counted = Object.entries(last.counts ?? {}).filter(([name, count]) => count > (first.counts?.[name] ?? 0));
  return [...new Set([...first.open, ...counted.map(([name]) => name)])].sort();
}

/** Gives the slots a few seconds to confirm the present end of WAL, and says by how much each still falls short. */
export async function awaitStreams(reading: Reading): Promise<Map<string, number>> {
  const { publisher, signal } = reading;
  const what = 'the positions of the streams';
  if (!publisher.facts.slots) reading.fail(what, 'the publisher does not show its slots');
  const end = publisher.facts.isStandby ? 'pg_last_wal_replay_lsn()' : 'pg_current_wal_flush_lsn()';
  const [goal] = (await reading.query<{ lsn: string }>(publisher, what, `SELECT ${end} AS lsn`)) ?? [];
  if (!goal) return new Map();
  const moving = new Set(
    ownSlots(publisher).flatMap(({ name }) =>
      publisher.readers.some(({ slot, enabled }) => enabled && slot === name) ? [name] : [],
    ),
  );
  const lagSql = `SELECT slot_name AS name, greatest('${goal.lsn}'::pg_lsn - confirmed_flush_lsn, 0)::float8 AS bytes FROM pg_replication_slots`;
  const deadline = performance.now() + CATCH_UP_MS;
  for (;;) {
    const lags = (await reading.query<{ name: string; bytes: number }>(publisher, what, lagSql)) ?? [];
    const isBehind = lags.some(({ name, bytes }) => moving.has(name) && bytes > 0);
    if (!isBehind || performance.now() > deadline) return new Map(lags.map(({ name, bytes }) => [name, bytes]));
    await sleep(POLL_MS, undefined, { signal });
  }
}
