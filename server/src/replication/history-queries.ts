import { appendTo } from '../base/collections';
import { type Catalog, findColumn } from '../catalog/model/catalog';
import type { CatalogEvent } from '../catalog/model/events';
import type { Column, Execution, Site, Table } from '../catalog/model/objects';
import type { PublicationCommand, TableItem } from '../sql/command';
import { typeSql } from './column-types';
import { columnsSent, type Receiver } from './receivers';
import type { Topology } from './topology';

// Questions about how the final state came about. Each index is built only when a rule first needs it.

type EventOf<Kind> = CatalogEvent & { kind: Kind };

function eventsByTable({ catalogs }: Topology): Map<Table, CatalogEvent[]> {
  const events = new Map<Table, CatalogEvent[]>();
  for (const event of catalogs.flatMap((catalog) => catalog.events)) {
    if (event.kind === 'publication-table-lost') appendTo(events, event.publicationTable.table, event);
    else if ('table' in event) appendTo(events, event.table, event);
  }
  return events;
}

/** A catalog's events of some kinds, in the order in which they happened. */
export function eventsOf<Kind extends CatalogEvent['kind']>(
  topology: Topology,
  table: Table,
  kind: Kind,
): EventOf<Kind>[] {
  return (topology.derive(eventsByTable).get(table) ?? []).filter(
    (event): event is EventOf<Kind> => event.kind === kind,
  );
}

export function renamesOf(topology: Topology, table: Table, column: Column): EventOf<'column-renamed'>[] {
  return eventsOf(topology, table, 'column-renamed').filter((event) => event.column === column);
}

/** The statement that last dropped a column of this name, or renamed it away. */
export function lossOfColumn(topology: Topology, table: Table, name: string): Site | undefined {
  return (topology.derive(eventsByTable).get(table) ?? []).findLast(
    (event) =>
      (event.kind === 'column-dropped' && event.column.name === name) ||
      (event.kind === 'column-renamed' && event.from === name),
  )?.site;
}

/** The sent columns that the subscriber lacks because one side renamed them, each with the subscriber's column. */
export function renamedApart(topology: Topology, receiver: Receiver): Map<Column, Column> {
  const { table, target } = receiver;
  const sent = columnsSent(receiver);
  const namesOf = (owner: Table, column: Column): string[] => [
    column.name,
    ...renamesOf(topology, owner, column).map(({ from }) => from),
  ];
  const pairs = new Map<Column, Column>();
  for (const column of sent.filter(({ name }) => !findColumn(target, name))) {
    const names = namesOf(table, column);
    const own = target.columns.find(
      (each) => !sent.some(({ name }) => name === each.name) && namesOf(target, each).some((n) => names.includes(n)),
    );
    const match = own ?? lookAlikeOf(column, receiver);
    if (match) pairs.set(column, match);
  }
  return pairs;
}

/** A snapshot shows no renames. What one leaves is two tables that differ in the name at one position. */
function lookAlikeOf(column: Column, { publisher, subscriber, table, target }: Receiver): Column | undefined {
  if (!(publisher.isSnapshot || subscriber.isSnapshot) || table.columns.length !== target.columns.length)
    return undefined;
  const own = target.columns[table.columns.indexOf(column)];
  if (!own?.type || !column.type || findColumn(table, own.name)) return undefined;
  return own.notNull === column.notNull && typeSql(own.type) === typeSql(column.type) ? own : undefined;
}

/** An unqualified name is taken to mean a table in any schema, since the search path of that time is not kept. */
export function namesTable({ table }: TableItem, schema: string, name: string): boolean {
  return table.name === name && (table.schema ?? schema) === schema;
}

interface Mentions {
  readonly publications: Map<string, { execution: Execution; command: PublicationCommand }[]>;
  readonly subscriptions: Map<string, Execution[]>;
  /** The statements that created a relation, by its unqualified name. */
  readonly creations: Map<string, Site[]>;
  readonly removals: Map<string, Site[]>;
}

function mentionsByNode({ deployment }: Topology): Map<string, Mentions> {
  const nodes = new Map<string, Mentions>();
  for (const execution of deployment.executions) {
    const { command } = execution.statement;
    let mentions = nodes.get(execution.node);
    if (!mentions) nodes.set(execution.node, (mentions = noMentions()));
    if (command.kind === 'publication')
      appendTo(mentions.publications, command.publication.name, { execution, command });
    else if (command.kind === 'subscription') appendTo(mentions.subscriptions, command.subscription.name, execution);
    else if (command.kind === 'create-table') {
      appendTo(mentions.creations, command.table.name, { execution, span: command.table.span });
    } else if ('object' in command && command.object === 'relation') {
      const targets = command.kind === 'drop' ? command.targets : [command.target];
      for (const { name, span } of targets) appendTo(mentions.removals, name, { execution, span });
    }
  }
  return nodes;
}

function noMentions(): Mentions {
  return { publications: new Map(), subscriptions: new Map(), creations: new Map(), removals: new Map() };
}

/** A node's statements, in order, by the name that they used when they ran. */
export function mentionsOn(topology: Topology, { node }: Catalog): Mentions {
  return topology.derive(mentionsByNode).get(node) ?? noMentions();
}
