ALTER TABLE schedules DROP COLUMN paused_by, DROP COLUMN consecutive_failures;

-- A format-1 replica names no format, so one that was only frozen cannot join again.
ALTER TABLE nodes ALTER COLUMN format DROP DEFAULT;
