-- case: a table that joins the publication stalls a subscriber that lacks it, even without a refresh
-- expect: subscriber-missing-table
-- outcome: stalled
-- probe publisher: INSERT INTO air.stands VALUES ('A12', 'Pier A', '{1.5}', now()); UPDATE air.stands SET label = 'Pier B'
-- same: SELECT * FROM air.stands
-- replint-node publisher
CREATE SCHEMA air;
CREATE TABLE air.stands (code char(3) PRIMARY KEY, label varchar(20), widths numeric(4, 1)[], built timestamptz(0));
CREATE PUBLICATION airport;
-- replint-node subscriber
CREATE SCHEMA air;
CREATE SUBSCRIPTION airport CONNECTION 'host=publisher' PUBLICATION airport;
-- replint-node publisher
ALTER PUBLICATION airport ADD TABLE air.stands;
