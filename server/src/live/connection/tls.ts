import { existsSync, readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { checkServerIdentity, type ConnectionOptions, type PeerCertificate, type SecureVersion } from 'node:tls';
import { ConnectionError } from './error';
import { userFile } from './files';
import type { ConnectionSettings, Endpoint } from './settings';

/** Whether each attempt on one server uses TLS, in libpq's order. */
export function tlsAttempts({ sslmode }: ConnectionSettings, { address }: Endpoint): boolean[] {
  if (sslmode === 'disable' || address.startsWith('/')) return [false];
  if (sslmode === 'allow') return [false, true];
  return sslmode === 'prefer' ? [true, false] : [true];
}

/** As in libpq, any mode checks the chain when there is a root certificate, and only verify-full checks the name. */
export function tlsOptions({ keywords, env, sslmode }: ConnectionSettings, { host }: Endpoint): ConnectionOptions {
  const pathOf = (keyword: string, name: string): string =>
    keywords[keyword] || userFile(env, `.postgresql/${name}`, name);
  const read = (path: string): Buffer | undefined => (existsSync(path) ? readFileSync(path) : undefined);

  const rootPath = pathOf('sslrootcert', 'root.crt');
  const ca = rootPath === 'system' ? undefined : read(rootPath);
  const verifies = sslmode.startsWith('verify-');
  if (verifies && !ca && rootPath !== 'system') {
    throw new ConnectionError(
      'tls',
      `sslmode=${sslmode} needs a root certificate, and ${rootPath} does not exist. ` +
        'Name the file in sslrootcert, or use sslrootcert=system for a public authority.',
    );
  }
  const cert = keywords.sslcertmode === 'disable' ? undefined : read(pathOf('sslcert', 'postgresql.crt'));
  return {
    ca,
    crl: ca && read(pathOf('sslcrl', 'root.crl')),
    cert,
    key: cert && readFileSync(pathOf('sslkey', 'postgresql.key')),
    passphrase: keywords.sslpassword,
    servername: isIP(host) ? undefined : host,
    minVersion: (keywords.ssl_min_protocol_version || undefined) as SecureVersion | undefined,
    maxVersion: (keywords.ssl_max_protocol_version || undefined) as SecureVersion | undefined,
    rejectUnauthorized: verifies || ca !== undefined,
    checkServerIdentity: (_, certificate) => (sslmode === 'verify-full' ? checkName(host, certificate) : undefined),
  };
}

/** Unlike Node, libpq lets the common name hold an IP address when the certificate lists none. */
function checkName(host: string, certificate: PeerCertificate): Error | undefined {
  const listsAddresses = certificate.subjectaltname?.includes('IP Address:') ?? false;
  if (isIP(host) && !listsAddresses && certificate.subject.CN === host) return undefined;
  return checkServerIdentity(host, certificate);
}
