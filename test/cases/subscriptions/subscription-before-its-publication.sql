-- case: CREATE SUBSCRIPTION makes its slot at once, so a write before the publication exists stops it
-- versions: 14 15 16 17
-- expect: slot-before-publication
-- outcome: stalled
-- replint-node publisher
CREATE TABLE seats (seat_no int PRIMARY KEY);
-- replint-node subscriber
CREATE TABLE seats (seat_no int PRIMARY KEY);
CREATE SUBSCRIPTION cabin CONNECTION 'host=publisher' PUBLICATION cabin;
-- replint-node publisher
INSERT INTO seats VALUES (1);
CREATE PUBLICATION cabin FOR TABLE seats;
