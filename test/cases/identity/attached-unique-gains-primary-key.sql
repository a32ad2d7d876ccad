-- case: from 17 an attached table gets its parent's primary key even though it has an equal UNIQUE
-- versions: 17 18
-- expect: none
-- outcome: ok
-- probe publisher: INSERT INTO tickets VALUES (1)
-- probe publisher: DELETE FROM tickets
CREATE TABLE tickets (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE tickets_old (id int NOT NULL UNIQUE);
ALTER TABLE tickets ATTACH PARTITION tickets_old FOR VALUES FROM (0) TO (1000);
CREATE PUBLICATION tickets_pub FOR TABLE tickets;
