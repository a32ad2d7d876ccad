-- case: Only a new column can be the key.
-- expect: identity-missing
-- outcome: blocked
-- probe publisher: UPDATE member SET name = 'Al'
-- same: SELECT name FROM member
-- replint-node publisher
CREATE TABLE member (name text);
INSERT INTO member VALUES ('Ann'), ('Ann');
CREATE PUBLICATION p FOR TABLE member;
-- replint-node subscriber
CREATE TABLE member (name text);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
