import type { Listing, Site } from '../model';
import type { Scope } from '../scope';

export function list(scope: Scope, listing: Listing): void {
  scope.journal.put(listing.publication.listings, listing.table, listing);
  scope.journal.put(listing.table.listings, listing.publication, listing);
}

/** `loss` is given where the table leaves as a side effect. */
export function unlist(
  scope: Scope,
  listing: Listing,
  loss?: { cause: 'table-dropped' | 'column-dropped'; site: Site },
): void {
  const { publication, table } = listing;
  scope.journal.put(publication.listings, table, undefined);
  scope.journal.put(table.listings, publication, undefined);
  if (loss)
    scope.catalog.record({ kind: 'listing-lost', listing, schema: table.schema.name, name: table.name, ...loss });
}
