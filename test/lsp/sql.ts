export const KEYED = 'CREATE TABLE orders (id bigint PRIMARY KEY, total numeric);\n';
export const KEYLESS = 'CREATE TABLE orders (id bigint NOT NULL, total numeric);\n';
export const ADD_KEY = 'ALTER TABLE orders ADD PRIMARY KEY (id);\n';
export const PUBLISH = 'CREATE PUBLICATION feed FOR TABLE orders;\n';
export const ABS = 'CREATE PUBLICATION sample FOR TABLE orders WHERE (abs(hashint8(id)) % 4 = 0);\n';
export const SPLIT = [0, 1]
  .map((n) => `CREATE PUBLICATION orders_${n} FOR TABLE orders WHERE (abs(hashint8(id)) % 2 = ${n});\n`)
  .join('');

export const [FIRST, SECOND, THIRD] = ['db/001_tables.sql', 'db/002_publish.sql', 'db/003_key.sql'];

/** A history whose second file has `identity-missing` because of its first. */
export const BLOCKED = { [FIRST]: KEYLESS, [SECOND]: PUBLISH };

/** A publisher whose newest migration adds a column, beside its subscriber's folder. */
export const NEW_MIGRATION = 'shop/db/003_tier.sql';
export const DEPLOYING = {
  'shop/replint.json': '{ "nodes": { "publisher": { "files": ["db"] }, "reports": { "files": ["reports"] } } }',
  'shop/db/001_tables.sql': `${KEYED}CREATE TABLE drafts (id int);\n${PUBLISH}`,
  'shop/db/002_rows.sql': 'UPDATE orders SET id = id;\n',
  [NEW_MIGRATION]: "ALTER TABLE orders ADD COLUMN tier text NOT NULL DEFAULT 'basic';\n",
  'shop/reports/001_tables.sql': `${KEYED}CREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION feed;\n`,
};

/** A connector that publishes `orders` itself, and has no error or warning. */
export const CONNECTOR = 'cdc/shop.yaml';
export const CONNECTOR_YAML = `connector.class: io.debezium.connector.postgresql.PostgresConnector
name: shop
plugin.name: pgoutput
publication.autocreate.mode: filtered
table.include.list: public.orders
`;
