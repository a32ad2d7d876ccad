-- case: A table that joins later is copied by the refresh, and a table of the subscriber refers to its seed.
-- expect: copy-into-filled-table
-- outcome: stalled
-- replint-node publisher
CREATE TABLE currency (code text PRIMARY KEY);
INSERT INTO currency VALUES ('EUR');
CREATE PUBLICATION p WITH (publish = 'insert, update');
-- replint-node subscriber
CREATE TABLE currency (code text PRIMARY KEY);
INSERT INTO currency VALUES ('EUR');
CREATE TABLE rate (code text REFERENCES currency);
INSERT INTO rate VALUES ('EUR');
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
-- replint-node publisher
ALTER PUBLICATION p ADD TABLE currency;
-- replint-node subscriber
ALTER SUBSCRIPTION s REFRESH PUBLICATION;
