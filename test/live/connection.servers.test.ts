import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, chownSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { openSession } from '../../server/src/live/connection/session';
import { splitSecrets } from '../../server/src/live/connection/target';
import { runCli } from '../support/cli';
import { Cluster } from '../support/postgres';
import { findOnPath, freePort } from '../support/tools';
import { Link } from './proxy';

const PASSWORD = String.raw`s3:c\r'et @/%`;
const HBA = `host all postgres all trust
hostssl all tls_only all trust
hostnossl all plain_only all trust
hostssl all certified all cert
host all anyone all trust
host all ticketed all gss
host all alice all scram-sha-256
local all all scram-sha-256`;

let cluster: Cluster;
let closedPort: number;
let home: string;

beforeAll(async () => {
  cluster = await Cluster.start();
  closedPort = await freePort();
  home = join(cluster.folder, 'home');
  mkdirSync(home);
  const openssl = (args: string) =>
    execFileSync(findOnPath('openssl') ?? join(cluster.bin, 'openssl'), args.split(' '), { cwd: home, stdio: 'pipe' });
  const certify = (name: string, subject: string, more = '') =>
    openssl(
      `req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=${subject} -keyout ${name}.key -out ${name}.crt${more}`,
    );
  certify('ca', 'authority');
  certify('stranger', 'stranger');
  certify('server', 'localhost', ' -CA ca.crt -CAkey ca.key');
  certify('client', 'certified', ' -CA ca.crt -CAkey ca.key');
  openssl('pkey -in client.key -aes256 -passout pass:unlock -out locked.key');
  openssl('pkcs8 -topk8 -nocrypt -in client.key -outform DER -out client.pk8');
  openssl('rsa -traditional -in client.key -outform DER -out client.der');
  const owner = statSync(cluster.data);
  for (const key of ['client.pk8', 'client.der']) chmodSync(join(home, key), 0o600);
  chownSync(join(home, 'server.key'), owner.uid, owner.gid);

  const escaped = PASSWORD.replace(/[:\\]/g, '\\$&');
  const passfile = `# a comment\r\nelsewhere:*:*:*:no\r\n*:${cluster.port}:postgres:alice:${escaped}\r\n*:*:*:*:no\r\n`;
  writeFileSync(join(home, 'passfile'), passfile, { mode: 0o600 });
  writeFileSync(join(home, 'open-passfile'), passfile);
  chmodSync(join(home, 'open-passfile'), 0o644);
  writeFileSync(join(home, '.pg_service.conf'), `[other]\nuser=nobody\n\n[shop]\n# who\nuser=tls_only\n`);
  writeFileSync(join(cluster.data, 'pg_hba.conf'), HBA);
  await cluster.query(`CREATE USER tls_only; CREATE USER plain_only; CREATE USER anyone; CREATE USER certified;
    CREATE USER alice PASSWORD $$${PASSWORD}$$`);
  const settings = {
    ssl: 'on',
    ssl_cert_file: `${home}/server.crt`,
    ssl_key_file: `${home}/server.key`,
    ssl_ca_file: `${home}/ca.crt`,
    unix_socket_directories: cluster.folder,
  };
  for (const [name, value] of Object.entries(settings)) await cluster.query(`ALTER SYSTEM SET ${name} = '${value}'`);
  await cluster.halt();
  await cluster.boot();
});
afterAll(() => cluster.stop());

const fill = (text: string) =>
  text
    .replaceAll('$HOME', home)
    .replaceAll('$SOCKET', cluster.folder)
    .replaceAll('$PORT', String(cluster.port))
    .replaceAll('$CLOSED', String(closedPort));

function environment(more: Record<string, string> = {}) {
  const env = { HOME: home, PGHOST: '127.0.0.1', PGPORT: '$PORT', PGDATABASE: 'postgres', PGUSER: 'anyone', ...more };
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, fill(value)]));
}

const WHO = `SELECT current_user || CASE WHEN ssl THEN ' over TLS' ELSE '' END AS who FROM pg_stat_ssl WHERE pid = pg_backend_pid()`;
const QUOTED = `'${PASSWORD.replace(/['\\]/g, '\\$&')}'`;

describe('a connection string means what it means to psql', () => {
  test.each<[string, string, Record<string, string>?]>([
    ['postgresql://', 'anyone over TLS'],
    ['sslmode=disable', 'anyone'],
    ['sslmode=allow', 'anyone'],
    ['user=tls_only sslmode=allow', 'tls_only over TLS'],
    ['user=plain_only', 'plain_only'],
    ['user=plain_only sslmode=require', 'fails: refused'],
    ['postgres://anyone@127.0.0.1:$PORT/postgres?sslmode=require', 'anyone over TLS'],
    ['user=tls_only', 'fails: refused', { PGSSLMODE: 'disable' }],
    ['sslmode=require sslrootcert=$HOME/stranger.crt', 'fails: tls'],
    ['sslmode=prefer sslrootcert=$HOME/stranger.crt', 'anyone'],
    ['sslmode=verify-ca', 'fails: tls'],
    ['sslmode=verify-ca sslrootcert=$HOME/ca.crt', 'anyone over TLS'],
    ['sslmode=verify-full sslrootcert=$HOME/ca.crt', 'fails: tls'],
    ['sslmode=verify-full host=localhost hostaddr=127.0.0.1', 'anyone over TLS', { PGSSLROOTCERT: '$HOME/ca.crt' }],
    ['sslmode=verify', 'fails: invalid'],
    ['user=certified sslcert=$HOME/client.crt sslkey=$HOME/client.key', 'certified over TLS'],
    ['user=certified sslcert=$HOME/client.crt sslkey=$HOME/locked.key sslpassword=unlock', 'certified over TLS'],
    ['user=certified sslcert=$HOME/client.crt sslkey=$HOME/client.pk8', 'certified over TLS'],
    ['user=certified sslcert=$HOME/client.crt sslkey=$HOME/client.der', 'certified over TLS'],
    ['user=ticketed gssencmode=disable', 'fails: refused'],
    ['user=certified sslmode=require sslcert=$HOME/client.crt sslkey=$HOME/locked.key sslpassword=no', 'fails: tls'],
    [`user=alice password=${QUOTED}`, 'alice over TLS'],
    [`postgresql://alice:${encodeURIComponent(PASSWORD)}@127.0.0.1:$PORT`, 'alice over TLS', { PGPASSWORD: 'no' }],
    ['user=alice channel_binding=require', 'alice over TLS', { PGPASSWORD: PASSWORD }],
    ['user=alice channel_binding=require sslmode=disable', 'fails: refused', { PGPASSWORD: PASSWORD }],
    ['user=anyone channel_binding=require', 'fails: refused'],
    ['user=alice', 'fails: password'],
    ['user=alice password=wrong passfile=$HOME/passfile', 'fails: password'],
    ['user=alice passfile=$HOME/passfile', 'alice over TLS'],
    ['user=alice', 'fails: password', { PGPASSFILE: '$HOME/open-passfile' }],
    ['user=alice host=$SOCKET sslmode=require', 'alice', { PGPASSFILE: '$HOME/passfile' }],
    ['service=shop', 'tls_only over TLS'],
    ['service=shop user=plain_only', 'plain_only'],
    ['service=missing', 'fails: invalid'],
    ['postgresql://127.0.0.1:$CLOSED,127.0.0.1:$PORT', 'anyone over TLS'],
    ['port=$CLOSED', 'fails: unreachable'],
    ['target_session_attrs=standby', 'fails: unreachable'],
    ['target_session_attrs=prefer-standby', 'anyone over TLS'],
    ['target_session_attrs=read-write', 'anyone over TLS'],
    ['dbname=missing', 'fails: refused'],
  ])('%s: %s', async (text, expected, more) => {
    const env = environment(more);
    const psql = spawnSync(join(cluster.bin, 'psql'), ['-XAtw', '-c', WHO, fill(text)], { env, encoding: 'utf8' });
    expect(psql.stdout.trim(), psql.stderr).toBe(expected.startsWith('fails') ? '' : expected);

    const attempt = async () => {
      const session = await openSession(splitSecrets(fill(text)), { env });
      return (await session.queryRow(WHO).finally(() => session.close())).who;
    };
    const result = await attempt().catch((error) => {
      expect(error.message).not.toMatch(/s3:|wrong|unlock/);
      return `fails: ${error.kind}`;
    });
    expect(result).toBe(expected);
  });
});

test('sslrootcert=system trusts what SSL_CERT_FILE names', async () => {
  const text = 'sslrootcert=system host=localhost hostaddr=127.0.0.1';
  await (await openSession({ text }, { env: environment({ SSL_CERT_FILE: '$HOME/ca.crt' }) })).close();
  const env = environment({ SSL_CERT_FILE: '$HOME/stranger.crt' });
  await expect(openSession({ text }, { env })).rejects.toMatchObject({ kind: 'tls' });
});

test.each(['require', 'disable'])('a login that Replint lacks gets one line, with sslmode=%s', (sslmode) => {
  const { status, stderr } = runCli(['pull', `${cluster.url('postgres', 'ticketed')}?sslmode=${sslmode}`]);
  expect(status).toBe(2);
  expect(stderr).toMatch(/^replint: .* to log in with GSSAPI, which Replint does not support\..*\n$/);
});

test('require_auth refuses a method that it does not list', async () => {
  const open = (text: string) => openSession({ text, password: PASSWORD }, { env: environment() });
  await (await open('user=alice require_auth=scram-sha-256')).close();
  await expect(open('user=alice require_auth=!scram-sha-256')).rejects.toThrow('require_auth forbids');
  await expect(open('user=anyone require_auth=md5,scram-sha-256')).rejects.toThrow('"none"');
});

test('a session is read-only, named and timed, whatever options the string sets', async () => {
  const text = `${cluster.conninfo()} options='-c default_transaction_read_only=off -c work_mem=5MB'`;
  const session = await openSession({ text }, { env: environment(), timeoutSeconds: 1 });
  expect(await session.query('SHOW work_mem')).toEqual([{ work_mem: '5MB' }]);
  expect(await session.query('SHOW application_name')).toEqual([{ application_name: 'replint' }]);
  await expect(session.query('CREATE TABLE public.t ()')).rejects.toMatchObject({ code: '25006' });
  await expect(session.query('SELECT pg_sleep(60)')).rejects.toMatchObject({ code: '57014' });
  await session.close();
});

test('a host that is silent, from the start or later, is given up on', async () => {
  const link = await Link.open(cluster.port);
  const open = (signal?: AbortSignal) =>
    openSession({ text: `port=${link.port} connect_timeout=2` }, { env: environment(), timeoutSeconds: 1, signal });
  const session = await open();
  link.isSilent = true;
  await Promise.all([
    expect(session.query('SELECT 1')).rejects.toMatchObject({ kind: 'timeout' }),
    expect(open()).rejects.toThrow(`127.0.0.1:${link.port} did not answer within 2 s`),
    expect(open(AbortSignal.timeout(100))).rejects.toMatchObject({ name: 'TimeoutError' }),
  ]);
  await session.close();
  link.close();
});
