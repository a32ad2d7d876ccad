-- case: A body that is not a string was bound when it was created.
-- expect: none
-- outcome: ok
-- probe publisher: INSERT INTO sale VALUES (1)
-- replint-node publisher
CREATE TABLE sale (id int PRIMARY KEY);
CREATE PUBLICATION p FOR TABLE sale;
-- replint-node subscriber
CREATE FUNCTION doubled(n int) RETURNS int IMMUTABLE LANGUAGE sql RETURN n * 2;
CREATE FUNCTION is_small(n int) RETURNS boolean IMMUTABLE LANGUAGE sql RETURN doubled(n) IS NOT NULL;
CREATE TABLE sale (id int PRIMARY KEY CHECK (is_small(id)));
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
