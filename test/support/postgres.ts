import { type ChildProcess, execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, chownSync, closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import pg from 'pg';
import { postgresBin, testVersion } from './postgres-binaries';
import { freePort, isRoot } from './tools';

const idOfNobody = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
const owner = isRoot ? { uid: idOfNobody('-u'), gid: idOfNobody('-g') } : undefined;

const SETTINGS = {
  listen_addresses: '127.0.0.1',
  unix_socket_directories: '',
  wal_level: 'logical',
  fsync: 'off',
  log_line_prefix: '[%b] ',
  shared_buffers: '32MB',
  max_connections: 200,
  max_replication_slots: 100,
  max_wal_senders: 100,
  max_worker_processes: 110,
  max_logical_replication_workers: 100,
};

const running = new Set<Cluster>();
process.on('exit', () => running.forEach((cluster) => cluster.abandon()));

export interface ClusterOptions {
  version?: number;
  settings?: Record<string, string | number>;
}

/** A throwaway PostgreSQL server on loopback. Its superuser is `postgres`, and it trusts every role. */
export class Cluster {
  #postmaster: ChildProcess | undefined;
  #databases = 0;
  readonly data: string;

  private constructor(
    readonly version: number,
    readonly bin: string,
    readonly port: number,
    readonly folder: string,
  ) {
    this.data = join(folder, 'data');
  }

  static async start({ version = testVersion(), settings = {} }: ClusterOptions = {}): Promise<Cluster> {
    const bin = postgresBin(version);
    const folder = mkdtempSync(join(tmpdir(), 'replint-pg-'));
    if (owner) chownSync(folder, owner.uid, owner.gid);
    const cluster = new Cluster(version, bin, await freePort(), folder);
    running.add(cluster);
    const initdb = ['-D', cluster.data, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'];
    await promisify(execFile)(join(bin, 'initdb'), initdb, { ...owner, cwd: folder });
    const lines = Object.entries({
      ...SETTINGS,
      ...(version >= 18 && { max_active_replication_origins: 100 }),
      port: cluster.port,
      ...settings,
    }).map(([k, v]) => `${k} = '${v}'\n`);
    appendFileSync(join(cluster.data, 'postgresql.conf'), lines.join(''));
    await cluster.boot();
    return cluster;
  }

  url(database = 'postgres', user = 'postgres'): string {
    return `postgresql://${user}@127.0.0.1:${this.port}/${database}`;
  }

  /** For the CONNECTION clause of a subscription. */
  conninfo(database = 'postgres'): string {
    return `host=127.0.0.1 port=${this.port} user=postgres dbname=${database}`;
  }

  async connect(database = 'postgres', user = 'postgres'): Promise<pg.Client> {
    const client = new pg.Client({ host: '127.0.0.1', port: this.port, user, database, ssl: false });
    // Stopping the server ends its sessions; a query that this interrupts still rejects.
    client.on('error', () => {});
    await client.connect();
    return client;
  }

  /** Runs SQL in a session of its own and returns the rows of its last statement. */
  async query(sql: string, database = 'postgres'): Promise<pg.QueryResultRow[]> {
    const client = await this.connect(database);
    try {
      return [await client.query(sql)].flat().at(-1)!.rows;
    } finally {
      await client.end();
    }
  }

  async createDatabase(name = `db_${++this.#databases}`): Promise<string> {
    await this.query(`CREATE DATABASE ${pg.escapeIdentifier(name)}`);
    return name;
  }

  log(): string {
    return readFileSync(join(this.folder, 'server.log'), 'utf8');
  }

  /** Starts the server, the first time or after `halt`. */
  async boot(): Promise<void> {
    const log = openSync(join(this.folder, 'server.log'), 'a');
    const options = { ...owner, cwd: this.folder };
    const postmaster = spawn(join(this.bin, 'postgres'), ['-D', this.data], {
      ...options,
      stdio: ['ignore', log, log],
    });
    closeSync(log);
    this.#postmaster = postmaster;
    await waitUntil(`PostgreSQL ${this.version} accepts connections`, () => {
      if (postmaster.exitCode !== null) throw new Error(`PostgreSQL did not start:\n${this.log()}`);
      return this.query('SELECT 1').catch(() => undefined);
    });
  }

  /** Stops the server and keeps its data. An immediate stop does not wait for walsenders, and acts as a crash. */
  async halt(mode: 'fast' | 'immediate' = 'fast'): Promise<void> {
    const postmaster = this.#postmaster;
    if (!postmaster || postmaster.exitCode !== null || postmaster.signalCode !== null) return;
    postmaster.kill(mode === 'fast' ? 'SIGINT' : 'SIGQUIT');
    await once(postmaster, 'exit');
  }

  async stop(): Promise<void> {
    await this.halt('immediate');
    this.abandon();
  }

  /** The part of `stop` that can run while the process exits. */
  abandon(): void {
    this.#postmaster?.kill('SIGQUIT');
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
    running.delete(this);
  }
}

/** Polls until `check` gives a truthy value, and returns it. */
export async function waitUntil<T>(what: string, check: () => T | Promise<T>, seconds = 60): Promise<NonNullable<T>> {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    const result = await check();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`Waited ${seconds} s in vain until ${what}`);
    await sleep(50);
  }
}
