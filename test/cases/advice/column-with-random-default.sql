-- case: Each old row gets a value of its own, one of them too long to be stored in the row.
-- expect: deploy-diverges subscriber-missing-column
-- outcome: stalled
-- probe publisher: UPDATE member SET name = 'Al' WHERE id = 1
-- same: SELECT * FROM member ORDER BY id
-- replint-node publisher
CREATE TABLE member (id int PRIMARY KEY, name text);
INSERT INTO member VALUES (1, 'Ann'), (2, 'Bo'), (3, NULL), (4, 'Di');
CREATE FUNCTION noise() RETURNS text LANGUAGE sql AS $$ SELECT string_agg(md5(random()::text), '') FROM generate_series(1, 200) $$;
CREATE PUBLICATION p FOR TABLE member;
-- replint-node subscriber
CREATE TABLE member (id int PRIMARY KEY, name text);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
-- replint-node publisher
ALTER TABLE member ADD COLUMN token uuid DEFAULT gen_random_uuid(), ADD COLUMN salt text DEFAULT noise();
