import type { QueryResultRow } from 'pg';
import { type Cluster, waitUntil } from '../support/postgres';

/** A new database on each of two servers, for one publication `p` and one slot or subscription `s`. */
export class Experiment {
  static readonly TABLE = 'CREATE TABLE t (id int PRIMARY KEY, note text)';
  readonly conninfo: string;
  readonly #logStart: number;

  private constructor(
    private readonly from: Cluster,
    private readonly to: Cluster,
    private readonly database: string,
  ) {
    this.conninfo = from.conninfo(database);
    this.#logStart = to.log().length;
  }

  static async start(from: Cluster, to: Cluster): Promise<Experiment> {
    const database = await to.createDatabase(await from.createDatabase());
    await Promise.all([from, to].map((cluster) => cluster.query(Experiment.TABLE, database)));
    return new Experiment(from, to, database);
  }

  /** Runs each text in a session of its own, and gives the rows of the last. */
  publisher(...texts: string[]): Promise<QueryResultRow[]> {
    return this.#run(this.from, texts);
  }

  subscriber(...texts: string[]): Promise<QueryResultRow[]> {
    return this.#run(this.to, texts);
  }

  async slot(publish: string): Promise<void> {
    await this.publisher(publish, "SELECT pg_create_logical_replication_slot('s', 'pgoutput')");
  }

  /** The letters of the changes and messages that pgoutput would send. */
  async sent(options: Record<string, string | number> = {}): Promise<string> {
    const all = Object.entries({ proto_version: 1, publication_names: 'p', ...options }).flat();
    const rows = await this.publisher(`SELECT chr(get_byte(data, 0)) AS letter
      FROM pg_logical_slot_peek_binary_changes('s', NULL, NULL, ${all.map((each) => `'${each}'`).join(', ')})`);
    return rows
      .map(({ letter }) => letter)
      .join('')
      .replace(/[^IUDTM]/g, '');
  }

  subscription(options = 'enabled'): string {
    return `CREATE SUBSCRIPTION s CONNECTION '${this.conninfo}' PUBLICATION p WITH (${options})`;
  }

  async stream(publish: string, options?: string): Promise<void> {
    await this.publisher(publish);
    await this.subscriber(this.subscription(options));
    await this.caughtUp();
  }

  async caughtUp(): Promise<void> {
    const copying = "SELECT FROM pg_subscription_rel WHERE srsubstate <> 'r'";
    await waitUntil('every table is copied', async () => (await this.subscriber(copying)).length === 0);
    const [{ lsn }] = await this.publisher("SELECT pg_logical_emit_message(true, 'mark', '') AS lsn");
    const passed = `SELECT FROM pg_stat_replication WHERE application_name = 's' AND write_lsn >= '${lsn}'`;
    await waitUntil('the subscriber has it all', async () => (await this.publisher(passed)).length);
  }

  async received(table = 't'): Promise<number[]> {
    return (await this.subscriber(`SELECT id::int FROM ${table} ORDER BY id`)).map(({ id }) => id);
  }

  failsWith(pattern: string): Promise<RegExpExecArray> {
    return waitUntil(`the log has ${pattern}`, () => new RegExp(pattern).exec(this.to.log().slice(this.#logStart)));
  }

  async disable(): Promise<void> {
    await this.subscriber('ALTER SUBSCRIPTION s DISABLE');
    const working = 'SELECT FROM pg_stat_subscription WHERE pid IS NOT NULL';
    await waitUntil('the workers stop', async () => (await this.subscriber(working)).length === 0);
  }

  async end(): Promise<void> {
    if ((await this.subscriber('SELECT FROM pg_subscription')).length > 0) await this.subscriber('DROP SUBSCRIPTION s');
    else await this.publisher('SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots');
  }

  async #run(cluster: Cluster, texts: string[]): Promise<QueryResultRow[]> {
    let rows: QueryResultRow[] = [];
    for (const sql of texts) rows = await cluster.query(sql, this.database);
    return rows;
  }
}
