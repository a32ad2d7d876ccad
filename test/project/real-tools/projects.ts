// What each tool is run on. `@name` stands for a statement that creates a table, and `@subscribe` for a subscription.
import * as runners from './runners';

type Files = Record<string, string>;

export interface ToolTrial {
  tool: string;
  run: runners.Runner;
  /** Names that sort in more than one way, files that must not run, and every way of sharing a transaction. */
  history: Files;
  /** Projects that the tool may accept or refuse. */
  subscriptions: Record<string, Files>;
}

const journal = (...tags: string[]) => ({
  'drizzle/meta/_journal.json': JSON.stringify({
    entries: tags.map((tag, idx) => ({ idx, when: idx + 1, tag, breakpoints: true })),
  }),
});
const BREAK = '--> statement-breakpoint\n';

const changelog = (body: string) => ({
  'db/changelog.xml': `<databaseChangeLog xmlns="http://www.liquibase.org/xml/ns/dbchangelog" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
  xsi:schemaLocation="http://www.liquibase.org/xml/ns/dbchangelog http://www.liquibase.org/xml/ns/dbchangelog/dbchangelog-latest.xsd">
  ${body.replaceAll(' rel/>', ' relativeToChangelogFile="true"/>')}
</databaseChangeLog>\n`,
});
const changesets = (...bodies: string[]) =>
  `--liquibase formatted sql\n${bodies.map((body, id) => `--changeset ann:${id} ${body}\n`).join('')}`;
const oneChangeset = (body: string) => ({ ...changelog('<include file="a.sql" rel/>'), 'db/a.sql': changesets(body) });

const plan = (...lines: string[]) => ({
  'sqitch.plan': `%syntax-version=1.0.0\n%project=app\n\n${lines.map((line) => `${line} 2026-01-01T10:00:00Z Ann <ann@example.com>\n`).join('')}`,
});

export const TRIALS: ToolTrial[] = [
  {
    tool: 'dbmate',
    run: runners.dbmate,
    history: {
      'db/migrations/10_a.sql': '-- migrate:up\n@a @b\n-- migrate:down\n@down',
      'db/migrations/2_b.sql': '-- migrate:up transaction:false\n@c @d\n-- migrate:down\n',
      'db/migrations/seed.sql': '@seed',
    },
    subscriptions: {
      'by default': { 'db/migrations/1_a.sql': '-- migrate:up\n@subscribe\n-- migrate:down\n' },
      'opted out': { 'db/migrations/1_a.sql': '-- migrate:up transaction:false\n@subscribe\n-- migrate:down\n' },
      'opted out, with company': {
        'db/migrations/1_a.sql': '-- migrate:up transaction:false\n@a @subscribe\n-- migrate:down\n',
      },
      'after a COMMIT': { 'db/migrations/1_a.sql': '-- migrate:up\nCOMMIT; @subscribe BEGIN;\n-- migrate:down\n' },
    },
  },
  {
    tool: 'sql-migrate',
    run: runners.sqlMigrate,
    history: {
      'm/10-b.sql':
        '-- +migrate Up notransaction\n@c\n@d\n-- +migrate StatementBegin\n@e\n@f\n-- +migrate StatementEnd\n@g @h\n',
      'm/2-a.sql': '-- +migrate Up\n@a\n@b\n-- +migrate Down\n@down\n',
    },
    subscriptions: {
      'by default': { 'm/1.sql': '-- +migrate Up\n@subscribe\n' },
      'opted out': { 'm/1.sql': '-- +migrate Up notransaction\n@a\n@subscribe\n' },
      'in a block': {
        'm/1.sql':
          '-- +migrate Up notransaction\n-- +migrate StatementBegin\n@a\n@subscribe\n-- +migrate StatementEnd\n',
      },
    },
  },
  {
    tool: 'Supabase',
    run: runners.supabase,
    history: {
      'supabase/migrations/20240101120000_b.sql': '@a\n@b\n-- Down\n@c',
      'supabase/migrations/20240102_a.sql': '@before BEGIN; @d @e COMMIT; @f @g',
      'supabase/migrations/3_c.sql': '@h\n@i\nCREATE INDEX CONCURRENTLY ON mark_h ((1));\n@j\n@k',
      'supabase/migrations/4_d.sql': '-- pg-delta: transaction=false\n@l\n@m',
      'supabase/migrations/notes.sql': '@notes',
    },
    subscriptions: {
      alone: { 'supabase/migrations/1_a.sql': '@subscribe' },
      'twice, and first': { 'supabase/migrations/1_a.sql': '@subscribe\n@subscribe\n@a' },
      'after a table': { 'supabase/migrations/1_a.sql': '@a\n@subscribe' },
      'after a COMMIT': { 'supabase/migrations/1_a.sql': 'BEGIN; @a COMMIT;\n@b\n@subscribe' },
    },
  },
  {
    tool: 'Drizzle',
    run: runners.drizzle,
    history: {
      ...journal('0001_b', '0000_a'),
      'drizzle/0000_a.sql': `@c${BREAK}@d`,
      'drizzle/0001_b.sql': '@a @b',
      'drizzle/0002_c.sql': '@unlisted',
    },
    subscriptions: {
      'by default': { ...journal('0000_a'), 'drizzle/0000_a.sql': '@subscribe' },
      'after a COMMIT and a breakpoint': {
        ...journal('0000_a'),
        'drizzle/0000_a.sql': `COMMIT;${BREAK}@subscribe${BREAK}BEGIN;`,
      },
      'after a COMMIT alone': { ...journal('0000_a'), 'drizzle/0000_a.sql': 'COMMIT; @subscribe BEGIN;' },
    },
  },
  {
    tool: 'postgrator',
    run: runners.postgrator,
    history: { 'm/10.do.b.sql': '@c', 'm/2.do.sql': '@a @b', 'm/2.undo.sql': '@down', 'm/10.undo.b.sql': '@down' },
    subscriptions: { alone: { 'm/001.do.sql': '@subscribe' }, 'with company': { 'm/001.do.sql': '@a @subscribe' } },
  },
  {
    tool: 'node-pg-migrate',
    run: runners.nodePgMigrate,
    history: {
      'migrations/1700000000000_a.sql': '-- Up Migration\n@a @b\n-- Down Migration\n@down',
      'migrations/1700000000001_b.sql': '@c @d',
    },
    subscriptions: { alone: { 'migrations/1700000000000_a.sql': '-- Up Migration\n@subscribe' } },
  },
  {
    tool: 'Liquibase',
    run: runners.liquibase,
    history: {
      ...changelog(`<include file="z/first.sql" rel/><include file="z/never.sql" ignore="true" rel/>
  <changeSet id="1" author="ann" runInTransaction="false"><sqlFile path="z/plain.sql" rel/></changeSet>
  <includeAll path="m" rel/>`),
      'db/z/first.sql': changesets(
        '\n@a\n@b\n--rollback DROP TABLE a;',
        'ignore:true\n@ignored',
        'dbms:h2\n@other',
        'runInTransaction:false\n@c\n@d',
        'runInTransaction:false splitStatements:false\n@e\n@f',
        'endDelimiter:/\nCREATE TABLE mark_g ()\n/\nCREATE TABLE mark_h ()\n/',
      ),
      'db/z/never.sql': changesets('\n@never'),
      'db/z/plain.sql': '@i\n@j\n',
      'db/z/unlisted.sql': changesets('\n@unlisted'),
      'db/m/10_a.sql': changesets('\n@k'),
      'db/m/9_b.sql': '@l\n@m\n',
    },
    subscriptions: {
      'by default': oneChangeset('\n@subscribe'),
      'opted out': oneChangeset('runInTransaction:false\n@a\n@subscribe'),
      'opted out and not split': oneChangeset('runInTransaction:false splitStatements:false\n@a\n@subscribe'),
      'after a COMMIT': oneChangeset('\nCOMMIT;\n@subscribe'),
    },
  },
  {
    tool: 'Sqitch',
    run: runners.sqitch,
    history: {
      ...plan('zoo', 'cdc/feed [zoo]', '@v1', 'zoo [zoo@v1]'),
      'deploy/zoo@v1.sql': '@a @b',
      'deploy/cdc/feed.sql': 'BEGIN; @c @d COMMIT;',
      'deploy/zoo.sql': '@e',
      'deploy/unlisted.sql': '@unlisted',
      'revert/zoo.sql': '@down',
    },
    subscriptions: {
      'with company': { ...plan('a'), 'deploy/a.sql': '@a @subscribe' },
      "within its template's BEGIN": { ...plan('a'), 'deploy/a.sql': 'BEGIN; @subscribe COMMIT;' },
    },
  },
];
