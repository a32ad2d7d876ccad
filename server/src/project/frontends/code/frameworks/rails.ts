import { quoteLiteral, quoteName } from '../../../../postgres/quote';
import { type TableDdl, tableNamed, TableSpec, tableSql } from '../ddl';
import { byEachName } from '../evaluate/methods';
import {
  type Call,
  Closure,
  type Fields,
  Foreign,
  Handle,
  isUnknown,
  nameIn,
  namesIn,
  type Native,
  rowOf,
  Text,
  type Value,
} from '../evaluate/values';
import type { Framework, Migration } from '../migration';
import { classWith, handleOf, ignored, literalOf } from './common';
import { RAILS_REFLECTION, tableNames } from './reflection';
import { joinTableName, RailsTable, tableCalls } from './rails-tables';

const READS =
  /^(?:select|query_value|quote|supports_|current_|schema_|reset_|clear_|disable_referential|tables|views|columns|indexes|primary_keys?$|foreign_keys)|_comment$|\?$/;
const KERNEL =
  /^(?:raise|fail|abort|exit|system|instance_eval|say|announce|write|puts|print|p|pp|warn|sleep|require|require_relative|private|protected|public|attr_\w+|rand|logger|format|sprintf|open|Array|String|Integer|l|t|lambda|proc|validates?|belongs_to|has_\w+|scope|serialize|enum|where|order|joins|includes|attribute|encrypts)$/;

const viewSql = (call: Call): string =>
  `${call.named.flag('materialized') ? 'MATERIALIZED ' : ''}VIEW ${tableSql(tableNamed(call.nameAt(0)))}`;

export function rails(migration: Migration): Framework {
  const { output, file, modules } = migration;
  const version = Number(
    /Migration\[(\d+\.\d+)\]/.exec(file.text)?.[1] ?? (/<\s*ActiveRecord::Migration\b/.test(file.text) ? 4.2 : 7),
  );
  const tableAt = (call: Call, name = call.nameAt(0)): TableDdl => migration.table(tableNamed(name), call.span);
  const runBlock: Native = (call) => call.run(call.block, connection);
  const send: Native = (call) => migration.send(call.args[0], call.span);
  const alterType = (call: Call, action: string): undefined =>
    migration.generate(`ALTER TYPE ${tableSql(tableNamed(call.nameAt(0)))} ${action}`, call.span);
  const changes = tableCalls(version);

  function create(call: Call, name: string, options: Fields, prepare?: (table: RailsTable) => void): undefined {
    const ddl = tableAt(call, name);
    if (options.flag('force')) ddl.drop(true, options.text('force') === 'cascade');
    if (options.has('as')) {
      migration.generate(`CREATE TABLE ${tableSql(ddl.name)} AS SELECT ${quoteName('${columns}')}.*`, call.span);
      return;
    }
    const table = new RailsTable(ddl.name, new TableSpec(), version);
    if (prepare) prepare(table);
    else table.addImplicitKey(options, call);
    call.run(call.block, table.builder());
    const persistence = options.flag('temporary') ? 'TEMPORARY' : undefined;
    const suffix = options.has('options') ? nameIn(options.get('options')) : undefined;
    ddl.create(table.spec, {
      ifNotExists: options.flag('if_not_exists'),
      persistence,
      suffix: suffix?.match(/^\s*(?:ENGINE|DEFAULT CHARSET)/i) ? undefined : suffix,
    });
  }

  /** In `change_table`, each call runs at once, under a shorter name. */
  function changer(name: string): Handle {
    const forward =
      (method: string, ...extra: Value[]): Native =>
      (call) =>
        callNamed(method)?.(call.with([call.text(name), ...extra, ...call.args]));
    const SHORT: Record<string, string> = {
      column: 'add_column',
      index: 'add_index',
      timestamps: 'add_timestamps',
      change: 'change_column',
      rename: 'rename_column',
      change_default: 'change_column_default',
      change_null: 'change_column_null',
      remove: 'remove_columns',
      foreign_key: 'add_foreign_key',
      check_constraint: 'add_check_constraint',
      unique_constraint: 'add_unique_constraint',
      remove_references: 'remove_reference',
      remove_belongs_to: 'remove_reference',
    };
    return new Handle({
      reaches: tableNamed(name),
      other: (method) => (call) => {
        const long = rowOf(SHORT, method) ?? method;
        if (callNamed(long) && long !== 'primary_key') return forward(long)(call);
        const table = new RailsTable(tableNamed(name), new TableSpec(), version);
        table.declare(method, call);
        tableAt(call, name).add(table.spec);
        return undefined;
      },
    });
  }

  const calls: Record<string, Native> = byEachName<Native>({
    create_table: (call) => create(call, call.nameAt(0), call.options(1)),
    create_join_table(call) {
      const options = call.options(2);
      create(call, joinTableName(call), options, (table) => table.addJoinColumns(call, options));
    },
    drop_join_table: (call) => {
      tableAt(call, joinTableName(call)).drop(call.options(2).flag('if_exists'));
    },
    drop_table(call) {
      const options = call.named;
      for (const name of call.positional)
        tableAt(call, nameIn(name)).drop(options.flag('if_exists'), options.text('force') === 'cascade');
      return undefined;
    },
    change_table: (call) => call.run(call.block, changer(call.nameAt(0))),
    execute: send,
    // These are meant for rows, so what they send is of interest only where it is spelt out.
    'exec_query exec_update exec_delete exec_insert query update delete insert select_value select_values select_all select_one select_rows':
      (call) => (call.args[0] instanceof Text ? send(call) : undefined),
    create_enum: (call) => {
      tableAt(call).createEnum(namesIn(call.argument(1)));
    },
    add_enum_value(call) {
      const { named } = call;
      const [place] = ['before', 'after'].filter((key) => named.has(key));
      const position = place ? ` ${place.toUpperCase()} ${quoteLiteral(nameIn(named.get(place)))}` : '';
      const guard = named.flag('if_not_exists') ? 'IF NOT EXISTS ' : '';
      alterType(call, `ADD VALUE ${guard}${quoteLiteral(call.nameAt(1))}${position}`);
    },
    rename_enum: (call) => alterType(call, `RENAME TO ${quoteName(call.nameAt(1, 'to'))}`),
    rename_enum_value(call) {
      const [from, to] = ['from', 'to'].map((key) => quoteLiteral(nameIn(call.options(1).get(key))));
      alterType(call, `RENAME VALUE ${from} TO ${to}`);
    },
    change_column_null(call) {
      const [column, filler] = [quoteName(call.nameAt(1)), call.argument(3)];
      const table = tableAt(call);
      if (call.argument(2) === false && filler !== null) {
        const update = `UPDATE ${tableSql(table.name)} SET ${column} = ${literalOf(filler, call)} WHERE ${column} IS NULL`;
        migration.generate(update, call.span);
      }
      table.changeColumn({ name: call.nameAt(1), notNull: call.argument(2) === false });
      return undefined;
    },
    'validate_check_constraint validate_constraint'(call) {
      const name = call.argument(1, 'name');
      if (!(name instanceof Text)) return undefined;
      migration.generate(
        `ALTER TABLE ${tableSql(tableAt(call).name)} VALIDATE CONSTRAINT ${quoteName(name.text)}`,
        call.span,
      );
    },
    drop_enum: (call) => migration.generate(`DROP TYPE ${tableSql(tableNamed(call.nameAt(0)))}`, call.span),
    enable_extension: (call) =>
      migration.generate(`CREATE EXTENSION IF NOT EXISTS ${quoteName(call.nameAt(0))}`, call.span),
    create_schema: (call) => migration.generate(`CREATE SCHEMA IF NOT EXISTS ${quoteName(call.nameAt(0))}`, call.span),
    reversible: (call) => call.run(call.block, handleOf({ up: runBlock, down: ignored })),
    'up_only safety_assured suppress_messages say_with_time with_lock_retries disable_statement_timeout': runBlock,
    transaction(call) {
      const wasInside = output.isInTransaction;
      if (!wasInside) output.transaction(true);
      runBlock(call);
      if (!wasInside) output.transaction(false);
      return undefined;
    },
    commit_db_transaction: () => {
      output.transaction(false);
    },
    begin_db_transaction: () => {
      output.transaction(true);
    },
    revert(call) {
      const code = call.block instanceof Closure ? call.block.clauses[0]?.span : undefined;
      if (code) migration.doubtTablesIn(code, call.span, 'Replint does not follow revert');
      else migration.unknownCall(call);
    },
    'connection lease_connection': () => connection,
    'tables data_sources': (call) => tableNames(migration.database, call),
    'transaction_open?': () => output.isInTransaction,
    with_connection: runBlock,
    adapter_name: (call) => call.text('PostgreSQL'),
    'reverting?': () => false,
    'quote_table_name quote_column_name': (call) => call.text(tableSql(tableNamed(call.nameAt(0)))),
    quote: (call) => (isUnknown(call.args[0]) ? undefined : call.text(literalOf(call.args[0], call))),
    quoted_true: (call) => call.text('TRUE'),
    quoted_false: (call) => call.text('FALSE'),
    'table_name_prefix table_name_suffix': (call) => call.text(''),
    // The views of the scenic gem, and the functions and triggers of fx.
    create_view: (call) => migration.generate(`CREATE ${viewSql(call)} AS SELECT`, call.span),
    drop_view: (call) => migration.generate(`DROP ${viewSql(call)}`, call.span),
    'update_view replace_view create_function update_function drop_function create_trigger update_trigger drop_trigger':
      ignored,
    'disable_ddl_transaction! disable_extension validate_foreign_key truncate': ignored,
  });

  function callNamed(name: string): Native | undefined {
    const change = rowOf(RAILS_REFLECTION, name) ?? rowOf(changes, name);
    return rowOf(calls, name) ?? (change && ((call) => change(tableAt(call), call) ?? undefined));
  }

  const methodNamed = (name: string): Value =>
    callNamed(name) ?? (KERNEL.test(name) ? undefined : modules.helper('def', name, file));
  const connection: Handle = new Handle({
    reaches: 'database',
    other: (name) => methodNamed(name) ?? (READS.test(name) ? ignored : migration.unknownCall),
  });

  return {
    known({ path, name, parent }: Foreign) {
      if (/^[A-Z]/.test(name))
        return /^(?:ActiveRecord|Rails)\b/.test(path) ? undefined : modules.helper('module', name, file);
      if (!parent || parent.path === 'super' || parent.path === 'ActiveRecord.Migration') return methodNamed(name);
      if (name === 'get_primary_key') return (call) => call.text('id');
      // Any model has the connection.
      return /^(?:connection|lease_connection|with_connection|transaction)$/.test(name)
        ? rowOf(calls, name)
        : undefined;
    },
    mayMigrate: ({ name, parent }) =>
      parent
        ? /Migrat/.test(parent.path) && /^(?:up|migrate|change)$/.test(name)
        : !KERNEL.test(name) && !READS.test(name),
    run(module) {
      output.transaction(!/^\s*(?:self\.)?disable_ddl_transaction!/m.test(file.text));
      const type = classWith(module, 'change', 'up');
      migration.start(type?.get('change', 'up') ?? null);
    },
  };
}
