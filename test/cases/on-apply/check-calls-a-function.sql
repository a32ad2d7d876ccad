-- case: A CHECK runs on apply, and its function calls another without a schema.
-- expect: apply-search-path
-- outcome: stalled
-- probe publisher: INSERT INTO sale VALUES (1)
-- replint-node publisher
CREATE TABLE sale (id int PRIMARY KEY);
CREATE PUBLICATION p FOR TABLE sale;
-- replint-node subscriber
CREATE FUNCTION doubled(n int) RETURNS int IMMUTABLE LANGUAGE sql RETURN n * 2;
CREATE FUNCTION is_small(n int) RETURNS boolean IMMUTABLE LANGUAGE sql AS 'SELECT doubled(n) IS NOT NULL';
CREATE TABLE sale (id int PRIMARY KEY CHECK (is_small(id)));
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
