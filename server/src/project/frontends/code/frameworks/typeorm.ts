import { quoteName } from '../../../../postgres/quote';
import {
  checkOf,
  type ColumnSpec,
  type ConstraintSpec,
  type IndexSpec,
  type TableDdl,
  tableNamed,
  TableSpec,
  tableSql,
} from '../ddl';
import { memberOf } from '../evaluate/members';
import {
  type Answer,
  type Call,
  Fields,
  fieldsIn,
  Foreign,
  Handle,
  listIn,
  nameIn,
  namesIn,
  type Native,
  Text,
  type Value,
} from '../evaluate/values';
import type { Framework, Migration } from '../migration';
import { classWith, digest, exportedUp, handleOf, ignored, inert, keySql, sized, sqlIn } from './common';

/** The options of `new Table({...})` and its like, or a plain object in their place. */
function optionsIn(value: Value): Fields {
  return fieldsIn(
    value instanceof Foreign && value.path.startsWith('typeorm.') && value.call ? value.call.args[0] : value,
  );
}

/** A string, or the name of an object. */
const nameOf = (value: Value): string =>
  nameIn(
    value instanceof Text
      ? value
      : value instanceof Handle
        ? memberOf(value, 'name', 'typescript')
        : optionsIn(value).get('name'),
  );

/** The default naming strategy's name for a key or an index. */
function hashedName(prefix: string, { name }: TableDdl, columns: readonly string[], where?: string): string {
  const key = [name.name, ...columns.toSorted(), ...(where ? [where] : [])].join('_');
  return `${prefix}_${digest('sha1', key)}`.slice(0, 30);
}

const keyOf = (table: TableDdl, columns: readonly string[], name?: string): ConstraintSpec => ({
  kind: 'primary',
  columns,
  name: name ?? hashedName('PK', table, columns),
});

function uniqueOf(table: TableDdl, options: Fields): ConstraintSpec {
  const columns = namesIn(options.get('columnNames'));
  return {
    kind: 'unique',
    columns,
    name: options.text('name') ?? hashedName('UQ', table, columns),
    isDeferrable: options.has('deferrable'),
  };
}

function foreignKeyOf(table: TableDdl, options: Fields): ConstraintSpec {
  const columns = namesIn(options.get('columnNames'));
  return {
    kind: 'foreign',
    columns,
    name: options.text('name') ?? hashedName('FK', table, columns),
    table: tableNamed(nameIn(options.get('referencedTableName')), options.text('referencedSchema')),
    references: namesIn(options.get('referencedColumnNames')),
    onDelete: options.text('onDelete'),
  };
}

function indexOf(table: TableDdl, options: Fields): IndexSpec {
  const [columns, where] = [namesIn(options.get('columnNames')), options.text('where')];
  return {
    name: options.text('name') ?? hashedName('IDX', table, columns, where),
    keys: columns.map(keySql),
    unique: options.flag('isUnique'),
    where,
  };
}

export function typeorm(migration: Migration): Framework {
  const { output } = migration;

  function columnOf(table: TableDdl, options: Fields, call: Call): ColumnSpec {
    const name = nameIn(options.get('name'));
    const strategy = options.flag('isGenerated') ? options.text('generationStrategy') : 'none';
    let type = sized(
      nameIn(options.get('type')),
      options.get('length') ?? options.get('precision'),
      options.get('scale'),
    );
    if (options.has('enum')) {
      const enumeration = {
        schema: table.name.schema,
        name: options.text('enumName') ?? `${table.name.name}_${name.toLowerCase()}_enum`,
      };
      migration.table(enumeration, call.span).createEnum(namesIn(options.get('enum')));
      type = tableSql(enumeration);
    }
    if (strategy !== 'none' && strategy !== 'identity')
      type = type.replace(/^(?:integer|int4?)$/, 'serial').replace(/^(?:bigint|int8)$/, 'bigserial');
    const filler = options.get('default') === null ? undefined : sqlIn(options.get('default'), call);
    return {
      name,
      type: options.flag('isArray') ? `${type}[]` : type,
      notNull: !options.flag('isNullable'),
      default: filler ?? (strategy === 'uuid' ? 'uuid_generate_v4()' : undefined),
      clause:
        strategy === 'identity'
          ? `GENERATED ${options.text('generatedIdentity') ?? 'BY DEFAULT'} AS IDENTITY`
          : undefined,
    };
  }

  /** Gives the columns of the primary key. */
  function addColumns(table: TableDdl, spec: TableSpec, columns: readonly Fields[], call: Call): string[] {
    return columns.flatMap((options) => {
      const column = columnOf(table, options, call);
      spec.columns.push(column);
      spec.isDoubtful ||= options.flag('isPrimary') === undefined;
      if (options.flag('isUnique'))
        spec.constraints.push({ kind: 'unique', columns: [column.name], name: hashedName('UQ', table, [column.name]) });
      return options.flag('isPrimary') ? column.name : [];
    });
  }

  function createTable(table: TableDdl, call: Call): void {
    const options = optionsIn(call.args[0]);
    const partsAt = (key: string): Fields[] => listIn(options.get(key)).map(optionsIn);
    const spec = new TableSpec();
    const key = addColumns(table, spec, partsAt('columns'), call);
    const keyName = partsAt('columns')
      .map((column) => column.text('primaryKeyConstraintName'))
      .find(Boolean);
    if (key.length > 0) spec.constraints.push(keyOf(table, key, keyName));
    spec.constraints.push(
      ...partsAt('uniques').map((each) => uniqueOf(table, each)),
      ...partsAt('foreignKeys').map((each) => foreignKeyOf(table, each)),
      ...partsAt('checks').map((each) => checkOf(nameIn(each.get('expression')), each.text('name'))),
    );
    spec.indexes.push(...partsAt('indices').map((each) => indexOf(table, each)));
    table.create(spec, { ifNotExists: call.args[1] === true });
  }

  function replaceKey(table: TableDdl, columns: readonly string[]): void {
    table.dropPrimaryKey();
    if (columns.length > 0) table.addConstraint(keyOf(table, columns));
  }

  /** TypeORM gives the keys and indexes that have default names new ones. */
  function renameDefaults(table: TableDdl, formerName: (prefix: string, columns: readonly string[]) => string): void {
    for (const { name, columns, constraint } of table.facts?.indexes ?? []) {
      const prefix = constraint === 'primary' ? 'PK' : constraint ? 'UQ' : 'IDX';
      if (name === formerName(prefix, columns)) table.renameIndex(name, hashedName(prefix, table, columns));
    }
  }

  function renameColumn(table: TableDdl, from: string, to: string): void {
    table.renameColumn(from, to);
    renameDefaults(table, (prefix, columns) =>
      hashedName(
        prefix,
        table,
        columns.map((name) => (name === to ? from : name)),
      ),
    );
  }

  function changeColumn(table: TableDdl, former: Value, given: Value, call: Call): void {
    const options = optionsIn(given);
    const isPrimary = options.flag('isPrimary');
    if (isPrimary === undefined) return table.unfollowed('Replint cannot work out the new column');
    const column = columnOf(table, options, call);
    renameColumn(table, nameOf(former), column.name);
    table.changeColumn(column);
    const key = table.primaryKey?.columns ?? [];
    if (isPrimary !== key.includes(column.name))
      replaceKey(table, isPrimary ? [...key, column.name] : key.filter((name) => name !== column.name));
  }

  const onTable =
    (change: (table: TableDdl, call: Call) => Answer): Native =>
    (call) =>
      change(
        migration.table(tableNamed(nameOf(call.args[0]), optionsIn(call.args[0]).text('schema')), call.span),
        call,
      ) ?? undefined;
  /** For a call that takes one part and its plural that takes a list. */
  const onEach = (change: (table: TableDdl, part: Value, call: Call) => void): Native =>
    onTable((table, call) => listIn(call.args[1]).forEach((part) => change(table, part, call)));

  const query: Native = (call) => migration.send(call.args[0], call.span);
  const source = inert({ query, options: inert({ type: Text.of('postgres', migration.file.lineSpan(0)) }) });
  const runner = handleOf(
    {
      query,
      'manager connection dataSource': source,
      createTable: onTable(createTable),
      dropTable: onTable((table, call) => table.drop(call.args[1] === true)),
      renameTable: onTable((former, call) =>
        renameDefaults(former.rename(tableNamed(call.nameAt(1)).name), (prefix, columns) =>
          hashedName(prefix, former, columns),
        ),
      ),
      'addColumn addColumns': onEach((table, part, call) => {
        const spec = new TableSpec();
        const key = addColumns(table, spec, [optionsIn(part)], call);
        table.add(spec);
        if (key.length > 0) replaceKey(table, [...(table.primaryKey?.columns ?? []), ...key]);
      }),
      'dropColumn dropColumns': onEach((table, part) => {
        const [name, key] = [nameOf(part), table.primaryKey?.columns ?? []];
        if (key.includes(name))
          replaceKey(
            table,
            key.filter((each) => each !== name),
          );
        table.dropColumn(name);
      }),
      renameColumn: onTable((table, call) => renameColumn(table, nameOf(call.args[1]), nameOf(call.args[2]))),
      changeColumn: onTable((table, call) => changeColumn(table, call.args[1], call.args[2], call)),
      changeColumns: onEach((table, part, call) =>
        changeColumn(table, fieldsIn(part).get('oldColumn'), fieldsIn(part).get('newColumn'), call),
      ),
      createPrimaryKey: onTable((table, call) =>
        table.addConstraint(keyOf(table, namesIn(call.args[1]), call.args.length > 2 ? call.nameAt(2) : undefined)),
      ),
      updatePrimaryKeys: onTable((table, call) => replaceKey(table, listIn(call.args[1]).map(nameOf))),
      dropPrimaryKey: onTable((table) => table.dropPrimaryKey()),
      'createIndex createIndices': onEach((table, part) => table.createIndex(indexOf(table, optionsIn(part)))),
      'dropIndex dropIndices': onEach((table, part) =>
        table.dropIndex(part instanceof Text ? part.text : (indexOf(table, optionsIn(part)).name ?? '')),
      ),
      'createUniqueConstraint createUniqueConstraints': onEach((table, part) =>
        table.addConstraint(uniqueOf(table, optionsIn(part))),
      ),
      'createForeignKey createForeignKeys': onEach((table, part) =>
        table.addConstraint(foreignKeyOf(table, optionsIn(part))),
      ),
      'createCheckConstraint createCheckConstraints': onEach((table, part) =>
        table.addConstraint(checkOf(nameIn(optionsIn(part).get('expression')), optionsIn(part).text('name'))),
      ),
      'dropUniqueConstraint dropUniqueConstraints dropForeignKey dropForeignKeys dropCheckConstraint dropCheckConstraints':
        onEach((table, part) => {
          if (nameOf(part) !== nameIn(undefined)) table.dropConstraint(nameOf(part), true);
        }),
      hasTable: onTable((table) => table.exists),
      hasColumn: onTable((table, call) => table.hasColumn(call.nameAt(1))),
      getTable: onTable((table, call) =>
        table.exists === false
          ? null
          : inert({ name: call.args[0], findColumnByName: (next) => inert({ name: next.args[0] }) }),
      ),
      createSchema: (call) => migration.generate(`CREATE SCHEMA IF NOT EXISTS ${quoteName(call.nameAt(0))}`, call.span),
      startTransaction: () => {
        output.transaction(true);
      },
      commitTransaction: () => {
        output.transaction(false);
      },
      'createView dropView clearTable changeTableComment rollbackTransaction': ignored,
    },
    {
      reaches: 'database',
      other: (name) =>
        /^(?:get|has)/.test(name) ? ignored : name.startsWith('is') ? undefined : migration.unknownCall,
    },
  );

  return {
    run(module) {
      output.transaction(classWith(module, 'up')?.get('transaction') !== false);
      migration.start(exportedUp(module), runner);
    },
  };
}
