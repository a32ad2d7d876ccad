-- case: The subscriber divides the same range in another way.
-- expect: none
-- outcome: ok
-- probe publisher: INSERT INTO sale SELECT generate_series(0, 99)
-- same: SELECT count(*) FROM sale
-- replint-node publisher
CREATE TABLE sale (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE sale_all PARTITION OF sale FOR VALUES FROM (0) TO (100);
CREATE PUBLICATION p FOR TABLE sale WITH (publish_via_partition_root);
-- replint-node subscriber
CREATE TABLE sale (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE sale_low PARTITION OF sale FOR VALUES FROM (MINVALUE) TO (50);
CREATE TABLE sale_high PARTITION OF sale FOR VALUES FROM (50) TO (100);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
