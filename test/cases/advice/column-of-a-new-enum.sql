-- case: The subscriber lacks the new column's type too.
-- expect: subscriber-missing-column
-- outcome: stalled
-- probe publisher: INSERT INTO member VALUES (2, 'gold')
-- same: SELECT * FROM member ORDER BY id
-- replint-node publisher
CREATE TABLE member (id int PRIMARY KEY);
INSERT INTO member VALUES (1);
CREATE PUBLICATION p FOR TABLE member;
-- replint-node subscriber
CREATE TABLE member (id int PRIMARY KEY);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
-- replint-node publisher
CREATE TYPE tier AS ENUM ('basic', 'gold');
ALTER TABLE member ADD COLUMN tier tier NOT NULL DEFAULT 'basic';
