-- case: a new column type rebuilds the index that a partition has from its parent, which then is no longer its identity
-- versions: 14 15 16 17 18
-- expect: identity-missing
-- outcome: blocked
-- probe publisher: INSERT INTO readings VALUES ('2025-02-01', 7)
-- probe publisher: DELETE FROM readings
CREATE TABLE readings (day date NOT NULL, meter int NOT NULL) PARTITION BY RANGE (day);
CREATE TABLE readings_2025 PARTITION OF readings FOR VALUES FROM ('2025-01-01') TO ('2026-01-01');
CREATE UNIQUE INDEX ON readings (day, meter);
ALTER TABLE readings_2025 REPLICA IDENTITY USING INDEX readings_2025_day_meter_idx;
CREATE PUBLICATION readings_pub FOR TABLE readings;
ALTER TABLE readings ALTER COLUMN meter TYPE bigint;
