-- case: A parent and its child share one filter, and each has to be listed anew without the other.
-- versions: 15 16 17 18
-- expect: filter-abs-overflow
-- outcome: stalled
-- probe publisher: INSERT INTO old_event VALUES (963809240)
-- replint-node publisher
CREATE TABLE event (id bigint PRIMARY KEY);
CREATE TABLE old_event (PRIMARY KEY (id)) INHERITS (event);
CREATE PUBLICATION p FOR TABLE event WHERE (abs(hashint8(id)) % 4 = 0);
-- replint-node subscriber
CREATE TABLE event (id bigint PRIMARY KEY);
CREATE TABLE old_event (PRIMARY KEY (id)) INHERITS (event);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
