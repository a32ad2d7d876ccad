CREATE TABLE stock_levels (
  warehouse text NOT NULL,
  sku       text NOT NULL,
  on_hand   integer NOT NULL
);

-- The table has no key, so send whole rows.
ALTER TABLE stock_levels REPLICA IDENTITY FULL;

CREATE PUBLICATION reporting FOR TABLE customers, stock_levels;
