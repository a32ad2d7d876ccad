-- case: A column with a default is added on the publisher alone. Under FULL the subscriber's old rows need that default too.
-- versions: 16 17 18
-- expect: subscriber-missing-column
-- outcome: stalled
-- probe publisher: UPDATE member SET name = 'Al' WHERE id = 1
-- same: SELECT * FROM member ORDER BY id
-- replint-node publisher
CREATE TABLE member (id int, name text);
ALTER TABLE member REPLICA IDENTITY FULL;
INSERT INTO member VALUES (1, 'Ann'), (2, 'Bo'), (3, NULL), (4, 'Di');
CREATE PUBLICATION p FOR TABLE member;
-- replint-node subscriber
CREATE TABLE member (id int, name text);
CREATE INDEX ON member (id);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
-- replint-node publisher
ALTER TABLE member ADD COLUMN tier text NOT NULL DEFAULT 'basic';
