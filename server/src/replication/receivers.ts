import { appendTo, groupBy } from '../base/collections';
import { type Catalog, findColumn } from '../catalog/model/catalog';
import { type PublishedTable, sentColumns } from '../catalog/model/membership';
import type { Column, Table } from '../catalog/model/objects';
import type { Link, TableFlow, Topology } from './topology';

/** A table on a PostgreSQL subscriber, and what it is sent. */
export interface Receiver extends Omit<TableFlow, 'link' | 'target'> {
  /** The subscription and its publisher; undefined where the files show no subscription. */
  readonly link: Link | undefined;
  /** The catalog that holds `target`. */
  readonly subscriber: Catalog;
  readonly target: Table;
  /** The subscriber's table is taken to be like the publisher's, so `target` is `table` itself. */
  readonly isAssumed: boolean;
}

/** The subscriber's end of a flow; undefined where its files do not show the table. */
export function receiverOf(flow: TableFlow): Receiver | undefined {
  const { link, publisher, table, target } = flow;
  if (target && target !== table) {
    return target.kind === 'table' ? { ...flow, subscriber: link.subscriber, target, isAssumed: false } : undefined;
  }
  return link.home === publisher ? { ...flow, subscriber: publisher, target: table, isAssumed: true } : undefined;
}

/** A subscriber with the publisher's own schema and version. `leaves` are the tables sent under the table's name. */
export function assumedReceiver(table: Table, publisher: Catalog, leaves: readonly PublishedTable[] = []): Receiver {
  const sources = leaves.length > 1 ? [...new Map(leaves.map((each) => [each.publication, each])).values()] : leaves;
  return { link: undefined, publisher, table, sources, leaves, subscriber: publisher, target: table, isAssumed: true };
}

/** The receivers of the subscriptions in the files. Use through `topology.derive`. */
export function subscribedReceivers({ flows }: Topology): readonly Receiver[] {
  return flows.flatMap((flow) => receiverOf(flow) ?? []);
}

/** Where no subscription reads a table, one subscriber is assumed, unless the consumer is not PostgreSQL. */
export function assumedReceivers(topology: Topology, isWanted: (sentAs: Table) => boolean): Receiver[] {
  const subscribed = new Set(topology.flows.flatMap(({ leaves }) => leaves.map(({ table }) => table)));
  return topology.catalogs.flatMap((catalog) => {
    const unread = new Map<Table, PublishedTable[]>();
    for (const publication of catalog.publications.values()) {
      for (const publishedTable of topology.publishedTables(publication, catalog)) {
        const { table, sentAs } = publishedTable;
        if (!isWanted(sentAs) || subscribed.has(table) || topology.hasExternalConsumer(publication.name)) continue;
        appendTo(unread, sentAs, publishedTable);
      }
    }
    return [...unread].map(([table, leaves]) => assumedReceiver(table, catalog, leaves));
  });
}

/** Both kinds, by the publisher's table whose name the changes carry. Use through `topology.derive`. */
export function receivers(topology: Topology): ReadonlyMap<Table, readonly Receiver[]> {
  return groupBy(
    [...topology.derive(subscribedReceivers), ...assumedReceivers(topology, () => true)],
    ({ table }) => table,
  );
}

type Sender = Pick<TableFlow, 'table' | 'sources'>;

/** The publisher's known columns that travel. */
export function columnsSent({ table, sources }: Sender): readonly Column[] {
  const [first] = sources;
  if (!first) return table.columns.filter((column) => !column.generated);
  return sources.length === 1 ? sentColumns(first) : [...new Set(sources.flatMap(sentColumns))];
}

/** Tests whether a column of this name travels; undefined where the publisher's files do not say. */
export function sentTest(sender: Sender): (name: string) => boolean | undefined {
  const { table, sources } = sender;
  const sent = new Set(columnsSent(sender).map((column) => column.name));
  const isComplete =
    table.columnsKnown || (sources.length > 0 && sources.every(({ publicationTable }) => publicationTable?.columns));
  return (name) => sent.has(name) || (isComplete || findColumn(table, name) ? false : undefined);
}
