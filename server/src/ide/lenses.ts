import { listOf } from '../base/wording';
import type { Catalog } from '../catalog/model/catalog';
import type { Table } from '../catalog/model/objects';
import { entryOf } from '../catalog/replay/declared-sql';
import { quoteName } from '../postgres/quote';
import { flowsFrom, linksOf, publishedBy } from '../replication/flows';
import type { Topology } from '../replication/topology';
import { topologiesAround } from '../review/sibling-topologies';
import type { Review } from '../review/workspace';
import { distinctSpans } from './navigation';
import { connectorsKeeping } from './readers';
import type { Lens } from './results';
import { destinations } from './wording';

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
  const publishedTables = publishedBy(table, catalog);
  if (!table.created || publishedTables.length === 0) return undefined;
  const links = linksOf(flowsFrom(table, topology));
  const publications = listOf(publishedTables.map(({ publication }) => quoteName(publication.name)));
  const connectors = connectorsKeeping(publishedTables, topology);
  const readers = destinations(links, connectors, (name) => name);
  return {
    span: table.created.span,
    title: `Published by ${publications}${readers && ` → ${readers}`}`,
    targets: distinctSpans([
      ...publishedTables.map(({ publication, publicationTable }) => (publicationTable?.site ?? publication.named).span),
      ...links.map(({ subscription }) => subscription.named.span),
      ...connectors.map((connector) => entryOf(connector, table) ?? connector.span),
    ]),
  };
}
