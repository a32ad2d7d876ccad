-- Hover on each squiggle, then open its quick fixes.

CREATE TABLE orders (id bigint PRIMARY KEY, total numeric NOT NULL);
CREATE TABLE audit_log (at timestamptz NOT NULL, detail text);

CREATE PUBLICATION orders_0 FOR TABLE orders WHERE (abs(hashint8(id)) % 2 = 0);
CREATE PUBLICATION orders_1 FOR TABLE orders WHERE (abs(hashint8(id)) % 2 = 1);

ALTER TABLE audit_log REPLICA IDENTITY FULL;
CREATE PUBLICATION audit FOR TABLE audit_log;
