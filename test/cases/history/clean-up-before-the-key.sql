-- case: a migration's own DELETE fails although the next statement adds the key
-- expect: identity-missing
-- outcome: rejected
-- probe publisher: DELETE FROM seats
CREATE TABLE seats (seat_no int);
CREATE PUBLICATION cabin FOR TABLE seats;
DELETE FROM seats WHERE seat_no IS NULL;
ALTER TABLE seats ADD PRIMARY KEY (seat_no);
