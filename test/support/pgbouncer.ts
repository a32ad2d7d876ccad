import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { type Cluster, waitUntil } from './postgres';
import { findOnPath, freePort, installFromDebian, isRoot } from './tools';

interface PoolerOptions {
  mode: 'session' | 'transaction' | 'statement';
  /** Whether it drops start-up options in silence. By default PgBouncer refuses them. */
  ignoresOptions?: boolean;
  /** Backends for each database and role. With one, each client gets the backend that the last one had. */
  poolSize?: number;
  /** The roles that may log in. They need no password. */
  users?: readonly string[];
}

function pgbouncerPath(): string {
  const find = () => findOnPath('pgbouncer') ?? ['/usr/sbin/pgbouncer'].find(existsSync);
  const path = find() ?? (installFromDebian('pgbouncer') ? find() : undefined);
  if (!path) throw new Error('The tests need PgBouncer and could not install it. Put pgbouncer on the PATH.');
  return path;
}

/** A throwaway PgBouncer on loopback, in front of every database of one cluster. It never cleans up after a client. */
export class Pooler {
  private constructor(
    readonly port: number,
    private readonly child: ChildProcess,
  ) {}

  static async start(cluster: Cluster, options: PoolerOptions): Promise<Pooler> {
    const { mode, ignoresOptions = false, poolSize = 1, users = ['postgres', 'monitor'] } = options;
    const port = await freePort();
    const [config, userList] = [join(cluster.folder, `${port}.ini`), join(cluster.folder, `${port}.users`)];
    writeFileSync(userList, users.map((user) => `"${user}" ""\n`).join(''));
    const lines = [
      '[databases]',
      `* = host=127.0.0.1 port=${cluster.port}`,
      '[pgbouncer]',
      'listen_addr = 127.0.0.1',
      `listen_port = ${port}`,
      'unix_socket_dir =',
      'auth_type = trust',
      `auth_file = ${userList}`,
      `pool_mode = ${mode}`,
      `default_pool_size = ${poolSize}`,
      'server_reset_query =',
      `ignore_startup_parameters = ${ignoresOptions ? 'options' : ''}`,
    ];
    writeFileSync(config, `${lines.join('\n')}\n`);
    // Like PostgreSQL, PgBouncer refuses to run as root.
    const { uid, gid } = statSync(cluster.folder);
    const child = spawn(pgbouncerPath(), [config], { ...(isRoot && { uid, gid }), stdio: 'ignore' });
    process.once('exit', () => child.kill('SIGKILL'));
    const pooler = new Pooler(port, child);
    await waitUntil('PgBouncer accepts connections', () => {
      if (child.exitCode !== null) throw new Error(`PgBouncer did not start with ${config}`);
      return pooler.query('SELECT 1').catch(() => undefined);
    });
    return pooler;
  }

  url(database = 'postgres', user = 'postgres'): string {
    return `postgresql://${user}@127.0.0.1:${this.port}/${database}`;
  }

  /** Runs one statement as any other client of the pooler would. */
  async query(sql: string, database = 'postgres', user = 'postgres'): Promise<pg.QueryResultRow[]> {
    const client = new pg.Client({ host: '127.0.0.1', port: this.port, user, database, ssl: false });
    await client.on('error', () => {}).connect();
    try {
      return (await client.query(sql)).rows;
    } finally {
      await client.end();
    }
  }

  async stop(): Promise<void> {
    this.child.kill('SIGKILL');
    await once(this.child, 'exit');
  }
}
