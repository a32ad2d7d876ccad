-- case: A new name for a schema is one for each of its tables.
-- expect: subscriber-missing-table
-- outcome: stalled
-- probe publisher: INSERT INTO league.member VALUES (1)
-- replint-node publisher
CREATE SCHEMA club;
CREATE TABLE club.member (id int PRIMARY KEY);
CREATE PUBLICATION p FOR TABLE club.member;
-- replint-node subscriber
CREATE SCHEMA club;
CREATE TABLE club.member (id int PRIMARY KEY);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
-- replint-node publisher
ALTER SCHEMA club RENAME TO league;
