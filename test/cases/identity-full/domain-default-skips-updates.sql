-- case: a domain's default fills a subscriber-only column like any other, so no old row matches
-- expect: identity-full-skips-changes
-- outcome: diverged
-- probe publisher: INSERT INTO seats VALUES (1, 'economy')
-- probe publisher: UPDATE seats SET class = 'business'
-- same: SELECT class FROM seats
-- replint-node publisher
CREATE TABLE seats (seat_no int PRIMARY KEY, class text);
ALTER TABLE seats REPLICA IDENTITY FULL;
CREATE PUBLICATION cabin FOR TABLE seats;
-- replint-node subscriber
CREATE DOMAIN load_day AS date DEFAULT current_date;
CREATE TABLE seats (seat_no int, class text, loaded load_day);
CREATE SUBSCRIPTION cabin CONNECTION 'host=publisher' PUBLICATION cabin;
