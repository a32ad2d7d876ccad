-- case: mending one table's column list must keep the other table and its filter
-- versions: 15 16 17 18
-- expect: column-list-missing-identity
-- outcome: blocked
-- probe publisher: INSERT INTO gates VALUES (1, 'A'); INSERT INTO stands VALUES (1), (-1); UPDATE gates SET pier = 'B'
-- same: SELECT pier, (SELECT count(*) FROM stands WHERE id > 0) FROM gates <=> SELECT pier, (SELECT count(*) FROM stands) FROM gates
-- replint-node publisher
CREATE TABLE gates (id int PRIMARY KEY, pier text);
CREATE TABLE stands (id int PRIMARY KEY);
CREATE PUBLICATION airport FOR TABLE gates (pier) WHERE (id > 0), stands WHERE (id > 0);
ALTER TABLE gates RENAME COLUMN id TO gate_no;
-- replint-node subscriber
CREATE TABLE gates (gate_no int PRIMARY KEY, pier text);
CREATE TABLE stands (id int PRIMARY KEY);
CREATE SUBSCRIPTION airport CONNECTION 'host=publisher' PUBLICATION airport;
