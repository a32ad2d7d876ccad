import { createPrivateKey } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { delimiter, join } from 'node:path';
import {
  checkServerIdentity,
  type ConnectionOptions,
  type PeerCertificate,
  rootCertificates,
  type SecureVersion,
} from 'node:tls';
import { ConnectionError } from './error';
import { type Environment, userFile } from './files';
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

  const rootPath = pathOf('sslrootcert', 'root.crt');
  const ca = rootPath === 'system' ? systemAuthorities(env) : read(rootPath);
  const verifies = sslmode.startsWith('verify-');
  if (verifies && !ca) {
    throw new ConnectionError(
      'tls',
      `sslmode=${sslmode} needs a root certificate, and ${rootPath} does not exist. ` +
        'Name the file in sslrootcert, or use sslrootcert=system for a public authority.',
    );
  }
  const cert = keywords.sslcertmode === 'disable' ? undefined : read(pathOf('sslcert', 'postgresql.crt'));
  return {
    ca,
    crl: ca && rootPath !== 'system' ? read(pathOf('sslcrl', 'root.crl')) : undefined,
    cert,
    key: cert && asPem(readFileSync(pathOf('sslkey', 'postgresql.key')), keywords.sslpassword),
    passphrase: keywords.sslpassword,
    servername: isIP(host) ? undefined : host,
    minVersion: (keywords.ssl_min_protocol_version || undefined) as SecureVersion | undefined,
    maxVersion: (keywords.ssl_max_protocol_version || undefined) as SecureVersion | undefined,
    rejectUnauthorized: verifies || ca !== undefined,
    checkServerIdentity: (_, certificate) => (sslmode === 'verify-full' ? checkName(host, certificate) : undefined),
  };
}

function read(path: string): Buffer | undefined {
  return existsSync(path) ? readFileSync(path) : undefined;
}

/** Where Debian, Red Hat, SUSE, and Alpine or macOS keep OpenSSL's authorities. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

/** OpenSSL trusts a file and a folder, and each variable replaces one. Node's own list stands in where there is neither. */
function systemAuthorities({ SSL_CERT_FILE: file, SSL_CERT_DIR: folders }: Environment): (Buffer | string)[] {
  const hashed = (folders?.split(delimiter) ?? [])
    .filter((folder) => existsSync(folder))
    .flatMap((folder) =>
      readdirSync(folder).flatMap((name) => (/^[\da-f]{8}\.\d+$/.test(name) ? join(folder, name) : [])),
    );
  const named = [...(file ? [file] : []), ...hashed].flatMap((path) => read(path) ?? []);
  if (file && folders) return named;
  const bundle = SYSTEM_BUNDLES.find((path) => existsSync(path));
  return [...named, ...(bundle ? [readFileSync(bundle)] : rootCertificates)];
}

/** libpq also takes a key in DER, as JDBC users have it. A key that is neither is left for the handshake to refuse. */
function asPem(key: Buffer, passphrase: string | undefined): Buffer | string {
  if (key.includes('-----BEGIN')) return key;
  for (const type of ['pkcs8', 'pkcs1', 'sec1'] as const) {
    try {
      return createPrivateKey({ key, format: 'der', type, passphrase }).export({ format: 'pem', type: 'pkcs8' });
    } catch {
      // The bytes do not say which of the three they are.
    }
  }
  return key;
}

/** Unlike Node, libpq lets the common name hold an IP address when the certificate lists none. */
function checkName(host: string, certificate: PeerCertificate): Error | undefined {
  const listsAddresses = certificate.subjectaltname?.includes('IP Address:') ?? false;
  if (isIP(host) && !listsAddresses && certificate.subject.CN === host) return undefined;
  return checkServerIdentity(host, certificate);
}
