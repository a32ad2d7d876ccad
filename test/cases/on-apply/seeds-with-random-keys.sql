-- case: No key stops the copy, so the subscriber gets the seed twice.
-- expect: copy-into-filled-table
-- outcome: diverged
-- same: SELECT count(*) FROM role
-- replint-node publisher
CREATE TABLE role (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), name text);
INSERT INTO role (name) VALUES ('admin');
CREATE PUBLICATION p FOR TABLE role;
-- replint-node subscriber
CREATE TABLE role (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), name text);
INSERT INTO role (name) VALUES ('admin');
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
