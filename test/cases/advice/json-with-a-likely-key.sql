-- case: Neither side has a key, and the publisher has to enforce one before the subscriber does.
-- expect: identity-full-no-equality
-- outcome: stalled
-- probe publisher: UPDATE doc SET id = 2 WHERE id = 1
-- same: SELECT body::text FROM doc
-- replint-node publisher
CREATE TABLE doc (id int NOT NULL, body json);
ALTER TABLE doc REPLICA IDENTITY FULL;
INSERT INTO doc VALUES (1, '[]');
CREATE PUBLICATION p FOR TABLE doc;
-- replint-node subscriber
CREATE TABLE doc (id int NOT NULL, body json);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
