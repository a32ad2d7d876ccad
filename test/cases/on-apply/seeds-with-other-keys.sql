-- case: The rows of the subscriber have keys of their own.
-- expect: none
-- outcome: ok
-- replint-node publisher
CREATE TABLE currency (code text PRIMARY KEY);
INSERT INTO currency VALUES ('EUR');
CREATE PUBLICATION p FOR TABLE currency;
-- replint-node subscriber
CREATE TABLE currency (code text PRIMARY KEY);
INSERT INTO currency VALUES ('XXX');
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
