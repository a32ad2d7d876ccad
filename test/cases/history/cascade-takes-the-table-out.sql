-- case: dropping a listed column with CASCADE takes the whole table out of the publication
-- versions: 15 16 17 18
-- expect: publication-lost-table
-- outcome: diverged
-- probe publisher: INSERT INTO seats VALUES (1)
-- same: SELECT seat_no FROM seats
-- replint-node publisher
CREATE TABLE seats (seat_no int PRIMARY KEY, class text);
CREATE PUBLICATION cabin FOR TABLE seats (seat_no, class);
-- replint-node subscriber
CREATE TABLE seats (seat_no int PRIMARY KEY, class text);
CREATE SUBSCRIPTION cabin CONNECTION 'host=publisher' PUBLICATION cabin WITH (copy_data = false);
-- replint-node publisher
ALTER TABLE seats DROP COLUMN class CASCADE;
