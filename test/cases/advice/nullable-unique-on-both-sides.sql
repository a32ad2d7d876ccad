-- case: The unique column has to be NOT NULL before it can be the identity.
-- expect: identity-missing
-- outcome: blocked
-- probe publisher: UPDATE member SET name = 'Al' WHERE id = 1
-- same: SELECT * FROM member ORDER BY id
-- replint-node publisher
CREATE TABLE member (id int UNIQUE, name text);
INSERT INTO member VALUES (1, 'Ann'), (2, 'Bo'), (3, NULL), (4, 'Di');
CREATE PUBLICATION p FOR TABLE member;
-- replint-node subscriber
CREATE TABLE member (id int UNIQUE, name text);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
