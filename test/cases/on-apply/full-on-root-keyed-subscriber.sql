-- case: The subscriber finds rows by the key that the partition logs.
-- expect: none
-- outcome: ok
-- probe publisher: INSERT INTO visit VALUES (1, 1, 7)
-- probe publisher: DELETE FROM visit
-- same: SELECT count(*) FROM visit
-- replint-node publisher
CREATE TABLE visit (id int, site int, code int NOT NULL, PRIMARY KEY (id, site)) PARTITION BY LIST (site);
CREATE TABLE visit_1 PARTITION OF visit FOR VALUES IN (1);
ALTER TABLE visit REPLICA IDENTITY FULL;
CREATE PUBLICATION p FOR TABLE visit WITH (publish_via_partition_root);
-- replint-node subscriber
CREATE TABLE visit (id int, site int, code int NOT NULL, PRIMARY KEY (id, site));
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
