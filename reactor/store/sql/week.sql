-- Read-only, for the dashboard. Each limit comes before the filter by recipient, so it bounds the work too.
-- A row without a mark is counted all the same: the sum tells whether the limit was reached.

-- name: marks_between
SELECT 'wakes', mark, count(*), max(id) FROM (
    SELECT w.id, CASE
        WHEN a.recipient <> :recipient THEN NULL
        WHEN w.state <> 'completed' THEN 'failure'
        WHEN w.outcome = 'silent' THEN 'silence'
    END AS mark
    FROM (
        SELECT id, agent, state, outcome FROM wakes
        WHERE ended_at >= :start AND ended_at < :stop AND ended_at IS NOT NULL
        ORDER BY ended_at DESC, id DESC LIMIT :most
    ) AS w JOIN agents a ON a.id = w.agent
) AS ended GROUP BY mark
UNION ALL
SELECT 'nudges', mark, count(*), max(id) FROM (
    SELECT id, CASE
        WHEN recipient <> :recipient THEN NULL
        WHEN state = 'held' OR decided_at > at + 30 THEN 'held'
        WHEN state <> 'sent' THEN 'review'
    END AS mark
    FROM nudges WHERE at >= :start AND at < :stop ORDER BY at DESC, id DESC LIMIT :most
) AS decided GROUP BY mark
UNION ALL
SELECT 'messages', mark, count(*), max(id) FROM (
    SELECT id, CASE WHEN recipient <> :recipient THEN NULL WHEN urgency = 5 THEN 'alarm' ELSE 'message' END AS mark
    FROM messages WHERE at >= :start AND at < :stop ORDER BY at DESC, id DESC LIMIT :most
) AS sent GROUP BY mark

-- name: wakes_ended_between
SELECT w.id, w.ended_at, a.recipient, w.agent, w.source, w.state, w.outcome, substr(n.text, 1, 400), n.state
FROM (
    SELECT id, agent, source, state, outcome, ended_at FROM wakes
    WHERE ended_at >= :start AND (ended_at, id) < (:stop, :before) AND ended_at IS NOT NULL
    ORDER BY ended_at DESC, id DESC LIMIT :most
) AS w JOIN agents a ON a.id = w.agent LEFT JOIN nudges n ON n.wake_id = w.id
ORDER BY w.ended_at DESC, w.id DESC

-- name: tallies_of_recipient
SELECT t.day, sum(t.wakes), sum(t.silences), sum(t.unsure), sum(t.failures), sum(t.messages), sum(t.tokens), sum(t.cost)
FROM agents a JOIN tallies t ON t.agent = a.id WHERE a.recipient = :recipient AND t.day >= :since GROUP BY t.day

-- name: verdicts_on_sent
SELECT r.day, r.verdict, count(*) FROM ratings r JOIN nudges n ON n.id = r.id
WHERE r.day >= :since AND r.recipient = :recipient AND n.state = 'sent' GROUP BY r.day, r.verdict

-- name: lately_sent
SELECT * FROM nudges WHERE id IN (
    SELECT id FROM (
        SELECT id, at, recipient, state, kind FROM nudges WHERE at >= :start ORDER BY at DESC, id DESC LIMIT :looked_at
    ) AS latest
    WHERE recipient = :recipient AND state = 'sent' AND kind NOT IN ('notice', 'approval', 'answer', 'repeat')
    ORDER BY at DESC, id DESC LIMIT :most
) ORDER BY decided_at DESC, id DESC

-- name: some_schedules
SELECT * FROM schedules WHERE agent = :agent ORDER BY name LIMIT :most OFFSET :skipped
