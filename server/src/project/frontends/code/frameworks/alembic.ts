import { checkOf, type ConstraintSpec, type TableDdl } from '../ddl';
import { byEachName } from '../evaluate/methods';
import { substitute } from '../evaluate/strings';
import {
  type Call,
  Fields,
  Foreign,
  Handle,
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
import { handleOf, ignored, inert, sqlValue } from './common';
import { SQLALCHEMY_REFLECTION, tableNames } from './reflection';
import { expressionOf, indexKeyOf, SchemaItems } from './sqlalchemy';

const STANDARD_LIBRARY =
  /^(?:os|sys|time|datetime|re|uuid|warnings|typing|collections|functools|itertools|contextlib|random|shutil|subprocess|pathlib|alembic|query|click|structlog|loguru)\b/;

// Any Python module can reach `op`, but one that is given no name and is called nothing like this is about other things.
const SPEAKS_OF_SCHEMA =
  /migrat|upgrade|helper|schema|ddl|table|key|pk|primary|constraint|ident|partition|replic|publi/i;

/** Each operation's parameters, with a star on the table's. A batch leaves that one out. */
const OPERATIONS: Record<string, readonly string[]> = {
  add_column: ['*table_name', 'column'],
  drop_column: ['*table_name', 'column_name'],
  alter_column: ['*table_name', 'column_name'],
  create_primary_key: ['constraint_name', '*table_name', 'columns'],
  create_unique_constraint: ['constraint_name', '*table_name', 'columns'],
  create_check_constraint: ['constraint_name', '*table_name', 'condition'],
  create_foreign_key: ['constraint_name', '*source_table', 'referent_table', 'local_cols', 'remote_cols'],
  drop_constraint: ['constraint_name', '*table_name', 'type_'],
  create_index: ['index_name', '*table_name', 'columns'],
  drop_index: ['index_name', '*table_name'],
  drop_table: ['*table_name'],
  rename_table: ['*old_table_name', 'new_table_name'],
};

type Operation = (table: TableDdl, given: Fields, items: SchemaItems, call: Call) => void;

const constraintOn =
  (kind: 'primary' | 'unique'): Operation =>
  (table, given, items) => {
    const columns = namesIn(given.get('columns'));
    table.addConstraint({
      kind,
      columns,
      name: items.nameFor(kind, given.get('constraint_name'), columns),
      isDeferrable: given.flag('deferrable'),
    });
  };

const RUN = byEachName<Operation>({
  add_column(table, given, items) {
    items.add(given.get('column'));
    // Alembic passes over `primary_key=True` here, unless it is asked not to.
    const spec = items.finish(given.flag('inline_primary_key') === true);
    spec.isDoubtful = false;
    table.add(spec, given.flag('if_not_exists'));
  },
  drop_column: (table, given) => table.dropColumn(nameIn(given.get('column_name')), given.flag('if_exists')),
  alter_column(table, given, items, call) {
    const name = nameIn(given.get('column_name'));
    const [isNullable, filler] = [given.get('nullable'), given.get('server_default')];
    const type = given.get('type_') === null ? undefined : items.typeOf(given.get('type_'), false);
    const value =
      !given.has('server_default') || filler === false
        ? undefined
        : filler === null
          ? null
          : expressionOf(filler, call);
    table.changeColumn(
      { name, type, notNull: typeof isNullable === 'boolean' ? !isNullable : undefined, default: value },
      given.text('postgresql_using'),
    );
    if (given.get('new_column_name') !== null) table.renameColumn(name, nameIn(given.get('new_column_name')));
  },
  create_primary_key: constraintOn('primary'),
  create_unique_constraint: constraintOn('unique'),
  create_check_constraint: (table, given) =>
    table.addConstraint(checkOf(nameIn(given.get('condition')), given.text('constraint_name'))),
  create_foreign_key(table, given) {
    const target = { schema: given.text('referent_schema'), name: nameIn(given.get('referent_table')) };
    const [columns, references] = [namesIn(given.get('local_cols')), namesIn(given.get('remote_cols'))];
    const key: ConstraintSpec = {
      kind: 'foreign',
      name: given.text('constraint_name'),
      columns,
      table: target,
      references,
      onDelete: given.text('ondelete'),
    };
    table.addConstraint(key);
  },
  drop_constraint(table, given) {
    const [name, type] = [nameIn(given.get('constraint_name')), given.text('type_')];
    if (type === 'primary') table.dropPrimaryKey();
    else if (name !== nameIn(undefined) || (type !== 'foreignkey' && type !== 'check'))
      table.dropConstraint(name, given.flag('if_exists'));
  },
  create_index(table, given, items, call) {
    const columns = listIn(given.get('columns'));
    table.createIndex({
      ...items.indexOf(
        given.get('index_name'),
        columns.map((column) => indexKeyOf(column, call)),
        given,
      ),
      ifNotExists: given.flag('if_not_exists'),
    });
  },
  drop_index: (table, given) => table.dropIndex(nameIn(given.get('index_name')), given.flag('if_exists')),
  drop_table: (table, given) => table.drop(given.flag('if_exists')),
  rename_table: (table, given) => void table.rename(nameIn(given.get('new_table_name'))),
});

export function alembic(migration: Migration): Framework {
  const { output } = migration;
  const schemaOf = (value: Value): string | undefined => (value === null ? undefined : (textIn(value) ?? '${schema}'));

  function operate(name: string, call: Call, batch?: Fields): undefined {
    const parameters = (rowOf(OPERATIONS, name) ?? []).filter((parameter) => !batch || !parameter.startsWith('*'));
    const given = Fields.of(call.positional.map((value, at) => [parameters[at]?.replace('*', '') ?? '', value])).merged(
      call.named,
      batch ?? null,
    );
    const tableName = nameIn(given.get('table_name', 'source_table', 'old_table_name'));
    const table = migration.table(
      {
        schema: schemaOf(
          given.has('source_schema') ? given.get('source_schema') : given.has('schema') ? given.get('schema') : null,
        ),
        name: tableName,
      },
      call.span,
    );
    rowOf(RUN, name)?.(table, given, new SchemaItems(migration, table, call), call);
  }

  const createTable: Native = (call) => {
    const { named } = call;
    const table = migration.table(
      { schema: schemaOf(named.has('schema') ? named.get('schema') : null), name: call.nameAt(0, 'table_name') },
      call.span,
    );
    const items = new SchemaItems(migration, table, call);
    for (const item of call.positional.slice(1)) items.add(item);
    const partitioning = named.has('postgresql_partition_by')
      ? `PARTITION BY ${nameIn(named.get('postgresql_partition_by'))}`
      : undefined;
    const persistence = named.has('prefixes') ? namesIn(named.get('prefixes')).join(' ') : undefined;
    table.create(items.finish(true), { ifNotExists: named.flag('if_not_exists'), suffix: partitioning, persistence });
    return new Foreign('sqlalchemy.Table()');
  };

  /** A statement that SQLAlchemy builds changes rows, unless it comes from `sqlalchemy.schema`. */
  const execute: Native = (call) => {
    const statement = call.argument(0, 'sqltext', 'statement');
    const isBuilt =
      statement instanceof Foreign &&
      /^(?:sqlalchemy|sqlmodel\b|query\b)|\.(?:update|insert|delete|select|where|values)\(\)/.test(statement.path);
    // SQLAlchemy takes `:name` for a parameter, unless a backslash stands before it.
    if (!isBuilt)
      migration.send(statement instanceof Text ? substitute(statement, /\\:/g, () => ':') : statement, call.span);
    else if (/\b(?:Add|Drop)Constraint\b|\b(?:Create|Drop)Table\b/.test(statement.path)) migration.unknownCall(call);
    return new Foreign('query.result()');
  };
  const dialect = inert({ name: Text.of('postgresql', migration.file.lineSpan(0)) });
  const outsideTransaction: Native = () => {
    output.transaction(false);
    return new Handle({ leave: () => output.transaction(true) });
  };
  const connection: Handle = handleOf(
    {
      'execute exec_driver_sql scalar scalars': execute,
      dialect,
      'connect begin begin_nested execution_options connection cursor': () => connection,
      commit: () => {
        output.transaction(false);
      },
      get_table_names: (call) => tableNames(migration.database, call),
      ...Object.fromEntries(
        Object.entries(SQLALCHEMY_REFLECTION).map(([name, answer]): [string, Native] => [
          name,
          (call) =>
            answer(
              migration.table(
                { schema: schemaOf(call.named.get('schema')), name: call.nameAt(0, 'table_name') },
                call.span,
              ),
              call,
            ),
        ]),
      ),
    },
    {
      reaches: 'database',
      other: (name) =>
        name === 'engine' || name === 'bind'
          ? connection
          : name === 'name'
            ? dialect.traits.members?.name
            : new Foreign(`query.${name}`),
    },
  );
  const context: Handle = inert({
    autocommit_block: outsideTransaction,
    dialect,
    'bind connection': connection,
    get_bind: () => connection,
    get_context: () => context,
    is_offline_mode: () => false,
    // An option is taken to have its default, as an environment variable is.
    config: inert({
      get_main_option: (call) => (call.nameAt(0).endsWith('url') ? undefined : call.argument(1, 'default')),
    }),
    execute,
  });
  const shared = {
    execute,
    get_bind: () => connection,
    get_context: () => context,
    f: ({ args }: Call) => args[0],
    inline_literal: ignored,
  };
  const operations =
    (batch?: Fields) =>
    (name: string): Value =>
      rowOf(OPERATIONS, name)
        ? (call) => operate(name, call, batch)
        : /comment|bulk_insert|exclude|_entity$|enum/.test(name)
          ? ignored
          : migration.unknownCall;
  const op = handleOf(
    {
      ...shared,
      create_table: createTable,
      batch_alter_table(call) {
        const batch = Fields.of([
          ['table_name', call.argument(0, 'table_name')],
          ['schema', call.argument(1, 'schema')],
        ]);
        return handleOf(shared, {
          reaches: { schema: batch.text('schema'), name: nameIn(batch.get('table_name')) },
          other: operations(batch),
        });
      },
    },
    { reaches: 'database', other: operations() },
  );

  /** `Table(...).create(bind)` and its like. A type's `create` changes no table. */
  const createOrDrop =
    (subject: Foreign | undefined): Native =>
    (call) => {
      const made = subject?.call;
      if (subject?.name === 'Table' && made) {
        const table = migration.table({ schema: made.named.text('schema'), name: made.nameAt(0) }, call.span);
        if (call.name === 'drop') table.drop(true);
        else createTable(call.with([made.args[0], ...made.args.slice(2)]));
      } else if (call.name.endsWith('_all'))
        output.gap(migration.place(call.span), `Replint cannot see the tables of ${call.name}()`, []);
      return undefined;
    };

  return {
    known({ path, name, parent }: Foreign) {
      if (path === 'alembic.op') return op;
      if (path === 'alembic.context') return context;
      if (!/^(?:sqlalchemy|sqlmodel)\b/.test(path)) return undefined;
      if (name === 'text' || name === 'DDL')
        return (call) => {
          const self: Handle = sqlValue(call.args[0], { other: () => () => self });
          return self;
        };
      if (/^(?:inspect|Session|from_engine)$/.test(name)) return () => connection;
      return /^(?:create|drop)(?:_all)?$/.test(name) ? createOrDrop(parent) : undefined;
    },
    mayMigrate: ({ path }, { args }) =>
      path.includes('.') &&
      !path.includes('()') &&
      !STANDARD_LIBRARY.test(path) &&
      (SPEAKS_OF_SCHEMA.test(path) || args.some((value) => value instanceof Text)),
    run(module) {
      output.transaction(true);
      migration.start(module.get('upgrade'));
    },
  };
}
