import { quoteLiteral, quoteName } from '../../../../postgres/quote';
import type { TableName } from '../../../database-view';
import {
  checkOf,
  type ColumnSpec,
  type ConstraintSpec,
  type TableDdl,
  tableNamed,
  TableSpec,
  tableSql,
  UNKNOWN_VALUE,
} from '../ddl';
import { substitute } from '../evaluate/strings';
import {
  type Call,
  Fields,
  fieldsIn,
  Handle,
  isUnknown,
  listIn,
  nameIn,
  namesIn,
  type Native,
  rowOf,
  Text,
  type Value,
} from '../evaluate/values';
import type { Framework, Migration } from '../migration';
import { defaultIn, exportedUp, handleOf, ignored, inert, keySql, sqlValue } from './common';

const TYPES: Record<string, string> = {
  int: 'integer',
  string: 'text',
  float: 'real',
  double: 'float8',
  datetime: 'timestamp',
  bool: 'boolean',
};
const MAX_SHORTHAND_DEPTH = 8;

const nameOf = (value: Value): TableName =>
  value instanceof Fields
    ? { schema: value.text('schema'), name: nameIn(value.get('name')) }
    : { schema: undefined, name: nameIn(value) };

function foreignKeyOf(name: string | undefined, columns: readonly string[], options: Fields): ConstraintSpec {
  const target = options.get('references');
  const [, written = '', list] = /^([^(]*?)\s*(?:\((.*)\))?$/s.exec(nameIn(target)) ?? [];
  const references = list?.split(',').map((column) => tableNamed(column.trim()).name) ?? [];
  const table = target instanceof Fields ? nameOf(target) : tableNamed(written);
  return {
    kind: 'foreign',
    name: options.text('referencesConstraintName') ?? name,
    columns,
    table,
    references,
    onDelete: options.text('onDelete'),
  };
}

function constraintsOf(table: string, options: Fields, given?: string): ConstraintSpec[] {
  const unique = listIn(options.get('unique'));
  const uniqueSets = unique.length === 0 ? [] : unique.some(Array.isArray) ? unique.map(namesIn) : [namesIn(unique)];
  const key = namesIn(options.get('primaryKey'));
  return [
    ...(key.length > 0 ? [{ kind: 'primary' as const, columns: key, name: given ?? `${table}_pkey` }] : []),
    ...uniqueSets.map((columns): ConstraintSpec => ({
      kind: 'unique',
      columns,
      name: given ?? `${table}_uniq_${columns.join('_')}`,
      isDeferrable: options.flag('deferrable'),
    })),
    ...namesIn(options.get('check')).map((check, at, all) =>
      checkOf(check, (given ?? `${table}_chck`) + (all.length > 1 ? `_${at + 1}` : '')),
    ),
    ...listIn(options.get('foreignKeys'))
      .map(fieldsIn)
      .map((each) => {
        const columns = namesIn(each.get('columns'));
        return foreignKeyOf(given ?? `${table}_fk_${columns.join('_')}`, columns, each);
      }),
  ];
}

export function nodePgMigrate(migration: Migration): Framework {
  const { output, database, file } = migration;
  const remembered = database.recall('shorthands');
  let shorthands =
    remembered instanceof Fields
      ? remembered
      : Fields.of([
          [
            'id',
            Fields.of([
              ['type', Text.of('serial', file.lineSpan(0))],
              ['primaryKey', true],
            ]),
          ],
        ]);

  function expanded(given: Value, depth = 0): Fields {
    const options = given instanceof Text ? Fields.of([['type', given]]) : fieldsIn(given);
    const shorthand = shorthands.get(options.text('type') ?? '');
    if (shorthand === null || depth > MAX_SHORTHAND_DEPTH) return options;
    const base = expanded(shorthand, depth + 1);
    return base.merged(options, Fields.of([['type', base.get('type')]]));
  }

  function columnOf(name: string, options: Fields, call: Call): Partial<ColumnSpec> & { name: string } {
    const type = options.get('type') === null ? undefined : nameIn(options.get('type'));
    const generated = options.text('expressionGenerated');
    const identity = options.fields('sequenceGenerated').text('precedence');
    return {
      name,
      type: type && (rowOf(TYPES, type) ?? type),
      notNull: options.has('notNull')
        ? options.flag('notNull')
        : options.has('allowNull')
          ? !options.flag('allowNull')
          : undefined,
      default: defaultIn(options, 'default', call),
      clause: generated ? `GENERATED ALWAYS AS (${generated}) STORED` : identity && `GENERATED ${identity} AS IDENTITY`,
    };
  }

  function specOf(columns: Fields, call: Call): TableSpec {
    const spec = new TableSpec();
    spec.isDoubtful = columns.isOpen;
    for (const [name, given] of columns.pairs()) {
      const options = expanded(given);
      spec.columns.push({
        ...columnOf(name, options, call),
        type: columnOf(name, options, call).type ?? nameIn(undefined),
      });
      spec.key(name, options.flag('primaryKey'));
      if (options.flag('unique')) spec.constraints.push({ kind: 'unique', columns: [name] });
      if (options.has('check')) spec.constraints.push(checkOf(nameIn(options.get('check')), undefined));
      if (options.has('references')) spec.constraints.push(foreignKeyOf(undefined, [name], options));
    }
    return spec;
  }

  function createTable(table: TableDdl, call: Call): void {
    const options = call.options(2);
    const spec = specOf(fieldsIn(call.args[1]), call);
    spec.isDoubtful ||= options.isOpen || options.has('like') || options.has('inherits');
    spec.constraints.push(...constraintsOf(table.name.name, options.fields('constraints')));
    const partition = options.fields('partition');
    table.create(spec, {
      ifNotExists: options.flag('ifNotExists'),
      persistence: options.flag('temporary') ? 'TEMPORARY' : options.flag('unlogged') ? 'UNLOGGED' : undefined,
      suffix: partition.has('strategy')
        ? `PARTITION BY ${nameIn(partition.get('strategy'))} (${namesIn(partition.get('columns')).map(keySql).join(', ')})`
        : undefined,
    });
  }

  const indexColumns = (call: Call): string[] =>
    listIn(call.args[1]).map((column) => nameIn(column instanceof Fields ? column.get('name') : column));
  const indexName = (table: TableDdl, call: Call): string =>
    call.options(2).text('name') ??
    `${table.name.name}_${indexColumns(call).join('_')}${call.options(2).flag('unique') ? '_unique' : ''}_index`;
  const onTable =
    (change: (table: TableDdl, call: Call) => void): Native =>
    (call) => {
      change(migration.table(nameOf(call.args[0]), call.span), call);
    };

  /** `{name}` stands for an argument: a name, unless it is a number or `pgm.func`. */
  const sql: Native = (call) => {
    const [text, values] = [call.args[0], call.options(1)];
    const filled = (value: Value): Value =>
      value instanceof Handle || typeof value === 'number' || isUnknown(value)
        ? value
        : call.text(tableSql(nameOf(value)));
    migration.send(
      text instanceof Text
        ? substitute(text, /\{(\w+)\}/g, ([, key = '']) =>
            values.has(key) ? { value: filled(values.get(key)) } : undefined,
          )
        : text,
      call.span,
    );
  };

  const pgm = handleOf(
    {
      sql,
      db: inert({ 'query select': (call) => migration.send(call.args[0], call.span) }),
      func: (call) => sqlValue(call.args[0]),
      createTable: onTable(createTable),
      dropTable: onTable((table, call) =>
        table.drop(call.options(1).flag('ifExists'), call.options(1).flag('cascade')),
      ),
      renameTable: onTable((table, call) => table.rename(nameOf(call.args[1]).name)),
      'addColumn addColumns': onTable((table, call) =>
        table.add(specOf(fieldsIn(call.args[1]), call), call.options(2).flag('ifNotExists')),
      ),
      'dropColumn dropColumns': onTable((table, call) => {
        const [, columns] = call.args;
        for (const name of columns instanceof Fields ? columns.entries.keys() : namesIn(columns))
          table.dropColumn(name, call.options(2).flag('ifExists'), call.options(2).flag('cascade'));
      }),
      renameColumn: onTable((table, call) => table.renameColumn(call.nameAt(1), call.nameAt(2))),
      alterColumn: onTable((table, call) =>
        table.changeColumn(columnOf(call.nameAt(1), call.options(2), call), call.options(2).text('using')),
      ),
      'addConstraint createConstraint': onTable((table, call) => {
        const [name, definition] = [call.argument(1) === null ? undefined : call.nameAt(1), call.args[2]];
        if (!(definition instanceof Fields))
          return table.addConstraint({ kind: 'other', name, sql: nameIn(definition) });
        for (const constraint of constraintsOf(table.name.name, definition, name)) table.addConstraint(constraint);
      }),
      dropConstraint: onTable((table, call) =>
        table.dropConstraint(call.nameAt(1), call.options(2).flag('ifExists'), call.options(2).flag('cascade')),
      ),
      renameConstraint: onTable((table, call) =>
        table.alter(`RENAME CONSTRAINT ${quoteName(call.nameAt(1))} TO ${quoteName(call.nameAt(2))}`),
      ),
      'createIndex addIndex': onTable((table, call) => {
        const options = call.options(2);
        table.createIndex({
          name: indexName(table, call),
          keys: indexColumns(call).map(keySql),
          unique: options.flag('unique'),
          where: options.has('where') ? (options.text('where') ?? UNKNOWN_VALUE) : undefined,
          method: options.text('method'),
          ifNotExists: options.flag('ifNotExists'),
          isConcurrent: options.flag('concurrently'),
        });
      }),
      dropIndex: onTable((table, call) => table.dropIndex(indexName(table, call), call.options(2).flag('ifExists'))),
      alterTable: onTable((table, call) => {
        if (call.options(1).has('unlogged'))
          table.alter(`SET ${call.options(1).flag('unlogged') ? 'UNLOGGED' : 'LOGGED'}`);
      }),
      'createType addType': onTable(
        (type, { args: [, labels] }) => Array.isArray(labels) && type.createEnum(namesIn(labels)),
      ),
      addTypeValue: (call) =>
        migration.generate(
          `ALTER TYPE ${tableSql(nameOf(call.args[0]))} ADD VALUE ${quoteLiteral(call.nameAt(1))}`,
          call.span,
        ),
      createSchema: (call) => migration.generate(`CREATE SCHEMA IF NOT EXISTS ${quoteName(call.nameAt(0))}`, call.span),
    },
    {
      reaches: 'database',
      other: (name) =>
        /Transaction|Extension|Function|Trigger|View|Sequence|Polic|Role|Domain|Operator|Cast|Type|^grant|^revoke/.test(
          name,
        )
          ? ignored
          : migration.unknownCall,
    },
  );

  return {
    run(module) {
      if (module.get('shorthands') !== null)
        database.remember('shorthands', (shorthands = shorthands.merged(module.get('shorthands'))));
      output.transaction(!/^[^/\n]*\.noTransaction\(/m.test(file.text.replace(/\bdown\b\s*[=(:][^]*/, '')));
      migration.start(exportedUp(module), pgm, ignored);
    },
  };
}
