-- case: a key column renamed on one side is one mistake, although the subscriber's key and NOT NULL are affected too
-- expect: subscriber-missing-column
-- outcome: stalled
-- probe publisher: INSERT INTO gates VALUES (1); UPDATE gates SET gate_no = 2
-- same: SELECT * FROM gates
-- replint-node publisher
CREATE TABLE gates (id int PRIMARY KEY);
CREATE PUBLICATION airport FOR TABLE gates;
-- replint-node subscriber
CREATE TABLE gates (id int PRIMARY KEY);
CREATE SUBSCRIPTION airport CONNECTION 'host=publisher' PUBLICATION airport;
-- replint-node publisher
ALTER TABLE gates RENAME COLUMN id TO gate_no;
