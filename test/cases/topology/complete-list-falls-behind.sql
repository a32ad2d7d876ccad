-- case: a complete column list agrees with none, until the table gets another column
-- versions: 15 16 17 18
-- expect: column-list-conflict
-- outcome: stalled
-- probe publisher: INSERT INTO gates VALUES (1, 'A')
-- same: SELECT * FROM gates
-- replint-node publisher
CREATE TABLE gates (id int PRIMARY KEY);
CREATE PUBLICATION listed FOR TABLE gates (id);
CREATE PUBLICATION whole FOR TABLE gates;
-- replint-node subscriber
CREATE TABLE gates (id int PRIMARY KEY, pier text);
CREATE SUBSCRIPTION airport CONNECTION 'host=publisher' PUBLICATION listed, whole;
-- replint-node publisher
ALTER TABLE gates ADD COLUMN pier text;
