-- case: A table comes back without its place in the publication, and the subscriber keeps the rows of the former one.
-- versions: 15 16 17 18
-- expect: publication-lost-table
-- outcome: diverged
-- probe publisher: INSERT INTO member VALUES (2, 'Bo')
-- same: SELECT name FROM member WHERE id = 2
-- replint-node publisher
CREATE TABLE member (id int PRIMARY KEY, name text, secret text);
INSERT INTO member VALUES (1, 'Ann');
CREATE PUBLICATION p FOR TABLE member (id, name) WHERE (id > 0);
-- replint-node subscriber
CREATE TABLE member (id int PRIMARY KEY, name text, secret text);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
-- replint-node publisher
DROP TABLE member;
CREATE TABLE member (id int PRIMARY KEY, name text, secret text);
