import type pg from 'pg';
import { parseConninfo } from '../../../server/src/postgres/conninfo';
import { type Cluster, waitUntil } from '../postgres';

/** Where a node lives. */
export interface Database {
  cluster: Cluster;
  database: string;
}

/** A node's database, with a session in it. */
export interface OpenDatabase extends Database {
  session: pg.Client;
}

export interface LiveSubscription {
  name: string;
  isEnabled: boolean;
  publications: string[];
  subscriber: OpenDatabase;
  /** Undefined if it is none of the nodes. */
  publisher: OpenDatabase | undefined;
}

const OWN_SUBSCRIPTIONS = `pg_subscription s WHERE subdbid = (SELECT oid FROM pg_database WHERE datname = current_database())`;

export async function subscriptionsOf({ session }: OpenDatabase): Promise<pg.QueryResultRow[]> {
  const columns = 'subname, subenabled, subpublications, subconninfo, subslotname';
  return (await session.query(`SELECT ${columns} FROM ${OWN_SUBSCRIPTIONS} ORDER BY 1`)).rows;
}

export async function subscriptionsAmong(nodes: readonly OpenDatabase[]): Promise<LiveSubscription[]> {
  const found: LiveSubscription[] = [];
  for (const subscriber of nodes) {
    for (const { subname, subenabled, subpublications, subconninfo, subslotname } of await subscriptionsOf(
      subscriber,
    )) {
      const publisher = nodeAt(nodes, subconninfo) ?? (await nodeWithSlot(nodes, subslotname));
      found.push({ name: subname, isEnabled: subenabled, publications: subpublications, subscriber, publisher });
    }
  }
  return found;
}

/** The node that a connection string leads straight to. */
export function nodeAt<Node extends Database>(nodes: readonly Node[], conninfo: string): Node | undefined {
  const parsed = parseConninfo(conninfo);
  if ('error' in parsed) return undefined;
  const { host, hostaddr = host, port, dbname } = parsed.parameters;
  if (hostaddr !== '127.0.0.1') return undefined;
  return nodes.find(({ cluster, database }) => String(cluster.port) === port && database === dbname);
}

/** A subscription that connects through a proxy names another port. */
async function nodeWithSlot(nodes: readonly OpenDatabase[], slot: string | null): Promise<OpenDatabase | undefined> {
  const query = 'SELECT FROM pg_replication_slots WHERE slot_name = $1 AND database = current_database()';
  for (const node of nodes) if ((await node.session.query(query, [slot])).rowCount) return node;
  return undefined;
}

// What a worker runs into while its forerunner is still on the way out.
const PASSING_ERRORS = /is active for PID|is already active|sync_\d+/;
const REPEATS_OF_A_STALL = 3;

/** What some servers log from now on. */
export class ServerLog {
  readonly #starts: Map<Cluster, number>;

  constructor(clusters: readonly Cluster[]) {
    this.#starts = new Map(clusters.map((cluster) => [cluster, cluster.log().length]));
  }

  text(): string {
    return [...this.#starts].map(([cluster, start]) => cluster.log().slice(start)).join('\n');
  }

  /** The errors of replication workers, each with how often it came. */
  errors(): Map<string, number> {
    const counts = new Map<string, number>();
    for (const [, error] of this.text().matchAll(/^\[logical replication[^\]]*\] ERROR: +(.*)$/gm)) {
      if (!PASSING_ERRORS.test(error!)) counts.set(error!, (counts.get(error!) ?? 0) + 1);
    }
    return counts;
  }

  /** An error that a replication worker keeps running into. */
  stall(repeats = REPEATS_OF_A_STALL): string | undefined {
    return [...this.errors()].find(([, count]) => count >= repeats)?.[0];
  }
}

/** Waits until every enabled subscription has copied its tables and applied all that was written, or stalls. */
export async function settle(subscriptions: readonly LiveSubscription[], log: ServerLog): Promise<void> {
  const publishers = new Set(subscriptions.flatMap(({ publisher }) => publisher ?? []));
  // What a node in the middle of a chain or a loop applies is news to the next.
  const relays = [...publishers].filter((node) => subscriptions.some(({ subscriber }) => subscriber === node));
  for (let round = 0; round <= relays.length; round++) {
    const goals = await markWal(publishers);
    for (const subscription of subscriptions) {
      await waitUntil(`${subscription.name} catches up or stalls`, async () => {
        if ((await hasCaughtUp(subscription, goals.get(subscription.publisher))) || log.stall()) return true;
        // A worker sleeps for a second unless something arrives.
        await markWal(publishers);
        return false;
      });
    }
  }
}

/** Writes to each node's WAL without touching a table, and gives the positions. */
async function markWal(nodes: Iterable<OpenDatabase>): Promise<Map<OpenDatabase | undefined, string>> {
  const positions = new Map<OpenDatabase | undefined, string>();
  for (const node of nodes) {
    const { rows } = await node.session.query(`SELECT pg_logical_emit_message(true, 'stage', '') AS lsn`);
    positions.set(node, rows[0].lsn);
  }
  return positions;
}

async function hasCaughtUp({ name, subscriber }: LiveSubscription, goal: string | undefined): Promise<boolean> {
  const { rows } = await subscriber.session.query(
    `SELECT CASE WHEN subenabled
       THEN NOT EXISTS (SELECT FROM pg_subscription_rel WHERE srsubid = s.oid AND srsubstate <> 'r')
         AND EXISTS (SELECT FROM pg_stat_subscription WHERE subid = s.oid AND relid IS NULL AND latest_end_lsn >= $2)
       ELSE NOT EXISTS (SELECT FROM pg_stat_subscription WHERE subid = s.oid AND pid IS NOT NULL) END AS done
     FROM ${OWN_SUBSCRIPTIONS} AND subname = $1`,
    [name, goal],
  );
  return rows[0].done;
}

/** Disables the enabled subscriptions, so that they apply nothing, and gives a function that enables them again. */
export async function holdBack(nodes: readonly OpenDatabase[]): Promise<() => Promise<void>> {
  const held = (await subscriptionsAmong(nodes)).filter(({ isEnabled }) => isEnabled);
  const alter = async (action: string) => {
    for (const { name, subscriber } of held)
      await subscriber.session.query(`ALTER SUBSCRIPTION ${subscriber.session.escapeIdentifier(name)} ${action}`);
  };
  await alter('DISABLE');
  const stopWorkers = `SELECT pg_terminate_backend(pid) FROM pg_stat_subscription
    WHERE pid IS NOT NULL AND subid = (SELECT s.oid FROM ${OWN_SUBSCRIPTIONS} AND subname = $1)`;
  for (const { name, subscriber } of held)
    await waitUntil(`${name} stops`, async () => (await subscriber.session.query(stopWorkers, [name])).rowCount === 0);
  return () => alter('ENABLE');
}

/**
 * Points every connection string at a node, so that no server is ever sent to a host that a script names.
 * `host=NAME` stands for that node, and any other host for the first.
 */
export function withLocalConnections(sql: string, nodes: ReadonlyMap<string, Database>): string {
  if (!/\bsubscription\b/i.test(sql)) return sql;
  const all = [...nodes.values()];
  return sql.replace(/\b(connection\s+)(?:e?'((?:[^']|'')*)'|(\$\w*\$)([^]*?)\3)/gi, (_, lead, quoted, _tag, plain) => {
    const conninfo = plain ?? quoted.replaceAll("''", "'");
    const parsed = parseConninfo(conninfo);
    if ('error' in parsed) return `${lead}'malformed'`;
    const named = nodeAt(all, conninfo) ?? nodes.get(parsed.parameters.host ?? '');
    const { cluster, database } = named ?? nodes.get('publisher') ?? all[0]!;
    return `${lead}'${cluster.conninfo(database)}'`;
  });
}
