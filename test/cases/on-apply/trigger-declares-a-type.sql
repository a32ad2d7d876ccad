-- case: A variable has a type of the database, named without its schema.
-- expect: apply-search-path
-- outcome: stalled
-- probe publisher: INSERT INTO sale VALUES (1)
-- replint-node publisher
CREATE TABLE sale (id int PRIMARY KEY);
CREATE PUBLICATION p FOR TABLE sale;
-- replint-node subscriber
CREATE TABLE sale (id int PRIMARY KEY);
CREATE TYPE mood AS ENUM ('fine');
CREATE FUNCTION note_sale() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE m mood; BEGIN RETURN NULL; END $$;
CREATE TRIGGER note AFTER INSERT ON sale FOR EACH ROW EXECUTE FUNCTION note_sale();
ALTER TABLE sale ENABLE ALWAYS TRIGGER note;
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
