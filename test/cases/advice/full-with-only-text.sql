-- case: No column is short enough for an index, so the table needs a new key.
-- expect: identity-full-no-index
-- outcome: scans
-- probe publisher: UPDATE log SET message = 'down'
-- replint-node publisher
CREATE TABLE log (message text NOT NULL);
ALTER TABLE log REPLICA IDENTITY FULL;
INSERT INTO log VALUES ('up');
CREATE PUBLICATION p FOR TABLE log;
-- replint-node subscriber
CREATE TABLE log (message text NOT NULL);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
