import { isAbsolute } from 'node:path';
import type { Span } from '../base/source';
import type { Catalog } from '../catalog/model/catalog';
import { publishedTablesOf } from '../catalog/model/membership';
import type { Table } from '../catalog/model/objects';
import { publishedBy } from '../replication/flows';
import type { Review } from '../review/workspace';
import type { LocateQuery } from './results';

/** The line in a file behind what a server shows: a CREATE TABLE, a REPLICA IDENTITY FULL or a row filter. */
export function locate(review: Review, query: LocateQuery): Span | undefined {
  const found = review.topologies
    .flatMap(({ catalogs }) => catalogs)
    .flatMap((catalog) => {
      const table = catalog.table(query.schema, query.table);
      const span = table && spanFor(query, table, catalog);
      if (!span || !isAbsolute(span.file.path)) return [];
      return { span, isPublished: publishedBy(table, catalog).length > 0 };
    });
  return (found.find(({ isPublished }) => isPublished) ?? found[0])?.span;
}

function spanFor({ kind, publication: name }: LocateQuery, table: Table, catalog: Catalog): Span | undefined {
  if (kind === 'table') return table.created?.span;
  if (kind === 'identity') return table.identity.form === 'full' ? table.identity.site?.span : undefined;
  const filtered = publishedTablesOf(table, catalog).find(
    ({ publication, filter }) => filter !== undefined && publication.name === (name ?? publication.name),
  );
  return filtered?.publicationTable?.item.filter?.span;
}
