import type { PublisherFacts } from '../../diagnosis/facts';
import type { PublisherSample, Slot } from '../../diagnosis/samples';
import { isSyncSlot } from '../../postgres/slots';
import { slotsSql } from '../catalog-sql';
import { endOfWalSql, IS_STANDBY, readWalFacts } from '../wal-facts';
import { readSessionFacts } from './access';
import { CATALOG_SECONDS, readPublishedTables } from './catalog';
import { FilterReview } from './filters';
import { readProcesses } from './processes';
import { type Counters, Sampler, type Tally } from './sampler';
import { epochMs, jsonArray, jsonObject, offset, WAIT_OF_ACTIVITY } from './sql';

export const PROBE_SLOT_PREFIX = 'replint_probe_';

// No slot can have the empty name, so it stands for clients.
const LOOK = `SELECT coalesce(s.slot_name, '') AS key, ${WAIT_OF_ACTIVITY} AS wait
  FROM pg_stat_get_activity(NULL) a LEFT JOIN pg_get_replication_slots() s ON s.active_pid = a.pid
  WHERE s.slot_type = 'logical'
    OR (a.backend_type = 'client backend' AND a.wait_event IS NULL AND a.pid <> pg_backend_pid())`;

const SLOT_COUNTERS = `SELECT slot_name AS name, spill_bytes::float8 AS "spillBytes",
  stream_bytes::float8 AS "streamBytes", total_txns::float8 AS transactions FROM pg_stat_replication_slots`;

const SENDERS = `SELECT pid, w.state, ${offset('w.sent_lsn')} AS "sentLsn", a.application_name AS application,
    (SELECT datname FROM pg_database WHERE oid = a.datid) AS database
  FROM pg_stat_get_wal_senders() w LEFT JOIN pg_stat_get_activity(NULL) a USING (pid) ORDER BY pid`;

const UNREPLAYED = 'SELECT greatest(pg_last_wal_receive_lsn() - pg_last_wal_replay_lsn(), 0)::float8 AS bytes';

type SlotCounters = Pick<Slot, 'name' | 'spillBytes' | 'streamBytes' | 'transactions'>;
type SlotRow = Omit<Slot, Exclude<keyof SlotCounters, 'name'> | 'sender' | 'waits'> & {
  readonly pid: number | null;
};

interface SenderRow {
  readonly pid: number;
  readonly state: string | null;
  readonly sentLsn: number | null;
  readonly application: string | null;
  readonly database: string | null;
}

// From 19, REPACK CONCURRENTLY decodes through a temporary slot of its own, which is no stream.
function logicalSlotsSql(version: number): string {
  return `SELECT name, database, plugin, pid, invalidation, "isFailoverCopy",
      ${epochMs('"inactiveSince"')} AS "inactiveSince", ${offset('"restartLsn"')} AS "restartLsn",
      ${offset('"confirmedLsn"')} AS "confirmedLsn", "safeBytes"::float8 AS "safeWalBytes"
    FROM ${slotsSql(version)} s
    WHERE "isLogical" AND NOT ("isTemporary" AND (starts_with(name, '${PROBE_SLOT_PREFIX}') OR plugin = 'pgrepack'))`;
}

function publicationsSql(version: number): string {
  const members = [`SELECT xmin FROM pg_publication_rel WHERE prpubid = p.oid`, 'SELECT p.xmin'];
  if (version >= 15) members.push('SELECT xmin FROM pg_publication_namespace WHERE pnpubid = p.oid');
  const hasFilter =
    version >= 15 ? 'EXISTS (SELECT FROM pg_publication_rel WHERE prpubid = p.oid AND prqual IS NOT NULL)' : 'false';
  // Every transaction older than a slot's catalog_xmin had ended before the first change that the slot will send.
  return `SELECT pubname AS name, ${hasFilter} AS "hasFilter",
      array_remove(ARRAY[CASE WHEN pubinsert THEN 'insert' END, CASE WHEN pubupdate THEN 'update' END,
        CASE WHEN pubdelete THEN 'delete' END, CASE WHEN pubtruncate THEN 'truncate' END], NULL) AS actions,
      ARRAY(SELECT slot_name::text FROM pg_replication_slots WHERE database = current_database() AND NOT temporary
        AND age(catalog_xmin) < (SELECT min(age(xmin)) FROM (${members.join(' UNION ALL ')}) written (xmin)) ORDER BY 1) AS predates
    FROM pg_publication p ORDER BY pubname`;
}

const FULL_TABLE = jsonObject({
  schema: 'n.nspname',
  name: 'c.relname',
  key: `(SELECT json_agg(attname ORDER BY array_position(k.conkey, attnum))
    FROM pg_constraint k JOIN pg_attribute ON attrelid = k.conrelid AND attnum = ANY (k.conkey)
    WHERE k.conrelid = c.oid AND k.contype = 'p' AND NOT k.condeferrable)`,
});

const FACTS = `SELECT current_setting('wal_level') AS "walLevel",
  current_setting('logical_decoding_work_mem') AS "decodingMemory",
  ${jsonArray(FULL_TABLE, `pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.relreplident = 'f'`)} AS "fullIdentityTables"`;

export class PublisherSampler extends Sampler<PublisherFacts, Counters<PublisherSample>> {
  readonly #filters = new FilterReview(this.session);

  protected async readFacts(): Promise<PublisherFacts> {
    const { session, evidence } = this;
    return {
      ...(await readSessionFacts(evidence)),
      ...(await session.queryRow<Pick<PublisherFacts, 'walLevel' | 'decodingMemory' | 'fullIdentityTables'>>(FACTS)),
      publications: await evidence.rows('the publications', publicationsSql(session.version)),
      riskyFilters: (await evidence.read('the row filters', () => this.#filters.riskyFilters(), CATALOG_SECONDS)) ?? [],
      tables: await readPublishedTables(evidence),
    };
  }

  protected lookSql(): string {
    return LOOK;
  }

  protected async readCounters(facts: PublisherFacts, tally: Tally): Promise<Counters<PublisherSample>> {
    const { session, evidence } = this;
    const slots = await this.#readSlots(facts, tally);
    // The end of WAL is read after the slots, so that none is ahead of it.
    const { isStandby } = await session.queryRow<{ isStandby: boolean }>(IS_STANDBY, [], { name: 'standby' });
    const endSql = `SELECT ${offset(endOfWalSql(isStandby))} AS lsn`;
    const [end] = (await evidence.read('the end of WAL', () => session.query<{ lsn: number }>(endSql))) ?? [];
    const [unreplayed] = (isStandby && (await evidence.rows<{ bytes: number }>('WAL to replay', UNREPLAYED))) || [];
    return {
      runningClients: tally.of('', false).Running ?? 0,
      walLsn: end?.lsn ?? null,
      unreplayedBytes: unreplayed?.bytes ?? null,
      slots,
      wal: await readWalFacts(session, evidence),
    };
  }

  async #readSlots(facts: PublisherFacts, tally: Tally): Promise<Slot[]> {
    const { session, evidence } = this;
    const rows = await session.query<SlotRow>(logicalSlotsSql(facts.version), [], { name: 'slots' });
    const senders = (await evidence.rows<SenderRow>("walsenders' positions", SENDERS)) ?? [];
    const served = rows.map((slot) => ({ ...slot, pid: slot.pid ?? copierOf(slot, senders) }));
    const pids = served.flatMap(({ pid }) => pid ?? []);
    const mayBeCopying = rows.some(({ name }) => isSyncSlot(name));
    const processOf = await readProcesses(evidence, facts, pids, mayBeCopying);
    const counters = await evidence.rows<SlotCounters>("slots' decoding counters", SLOT_COUNTERS);
    return served.map(({ pid, ...slot }) => {
      const { state = null, sentLsn = null } = senders.find((sender) => sender.pid === pid) ?? {};
      return {
        ...slot,
        ...(counters?.find(({ name }) => name === slot.name) ?? NO_COUNTERS),
        sender: pid === null ? null : { ...processOf(pid), state, sentLsn },
        waits: tally.of(slot.name, pid !== null),
      };
    });
  }
}

const NO_COUNTERS = { spillBytes: null, streamBytes: null, transactions: null };

/**
 * A sync slot is inactive while its table is copied. The walsender that copies is named after it, unless the
 * subscription sets its own application_name.
 */
function copierOf({ name, database }: SlotRow, senders: readonly SenderRow[]): number | null {
  if (!isSyncSlot(name)) return null;
  const copiers = senders.filter((sender) => sender.state === 'startup' && sender.database === database);
  const copier =
    copiers.find(({ application }) => application === name) ??
    copiers.find(({ application }) => !isSyncSlot(application ?? ''));
  return copier?.pid ?? null;
}
