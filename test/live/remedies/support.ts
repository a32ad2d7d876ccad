import { expect } from 'vitest';
import type { Diagnosis, Remedy, RemedyId, Tick } from '../../../server/src/diagnosis/diagnosis';
import { remediesOfTick, scriptOf, stepsOfTick } from '../../../server/src/diagnosis/steps';
import { conclude } from '../../../server/src/diagnosis/tracker';
import { auditServers } from '../../../server/src/live/audit/audit';
import { record } from '../../../server/src/live/record';
import { type Followed, type FollowOptions, followScript } from '../../support/follow';
import { type Cluster, waitUntil } from '../../support/postgres';
import { type Servers, type Stage, startServers } from '../../support/stage';

/** All that the diagnoses of this test file have offered, and the remedies that it has followed to a good end. */
export const offered: Remedy[] = [];
export const followed = new Set<RemedyId>();

export async function setParameter(cluster: Cluster, name: string, value?: string): Promise<void> {
  await cluster.query(value === undefined ? `ALTER SYSTEM RESET ${name}` : `ALTER SYSTEM SET ${name} = '${value}'`);
  await cluster.query('SELECT pg_reload_conf()');
}

export async function startPair(ofPublisher: number, ofSubscriber: number): Promise<Servers> {
  const servers = await startServers(ofPublisher, ofSubscriber);
  for (const cluster of [servers.publishers, servers.subscribers])
    await cluster.query('CREATE ROLE monitor LOGIN IN ROLE pg_monitor; CREATE ROLE plain LOGIN');
  await setParameter(servers.subscribers, 'wal_retrieve_retry_interval', '400ms');
  return servers;
}

export function targetsOf({ databases }: Stage, role = 'postgres') {
  const target = (node: string) => ({ text: databases[node]!.cluster.url(databases[node]!.database, role) });
  return { publisher: target('publisher'), subscriber: target('subscriber') };
}

export async function look(stage: Stage, role = 'postgres', seconds = 3): Promise<Tick> {
  const tick = conclude(await record(targetsOf(stage, role), { seconds }));
  offered.push(...remediesOfTick(tick));
  return tick;
}

/** Diagnoses as a superuser and as pg_monitor, who must come to the same verdicts and steps. */
export async function diagnose(stage: Stage, seconds?: number): Promise<Tick> {
  const [tick, monitored] = await Promise.all([look(stage, 'postgres', seconds), look(stage, 'monitor', seconds)]);
  expect(verdictsOf(monitored)).toEqual(verdictsOf(tick));
  expect(stepsOfTick(monitored)).toEqual(stepsOfTick(tick));
  return monitored;
}

export function verdictsOf({ streams }: Tick): Record<string, string> {
  return Object.fromEntries(streams.map(({ subscription, slot, verdict }) => [subscription ?? slot, verdict]));
}

export function streamOf({ streams }: Tick, name: string): Diagnosis {
  return streams.find(({ subscription, slot }) => (subscription ?? slot) === name)!;
}

/** Follows the script of the recommended remedies, or of those named. The audit must find nothing new afterwards. */
export async function mend(stage: Stage, tick: Tick, ids?: RemedyId[], options: FollowOptions = {}): Promise<Followed> {
  const all = remediesOfTick(tick);
  const remedies = ids
    ? ids.flatMap((id) => all.filter((each) => each.id === id))
    : all.filter((each) => each.isRecommended);
  expect(remedies.map(({ id }) => id)).toEqual(expect.arrayContaining(ids ?? []));
  const findings = async () =>
    (await auditServers(targetsOf(stage), {})).findings
      .filter(({ severity }) => severity !== 'info')
      .map(({ rule, object }) => `${rule} ${object}`);
  const script = scriptOf(
    remedies.flatMap(({ steps }) => steps),
    tick.servers,
  );
  const result = await followScript(stage.databases, script, { startsBroken: true, findings, ...options });
  for (const { id } of remedies) followed.add(id);
  return result;
}

export async function rowsOf(stage: Stage, node: string, sql: string) {
  return (await stage.databases[node]!.session.query(sql)).rows;
}

export function logged(stage: Stage, text: string, times = 1): Promise<boolean> {
  return waitUntil(`the log says ${text}`, () => stage.log().split(text).length > times);
}

interface StreamOptions {
  columns?: string;
  filter?: string;
  /** SQL for each side, once its table exists. */
  onPublisher?: string;
  onSubscriber?: string;
  options?: string;
}

/** A script for a table, a publication and a subscription, all of one name. */
export function stream(
  name: string,
  { columns = 'id bigint PRIMARY KEY, note text', ...more }: StreamOptions = {},
): string {
  return `-- replint-node publisher
CREATE TABLE ${name} (${columns}); ${more.onPublisher ?? `INSERT INTO ${name} SELECT generate_series(1, 50)`};
CREATE PUBLICATION ${name} FOR TABLE ${name} ${more.filter ? `WHERE (${more.filter})` : ''};
-- replint-node subscriber
CREATE TABLE ${name} (${columns}); ${more.onSubscriber ?? ''};
CREATE SUBSCRIPTION ${name} CONNECTION 'host=publisher' PUBLICATION ${name} ${more.options ? `WITH (${more.options})` : ''};
`;
}

export const BAD_ID = 963809240;

const ORDERS = `CREATE TABLE "Orders" (id bigint PRIMARY KEY, note text, at timestamptz, doc json);
CREATE TABLE lines (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, label text UNIQUE CHECK (length(label) < 99));`;

/** A table split over subscriptions by a filter that can fail. The first also has another table, and so has `spare`. */
export function split(ways: number, onSubscriber = ''): string {
  const each = (write: (way: number) => string) => Array.from({ length: ways }, (_, way) => write(way)).join('\n');
  const actions = `WITH (publish = 'insert, update, delete')`;
  return `${ORDERS}
INSERT INTO "Orders" SELECT n, 'old', now(), '{"b": 1,  "a": 2}' FROM generate_series(1, 400) n;
INSERT INTO lines (label) SELECT 'line ' || generate_series(1, 50);
CREATE PUBLICATION spare FOR TABLE "Orders", lines ${actions};
${each((way) => `CREATE PUBLICATION p${way} FOR TABLE "Orders" WHERE (abs(hashint8(id)) % ${ways} = ${way})${way ? '' : ', lines'} ${actions};`)}
-- replint-node subscriber
${ORDERS} ${onSubscriber};
${each((way) => `CREATE SUBSCRIPTION s${way} CONNECTION 'host=publisher' PUBLICATION p${way};`)}`;
}

/** Writes a row that stops every walsender of the split, in the middle of a transaction, and a backlog behind it. */
export async function stallSplit(stage: Stage, ways: number): Promise<void> {
  await stage.settle();
  await stage.apply(`INSERT INTO "Orders" (id) SELECT generate_series(401, 420);
    INSERT INTO "Orders" (id) VALUES (421), (422), (423), (${BAD_ID}), (424);
    UPDATE "Orders" SET note = E'tab\\t, line\\n and \\\\.' WHERE id % 7 = 0; DELETE FROM "Orders" WHERE id % 11 = 0;
    UPDATE "Orders" SET id = -id WHERE id BETWEEN 100 AND 110;
    UPDATE lines SET label = 'swap' WHERE id = 1; UPDATE lines SET label = 'line 1' WHERE id = 2;
    UPDATE lines SET label = 'line 2' WHERE id = 1; DELETE FROM lines WHERE id > 45;`);
  for (let way = 0; way < ways; way++) await logged(stage, `slot "s${way}", output plugin`);
}

export async function loseSlots(stage: Stage, count: number): Promise<void> {
  const { cluster } = stage.databases.publisher!;
  await setParameter(cluster, 'max_slot_wal_keep_size', '1MB');
  await waitUntil('the slots are lost', async () => {
    await cluster.query(`SELECT pg_logical_emit_message(true, 'test', ''), pg_switch_wal()`);
    await cluster.query('CHECKPOINT');
    return (await cluster.query(`SELECT FROM pg_replication_slots WHERE wal_status = 'lost'`)).length >= count;
  });
  await setParameter(cluster, 'max_slot_wal_keep_size');
}
