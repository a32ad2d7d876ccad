import type { SessionFacts, SubscriberFacts, SubscriberSample } from '../../diagnosis/samples';
import { THIS_DATABASE } from '../catalog-sql';
import { readSessionFacts } from './access';
import { Sampler, type Tally } from './sampler';
import { epochMs, jsonArray, jsonObject, offset, processFields, tableName, WAIT_OF_ACTIVITY, WITH_COPIES } from './sql';
import { TableWatch } from './tables';

const MAX_UNREADY_TABLES = 20;

const FACTS = `SELECT
  (SELECT setting::float8 / 1000 FROM pg_settings WHERE name = 'wal_retrieve_retry_interval') AS "retrySeconds",
  current_setting('max_logical_replication_workers')::int AS "maxWorkers",
  ARRAY(SELECT datname::text FROM pg_database
    WHERE oid IN (SELECT subdbid FROM pg_subscription) AND datname <> current_database() ORDER BY 1) AS "otherDatabases"`;

function roleOfWorker(version: number): string {
  const parallel = version >= 16 ? `WHEN w.leader_pid IS NOT NULL THEN 'parallel'` : '';
  return `CASE WHEN w.relid IS NOT NULL THEN 'sync' ${parallel} ELSE 'leader' END`;
}

// It names the columns of pg_subscription one by one: subconninfo may hold a password.
function countersSql(facts: SessionFacts): string {
  const since = (version: number, sql: string, before = 'NULL'): string => (facts.version >= version ? sql : before);
  const worker = jsonObject({
    ...processFields('w.pid', facts),
    role: roleOfWorker(facts.version),
    tableOid: 'w.relid::bigint',
    receivedLsn: offset('w.received_lsn'),
    transitSeconds: 'round(extract(epoch FROM w.last_msg_receipt_time - w.last_msg_send_time), 3)',
  });
  const unready = `pg_subscription_rel r WHERE r.srsubid = s.oid AND r.srsubstate <> 'r'`;
  const subscription = jsonObject({
    oid: 's.oid::bigint',
    name: 's.subname',
    slotName: 's.subslotname',
    publications: 's.subpublications',
    isEnabled: 's.subenabled',
    disablesOnError: since(15, 's.subdisableonerr', 'false'),
    isStreaming: since(16, `s.substream <> 'f'`, 's.substream'),
    synchronousCommit: 's.subsynccommit',
    applyErrors: since(15, 't.apply_error_count'),
    syncErrors: since(15, 't.sync_error_count'),
    conflicts: since(
      18,
      `(SELECT json_object_agg(substr(key, 7), value) FROM json_each(to_json(t)) WHERE starts_with(key, 'confl_'))`,
    ),
    unreadyCount: `(SELECT count(*) FROM ${unready})`,
    unready: jsonArray(
      jsonObject({ oid: 'r.srrelid::bigint', table: tableName('r.srrelid'), state: 'r.srsubstate' }),
      `(SELECT * FROM ${unready} ORDER BY r.srsubstate = 'i', r.srrelid LIMIT ${MAX_UNREADY_TABLES}) r`,
    ),
    workers: `coalesce(workers.list, '[]')`,
  });
  const subscriptions = `pg_subscription s
    ${since(15, 'LEFT JOIN LATERAL pg_stat_get_subscription_stats(s.oid) t ON true', '')}
    LEFT JOIN (
      SELECT w.subid, json_agg(${worker}) AS list
      FROM pg_stat_get_subscription(NULL) w LEFT JOIN pg_stat_get_activity(NULL) a USING (pid) GROUP BY w.subid
    ) workers ON workers.subid = s.oid
    WHERE s.subdbid = ${THIS_DATABASE}`;
  return `${WITH_COPIES} SELECT ${jsonObject({
    subscriptions: jsonArray(subscription, subscriptions),
    clock: epochMs('clock_timestamp()'),
    workerCount: '(SELECT count(*) FROM pg_stat_get_subscription(NULL))',
  })} AS counters`;
}

export class SubscriberSampler extends Sampler<SubscriberFacts, SubscriberSample> {
  readonly #tables = new TableWatch(this.session);

  async readFacts(): Promise<SubscriberFacts> {
    return {
      ...(await readSessionFacts(this.session)),
      ...(await this.session.queryRow<Omit<SubscriberFacts, keyof SessionFacts>>(FACTS)),
    };
  }

  // A failing leader is a new process each time, so its waits are counted under the subscription.
  protected lookSql(): string {
    return `SELECT CASE ${roleOfWorker(this.session.version)} WHEN 'leader' THEN 'of ' || w.subid ELSE w.pid::text END AS key,
      ${WAIT_OF_ACTIVITY} AS wait
      FROM pg_stat_get_subscription(NULL) w JOIN pg_stat_get_activity(NULL) a USING (pid)`;
  }

  protected async readCounters(facts: SubscriberFacts, tally: Tally): Promise<SubscriberSample> {
    const { counters } = await this.session.queryRow<{ counters: SubscriberSample }>(countersSql(facts), [], {
      name: `counters ${facts.cpuSource}`,
    });
    const tables = await this.#tables.read(tally.isAnyBusy);
    return {
      ...counters,
      facts,
      looks: tally.looks,
      subscriptions: counters.subscriptions.map((subscription) => ({
        ...subscription,
        workers: subscription.workers.map((worker) => ({ ...worker, waits: tally.of(String(worker.pid)) })),
        waits: tally.of(`of ${subscription.oid}`),
        tables: tables.get(subscription.oid) ?? [],
      })),
    };
  }
}
