-- case: The row filter holds back the row that both sides have.
-- versions: 15 16 17 18
-- expect: none
-- outcome: ok
-- replint-node publisher
CREATE TABLE currency (code text PRIMARY KEY);
INSERT INTO currency VALUES ('EUR');
CREATE PUBLICATION p FOR TABLE currency WHERE (code <> 'EUR');
-- replint-node subscriber
CREATE TABLE currency (code text PRIMARY KEY);
INSERT INTO currency VALUES ('EUR');
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
