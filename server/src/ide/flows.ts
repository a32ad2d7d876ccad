import type { Catalog } from '../catalog/catalog';
import { type Coverage, coveragesOf, leavesOf, lineageOf } from '../catalog/membership';
import type { Table } from '../catalog/model';
import { appendTo, groupBy } from '../sql/groups';
import type { Link, Stream, Topology } from '../replication/topology';
import { listOf } from '../rules/wording';
import { quoteName } from '../sql/quote';

/** One coverage for each publication that sends the table's rows, or those of its partitions. */
export function publishedBy(table: Table, catalog: Catalog): Coverage[] {
  const coverages = [...new Set([table, ...leavesOf(table)])].flatMap((each) => coveragesOf(each, catalog));
  return [...groupBy(coverages, ({ publication }) => publication).values()].map(([first]) => first);
}

/** The streams that carry the table's rows, under its own name or another. */
export function streamsFrom(table: Table, topology: Topology): readonly Stream[] {
  return topology.derive(streamsByTable).get(table) ?? [];
}

function streamsByTable({ streams }: Topology): Map<Table, Stream[]> {
  const byTable = new Map<Table, Stream[]>();
  for (const stream of streams) {
    for (const table of new Set(stream.leaves.flatMap((leaf) => lineageOf(leaf.table))))
      appendTo(byTable, table, stream);
  }
  return byTable;
}

export function linksOf(streams: readonly Stream[]): Link[] {
  return [...new Set(streams.map(({ link }) => link))];
}

/** `a, b on reports`, for each node. `show` makes text of a name. */
export function destinations(links: readonly Link[], show: (name: string) => string): string {
  const byNode = groupBy(links, ({ home, publisher }) => (home === publisher ? undefined : home.node));
  const places = [...byNode].map(([node, group]) => {
    const names = listOf(group.map(({ subscription }) => show(quoteName(subscription.name))));
    return node === undefined ? names : `${names} on ${show(node)}`;
  });
  return places.join('; ');
}
