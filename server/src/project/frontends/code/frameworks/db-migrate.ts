import { type ColumnSpec, type TableDdl, tableNamed, TableSpec } from '../ddl';
import {
  type Call,
  Fields,
  fieldsIn,
  Foreign,
  nameIn,
  namesIn,
  type Native,
  rowOf,
  Text,
  type Value,
} from '../evaluate/values';
import type { Framework, Migration } from '../migration';
import { defaultIn, exportedUp, handleOf, ignored, keySql, sized, sqlValue } from './common';

const TYPES: Record<string, string> = {
  string: 'varchar',
  int: 'integer',
  datetime: 'timestamp',
  date_time: 'timestamp',
  blob: 'bytea',
  binary: 'bytea',
  big_integer: 'bigint',
  small_integer: 'smallint',
};

function columnOf(name: string, options: Fields, call: Call): ColumnSpec {
  const given = options.get('type');
  // `type.STRING`, as the library's own table of types spells it.
  const written = given instanceof Foreign && /^[A-Z_]+$/.test(given.name) ? given.name.toLowerCase() : nameIn(given);
  const base = rowOf(TYPES, written) ?? written;
  const type = options.flag('autoIncrement')
    ? base === 'bigint'
      ? 'bigserial'
      : 'serial'
    : /char$/.test(base)
      ? sized(base, options.get('length'))
      : base;
  const zoned = options.flag('timezone') ? `${type} with time zone` : type;
  return {
    name,
    type: zoned,
    notNull: options.has('notNull') ? options.flag('notNull') : undefined,
    default: defaultIn(options, 'defaultValue', call),
  };
}

function specOf(table: TableDdl, columns: Fields, call: Call): TableSpec {
  const spec = new TableSpec();
  spec.isDoubtful = columns.isOpen;
  for (const [name, given] of columns.pairs()) {
    const options =
      given instanceof Text || (given instanceof Foreign && /^[A-Z_]+$/.test(given.name))
        ? Fields.of([['type', given]])
        : fieldsIn(given);
    spec.columns.push(columnOf(name, options, call));
    spec.key(name, options.flag('primaryKey'));
    if (options.flag('unique')) spec.constraints.push({ kind: 'unique', columns: [name] });
    const key = options.fields('foreignKey');
    const mapping = key.get('mapping');
    if (key.has('table')) {
      const references = [nameIn(mapping instanceof Fields ? mapping.get(name) : mapping)];
      const target = tableNamed(nameIn(key.get('table')), table.name.schema);
      spec.constraints.push({
        kind: 'foreign',
        name: key.text('name'),
        columns: [name],
        table: target,
        references,
        onDelete: key.fields('rules').text('onDelete'),
      });
    }
  }
  return spec;
}

export function dbMigrate(migration: Migration): Framework {
  /** Each call takes a callback last, or else gives a promise. */
  const thenCallback =
    (action: (call: Call) => void): Native =>
    (call) => {
      action(call);
      return call.run(call.callback, null, undefined) ?? undefined;
    };
  const onTable = (change: (table: TableDdl, call: Call) => void): Native =>
    thenCallback((call) => change(migration.table(tableNamed(call.nameAt(0)), call.span), call));
  const pairsAt = (call: Call, index: number): [string, Value][] => fieldsIn(call.args[index]).pairs();

  const db = handleOf(
    {
      'runSql all': thenCallback((call) => migration.send(call.args[0], call.span)),
      createTable: onTable((table, call) => {
        const given = fieldsIn(call.args[1]);
        const isWrapped = given.get('columns') instanceof Fields && !given.fields('columns').has('type');
        table.create(specOf(table, isWrapped ? given.fields('columns') : given, call), {
          ifNotExists: isWrapped && given.flag('ifNotExists'),
        });
      }),
      dropTable: onTable((table, call) => table.drop(call.options(1).flag('ifExists'))),
      renameTable: onTable((table, call) => table.rename(call.nameAt(1))),
      addColumn: onTable((table, call) => table.add(specOf(table, Fields.of([[call.nameAt(1), call.args[2]]]), call))),
      removeColumn: onTable((table, call) => table.dropColumn(call.nameAt(1))),
      renameColumn: onTable((table, call) => table.renameColumn(call.nameAt(1), call.nameAt(2))),
      changeColumn: onTable((table, call) => {
        const [name, options] = [call.nameAt(1), call.options(2)];
        const column = columnOf(name, options, call);
        table.changeColumn({
          name,
          type: options.has('type') ? column.type : undefined,
          notNull: column.notNull === true,
          default: column.default ?? null,
        });
        if (options.flag('unique'))
          table.addConstraint({ kind: 'unique', columns: [name], name: `${table.name.name}_${name}_key` });
      }),
      addIndex: onTable((table, call) =>
        table.createIndex({
          name: call.nameAt(1),
          keys: namesIn(call.args[2]).map(keySql),
          unique: call.args[3] === true,
        }),
      ),
      removeIndex: onTable((table, call) => table.dropIndex(call.nameAt(call.args[1] instanceof Text ? 1 : 0))),
      addForeignKey: onTable((table, call) =>
        table.addConstraint({
          kind: 'foreign',
          name: call.nameAt(2),
          table: tableNamed(call.nameAt(1)),
          columns: pairsAt(call, 3).map(([column]) => column),
          references: pairsAt(call, 3).map(([, column]) => nameIn(column)),
          onDelete: call.options(4).text('onDelete'),
        }),
      ),
      removeForeignKey: onTable((table, call) => table.dropConstraint(call.nameAt(1))),
      'insert update': thenCallback(ignored),
    },
    { reaches: 'database', other: () => migration.unknownCall },
  );

  return {
    // A default that is a String object is sent as SQL.
    known: ({ path }) => (path === 'String' ? (call) => sqlValue(call.args[0]) : undefined),
    run(module) {
      migration.output.transaction(true);
      migration.start(exportedUp(module), db, ignored);
    },
  };
}
