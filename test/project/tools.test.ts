import { describe, expect, test } from 'vitest';
import { newMigration } from '../../server/src/changes/new-migration';
import { reviewOf, ROOT, rulesIn } from '../support/findings';

type Files = Record<string, string>;

const SUBSCRIBE = "CREATE SUBSCRIPTION feed CONNECTION 'host=db' PUBLICATION feed;";
const ANOTHER = SUBSCRIBE.replaceAll('feed', 'depot');
const REFRESH = 'ALTER SUBSCRIPTION feed REFRESH PUBLICATION;';
const TABLE = 'CREATE TABLE vans (id int PRIMARY KEY);';
const KEYLESS = 'CREATE TABLE vans (id int);\nCREATE PUBLICATION fleet FOR TABLE vans;';
const MEND = 'ALTER TABLE vans ADD PRIMARY KEY (id);';
const UNMEND = 'ALTER TABLE vans DROP CONSTRAINT vans_pkey;';
const LIQUIBASE = '--liquibase formatted sql\n--changeset ann:1';

function historyOf(files: Files) {
  const histories = reviewOf(files).topologies.flatMap(({ deployment }) => deployment.plan.histories);
  return histories.find(({ folder }) => folder !== undefined)!;
}

const namesIn = (files: Files) => historyOf(files).scripts.map(({ file }) => file.path.slice(ROOT.length + 1));

interface Layout {
  tool: string;
  /** In the order in which they run. */
  names: string[];
  head?: string;
  beside?: Files;
  next: string;
}

const LAYOUTS: Layout[] = [
  {
    tool: 'Supabase',
    names: ['supabase/migrations/20240101120000_b.sql', 'supabase/migrations/20240101_a.sql'],
    next: 'supabase/migrations/20300607_key_vans.sql',
  },
  {
    tool: 'Flyway',
    names: ['db/V1__a.sql', 'db/V1.2__b.sql', 'db/V1_10__c.sql', 'db/V2__d.sql', 'db/V10__e.sql', 'db/R__a.sql'],
    next: 'db/V11__key_vans.sql',
  },
  { tool: 'Flyway', names: ['db/2/V1__a.sql', 'db/1/V2__b.sql'], next: 'db/1/V3__key_vans.sql' },
  {
    tool: 'Liquibase',
    names: ['db/changes/2-b.sql', 'db/changes/1-a.sql'],
    head: LIQUIBASE,
    beside: {
      'db/changelog.xml':
        '<databaseChangeLog><include file="changes/2-b.sql"/><include file="changes/1-a.sql"/></databaseChangeLog>',
    },
    next: 'db/changes/3-key_vans.sql',
  },
  {
    tool: 'Prisma',
    names: ['prisma/migrations/0_init/migration.sql', 'prisma/migrations/20240101000000_b/migration.sql'],
    next: 'prisma/migrations/20300607080910_key_vans/migration.sql',
  },
  {
    tool: 'Drizzle',
    names: ['drizzle/0001_b.sql', 'drizzle/0000_a.sql', 'drizzle/0002_c.sql'],
    beside: { 'drizzle/meta/_journal.json': '{"entries":[{"tag":"0001_b"},{"tag":"0000_a"},{"tag":"0002_c"}]}' },
    next: 'drizzle/0003_key_vans.sql',
  },
  {
    tool: 'dbmate',
    names: ['db/20240101000000_a.sql', 'db/20990101000000_b.sql'],
    head: '-- migrate:up',
    next: 'db/20990101000001_key_vans.sql',
  },
  { tool: 'goose', names: ['db/2_a.sql', 'db/10_b.sql'], head: '-- +goose Up', next: 'db/11_key_vans.sql' },
  { tool: 'sql-migrate', names: ['db/2-a.sql', 'db/10-b.sql'], head: '-- +migrate Up', next: 'db/11-key_vans.sql' },
  {
    tool: 'node-pg-migrate',
    names: ['db/1700000000000_a.sql'],
    head: '-- Up Migration',
    next: 'db/1907050150000_key_vans.sql',
  },
  {
    tool: 'golang-migrate',
    names: ['db/9_a.up.sql', 'db/000010_b.up.sql'],
    beside: { 'db/9_a.down.sql': '' },
    next: 'db/000011_key_vans.up.sql',
  },
  {
    tool: 'sqlx',
    names: ['migrations/9_a.sql', 'migrations/10_b.sql'],
    beside: { 'Cargo.toml': 'sqlx = "0.8"' },
    next: 'migrations/11_key_vans.sql',
  },
  {
    tool: 'Diesel',
    names: ['migrations/2024-01-02-030405_a/up.sql'],
    beside: { 'migrations/2024-01-02-030405_a/down.sql': '' },
    next: 'migrations/2030-06-07-080910_key_vans/up.sql',
  },
  {
    tool: 'tern',
    names: ['db/009_a.sql', 'db/010_b.sql'],
    beside: { 'db/tern.conf': '' },
    next: 'db/011_key_vans.sql',
  },
  { tool: 'bun', names: ['db/20240101000000_a.tx.up.sql'], next: 'db/20300607080910_key_vans.up.sql' },
  {
    tool: 'Atlas',
    names: ['db/20240101000000_a.sql'],
    beside: { 'db/atlas.sum': '' },
    next: 'db/20300607080910_key_vans.sql',
  },
  {
    tool: 'container init',
    names: [
      'docker-entrypoint-initdb.d/10-a.sql',
      'docker-entrypoint-initdb.d/2-b.sql',
      'docker-entrypoint-initdb.d/init.sql',
    ],
    next: 'docker-entrypoint-initdb.d/init_key_vans.sql',
  },
  { tool: 'container init', names: ['initdb/99-a.sql'], next: 'initdb/99-a_key_vans.sql' },
  {
    tool: 'an unknown tool',
    names: ['sql/2_a.sql', 'sql/10_b.sql'],
    beside: { 'sql/seed.sql': '' },
    next: 'sql/11_key_vans.sql',
  },
];

describe.each(LAYOUTS)('$tool, as in $next', ({ tool, names, head = '', beside, next }) => {
  const files = { ...Object.fromEntries(names.toReversed().map((name) => [name, `${head}\n`])), ...beside };
  const withNew = (base: Files, sql: string) => {
    const created = newMigration(historyOf(base), 'Key vans!', sql, new Date('2030-06-07T08:09:10Z'));
    return { ...base, ...Object.fromEntries(created.map(({ path, text }) => [path.slice(ROOT.length + 1), text])) };
  };

  test('is recognised, and its files run in its order', () => {
    expect(historyOf(files).tool?.name).toBe(tool);
    expect(namesIn(files)).toEqual(names);
  });

  test('a new migration runs last and takes effect', () => {
    const faulty = { ...files, [names[0]!]: `${head}\n${KEYLESS}` };
    const mended = withNew(faulty, MEND);
    expect(namesIn(mended).findLast((name) => !name.includes('R__'))).toBe(next);
    expect([rulesIn(faulty), rulesIn(mended)]).toEqual([['identity-missing'], []]);
    expect(mended[next]).toContain(MEND);
  });

  test('a new migration with a refresh opts out of the transaction, where the tool can', () => {
    expect(rulesIn(withNew(files, REFRESH))).toEqual([]);
  });
});

test('a new migration keeps the line ends of its history, and a lone script gets none', () => {
  expect(newMigration(historyOf({ 'db/1_a.sql': 'SELECT 1;\r\n' }), 'b', 'SELECT\n2;', new Date())[0]!.text).toBe(
    'SELECT\r\n2;\r\n',
  );
  expect(newMigration(reviewOf(TABLE).topologies[0]!.deployment.plan.histories[0]!, 'b', MEND, new Date())).toEqual([]);
});

test.each<[string, Files, boolean]>([
  ['Supabase, several statements', { 'supabase/migrations/1_a.sql': TABLE + SUBSCRIBE }, true],
  ['Supabase, one statement', { 'supabase/migrations/1_a.sql': SUBSCRIBE }, false],
  [
    'Supabase, whatever its comments say',
    { 'supabase/migrations/1_a.sql': TABLE + SUBSCRIBE, 'supabase/migrations/2_b.sql': '-- Up Migration' },
    true,
  ],
  ['Flyway, a refresh', { 'db/V1__a.sql': REFRESH }, true],
  ['Flyway, a command that it detects', { 'db/V1__a.sql': SUBSCRIBE }, false],
  [
    'Flyway, opted out by the file',
    { 'db/V1__a.sql': REFRESH, 'db/V1__a.sql.conf': 'executeInTransaction=false' },
    false,
  ],
  [
    'Flyway, opted out by another file',
    { 'db/V1__a.sql': REFRESH, 'db/V2__b.sql.conf': 'executeInTransaction=false' },
    true,
  ],
  [
    'Flyway, opted out by the project',
    { 'db/V1__a.sql': REFRESH, 'flyway.conf': 'flyway.executeInTransaction=false' },
    false,
  ],
  ['Liquibase', { 'db/a.sql': `${LIQUIBASE} runInTransaction:false\n${TABLE}\n--changeset ann:2\n${SUBSCRIBE}` }, true],
  [
    'Liquibase, opted out',
    { 'db/a.sql': `${LIQUIBASE}\n${TABLE}\n--changeset ann:2 runInTransaction:false\n${SUBSCRIBE}` },
    false,
  ],
  ['Prisma, several statements', { 'migrations/1_a/migration.sql': TABLE + SUBSCRIBE }, true],
  ['Prisma, one statement', { 'migrations/1_a/migration.sql': SUBSCRIBE }, false],
  ['Drizzle', { 'db/0000_a.sql': `${TABLE}--> statement-breakpoint\n${SUBSCRIBE}` }, true],
  ['dbmate', { 'db/1_a.sql': `-- migrate:up\n${SUBSCRIBE}` }, true],
  [
    'dbmate, opted out',
    { 'db/1_a.sql': `-- migrate:up\n${TABLE}\n-- migrate:down\n-- migrate:up transaction:false\n${SUBSCRIBE}` },
    false,
  ],
  [
    'dbmate, opted out with several statements',
    { 'db/1_a.sql': `-- migrate:up transaction:false\n${TABLE}${SUBSCRIBE}` },
    true,
  ],
  ['goose', { 'db/1_a.sql': `-- +goose Up\n${SUBSCRIBE}` }, true],
  ['goose, opted out', { 'db/1_a.sql': `-- +goose NO TRANSACTION\n-- +goose Up\n${TABLE}\n${SUBSCRIBE}` }, false],
  ['golang-migrate, several statements', { 'db/1_a.up.sql': TABLE + SUBSCRIBE }, true],
  ['golang-migrate, one statement', { 'db/1_a.up.sql': SUBSCRIBE }, false],
  ['sqlx', { 'migrations/1_a.sql': SUBSCRIBE, 'Cargo.toml': 'sqlx' }, true],
  ['sqlx, opted out', { 'migrations/1_a.sql': `-- no-transaction\n${SUBSCRIBE}` }, false],
  ['sqlx, opted out too late', { 'migrations/1_a.sql': `\n-- no-transaction\n${SUBSCRIBE}` }, true],
  ['Diesel', { 'migrations/1_a/up.sql': SUBSCRIBE }, true],
  [
    'Diesel, opted out',
    { 'migrations/1_a/up.sql': SUBSCRIBE, 'migrations/1_a/metadata.toml': 'run_in_transaction = false' },
    false,
  ],
  ['tern', { 'db/1_a.sql': `${SUBSCRIBE}\n---- create above / drop below ----` }, true],
  ['tern, opted out', { 'db/1_a.sql': `---- tern: disable-tx ----\n${TABLE}${SUBSCRIBE}` }, false],
  ['bun, a .tx file', { 'db/1_a.tx.up.sql': SUBSCRIBE }, true],
  ['bun, split', { 'db/1_a.up.sql': `${TABLE}\n--bun:split\n${SUBSCRIBE}` }, false],
  ['Atlas', { 'db/1_a.sql': SUBSCRIBE, 'db/atlas.sum': '' }, true],
  ['Atlas, opted out', { 'db/1_a.sql': `-- atlas:txmode none\n\n${TABLE}${SUBSCRIBE}`, 'db/atlas.sum': '' }, false],
  ['Supabase, two subscriptions', { 'supabase/migrations/1_a.sql': SUBSCRIBE + ANOTHER + TABLE }, false],
  [
    'Supabase, in a file with its own COMMIT',
    { 'supabase/migrations/1_a.sql': `BEGIN;COMMIT;${TABLE}${SUBSCRIBE}` },
    false,
  ],
  [
    'sql-migrate, two statements on a line',
    { 'db/1_a.sql': `-- +migrate Up notransaction\n${TABLE} ${SUBSCRIBE}` },
    true,
  ],
  ['Atlas, a directive that is not set apart', { 'db/1_a.sql': `-- atlas:txmode none\n${SUBSCRIBE}` }, true],
  ['Flyway, a mixed file', { 'db/V1__a.sql': TABLE + SUBSCRIBE }, true],
  [
    'Flyway, a mixed file that it allows',
    { 'db/V1__a.sql': TABLE + SUBSCRIBE, 'flyway.conf': 'flyway.mixed=true' },
    false,
  ],
  ['Flyway, a comment that it does not read', { 'db/V1__a.sql': `/*\nVACUUM first.\n*/\n${REFRESH}` }, true],
  ['Flyway, a COMMIT after which the driver begins again', { 'db/V1__a.sql': `COMMIT;\n${REFRESH}` }, true],
  ['Prisma, a COMMIT within one string', { 'migrations/1_a/migration.sql': `${TABLE}COMMIT;${SUBSCRIBE}` }, true],
  [
    'goose, a block of one statement',
    {
      'db/1_a.sql': `-- +goose NO TRANSACTION\n-- +goose Up\n${TABLE}\n-- +goose StatementBegin\n${SUBSCRIBE}\n-- +goose StatementEnd\n${ANOTHER}`,
    },
    false,
  ],
  [
    'tern, opted out going down',
    { 'db/1_a.sql': `${SUBSCRIBE}\n---- create above / drop below ----\n---- tern: disable-tx ----` },
    true,
  ],
  [
    'Diesel, an opt-out in a comment',
    { 'migrations/1_a/up.sql': SUBSCRIBE, 'migrations/1_a/metadata.toml': '# run_in_transaction = false' },
    true,
  ],
  ['sqlx, in db/migrations', { 'db/migrations/1_a.sql': SUBSCRIBE, 'Cargo.toml': 'sqlx = "0.8"' }, true],
  ['Drizzle, with a folder a migration', { 'db/1_a/migration.sql': SUBSCRIBE, 'db/1_a/snapshot.json': '{}' }, true],
  ['Play', { 'conf/evolutions/default/1.sql': `-- !Ups\n${TABLE}${SUBSCRIBE}` }, false],
  [
    'Play, without autocommit',
    {
      'conf/evolutions/default/1.sql': `-- !Ups\n${SUBSCRIBE}`,
      'conf/application.conf': 'play.evolutions.autocommit = false',
    },
    true,
  ],
  ['MyBatis', { 'scripts/1_a.sql': `${SUBSCRIBE}\n-- //@UNDO` }, true],
  [
    'MyBatis, with auto_commit',
    { 'scripts/1_a.sql': `${SUBSCRIBE}\n-- //@UNDO`, 'environments/prod.properties': 'auto_commit=true' },
    false,
  ],
  ['container init', { 'docker-entrypoint-initdb.d/a.sql': TABLE + SUBSCRIBE }, false],
  ['an unknown tool', { 'db/1_a.sql': TABLE + SUBSCRIBE }, false],
])('the transaction under %s', (_, files, isWrapped) => {
  expect(rulesIn(files)).toEqual(isWrapped ? ['subscription-in-transaction'] : []);
});

const UP = `${KEYLESS}\n${MEND}\n`;

test.each<[string, Files]>([
  [
    'dbmate',
    {
      'db/1_a.sql': `-- migrate:up\n${KEYLESS}\n-- migrate:down\nDROP TABLE vans;\n-- migrate:up\n${MEND}\n-- migrate:down\n${UNMEND}`,
    },
  ],
  ['goose', { 'db/1_a.sql': `-- +goose Up\r\n${UP}-- +goose Down\r\n${UNMEND}` }],
  ['sql-migrate', { 'db/1_a.sql': `-- +migrate Up\n${UP}-- +migrate Down\n${UNMEND}` }],
  ['node-pg-migrate', { 'db/1_a.sql': `-- Up Migration\n${UP}-- Down Migration\n${UNMEND}` }],
  ['tern', { 'db/1_a.sql': `${UP}---- create above / drop below ----\n${UNMEND}` }],
  ['Liquibase', { 'db/a.sql': `${LIQUIBASE}\n${UP}--rollback ${UNMEND}\n--changeset ann:2 dbms:h2\n${UNMEND}` }],
  ['golang-migrate', { 'db/1_a.up.sql': UP, 'db/2_a.down.sql': UNMEND }],
  ['Flyway', { 'db/V1__a.sql': UP, 'db/U1__a.sql': UNMEND }],
  ['Diesel', { 'migrations/1_a/up.sql': UP, 'migrations/1_a/down.sql': UNMEND }],
  ['a rollback file with the same version', { 'db/1_a.sql': UP, 'db/1_a_rollback.sql': UNMEND }],
  [
    'a folder of rollbacks',
    { 'db/down/1_a.sql': 'DROP TABLE vans;', 'db/down/2_b.sql': 'ALTER PUBLICATION fleet DROP TABLE vans;' },
  ],
])('the down part of %s does not run', (_, files) => {
  expect(rulesIn(files)).toEqual([]);
});

test('a migration with a version of its own runs, whatever its name ends in', () => {
  expect(rulesIn({ 'db/1_a.sql': UP, 'db/2_scale_down.sql': UNMEND })).toEqual(['identity-missing']);
});

test.each([
  'CREATE PUBLICATION ${name} FOR TABLE ${schema}.vans WITH (publish = ${actions});',
  'CREATE PUBLICATION {{ .name }} FOR TABLE {{ range .tables }} {{ . }} {{ end }};',
  'CREATE SUBSCRIPTION :name CONNECTION :\'conninfo\' PUBLICATION :"name" WITH (copy_data = :copy);',
  "CREATE SUBSCRIPTION $NAME CONNECTION 'host=$HOST password=$PASSWORD' PUBLICATION $NAME;",
  "CREATE SUBSCRIPTION feed_${region} CONNECTION '${conninfo}' PUBLICATION feed WITH (slot_name = '${slot}');",
])('placeholders are no mistake: %s', (sql) => {
  expect(rulesIn(sql)).toEqual([]);
});

test('a name with a placeholder is the same name each time', () => {
  expect(rulesIn({ 'db/V1__a.sql': KEYLESS.replaceAll('vans', '${schema}.vans') })).toEqual(['identity-missing']);
});

test('Supabase has made its publication before any migration asks', () => {
  const sql = `${TABLE}
DO $$ BEGIN
  IF NOT EXISTS (SELECT FROM pg_publication WHERE pubname = 'supabase_realtime') THEN
    CREATE PUBLICATION supabase_realtime FOR ALL TABLES;
  END IF;
END $$;
ALTER PUBLICATION supabase_realtime ADD TABLE vans;`;
  expect(rulesIn(sql)).toEqual([]);
  expect(rulesIn(sql.replaceAll('supabase_realtime', 'fleet'))).toEqual(['invalid-publication']);
});
