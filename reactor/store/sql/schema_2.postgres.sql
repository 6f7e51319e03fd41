ALTER TABLE schedules DROP COLUMN paused_by, DROP COLUMN consecutive_failures;

-- A format-1 replica names no format, so one that was only frozen cannot join again.
ALTER TABLE nodes ALTER COLUMN format DROP DEFAULT;

-- A node behind a pooler cannot LISTEN. Its hints wait in a table, which it polls.
ALTER TABLE nodes ADD COLUMN polls BOOLEAN NOT NULL DEFAULT false;
CREATE TABLE hints (node TEXT NOT NULL, payload TEXT NOT NULL);
CREATE INDEX hints_node ON hints (node);
