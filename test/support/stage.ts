import pg from 'pg';
import { isSymbol, tokenize } from '../../server/src/sql/lexer';
import {
  type OpenDatabase,
  ServerLog,
  settle,
  subscriptionsAmong,
  subscriptionsOf,
  withLocalConnections,
} from './follow/streams';
import { Cluster, waitUntil } from './postgres';

const SETTINGS = {
  wal_retrieve_retry_interval: '50ms',
  autovacuum: 'off',
  full_page_writes: 'off',
  // A subscriber confirms only what it has flushed, so this is the pace of every wait.
  wal_writer_delay: '20ms',
};

/** Two clusters: a subscription cannot make its slot on its own cluster. */
export interface Servers {
  publishers: Cluster;
  subscribers: Cluster;
}

export async function startServers(version?: number, ofSubscribers = version): Promise<Servers> {
  const start = (each?: number) => Cluster.start({ version: each, settings: SETTINGS });
  const [publishers, subscribers] = await Promise.all([start(version), start(ofSubscribers)]);
  return { publishers, subscribers };
}

export async function stopServers({ publishers, subscribers }: Servers): Promise<void> {
  await Promise.all([publishers.stop(), subscribers.stop()]);
}

export type StageNode = OpenDatabase;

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

/**
 * A new database for each node of a script. Nodes whose name starts with `publisher` share one cluster and the rest
 * the other. Slot names are global, so close a stage before the next one opens on the same servers.
 */
export class Stage {
  readonly #nodes = new Map<string, StageNode>();
  #log!: ServerLog;

  constructor(private readonly servers: Servers) {
    this.forgetLog();
  }

  /** From here on only new errors count as a stall. */
  forgetLog(): void {
    this.#log = new ServerLog([this.servers.publishers, this.servers.subscribers]);
  }

  /** The nodes by name, as `follow` takes them. */
  get databases(): Record<string, StageNode> {
    return Object.fromEntries(this.#nodes);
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
    for (const { node, sql } of statements)
      await this.#nodes.get(node)!.session.query(withLocalConnections(sql, this.#nodes));
  }

  /** The same, but each copy ends before the script goes on, so that no later statement races with it. */
  async applySettling(script: string): Promise<void> {
    const statements = statementsOf(script);
    for (const name of ['publisher', ...statements.map(({ node }) => node)]) await this.node(name);
    let [isInBlock, isCopying] = [false, false];
    for (const { node, sql } of statements) {
      if (isCopying && !isInBlock && !/^CREATE SUBSCRIPTION/i.test(sql)) {
        await this.settle();
        isCopying = false;
      }
      await this.apply(`-- replint-node ${node}\n${sql}`);
      isCopying ||= /^(CREATE SUBSCRIPTION|ALTER SUBSCRIPTION \S+ (ENABLE|\w+ PUBLICATION))/i.test(sql);
      if (/^(BEGIN|COMMIT|ROLLBACK)\s*$/i.test(sql)) isInBlock = /^BEGIN/i.test(sql);
    }
  }

  /** What the servers have logged since `forgetLog`. */
  log(): string {
    return this.#log.text();
  }

  /** An error that a replication worker keeps running into. */
  stall(): string | undefined {
    return this.#log.stall();
  }

  /** Waits until every enabled subscription has copied its tables and applied all that was written, or stalls. */
  async settle(): Promise<void> {
    await settle(await subscriptionsAmong(this.nodes), this.#log);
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

/** Runs a script on a new stage, hands that to `work`, and closes it. */
export async function onStage<T>(servers: Servers, script: string, work: (stage: Stage) => Promise<T>): Promise<T> {
  const stage = new Stage(servers);
  try {
    await stage.apply(script);
    return await work(stage);
  } finally {
    await stage.close();
  }
}

function unlessInUse(error: pg.DatabaseError): undefined {
  if (error.code !== '55006') throw error;
}
