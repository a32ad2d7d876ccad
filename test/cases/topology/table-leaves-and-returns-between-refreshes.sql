-- case: the subscription still has a table that was dropped from the publication and added again
-- expect: none
-- outcome: ok
-- probe publisher: INSERT INTO gates VALUES (1)
-- same: SELECT * FROM gates
-- replint-node publisher
CREATE TABLE gates (id int PRIMARY KEY);
CREATE PUBLICATION airport FOR TABLE gates;
-- replint-node subscriber
CREATE TABLE gates (id int PRIMARY KEY);
CREATE SUBSCRIPTION airport CONNECTION 'host=publisher' PUBLICATION airport;
-- replint-node publisher
BEGIN;
ALTER PUBLICATION airport DROP TABLE gates;
ALTER PUBLICATION airport ADD TABLE gates;
COMMIT;
