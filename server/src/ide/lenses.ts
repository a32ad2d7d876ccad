import type { Table } from '../catalog/model';
import type { Catalog } from '../catalog/catalog';
import type { Topology } from '../replication/topology';
import type { Review } from '../review/workspace';
import { listOf } from '../rules/wording';
import { quoteName } from '../sql/quote';
import { destinations, linksOf, publishedBy, streamsFrom } from './flows';
import { distinctSpans } from './navigation';
import { topologiesAround } from './neighbours';
import type { Lens } from './results';

/** Above each CREATE TABLE of a published table: where its rows go in the end. */
export function codeLenses(review: Review, path: string): Lens[] {
  const topologies = topologiesAround(review, path, ({ traits }) => traits.mayConcernReplication);
  return topologies.flatMap((topology) =>
    topology.catalogs.flatMap((catalog) =>
      catalog
        .tables()
        .filter(({ created }) => created?.span.file.path === path)
        .flatMap((table) => lensOf(table, catalog, topology) ?? []),
    ),
  );
}

function lensOf(table: Table, catalog: Catalog, topology: Topology): Lens | undefined {
  const coverages = publishedBy(table, catalog);
  if (!table.created || coverages.length === 0) return undefined;
  const links = linksOf(streamsFrom(table, topology));
  const publications = listOf(coverages.map(({ publication }) => quoteName(publication.name)));
  const readers = links.length > 0 ? ` → ${destinations(links, (name) => name)}` : '';
  return {
    span: table.created.span,
    title: `Published by ${publications}${readers}`,
    targets: distinctSpans([
      ...coverages.map(({ publication, listing }) => (listing?.site ?? publication.named).span),
      ...links.map(({ subscription }) => subscription.named.span),
    ]),
  };
}
