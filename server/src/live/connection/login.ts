import { EventEmitter } from 'node:events';
import type { Duplex } from 'node:stream';
import pg from 'pg';
import { ConnectionError } from './error';
import { type ServerSettings, startupOptions } from './safeguards';
import { type ConnectionSettings, type Endpoint, passwordFor } from './settings';
import { addressOf } from './target';
import { tlsAttempts, tlsOptions } from './tls';

interface Login {
  readonly settings: ConnectionSettings;
  readonly endpoint: Endpoint;
  /** Server settings to ask for at start-up. A pooler may drop them. */
  readonly startup: ServerSettings;
  readonly signal: AbortSignal | undefined;
}

const NETWORK_ERRORS: Readonly<Record<string, string>> = {
  ECONNREFUSED: 'connection refused. Check the host and port, and that the server is running',
  ENOENT: 'no such socket. Check that the server is running',
  ENOTFOUND: 'the host name is not known',
  EAI_AGAIN: 'the host name could not be looked up',
  EHOSTUNREACH: 'no route to the host',
  ENETUNREACH: 'no route to the network',
  ETIMEDOUT: 'the host does not answer',
};

/** By their numbers in the protocol. */
const UNSUPPORTED_LOGINS: Readonly<Record<string, string>> = { 2: 'Kerberos', 7: 'GSSAPI', 9: 'SSPI' };

/** How PgBouncer and Amazon's RDS Proxy refuse start-up options. */
const REFUSES_OPTIONS = /startup parameter|command-line options/;

/** Connects to one server. Where a pooler refuses the start-up settings, it connects without them. */
export function logIn(login: Login): Promise<pg.Client> {
  return negotiate(login).catch((error: unknown) => {
    if (!(error instanceof ConnectionError && REFUSES_OPTIONS.test(error.message))) throw error;
    return negotiate({ ...login, startup: {} });
  });
}

/** Tries with and without TLS, as sslmode says. */
async function negotiate(login: Login): Promise<pg.Client> {
  const [first = false, second] = tlsAttempts(login.settings, login.endpoint);
  try {
    return await attempt(login, first);
  } catch (error) {
    if (second === undefined || !(error instanceof ConnectionError)) throw error;
    if (error.kind === 'unreachable' || error.kind === 'timeout') throw error;
    return attempt(login, second).catch((later: unknown) => {
      const saysMore = later instanceof ConnectionError && (error.kind === 'tls' || later.kind === 'password');
      throw saysMore ? later : error;
    });
  }
}

async function attempt(login: Login, usesTls: boolean): Promise<pg.Client> {
  const { settings, endpoint, startup, signal } = login;
  const { keywords } = settings;
  signal?.throwIfAborted();
  let method = 'none';
  let bindsChannel = false;
  let isInHandshake = usesTls;
  let client: pg.Client | undefined;
  const hangUp = (): void => void client?.connection.stream.destroy();
  signal?.addEventListener('abort', hangUp);
  try {
    const config: pg.ClientConfig & { enableChannelBinding: boolean } = {
      host: endpoint.address,
      port: endpoint.port,
      user: settings.user,
      database: settings.database,
      password: () => {
        if (method === 'oauth') throw unsupportedLogin(login, 'OAuth');
        checkMethod(settings, method, bindsChannel);
        return passwordOrThrow(login);
      },
      ssl: usesTls && tlsOptions(settings, endpoint),
      sslnegotiation: usesTls && keywords.sslnegotiation === 'direct' ? 'direct' : 'postgres',
      enableChannelBinding: usesTls && keywords.channel_binding !== 'disable',
      options: [keywords.options ?? '', ...startupOptions(startup)].join(' ').trim(),
      connectionTimeoutMillis: settings.timeoutSeconds * 1000,
      keepAlive: true,
    };
    client = new pg.Client(config);
    // The query that a broken connection interrupts, or the next one, reports it.
    client.on('error', () => undefined);
    containParserErrors(client);
    client.connection
      .once('message', () => (isInHandshake = false))
      .on('authenticationCleartextPassword', () => (method = 'password'))
      .on('authenticationMD5Password', () => (method = 'md5'))
      .on('authenticationSASL', ({ mechanisms }: { mechanisms: string[] }) => {
        method = mechanisms.includes('OAUTHBEARER') ? 'oauth' : 'scram-sha-256';
        bindsChannel = config.enableChannelBinding && mechanisms.includes('SCRAM-SHA-256-PLUS');
      });
    await client.connect();
    checkMethod(settings, method, bindsChannel);
    return client;
  } catch (error) {
    hangUp();
    signal?.throwIfAborted();
    throw explain(error as NodeJS.ErrnoException, login, isInHandshake);
  } finally {
    signal?.removeEventListener('abort', hangUp);
  }
}

/** node-postgres throws from the socket's handler on a message that it does not know, which would end the process. */
function containParserErrors(client: pg.Client): void {
  const connection = client.connection as pg.Connection & { attachListeners(stream: EventEmitter): void };
  const attachParser = connection.attachListeners.bind(connection);
  connection.attachListeners = (socket: Duplex) => {
    const parser = new EventEmitter();
    attachParser(parser);
    socket.on('data', (chunk: Buffer) => {
      try {
        parser.emit('data', chunk);
      } catch (error) {
        socket.destroy(error as Error);
      }
    });
  };
}

function unsupportedLogin({ settings, endpoint }: Login, method: string): ConnectionError {
  return new ConnectionError(
    'refused',
    `${addressOf(endpoint.host, endpoint.port)} asks "${settings.user}" to log in with ${method}, which Replint does not support. ` +
      'Use a role that logs in with a password or a client certificate.',
  );
}

/** node-postgres knows neither `require_auth` nor `channel_binding=require`. */
function checkMethod({ keywords }: ConnectionSettings, method: string, bindsChannel: boolean): void {
  if (keywords.channel_binding === 'require' && !bindsChannel) {
    throw new ConnectionError('refused', 'channel_binding=require, but the server does not use SCRAM over TLS.');
  }
  const listed = keywords.require_auth ? keywords.require_auth.split(',') : [];
  const isAllowed = listed.every((name) => name.startsWith('!'))
    ? !listed.includes(`!${method}`)
    : listed.includes(method);
  if (!isAllowed) throw new ConnectionError('refused', `require_auth forbids the server's method, "${method}".`);
}

function passwordOrThrow({ settings, endpoint }: Login): string {
  const { password, problem } = passwordFor(settings, endpoint);
  if (password) return password;
  throw new ConnectionError(
    'password',
    `${addressOf(endpoint.host, endpoint.port)} asks for the password of "${settings.user}", and none was given` +
      (problem ? `: ${problem}.` : ' in the connection, PGPASSWORD or the password file.'),
  );
}

function explain(error: NodeJS.ErrnoException, login: Login, isInHandshake: boolean): ConnectionError {
  if (error instanceof ConnectionError) return error;
  const { settings, endpoint } = login;
  const [, method] = /^Unknown authenticationOk message type (\d+)/.exec(error.message) ?? [];
  if (method) return unsupportedLogin(login, UNSUPPORTED_LOGINS[method] ?? `method ${method}`);
  const server = addressOf(endpoint.host, endpoint.port);
  if (error instanceof pg.DatabaseError) {
    // PgBouncer gives all its errors one code.
    const isWrongPassword =
      error.code === '28P01' || (error.code === '08P01' && /(password|SASL) authentication failed/.test(error.message));
    const kind = isWrongPassword ? 'password' : error.code === '57P03' ? 'unreachable' : 'refused';
    return new ConnectionError(kind, `${server} refused the connection: ${error.message}.`);
  }
  if (error.message === 'timeout expired') {
    return new ConnectionError('timeout', `${server} did not answer within ${settings.timeoutSeconds} s (timed out).`);
  }
  const network = error.syscall === 'open' ? undefined : NETWORK_ERRORS[error.code ?? ''];
  if (network) return new ConnectionError('unreachable', `Cannot connect to ${server}: ${network}.`);
  const reason = error.message.trim().replace(/[.:]$/, '');
  return isInHandshake
    ? new ConnectionError('tls', `TLS with ${server} failed (sslmode=${settings.sslmode}): ${reason}.`)
    : new ConnectionError('unreachable', `Cannot connect to ${server}: ${reason}.`);
}
