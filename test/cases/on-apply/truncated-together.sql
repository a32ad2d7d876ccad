-- case: Both tables are published and the publisher has the key too, so they are truncated in one step.
-- expect: none
-- outcome: ok
-- probe publisher: TRUNCATE region CASCADE
-- replint-node publisher
CREATE TABLE region (id int PRIMARY KEY);
CREATE TABLE quota (id int PRIMARY KEY, region_id int REFERENCES region);
CREATE PUBLICATION p FOR TABLE region, quota;
-- replint-node subscriber
CREATE TABLE region (id int PRIMARY KEY);
CREATE TABLE quota (id int PRIMARY KEY, region_id int REFERENCES region);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
