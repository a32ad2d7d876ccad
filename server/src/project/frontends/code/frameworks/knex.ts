import { quoteLiteral, quoteName } from '../../../../postgres/quote';
import { checkOf, type ColumnSpec, type ConstraintSpec, type TableDdl, tableNamed, TableSpec, tableSql } from '../ddl';
import { byEachName } from '../evaluate/methods';
import { substitute } from '../evaluate/strings';
import {
  type Answer,
  type Call,
  Fields,
  fieldsIn,
  Foreign,
  Handle,
  isUnknown,
  listIn,
  nameIn,
  namesIn,
  type Native,
  rowOf,
  Text,
  textIn,
  type Value,
} from '../evaluate/values';
import type { Framework, Migration } from '../migration';
import { chainOf, exportedUp, handleOf, ignored, inert, keySql, literalOf, sized, sqlIn, sqlValue } from './common';

const timestamp = (call: Call): string =>
  call.args[1] === true || call.options(1).get('useTz') === false ? 'timestamp' : 'timestamptz';

const TYPES = byEachName<string | ((call: Call) => string)>({
  increments: 'serial',
  bigIncrements: 'bigserial',
  'integer int mediumint': 'integer',
  'bigInteger bigint': 'bigint',
  'smallint tinyint': 'smallint',
  'string varchar': (call) => sized('varchar', call.argument(1) ?? 255),
  'text mediumtext longtext enu enum': 'text',
  'float floating real': 'real',
  double: 'float8',
  decimal: (call) =>
    call.args.length > 1 && call.args[1] === null
      ? 'numeric'
      : sized('numeric', call.argument(1) ?? 8, call.argument(2) ?? 2),
  'boolean bool': 'boolean',
  'datetime dateTime timestamp': timestamp,
  binary: 'bytea',
  'date time json jsonb uuid point geometry geography': (call) => call.name,
  specificType: (call) => call.nameAt(1),
});

/** One `createTable` or `alterTable`. Knex adds and changes columns first, whatever the order of the calls. */
class KnexTable {
  readonly #columns: { column: ColumnSpec; isAltered: boolean; isCounter: boolean }[] = [];
  readonly #before: (() => void)[] = [];
  readonly #after: (() => void)[] = [];
  readonly #keys: ConstraintSpec[] = [];
  #isDoubtful = false;

  constructor(
    private readonly ddl: TableDdl,
    private readonly migration: Migration,
    private readonly isNew: boolean,
  ) {}

  run(call: Call, like?: string): void {
    call.run(call.callback, this.#builder());
    this.#isDoubtful ||= call.callback === null && like === undefined;
    const spec = new TableSpec();
    spec.isDoubtful = this.#isDoubtful;
    const [key] = this.#keys;
    for (const { column, isAltered, isCounter } of this.#columns) {
      if (!isAltered) spec.columns.push(column);
      if (isCounter && !isAltered && !key) spec.key(column.name, true);
    }
    for (const step of this.#before) step();
    if (this.isNew && key) spec.constraints.push(key);
    if (this.isNew) this.ddl.create(spec, { ifNotExists: call.name.endsWith('IfNotExists'), like });
    else this.ddl.add(spec);
    for (const { column, isAltered } of this.#columns)
      if (isAltered) this.ddl.changeColumn({ notNull: false, default: null, ...column });
    for (const step of this.#after) step();
  }

  #nameFor(columns: readonly string[], kind: string, given: Value): string {
    const own = given instanceof Fields ? given.get('indexName', 'constraintName') : given;
    return own === null
      ? `${this.ddl.name.name.replace(/[.-]/g, '_')}_${columns.join('_')}_${kind}`.toLowerCase()
      : nameIn(own);
  }

  #primary(columns: readonly string[], given: Value): void {
    const name = textIn(given instanceof Fields ? given.get('constraintName') : given) ?? `${this.ddl.name.name}_pkey`;
    const key: ConstraintSpec = { kind: 'primary', columns, name, isDeferrable: fieldsIn(given).has('deferrable') };
    this.#keys.push(key);
    if (!this.isNew) this.#after.push(() => this.ddl.addConstraint(key));
  }

  #unique(columns: readonly string[], given: Value): void {
    const [name, options] = [this.#nameFor(columns, 'unique', given), fieldsIn(given)];
    const where = options.has('predicate') ? nameIn(undefined) : undefined;
    this.#after.push(() =>
      where || options.get('useConstraint') === false
        ? this.ddl.createIndex({ name, keys: columns.map(keySql), unique: true, where })
        : this.ddl.addConstraint({ kind: 'unique', name, columns, isDeferrable: options.has('deferrable') }),
    );
  }

  #index(columns: readonly string[], given: Value, more: Value): void {
    const options = fieldsIn(more);
    const method = textIn(more) ?? options.text('indexType');
    const where = options.has('predicate') ? nameIn(undefined) : undefined;
    this.#after.push(() =>
      this.ddl.createIndex({ name: this.#nameFor(columns, 'index', given), keys: columns.map(keySql), method, where }),
    );
  }

  #foreignCalls(columns: readonly string[], given: Value): Record<string, (call: Call) => void> {
    const key: { table?: string; references?: string[]; onDelete?: string; name: Value } = { name: given };
    this.#after.push(() => {
      const { table, references = [], onDelete, name } = key;
      if (table !== undefined)
        this.ddl.addConstraint({
          kind: 'foreign',
          name: this.#nameFor(columns, 'foreign', name),
          columns,
          table: tableNamed(table),
          references,
          onDelete,
        });
    });
    return {
      references({ args: [target] }) {
        const [, table, column] = /^(.*)\.([^.]*)$/.exec(textIn(target) ?? '') ?? [];
        key.references = column === undefined ? namesIn(target) : [column];
        key.table = table ?? key.table;
      },
      'inTable on': (call) => (key.table = call.nameAt(0)),
      onDelete: (call) => (key.onDelete = call.nameAt(0)),
      withKeyName: (call) => (key.name = call.args[0]),
    };
  }

  #column(call: Call, type: string): Handle {
    const name = call.args.length > 0 && call.args[0] !== null ? call.nameAt(0) : 'id';
    const column: ColumnSpec = { name, type };
    const entry = {
      column,
      isAltered: false,
      isCounter: /increments$/i.test(call.name) && call.options(1).get('primaryKey') !== false,
    };
    this.#columns.push(entry);
    if (/^enum?$/.test(call.name)) this.#enumerate(column, call);
    return chainOf(
      {
        ...this.#foreignCalls([name], null),
        'notNullable notNull': () => (column.notNull = true),
        nullable: () => (column.notNull = false),
        'defaultTo default defaultsTo': (next) => (column.default = literalOf(next.argument(0), next)),
        primary: (next) => this.#primary([name], next.argument(0)),
        unique: (next) => this.#unique([name], next.argument(0)),
        index: (next) => this.#index([name], next.argument(0), next.argument(1)),
        alter: () => (entry.isAltered = true),
      },
      { reaches: this.ddl.name },
    );
  }

  #enumerate(column: ColumnSpec, call: Call): void {
    const [labels, options] = [namesIn(call.argument(1)), call.options(2)];
    if (!options.flag('useNative'))
      return void (column.clause = labels.includes(nameIn(undefined))
        ? undefined
        : `CHECK (${quoteName(column.name)} IN (${labels.map(quoteLiteral).join(', ')}))`);
    const type = tableNamed(nameIn(options.get('enumName')), options.text('schemaName') ?? this.ddl.name.schema);
    column.type = tableSql(type);
    if (!options.flag('existingType'))
      this.#before.push(() => this.migration.table(type, call.span).createEnum(labels));
  }

  #builder(): Handle {
    const { ddl } = this;
    const later =
      (step: (call: Call) => void): Native =>
      (call) =>
        void this.#after.push(() => step(call));
    const dropping = (kind: string): Native =>
      later((call) =>
        ddl.dropConstraint(
          this.#nameFor(namesIn(call.argument(0)), kind, call.argument(1)),
          call.name.endsWith('IfExists'),
        ),
      );
    return handleOf(
      {
        primary: (call) => (this.#primary(namesIn(call.argument(0)), call.argument(1)), chainOf({})),
        unique: (call) => (this.#unique(namesIn(call.argument(0)), call.argument(1)), chainOf({})),
        index: (call) => (this.#index(namesIn(call.argument(0)), call.argument(1), call.argument(2)), chainOf({})),
        foreign: (call) => chainOf(this.#foreignCalls(namesIn(call.argument(0)), call.argument(1))),
        timestamps: (call) => {
          const options = call.options(0);
          const isNow = call.args[1] === true || options.flag('defaultToNow');
          for (const name of call.args[2] === true || options.flag('useCamelCase')
            ? ['createdAt', 'updatedAt']
            : ['created_at', 'updated_at'])
            this.#columns.push({
              column: { name, type: 'timestamptz', notNull: isNow, default: isNow ? 'CURRENT_TIMESTAMP' : undefined },
              isAltered: false,
              isCounter: false,
            });
          return undefined;
        },
        check: later((call) => ddl.addConstraint(checkOf(sqlIn(bound(call), call), textIn(call.args[2])))),
        'dropColumn dropColumns': later((call) => call.args.flatMap(namesIn).forEach((name) => ddl.dropColumn(name))),
        dropTimestamps: later(() => ['created_at', 'updated_at'].forEach((name) => ddl.dropColumn(name))),
        renameColumn: later((call) => ddl.renameColumn(call.nameAt(0), call.nameAt(1))),
        'setNullable dropNullable': later((call) =>
          ddl.changeColumn({ name: call.nameAt(0), notNull: call.name === 'dropNullable' }),
        ),
        'dropPrimary dropPrimaryIfExists': later((call) =>
          ddl.dropConstraint(textIn(call.args[0]) ?? `${ddl.name.name}_pkey`, call.name.endsWith('IfExists')),
        ),
        'dropUnique dropUniqueIfExists': dropping('unique'),
        'dropForeign dropForeignIfExists': dropping('foreign'),
        dropIndex: later((call) => ddl.dropIndex(this.#nameFor(namesIn(call.argument(0)), 'index', call.argument(1)))),
        dropChecks: later((call) => namesIn(call.argument(0)).forEach((name) => ddl.dropConstraint(name))),
        'comment engine charset collate queryContext': ignored,
      },
      {
        reaches: ddl.name,
        other: (name) => (call) => {
          const type = rowOf(TYPES, name);
          this.#isDoubtful ||= type === undefined;
          return type === undefined ? undefined : this.#column(call, typeof type === 'string' ? type : type(call));
        },
      },
    );
  }
}

/** The text of `raw(sql, bindings)`: `??` and `:name:` bind a name, `?` and `:name` a value. */
function bound(call: Call): Value {
  const [sql, bindings] = call.args;
  if (!(sql instanceof Text)) return sql;
  if (call.args.length < 2) return sql.text.includes('\\?') ? substitute(sql, /\\\?/g, () => '?') : sql;
  const filled = (value: Value, isName: boolean): { value: Value } => ({
    value:
      value instanceof Handle || isUnknown(value)
        ? value
        : call.text(isName ? tableSql(tableNamed(nameIn(value))) : literalOf(value, call)),
  });
  if (bindings instanceof Fields)
    return substitute(sql, /(?<!:):(\w+)(:(?!:))?/g, ([, key = '', colon]) =>
      bindings.has(key) ? filled(bindings.get(key), colon !== undefined) : undefined,
    );
  let next = 0;
  return substitute(sql, /\\\?|(?<!\$\{)\?\??/g, ([mark]) =>
    mark === '\\?' ? '?' : filled(listIn(bindings)[next++], mark === '??'),
  );
}

export function knex(migration: Migration): Framework {
  /** A builder sends nothing until it is awaited. */
  function schemaBuilder(): Handle {
    const steps: (() => Answer)[] = [];
    let schema: string | undefined;
    const tableAt = (call: Call): TableDdl => migration.table(tableNamed(call.nameAt(0), schema), call.span);
    const queued =
      (step: (table: TableDdl, call: Call) => Answer) =>
      (call: Call): void => {
        const table = tableAt(call);
        steps.push(() => step(table, call));
      };
    return chainOf(
      {
        withSchema: (call) => (schema = call.nameAt(0)),
        'createTable createTableIfNotExists': queued((table, call) => new KnexTable(table, migration, true).run(call)),
        createTableLike: queued((table, call) =>
          new KnexTable(table, migration, true).run(
            call,
            `${tableSql(tableNamed(call.nameAt(1), schema))} INCLUDING ALL`,
          ),
        ),
        'alterTable table': queued((table, call) => new KnexTable(table, migration, false).run(call)),
        'dropTable dropTableIfExists': queued((table, call) => table.drop(call.name.endsWith('IfExists'))),
        renameTable: queued((table, call) => void table.rename(tableNamed(call.nameAt(1)).name)),
        hasTable: queued((table) => table.exists),
        hasColumn: queued((table, call) => table.hasColumn(call.nameAt(1))),
        'createSchema createSchemaIfNotExists': queued((_, call) =>
          migration.generate(`CREATE SCHEMA IF NOT EXISTS ${quoteName(call.nameAt(0))}`, call.span),
        ),
        raw: queued((_, call) => migration.send(bound(call), call.span)),
      },
      {
        reaches: 'database',
        awaited: () => steps.splice(0).reduce<Value>((_, step) => step() ?? undefined, undefined),
      },
    );
  }

  const raw: Native = (call) => {
    const sql = bound(call);
    let isSent = false;
    const self: Handle = sqlValue(sql, {
      other: (name) => (name === 'rows' || name === 'rowCount' ? undefined : () => self),
      awaited() {
        if (!isSent) migration.send(sql, call.span);
        isSent = true;
      },
    });
    return self;
  };
  const fixed =
    (sql: string): Native =>
    (call) =>
      sqlValue(call.text(sql));
  const word = Text.of('pg', migration.file.lineSpan(0));
  const connection: Handle = handleOf(
    {
      raw,
      fn: inert({ now: fixed('CURRENT_TIMESTAMP'), uuid: fixed('gen_random_uuid()') }),
      client: inert({
        'dialect driverName': word,
        config: inert({ client: word }),
        constructor: inert({ name: word }),
      }),
      transaction(call) {
        const wasInside = migration.output.isInTransaction;
        if (!wasInside) migration.output.transaction(true);
        call.runner.awaited(call.run(call.callback, connection));
        if (!wasInside && call.callback !== null) migration.output.transaction(false);
        return call.callback === null ? connection : undefined;
      },
    },
    {
      reaches: 'database',
      call: () => new Foreign('query()'),
      other: (name) => (name === 'schema' ? schemaBuilder() : new Foreign(`query.${name}`)),
    },
  );

  return {
    run(module) {
      const config = fieldsIn(module.get('config') ?? module.fields('default').get('config'));
      const isOptedOut = migration.modules.files
        .upwards(migration.file.path, /^knexfile\./)
        .some(({ text }) => /^[^/\n]*disableTransactions:\s*true/m.test(text));
      migration.output.transaction(config.has('transaction') ? config.get('transaction') !== false : !isOptedOut);
      migration.start(exportedUp(module), connection, new Foreign('Promise'));
    },
  };
}
