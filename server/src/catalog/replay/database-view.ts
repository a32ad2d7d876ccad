import type { DatabaseView, TableFacts, TableName } from '../../project/database-view';
import type { ReplaySession } from '../commands/session';
import type { Table } from '../model/objects';

/** Answers a migration in code from the catalog, as the server would answer its framework. */
export function viewOf(session: () => ReplaySession, memory: Pick<DatabaseView, 'recall' | 'remember'>): DatabaseView {
  return {
    recall: memory.recall,
    remember: memory.remember,
    table: (name) => lookUp(name, session()),
    tableNames: () => namesIn(session()),
  };
}

function namesIn({ catalog, lookupPath }: ReplaySession): string[] {
  return lookupPath.flatMap(
    (schema) =>
      catalog.schemas
        .get(schema)
        ?.tables.values()
        .map(({ name }) => name) ?? [],
  );
}

function lookUp({ schema, name }: TableName, { catalog, lookupPath }: ReplaySession): TableFacts | null | undefined {
  const table = (schema === undefined ? lookupPath : [schema])
    .map((each) => catalog.schemas.get(each)?.tables.get(name))
    .find(Boolean);
  return !table ? null : table.created ? factsOf(table) : undefined;
}

function factsOf({ columns, columnsKnown, indexes, indexesKnown, foreignKeys }: Table): TableFacts {
  return {
    columns,
    columnsKnown,
    indexesKnown,
    indexes: indexes.map(({ name, keys, unique, constraint, predicate }) => ({
      isPartial: predicate !== undefined,
      name,
      unique,
      constraint,
      columns: keys.map(({ column }) => column?.name ?? ''),
    })),
    foreignKeys: foreignKeys.map((key) => ({
      name: key.name,
      columns: key.columns.map(({ name }) => name),
      references: key.references?.name ?? key.referencedName.name,
    })),
  };
}
