-- case: A label is renamed on the publisher alone, so a new one on the subscriber would leave its old rows behind.
-- expect: subscriber-rejects-rows
-- outcome: stalled
-- probe publisher: INSERT INTO gate VALUES (2, 'closed')
-- same: SELECT * FROM gate ORDER BY id
-- replint-node publisher
CREATE TYPE phase AS ENUM ('open', 'shut');
CREATE TABLE gate (id int PRIMARY KEY, phase phase);
INSERT INTO gate VALUES (1, 'shut');
CREATE PUBLICATION p FOR TABLE gate;
-- replint-node subscriber
CREATE TYPE phase AS ENUM ('open', 'shut');
CREATE TABLE gate (id int PRIMARY KEY, phase phase);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
-- replint-node publisher
ALTER TYPE phase RENAME VALUE 'shut' TO 'closed';
