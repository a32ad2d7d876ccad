import { sqlName } from '../../catalog/catalog';
import type { Listing } from '../../catalog/model';
import { quoteName } from '../../sql/quote';

/** What a finding on a filter is about, for reports that show no SQL. */
export function objectOf({ publication, table }: Listing): string {
  return `publication ${quoteName(publication.name)}, table ${sqlName(table)}`;
}
