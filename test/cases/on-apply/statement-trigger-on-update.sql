-- case: A statement trigger does not fire for an applied UPDATE.
-- expect: none
-- outcome: ok
-- probe publisher: INSERT INTO sale VALUES (1)
-- probe publisher: UPDATE sale SET id = 2
-- replint-node publisher
CREATE TABLE sale (id int PRIMARY KEY);
CREATE PUBLICATION p FOR TABLE sale;
-- replint-node subscriber
CREATE TABLE sale (id int PRIMARY KEY);
CREATE TABLE sale_log (id int);
CREATE FUNCTION note_sale() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN DELETE FROM sale_log; RETURN NULL; END $$;
CREATE TRIGGER note AFTER UPDATE ON sale FOR EACH STATEMENT EXECUTE FUNCTION note_sale();
ALTER TABLE sale ENABLE ALWAYS TRIGGER note;
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
