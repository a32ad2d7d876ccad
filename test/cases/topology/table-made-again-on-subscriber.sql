-- case: a subscription holds on to the subscriber's table, and does not know a new one of the same name
-- expect: refresh-missing
-- outcome: diverged
-- probe publisher: INSERT INTO gates VALUES (1)
-- same: SELECT * FROM gates
-- replint-node publisher
CREATE TABLE gates (id int PRIMARY KEY);
CREATE PUBLICATION airport FOR TABLE gates;
-- replint-node subscriber
CREATE TABLE gates (id int PRIMARY KEY);
CREATE SUBSCRIPTION airport CONNECTION 'host=publisher' PUBLICATION airport WITH (copy_data = false);
DROP TABLE gates;
CREATE TABLE gates (id int PRIMARY KEY);
