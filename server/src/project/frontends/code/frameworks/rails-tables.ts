// Active Record's columns, indexes and references, with the names that it gives them.
import { pluralize, singularize } from 'inflection';
import { quoteName } from '../../../../postgres/quote';
import type { TableName } from '../../../database-view';
import {
  checkOf,
  type ColumnSpec,
  type ConstraintSpec,
  type IndexSpec,
  sameNames,
  type TableDdl,
  tableNamed,
  TableSpec,
  UNKNOWN_TYPE,
} from '../ddl';
import { byEachName } from '../evaluate/methods';
import {
  type Answer,
  type Call,
  Closure,
  Fields,
  fieldsIn,
  Handle,
  nameIn,
  namesIn,
  rowOf,
  truthOf,
} from '../evaluate/values';
import { defaultIn, digest, keySql, sized, sqlIn } from './common';

const MAX_INDEX_NAME = 62;
const TYPES: Record<string, string> = {
  string: 'varchar',
  float: 'float8',
  decimal: 'numeric',
  datetime: 'timestamp',
  binary: 'bytea',
  bit_varying: 'varbit',
};
const ATTACHMENT = Object.entries({
  file_name: 'varchar',
  content_type: 'varchar',
  file_size: UNKNOWN_TYPE,
  updated_at: 'timestamp',
});
const COLUMN_METHODS =
  /^(?:string|text|integer|bigint|float|decimal|numeric|datetime|timestamp|timestamptz|time|date|interval|binary|blob|boolean|jsonb?|uuid|inet|cidr|macaddr|hstore|citext|ltree|tsvector|xml|money|oid|(?:big)?serial|\w+range|point|line|lseg|box|path|polygon|circle|bit|bit_varying|enum|virtual|vector|geometry|geography)$/;

function typeOf(written: string, options: Fields, version: number): string {
  const type =
    written === 'enum'
      ? quoteName(nameIn(options.get('enum_type')))
      : written === 'virtual'
        ? nameIn(options.get('type'))
        : written;
  const limit = options.get('limit');
  const base = rowOf(TYPES, type) ?? type;
  const precision = options.has('precision')
    ? options.get('precision')
    : type === 'datetime' && version >= 7
      ? 6
      : null;
  const sql =
    type === 'integer' && typeof limit === 'number'
      ? limit <= 2
        ? 'smallint'
        : limit <= 4
          ? 'integer'
          : 'bigint'
      : base === 'varchar'
        ? sized(base, limit)
        : /^(?:numeric|timestamp(?:tz)?|time)$/.test(base)
          ? sized(base, precision, base === 'numeric' ? options.get('scale') : null)
          : base;
  return options.flag('array') ? `${sql}[]` : sql;
}

function defaultOf(options: Fields, call: Call): string | null | undefined {
  const value = options.get('default');
  return value instanceof Closure ? sqlIn(call.run(value), call) : defaultIn(options, 'default', call);
}

function columnOf(name: string, type: string, options: Fields, call: Call, version: number): ColumnSpec {
  const isNullable = options.has('null') ? options.flag('null') : undefined;
  const clause = options.has('as') ? `GENERATED ALWAYS AS (${sqlIn(options.get('as'), call)}) STORED` : undefined;
  return {
    name,
    type: typeOf(type, options, version),
    notNull: isNullable === undefined ? undefined : !isNullable,
    default: defaultOf(options, call),
    clause,
  };
}

function indexName(table: string, columns: readonly string[], version: number): string {
  const parts = columns.map((column) => column.match(/\w+/g)?.join('_') ?? column).join('_and_');
  const name = `index_${table}_on_${parts}`;
  if (name.length <= MAX_INDEX_NAME || version < 7.1) return name;
  const hash = `_${digest('sha256', name).slice(0, 10)}`;
  return `idx_on_${columns.join('_')}`.slice(0, MAX_INDEX_NAME - hash.length) + hash;
}

function indexOf(table: string, columns: readonly string[], options: Fields, version: number): IndexSpec {
  return {
    name: options.has('name') ? nameIn(options.get('name')) : indexName(table, columns, version),
    keys: columns.map(keySql),
    unique: options.flag('unique'),
    where: options.has('where') ? nameIn(options.get('where')) : undefined,
    method: options.text('using'),
    ifNotExists: options.flag('if_not_exists'),
    isConcurrent: options.text('algorithm') === 'concurrently',
  };
}

function foreignKeyOf(
  table: string,
  target: string,
  options: Fields,
  column = `${singularize(target)}_id`,
): ConstraintSpec {
  const columns = options.has('column') ? namesIn(options.get('column')) : [column];
  return {
    kind: 'foreign',
    name: options.text('name') ?? `fk_rails_${digest('sha256', `${table}_${columns.join('_and_')}_fk`).slice(0, 10)}`,
    columns,
    table: tableNamed(target),
    references: options.has('primary_key') ? namesIn(options.get('primary_key')) : ['id'],
    onDelete: options.text('on_delete')?.replace('nullify', 'set null'),
  };
}

/** The two names in order, with a prefix that they share written once. */
export function joinTableName(call: Call): string {
  const names = [call.nameAt(0), call.nameAt(1)].sort().join('\0');
  return call.options(2).text('table_name') ?? names.replace(/^(.*[_.])(.+)\0\1(.+)/, '$1$2_$3').replace('\0', '_');
}

/** Collects what a `create_table` block, or one call on a table, declares. */
export class RailsTable {
  constructor(
    private readonly name: TableName,
    readonly spec: TableSpec,
    private readonly version: number,
  ) {}

  get #keyType(): string {
    return this.version < 5.1 ? 'integer' : 'bigint';
  }

  addImplicitKey(options: Fields, call: Call): void {
    const id = options.has('id') || options.isOpen ? options.get('id') : true;
    const key = options.get('primary_key');
    this.spec.isDoubtful ||= truthOf(id) === undefined;
    // Without an id, Rails passes over `primary_key:` too.
    if (!truthOf(id)) return;
    if (Array.isArray(key)) return void this.spec.constraints.push({ kind: 'primary', columns: namesIn(key) });
    const type = id instanceof Fields ? (id.text('type') ?? 'primary_key') : id === true ? 'primary_key' : nameIn(id);
    this.#addKeyColumn(key === null ? 'id' : nameIn(key), type, id instanceof Fields ? id : options, call);
  }

  addJoinColumns(call: Call, options: Fields): void {
    const columnOptions = Fields.of([
      ['null', false],
      ['index', false],
    ]).merged(options.get('column_options'));
    for (const at of [0, 1]) this.addReference(singularize(tableNamed(call.nameAt(at)).name), columnOptions, call);
  }

  builder(): Handle {
    return new Handle({ reaches: this.name, other: (method) => (call) => (this.declare(method, call), undefined) });
  }

  declare(method: string, call: Call): void {
    const { spec, version } = this;
    const options = call.options(0);
    const names = call.args.filter((value) => value !== options).flatMap(namesIn);
    const [first = '', second] = names;
    if (method === 'column') this.addColumn(first, second ?? UNKNOWN_TYPE, call.options(2), call);
    else if (method === 'primary_key') this.#addKeyColumn(first, second ?? method, call.options(2), call);
    else if (method === 'timestamps') this.addTimestamps(options, call);
    else if (method === 'index') spec.indexes.push(indexOf(this.name.name, names, call.options(1), version));
    else if (method === 'foreign_key') spec.constraints.push(foreignKeyOf(this.name.name, first, options));
    else if (method === 'check_constraint') spec.constraints.push(checkOf(first, options.text('name')));
    else if (method === 'unique_constraint')
      spec.constraints.push({
        kind: 'unique',
        columns: names,
        name: options.text('name'),
        isDeferrable: options.flag('deferrable'),
      });
    else if (/^(?:references|belongs_to)$/.test(method))
      for (const name of names) this.addReference(name, options, call);
    else if (COLUMN_METHODS.test(method)) for (const name of names) this.addColumn(name, method, call.options(1), call);
    // A gem's own type of column, unless it is called like a key.
    else if (names.length > 0 && !/attach|key|pk|id$|\?$/.test(method))
      for (const name of names) this.addColumn(name, UNKNOWN_TYPE, call.options(1), call);
    // Paperclip's attachments add plain columns.
    else if (/attach/.test(method))
      for (const name of names)
        for (const [part, type] of ATTACHMENT) spec.columns.push({ name: `${name}_${part}`, type });
    else spec.isDoubtful ||= !method.endsWith('?') && method !== 'name';
  }

  addColumn(name: string, type: string, options: Fields, call: Call): void {
    if (type === 'primary_key' || options.flag('primary_key')) return this.#addKeyColumn(name, type, options, call);
    // In a `create_table` block, a second definition replaces the first.
    const earlier = this.spec.columns.findIndex((column) => column.name === name);
    this.spec.columns.splice(earlier < 0 ? Infinity : earlier, 1, columnOf(name, type, options, call, this.version));
    this.spec.key(name, options.flag('primary_key'));
    if (options.flag('index'))
      this.spec.indexes.push(indexOf(this.name.name, [name], options.fields('index'), this.version));
  }

  #addKeyColumn(name: string, written: string, options: Fields, call: Call): void {
    const type = written === 'primary_key' ? this.#keyType : written;
    const column = columnOf(name, type, options, call, this.version);
    if (!options.has('default')) {
      column.type = column.type.replace(/^integer$/, 'serial').replace(/^bigint$/, 'bigserial');
      if (type === 'uuid' && !options.has('primary_key')) column.default = 'gen_random_uuid()';
    }
    this.spec.columns.push({ ...column, notNull: true });
    this.spec.key(name, true);
  }

  addTimestamps(given: Fields, call: Call): void {
    const options = Fields.of([
      ['null', this.version < 5],
      ['precision', this.version < 6 ? null : 6],
    ]).merged(given);
    for (const name of ['created_at', 'updated_at']) this.addColumn(name, 'datetime', options, call);
  }

  addReference(name: string, options: Fields, call: Call): void {
    const { spec, version } = this;
    const column = `${name}_id`;
    const isPolymorphic = options.flag('polymorphic');
    if (isPolymorphic)
      spec.columns.push(
        columnOf(`${name}_type`, 'string', Fields.of([['null', options.get('null') ?? true]]), call, version),
      );
    spec.columns.push(columnOf(column, options.text('type') ?? this.#keyType, options, call, version));
    spec.key(column, options.flag('primary_key'));
    if (options.has('index') ? options.flag('index') : version >= 5) {
      const named =
        isPolymorphic && version >= 6.1
          ? Fields.of([['name', call.text(`index_${this.name.name}_on_${name}`)]])
          : new Fields();
      spec.indexes.push(
        indexOf(
          this.name.name,
          isPolymorphic ? [`${name}_type`, column] : [column],
          named.merged(options.fields('index')),
          version,
        ),
      );
    }
    const key = options.fields('foreign_key');
    if (options.flag('foreign_key'))
      spec.constraints.push(foreignKeyOf(this.name.name, key.text('to_table') ?? pluralize(name), key, column));
  }
}

type Change = (table: TableDdl, call: Call) => Answer;

/** The calls whose first argument names a table. */
export function tableCalls(version: number): Record<string, Change> {
  const adding =
    (declare: (table: RailsTable, call: Call) => void): Change =>
    (ddl, call) => {
      const table = new RailsTable(ddl.name, new TableSpec(), version);
      declare(table, call);
      ddl.add(table.spec, call.named.flag('if_not_exists'));
    };
  const declaring = (method: string): Change =>
    adding((table, call) => table.declare(method, call.with(call.args.slice(1))));
  /** Rails renames the indexes that have their default names. */
  const renameIndexes = (table: TableDdl, formerName: (columns: readonly string[]) => string): void => {
    for (const { name, columns } of table.facts?.indexes ?? [])
      if (name === formerName(columns)) table.renameIndex(name, indexName(table.name.name, columns, version));
  };
  return byEachName<Change>({
    add_column: declaring('column'),
    add_index: declaring('index'),
    add_timestamps: declaring('timestamps'),
    add_foreign_key: declaring('foreign_key'),
    add_check_constraint: declaring('check_constraint'),
    add_unique_constraint: declaring('unique_constraint'),
    'add_reference add_belongs_to': declaring('references'),
    add_attachment: declaring('attachment'),
    remove_column: (table, call) => table.dropColumn(call.nameAt(1), call.named.flag('if_exists')),
    remove_columns: (table, call) =>
      call.positional
        .slice(1)
        .flatMap(namesIn)
        .forEach((name) => table.dropColumn(name)),
    remove_timestamps: (table) => ['updated_at', 'created_at'].forEach((name) => table.dropColumn(name)),
    'remove_reference remove_belongs_to'(table, call) {
      for (const end of call.named.flag('polymorphic') ? ['id', 'type'] : ['id'])
        table.dropColumn(`${call.nameAt(1)}_${end}`);
    },
    change_column: (table, call) =>
      table.changeColumn(
        columnOf(call.nameAt(1), call.nameAt(2), call.options(3), call, version),
        call.named.text('using'),
      ),
    change_column_default(table, call) {
      const value = fieldsIn(call.args[2]).has('to') ? fieldsIn(call.args[2]).get('to') : call.args[2];
      table.changeColumn({ name: call.nameAt(1), default: defaultOf(Fields.of([['default', value]]), call) });
    },
    rename_column(table, call) {
      const [from, to] = [call.nameAt(1), call.nameAt(2)];
      table.renameColumn(from, to);
      renameIndexes(table, (columns) =>
        indexName(
          table.name.name,
          columns.map((name) => (name === to ? from : name)),
          version,
        ),
      );
    },
    rename_table(former, call) {
      const table = former.rename(tableNamed(call.nameAt(1)).name);
      if (table.primaryKey?.name === `${former.name.name}_pkey`)
        table.renameIndex(table.primaryKey.name, `${table.name.name}_pkey`);
      renameIndexes(table, (columns) => indexName(former.name.name, columns, version));
    },
    rename_index: (table, call) => table.renameIndex(call.nameAt(1), call.nameAt(2)),
    remove_index(table, call) {
      const options = call.options(1);
      if (options.has('name')) table.dropIndex(nameIn(options.get('name')), options.flag('if_exists'));
      else table.dropIndexOn(namesIn(options.has('column') ? options.get('column') : call.args[1]));
    },
    remove_foreign_key(table, call) {
      const options = call.options(1);
      const target = call.positional.length > 1 ? call.nameAt(1) : options.text('to_table');
      table.dropForeignKeys(({ name, columns, references }) =>
        options.has('name')
          ? name === options.text('name')
          : options.has('column')
            ? columns[0] === options.text('column')
            : references === target,
      );
    },
    'remove_check_constraint remove_unique_constraint'(table, call) {
      if (call.named.has('name')) table.dropConstraint(nameIn(call.named.get('name')), true);
      else table.dropIndexOn(namesIn(call.argument(1)), ({ constraint }) => constraint === 'unique');
    },
    'table_exists? data_source_exists?': (table) => table.exists,
    'column_exists?': (table, call) =>
      call.args.length > 2 ? table.hasColumn(call.nameAt(1)) && undefined : table.hasColumn(call.nameAt(1)),
    'index_exists?'({ facts }, call) {
      const isThere = facts?.indexes.some(({ columns }) => sameNames(columns, namesIn(call.argument(1))));
      return facts?.indexesKnown && call.args.length === 2 && call.positional.length === 2 ? isThere : undefined;
    },
  });
}
