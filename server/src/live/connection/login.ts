import pg from 'pg';
import { ConnectionError } from './error';
import { type ConnectionSettings, type Endpoint, passwordFor } from './settings';
import { addressOf } from './target';
import { tlsAttempts, tlsOptions } from './tls';

interface Login {
  readonly settings: ConnectionSettings;
  readonly endpoint: Endpoint;
  /** Server settings for the session. Sent at start-up, they cannot leak to other clients of a pooler. */
  readonly startup: Readonly<Record<string, string>>;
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

/** Connects to one server, with and without TLS as sslmode says. */
export async function logIn(login: Login): Promise<pg.Client> {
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
        checkMethod(settings, method, bindsChannel);
        return passwordOrThrow(login);
      },
      ssl: usesTls && tlsOptions(settings, endpoint),
      sslnegotiation: usesTls && keywords.sslnegotiation === 'direct' ? 'direct' : 'postgres',
      enableChannelBinding: usesTls && keywords.channel_binding !== 'disable',
      application_name: keywords.application_name || 'replint',
      options: [keywords.options ?? '', ...Object.entries(startup).map(([name, value]) => `-c ${name}=${value}`)]
        .join(' ')
        .trim(),
      connectionTimeoutMillis: settings.timeoutSeconds * 1000,
      keepAlive: true,
    };
    client = new pg.Client(config);
    // The query that a broken connection interrupts, or the next one, reports it.
    client.on('error', () => undefined);
    client.connection
      .once('message', () => (isInHandshake = false))
      .on('authenticationCleartextPassword', () => (method = 'password'))
      .on('authenticationMD5Password', () => (method = 'md5'))
      .on('authenticationSASL', ({ mechanisms }: { mechanisms: string[] }) => {
        method = 'scram-sha-256';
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

function explain(error: NodeJS.ErrnoException, { settings, endpoint }: Login, isInHandshake: boolean): ConnectionError {
  if (error instanceof ConnectionError) return error;
  const server = addressOf(endpoint.host, endpoint.port);
  if (error instanceof pg.DatabaseError) {
    const kind = error.code === '28P01' ? 'password' : error.code === '57P03' ? 'unreachable' : 'refused';
    const hint = error.message.includes('startup parameter') ? ' Connect to the server itself, not to a pooler.' : '';
    return new ConnectionError(kind, `${server} refused the connection: ${error.message}.${hint}`);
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
