-- case: A partition logs the columns of an index of its own, and not those of the root's key.
-- expect: identity-partition-differs
-- outcome: diverged
-- probe publisher: INSERT INTO visit VALUES (1, 1, 7)
-- probe publisher: DELETE FROM visit
-- same: SELECT count(*) FROM visit
-- replint-node publisher
CREATE TABLE visit (id int, site int, code int NOT NULL, PRIMARY KEY (id, site)) PARTITION BY LIST (site);
CREATE TABLE visit_1 PARTITION OF visit DEFAULT;
CREATE UNIQUE INDEX visit_1_code ON visit_1 (code);
ALTER TABLE visit_1 REPLICA IDENTITY USING INDEX visit_1_code;
CREATE PUBLICATION p FOR TABLE visit WITH (publish_via_partition_root);
-- replint-node subscriber
CREATE TABLE visit (id int, site int, code int NOT NULL, PRIMARY KEY (id, site));
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
