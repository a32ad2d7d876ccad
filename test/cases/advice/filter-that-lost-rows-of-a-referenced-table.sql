-- case: The table that has to be copied again cannot be truncated, since one of the subscriber's own refers to it.
-- versions: 15 16 17 18
-- expect: filter-never-matches
-- outcome: diverged
-- probe publisher: INSERT INTO member VALUES (9, 'Io')
-- same: SELECT id FROM member WHERE id = 9
-- replint-node publisher
CREATE TABLE member (id int PRIMARY KEY, name text);
INSERT INTO member VALUES (1, 'Ann'), (2, 'Bo'), (3, NULL), (4, 'Di');
CREATE PUBLICATION p FOR TABLE member WHERE (id BETWEEN 900000 AND 2) WITH (publish = 'insert, update, delete');
-- replint-node subscriber
CREATE TABLE member (id int PRIMARY KEY, name text);
CREATE TABLE remark (member int REFERENCES member);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
