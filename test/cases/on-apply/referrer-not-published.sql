-- case: CASCADE on the publisher does not reach a table that the subscription lacks.
-- expect: truncate-blocked
-- outcome: stalled
-- probe publisher: TRUNCATE region CASCADE
-- replint-node publisher
CREATE TABLE region (id int PRIMARY KEY);
CREATE TABLE quota (id int PRIMARY KEY, region_id int REFERENCES region);
CREATE PUBLICATION p FOR TABLE region;
-- replint-node subscriber
CREATE TABLE region (id int PRIMARY KEY);
CREATE TABLE quota (id int PRIMARY KEY, region_id int REFERENCES region);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
