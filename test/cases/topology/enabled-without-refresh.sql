-- case: a subscription made with connect = false has no tables, and ENABLE fetches none
-- expect: refresh-missing
-- outcome: diverged
-- probe publisher: INSERT INTO gates VALUES (1)
-- same: SELECT * FROM gates
-- replint-node publisher
CREATE TABLE gates (id int PRIMARY KEY);
CREATE PUBLICATION airport FOR TABLE gates;
SELECT pg_create_logical_replication_slot('airport', 'pgoutput');
-- replint-node subscriber
CREATE TABLE gates (id int PRIMARY KEY);
CREATE SUBSCRIPTION airport CONNECTION 'host=publisher' PUBLICATION airport WITH (connect = false);
ALTER SUBSCRIPTION airport ENABLE;
