-- case: The publisher gains a list partition and a default one.
-- expect: subscriber-rejects-rows
-- outcome: stalled
-- probe publisher: INSERT INTO sale VALUES (1, 'ca'), (2, 'jp')
-- replint-node publisher
CREATE TABLE sale (id int, region text, PRIMARY KEY (id, region)) PARTITION BY LIST (region);
CREATE TABLE sale_eu PARTITION OF sale FOR VALUES IN ('eu');
CREATE PUBLICATION p FOR TABLE sale WITH (publish_via_partition_root);
-- replint-node subscriber
CREATE TABLE sale (id int, region text, PRIMARY KEY (id, region)) PARTITION BY LIST (region);
CREATE TABLE sale_eu PARTITION OF sale FOR VALUES IN ('eu');
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
-- replint-node publisher
CREATE TABLE sale_us PARTITION OF sale FOR VALUES IN ('us', 'ca');
CREATE TABLE sale_rest PARTITION OF sale DEFAULT;
