import pg from 'pg';
import { OLDEST_VERSION } from '../../postgres/versions';
import { announcedPid, cancelQuery } from './backend';
import { ConnectionError } from './error';
import type { Environment } from './files';
import { logIn } from './login';
import { beginSql, notHeld, READ_BACK, type ReadBack, safeguards, type ServerSettings } from './safeguards';
import { type ConnectionSettings, type Endpoint, resolveSettings } from './settings';
import { addressOf, type Target } from './target';

export interface SessionOptions {
  /** The time that each statement may take. */
  readonly timeoutSeconds?: number;
  /** More server settings, which hold for every query. */
  readonly settings?: ServerSettings;
  /** Aborting this gives up the attempt to connect, cancels the running query and refuses later ones. */
  readonly signal?: AbortSignal;
  readonly env?: Environment;
}

interface QueryOptions {
  /** Prepares the statement under this name, so that the server plans it once. Behind a pooler it does not. */
  readonly name?: string;
  /** How long to wait for the answer, when the transaction raises `statement_timeout`. */
  readonly timeoutSeconds?: number;
}

interface TransactionOptions {
  /** All queries see one snapshot. */
  readonly isRepeatable?: boolean;
  readonly settings?: ServerSettings;
}

const DEFAULT_TIMEOUT_SECONDS = 5;
const GRACE_SECONDS = 2;

/** Whether the server said no to a query, and the session lives on. */
export function isRefusal(error: unknown): error is pg.DatabaseError {
  return error instanceof pg.DatabaseError;
}

/**
 * One read-only connection whose `search_path` is `pg_catalog` alone. Run one query at a time, and never send SET,
 * BEGIN or PREPARE: behind a pooler they would reach other clients.
 */
export class Session {
  readonly #client: pg.Client;
  readonly #timeoutSeconds: number;
  readonly #settings: ServerSettings;
  readonly #signal: AbortSignal | undefined;
  #isInTransaction = false;
  /** `user@host:port/database`. */
  readonly label: string;
  /** The server's major version. */
  version = 0;
  /** The backend may be shared or may lack the settings, so each query runs in a transaction that brings them. */
  isPooled = false;

  constructor(client: pg.Client, label: string, options: SessionOptions) {
    this.#client = client;
    this.#timeoutSeconds = options.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS;
    this.#settings = settingsOf(options);
    this.#signal = options.signal;
    this.label = label;
  }

  /** Throws a ConnectionError when the session is gone, else the server's own error, with its SQLSTATE as `code`. */
  query<Row>(text: string, values: readonly unknown[] = [], options: QueryOptions = {}): Promise<Row[]> {
    const send = (): Promise<Row[]> => this.#send(text, values, options);
    return this.isPooled && !this.#isInTransaction ? this.transaction(send) : send();
  }

  /** Runs a query that always gives one row. */
  async queryRow<Row>(text: string, values: readonly unknown[] = [], options: QueryOptions = {}): Promise<Row> {
    const [row] = await this.query<Row>(text, values, options);
    if (!row) throw new Error(`${this.label} gave no row where one was expected.`);
    return row;
  }

  /** Runs the queries of `work` in one read-only transaction, and so on one backend. Transactions do not nest. */
  async transaction<Result>(work: () => Promise<Result>, options: TransactionOptions = {}): Promise<Result> {
    const settings = { ...(this.isPooled ? this.#settings : {}), ...options.settings };
    this.#isInTransaction = true;
    try {
      await this.#send(beginSql(settings, options.isRepeatable ?? false));
      return await work();
    } finally {
      this.#isInTransaction = false;
      // After an abort nothing is sent. A pooler then ends the backend, with whatever `work` had left on it.
      await this.#send('ROLLBACK').catch(() => undefined);
    }
  }

  /** Never throws, and never waits long for a silent server. */
  async close(): Promise<void> {
    const watchdog = setTimeout(() => this.#client.connection.stream.destroy(), 500);
    await this.#client.end();
    clearTimeout(watchdog);
  }

  /** Reads the safeguards back, and falls back on a transaction for each query. Throws if even that loses them. */
  async confirmSafeguards(): Promise<void> {
    const wanted = { ...safeguards(this.#timeoutSeconds), transaction_read_only: 'on' };
    const readBack = (): Promise<ReadBack> => this.queryRow<ReadBack>(READ_BACK, [Object.keys(wanted)]);
    const atLogin = await readBack();
    this.isPooled = atLogin.pid !== announcedPid(this.#client) || notHeld(wanted, atLogin).length > 0;
    const lost = this.isPooled ? notHeld(wanted, await readBack()) : [];
    if (lost.length > 0) {
      throw new ConnectionError('refused', `${this.label} does not keep ${lost.join(', ')} as Replint sets them.`);
    }
  }

  async #send<Row>(text: string, values: readonly unknown[] = [], options: QueryOptions = {}): Promise<Row[]> {
    this.#signal?.throwIfAborted();
    const seconds = (options.timeoutSeconds ?? this.#timeoutSeconds) + GRACE_SECONDS;
    // A server that has gone silent cannot enforce its own timeout.
    const watchdog = setTimeout(() => {
      const silence = new ConnectionError('timeout', `${this.label} did not answer within ${seconds} s (timed out).`);
      this.#client.connection.stream.destroy(silence);
    }, seconds * 1000);
    const cancel = (): void => cancelQuery(this.#client);
    this.#signal?.addEventListener('abort', cancel);
    try {
      const name = this.isPooled ? undefined : options.name;
      const results = await this.#client.query({ text, values: [...values], name });
      // Text with several statements gives a result for each.
      return ([results].flat().at(-1)?.rows ?? []) as Row[];
    } catch (error) {
      this.#signal?.throwIfAborted();
      if (error instanceof ConnectionError) throw error;
      if (isRefusal(error) && !/^(57P|08)/.test(error.code ?? '')) throw error;
      const reason = isRefusal(error) ? `: ${error.message}` : '';
      throw new ConnectionError('lost', `The connection to ${this.label} was lost${reason}.`);
    } finally {
      this.#signal?.removeEventListener('abort', cancel);
      clearTimeout(watchdog);
    }
  }
}

function settingsOf({ settings, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS }: SessionOptions): ServerSettings {
  return { ...settings, ...safeguards(timeoutSeconds) };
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
  const server = addressOf(endpoint.host, endpoint.port);
  // PgBouncer would leave a name that came the usual way on its backend.
  const name = { application_name: settings.keywords.application_name || 'replint' };
  const named = { ...options, settings: { ...name, ...options.settings } };
  const client = await logIn({ settings, endpoint, startup: settingsOf(named), signal: options.signal });
  const session = new Session(client, `${settings.user}@${server}/${settings.database}`, named);
  try {
    await session.confirmSafeguards();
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
