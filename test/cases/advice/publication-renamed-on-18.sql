-- case: 18 skips the changes of a publication that was renamed, so the new name alone leaves rows missing.
-- versions: 18
-- expect: unknown-publication
-- outcome: diverged
-- probe publisher: UPDATE member SET name = 'Al' WHERE id = 1
-- same: SELECT * FROM member ORDER BY id
-- replint-node publisher
CREATE TABLE member (id int PRIMARY KEY, name text);
INSERT INTO member VALUES (1, 'Ann'), (2, 'Bo'), (3, NULL), (4, 'Di');
CREATE PUBLICATION p FOR TABLE member;
-- replint-node subscriber
CREATE TABLE member (id int PRIMARY KEY, name text);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
-- replint-node publisher
ALTER PUBLICATION p RENAME TO members;
