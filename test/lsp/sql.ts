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
