// What a connector's lists mean for its publisher's tables.
import type { Catalog } from '../catalog/model/catalog';
import { asPublishedBy, leavesOf, type PublishedTable } from '../catalog/model/membership';
import type { Publication, Table } from '../catalog/model/objects';
import { connectorCandidates } from '../catalog/replay/declared-sql';
import type { Consumer } from '../project/consumers/config-file';
import type { Connector } from '../project/consumers/connector';
import { foldCase } from '../project/consumers/java-pattern';
import type { NamePattern } from '../project/consumers/name-list';
import { isPlacedByPath } from './contents';
import type { ConnectorLink, Topology } from './topology';

/** A table's name as Debezium's lists see it. */
export function listedName({ schema, name }: Table): string {
  return `${schema.name}.${name}`;
}

export function captures(connector: Connector, { schema, name }: Table): boolean | undefined {
  return connector.captures(schema.name, name);
}

export function capturedTables({ connector, publisher }: ConnectorLink): Table[] {
  return publisher ? connectorCandidates(publisher).filter((table) => captures(connector, table)) : [];
}

/** The published tables whose changes the connector keeps. */
export function receivedTables(
  topology: Topology,
  { connector, publisher, publication }: ConnectorLink,
): PublishedTable[] {
  const published = publisher && publication ? topology.publishedTables(publication, publisher) : [];
  return published.filter(({ sentAs }) => captures(connector, sentAs));
}

export function tablesMatching(pattern: NamePattern, catalog: Catalog): Table[] {
  return connectorCandidates(catalog).filter((table) => pattern.matches(listedName(table)));
}

/** The name without its schema, in lower case. */
export function bareName(literal: string): string {
  return foldCase(literal.slice(literal.lastIndexOf('.') + 1));
}

/** Whether a table of this name may lie in the entry's schema after all, through a search path that is set elsewhere. */
export function mayBeOnPath(literal: string, catalog: Catalog): boolean {
  const isNamesake = (table: Table): boolean => foldCase(table.name) === bareName(literal) && isPlacedByPath(table);
  return /^[^.]+\.[^.]+$/.test(literal) && connectorCandidates(catalog).some(isNamesake);
}

/** Whether the publication sends any of the table's rows. */
export function publishes(publication: Publication, table: Table): boolean {
  return [table, ...leavesOf(table)].some((each) => asPublishedBy(publication, each));
}

/** The consumer that creates the publication or sets its tables, which undoes or precedes what a migration does to it. */
export function managerOf({ deployment }: Topology, { name, created }: Publication): Consumer | undefined {
  const setsTables = ({ consumer }: { consumer: Consumer }): boolean =>
    consumer.publication === name &&
    (consumer.kind === 'publication' || (consumer.kind === 'connector' && consumer.mode === 'filtered'));
  return (created && deployment.senderOf(created.execution)) ?? deployment.declared.find(setsTables)?.consumer;
}

/** Whether the files show every table, as against starting from a database that was made elsewhere. */
export function showsAllTables({ deployment: { plan, executions } }: Topology, catalog: Catalog): boolean {
  const own = new Set(plan.histories.flatMap(({ scripts }) => scripts));
  const isFragment = plan.siblingScripts.some((script) => script.traits.createsTable && !own.has(script));
  const isMadeElsewhere = ({ kind, created, foreignKeys }: Table): boolean =>
    kind === 'table' && (!created || foreignKeys.some(({ references }) => !references));
  const hasUnparsed = executions.some(
    ({ node, statement: { command } }) =>
      node === catalog.node && command.kind === 'unreadable' && command.sketch.verb === 'create',
  );
  return !isFragment && !hasUnparsed && !catalog.tables().some(isMadeElsewhere);
}
