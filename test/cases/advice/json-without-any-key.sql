-- case: jsonb would change the values, and a key on the subscriber alone would refuse a NULL.
-- expect: identity-full-no-equality
-- outcome: stalled
-- probe publisher: UPDATE doc SET id = 2 WHERE id = 1
-- same: SELECT body::text FROM doc ORDER BY 1
-- replint-node publisher
CREATE TABLE doc (id int, body json);
ALTER TABLE doc REPLICA IDENTITY FULL;
INSERT INTO doc VALUES (1, '{"b":  1, "a": 2}'), (NULL, '[]');
CREATE PUBLICATION p FOR TABLE doc;
-- replint-node subscriber
CREATE TABLE doc (id int, body json);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
