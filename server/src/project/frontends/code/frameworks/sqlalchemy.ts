// SQLAlchemy's types, columns and constraints, as Alembic's operations take them.
import { quoteLiteral } from '../../../../postgres/quote';
import { importsOf } from '../../../tools/code/imports';
import {
  checkOf,
  type IndexSpec,
  type TableDdl,
  tableNamed,
  TableSpec,
  tableSql,
  UNKNOWN_TYPE,
  UNKNOWN_VALUE,
} from '../ddl';
import { byEachName } from '../evaluate/methods';
import { termOf } from '../evaluate/terms';
import {
  type Call,
  Fields,
  Foreign,
  Handle,
  listIn,
  nameIn,
  namesIn,
  rowOf,
  Text,
  textIn,
  type Value,
} from '../evaluate/values';
import type { Migration } from '../migration';
import { keySql, sized, sqlIn } from './common';

const TYPES = byEachName({
  'integer int': 'integer',
  'biginteger bigint': 'bigint',
  'smallinteger smallint': 'smallint',
  'string unicode varchar autostring': 'varchar',
  'text unicodetext': 'text',
  'datetime timestamp': 'timestamp',
  'float double double_precision': 'float8',
  'numeric decimal': 'numeric',
  'largebinary bytea pickletype': 'bytea',
  'boolean date time interval real char json jsonb uuid inet cidr macaddr citext hstore tsvector money oid daterange tsrange tstzrange int4range int8range numrange':
    '',
});
const CONVENTION_KEYS = { primary: 'pk', unique: 'uq', index: 'ix' };

/** A `server_default`: a string is a constant. */
export function expressionOf(value: Value, call: Call): string {
  if (value instanceof Text) return quoteLiteral(value.text);
  if (value instanceof Handle) return sqlIn(value, call);
  const [, constant, name] =
    /\.(true|false)\(\)$|\.func\.(\w+)\(\)$/.exec(
      value instanceof Foreign && value.call?.args.length === 0 ? value.path : '',
    ) ?? [];
  return constant ?? (name === undefined ? UNKNOWN_VALUE : /^(?:current_|localtime)/.test(name) ? name : `${name}()`);
}

export function indexKeyOf(value: Value, call: Call): string {
  return value instanceof Text ? keySql(value.text) : sqlIn(value, call);
}

/** env.py and the files that it imports, where they have a naming convention. */
function conventionTexts({ file, modules: { files } }: Migration): string[] {
  const environments = files.upwards(file.path, /^env\.py$/).slice(0, 1);
  const imported = environments
    .flatMap(importsOf)
    .flatMap((candidates) => candidates.flatMap((path) => files.get(path) ?? []));
  return [...environments, ...imported].map(({ text }) => text).filter((text) => text.includes('naming_convention'));
}

/** Collects the items of one `create_table` or `add_column`. */
export class SchemaItems {
  readonly #spec = new TableSpec();
  #key: { columns: string[]; name: Value } = { columns: [], name: null };
  /** The integer columns that become serial if they are the whole key. */
  readonly #counters = new Set<string>();

  constructor(
    private readonly migration: Migration,
    private readonly table: TableDdl,
    private readonly call: Call,
  ) {}

  add(item: Value): void {
    const { names, call } = termOf(item);
    const { constraints, indexes } = this.#spec;
    const kind = call && names.find((name) => /^(?:Column|Index|\w+Constraint)$/.test(name));
    if (!call || !kind) return void (this.#spec.isDoubtful = true);
    const [columns, given] = [call.positional.map(nameIn), call.named.get('name')];
    if (kind === 'Column') this.#addColumn(call);
    else if (kind === 'PrimaryKeyConstraint')
      this.#key = { columns: columns.length > 0 ? columns : this.#key.columns, name: given };
    else if (kind === 'UniqueConstraint')
      constraints.push({
        kind: 'unique',
        columns,
        name: this.nameFor('unique', given, columns),
        isDeferrable: call.named.flag('deferrable'),
      });
    else if (kind === 'CheckConstraint')
      constraints.push(checkOf(sqlIn(call.argument(0, 'sqltext'), call), textIn(given)));
    else if (kind === 'ForeignKeyConstraint')
      this.#addForeignKey(namesIn(call.argument(0, 'columns')), listIn(call.argument(1, 'refcolumns')), call.named);
    else if (kind === 'Index')
      indexes.push(
        this.indexOf(
          call.argument(0),
          call.positional.slice(1).map((key) => indexKeyOf(key, call)),
          call.named,
        ),
      );
  }

  finish(hasKey: boolean): TableSpec {
    const spec = this.#spec;
    const { columns, name } = this.#key;
    if (!hasKey || columns.length === 0) return spec;
    spec.constraints.unshift({ kind: 'primary', columns, name: this.nameFor('primary', name, columns) });
    const isReference = spec.constraints.some((each) => each.kind === 'foreign' && each.columns[0] === columns[0]);
    const counter = spec.columns.find(
      (column) => columns.length === 1 && column.name === columns[0] && this.#counters.has(column.name),
    );
    if (counter && !isReference) counter.type = counter.type.replace(/int(?:eger)?$/, 'serial');
    return spec;
  }

  indexOf(name: Value, keys: readonly string[], options: Fields): IndexSpec {
    const where = options.get('postgresql_where');
    return {
      name: this.nameFor('index', name, keys),
      keys,
      unique: options.flag('unique'),
      where: where === null ? undefined : sqlIn(where, this.call),
      method: options.text('postgresql_using'),
      isConcurrent: options.flag('postgresql_concurrently'),
    };
  }

  /** The given name, or else the one of a `naming_convention` in sight. */
  nameFor(kind: keyof typeof CONVENTION_KEYS, given: Value, columns: readonly string[]): string | undefined {
    if (given !== null) return nameIn(given);
    const { name } = this.table.name;
    const [first = ''] = columns.map((column) => tableNamed(column).name);
    const pattern = new RegExp(`["']${CONVENTION_KEYS[kind]}["']\\s*:\\s*["']([^"']+)`);
    const template =
      conventionTexts(this.migration)
        .map((text) => pattern.exec(text)?.[1])
        .find(Boolean) ?? (kind === 'index' ? 'ix_%(column_0_label)s' : undefined);
    const tokens: Record<string, string> = {
      table_name: name,
      column_0_name: first,
      column_0_label: `${name}_${first}`,
      column_0_N_name: columns.join('_'),
      column_0_N_label: columns.map((column) => `${name}_${column}`).join('_'),
    };
    return template?.replace(/%\((\w+)\)s/g, (_, token: string) => rowOf(tokens, token) ?? nameIn(undefined));
  }

  typeOf(value: Value, createsEnum: boolean): string {
    if (value instanceof Foreign && value.name === 'with_variant') {
      const isOurs = value.call?.args.slice(1).some((dialect) => nameIn(dialect) === 'postgresql');
      return this.typeOf(isOurs ? value.call?.args[0] : value.parent?.parent, createsEnum);
    }
    if (!(value instanceof Foreign) || !/^(?:sqlalchemy|sqlmodel)\./.test(value.path)) return UNKNOWN_TYPE;
    const call = value.call ?? this.call.with([]);
    const name = value.name.toLowerCase();
    if (name === 'array') return `${this.typeOf(call.argument(0, 'item_type'), createsEnum)}[]`;
    if (name === 'enum') return this.#enumOf(call, createsEnum);
    const known = rowOf(TYPES, name);
    const type = known === '' ? name : (known ?? UNKNOWN_TYPE);
    if (/^time/.test(type)) return call.argument(0, 'timezone') === true ? `${type}tz` : type;
    if (type === 'numeric') return sized(type, call.argument(0, 'precision'), call.argument(1, 'scale'));
    return /char$/.test(type) ? sized(type, call.argument(0, 'length')) : type;
  }

  #enumOf({ named, positional, span }: Call, creates: boolean): string {
    if (named.get('native_enum') === false) return 'varchar';
    const name = { schema: named.text('schema'), name: nameIn(named.get('name')) };
    if (creates && named.get('create_type') !== false)
      this.migration.table(name, span).createEnum(positional.map(nameIn));
    return tableSql(name);
  }

  #addColumn(call: Call): void {
    const spec = this.#spec;
    const options = call.named;
    const name = call.nameAt(0, 'name');
    const parts = call.positional.slice(1).map((value) => ({ value, ...termOf(value) }));
    const isModifier = ({ names }: { names: readonly string[] }): boolean =>
      /^(?:ForeignKey|Identity|Computed|Sequence|CheckConstraint)$/.test(names[0] ?? '');
    const partNamed = (kind: string): Call | undefined => parts.find(({ names }) => names[0] === kind)?.call;
    const type = this.typeOf(
      options.get('type_') ?? parts.find((part) => !isModifier(part))?.value,
      this.call.name !== 'add_column',
    );
    const [identity, computed, reference] = [partNamed('Identity'), partNamed('Computed'), partNamed('ForeignKey')];
    const filler = options.get('server_default');
    const isPrimary = options.flag('primary_key');
    spec.columns.push({
      name,
      type,
      notNull: options.has('nullable') ? options.get('nullable') === false : isPrimary,
      default: filler === null ? undefined : expressionOf(filler, call),
      clause: identity
        ? `GENERATED ${identity.named.flag('always') ? 'ALWAYS' : 'BY DEFAULT'} AS IDENTITY`
        : computed && `GENERATED ALWAYS AS (${sqlIn(computed.args[0], call)}) STORED`,
    });
    spec.isDoubtful ||= isPrimary === undefined;
    if (isPrimary) this.#key.columns.push(name);
    if (/int(?:eger)?$/.test(type) && options.get('autoincrement') !== false && filler === null && !identity)
      this.#counters.add(name);
    if (options.flag('index')) spec.indexes.push(this.indexOf(null, [keySql(name)], options));
    else if (options.flag('unique'))
      spec.constraints.push({ kind: 'unique', columns: [name], name: this.nameFor('unique', null, [name]) });
    if (reference) this.#addForeignKey([name], [reference.argument(0, 'column')], reference.named);
  }

  #addForeignKey(columns: readonly string[], targets: readonly Value[], options: Fields): void {
    const parts = targets.map((target) => /^(.*)\.([^.]*)$/.exec(nameIn(target)) ?? []);
    const table = parts[0]?.[1];
    if (table === undefined) return;
    const references = parts.map(([, , column = '']) => column);
    this.#spec.constraints.push({
      kind: 'foreign',
      name: options.text('name'),
      columns,
      table: tableNamed(table),
      references,
      onDelete: options.text('ondelete'),
    });
  }
}
