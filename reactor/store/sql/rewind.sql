-- What was planned under a clock that was ahead must not wait for that date.

-- name: schedules_planned_ahead
SELECT * FROM schedules WHERE planned_at > :soon ORDER BY id FOR UPDATE

-- name: rewind_wakes
UPDATE wakes SET due_at = :now, created_at = :now
WHERE state = 'scheduled' AND rank IN (0, 1, 2, 3, 4, 5) AND due_at > :now AND (created_at > :soon OR started_at > :soon)

-- name: rewind_alarms
UPDATE wakes SET alarm_at = :soon WHERE alarm_at > :soon AND (rank = 0 OR created_at > :soon)

-- name: rewind_outlets
-- No sink is made to wait for more than a day.
UPDATE outlets SET due_at = :now WHERE due_at > :soon AND (problem IS NULL OR due_at - 86400 > :now)

-- name: rewind_escalations
UPDATE escalations SET due_at = :soon
WHERE due_at > :soon AND EXISTS (SELECT 1 FROM messages m WHERE m.id = escalations.message AND m.at > :soon)
