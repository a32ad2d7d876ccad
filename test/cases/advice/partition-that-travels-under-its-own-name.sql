-- case: The subscriber has dropped a partition that is still published, so it needs that partition, not a plain table.
-- expect: subscriber-missing-table
-- outcome: stalled
-- probe publisher: INSERT INTO sale VALUES (2, 'eu')
-- replint-node publisher
CREATE TABLE sale (id int, region text, PRIMARY KEY (id, region)) PARTITION BY LIST (region);
CREATE TABLE sale_eu PARTITION OF sale FOR VALUES IN ('eu');
INSERT INTO sale VALUES (1, 'eu');
CREATE PUBLICATION p FOR TABLE sale;
-- replint-node subscriber
CREATE TABLE sale (id int, region text, PRIMARY KEY (id, region)) PARTITION BY LIST (region);
CREATE TABLE sale_eu PARTITION OF sale FOR VALUES IN ('eu');
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
DROP TABLE sale_eu;
