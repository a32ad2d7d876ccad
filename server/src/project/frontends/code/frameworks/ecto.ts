import { quoteName } from '../../../../postgres/quote';
import { checkOf, type ColumnSpec, type TableDdl, TableSpec, UNKNOWN_TYPE } from '../ddl';
import { contentsOf } from '../evaluate/library';
import { memberOf } from '../evaluate/members';
import { byEachName } from '../evaluate/methods';
import {
  type Call,
  Closure,
  Fields,
  fieldsIn,
  Foreign,
  isSetting,
  listIn,
  nameIn,
  namesIn,
  type Native,
  rowOf,
  Text,
  truthOf,
  type Value,
} from '../evaluate/values';
import type { Framework, Migration } from '../migration';
import { classWith, defaultIn, ignored, inert, keySql, sized, sqlValue } from './common';

const TYPES: Record<string, string> = {
  id: 'integer',
  binary_id: 'uuid',
  string: 'varchar',
  binary: 'bytea',
  bitstring: 'varbit',
  map: 'jsonb',
  float: 'float8',
  decimal: 'numeric',
  duration: 'interval',
  utc_datetime: 'timestamp(0)',
  naive_datetime: 'timestamp(0)',
  time: 'time(0)',
  utc_datetime_usec: 'timestamp',
  naive_datetime_usec: 'timestamp',
  time_usec: 'time',
  identity: 'bigint',
};
const ON_DELETE: Record<string, string> = { delete_all: 'cascade', nilify_all: 'set null', restrict: 'restrict' };

/** What `table`, `index`, `constraint` and `references` give: the options, with the call's name and arguments. */
const describe: Native = (call) => {
  const count = call.name === 'table' || call.name === 'references' ? 1 : 2;
  const own = Fields.of([
    ['#kind', call.text(call.name)],
    ['#table', call.args[0]],
    ['#part', count > 1 ? call.args[1] : null],
  ]);
  return own.merged(call.options(count));
};

function typeOf(type: Value, options: Fields): string {
  if (Array.isArray(type)) return nameIn(type[0]) === 'array' ? `${typeOf(type[1], options)}[]` : 'jsonb';
  if (!(type instanceof Text)) return UNKNOWN_TYPE;
  const base = rowOf(TYPES, type.text) ?? type.text;
  const size = options.get('size') ?? (type.text === 'string' ? 255 : null);
  return base.endsWith(')')
    ? base
    : size === null
      ? sized(
          base,
          options.get('precision'),
          options.has('precision') && base === 'numeric' ? (options.get('scale') ?? 0) : null,
        )
      : sized(base, size);
}

/** The application's settings in config/config.exs, by application and then by key. */
function settingsOf({ modules, file, read }: Migration): Fields {
  const settings = new Fields();
  const config = read('config/config.exs', file);
  const collect: Native = ({ args: [application, ...rest] }) => {
    const own = settings.fields(nameIn(application));
    settings.entries.set(nameIn(application), own);
    const [key, value] = rest;
    if (rest.length > 1)
      own.entries.set(keyOf(key), value instanceof Fields ? own.fields(keyOf(key)).merged(value) : value);
    else own.absorb(key);
    return null;
  };
  const module = config && modules.moduleIn(config, (name) => (name.path === 'config' ? collect : name));
  if (module && !module.entries.has('#settings')) module.entries.set('#settings', settings);
  return module?.fields('#settings') ?? settings;
}

const keyOf = (key: Value): string => (key instanceof Foreign ? key.path : nameIn(key));

export function ecto(migration: Migration): Framework {
  const { output, file, modules } = migration;
  const settings = settingsOf(migration);
  const repositories = settings.pairs().flatMap(([, own]) =>
    fieldsIn(own)
      .pairs()
      .filter(([key]) => key.endsWith('Repo')),
  );
  const own = /[\\/]priv[\\/](\w+)[\\/]/.exec(file.path)?.[1]?.replaceAll('_', '') ?? 'repo';
  const moduleName = /defmodule\s+(\w+)/.exec(file.text)?.[1] ?? '';
  const candidates = repositories.filter(([key]) => key.toLowerCase().endsWith(`.${own}`));
  const repository = fieldsIn(
    (candidates.find(([key]) => key.startsWith(`${moduleName}.`)) ?? candidates[0])?.[1] ?? null,
  );
  const keyOptions = repository.fields('migration_primary_key');
  let current: { ddl: TableDdl; spec: TableSpec; isNew: boolean } | undefined;

  function tableOf(subject: Fields, call: Call, fallback?: string): TableDdl {
    const prefix =
      subject.get('prefix') ??
      (subject.has('prefix') && subject.get('prefix') === undefined
        ? undefined
        : repository.get('migration_default_prefix'));
    const schema =
      prefix === null ? fallback : prefix instanceof Text || isSetting(prefix) ? nameIn(prefix) : '${prefix}';
    return migration.table({ schema, name: nameIn(subject.get('#table')) }, call.span);
  }

  function indexNameOf(subject: Fields): string {
    const parts = [subject.get('#table'), ...listIn(subject.get('#part'))].map((part) =>
      nameIn(part)
        .replace(/[^\w${}?]/g, '_')
        .replace(/_+$/, ''),
    );
    return subject.has('name') ? nameIn(subject.get('name')) : `${parts.join('_')}_index`;
  }

  function setting(call: Call): Value {
    const path = [call.args[0], ...listIn(call.args[1])];
    const value = path.reduce<Value>(
      (holder, key) => (holder instanceof Fields && holder.has(keyOf(key)) ? holder.get(keyOf(key)) : undefined),
      settings,
    );
    // Another environment's config may switch a flag, but rarely renames a schema.
    return value instanceof Text || value instanceof Fields
      ? value
      : call.args[2] instanceof Text
        ? call.args[2]
        : undefined;
  }

  function columnOf(call: Call, name: string, type: Value, options: Fields): ColumnSpec {
    if (!current) return { name, type: UNKNOWN_TYPE };
    const { spec, ddl } = current;
    spec.key(name, options.flag('primary_key'));
    let sql = typeOf(type, options);
    if (type instanceof Fields) {
      const given = repository.fields('migration_foreign_key').merged(type);
      sql = typeOf(given.get('type') ?? keyOptions.get('type') ?? call.text('bigserial'), new Fields())
        .replace(/^bigserial$/, 'bigint')
        .replace(/^serial$/, 'integer');
      spec.constraints.push({
        kind: 'foreign',
        name: given.text('name') ?? `${ddl.name.name}_${name}_fkey`,
        columns: [name, ...given.fields('with').entries.keys()],
        table: tableOf(given, call, ddl.name.schema).name,
        references: [
          given.text('column') ?? keyOptions.text('name') ?? 'id',
          ...given
            .fields('with')
            .pairs()
            .map(([, other]) => nameIn(other)),
        ],
        onDelete: rowOf(ON_DELETE, given.text('on_delete') ?? ''),
      });
    }
    const fragment = listIn(options.get('default'));
    const generated = options.text('generated') ?? (nameIn(type) === 'identity' ? 'BY DEFAULT AS IDENTITY' : undefined);
    return {
      name,
      type: sql,
      notNull: options.has('null') ? options.flag('null') === false : undefined,
      default:
        nameIn(fragment[0]) === 'fragment' && fragment.length === 2
          ? nameIn(fragment[1])
          : defaultIn(options, 'default', call),
      clause: generated && `GENERATED ${generated}`,
    };
  }

  function add(call: Call, name: string, type: Value, options: Fields): undefined {
    const column = columnOf(call, name, type, options);
    if (current?.isNew) current.spec.columns.push(column);
    else current?.ddl.addColumn(column, call.name === 'add_if_not_exists');
  }

  function inTable(call: Call, isNew: boolean, before?: () => void): { ddl: TableDdl; spec: TableSpec } {
    const table = (current = { ddl: tableOf(fieldsIn(call.args[0]), call), spec: new TableSpec(), isNew });
    before?.();
    call.run(call.block);
    current = undefined;
    return table;
  }

  function create(call: Call): undefined {
    const subject = fieldsIn(call.args[0]);
    const kind = subject.text('#kind');
    const ifNotExists = call.name === 'create_if_not_exists';
    if (kind === 'constraint') {
      const [name, exclude] = [nameIn(subject.get('#part')), subject.text('exclude')];
      tableOf(subject, call).addConstraint(
        exclude
          ? { kind: 'other', name, sql: `EXCLUDE USING ${exclude}` }
          : checkOf(nameIn(subject.get('check')), name),
      );
    } else if (kind?.endsWith('index')) {
      tableOf(subject, call).createIndex({
        name: indexNameOf(subject),
        keys: (subject.get('#part') instanceof Fields ? [nameIn(undefined)] : namesIn(subject.get('#part'))).map(
          keySql,
        ),
        unique: kind === 'unique_index' || subject.flag('unique'),
        where: subject.get('where') === null ? undefined : nameIn(subject.get('where')),
        method: subject.text('using'),
        isConcurrent: subject.flag('concurrently'),
        ifNotExists,
      });
    } else {
      const hasKey =
        subject.has('primary_key') || subject.isOpen
          ? subject.get('primary_key')
          : repository.get('migration_primary_key') !== false;
      const options = (hasKey instanceof Fields ? hasKey : keyOptions).merged(
        Fields.of([['primary_key', truthOf(hasKey)]]),
      );
      const { ddl, spec } = inTable(call, true, () => {
        if (hasKey !== false)
          add(call, options.text('name') ?? 'id', options.get('type') ?? call.text('bigserial'), options);
      });
      ddl.create(spec, {
        ifNotExists,
        suffix: subject.get('options') === null ? undefined : nameIn(subject.get('options')),
        persistence: subject.text('modifiers'),
      });
    }
  }

  function drop(call: Call): undefined {
    const subject = fieldsIn(call.args[0]);
    const [ddl, kind, ifExists] = [tableOf(subject, call), subject.text('#kind'), call.name === 'drop_if_exists'];
    const cascade = call.options(1).text('mode') === 'cascade';
    if (kind === 'constraint') ddl.dropConstraint(nameIn(subject.get('#part')), ifExists, cascade);
    else if (kind?.endsWith('index')) ddl.dropIndex(indexNameOf(subject), ifExists);
    else ddl.drop(ifExists, cascade);
  }

  const query: Native = (call) => migration.send(call.args[0], call.span);
  const repo = inert({ 'query query!': query, transaction: (call) => call.run(call.callback) });
  const calls = byEachName<Native>({
    'table index unique_index constraint references': describe,
    'create create_if_not_exists': create,
    'drop drop_if_exists': drop,
    alter(call) {
      const { ddl, spec } = inTable(call, false);
      ddl.add(spec);
    },
    rename(call) {
      const subject = fieldsIn(call.args[0]);
      const [ddl, to] = [tableOf(subject, call), call.named.get('to')];
      if (subject.text('#kind')?.endsWith('index')) ddl.renameIndex(indexNameOf(subject), nameIn(to));
      else if (call.positional.length > 1) ddl.renameColumn(call.nameAt(1), nameIn(to));
      else ddl.rename(nameIn(fieldsIn(to).get('#table')));
      return undefined;
    },
    'add add_if_not_exists': (call) => add(call, call.nameAt(0), call.args[1], call.options(2)),
    modify(call) {
      const name = call.nameAt(0);
      const [former] = listIn(call.options(2).get('from'));
      if (former instanceof Fields) current?.ddl.dropForeignKeys(({ columns }) => columns[0] === name);
      current?.ddl.changeColumn(columnOf(call, name, call.args[1], call.options(2)));
    },
    'remove remove_if_exists': (call) => {
      current?.ddl.dropColumn(call.nameAt(0), call.name !== 'remove');
    },
    timestamps(call) {
      const options = Fields.of([['null', false]]).merged(repository.get('migration_timestamps'), call.options(0));
      for (const usual of ['inserted_at', 'updated_at'])
        if (options.get(usual) !== false)
          add(call, options.text(usual) ?? usual, options.get('type') ?? call.text('naive_datetime'), options);
      return undefined;
    },
    execute: (call) => (call.args[0] instanceof Closure ? call.run(call.args[0]) : query(call)),
    execute_file: (call) => migration.send(contentsOf(call.args[0], call, migration.read), call.span),
    fragment: (call) => sqlValue(call.args[0]),
    repo: () => repo,
    prefix: () => repository.get('migration_default_prefix'),
    direction: (call) => call.text('up'),
    'flush from inspect': ignored,
  });

  return {
    known({ path, name, parent }: Foreign) {
      if (!parent || parent.path === 'Ecto.Migration') return rowOf(calls, name);
      if (/^Application\.(?:get_env|fetch_env!|compile_env!?)$/.test(path)) return setting;
      if (path === 'Application.app_dir') return (call) => call.args[1];
      if (/^Ecto\.Adapters\.SQL\.query/.test(path)) return (call) => query(call.with(call.args.slice(1)));
      if (/Repo$/.test(parent.path)) return /^query/.test(name) ? query : undefined;
      // A library's own migration makes tables of its own.
      if (/^Oban\..*Migrations?$/.test(parent.path))
        return (call) => {
          output.gap(migration.place(call.span), "Replint cannot see Oban's migrations", [
            { schema: undefined, name: 'oban_${name}' },
          ]);
        };
      return /^[A-Z]/.test(name) && !path.startsWith('Ecto.') ? modules.helper('module', path, file) : undefined;
    },
    mayMigrate: ({ path, name, parent }) =>
      parent
        ? /Migrat/.test(path) && !path.startsWith('Ecto.')
        : name === quoteName(name) && !/^(?:is_|to_|@)/.test(name),
    run(module) {
      const type = classWith(module, 'up', 'change');
      output.transaction(type?.get('@disable_ddl_transaction') !== true);
      migration.start(type ? memberOf(type, type.has('up') ? 'up' : 'change', 'elixir') : null);
    },
  };
}
