-- case: The partitions of the referenced table are sent with the table that refers to it.
-- expect: none
-- outcome: ok
-- probe publisher: TRUNCATE region CASCADE
-- replint-node publisher
CREATE TABLE region (id int PRIMARY KEY) PARTITION BY HASH (id);
CREATE TABLE region_0 PARTITION OF region FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE TABLE quota (id int PRIMARY KEY, region_id int REFERENCES region);
CREATE PUBLICATION p FOR TABLE region, quota;
-- replint-node subscriber
CREATE TABLE region (id int PRIMARY KEY) PARTITION BY HASH (id);
CREATE TABLE region_0 PARTITION OF region FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE TABLE quota (id int PRIMARY KEY, region_id int REFERENCES region);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
