-- case: One column of the subscriber is stricter in two ways.
-- expect: subscriber-rejects-rows
-- outcome: stalled
-- probe publisher: INSERT INTO member VALUES (1, NULL)
-- replint-node publisher
CREATE TABLE member (id int PRIMARY KEY, name text);
CREATE PUBLICATION p FOR TABLE member;
-- replint-node subscriber
CREATE TABLE member (id int PRIMARY KEY, name varchar(10) NOT NULL);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
