import pg from 'pg';
import { ConnectionError } from './error';
import type { Environment } from './files';
import { logIn } from './login';
import { type ConnectionSettings, type Endpoint, resolveSettings } from './settings';
import { addressOf, type Target } from './target';

interface SessionOptions {
  /** The time that each statement may take. */
  readonly timeoutSeconds?: number;
  /** Aborting this gives up the attempt to connect. */
  readonly signal?: AbortSignal;
  readonly env?: Environment;
}

interface QueryOptions {
  /** Prepares the statement under this name, so that the server plans it once. */
  readonly name?: string;
  /** How long to wait for the answer, when the SQL raises its own `statement_timeout`. */
  readonly timeoutSeconds?: number;
}

const OLDEST_VERSION = 14;
const GRACE_SECONDS = 2;

/** One read-only connection whose `search_path` is `pg_catalog` alone. Run one query at a time. */
export class Session {
  readonly #client: pg.Client;
  readonly #timeoutSeconds: number;
  /** `user@host:port/database`. */
  readonly label: string;
  /** The server's major version. */
  version = 0;

  constructor(client: pg.Client, label: string, timeoutSeconds: number) {
    this.#client = client;
    this.#timeoutSeconds = timeoutSeconds;
    this.label = label;
  }

  /** Throws a ConnectionError when the session is gone, else the server's own error, with its SQLSTATE as `code`. */
  async query<Row>(text: string, values: readonly unknown[] = [], options: QueryOptions = {}): Promise<Row[]> {
    const seconds = (options.timeoutSeconds ?? this.#timeoutSeconds) + GRACE_SECONDS;
    // A server that has gone silent cannot enforce its own timeout.
    const watchdog = setTimeout(() => {
      const silence = new ConnectionError('timeout', `${this.label} did not answer within ${seconds} s (timed out).`);
      this.#client.connection.stream.destroy(silence);
    }, seconds * 1000);
    try {
      const results = await this.#client.query({ text, values: [...values], name: options.name });
      // Text with several statements gives a result for each.
      return ([results].flat().at(-1)?.rows ?? []) as Row[];
    } catch (error) {
      if (error instanceof ConnectionError) throw error;
      if (error instanceof pg.DatabaseError && !/^(57P|08)/.test(error.code ?? '')) throw error;
      const reason = error instanceof pg.DatabaseError ? `: ${error.message}` : '';
      throw new ConnectionError('lost', `The connection to ${this.label} was lost${reason}.`);
    } finally {
      clearTimeout(watchdog);
    }
  }

  /** Runs a query that always gives one row. */
  async queryRow<Row>(text: string, values: readonly unknown[] = [], options: QueryOptions = {}): Promise<Row> {
    const [row] = await this.query<Row>(text, values, options);
    if (!row) throw new Error(`${this.label} gave no row where one was expected.`);
    return row;
  }

  /** Never throws, and never waits long for a silent server. */
  async close(): Promise<void> {
    const watchdog = setTimeout(() => this.#client.connection.stream.destroy(), 500);
    await this.#client.end();
    clearTimeout(watchdog);
  }
}

interface Standing {
  readonly version: number;
  readonly isStandby: boolean;
}

/** Connects as libpq would: to the first of the target's hosts that answers and suits it. Throws a ConnectionError. */
export async function openSession(target: Target, options: SessionOptions = {}): Promise<Session> {
  const settings = resolveSettings(target, options.env ?? process.env);
  const wanted = settings.keywords.target_session_attrs || 'any';
  const failures = new Map<Endpoint, ConnectionError>();
  for (const kind of wanted === 'prefer-standby' ? ['standby', 'any'] : [wanted]) {
    for (const endpoint of settings.endpoints) {
      try {
        return await openAt(settings, endpoint, kind, options);
      } catch (error) {
        if (!(error instanceof ConnectionError) || !['unreachable', 'timeout'].includes(error.kind)) throw error;
        failures.set(endpoint, error);
      }
    }
  }
  const errors = [...failures.values()];
  throw new ConnectionError(errors[0]?.kind ?? 'unreachable', errors.map(({ message }) => message).join(' '));
}

export async function withSession<Result>(
  target: Target,
  options: SessionOptions,
  use: (session: Session) => Promise<Result>,
): Promise<Result> {
  const session = await openSession(target, options);
  try {
    return await use(session);
  } finally {
    await session.close();
  }
}

/** `kind` is a value of `target_session_attrs`. */
async function openAt(
  settings: ConnectionSettings,
  endpoint: Endpoint,
  kind: string,
  options: SessionOptions,
): Promise<Session> {
  const { timeoutSeconds = 5, signal } = options;
  const startup = {
    default_transaction_read_only: 'on',
    statement_timeout: `${timeoutSeconds}s`,
    lock_timeout: `${timeoutSeconds / 5}s`,
    search_path: 'pg_catalog',
    jit: 'off',
  };
  const server = addressOf(endpoint.host, endpoint.port);
  const client = await logIn({ settings, endpoint, startup, signal });
  const session = new Session(client, `${settings.user}@${server}/${settings.database}`, timeoutSeconds);
  try {
    const { version, isStandby } = await session.queryRow<Standing>(
      `SELECT current_setting('server_version_num')::int / 10000 AS version, pg_is_in_recovery() AS "isStandby"`,
    );
    if (version < OLDEST_VERSION) {
      throw new ConnectionError(
        'refused',
        `${server} runs PostgreSQL ${version}; Replint needs ${OLDEST_VERSION} or newer.`,
      );
    }
    if (kind !== 'any' && isStandby !== ['standby', 'read-only'].includes(kind)) {
      throw new ConnectionError('unreachable', `${server} does not suit target_session_attrs=${kind}.`);
    }
    session.version = version;
    return session;
  } catch (error) {
    await session.close();
    throw error;
  }
}
