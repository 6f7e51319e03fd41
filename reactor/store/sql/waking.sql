-- name: known_events
SELECT identity, id FROM events WHERE identity IN :identities AND identity IS NOT NULL

-- name: open_wakes
SELECT * FROM wakes
WHERE lane IN :lanes AND lane IS NOT NULL AND state = 'scheduled' AND attempt = 0 AND size < :most
ORDER BY id FOR UPDATE

-- name: backlog
-- Without slots, or a morning's many would shut out events and alarms.
SELECT coalesce(sum(size), 0) FROM wakes WHERE state = 'scheduled' AND rank IN (0, 2)

-- name: due_wakes
SELECT w.* FROM wakes w
WHERE w.state = 'scheduled' AND w.rank IN (0, 1, 2) AND w.due_at <= :now
    AND EXISTS (SELECT 1 FROM hosted_agents h WHERE h.node = :node AND h.name = w.agent)
    AND NOT EXISTS (SELECT 1 FROM wakes r WHERE r.lane = w.lane AND r.state = 'running')
ORDER BY w.rank, w.due_at, w.id LIMIT :most FOR UPDATE OF w SKIP LOCKED

-- name: next_wake_due
-- And whether any is due already.
SELECT min(due_at), EXISTS (SELECT 1 FROM wakes WHERE state = 'scheduled' AND rank IN (0, 1, 2) AND due_at <= :now)
FROM (
    SELECT min(due_at) AS due_at FROM wakes WHERE state = 'scheduled' AND rank = 0 AND due_at > :now
    UNION ALL SELECT min(due_at) FROM wakes WHERE state = 'scheduled' AND rank = 1 AND due_at > :now
    UNION ALL SELECT min(due_at) FROM wakes WHERE state = 'scheduled' AND rank = 2 AND due_at > :now
) AS earliest

-- name: lock_wakes
SELECT * FROM wakes WHERE id IN :ids ORDER BY id FOR UPDATE

-- name: drop_wake
DELETE FROM wakes WHERE id = :id

-- name: events_of
SELECT * FROM events WHERE wake_id IN :wakes ORDER BY id

-- name: overdue_alarms
-- Those that took too long, and those that are not even running.
SELECT w.* FROM wakes w
WHERE w.alarm_at IS NOT NULL AND (w.alarm_at <= :now OR w.state <> 'running')
    AND EXISTS (SELECT 1 FROM hosted_agents h WHERE h.node = :node AND h.name = w.agent)
ORDER BY w.alarm_at LIMIT :most FOR UPDATE OF w SKIP LOCKED

-- name: hurry_alarms
UPDATE wakes SET alarm_at = :now WHERE alarm_at IS NOT NULL AND node = :node

-- name: resolve_alarms
UPDATE events SET resolves = 2 WHERE resolves = 0
    AND wake_id IN (SELECT id FROM wakes WHERE alarm_at IS NOT NULL AND agent = :agent AND topic = :topic)

-- name: hurry_resolved_alarms
UPDATE wakes SET alarm_at = :now WHERE alarm_at IS NOT NULL AND agent = :agent AND topic = :topic

-- name: overtake_resolutions
UPDATE events SET resolves = 3 WHERE resolves = 1 AND wake_id IN (SELECT id FROM wakes WHERE lane = :lane)

-- name: next_alarm_due
SELECT min(alarm_at) FROM wakes WHERE alarm_at > :now

-- name: orphaned_wakes
SELECT w.* FROM wakes w
WHERE w.state = 'running' AND NOT EXISTS (SELECT 1 FROM nodes n WHERE n.id = w.node)
    AND EXISTS (SELECT 1 FROM hosted_agents h WHERE h.node = :node AND h.name = w.agent)
FOR UPDATE OF w SKIP LOCKED

-- name: add_to_tally
INSERT INTO tallies (agent, day, wakes, silences, unsure, failures, messages, tokens, cost, last_wake_id)
VALUES (:agent, :day, :wakes, :silences, :unsure, :failures, :messages, :tokens, :cost, :wake)
ON CONFLICT (agent, day) DO UPDATE SET
    wakes = tallies.wakes + excluded.wakes,
    silences = tallies.silences + excluded.silences,
    unsure = tallies.unsure + excluded.unsure,
    failures = tallies.failures + excluded.failures,
    messages = tallies.messages + excluded.messages,
    tokens = tallies.tokens + excluded.tokens,
    cost = tallies.cost + excluded.cost,
    last_wake_id = coalesce(excluded.last_wake_id, tallies.last_wake_id)

-- name: lanes_in_use
SELECT lane FROM wakes WHERE lane IN :lanes AND lane IS NOT NULL

-- name: lock_claims
-- Only a running wake has a node. These are all the columns that can change while it runs.
SELECT id, attempt, started_at, approval, told, alarm_at, rank FROM wakes
WHERE id IN :ids AND node = :node ORDER BY id FOR UPDATE
