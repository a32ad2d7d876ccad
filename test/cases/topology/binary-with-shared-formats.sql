-- case: under binary, json travels as text does, and a timestamp with or without its zone alike
-- expect: none
-- outcome: ok
-- probe publisher: INSERT INTO gates VALUES (1, '{}', now())
-- same: SELECT id, notes::text FROM gates
-- replint-node publisher
CREATE TABLE gates (id int PRIMARY KEY, notes json, opened timestamptz);
CREATE PUBLICATION airport FOR TABLE gates;
-- replint-node subscriber
CREATE TABLE gates (id int PRIMARY KEY, notes text, opened timestamp);
CREATE SUBSCRIPTION airport CONNECTION 'host=publisher' PUBLICATION airport WITH (binary = true);
