// Random histories of tables, columns and keys, and how each framework writes them.
import { Dice } from '../../catalog/differential/dice';

type Type = 'integer' | 'text' | 'date';
interface Column {
  name: string;
  type: Type;
  notNull: boolean;
}

export type Operation =
  | { kind: 'create'; table: string; columns: Column[]; key: string[] }
  | { kind: 'addColumn'; table: string; column: Column }
  | { kind: 'dropColumn'; table: string; name: string }
  | { kind: 'renameColumn'; table: string; name: string; to: string }
  | { kind: 'renameTable'; table: string; to: string }
  | { kind: 'addKey'; table: string; name: string; columns: string[] }
  | { kind: 'dropKey'; table: string; name: string }
  | { kind: 'uniqueIndex'; table: string; columns: string[] }
  | { kind: 'dropTable'; table: string }
  | { kind: 'sql'; sql: string };

export function generateOperations(seed: string, count: number): Operation[] {
  const dice = new Dice(seed);
  /** `key` is the name of a key that was added by hand; `indexed` are the columns of keys and indexes. */
  const tables: { name: string; columns: string[]; hasKey: boolean; key?: string; indexed: string[] }[] = [];
  const operations: Operation[] = [];
  let names = 0;
  const column = (): Column => ({
    name: `c${++names}`,
    type: dice.pick(['integer', 'text', 'date']),
    notNull: dice.chance(0.5),
  });
  while (operations.length < count) {
    const subject = tables.length > 0 && dice.chance(0.75) ? dice.pick(tables) : undefined;
    if (!subject) {
      const columns = [column(), column(), column()];
      const key = columns.slice(0, dice.pick([0, 1, 2])).map((each) => ((each.notNull = true), each.name));
      const name = `t${++names}`;
      tables.push({ name, columns: columns.map((each) => each.name), hasKey: key.length > 0, indexed: [...key] });
      operations.push({ kind: 'create', table: name, columns, key });
      continue;
    }
    const { name: table, columns, indexed } = subject;
    const free = columns.find((name) => !indexed.includes(name));
    const kind = dice.pick([
      'addColumn',
      'dropColumn',
      'renameColumn',
      'renameTable',
      'key',
      'key',
      'uniqueIndex',
      'dropTable',
      'sql',
    ] as const);
    if (kind === 'addColumn') {
      operations.push({ kind, table, column: { ...column(), notNull: false } });
      columns.push(`c${names}`);
    } else if (kind === 'dropColumn' && free && columns.length > 1) {
      operations.push({ kind, table, name: columns.splice(columns.indexOf(free), 1)[0]! });
    } else if (kind === 'renameColumn' && free) {
      operations.push({ kind, table, name: free, to: (columns[columns.indexOf(free)] = `c${++names}`) });
    } else if (kind === 'renameTable') {
      operations.push({ kind, table, to: (subject.name = `t${++names}`) });
    } else if (kind === 'key' && subject.key) {
      operations.push({ kind: 'dropKey', table, name: subject.key });
      [subject.key, subject.hasKey] = [undefined, false];
    } else if (kind === 'key' && !subject.hasKey) {
      operations.push({ kind: 'addKey', table, name: (subject.key = `k${++names}`), columns: columns.slice(0, 2) });
      subject.hasKey = true;
      indexed.push(...columns.slice(0, 2));
    } else if (kind === 'uniqueIndex' && free) {
      operations.push({ kind, table, columns: [free] });
      indexed.push(free);
    } else if (kind === 'dropTable' && dice.chance(0.3)) {
      operations.push({ kind, table });
      tables.splice(tables.indexOf(subject), 1);
    } else if (kind === 'sql')
      operations.push({
        kind,
        sql: `ALTER TABLE ${table} REPLICA IDENTITY ${dice.pick(['FULL', 'NOTHING', 'DEFAULT'])}`,
      });
  }
  return operations;
}

type Calls = { [Kind in Operation['kind']]?: (operation: Extract<Operation, { kind: Kind }>) => string };

export interface Writer {
  /** An operation without a call is written as SQL. */
  calls: Calls & Required<Pick<Calls, 'sql'>>;
  /** The path and the text of the migration with this number. */
  file(number: number, lines: string[]): [string, string];
}

const q = JSON.stringify;
const definition = ({ name, type, notNull }: Column) => `${name} ${type}${notNull ? ' NOT NULL' : ''}`;

export function sqlOf(operation: Operation): string {
  if (operation.kind === 'sql') return operation.sql;
  const alter = `ALTER TABLE ${operation.table}`;
  switch (operation.kind) {
    case 'create':
      return `CREATE TABLE ${operation.table} (${operation.columns.map(definition).join(', ')}${operation.key.length > 0 ? `, PRIMARY KEY (${operation.key})` : ''})`;
    case 'addColumn':
      return `${alter} ADD ${definition(operation.column)}`;
    case 'dropColumn':
      return `${alter} DROP ${operation.name}`;
    case 'renameColumn':
      return `${alter} RENAME ${operation.name} TO ${operation.to}`;
    case 'renameTable':
      return `${alter} RENAME TO ${operation.to}`;
    case 'addKey':
      return `${alter} ADD CONSTRAINT ${operation.name} PRIMARY KEY (${operation.columns})`;
    case 'dropKey':
      return `${alter} DROP CONSTRAINT ${operation.name}`;
    case 'uniqueIndex':
      return `CREATE UNIQUE INDEX ON ${operation.table} (${operation.columns})`;
    case 'dropTable':
      return `DROP TABLE ${operation.table}`;
  }
}

export function writeHistory(
  { calls, file }: Writer,
  operations: readonly Operation[],
  perFile: number,
): Record<string, string> {
  const lines = operations.map(
    (operation) => calls[operation.kind]?.(operation as never) ?? calls.sql({ kind: 'sql', sql: sqlOf(operation) }),
  );
  const numbers = Array.from({ length: Math.ceil(lines.length / perFile) }, (_, at) => at);
  return Object.fromEntries(numbers.map((at) => file(at + 1, lines.slice(at * perFile, (at + 1) * perFile))));
}

const stamp = (number: number) =>
  20240101000000 + Math.floor(number / 3600) * 10000 + (Math.floor(number / 60) % 60) * 100 + (number % 60);
const indented = (lines: string[], depth: number) => lines.map((line) => `${' '.repeat(depth)}${line}\n`).join('');
const exportsUp =
  (parameters: string, prelude = '', name = (number: number) => `${stamp(number)}-step`): Writer['file'] =>
  (number, lines) => [
    `migrations/${name(number)}.js`,
    `${prelude}exports.up = async (${parameters}) => {\n${indented(lines, 2)}};\n\nexports.down = async () => {};\n`,
  ];
const objectOf = (columns: Column[], write: (column: Column) => string) =>
  `{ ${columns.map((each) => `${each.name}: ${write(each)}`).join(', ')} }`;
const SQLALCHEMY = { integer: 'Integer', text: 'Text', date: 'Date' };
const SEQUELIZE = { integer: 'INTEGER', text: 'TEXT', date: 'DATEONLY' };
const alembicColumn = ({ name, type, notNull }: Column) =>
  `sa.Column(${q(name)}, sa.${SQLALCHEMY[type]}, nullable=${notNull ? 'False' : 'True'})`;
const djangoField = ({ type, notNull }: Column, more = '') =>
  `models.${SQLALCHEMY[type]}Field(null=${notNull ? 'False' : 'True'}${more})`;
const typeormColumn = ({ name, type, notNull }: Column, isPrimary = false) =>
  q({ name, type, isNullable: !notNull, isPrimary });
const knexAlter = (table: string, call: string) => `await knex.schema.alterTable(${q(table)}, (t) => { t.${call}; });`;
const kyselyAlter = (table: string, call: string) => `await db.schema.alterTable(${q(table)}).${call}.execute();`;

export const WRITERS = {
  rails: {
    calls: {
      create: ({ table, columns, key }) =>
        `create_table(:${table}, ${key.length > 0 ? `primary_key: ${q(key)}` : 'id: false'}) { |t| ${columns.map((each) => `t.${each.type} :${each.name}, null: ${!each.notNull}`).join('; ')} }`,
      addColumn: ({ table, column }) => `add_column :${table}, :${column.name}, :${column.type}`,
      dropColumn: ({ table, name }) => `remove_column :${table}, :${name}`,
      renameColumn: ({ table, name, to }) => `rename_column :${table}, :${name}, :${to}`,
      uniqueIndex: ({ table, columns }) => `add_index :${table}, ${q(columns)}, unique: true`,
      dropTable: ({ table }) => `drop_table :${table}`,
      sql: ({ sql }) => `execute ${q(sql)}`,
    },
    file: (number, lines) => [
      `db/migrate/${stamp(number)}_step${number}.rb`,
      `class Step${number} < ActiveRecord::Migration[6.1]\n  def up\n${indented(lines, 4)}  end\nend\n`,
    ],
  },
  ecto: {
    calls: {
      create: ({ table, columns, key }) =>
        `create table(:${table}, primary_key: false) do\n${indented(
          columns.map(
            (each) =>
              `add :${each.name}, :${each.type}, null: ${!each.notNull}, primary_key: ${key.includes(each.name)}`,
          ),
          6,
        )}    end`,
      addColumn: ({ table, column }) => `alter table(:${table}) do add(:${column.name}, :${column.type}) end`,
      dropColumn: ({ table, name }) => `alter table(:${table}) do remove(:${name}) end`,
      renameColumn: ({ table, name, to }) => `rename table(:${table}), :${name}, to: :${to}`,
      renameTable: ({ table, to }) => `rename table(:${table}), to: table(:${to})`,
      dropKey: ({ table, name }) => `drop constraint(:${table}, :${name})`,
      uniqueIndex: ({ table, columns }) => `create unique_index(:${table}, [:${columns}])`,
      dropTable: ({ table }) => `drop table(:${table})`,
      sql: ({ sql }) => `execute ${q(sql)}`,
    },
    file: (number, lines) => [
      `priv/repo/migrations/${stamp(number)}_step${number}.exs`,
      `defmodule App.Step${number} do\n  use Ecto.Migration\n\n  def up do\n${indented(lines, 4)}  end\nend\n`,
    ],
  },
  alembic: {
    calls: {
      create: ({ table, columns, key }) =>
        `op.create_table(${q(table)}, ${columns.map(alembicColumn)}${key.length > 0 ? `, sa.PrimaryKeyConstraint(*${q(key)})` : ''})`,
      addColumn: ({ table, column }) => `op.add_column(${q(table)}, ${alembicColumn(column)})`,
      dropColumn: ({ table, name }) => `op.drop_column(${q(table)}, ${q(name)})`,
      renameColumn: ({ table, name, to }) => `op.alter_column(${q(table)}, ${q(name)}, new_column_name=${q(to)})`,
      renameTable: ({ table, to }) => `op.rename_table(${q(table)}, ${q(to)})`,
      addKey: ({ table, name, columns }) => `op.create_primary_key(${q(name)}, ${q(table)}, ${q(columns)})`,
      dropKey: ({ table, name }) => `op.drop_constraint(${q(name)}, ${q(table)})`,
      uniqueIndex: ({ table, columns }) => `op.create_index(None, ${q(table)}, ${q(columns)}, unique=True)`,
      dropTable: ({ table }) => `op.drop_table(${q(table)})`,
      sql: ({ sql }) => `op.execute(${q(sql)})`,
    },
    // The names sort against the order.
    file: (number, lines) => [
      `alembic/versions/r${9999 - number}.py`,
      `import sqlalchemy as sa\nfrom alembic import op\n\nrevision = "r${number}"\ndown_revision = ${number > 1 ? `"r${number - 1}"` : 'None'}\n\n\ndef upgrade():\n${indented(lines, 4)}`,
    ],
  },
  django: {
    calls: {
      create: ({ table, columns, key }) =>
        `migrations.CreateModel(${q(table)}, [${columns.map((each) => `(${q(each.name)}, ${djangoField(each, each.name === key[0] ? ', primary_key=True' : '')})`)}], {"db_table": ${q(table)}}),`,
      addColumn: ({ table, column }) => `migrations.AddField(${q(table)}, ${q(column.name)}, ${djangoField(column)}),`,
      dropColumn: ({ table, name }) => `migrations.RemoveField(${q(table)}, ${q(name)}),`,
      renameColumn: ({ table, name, to }) => `migrations.RenameField(${q(table)}, ${q(name)}, ${q(to)}),`,
      renameTable: ({ table, to }) =>
        `migrations.RenameModel(${q(table)}, ${q(to)}), migrations.AlterModelTable(${q(to)}, ${q(to)}),`,
      // Every model has a key already.
      addKey: ({ table, name, columns }) =>
        `migrations.AddConstraint(${q(table)}, models.UniqueConstraint(fields=${q(columns)}, name=${q(name)})),`,
      dropKey: ({ table, name }) => `migrations.RemoveConstraint(${q(table)}, ${q(name)}),`,
      dropTable: ({ table }) => `migrations.DeleteModel(${q(table)}),`,
      sql: ({ sql }) => `migrations.RunSQL(${q(sql)}),`,
    },
    file: (number, lines) => [
      `shop/migrations/${String(number).padStart(4, '0')}_step.py`,
      `from django.db import migrations, models\n\n\nclass Migration(migrations.Migration):\n    dependencies = [${number > 1 ? `("shop", "${String(number - 1).padStart(4, '0')}_step")` : ''}]\n    operations = [\n${indented(lines, 8)}    ]\n`,
    ],
  },
  knex: {
    calls: {
      create: ({ table, columns, key }) =>
        `await knex.schema.createTable(${q(table)}, (t) => { ${columns.map((each) => `t.${each.type}(${q(each.name)})${each.notNull ? '.notNullable()' : ''};`).join(' ')} ${key.length > 0 ? `t.primary(${q(key)});` : ''} });`,
      addColumn: ({ table, column }) => knexAlter(table, `${column.type}(${q(column.name)})`),
      dropColumn: ({ table, name }) => knexAlter(table, `dropColumn(${q(name)})`),
      renameColumn: ({ table, name, to }) => knexAlter(table, `renameColumn(${q(name)}, ${q(to)})`),
      renameTable: ({ table, to }) => `await knex.schema.renameTable(${q(table)}, ${q(to)});`,
      addKey: ({ table, name, columns }) => knexAlter(table, `primary(${q(columns)}, { constraintName: ${q(name)} })`),
      dropKey: ({ table, name }) => knexAlter(table, `dropPrimary(${q(name)})`),
      uniqueIndex: ({ table, columns }) => knexAlter(table, `unique(${q(columns)})`),
      dropTable: ({ table }) => `await knex.schema.dropTable(${q(table)});`,
      sql: ({ sql }) => `await knex.raw(${q(sql)});`,
    },
    file: exportsUp('knex'),
  },
  sequelize: {
    calls: {
      create: ({ table, columns, key }) =>
        `await queryInterface.createTable(${q(table)}, ${objectOf(columns, ({ name, type, notNull }) => `{ type: Sequelize.${SEQUELIZE[type]}, allowNull: ${!notNull}, primaryKey: ${key.includes(name)} }`)});`,
      addColumn: ({ table, column }) =>
        `await queryInterface.addColumn(${q(table)}, ${q(column.name)}, Sequelize.${SEQUELIZE[column.type]});`,
      dropColumn: ({ table, name }) => `await queryInterface.removeColumn(${q(table)}, ${q(name)});`,
      renameColumn: ({ table, name, to }) => `await queryInterface.renameColumn(${q(table)}, ${q(name)}, ${q(to)});`,
      renameTable: ({ table, to }) => `await queryInterface.renameTable(${q(table)}, ${q(to)});`,
      addKey: ({ table, name, columns }) =>
        `await queryInterface.addConstraint(${q(table)}, ${q({ type: 'primary key', name, fields: columns })});`,
      dropKey: ({ table, name }) => `await queryInterface.removeConstraint(${q(table)}, ${q(name)});`,
      uniqueIndex: ({ table, columns }) =>
        `await queryInterface.addIndex(${q(table)}, ${q(columns)}, { unique: true });`,
      dropTable: ({ table }) => `await queryInterface.dropTable(${q(table)});`,
      sql: ({ sql }) => `await queryInterface.sequelize.query(${q(sql)});`,
    },
    file: exportsUp('queryInterface, Sequelize'),
  },
  typeorm: {
    calls: {
      create: ({ table, columns, key }) =>
        `await queryRunner.createTable(new Table({ name: ${q(table)}, columns: [${columns.map((each) => typeormColumn(each, key.includes(each.name)))}] }));`,
      addColumn: ({ table, column }) =>
        `await queryRunner.addColumn(${q(table)}, new TableColumn(${typeormColumn(column)}));`,
      dropColumn: ({ table, name }) => `await queryRunner.dropColumn(${q(table)}, ${q(name)});`,
      renameColumn: ({ table, name, to }) => `await queryRunner.renameColumn(${q(table)}, ${q(name)}, ${q(to)});`,
      renameTable: ({ table, to }) => `await queryRunner.renameTable(${q(table)}, ${q(to)});`,
      // TypeORM's cache forgets the name of a key that it has added, and a later rename would fail.
      addKey: ({ table, name, columns }) =>
        `await queryRunner.createPrimaryKey(${q(table)}, ${q(columns)}, ${q(name)}); queryRunner.loadedTables = [];`,
      dropKey: ({ table, name }) => `await queryRunner.dropPrimaryKey(${q(table)}, ${q(name)});`,
      uniqueIndex: ({ table, columns }) =>
        `await queryRunner.createIndex(${q(table)}, new TableIndex(${q({ columnNames: columns, isUnique: true })}));`,
      dropTable: ({ table }) => `await queryRunner.dropTable(${q(table)});`,
      sql: ({ sql }) => `await queryRunner.query(${q(sql)});`,
    },
    file: (number, lines) => [
      `migrations/${1700000000000 + number}-Step.js`,
      `const { Table, TableColumn, TableIndex } = require('typeorm');\n\nmodule.exports = class Step${1700000000000 + number} {\n  async up(queryRunner) {\n${indented(lines, 4)}  }\n};\n`,
    ],
  },
  kysely: {
    calls: {
      create: ({ table, columns, key }) =>
        `await db.schema.createTable(${q(table)})${columns.map((each) => `.addColumn(${q(each.name)}, ${q(each.type)}${each.notNull ? ', (c) => c.notNull()' : ''})`).join('')}${key.length > 0 ? `.addPrimaryKeyConstraint("${table}_key", ${q(key)})` : ''}.execute();`,
      addColumn: ({ table, column }) => kyselyAlter(table, `addColumn(${q(column.name)}, ${q(column.type)})`),
      dropColumn: ({ table, name }) => kyselyAlter(table, `dropColumn(${q(name)})`),
      renameColumn: ({ table, name, to }) => kyselyAlter(table, `renameColumn(${q(name)}, ${q(to)})`),
      renameTable: ({ table, to }) => kyselyAlter(table, `renameTo(${q(to)})`),
      addKey: ({ table, name, columns }) => kyselyAlter(table, `addPrimaryKeyConstraint(${q(name)}, ${q(columns)})`),
      dropKey: ({ table, name }) => kyselyAlter(table, `dropConstraint(${q(name)})`),
      dropTable: ({ table }) => `await db.schema.dropTable(${q(table)}).execute();`,
      sql: ({ sql }) => `await sql\`${sql}\`.execute(db);`,
    },
    file: exportsUp('db', "const { sql } = require('kysely');\n\n"),
  },
  'node-pg-migrate': {
    calls: {
      create: ({ table, columns, key }) =>
        `pgm.createTable(${q(table)}, ${objectOf(columns, ({ name, type, notNull }) => q({ type, notNull, primaryKey: key.includes(name) }))});`,
      addColumn: ({ table, column }) => `pgm.addColumn(${q(table)}, { ${column.name}: ${q(column.type)} });`,
      dropColumn: ({ table, name }) => `pgm.dropColumn(${q(table)}, ${q(name)});`,
      renameColumn: ({ table, name, to }) => `pgm.renameColumn(${q(table)}, ${q(name)}, ${q(to)});`,
      renameTable: ({ table, to }) => `pgm.renameTable(${q(table)}, ${q(to)});`,
      addKey: ({ table, name, columns }) =>
        `pgm.addConstraint(${q(table)}, ${q(name)}, { primaryKey: ${q(columns)} });`,
      dropKey: ({ table, name }) => `pgm.dropConstraint(${q(table)}, ${q(name)});`,
      uniqueIndex: ({ table, columns }) => `pgm.createIndex(${q(table)}, ${q(columns)}, { unique: true });`,
      dropTable: ({ table }) => `pgm.dropTable(${q(table)});`,
      sql: ({ sql }) => `pgm.sql(${q(sql)});`,
    },
    file: exportsUp('pgm', '', (number) => `${1700000000000 + number}_step`),
  },
  'db-migrate': {
    calls: {
      create: ({ table, columns, key }) =>
        `await db.createTable(${q(table)}, ${objectOf(columns, ({ name, type, notNull }) => q({ type, notNull, primaryKey: key.includes(name) }))});`,
      addColumn: ({ table, column }) =>
        `await db.addColumn(${q(table)}, ${q(column.name)}, { type: ${q(column.type)} });`,
      dropColumn: ({ table, name }) => `await db.removeColumn(${q(table)}, ${q(name)});`,
      renameColumn: ({ table, name, to }) => `await db.renameColumn(${q(table)}, ${q(name)}, ${q(to)});`,
      renameTable: ({ table, to }) => `await db.renameTable(${q(table)}, ${q(to)});`,
      dropTable: ({ table }) => `await db.dropTable(${q(table)});`,
      sql: ({ sql }) => `await db.runSql(${q(sql)});`,
    },
    file: exportsUp('db'),
  },
  liquibase: {
    calls: {
      create: ({ table, columns, key }) =>
        q({
          createTable: {
            tableName: table,
            columns: columns.map(({ name, type, notNull }) => ({
              column: { name, type, constraints: { nullable: !notNull, primaryKey: key.includes(name) } },
            })),
          },
        }),
      addColumn: ({ table, column: { name, type } }) =>
        q({ addColumn: { tableName: table, columns: [{ column: { name, type } }] } }),
      dropColumn: ({ table, name }) => q({ dropColumn: { tableName: table, columnName: name } }),
      renameColumn: ({ table, name, to }) =>
        q({ renameColumn: { tableName: table, oldColumnName: name, newColumnName: to } }),
      renameTable: ({ table, to }) => q({ renameTable: { oldTableName: table, newTableName: to } }),
      addKey: ({ table, name, columns }) =>
        q({ addPrimaryKey: { tableName: table, constraintName: name, columnNames: columns.join(', ') } }),
      dropKey: ({ table }) => q({ dropPrimaryKey: { tableName: table } }),
      dropTable: ({ table }) => q({ dropTable: { tableName: table } }),
      sql: ({ sql }) => q({ sql: { sql } }),
    },
    file: (number, lines) => [
      `db/changes/${stamp(number)}.yaml`,
      `databaseChangeLog:\n  - changeSet:\n      id: s${number}\n      author: a\n      changes:\n${indented(
        lines.map((line) => `- ${line}`),
        8,
      )}`,
    ],
  },
  shell: {
    calls: {
      sql: ({ sql }) =>
        sql.length % 2 === 0 ? `psql -v ON_ERROR_STOP=1 -c ${q(sql)}` : `psql -v ON_ERROR_STOP=1 <<SQL\n${sql};\nSQL`,
    },
    file: (number, lines) => [
      `docker-entrypoint-initdb.d/${stamp(number)}.sh`,
      `#!/bin/bash\nset -e\n${indented(lines, 0)}`,
    ],
  },
} satisfies Record<string, Writer>;

export const MASTER_CHANGELOG = {
  'db/changelog.yaml':
    'databaseChangeLog:\n  - includeAll:\n      path: changes\n      relativeToChangelogFile: true\n',
};
