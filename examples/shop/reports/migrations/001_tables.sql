CREATE TABLE customers (
  id    bigint PRIMARY KEY,
  email text NOT NULL,
  name  text
);

CREATE TABLE orders (
  id          bigint PRIMARY KEY,
  customer_id bigint NOT NULL,
  total_cents integer NOT NULL,
  placed_at   timestamptz NOT NULL
);

CREATE TABLE stock_levels (
  warehouse text NOT NULL,
  sku       text NOT NULL,
  on_hand   integer NOT NULL
);
