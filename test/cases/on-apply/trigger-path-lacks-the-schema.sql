-- case: The function has a search path, and its table is in another schema.
-- expect: apply-search-path
-- outcome: stalled
-- probe publisher: INSERT INTO sale VALUES (1)
-- replint-node publisher
CREATE TABLE sale (id int PRIMARY KEY);
CREATE PUBLICATION p FOR TABLE sale;
-- replint-node subscriber
CREATE SCHEMA audit;
CREATE TABLE sale (id int PRIMARY KEY);
CREATE TABLE sale_log (id int);
CREATE FUNCTION note_sale() RETURNS trigger LANGUAGE plpgsql SET search_path = audit AS $$ BEGIN INSERT INTO sale_log VALUES (NEW.id); RETURN NULL; END $$;
CREATE TRIGGER note AFTER INSERT ON sale FOR EACH ROW EXECUTE FUNCTION note_sale();
ALTER TABLE sale ENABLE ALWAYS TRIGGER note;
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
