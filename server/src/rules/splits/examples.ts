const WITHOUT_TRUNCATE = " WITH (publish = 'insert, update, delete')";

/** A split of one table for a rule's page, with a publication and a subscription for each filter. */
export function splitExample(columns: string, filters: readonly string[], options = WITHOUT_TRUNCATE): string {
  const table = `CREATE TABLE orders (${columns});`;
  return [
    '-- replint-node publisher',
    table,
    ...filters.map((filter, at) => `CREATE PUBLICATION orders_${at} FOR TABLE orders WHERE (${filter})${options};`),
    '-- replint-node subscriber',
    table,
    ...filters.map((_, at) => `CREATE SUBSCRIPTION orders_${at} CONNECTION 'host=publisher' PUBLICATION orders_${at};`),
  ].join('\n');
}

export const HALVES = ['(hashint8(id) & 1) = 0', '(hashint8(id) & 1) = 1'];
