// What is followed in each language, and what becomes unknown.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { reviewFiles, Workspace } from '../../../server/src/review/workspace';
import { SEED } from '../../support/seed';
import { generateOperations, MASTER_CHANGELOG, sqlOf, writeHistory, WRITERS } from './generator';
import { alembic, django, ecto, factsOf, inProject, knex, rails, shell } from './support';

const TAGS = 'CREATE TABLE tags (label text NOT NULL); CREATE TABLE other (id int PRIMARY KEY)';
const KEY = 'ALTER TABLE tags ADD PRIMARY KEY (label)';

/** The key of each table that the test itself makes: its columns, `none` or `unknown`. */
function keysIn(files: Record<string, string>): Record<string, string> {
  const review = reviewFiles(inProject(files));
  expect(review.failures).toEqual([]);
  const facts = factsOf(review).join('\n');
  const keyOf = (table: string) =>
    new RegExp(`^${table} has identity.*unknown`, 'm').test(facts)
      ? 'unknown'
      : (new RegExp(`^${table} has key \\S+ on (.*)`, 'm').exec(facts)?.[1] ?? 'none');
  return { tags: keyOf('tags'), other: keyOf('other') };
}

const inKnex = (body: string, top = '') => ({ ...knex(1, `await knex.raw('${TAGS}');`), ...knex(2, body, top) });
const inRails = (body: string) => ({ ...rails(1, `execute "${TAGS}"`), ...rails(2, body) });
const inAlembic = (body: string, top = '') => ({ ...alembic(1, `op.execute("${TAGS}")`), ...alembic(2, body, top) });
const inDjango = (operation: string, top = '') => ({
  ...django(1, `migrations.RunSQL("${TAGS}")`),
  ...django(2, operation, top),
});
const inEcto = (body: string, top = '') => ({ ...ecto(1, `execute "${TAGS}"`), ...ecto(2, body, top) });
const inShell = (body: string) => ({ ...shell(1, `psql -c "${TAGS}"`), ...shell(2, body) });

describe('the key is added', () => {
  test.for(
    Object.entries({
      'by a counting loop': inKnex(
        `const t = ['tags']; for (let i = 0; i < t.length; i++) await knex.raw('ALTER TABLE ' + t[i] + ' ADD PRIMARY KEY (label)');`,
      ),
      'through entries and a function below': inKnex(
        `await Promise.all(Object.entries({ tags: 'label' }).map(([t, c]) => key(knex, t, c)));`,
        'function key(db, t, c) { return db.schema.table(t, (b) => b.primary([c])); }',
      ),
      'by a switch on the dialect': inKnex(
        `switch (knex.client.config.client) { case 'mysql': return; case 'postgresql': await knex.raw('${KEY}'); break; default: throw new Error(); }`,
      ),
      'by an imported function': {
        ...inKnex(`await keyed(knex, 'tags');`, `const { keyed } = require('../lib/keys');`),
        'lib/keys.js':
          'module.exports = { keyed: (db, name) => db.raw(`ALTER TABLE ?? ADD PRIMARY KEY (label)`, [name]) };',
      },
      'by a file named after the migration': {
        ...inKnex('await runSql(knex, __filename);', `const runSql = require('../lib/sql');`),
        'lib/sql.js': `const fs = require('node:fs');\nmodule.exports = (db, file) => db.raw(fs.readFileSync(file.replace(/\\.js$/, '.sql'), 'utf8'));`,
        'migrations/002_step.sql': KEY,
      },
      'by SQL between two files of code': {
        ...knex(1, `await knex.raw('${TAGS}');`),
        'migrations/002_key.sql': KEY,
        ...knex(3, ''),
      },
      'by a heredoc in a loop': inRails(
        `%w[tags].each { |t| execute <<~SQL.squish }\n  ALTER TABLE #{t}\n  ADD PRIMARY KEY (label)\nSQL`,
      ),
      "by an initializer's method": {
        ...inRails('add_key :tags, :label'),
        'config/initializers/keys.rb':
          'module ActiveRecord\n  class Migration\n    def add_key(table, *columns)\n      execute "ALTER TABLE #{table} ADD PRIMARY KEY (#{columns.join(", ")})"\n    end\n  end\nend',
      },
      "through a model's connection": inRails(
        `Tag.connection.execute("${KEY}") if ActiveRecord::Base.connection.adapter_name =~ /postgres/i`,
      ),
      'by a comprehension': inAlembic(
        `[op.create_primary_key(f"{t}_pk", t, [c]) for t, c in KEYS.items() if t != "other"]`,
        'KEYS = {"tags": "label", "other": "id"}',
      ),
      'by a module of the project': {
        ...inAlembic('app.keys.add("tags")', 'import app.keys'),
        'app/keys.py': 'from alembic import op\n\ndef add(table):\n    op.create_primary_key(None, table, ["label"])',
      },
      'by a cursor': inDjango(
        'migrations.RunPython(up)',
        `def up(apps, editor):\n    with editor.connection.cursor() as cursor:\n        cursor.execute("${KEY}")`,
      ),
      'by a pipe and an attribute': inEcto(
        '@tables |> Enum.each(&key/1)',
        '@tables ~w(tags)a\n  defp key(name), do: execute("ALTER TABLE #{name} ADD PRIMARY KEY (label)")',
      ),
      'by a test of the dialect, wherever its name comes from': inKnex(
        `if (APP.db.type === 'postgres' && !isSqlite) await knex.raw('${KEY}');`,
      ),
      "after a look at the table's columns and indexes": inRails(
        `label = columns(:tags).find { |c| c.name == 'label' }\n execute "${KEY}" if !label.null && !primary_key(:tags) && !indexes(:tags).any?(&:unique)`,
      ),
      'after a look through the inspector': inAlembic(
        `found = sa.inspect(op.get_bind())\n    if "tags" in found.get_table_names() and any(c["name"] == "label" for c in found.get_columns("tags")):\n        op.execute("${KEY}")`,
      ),
      'though a default does not parse': inKnex(
        `await knex.schema.alterTable('tags', (t) => { t.text('note').defaultTo(knex.raw('(')); t.primary(['label']); });`,
      ),
      'by change_table': inRails('change_table(:tags) { |t| t.remove :label\n t.primary_key :label }'),
      'by modify': inEcto('alter table(:tags) do\n modify :label, :text, primary_key: true\n end'),
      'by a piped heredoc': inShell(
        `TABLE=\${TABLE:-tags}\ncat <<SQL | psql -U "$POSTGRES_USER"\nALTER TABLE $TABLE ADD PRIMARY KEY (label);\nSQL`,
      ),
      'by a function and a psql variable': inShell(
        `key() { psql -v name="$1" <<'SQL'\nALTER TABLE :name ADD PRIMARY KEY (label);\nSQL\n}\nkey tags`,
      ),
    }),
  )('%s', ([, files]) => expect(keysIn(files)).toEqual({ tags: 'label', other: 'id' }));
});

describe('nothing changes', () => {
  test.for(
    Object.entries({
      'by a builder that is never awaited': inKnex(`knex.raw('${KEY}');`),
      'behind a test that the catalog decides': inKnex(
        `if (await knex.schema.hasTable('tags')) return; await knex.raw('${KEY}');`,
      ),
      'by statements on rows': inKnex(
        'const rows = await knex("tags"); await knex.raw(rows.map((r) => `UPDATE tags SET label = ${r.x};`).join(""));',
      ),
      'by models': inRails('Tag.find_each { |tag| tag.update!(label: "other") }'),
      "by a model's declarations": inRails(
        'end\n class Tag < ApplicationRecord\n acts_as_list\n audited :tags\n end\n def unused',
      ),
      'by a query that Arel builds': inRails('execute Tag.all.arel.to_sql'),
      "by the application's own code": inAlembic(
        'cache.clear()\n    db.session.execute("UPDATE tags SET label = 1")',
        'from app import cache, db',
      ),
      'by modules that import from each other, or recur without end': {
        ...inAlembic('print(name)', 'from app.first import name'),
        'app/first.py':
          'from app.second import name\ndef walk(x):\n    for y in x:\n        if y: a = walk(y)\n        else: b = walk(x)\nwalk(unknown)',
        'app/second.py': 'from app.first import name',
      },
      'by a file that is commented out': {
        ...inKnex(''),
        'migrations/003_old.js': '// exports.up = (knex) => old(knex);',
      },
      'by one of two lists of statements on rows': inAlembic(
        'todo = ["DELETE FROM tags"] if flag else ["DELETE FROM other"]\n    op.execute("SELECT 1")\n    for sql in todo: op.execute(sa.text(sql))',
      ),
      'in the down arm': inRails(`reversible { |way| way.down { execute "${KEY}" } }`),
      'for another dialect': inAlembic(`if op.get_context().dialect.name in ("mysql", "sqlite"): op.execute("${KEY}")`),
      'by an update that SQLAlchemy builds': inAlembic('op.execute(sa.table("tags").update().values(label="x"))'),
      'by a data migration': inDjango(
        'migrations.RunPython(up)',
        'def up(apps, editor):\n    apps.get_model("shop", "tags").objects.using(editor.connection.alias).update(a=1)',
      ),
      'by the second argument of execute': inEcto(`execute "SELECT 1", "${KEY}"`),
      'by echo': inShell(`echo "psql -c '${KEY}'"`),
      'in another database': inShell(`createdb reports\npsql -d reports -c "CREATE TABLE more (id int)"`),
    }),
  )('%s', ([, files]) => expect(keysIn(files)).toEqual({ tags: 'none', other: 'id' }));
});

describe('only the table that is named becomes unknown', () => {
  test.for(
    Object.entries({
      'by a function that gets the connection': inKnex(
        `await addAudit(knex, 'tags');`,
        `const { addAudit } = require('company-helpers');`,
      ),
      'by a function that gets the builder': inKnex(
        `await knex.schema.alterTable('tags', (t) => addAudit(t));`,
        `const { addAudit } = require('company-helpers');`,
      ),
      'by a method that looks built in': inRails('add_primary_key :tags, :label'),
      "by a helper's SQL that cannot be worked out": {
        ...inKnex(`await mend(knex, 'tags');`, `const { mend } = require('../lib/mend');`),
        'lib/mend.js': `exports.mend = async (db, table) => db.raw(require('company-helpers').sqlFor(table));`,
      },
      "by a library's function": inAlembic('add_key("tags")', 'from company.helpers import add_key'),
      'by an imported macro': inEcto('add_key(:tags)'),
      'by a syntax error': inKnex(`await knex.schema.alterTable('tags', (t) => { t.primary([`),
      'by a syntax error in Ruby': inRails('add_column :tags, ('),
      'by a syntax error in Python': inAlembic('op.create_primary_key("k", "tags", ['),
    }),
  )('%s', ([, files]) => expect(keysIn(files)).toEqual({ tags: 'unknown', other: 'id' }));
});

test.for(
  Object.entries({
    'SQL from out of sight': inKnex(
      'await knex.raw(statements);',
      `const { statements } = require('company-helpers');`,
    ),
    'a key for each row of a query': inRails(
      'select_values("SELECT 1").each { |name| execute "ALTER TABLE #{name} ADD PRIMARY KEY (label)" }',
    ),
    'SQL that a query writes': inRails(
      `select_values("SELECT 'ALTER TABLE ' || name || ' ADD PRIMARY KEY (label)' FROM other").each { |sql| execute sql }`,
    ),
    'endless recursion': inKnex(
      'await again(knex);',
      'const again = async (db) => { await again(db); await again(db); };',
    ),
  }),
)('any table may have a key after %s', ([, files]) => expect(keysIn(files).tags).toBe('unknown'));

test("Ecto's settings change every table's schema and key", () => {
  const config =
    'import Config\nschema = "app"\nconfig :shop, Shop.Repo, migration_default_prefix: schema, migration_primary_key: [name: :uuid, type: :binary_id]';
  const facts = factsOf(reviewFiles(inProject({ ...ecto(1, 'create table(:tags)'), 'config/config.exs': config })));
  expect(facts).toEqual(
    expect.arrayContaining(['app.tags has key tags_pkey on uuid', 'app.tags.uuid is uuid not null']),
  );
});

test("Liquibase's own table has no key", () => {
  const files = {
    ...MASTER_CHANGELOG,
    ...writeHistory(WRITERS.liquibase, [{ kind: 'sql', sql: 'CREATE PUBLICATION p FOR ALL TABLES' }], 1),
  };
  const messages = reviewFiles(inProject(files))
    .findings.filter(({ rule }) => rule === 'identity-missing')
    .map(({ message }) => message);
  expect(messages).toEqual([expect.stringContaining('databasechangelog')]);
});

test('application code, and migrations for another database, are in no history', () => {
  const sql = 'CREATE TABLE t (a int); CREATE PUBLICATION p FOR TABLE t';
  const files = {
    'src/setup.js': `exports.up = (knex) => knex.raw('${sql}');`,
    'app/models/tag.rb': `execute "${sql}"`,
    'migrations/001-mongo.js': `module.exports = { up: (db) => db.command('${sql}'), down() {} };`,
    'scripts/deploy.sh': `psql -c "${sql}"`,
  };
  const review = reviewFiles(inProject(files));
  expect([review.findings, review.topologies]).toEqual([[], []]);
});

test.for([
  'rails',
  'ecto',
  'alembic',
  'knex',
  'sequelize',
  'typeorm',
  'kysely',
  'node-pg-migrate',
  'db-migrate',
  'liquibase',
  'shell',
] as const)('a generated history in %s has the tables and keys of the same history in SQL', (framework) => {
  const operations = generateOperations(`${SEED}`, 80);
  const withoutNames = (files: Record<string, string>) =>
    factsOf(reviewFiles(inProject(files)))
      .filter((fact) => /^t\d/.test(fact))
      .map((fact) => fact.replace(/ \S+ on /, ' on '))
      .sort();
  const inSql = withoutNames({ 'migrations/1_all.sql': operations.map(sqlOf).join(';\n') });
  expect(inSql.length).toBeGreaterThan(20);
  expect(withoutNames({ ...writeHistory(WRITERS[framework], operations, 7), ...MASTER_CHANGELOG })).toEqual(inSql);
});

test('a file that is cut or spliced anywhere fails nothing, and an edit gives what a fresh review does', () => {
  const histories = Object.values(WRITERS).map((writer) =>
    inProject({ ...writeHistory(writer, generateOperations(`${SEED}`, 15), 5), ...MASTER_CHANGELOG }),
  );
  fc.assert(
    fc.property(
      fc.constantFrom(...histories),
      fc.nat(),
      fc.nat(),
      fc.constantFrom('', '(', '"', '`', '{', '\\', '#{', '<<X'),
      (files, from, length, junk) => {
        const workspace = new Workspace({ assumePublished: ['*'] });
        for (const [path, text] of Object.entries(files)) workspace.setFile(path, text);
        workspace.review();
        const [path, text] = Object.entries(files)[1]!;
        const broken = text.slice(0, from % text.length) + junk + text.slice((from % text.length) + (length % 40));
        workspace.setFile(path, broken);
        expect(workspace.review().failures).toEqual([]);
        expect(factsOf(workspace.review())).toEqual(factsOf(reviewFiles({ ...files, [path]: broken })));
      },
    ),
    { seed: SEED, numRuns: 150 },
  );
});
