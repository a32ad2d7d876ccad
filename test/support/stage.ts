import pg from 'pg';
import { parseConninfo } from '../../server/src/postgres/conninfo';
import { isSymbol, tokenize } from '../../server/src/sql/lexer';
import { Cluster, waitUntil } from './postgres';

const SETTINGS = {
  wal_retrieve_retry_interval: '50ms',
  autovacuum: 'off',
  full_page_writes: 'off',
  log_line_prefix: '[%b] ',
};

/** Two clusters of one version: a subscription cannot make its slot on its own cluster. */
export interface Servers {
  publishers: Cluster;
  subscribers: Cluster;
}

export async function startServers(version?: number): Promise<Servers> {
  const start = () => Cluster.start({ version, settings: SETTINGS });
  const [publishers, subscribers] = await Promise.all([start(), start()]);
  return { publishers, subscribers };
}

export async function stopServers({ publishers, subscribers }: Servers): Promise<void> {
  await Promise.all([publishers.stop(), subscribers.stop()]);
}

/** A node's database, with the session in which its statements run. */
export interface StageNode {
  cluster: Cluster;
  database: string;
  session: pg.Client;
}

/** A script's statements, each with the node that its directives put it on. */
export function statementsOf(script: string): { node: string; sql: string }[] {
  const parts = ['publisher', ...script.split(/^-- replint-node (\S+).*$/m)];
  return parts.flatMap((text, at) => {
    if (at % 2 === 0) return [];
    const statements: string[] = [];
    let start: number | undefined;
    for (const token of tokenize(`${text}\n;`)) {
      if (!isSymbol(token, ';')) start ??= token.start;
      else if (start !== undefined) {
        statements.push(text.slice(start, token.start));
        start = undefined;
      }
    }
    return statements.map((sql) => ({ node: parts[at - 1]!, sql }));
  });
}

// What a worker runs into while its forerunner is still on the way out.
const PASSING_ERRORS = /is active for PID|is already active|sync_\d+/;
const REPEATS_OF_A_STALL = 3;

/**
 * A new database for each node of a script. Nodes whose name starts with `publisher` share one cluster and the rest
 * the other. Slot names are global, so close a stage before the next one opens on the same servers.
 */
export class Stage {
  readonly #nodes = new Map<string, StageNode>();
  #logStarts: number[] = [];

  constructor(private readonly servers: Servers) {
    this.forgetLog();
  }

  /** From here on only new errors count as a stall. */
  forgetLog(): void {
    this.#logStarts = this.#clusters.map((cluster) => cluster.log().length);
  }

  get #clusters(): Cluster[] {
    return [this.servers.publishers, this.servers.subscribers];
  }

  get nodes(): StageNode[] {
    return [...this.#nodes.values()];
  }

  async node(name: string): Promise<StageNode> {
    if (!this.#nodes.has(name)) {
      const cluster = name.startsWith('publisher') ? this.servers.publishers : this.servers.subscribers;
      const database = await cluster.createDatabase();
      this.#nodes.set(name, { cluster, database, session: await cluster.connect(database) });
    }
    return this.#nodes.get(name)!;
  }

  /** Runs a script statement by statement, and throws the first error. `host=NAME` stands for that node. */
  async apply(script: string): Promise<void> {
    const statements = statementsOf(script);
    for (const name of ['publisher', ...statements.map(({ node }) => node)]) await this.node(name);
    for (const { node, sql } of statements) await this.#nodes.get(node)!.session.query(this.#connected(sql));
  }

  /** Every connection string is replaced, so that no server is ever sent to a host that a script names. */
  #connected(sql: string): string {
    if (!/\bsubscription\b/i.test(sql)) return sql;
    return sql.replace(
      /\b(connection\s+)(?:e?'((?:[^']|'')*)'|(\$\w*\$)([^]*?)\3)/gi,
      (_, lead, quoted, _tag, plain) => {
        const parsed = parseConninfo(plain ?? quoted.replaceAll("''", "'"));
        if ('error' in parsed) return `${lead}'malformed'`;
        const { cluster, database } = this.#nodes.get(parsed.parameters.host ?? '') ?? this.#nodes.get('publisher')!;
        return `${lead}'${cluster.conninfo(database)}'`;
      },
    );
  }

  /** What the servers have logged since `forgetLog`. */
  log(): string {
    return this.#clusters.map((cluster, at) => cluster.log().slice(this.#logStarts[at])).join('\n');
  }

  /** An error that a replication worker keeps running into. */
  stall(): string | undefined {
    const counts = new Map<string, number>();
    for (const [, error] of this.log().matchAll(/^\[logical replication[^\]]*\] ERROR: +(.*)$/gm)) {
      if (!PASSING_ERRORS.test(error!)) counts.set(error!, (counts.get(error!) ?? 0) + 1);
    }
    return [...counts].find(([, count]) => count >= REPEATS_OF_A_STALL)?.[0];
  }

  /** Waits until every enabled subscription has copied its tables and applied all that was written, or stalls. */
  async settle(): Promise<void> {
    const subscribers = [];
    for (const node of this.nodes) if ((await subscriptionsOf(node)).length > 0) subscribers.push(node);
    // What one node applies may be news to the next.
    for (let round = 0; round < subscribers.length + Number(subscribers.length > 1); round++) {
      const goals = await this.#markWal();
      for (const node of subscribers) {
        await waitUntil('the subscriptions catch up or stall', async () => {
          if (this.stall() ?? (await hasCaughtUp(node, goals))) return true;
          // A worker sleeps for a second unless something arrives.
          await this.#markWal();
          return false;
        });
      }
    }
  }

  /** Writes to each cluster's WAL without touching a table, and gives the positions by port. */
  async #markWal(): Promise<Record<number, string>> {
    const positions: Record<number, string> = {};
    for (const { cluster, session } of this.nodes) {
      if (cluster.port in positions) continue;
      const { rows } = await session.query(`SELECT pg_logical_emit_message(true, 'stage', '') AS lsn`);
      positions[cluster.port] = rows[0].lsn;
    }
    return positions;
  }

  async close(): Promise<void> {
    for (const node of this.nodes) {
      await node.session.query('ROLLBACK');
      for (const { subname } of await subscriptionsOf(node)) {
        const name = pg.escapeIdentifier(subname);
        await node.session.query(
          `ALTER SUBSCRIPTION ${name} DISABLE; ALTER SUBSCRIPTION ${name} SET (slot_name = NONE)`,
        );
        await node.session.query(`DROP SUBSCRIPTION ${name}`);
      }
      await node.session.end();
    }
    for (const { cluster, database } of this.nodes) {
      // Its slots go with it, once their walsenders have.
      const drop = () => cluster.query(`DROP DATABASE ${database} WITH (FORCE)`).catch(unlessInUse);
      await waitUntil(`${database} is dropped`, drop);
    }
  }
}

function unlessInUse(error: pg.DatabaseError): undefined {
  if (error.code !== '55006') throw error;
}

const OWN_SUBSCRIPTIONS = `pg_subscription s WHERE subdbid = (SELECT oid FROM pg_database WHERE datname = current_database())`;

export async function subscriptionsOf({ session }: StageNode): Promise<{ subname: string }[]> {
  return (await session.query(`SELECT subname FROM ${OWN_SUBSCRIPTIONS}`)).rows;
}

async function hasCaughtUp({ session }: StageNode, goals: Record<number, string>): Promise<boolean> {
  const { rows } = await session.query(
    `SELECT bool_and(CASE WHEN subenabled
       THEN NOT EXISTS (SELECT FROM pg_subscription_rel WHERE srsubid = s.oid AND srsubstate <> 'r')
         AND EXISTS (SELECT FROM pg_stat_subscription WHERE subid = s.oid AND relid IS NULL
           AND latest_end_lsn >= ($1::jsonb ->> substring(subconninfo FROM 'port=(\\d+)'))::pg_lsn)
       ELSE NOT EXISTS (SELECT FROM pg_stat_subscription WHERE subid = s.oid AND pid IS NOT NULL) END) AS done
     FROM ${OWN_SUBSCRIPTIONS}`,
    [goals],
  );
  return rows[0].done;
}
