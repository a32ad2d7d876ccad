import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { ConnectionError } from './error';
import { type Environment, readPassfile, readService, userFile } from './files';
import { invalid, type Keywords, readKeywords, type Target } from './target';

export interface Endpoint {
  /** The name that a certificate and the password file must match, or the folder of a Unix socket. */
  readonly host: string;
  /** The address to connect to. */
  readonly address: string;
  readonly port: number;
}

/** A target with libpq's defaults filled in: from its service, then from PG* variables. */
export interface ConnectionSettings {
  readonly keywords: Keywords;
  readonly env: Environment;
  readonly endpoints: readonly Endpoint[];
  readonly user: string;
  readonly database: string;
  readonly sslmode: string;
  readonly timeoutSeconds: number;
}

const VARIABLES: Readonly<Record<string, string>> = {
  dbname: 'PGDATABASE',
  passfile: 'PGPASSFILE',
  application_name: 'PGAPPNAME',
  connect_timeout: 'PGCONNECT_TIMEOUT',
  ...Object.fromEntries(
    `host hostaddr port user password options channel_binding require_auth requirepeer gssencmode sslmode sslcert
    sslcertmode sslkey sslrootcert sslcrl sslcrldir sslsni sslnegotiation ssl_min_protocol_version
    ssl_max_protocol_version target_session_attrs load_balance_hosts requiressl`
      .split(/\s+/)
      .map((keyword) => [keyword, `PG${keyword.replaceAll('_', '').toUpperCase()}`]),
  ),
};

const TLS_VERSIONS = ['TLSv1', 'TLSv1.1', 'TLSv1.2', 'TLSv1.3'];
const CHOICES = {
  sslmode: ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'],
  sslnegotiation: ['postgres', 'direct'],
  sslcertmode: ['disable', 'allow'],
  ssl_min_protocol_version: TLS_VERSIONS,
  ssl_max_protocol_version: TLS_VERSIONS,
  channel_binding: ['disable', 'prefer', 'require'],
  gssencmode: ['disable', 'prefer'],
  target_session_attrs: ['any', 'read-write', 'read-only', 'primary', 'standby', 'prefer-standby'],
  load_balance_hosts: ['disable', 'random'],
};

// These ask for a check that cannot be made here. To ignore them would be less safe than the user believes.
const UNSUPPORTED = ['requirepeer', 'sslcrldir'];
const SOCKET_FOLDERS = ['/var/run/postgresql', '/tmp'];
const DEFAULT_TIMEOUT_SECONDS = 5;

export function resolveSettings({ text, ...secrets }: Target, env: Environment): ConnectionSettings {
  const given: Keywords = { ...definedIn(secrets), ...readKeywords(text) };
  const service = given.service ?? env.PGSERVICE;
  const keywords: Keywords = {
    ...definedIn(Object.fromEntries(Object.entries(VARIABLES).map(([keyword, name]) => [keyword, env[name]]))),
    ...(service ? readService(service, env) : {}),
    ...given,
  };
  for (const [keyword, choices] of Object.entries(CHOICES)) {
    const value = keywords[keyword];
    if (value && !choices.includes(value)) throw invalid(`${keyword} must be one of ${choices.join(', ')}`);
  }
  const unsupported = UNSUPPORTED.find((keyword) => keywords[keyword]);
  if (unsupported) throw invalid(`${unsupported} is not supported`);
  const timeout = keywords.connect_timeout?.trim() || String(DEFAULT_TIMEOUT_SECONDS);
  if (!/^-?\d{1,6}$/.test(timeout)) throw invalid('connect_timeout must be a whole number of seconds');

  const user = keywords.user || userInfo().username;
  return {
    keywords,
    env,
    endpoints: endpointsOf(keywords),
    user,
    database: keywords.dbname || user,
    sslmode: sslmodeOf(keywords),
    timeoutSeconds: Math.max(0, Number(timeout)),
  };
}

/** Why a connection string cannot be used, as far as that shows without connecting. */
export function connectionProblem(text: string, env: Environment = process.env): string | undefined {
  try {
    resolveSettings({ text }, env);
    return undefined;
  } catch (error) {
    if (error instanceof ConnectionError) return error.message;
    throw error;
  }
}

function definedIn(keywords: Keywords): Keywords {
  return Object.fromEntries(Object.entries(keywords).filter(([, value]) => value !== undefined));
}

function sslmodeOf({ sslmode, sslrootcert, sslnegotiation, requiressl }: Keywords): string {
  const trustsSystem = sslrootcert === 'system';
  const mode = sslmode || (trustsSystem ? 'verify-full' : requiressl === '1' ? 'require' : 'prefer');
  if (trustsSystem && mode !== 'verify-full') throw invalid('sslrootcert=system needs sslmode=verify-full');
  if (sslnegotiation === 'direct' && ['disable', 'allow', 'prefer'].includes(mode)) {
    throw invalid('sslnegotiation=direct needs sslmode=require or stronger');
  }
  return mode;
}

function endpointsOf(keywords: Keywords): Endpoint[] {
  const list = (text: string | undefined): string[] => (text ? text.split(',') : []);
  const [hosts, addresses, ports] = [list(keywords.host), list(keywords.hostaddr), list(keywords.port)];
  const count = addresses.length || hosts.length || 1;
  if (hosts.length > 0 && hosts.length !== count) throw invalid(`${hosts.length} hosts for ${count} hostaddr values`);
  if (ports.length > 1 && ports.length !== count) throw invalid(`${ports.length} ports for ${count} hosts`);
  const endpoints = Array.from({ length: count }, (_, index) => {
    const port = Number((ports[index] ?? ports[0]) || 5432);
    if (!Number.isInteger(port) || port < 1 || port > 65535) throw invalid('the port must be from 1 to 65535');
    const host = hosts[index] || addresses[index] || defaultHost(port);
    return { host, address: addresses[index] || host, port };
  });
  if (keywords.load_balance_hosts !== 'random') return endpoints;
  return endpoints
    .map((endpoint) => ({ endpoint, order: Math.random() }))
    .sort((a, b) => a.order - b.order)
    .map(({ endpoint }) => endpoint);
}

/** libpq's socket folder is chosen when it is built, so take the usual one that has a server. */
function defaultHost(port: number): string {
  return SOCKET_FOLDERS.find((folder) => existsSync(`${folder}/.s.PGSQL.${port}`)) ?? 'localhost';
}

export function passwordFor(
  settings: ConnectionSettings,
  { host, port }: Endpoint,
): { password?: string; problem?: string } {
  const { keywords, env, database, user } = settings;
  if (keywords.password) return { password: keywords.password };
  const path = keywords.passfile || userFile(env, '.pgpass', 'pgpass.conf');
  return readPassfile(path, [SOCKET_FOLDERS.includes(host) ? 'localhost' : host, String(port), database, user]);
}
