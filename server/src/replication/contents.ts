import type { Catalog } from '../catalog/model/catalog';
import type { Deployment } from '../catalog/model/deployment';
import type { Table } from '../catalog/model/objects';

/** The names that a node has or had, by which a config is matched with it. They stay true when the replay goes on. */
export interface NodeContents {
  readonly node: string;
  readonly publications: ReadonlySet<string>;
  readonly onlySubscribes: boolean;
  /** In lower case: `schema.`, `schema.table`, `table`, and `*.table` for one that was created without a schema. */
  readonly names: ReadonlySet<string>;
}

/** Whether the CREATE TABLE leaves the schema to the search path, which may be set outside the files. */
export function isPlacedByPath({ created, wasMoved }: Table): boolean {
  const command = created?.execution.statement.command;
  return command?.kind === 'create-table' && command.table.schema === undefined && !wasMoved;
}

export function contentsOf({ catalogs, references }: Deployment): NodeContents[] {
  const ofNode = ({ node, events, publications, subscriptions, schemas }: Catalog): NodeContents => {
    const names = new Set(schemas.values().map(({ name }) => `${name.toLowerCase()}.`));
    const add = (schema: string, table: string): void => {
      for (const name of [table, `${schema}.${table}`]) names.add(name.toLowerCase());
    };
    const used = references.flatMap((each) => (each.kind === 'table' && each.execution.node === node ? each : []));
    for (const { object, name } of used) {
      add(object.schema.name, name.name);
      if (isPlacedByPath(object)) add('*', name.name);
    }
    for (const schema of schemas.values()) for (const { name } of schema.tables.values()) add(schema.name, name);
    for (const event of events) if (event.kind === 'table-renamed') add(event.schema, event.name);
    const gone = events.flatMap((event) => (event.kind === 'publication-gone' ? event.name : []));
    return {
      node,
      publications: new Set([...publications.values().map(({ name }) => name), ...gone]),
      onlySubscribes: publications.isUnused && !subscriptions.isUnused,
      names,
    };
  };
  return [...catalogs.values()]
    .map(ofNode)
    .filter(({ names, publications }) => publications.size > 0 || [...names].some((name) => !name.endsWith('.')));
}
