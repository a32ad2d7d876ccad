-- case: An index on the text column would refuse a long message.
-- versions: 16 17 18
-- expect: identity-full-no-index
-- outcome: scans
-- probe publisher: UPDATE log SET message = 'down'
-- replint-node publisher
CREATE TABLE log (at timestamptz, message text);
ALTER TABLE log REPLICA IDENTITY FULL;
INSERT INTO log VALUES (now(), 'up');
CREATE PUBLICATION p FOR TABLE log;
-- replint-node subscriber
CREATE TABLE log (at timestamptz, message text);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
