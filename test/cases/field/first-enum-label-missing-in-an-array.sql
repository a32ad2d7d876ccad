-- case: The subscriber's enum never had the first label, and the column is an array of it.
-- expect: subscriber-rejects-rows
-- outcome: stalled
-- probe publisher: INSERT INTO gate VALUES (1, '{new}')
-- replint-node publisher
CREATE TYPE phase AS ENUM ('new', 'open');
CREATE TABLE gate (id int PRIMARY KEY, phases phase[]);
CREATE PUBLICATION p FOR TABLE gate;
-- replint-node subscriber
CREATE TYPE phase AS ENUM ('open');
CREATE TABLE gate (id int PRIMARY KEY, phases phase[]);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
