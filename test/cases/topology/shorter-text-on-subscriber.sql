-- case: the subscriber's length limit is lower than the publisher's
-- expect: subscriber-rejects-rows
-- outcome: stalled
-- probe publisher: INSERT INTO gates VALUES (1, 'International')
-- same: SELECT * FROM gates
-- replint-node publisher
CREATE TABLE gates (id int PRIMARY KEY, pier text);
CREATE PUBLICATION airport FOR TABLE gates;
-- replint-node subscriber
CREATE TABLE gates (id int PRIMARY KEY, pier varchar(5));
CREATE SUBSCRIPTION airport CONNECTION 'host=publisher' PUBLICATION airport;
