-- case: The subscriber has one of two hash partitions.
-- expect: subscriber-rejects-rows
-- outcome: stalled
-- probe publisher: INSERT INTO sale SELECT generate_series(1, 20)
-- replint-node publisher
CREATE TABLE sale (id int PRIMARY KEY) PARTITION BY HASH (id);
CREATE TABLE sale_0 PARTITION OF sale FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE sale_1 PARTITION OF sale FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE PUBLICATION p FOR TABLE sale WITH (publish_via_partition_root);
-- replint-node subscriber
CREATE TABLE sale (id int PRIMARY KEY) PARTITION BY HASH (id);
CREATE TABLE sale_0 PARTITION OF sale FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
