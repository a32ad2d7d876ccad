-- case: a migration's own UPDATE of a keyless published table fails
-- expect: identity-missing
-- outcome: rejected
-- probe publisher: DELETE FROM seats
CREATE TABLE seats (seat_no int NOT NULL UNIQUE, class text);
CREATE PUBLICATION cabin FOR TABLE seats;
UPDATE seats SET class = 'economy';
