import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The life of one feature, a migration a line, in about the mix of statements that public histories have. */
const LIFE: ((feature: number) => string)[] = [
  (n) => `-- Orders and their lines.
CREATE TYPE order_state_${n} AS ENUM ('draft', 'placed', 'shipped');

CREATE TABLE orders_${n} (
    id bigserial PRIMARY KEY,
    tenant_id integer NOT NULL,
    reference varchar(40) NOT NULL UNIQUE,
    state order_state_${n} NOT NULL DEFAULT 'draft',
    note text,
    total numeric(12, 2) NOT NULL DEFAULT 0 CHECK (total >= 0),
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz
);

CREATE TABLE lines_${n} (
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    order_id bigint NOT NULL,
    product text NOT NULL,
    quantity integer NOT NULL DEFAULT 1,
    price numeric(12, 2) NOT NULL,
    CONSTRAINT lines_${n}_pkey PRIMARY KEY (id)
);

ALTER TABLE lines_${n} ADD CONSTRAINT lines_${n}_order_fkey FOREIGN KEY (order_id)
    REFERENCES orders_${n} (id) ON UPDATE CASCADE ON DELETE CASCADE;
CREATE INDEX idx_lines_${n}_order ON lines_${n} (order_id);
CREATE INDEX idx_orders_${n}_recent ON orders_${n} (tenant_id, created_at DESC);
COMMENT ON TABLE orders_${n} IS 'One row for each order; see the billing service.';
GRANT SELECT, INSERT, UPDATE ON orders_${n}, lines_${n} TO app_user;`,
  (n) => `-- The total follows the lines.
CREATE OR REPLACE FUNCTION total_order_${n}() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'INSERT' THEN
        UPDATE orders_${n} SET total = total + NEW.quantity * NEW.price, updated_at = now() WHERE id = NEW.order_id;
    ELSIF TG_OP = 'DELETE' THEN
        UPDATE orders_${n} SET total = total - OLD.quantity * OLD.price, updated_at = now() WHERE id = OLD.order_id;
    END IF;
    RETURN NULL;
END
$$;

CREATE TRIGGER total_order AFTER INSERT OR DELETE ON lines_${n} FOR EACH ROW EXECUTE FUNCTION total_order_${n}();`,
  (n) => `CREATE VIEW order_view_${n} AS
SELECT o.id, o.tenant_id, o.reference, o.state, coalesce(l.products, 0) AS products,
    CASE WHEN o.updated_at < now() - interval '1 month' THEN o.created_at ELSE o.updated_at END AS active_at
FROM orders_${n} o
    LEFT JOIN (SELECT order_id, count(DISTINCT product) AS products FROM lines_${n} GROUP BY order_id) l
        ON l.order_id = o.id;`,
  (n) => `ALTER TABLE orders_${n} ADD COLUMN currency char(3), ADD COLUMN details jsonb NOT NULL DEFAULT '{}';
UPDATE orders_${n} SET currency = 'EUR' WHERE currency IS NULL;
ALTER TABLE orders_${n} ALTER COLUMN currency SET NOT NULL;
ALTER TABLE orders_${n} ALTER COLUMN currency SET DEFAULT 'EUR';
ALTER TYPE order_state_${n} ADD VALUE 'returned';`,
  (n) => `DO $$
BEGIN
    IF NOT EXISTS (
        SELECT 1 FROM information_schema.columns WHERE table_name = 'lines_${n}' AND column_name = 'discount'
    ) THEN
        ALTER TABLE lines_${n} ADD COLUMN discount numeric(4, 2);
    END IF;
END
$$;`,
  (n) => `CREATE TABLE order_tags_${n} (
    id serial PRIMARY KEY,
    order_id bigint NOT NULL REFERENCES orders_${n} ON DELETE CASCADE,
    tag text NOT NULL
);
CREATE UNIQUE INDEX order_tags_${n}_once ON order_tags_${n} (order_id, lower(tag));
INSERT INTO order_tags_${n} (order_id, tag) SELECT id, 'large' FROM orders_${n} WHERE total > 1000;`,
  (n) => `ALTER INDEX idx_lines_${n}_order RENAME TO lines_${n}_order_id_idx;
ALTER TABLE lines_${n} RENAME COLUMN product TO product_code;
DROP INDEX idx_orders_${n}_recent;
CREATE INDEX orders_${n}_open_idx ON orders_${n} (tenant_id, created_at DESC) WHERE state = 'placed';`,
  (n) => `-- The view holds on to the column's type.
DROP VIEW order_view_${n};
ALTER TABLE orders_${n} ALTER COLUMN reference TYPE text;
CREATE VIEW order_view_${n} AS
SELECT o.id, o.tenant_id, o.reference, o.state, o.currency,
    (SELECT array_agg(t.tag ORDER BY t.tag) FROM order_tags_${n} t WHERE t.order_id = o.id) AS tags,
    row_number() OVER (PARTITION BY o.tenant_id ORDER BY o.created_at) AS place
FROM orders_${n} o
WHERE o.state <> 'draft';`,
  (n) => `DROP TRIGGER total_order ON lines_${n};
DROP FUNCTION total_order_${n};
ALTER TABLE orders_${n} DROP COLUMN note;
ALTER TABLE lines_${n} ADD CONSTRAINT lines_${n}_quantity_check CHECK (quantity > 0) NOT VALID;
ALTER TABLE lines_${n} VALIDATE CONSTRAINT lines_${n}_quantity_check;`,
  // One feature in ten is published, with the hazard, so that there are findings to report.
  (n) =>
    n % 10 === 0
      ? `CREATE PUBLICATION feed_${n} FOR TABLE orders_${n} WHERE (abs(hashint8(id)) % 4 = 0), lines_${n};`
      : `ALTER TABLE orders_${n} ADD COLUMN archived boolean NOT NULL DEFAULT false;`,
];

/** The migration of this number, from 0. */
export function migration(number: number): string {
  return `${LIFE[number % LIFE.length]!(Math.floor(number / LIFE.length))}\n`;
}

/** A name that sorts by number. */
export function fileName(number: number, ending = '.sql'): string {
  return `${String(number + 1).padStart(5, '0')}_change${ending}`;
}

/** The files, by name, of the migration of a number. */
export type Shape = (number: number) => Record<string, string>;

const ORDINARY: Shape = (number) => ({ [fileName(number)]: migration(number) });

/** Each of its tables gets a finding. */
export const KEYLESS_TABLES: Shape = (number) => ({
  [fileName(number)]:
    `CREATE TABLE log_${number} (at timestamptz, message text);\n` +
    (number === 0 ? 'CREATE PUBLICATION everything FOR ALL TABLES;\n' : ''),
});

/** Gives the files' paths, in order. */
export function writeHistory(folder: string, migrations: number, shape = ORDINARY): string[] {
  const files = Array.from({ length: migrations }, (_, number) => Object.entries(shape(number))).flat();
  return files.map(([name, text]) => {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    return path;
  });
}
