-- case: A subscription that decodes in two phases refuses a refresh that copies.
-- versions: 15 16 17 18
-- expect: refresh-missing
-- outcome: diverged
-- probe publisher: INSERT INTO club VALUES (2)
-- same: SELECT id FROM club WHERE id = 2
-- replint-node publisher
CREATE TABLE member (id int PRIMARY KEY, name text);
CREATE TABLE club (id int PRIMARY KEY);
INSERT INTO club VALUES (1);
CREATE PUBLICATION p FOR TABLE member;
-- replint-node subscriber
CREATE TABLE member (id int PRIMARY KEY, name text);
CREATE TABLE club (id int PRIMARY KEY);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p WITH (two_phase, copy_data = false);
-- replint-node publisher
ALTER PUBLICATION p ADD TABLE club;
