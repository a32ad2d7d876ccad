-- case: Both sides have the seed, and nothing is copied.
-- expect: none
-- outcome: ok
-- same: TABLE currency
-- replint-node publisher
CREATE TABLE currency (code text PRIMARY KEY);
INSERT INTO currency VALUES ('EUR');
CREATE PUBLICATION p FOR TABLE currency;
-- replint-node subscriber
CREATE TABLE currency (code text PRIMARY KEY);
INSERT INTO currency VALUES ('EUR');
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p WITH (copy_data = false);
