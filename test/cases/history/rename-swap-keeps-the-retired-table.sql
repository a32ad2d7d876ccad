-- case: the retired table stays published, and the one that took its name is not
-- expect: publication-lost-table
-- outcome: diverged
-- probe publisher: INSERT INTO seats VALUES (1)
-- same: SELECT * FROM seats
-- replint-node publisher
CREATE TABLE seats (seat_no int PRIMARY KEY);
CREATE PUBLICATION cabin FOR TABLE seats;
-- replint-node subscriber
CREATE TABLE seats (seat_no int PRIMARY KEY);
CREATE SUBSCRIPTION cabin CONNECTION 'host=publisher' PUBLICATION cabin WITH (copy_data = false);
-- replint-node publisher
ALTER TABLE seats RENAME TO seats_retired;
CREATE TABLE seats (seat_no int PRIMARY KEY);
