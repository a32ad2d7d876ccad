// Installs each framework and runs its migrations in a folder.
import { execFile, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { writeFiles } from '../../support/cli';
import { installFromCondaForge, installFromDebian, installFromNpm } from '../../support/tools';
import type { Runner, Target } from '../real-tools/runners';

async function run({ folder, cluster, database }: Target, program: string, ...args: string[]) {
  const env = {
    PATH: cluster.bin + delimiter + process.env.PATH,
    HOME: folder,
    DATABASE_URL: cluster.url(database),
    PGHOST: '127.0.0.1',
    PGPORT: String(cluster.port),
    PGUSER: 'postgres',
    PGDATABASE: database,
    PYTHONDONTWRITEBYTECODE: '1',
  };
  await promisify(execFile)(program, args, { cwd: folder, env }).catch(({ stdout, stderr, message }) => {
    throw new Error(`${stdout}${stderr}` || message);
  });
}

/** `code` finds the packages by `require`, as the migrations do. */
function inNode(packages: string[], code: string): Runner {
  return (target) => {
    const modules = join(installFromNpm(packages.join('+'), ...packages, 'pg@8'), 'node_modules');
    if (!existsSync(join(target.folder, 'node_modules'))) symlinkSync(modules, join(target.folder, 'node_modules'));
    const script = `const url = process.env.DATABASE_URL; const folder = require('path').resolve('migrations');
      (async () => { ${code} })().then(() => process.exit(0), (error) => { console.error(error); process.exit(1); });`;
    return run(target, process.execPath, '-e', script);
  };
}

function python(target: Target, code: string) {
  const bin = installFromCondaForge('python-frameworks', 'django=6.0', 'alembic=1.18', 'psycopg2');
  if (!bin) throw new Error('Install micromamba first.');
  return run(target, join(bin, 'python'), '-c', code);
}

export const RUNNERS: Record<string, Runner> = {
  knex: inNode(['knex@3'], `await require('knex')({ client: 'pg', connection: url }).migrate.latest();`),
  typeorm: inNode(
    ['typeorm@1'],
    `const source = await new (require('typeorm').DataSource)({ type: 'postgres', url, migrations: [folder + '/*.js'] }).initialize();
    await source.runMigrations();`,
  ),
  sequelize: inNode(
    ['sequelize@6', 'sequelize-cli@6'],
    `require('child_process').execFileSync(process.execPath, ['node_modules/.bin/sequelize', 'db:migrate', '--url', url]);`,
  ),
  kysely: inNode(
    ['kysely@0.28'],
    `const { Kysely, PostgresDialect, Migrator, FileMigrationProvider } = require('kysely');
    const db = new Kysely({ dialect: new PostgresDialect({ pool: new (require('pg').Pool)({ connectionString: url }) }) });
    const provider = new FileMigrationProvider({ fs: require('fs').promises, path: require('path'), migrationFolder: folder });
    const { error } = await new Migrator({ db, provider }).migrateToLatest();
    if (error) throw error;`,
  ),
  'node-pg-migrate': inNode(
    ['node-pg-migrate@9'],
    `require('child_process').execFileSync(process.execPath, ['node_modules/.bin/node-pg-migrate', 'up']);`,
  ),
  'db-migrate': inNode(
    ['db-migrate@0.11', 'db-migrate-pg@1'],
    `require('child_process').execFileSync(process.execPath, ['node_modules/.bin/db-migrate', 'up']);`,
  ),
  alembic: (target) => {
    const environment = `import os\nfrom alembic import context\nfrom sqlalchemy import create_engine
with create_engine(os.environ["DATABASE_URL"].replace("postgresql:", "postgresql+psycopg2:")).connect() as connection:
    context.configure(connection=connection)\n    with context.begin_transaction():\n        context.run_migrations()\n`;
    writeFiles(target.folder, { 'alembic/env.py': environment });
    return python(
      target,
      `from alembic import command, config\nc = config.Config()\nc.set_main_option("script_location", "alembic")\ncommand.upgrade(c, "heads")`,
    );
  },
  django: (target) => {
    const apps = readdirSync(target.folder).filter((name) => existsSync(join(target.folder, name, 'migrations')));
    writeFiles(target.folder, Object.fromEntries(apps.map((app) => [`${app}/migrations/__init__.py`, ''])));
    const database = JSON.stringify({ default: { ENGINE: 'django.db.backends.postgresql', NAME: target.database } });
    return python(
      target,
      `import django\nfrom django.conf import settings\nfrom django.core.management import call_command
settings.configure(INSTALLED_APPS=${JSON.stringify(apps)}, DATABASES=${database})\ndjango.setup()\ncall_command("migrate")`,
    );
  },
  rails: (target) => {
    const isThere = spawnSync('ruby', ['-ractive_record', '-rpg', '-e', '']).status === 0;
    if (!isThere && !installFromDebian('ruby-activerecord', 'ruby-pg'))
      throw new Error('Install Active Record and pg first.');
    const code = `ActiveRecord::Base.establish_connection(ENV['DATABASE_URL'])
      ActiveRecord::MigrationContext.new('db/migrate', ActiveRecord::SchemaMigration).migrate`;
    return run(target, 'ruby', '-ractive_record', '-e', code);
  },
  liquibase: (target) => {
    const jars = join(
      installFromNpm('liquibase-4.28.1', 'liquibase@4.28.1'),
      'node_modules/liquibase/dist/liquibase/internal/lib',
    );
    const [changelog] = [
      'db/changelog.xml',
      'db/changelog.yaml',
      'db/changelog/db.changelog-master.xml',
      'db/changelog/db.changelog-master.yaml',
    ].filter((path) => existsSync(join(target.folder, path)));
    const url = `jdbc:postgresql://127.0.0.1:${target.cluster.port}/${target.database}`;
    const java = [
      '-XX:TieredStopAtLevel=1',
      '-XX:+UseSerialGC',
      '-cp',
      `${jars}/*`,
      'liquibase.integration.commandline.LiquibaseCommandLine',
    ];
    return run(
      target,
      'java',
      ...java,
      'update',
      `--url=${url}`,
      '--username=postgres',
      `--changelog-file=${changelog}`,
    );
  },
  shell: (target) =>
    run(
      target,
      'bash',
      '-ec',
      'export POSTGRES_USER=postgres POSTGRES_DB=$PGDATABASE; for f in docker-entrypoint-initdb.d/*.sh; do bash "$f"; done',
    ),
};
