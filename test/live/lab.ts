import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import { cpuHelperSql } from '../../server/src/diagnosis/cpu-helper';
import { Cluster, type ClusterOptions, waitUntil } from '../support/postgres';
import { Link } from './proxy';

/** Who Replint connects as: a superuser, pg_monitor with and without the CPU helper, and a role with no grants. */
export const ROLES = ['postgres', 'helped', 'monitor', 'plain'] as const;
export type Role = (typeof ROLES)[number];

/** Writers rest above this lag, so that a demo left running does not fill the disk. */
const MAX_LAG = 96 * 1024 * 1024;

interface StreamOptions {
  columns?: string;
  filter?: string;
  /** More options for CREATE SUBSCRIPTION. */
  options?: string;
  /** SQL for each side, once its table exists and before the subscription does. */
  onPublisher?: string;
  onSubscriber?: string;
  bytesPerSecond?: number;
  copy?: boolean;
}

/** A publisher and a subscriber. A stream NAME has a table NAME, a publication NAME_pub and a subscription NAME_sub. */
export class Lab {
  #cleanUps: (() => unknown)[] = [];

  private constructor(
    readonly publisher: Cluster,
    readonly subscriber: Cluster,
  ) {}

  static async start(ofPublisher: ClusterOptions = {}, ofSubscriber: ClusterOptions = ofPublisher): Promise<Lab> {
    const clusters = await Promise.all([Cluster.start(ofPublisher), Cluster.start(ofSubscriber)]);
    const roles = `CREATE ROLE monitor LOGIN IN ROLE pg_monitor; CREATE ROLE helped LOGIN IN ROLE pg_monitor;
      CREATE ROLE plain LOGIN; ${cpuHelperSql('helped')}`;
    await Promise.all(clusters.map((cluster) => cluster.query(roles)));
    return new Lab(...clusters);
  }

  targets(role: Role = 'postgres') {
    return {
      publisher: { text: this.publisher.url('postgres', role) },
      subscriber: { text: this.subscriber.url('postgres', role) },
    };
  }

  /** Runs at the next `reset`, last first. */
  defer(cleanUp: () => unknown): void {
    this.#cleanUps.push(cleanUp);
  }

  async session(cluster: Cluster): Promise<pg.Client> {
    const client = await cluster.connect();
    const [{ pid }] = (await client.query('SELECT pg_backend_pid() AS pid')).rows;
    this.defer(() => cluster.query(`SELECT pg_terminate_backend(${pid})`).finally(() => client.end()));
    return client;
  }

  async configure(cluster: Cluster, name: string, value: string): Promise<void> {
    const apply = async (sql: string) => {
      await cluster.query(`ALTER SYSTEM ${sql}`);
      await cluster.query('SELECT pg_reload_conf()');
    };
    await apply(`SET ${name} = '${value}'`);
    await waitUntil(`${name} is ${value}`, async () => (await cluster.query(`SHOW ${name}`))[0]![name] === value);
    this.defer(() => apply(`RESET ${name}`));
  }

  async portOfPublisher(bytesPerSecond?: number): Promise<number> {
    if (!bytesPerSecond) return this.publisher.port;
    const link = await Link.open(this.publisher.port, bytesPerSecond);
    this.defer(() => link.close());
    return link.port;
  }

  async publish(
    name: string,
    { columns = 'id bigserial PRIMARY KEY, note text', filter, onPublisher = '' }: StreamOptions = {},
  ) {
    await this.publisher.query(`CREATE TABLE ${name} (${columns}); ${onPublisher};
      CREATE PUBLICATION ${name}_pub FOR TABLE ${name} ${filter ? `WHERE (${filter})` : ''}`);
    return columns;
  }

  async stream(name: string, options: StreamOptions = {}): Promise<void> {
    const columns = await this.publish(name, options);
    await this.subscriber.query(`CREATE TABLE ${name} (${columns}); ${options.onSubscriber ?? ''}`);
    const port = await this.portOfPublisher(options.bytesPerSecond);
    await this.subscriber.query(`CREATE SUBSCRIPTION ${name}_sub
      CONNECTION 'host=127.0.0.1 port=${port} user=postgres dbname=postgres' PUBLICATION ${name}_pub
      WITH (copy_data = ${options.copy ?? false}${options.options ? `, ${options.options}` : ''})`);
  }

  async slot(name: string) {
    const [slot] = await this.publisher.query(`SELECT * FROM pg_replication_slots WHERE slot_name = '${name}_sub'`);
    return slot;
  }

  /** Waits until the stream runs, and gives its walsender's pid. */
  walsender(name: string): Promise<number> {
    return waitUntil(`${name} is streaming`, async () => (await this.slot(name))?.active_pid);
  }

  /** Repeats SQL on the publisher until the next `reset`. */
  async keepWriting(name: string, sql: string, pauseMs: number): Promise<void> {
    const client = await this.session(this.publisher);
    const hasRoom = `SELECT FROM pg_replication_slots
      WHERE slot_name = '${name}_sub' AND pg_current_wal_lsn() - confirmed_flush_lsn < ${MAX_LAG}`;
    await client.query(sql);
    const write = async () => {
      for (;;) {
        const isFull = (await client.query(hasRoom)).rowCount === 0;
        await sleep(isFull ? 200 : pauseMs);
        if (!isFull) await client.query(sql);
      }
    };
    // It ends when its session does.
    write().catch(() => {});
  }

  async #cleanUp(): Promise<void> {
    for (const cleanUp of this.#cleanUps.splice(0).reverse()) await cleanUp();
  }

  /** Ends every stream, so that the next state has the servers to itself. */
  async reset(): Promise<void> {
    await this.#cleanUp();
    for (const { subname } of await this.subscriber.query('SELECT subname FROM pg_subscription')) {
      const subscription = `SUBSCRIPTION "${subname.replaceAll('"', '""')}"`;
      await this.subscriber.query(`ALTER ${subscription} DISABLE; ALTER ${subscription} SET (slot_name = NONE)`);
      await this.subscriber.query(`DELETE FROM pg_subscription_rel WHERE srsubstate <> 'r'`);
      await this.subscriber.query(`DROP ${subscription}`);
    }
    await waitUntil('all slots are dropped', async () => {
      const left = await this.publisher
        .query(
          `SELECT CASE WHEN active THEN pg_terminate_backend(active_pid)::text
          ELSE pg_drop_replication_slot(slot_name)::text END FROM pg_replication_slots`,
        )
        .catch(() => undefined);
      return left?.length === 0;
    });
    for (const { pubname } of await this.publisher.query('SELECT pubname FROM pg_publication')) {
      await this.publisher.query(`DROP PUBLICATION "${pubname.replaceAll('"', '""')}"`);
    }
  }

  async stop(): Promise<void> {
    await this.#cleanUp().finally(() => Promise.all([this.publisher.stop(), this.subscriber.stop()]));
  }
}
