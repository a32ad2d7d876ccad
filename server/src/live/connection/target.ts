import { parseConninfo } from '../../postgres/conninfo';
import type { Side } from '../../postgres/sides';
import { ConnectionError } from './error';

/** A URL or keyword string, and secrets that are kept apart from it. Those in `text` win. */
export interface Target {
  readonly text: string;
  readonly password?: string;
  /** The passphrase of an encrypted client key. */
  readonly sslpassword?: string;
}

export type Targets = Readonly<Partial<Record<Side, Target>>>;

export type Keywords = Readonly<Partial<Record<string, string>>>;

const URL_PARTS = /^(postgres(?:ql)?:\/\/)(?:([^:@/]*)(?::[^@/]*)?@)?([^?]*)(?:\?([^]*))?$/;
const SECRETS = ['password', 'sslpassword'];
const UNSUPPORTED_SECRETS = ['oauth_client_secret', 'scram_client_key', 'scram_server_key'];
const UNESCAPED = 'in a URL, write "@" as %40 and "/" as %2F inside a name or password';

export function invalid(problem: string): ConnectionError {
  return new ConnectionError('invalid', `The connection settings cannot be used: ${problem}.`);
}

export function readKeywords(text: string): Keywords {
  const trimmed = text.trim();
  const url = URL_PARTS.exec(trimmed);
  // libpq would take the rest of such a password for a host or database, and its errors would show it.
  if (url?.[3]?.includes('@')) throw invalid(UNESCAPED);
  if (!url && /^[\w+:-]+:\/\//.test(trimmed)) throw invalid('a URL must start with postgresql:// or postgres://');
  if (!url && /^[^=]+$/.test(trimmed)) {
    throw invalid('write a URL such as postgresql://user@host:5432/database, or keywords such as host=db dbname=shop');
  }
  const parsed = parseConninfo(trimmed);
  if ('error' in parsed) throw invalid(url?.[4]?.includes('@') ? UNESCAPED : parsed.error);
  const unsupported = UNSUPPORTED_SECRETS.find((keyword) => keyword in parsed.parameters);
  if (unsupported) throw invalid(`${unsupported} is not supported`);
  if (!/^[\d\s,]*$/.test(parsed.parameters.port ?? '')) throw invalid('the port is not a number');
  return parsed.parameters;
}

/** Takes the secrets out of a connection string, whose rest is then safe to store and show. Throws a ConnectionError. */
export function splitSecrets(text: string): Target {
  const { password, sslpassword, ...rest } = readKeywords(text);
  if (password === undefined && sslpassword === undefined) return { text: text.trim() };
  const url = URL_PARTS.exec(text.trim());
  return {
    text: url ? urlWithoutSecrets(url) : keywordString(rest),
    ...(password && { password }),
    ...(sslpassword && { sslpassword }),
  };
}

function urlWithoutSecrets([, scheme = '', user, place = '', query = '']: RegExpExecArray): string {
  const kept = query
    .split('&')
    .filter((pair) => pair && !SECRETS.includes(decodeURIComponent(pair.replace(/=.*/s, ''))));
  // Without the "@", one in the query would be read as the end of a user name.
  const credentials = user || (user !== undefined && query.includes('@')) ? `${user}@` : '';
  return scheme + credentials + place + (kept.length > 0 ? `?${kept.join('&')}` : '');
}

export function keywordString(keywords: Keywords): string {
  const quote = (value: string): string => (/^[^\s'\\]+$/.test(value) ? value : `'${value.replace(/['\\]/g, '\\$&')}'`);
  return Object.entries(keywords)
    .map(([keyword, value = '']) => `${keyword}=${quote(value)}`)
    .join(' ');
}

/** `user@host:port/database`, as far as the string itself says. Throws a ConnectionError. */
export function labelOf(text: string): string {
  const { user, host, hostaddr, port = '', dbname, service } = readKeywords(text);
  const ports = port.split(',');
  const servers = (host || hostaddr || (service ? `service ${service}` : 'default host'))
    .split(',')
    .map((name, index) => addressOf(name, ports[index] ?? ports[0]));
  return `${user ? `${user}@` : ''}${servers.join(',')}${dbname ? `/${dbname}` : ''}`;
}

export function addressOf(host: string, port: string | number | undefined): string {
  return (host.includes(':') ? `[${host}]` : host) + (port ? `:${port}` : '');
}
