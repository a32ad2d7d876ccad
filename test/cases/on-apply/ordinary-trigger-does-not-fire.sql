-- case: A trigger that is not enabled for replicas never runs on apply.
-- expect: none
-- outcome: ok
-- probe publisher: INSERT INTO sale VALUES (1)
-- replint-node publisher
CREATE TABLE sale (id int PRIMARY KEY);
CREATE PUBLICATION p FOR TABLE sale;
-- replint-node subscriber
CREATE TABLE sale (id int PRIMARY KEY);
CREATE TABLE sale_log (id int);
CREATE FUNCTION note_sale() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO sale_log VALUES (NEW.id); RETURN NULL; END $$;
CREATE TRIGGER note AFTER INSERT ON sale FOR EACH ROW EXECUTE FUNCTION note_sale();
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
