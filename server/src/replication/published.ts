import type { Catalog } from '../catalog/catalog';
import type { Coverage } from '../catalog/membership';
import type { Table } from '../catalog/model';
import type { Topology } from './topology';

/** A table that holds rows, with every publication that has it. */
interface PublishedTable {
  readonly catalog: Catalog;
  readonly table: Table;
  readonly coverages: readonly Coverage[];
}

/** Use through `topology.derive`. */
export function publishedTables(topology: Topology): ReadonlyMap<Table, PublishedTable> {
  const published = new Map<Table, PublishedTable & { coverages: Coverage[] }>();
  for (const catalog of topology.catalogs) {
    for (const publication of catalog.publications.values()) {
      for (const coverage of topology.coverages(publication, catalog)) {
        const { table } = coverage;
        const entry = published.get(table);
        if (entry) entry.coverages.push(coverage);
        else published.set(table, { catalog, table, coverages: [coverage] });
      }
    }
  }
  return published;
}

/** Whether UPDATE or DELETE is published: the two actions that need an identity. */
export function sendsOldRows({ publication }: Coverage): boolean {
  const actions = publication.publish.value;
  return actions.has('update') || actions.has('delete');
}
