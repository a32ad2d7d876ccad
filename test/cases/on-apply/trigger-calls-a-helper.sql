-- case: The trigger names its helper in full, and the helper draws from a sequence that it does not.
-- expect: apply-search-path
-- outcome: stalled
-- probe publisher: INSERT INTO sale VALUES (1)
-- replint-node publisher
CREATE TABLE sale (id int PRIMARY KEY);
CREATE PUBLICATION p FOR TABLE sale;
-- replint-node subscriber
CREATE TABLE sale (id int PRIMARY KEY);
CREATE TABLE sale_log (id int);
CREATE SEQUENCE ticket;
CREATE FUNCTION next_ticket(step int) RETURNS bigint LANGUAGE sql AS $$ SELECT nextval('ticket') * step $$;
CREATE FUNCTION note_sale() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM public.next_ticket(1); RETURN NULL; END $$;
CREATE TRIGGER note AFTER INSERT ON sale FOR EACH ROW EXECUTE FUNCTION note_sale();
ALTER TABLE sale ENABLE REPLICA TRIGGER note;
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
