-- case: A WITH query, a catalog, a variable and EXTRACT need no search path.
-- expect: none
-- outcome: ok
-- probe publisher: INSERT INTO sale VALUES (1)
-- replint-node publisher
CREATE TABLE sale (id int PRIMARY KEY);
CREATE PUBLICATION p FOR TABLE sale;
-- replint-node subscriber
CREATE TABLE sale (id int PRIMARY KEY);
CREATE TABLE sale_log (id int);
CREATE FUNCTION note_sale() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE at timestamptz := now(); n int; BEGIN
  WITH recent AS (SELECT extract(day FROM at) FROM pg_class) SELECT count(*) INTO n FROM recent WHERE 1 IS DISTINCT FROM n;
  INSERT INTO public.sale_log VALUES (n); RETURN NULL; END $$;
CREATE TRIGGER note AFTER INSERT ON sale FOR EACH ROW EXECUTE FUNCTION note_sale();
ALTER TABLE sale ENABLE ALWAYS TRIGGER note;
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
