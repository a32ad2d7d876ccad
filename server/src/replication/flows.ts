import { appendTo, groupBy } from '../base/collections';
import type { Catalog } from '../catalog/model/catalog';
import { leavesOf, lineageOf, type PublishedTable, publishedTablesOf } from '../catalog/model/membership';
import type { Table } from '../catalog/model/objects';
import type { Link, TableFlow, Topology } from './topology';

/** One entry for each publication that sends the table's rows, or those of its partitions. */
export function publishedBy(table: Table, catalog: Catalog): PublishedTable[] {
  const publishedTables = [...new Set([table, ...leavesOf(table)])].flatMap((each) => publishedTablesOf(each, catalog));
  return [...groupBy(publishedTables, ({ publication }) => publication).values()].map(([first]) => first);
}

/** The streams that carry the table's rows, under its own name or another. */
export function flowsFrom(table: Table, topology: Topology): readonly TableFlow[] {
  return topology.derive(flowsByTable).get(table) ?? [];
}

function flowsByTable({ flows }: Topology): Map<Table, TableFlow[]> {
  const byTable = new Map<Table, TableFlow[]>();
  for (const flow of flows) {
    for (const table of new Set(flow.leaves.flatMap((leaf) => lineageOf(leaf.table)))) appendTo(byTable, table, flow);
  }
  return byTable;
}

export function linksOf(flows: readonly TableFlow[]): Link[] {
  return [...new Set(flows.map(({ link }) => link))];
}
