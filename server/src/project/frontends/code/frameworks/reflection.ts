// What a framework answers when a migration asks about the database. Answers are undefined where unknown.
import type { DatabaseView, IndexFacts } from '../../../database-view';
import type { TableDdl } from '../ddl';
import { type Call, Fields, type Value } from '../evaluate/values';

type Question = (table: TableDdl, call: Call) => Value;

const RAILS_TYPES: Record<string, string> = { int2: 'smallint', int4: 'integer', int8: 'bigint', text: 'text' };

/** A record of which only these entries are known. */
function partly(entries: Record<string, Value>): Fields {
  const fields = Fields.of(Object.entries(entries));
  fields.isOpen = true;
  return fields;
}

const textsOf = (names: readonly string[], call: Call): Value[] =>
  names.map((name) => (name === '' ? undefined : call.text(name)));

function columnsOf({ facts }: TableDdl, call: Call): Fields[] | undefined {
  if (!facts?.columnsKnown) return undefined;
  return facts.columns.map(({ name, notNull, type }) => {
    const isNullable = notNull === undefined ? undefined : !notNull;
    const sqlType = type && !type.isArray ? RAILS_TYPES[type.name] : undefined;
    return partly({
      name: call.text(name),
      null: isNullable,
      nullable: isNullable,
      allowNull: isNullable,
      sql_type: sqlType === undefined ? undefined : call.text(sqlType),
    });
  });
}

function indexesWhere(test: (index: IndexFacts) => boolean): (table: TableDdl, call: Call) => Fields[] | undefined {
  return ({ facts }, call) =>
    facts?.indexesKnown
      ? facts.indexes.filter(test).map(({ name, columns, unique, isPartial }) =>
          partly({
            name: call.text(name),
            unique,
            columns: textsOf(columns, call),
            column_names: textsOf(columns, call),
            where: isPartial ? undefined : null,
          }),
        )
      : undefined;
}

const otherIndexes = indexesWhere(({ constraint }) => constraint !== 'primary');

function keyColumnsOf({ facts, primaryKey }: TableDdl, call: Call): Value[] | undefined {
  return facts?.indexesKnown ? textsOf(primaryKey?.columns ?? [], call) : undefined;
}

const hasIndex: Question = ({ facts }, call) =>
  facts?.indexes.some(({ name }) => name === call.nameAt(1, 'index_name')) || undefined;

export function tableNames(database: DatabaseView, call: Call): Value {
  const names = call.argument(0, 'schema') === null ? database.tableNames() : undefined;
  return names && textsOf(names, call);
}

export const RAILS_REFLECTION: Record<string, Question> = {
  columns: columnsOf,
  indexes: otherIndexes,
  primary_keys: keyColumnsOf,
  primary_key(table, call) {
    const columns = keyColumnsOf(table, call);
    return columns && columns.length < 2 ? (columns[0] ?? null) : columns;
  },
  'index_name_exists?': hasIndex,
};

export const SQLALCHEMY_REFLECTION: Record<string, Question> = {
  has_table: (table) => table.exists,
  has_index: hasIndex,
  get_columns: columnsOf,
  get_indexes: otherIndexes,
  get_unique_constraints: indexesWhere(({ constraint }) => constraint === 'unique'),
  get_pk_constraint(table, call) {
    const columns = keyColumnsOf(table, call);
    const name = table.primaryKey ? call.text(table.primaryKey.name) : null;
    return columns && partly({ name, constrained_columns: columns });
  },
};

/** Sequelize gives the columns by name. */
export const describeTable: Question = (table, call) => {
  const columns = columnsOf(table, call);
  return columns && Fields.of(columns.map((column) => [column.text('name') ?? '', column]));
};
