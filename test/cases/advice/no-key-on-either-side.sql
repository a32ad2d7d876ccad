-- case: The publisher refuses updates, and once it has a key the subscriber needs one too.
-- expect: identity-missing
-- outcome: blocked
-- probe publisher: UPDATE member SET name = 'Al' WHERE id = 1
-- same: SELECT * FROM member ORDER BY id
-- replint-node publisher
CREATE TABLE member (id int, name text);
INSERT INTO member VALUES (1, 'Ann'), (2, 'Bo'), (3, NULL), (4, 'Di');
CREATE PUBLICATION p FOR TABLE member;
-- replint-node subscriber
CREATE TABLE member (id int, name text);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
