-- case: Only the partitions of the referring table are sent, so its root is left out.
-- expect: truncate-blocked
-- outcome: stalled
-- probe publisher: TRUNCATE region CASCADE
-- replint-node publisher
CREATE TABLE region (id int PRIMARY KEY);
CREATE TABLE quota (id int PRIMARY KEY, region_id int REFERENCES region) PARTITION BY HASH (id);
CREATE TABLE quota_0 PARTITION OF quota FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE PUBLICATION p FOR TABLE region, quota;
-- replint-node subscriber
CREATE TABLE region (id int PRIMARY KEY);
CREATE TABLE quota (id int PRIMARY KEY, region_id int REFERENCES region) PARTITION BY HASH (id);
CREATE TABLE quota_0 PARTITION OF quota FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
