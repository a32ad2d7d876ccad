import { underscore } from 'inflection';
import { quoteName } from '../../../../postgres/quote';
import type { TableName } from '../../../database-view';
import {
  checkOf,
  type ColumnSpec,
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
  type Answer,
  type Call,
  Fields,
  fieldsIn,
  Foreign,
  type Handle,
  listIn,
  nameIn,
  namesIn,
  type Native,
  rowOf,
  Text,
  type Value,
} from '../evaluate/values';
import type { Framework, Migration } from '../migration';
import { defaultIn, exportedUp, handleOf, ignored, inert, keySql, sized, sqlValue } from './common';
import { describeTable, tableNames } from './reflection';

const TYPES = byEachName({
  STRING: 'varchar',
  DATE: 'timestamptz',
  DATEONLY: 'date',
  'DOUBLE FLOAT': 'float8',
  DECIMAL: 'numeric',
  BLOB: 'bytea',
  TINYINT: 'smallint',
  MEDIUMINT: 'integer',
  'CHAR TEXT CITEXT INTEGER BIGINT SMALLINT REAL BOOLEAN TIME JSON JSONB UUID INET CIDR MACADDR HSTORE TSVECTOR GEOMETRY GEOGRAPHY':
    '',
});

function typeOf(value: Value): string {
  if (value instanceof Text) return value.text;
  const {
    names: [name = ''],
    call,
  } = termOf(value);
  if (name === 'UNSIGNED' && value instanceof Foreign) return typeOf(value.parent);
  if (name === 'ARRAY') return `${typeOf(call?.args[0])}[]`;
  const type = rowOf(TYPES, name);
  if (type === undefined) return UNKNOWN_TYPE;
  const sql = type || name.toLowerCase();
  return /^(?:var)?char$/.test(sql)
    ? sized(sql, call?.args[0] ?? 255)
    : sql === 'numeric'
      ? sized(sql, ...(call?.args ?? []))
      : sql;
}

function nameOf(table: Value, schema?: string): TableName {
  return table instanceof Fields
    ? { schema: table.text('schema') ?? schema, name: nameIn(table.get('tableName')) }
    : { schema, name: nameIn(table) };
}

const fieldNames = (fields: Value): string[] =>
  listIn(fields).map((field) => nameIn(field instanceof Fields ? field.get('name', 'attribute') : field));

export function sequelize(migration: Migration): Framework {
  const { output } = migration;

  /** Only a call that is given the transaction runs in one. */
  const inItsTransaction =
    (action: Native): Native =>
    (call) => {
      const isInside = call.args.some((value) => value instanceof Fields && value.get('transaction') === transaction);
      if (isInside !== output.isInTransaction) output.transaction(isInside);
      return action(call);
    };
  const onTable = (change: (table: TableDdl, call: Call) => Answer): Native =>
    inItsTransaction(
      (call) =>
        change(migration.table(nameOf(call.args[0], fieldsIn(call.args.at(-1)).text('schema')), call.span), call) ??
        undefined,
    );

  function addAttribute(table: TableDdl, spec: TableSpec, key: string, given: Value, call: Call): ColumnSpec {
    const options = given instanceof Fields ? given : Fields.of([['type', given]]);
    const name = options.text('field') ?? key;
    const {
      names: [kind],
      call: typeCall,
    } = termOf(options.get('type'));
    let type = typeOf(options.get('type'));
    if (kind === 'ENUM') {
      const enumeration = { schema: table.name.schema, name: `enum_${table.name.name}_${name}` };
      const values = options.get('values') ?? fieldsIn(typeCall?.args[0]).get('values') ?? typeCall?.args.flat();
      migration.table(enumeration, call.span).createEnum(namesIn(values));
      type = tableSql(enumeration);
    }
    if (options.flag('autoIncrement'))
      type = type === 'bigint' ? 'bigserial' : type === 'smallint' ? 'smallserial' : 'serial';
    // The application fills in the library's own defaults, such as UUIDV4.
    const filler =
      options.get('defaultValue') instanceof Foreign ? undefined : defaultIn(options, 'defaultValue', call);
    const column = { name, type, notNull: options.get('allowNull') === false, default: filler };
    spec.columns.push(column);
    spec.isDoubtful ||=
      given === undefined || (given instanceof Foreign && type === UNKNOWN_TYPE && !/^[A-Z]+$/.test(given.name));
    if (options.get('unique') === true) spec.constraints.push({ kind: 'unique', columns: [name] });
    const references = options.fields('references');
    if (references.has('model'))
      spec.constraints.push({
        kind: 'foreign',
        columns: [name],
        table: nameOf(references.get('model')),
        references: [references.text('key') ?? 'id'],
        onDelete: options.text('onDelete'),
      });
    return column;
  }

  function createTable(table: TableDdl, call: Call): void {
    const spec = new TableSpec();
    const attributes = fieldsIn(call.args[1]);
    spec.isDoubtful = attributes.isOpen;
    for (const [key, given] of attributes.pairs()) {
      const { name } = addAttribute(table, spec, key, given, call);
      if (given instanceof Fields) spec.key(name, given.flag('primaryKey'));
    }
    for (const [name, key] of call.options(2).fields('uniqueKeys').pairs())
      spec.constraints.push({ kind: 'unique', name, columns: namesIn(fieldsIn(key).get('fields')) });
    table.create(spec, { ifNotExists: true });
  }

  /** `(table, fields, options)` or `(table, options)`. */
  function fieldsAndOptions(call: Call): [string[], Fields] {
    const options = call.options(Array.isArray(call.args[1]) ? 2 : 1);
    return [fieldNames(Array.isArray(call.args[1]) ? call.args[1] : options.get('fields')), options];
  }
  const indexName = ({ name }: TableDdl, columns: readonly string[]): string =>
    underscore(`${name.name}_${columns.join('_')}`);

  function addConstraint(table: TableDdl, call: Call): void {
    const [columns, options] = fieldsAndOptions(call);
    const type = options.text('type')?.toLowerCase();
    const named = (end: string): string => options.text('name') ?? `${table.name.name}_${columns.join('_')}_${end}`;
    const references = options.fields('references');
    const target = nameOf(references.get('table'));
    if (type === 'primary key') table.addConstraint({ kind: 'primary', columns, name: named('pk') });
    else if (type === 'unique') table.addConstraint({ kind: 'unique', columns, name: named('uk') });
    else if (type === 'check') table.addConstraint(checkOf(UNKNOWN_VALUE, named('ck')));
    else if (type === 'foreign key')
      table.addConstraint({
        kind: 'foreign',
        columns,
        name: named(`${target.name}_fk`),
        table: target,
        references: namesIn(references.get('field', 'fields')),
        onDelete: options.text('onDelete'),
      });
    else table.unfollowed('Replint cannot work out the type of this constraint');
  }

  const endTransaction: Native = () => {
    output.transaction(false);
  };
  const transaction: Handle = inert({ 'commit rollback': endTransaction });
  const dialect = Text.of('postgres', migration.file.lineSpan(0));
  const expressions: Record<string, Native> = {
    literal: (call) => sqlValue(call.args[0]),
    fn: (call) => sqlValue(call.args.length > 1 ? undefined : call.text(`${call.nameAt(0)}()`)),
  };
  const library = handleOf(
    {
      ...expressions,
      query: inItsTransaction((call) => migration.send(call.args[0], call.span)),
      transaction: (call) =>
        call.callback === null
          ? transaction
          : (call.runner.awaited(call.run(call.callback, transaction)), endTransaction(call)),
      getDialect: () => dialect,
      getQueryInterface: () => queryInterface,
      options: inert({ dialect }),
    },
    { reaches: 'database', other: (name) => new Foreign(`query.${name}`) },
  );
  const queryInterface: Handle = handleOf(
    {
      sequelize: library,
      createTable: onTable(createTable),
      dropTable: onTable((table, call) => table.drop(true, call.options(1).flag('cascade'))),
      renameTable: onTable((table, call) => void table.rename(nameOf(call.args[1]).name)),
      // Both of these pass over `primaryKey`.
      addColumn: onTable((table, call) => {
        const spec = new TableSpec();
        addAttribute(table, spec, call.nameAt(1), call.args[2], call);
        spec.isDoubtful = false;
        table.add(spec);
      }),
      changeColumn: onTable((table, call) => {
        const spec = new TableSpec();
        const column = addAttribute(table, spec, call.nameAt(1), call.args[2], call);
        if (!spec.constraints.some(({ kind }) => kind === 'foreign'))
          table.changeColumn({ ...column, default: column.default ?? null });
        for (const constraint of spec.constraints) table.addConstraint(constraint);
      }),
      removeColumn: onTable((table, call) => table.dropColumn(call.nameAt(1))),
      renameColumn: onTable((table, call) => table.renameColumn(call.nameAt(1), call.nameAt(2))),
      addIndex: onTable((table, call) => {
        const [columns, options] = fieldsAndOptions(call);
        table.createIndex({
          name: options.text('name', 'indexName') ?? indexName(table, columns),
          keys: columns.map(keySql),
          unique: options.flag('unique') || options.text('type', 'indicesType')?.toLowerCase() === 'unique',
          where: options.has('where') ? UNKNOWN_VALUE : undefined,
          method: options.text('using'),
          isConcurrent: options.flag('concurrently'),
        });
      }),
      removeIndex: onTable((table, { args: [, index] }) =>
        table.dropIndex(Array.isArray(index) ? indexName(table, namesIn(index)) : nameIn(index), true),
      ),
      addConstraint: onTable(addConstraint),
      removeConstraint: onTable((table, call) => table.dropConstraint(call.nameAt(1))),
      tableExists: onTable((table) => table.exists),
      createSchema: inItsTransaction((call) =>
        migration.generate(`CREATE SCHEMA IF NOT EXISTS ${quoteName(call.nameAt(0))}`, call.span),
      ),
      'quoteIdentifier quoteTable': (call) => call.text(tableSql(tableNamed(call.nameAt(0)))),
      'bulkInsert bulkUpdate bulkDelete insert update upsert delete select rawSelect increment decrement': ignored,
      describeTable: (call) => describeTable(migration.table(tableNamed(call.nameAt(0)), call.span), call),
      showAllTables: (call) => tableNames(migration.database, call.with([])),
      'showIndex showConstraint getForeignKeyReferencesForTable': ignored,
      'createFunction dropFunction renameFunction createTrigger dropTrigger renameTrigger dropEnum': ignored,
    },
    // Umzug passes it as `{ context }`.
    {
      reaches: 'database',
      other: (name) =>
        name === 'context' ? queryInterface : /^query[GI]/.test(name) ? inert() : migration.unknownCall,
    },
  );

  return {
    known: ({ name, path }) => (/sequelize/i.test(path) ? rowOf(expressions, name) : undefined),
    run(module) {
      output.transaction(false);
      migration.start(exportedUp(module), queryInterface, new Foreign('Sequelize'));
    },
  };
}
