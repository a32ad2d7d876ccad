-- case: Without a key no UPDATE can carry the old rows' new values, so the table has to be copied again. A view depends on it.
-- versions: 16 17 18
-- expect: deploy-diverges subscriber-missing-column
-- outcome: stalled
-- probe publisher: UPDATE member SET name = 'Al' WHERE id = 1
-- same: SELECT * FROM member ORDER BY id
-- replint-node publisher
CREATE TABLE member (id int, name text);
ALTER TABLE member REPLICA IDENTITY FULL;
INSERT INTO member VALUES (1, 'Ann'), (2, 'Bo'), (3, NULL), (4, 'Di');
CREATE TABLE club (id int PRIMARY KEY);
CREATE PUBLICATION p FOR TABLE member, club;
-- replint-node subscriber
CREATE TABLE member (id int, name text);
CREATE INDEX ON member (id);
CREATE TABLE club (id int PRIMARY KEY);
CREATE VIEW names AS SELECT name FROM member;
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
-- replint-node publisher
ALTER TABLE member ADD COLUMN joined timestamptz DEFAULT now();
