// New migrations in each framework's own language.
import { createHash } from 'node:crypto';
import { basename, dirname, extname, join } from 'node:path';
import { groupBy } from '../../../base/collections';
import { splitText } from '../../../sql/split';
import type { Draft } from '../tools';
import { headsOf } from './alembic-order';
import { migrationIdOf } from './django-order';

type Template = (sql: string, draft: Draft) => string;

/** Each statement with the comments above it. */
function statementsIn(sql: string): string[] {
  return splitText(sql).map(({ span }, at, all) => sql.slice(all[at - 1]?.span.end ?? 0, span.end).trim());
}

const lines = (statements: readonly string[], write: (sql: string) => string): string =>
  statements.map((sql) => `${write(sql)}\n`).join('');
const inBackticks = (sql: string): string => `\`${sql.replace(/[\\`]|\$(?=\{)/g, '\\$&')}\``;
/** For Python, Ruby and Elixir. A line break stays one, except in Python, which needs three quotes for that. */
function inQuotes(sql: string, quote = '"'): string {
  const escaped = sql.replace(/[\\"]/g, '\\$&');
  return quote === '"' ? `"${escaped.replace(/#(?=[{$@])/g, '\\#')}"` : quote + escaped + quote;
}

const stemOf = ({ path }: Draft): string => basename(path, extname(path));
const classNameOf = (draft: Draft): string =>
  stemOf(draft)
    .replace(/^[\d_-]+/, '')
    .replace(/(?:^|[_-]+)([a-z\d])/gi, (_, letter: string) => letter.toUpperCase());

/** The history's migrations that are in the draft's language, oldest name first. */
function modelsOf(draft: Draft): { path: string; text: string }[] {
  const paths = [
    ...draft.folder.names.map((name) => join(draft.folder.path, name)).sort(),
    ...draft.earlier.map(({ path }) => path),
  ];
  return paths
    .filter((path) => extname(path) === extname(draft.path))
    .map((path) => ({ path, text: draft.read(path) ?? '' }));
}

const lastMatch = (draft: Draft, pattern: RegExp): string | undefined =>
  modelsOf(draft)
    .map(({ text }) => pattern.exec(text)?.[1])
    .findLast(Boolean);

/** Where a framework has no way out of its transaction, the migration ends it and starts another. */
const outsideTransaction = (sql: string, { isAlone }: Draft): string[] =>
  isAlone ? ['COMMIT;', ...statementsIn(sql), 'BEGIN;'] : statementsIn(sql);

/** `up` and `down`, exported as the history's other files do it. */
function javaScript(
  draft: Draft,
  parameter: { name: string; type: string; from: string },
  body: string,
  extra: { imports?: string; config?: string } = {},
): string {
  const isTyped = /\.[cm]?ts$/.test(draft.path);
  const isModule = isTyped || lastMatch(draft, /^(export) /m) !== undefined;
  const imports = [
    isTyped && `import type { ${parameter.type.replace(/<.*/, '')} } from '${parameter.from}';`,
    extra.imports &&
      (isModule
        ? `import { ${extra.imports} } from '${parameter.from}';`
        : `const { ${extra.imports} } = require('${parameter.from}');`),
  ].filter(Boolean);
  const exported = (name: string, value: string): string =>
    `${isModule ? `export const ${name}` : `exports.${name}`} = ${value};\n`;
  return [
    ...(imports.length > 0 ? [`${imports.join('\n')}\n`] : []),
    ...(extra.config ? [exported('config', extra.config)] : []),
    exported('up', `async (${parameter.name}${isTyped ? `: ${parameter.type}` : ''}) => {\n${body}}`),
    exported('down', 'async () => {}'),
  ].join('\n');
}

export const TEMPLATES = {
  rails: (sql, draft) =>
    `class ${classNameOf(draft)} < ${lastMatch(draft, /<\s*(ActiveRecord::Migration\[[\d.]+\])/) ?? 'ActiveRecord::Migration[5.0]'}\n` +
    `${draft.isAlone ? '  disable_ddl_transaction!\n\n' : ''}  def up\n${lines(statementsIn(sql), (each) => `    execute ${inQuotes(each)}`)}  end\n\n  def down; end\nend\n`,
  ecto: (sql, draft) =>
    `defmodule ${lastMatch(draft, /defmodule\s+([\w.]+\.)\w+/) ?? ''}${classNameOf(draft)} do\n  use Ecto.Migration\n\n` +
    `${draft.isAlone ? '  @disable_ddl_transaction true\n  @disable_migration_lock true\n\n' : ''}  def up do\n${lines(statementsIn(sql), (each) => `    execute(${inQuotes(each)})`)}  end\n\n  def down, do: :ok\nend\n`,
  alembic: (sql, draft) => {
    const heads = headsOf(modelsOf(draft).map(({ text }) => text)).map((id) => JSON.stringify(id));
    const indent = draft.isAlone ? '        ' : '    ';
    // SQLAlchemy would take `:name` for a parameter.
    const body = lines(
      statementsIn(sql),
      (each) => `${indent}op.execute(${inQuotes(each.replace(/(?<![:\w\\]):(?=\w)/g, '\\:'), '"""')})`,
    );
    return (
      `from alembic import op\n\nrevision = "${stemOf(draft).replace(/_.*/, '')}"\ndown_revision = ${heads.length > 1 ? `(${heads.join(', ')})` : (heads[0] ?? 'None')}\n\n\n` +
      `def upgrade():\n${draft.isAlone ? '    with op.get_context().autocommit_block():\n' : ''}${body}\n\ndef downgrade():\n    pass\n`
    );
  },
  django: (sql, draft) => {
    const newest = [...groupBy(modelsOf(draft), ({ path }) => dirname(path)).values()].flatMap(
      (own) => own.at(-1) ?? [],
    );
    const dependencies = lines(
      newest.map(({ path }) => migrationIdOf(path, draft.folder.files)),
      (id) => `        ("${id.replace('.', '", "')}"),`,
    );
    const operations = lines(
      statementsIn(sql),
      (each) => `        migrations.RunSQL([${inQuotes(each, '"""')}], migrations.RunSQL.noop),`,
    );
    return `from django.db import migrations\n\n\nclass Migration(migrations.Migration):\n${draft.isAlone ? '    atomic = False\n\n' : ''}    dependencies = [\n${dependencies}    ]\n\n    operations = [\n${operations}    ]\n`;
  },
  typeorm: (sql, draft) => {
    const name = classNameOf(draft) + (/\d{13}/.exec(stemOf(draft))?.[0] ?? '');
    const isTyped = /\.[cm]?ts$/.test(draft.path);
    const isModule = isTyped || lastMatch(draft, /^(export) /m) !== undefined;
    const body = lines(outsideTransaction(sql, draft), (each) => `    await queryRunner.query(${inBackticks(each)});`);
    return (
      `${isTyped ? "import type { MigrationInterface, QueryRunner } from 'typeorm';\n\n" : ''}${isModule ? 'export' : 'module.exports ='} class ${name}${isTyped ? ' implements MigrationInterface' : ''} {\n` +
      `  async up(queryRunner${isTyped ? ': QueryRunner' : ''}) {\n${body}  }\n\n  async down() {}\n}\n`
    );
  },
  knex: (sql, draft) =>
    javaScript(
      draft,
      { name: 'knex', type: 'Knex', from: 'knex' },
      lines(statementsIn(sql), (each) => `  await knex.raw(${inBackticks(each.replaceAll('?', '\\?'))});`),
      { config: draft.isAlone ? '{ transaction: false }' : undefined },
    ),
  sequelize: (sql, draft) =>
    javaScript(
      draft,
      { name: 'queryInterface', type: 'QueryInterface', from: 'sequelize' },
      lines(statementsIn(sql), (each) => `  await queryInterface.sequelize.query(${inBackticks(each)});`),
    ),
  kysely: (sql, draft) =>
    javaScript(
      draft,
      { name: 'db', type: 'Kysely<unknown>', from: 'kysely' },
      lines(outsideTransaction(sql, draft), (each) => `  await sql${inBackticks(each)}.execute(db);`),
      { imports: 'sql' },
    ),
  nodePgMigrate: (sql, draft) =>
    javaScript(
      draft,
      { name: 'pgm', type: 'MigrationBuilder', from: 'node-pg-migrate' },
      (draft.isAlone ? '  pgm.noTransaction();\n' : '') +
        lines(statementsIn(sql), (each) => `  pgm.sql(${inBackticks(each)});`),
    ),
  dbMigrate: (sql, draft) =>
    javaScript(
      draft,
      { name: 'db', type: 'Base', from: 'db-migrate-base' },
      lines(outsideTransaction(sql, draft), (each) => `  await db.runSql(${inBackticks(each)});`),
    ),
} satisfies Record<string, Template>;

/** Alembic's names are random. This one follows from the history and the title. */
export function revisionName(names: readonly string[], slug: string): string {
  const id = createHash('sha1')
    .update([...names, slug].join('\n'))
    .digest('hex')
    .slice(0, 12);
  return join(dirname(names.at(-1) ?? ''), `${id}_${slug}.py`);
}

export function djangoName(names: readonly string[], slug: string): string {
  const folder = dirname(names.at(-1) ?? '');
  const numbers = names.filter((name) => dirname(name) === folder).map((name) => parseInt(basename(name), 10) || 0);
  return join(folder, `${String(Math.max(0, ...numbers) + 1).padStart(4, '0')}_${slug}.py`);
}
