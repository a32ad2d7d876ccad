-- case: The default of a column that only the subscriber has runs on apply.
-- expect: apply-search-path
-- outcome: stalled
-- probe publisher: INSERT INTO sale VALUES (1)
-- replint-node publisher
CREATE TABLE sale (id int PRIMARY KEY);
CREATE PUBLICATION p FOR TABLE sale;
-- replint-node subscriber
CREATE TABLE batch (id int);
CREATE FUNCTION latest() RETURNS int LANGUAGE sql AS 'SELECT max(id) FROM batch';
CREATE TABLE sale (id int PRIMARY KEY, batch int DEFAULT latest());
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
