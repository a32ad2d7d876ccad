-- case: a write between DROP and CREATE PUBLICATION stops the slot for good
-- versions: 14 15 16 17
-- expect: slot-before-publication
-- outcome: stalled
-- replint-node publisher
CREATE TABLE seats (seat_no int PRIMARY KEY);
CREATE PUBLICATION cabin FOR TABLE seats;
-- replint-node subscriber
CREATE TABLE seats (seat_no int PRIMARY KEY);
CREATE SUBSCRIPTION cabin CONNECTION 'host=publisher' PUBLICATION cabin WITH (copy_data = false);
-- replint-node publisher
DROP PUBLICATION cabin;
INSERT INTO seats VALUES (1);
CREATE PUBLICATION cabin FOR TABLE seats;
