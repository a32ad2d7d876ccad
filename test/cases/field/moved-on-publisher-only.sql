-- case: A subscribed table moves to another schema on the publisher alone.
-- expect: subscriber-missing-table
-- outcome: stalled
-- probe publisher: DELETE FROM club.member WHERE id = 1
-- replint-node publisher
CREATE TABLE member (id int PRIMARY KEY, name text);
INSERT INTO member VALUES (1, 'Ann'), (2, 'Bo'), (3, NULL), (4, 'Di');
CREATE PUBLICATION p FOR TABLE member;
-- replint-node subscriber
CREATE TABLE member (id int PRIMARY KEY, name text);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
-- replint-node publisher
CREATE SCHEMA club;
ALTER TABLE member SET SCHEMA club;
