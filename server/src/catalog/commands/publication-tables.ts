import type { PublicationTable, Site } from '../model/objects';
import type { Scope } from './scope';

export function list(scope: Scope, publicationTable: PublicationTable): void {
  scope.journal.put(publicationTable.publication.publicationTables, publicationTable.table, publicationTable);
  scope.journal.put(publicationTable.table.publicationTables, publicationTable.publication, publicationTable);
}

/** `loss` is given where the table leaves as a side effect. */
export function unlist(
  scope: Scope,
  publicationTable: PublicationTable,
  loss?: { cause: 'table-dropped' | 'column-dropped'; site: Site },
): void {
  const { publication, table } = publicationTable;
  scope.journal.put(publication.publicationTables, table, undefined);
  scope.journal.put(table.publicationTables, publication, undefined);
  if (loss) scope.journal.push(scope.catalog.used, publication);
  if (loss)
    scope.catalog.record({
      kind: 'publication-table-lost',
      publicationTable,
      schema: table.schema.name,
      name: table.name,
      ...loss,
    });
}
