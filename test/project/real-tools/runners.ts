// Installs each migration tool and runs it on a folder. None is allowed to look for updates or to report its use.
import { execFile } from 'node:child_process';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { writeFiles } from '../../support/cli';
import type { Cluster } from '../../support/postgres';
import { findOnPath, installFromDebian, installFromNpm } from '../../support/tools';

export interface Target {
  folder: string;
  cluster: Cluster;
  database: string;
}

/** Applies the pending migrations, and rejects with the tool's output if it fails. */
export type Runner = (target: Target) => Promise<unknown>;

const QUIET = { DO_NOT_TRACK: '1', SUPABASE_TELEMETRY_DISABLED: '1', SUPABASE_NO_UPDATE_NOTIFIER: '1' };

const urlOf = ({ cluster, database }: Target) => `${cluster.url(database)}?sslmode=disable`;

async function run(target: Target, program: string, ...args: string[]) {
  const { folder, cluster } = target;
  const PATH = cluster.bin + delimiter + process.env.PATH;
  const env = { ...QUIET, PATH, HOME: folder, PGSSLMODE: 'disable', DATABASE_URL: urlOf(target) };
  await promisify(execFile)(program, args, { cwd: folder, env }).catch(({ stdout, stderr, message }) => {
    throw new Error(`${stdout}${stderr}` || message);
  });
}

function fromNpm(name: string, version: string, ...others: string[]): string {
  return join(installFromNpm(`${name}-${version}`, `${name}@${version}`, ...others), 'node_modules');
}

function fromDebian(program: string, ...others: string[]): string {
  if (!findOnPath(program) && !installFromDebian(program, ...others)) throw new Error(`Install ${program} first.`);
  return program;
}

/** For a tool that is a library. `code` finds `client` connected and `load` for the tool's modules. */
function runLibrary(target: Target, modules: string, code: string) {
  const script = `import { createRequire } from 'node:module';
    const load = (name) => import(createRequire(${JSON.stringify(`${modules}/`)}).resolve(name));
    const client = new (await load('pg')).default.Client(process.env.DATABASE_URL);
    await client.connect();
    ${code}
    await client.end();`;
  return run(target, process.execPath, '--input-type=module', '-e', script);
}

export const dbmate: Runner = (target) =>
  run(target, join(fromNpm('dbmate', '2.36.0'), '.bin/dbmate'), '--no-dump-schema', 'migrate');

export const supabase: Runner = (target) =>
  run(target, join(fromNpm('supabase', '2.120.0'), '.bin/supabase'), 'migration', 'up', '--db-url', urlOf(target));

export const nodePgMigrate: Runner = (target) =>
  run(target, join(fromNpm('node-pg-migrate', '9.0.0', 'pg@8'), '.bin/node-pg-migrate'), 'up');

export const drizzle: Runner = (target) =>
  runLibrary(
    target,
    fromNpm('drizzle-orm', '0.45.4', 'pg@8'),
    `const [{ drizzle }, { migrate }] = [await load('drizzle-orm/node-postgres'), await load('drizzle-orm/node-postgres/migrator')];
    await migrate(drizzle(client), { migrationsFolder: 'drizzle' });`,
  );

export const postgrator: Runner = (target) =>
  runLibrary(
    target,
    fromNpm('postgrator', '8.0.0', 'pg@8'),
    `const { default: Postgrator } = await load('postgrator');
    const execQuery = (query) => client.query(query);
    await new Postgrator({ migrationPattern: 'm/*', driver: 'pg', database: client.database, execQuery }).migrate();`,
  );

export const liquibase: Runner = (target) => {
  const jars = join(fromNpm('liquibase', '4.28.1'), 'liquibase/dist/liquibase/internal/lib');
  const url = `jdbc:postgresql://127.0.0.1:${target.cluster.port}/${target.database}`;
  const java = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-cp', `${jars}/*`];
  const update = ['update', `--url=${url}`, '--username=postgres', '--changelog-file=db/changelog.xml'];
  return run(target, 'java', ...java, 'liquibase.integration.commandline.LiquibaseCommandLine', ...update);
};

export const sqitch: Runner = (target) => {
  const user = '[user]\nname = Ann\nemail = ann@example.com\n';
  writeFiles(target.folder, { 'sqitch.conf': `[core]\nengine = pg\n${user}` });
  const uri = target.cluster.url(target.database).replace('postgresql:', 'db:pg:');
  return run(target, fromDebian('sqitch', 'libdbd-pg-perl'), 'deploy', '--verify', uri);
};

export const sqlMigrate: Runner = (target) => {
  const settings = `development:\n  dialect: postgres\n  datasource: ${urlOf(target)}\n  dir: m\n`;
  writeFiles(target.folder, { 'dbconfig.yml': settings });
  return run(target, fromDebian('sql-migrate'), 'up');
};
