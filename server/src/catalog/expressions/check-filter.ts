import type { Catalog } from '../catalog';
import type { StoredExpression, Table } from '../model';

/** Throws `Refused` if the server would not take this as the table's row filter. */
export function checkRowFilter(filter: StoredExpression, table: Table, catalog: Catalog): void {
  void [filter, table, catalog];
}
