import type { PublisherFacts, PublisherSample, SessionFacts } from '../../diagnosis/samples';
import { SYNC_SLOT } from '../../postgres/slots';
import { END_OF_WAL, slotsSql } from '../catalog-sql';
import { readSessionFacts } from './access';
import { FilterReview } from './filters';
import { Sampler, type Tally } from './sampler';
import { epochMs, jsonArray, jsonObject, offset, processFields, WAIT_OF_ACTIVITY, WITH_COPIES } from './sql';

export const PROBE_SLOT_PREFIX = 'replint_probe_';

// No slot can have the empty name, so it stands for clients.
const LOOK = `SELECT coalesce(s.slot_name, '') AS key, ${WAIT_OF_ACTIVITY} AS wait
  FROM pg_stat_get_activity(NULL) a LEFT JOIN pg_get_replication_slots() s ON s.active_pid = a.pid
  WHERE s.slot_type = 'logical'
    OR (a.backend_type = 'client backend' AND a.wait_event IS NULL AND a.pid <> pg_backend_pid())`;

// A sync slot is inactive while its table is copied. The walsender that copies is named after it, unless the
// subscription sets its own application_name.
const COPIER = `CASE WHEN s.name ~ '${SYNC_SLOT.source}' THEN (
  SELECT pid FROM pg_stat_replication r JOIN pg_stat_get_activity(NULL) c USING (pid)
  WHERE r.state = 'startup' AND c.datid = s.datoid
    AND (r.application_name = s.name OR r.application_name !~ '${SYNC_SLOT.source}')
  ORDER BY r.application_name = s.name DESC, pid LIMIT 1) END`;

function factsSql(version: number): string {
  const hasFilter =
    version >= 15 ? 'EXISTS (SELECT FROM pg_publication_rel WHERE prpubid = p.oid AND prqual IS NOT NULL)' : 'false';
  const fullTable = jsonObject({
    schema: 'n.nspname',
    name: 'c.relname',
    key: `(SELECT json_agg(attname ORDER BY array_position(k.conkey, attnum))
      FROM pg_constraint k JOIN pg_attribute ON attrelid = k.conrelid AND attnum = ANY (k.conkey)
      WHERE k.conrelid = c.oid AND k.contype = 'p')`,
  });
  return `SELECT current_setting('wal_level') AS "walLevel",
    current_setting('logical_decoding_work_mem') AS "decodingMemory",
    ${jsonArray(`${jsonObject({ name: 'p.pubname', hasFilter })} ORDER BY p.pubname`, 'pg_publication p')} AS publications,
    ${jsonArray(fullTable, `pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.relreplident = 'f'`)} AS "fullIdentityTables"`;
}

function countersSql(facts: SessionFacts): string {
  const { version } = facts;
  const sender = jsonObject({
    ...processFields('served.pid', facts),
    state: 'w.state',
    sentLsn: offset('w.sent_lsn'),
  });
  const slot = jsonObject({
    name: 's.name',
    database: 's.database',
    plugin: 's.plugin',
    invalidation: 's.invalidation',
    isFailoverCopy: 's."isFailoverCopy"',
    inactiveSince: epochMs('s."inactiveSince"'),
    restartLsn: offset('s."restartLsn"'),
    confirmedLsn: offset('s."confirmedLsn"'),
    safeWalBytes: 's."safeBytes"',
    spillBytes: 't.spill_bytes',
    streamBytes: 't.stream_bytes',
    transactions: 't.total_txns',
    sender: `CASE WHEN served.pid IS NOT NULL THEN ${sender} END`,
  });
  const slots = `${slotsSql(version)} s
    LEFT JOIN LATERAL pg_stat_get_replication_slot(s.name) t ON true
    CROSS JOIN LATERAL (SELECT coalesce(s.pid, ${COPIER}) AS pid OFFSET 0) served
    LEFT JOIN pg_stat_get_activity(NULL) a ON a.pid = served.pid
    LEFT JOIN pg_stat_get_wal_senders() w ON w.pid = served.pid
    WHERE s."isLogical" AND NOT (s."isTemporary" AND starts_with(s.name, '${PROBE_SLOT_PREFIX}'))`;
  // The end of WAL is read last, so that no slot is ahead of it.
  return `${WITH_COPIES} SELECT ${jsonObject({
    slots: jsonArray(slot, slots),
    clock: epochMs('clock_timestamp()'),
    walLsn: offset(END_OF_WAL),
    unreplayedBytes: `CASE WHEN pg_is_in_recovery()
      THEN greatest(pg_last_wal_receive_lsn() - pg_last_wal_replay_lsn(), 0) END`,
  })} AS counters`;
}

export class PublisherSampler extends Sampler<PublisherFacts, PublisherSample> {
  readonly #filters = new FilterReview(this.session);

  async readFacts(): Promise<PublisherFacts> {
    return {
      ...(await readSessionFacts(this.session)),
      ...(await this.session.queryRow<Omit<PublisherFacts, keyof SessionFacts>>(factsSql(this.session.version))),
      riskyFilters: await this.#filters.riskyFilters(),
    };
  }

  protected lookSql(): string {
    return LOOK;
  }

  protected async readCounters(facts: PublisherFacts, tally: Tally): Promise<PublisherSample> {
    const { counters } = await this.session.queryRow<{ counters: PublisherSample }>(countersSql(facts), [], {
      name: `counters ${facts.cpuSource}`,
    });
    return {
      ...counters,
      facts,
      looks: tally.looks,
      runningClients: tally.of('').Running ?? 0,
      slots: counters.slots.map((slot) => ({ ...slot, waits: tally.of(slot.name) })),
    };
  }
}
