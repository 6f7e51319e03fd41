-- For a reactor with `load`: who has work, and who can be loaded. See StoredAgent.

-- name: stored_agents
SELECT id, recipient, zone, version, load_at, load_failures FROM agents WHERE id IN :ids

-- name: stored_agents_of
SELECT id, recipient, zone, version, load_at, load_failures FROM agents WHERE recipient IN :recipients ORDER BY id

-- name: some_agents_of
-- The order is by an expression, or PostgreSQL may walk through all agents by their key.
SELECT id FROM agents WHERE recipient = :recipient AND load_at IS NOT NULL ORDER BY id || '' LIMIT :most

-- name: loadable_agents
SELECT id FROM agents WHERE load_at IS NOT NULL ORDER BY id

-- name: owners_of_hooks
SELECT t.hook, t.agent FROM triggers t JOIN agents a ON a.id = t.agent WHERE t.hook IN :hooks AND a.load_at IS NOT NULL

-- name: agents_with_work
-- With :ours = 1, those that this node hosts. Otherwise those that no node hosts, and that may be loaded now.
-- The most pressing work comes first. An agent appears once for each piece of work.
SELECT a.id FROM (
    SELECT agent FROM wakes WHERE state = 'scheduled' AND rank = 0
    UNION ALL SELECT agent FROM wakes WHERE alarm_at <= :by
    UNION ALL SELECT agent FROM wakes WHERE state = 'running'
    UNION ALL SELECT agent FROM wakes WHERE state = 'scheduled' AND rank IN (1, 2, 3, 4, 5) AND due_at <= :by
    UNION ALL SELECT agent FROM approvals WHERE settled = 0 AND (state <> 'pending' OR expires_at <= :by)
    UNION ALL SELECT agent FROM schedules WHERE due_at <= :by
    UNION ALL SELECT agent FROM problems WHERE tell_at <= :problems_by
) AS due CROSS JOIN agents a
WHERE a.id = due.agent AND CASE WHEN :ours = 1
    THEN EXISTS (SELECT 1 FROM hosted_agents h WHERE h.node = :node AND h.name = a.id)
    ELSE a.load_at <= :by AND NOT EXISTS (SELECT 1 FROM nodes n CROSS JOIN hosted_agents h WHERE h.node = n.id AND h.name = a.id)
END
LIMIT :most

-- name: recipients_with_work
-- As above. The alarms and reminders of an agent that was removed need only its recipient.
SELECT due.recipient FROM (
    SELECT recipient FROM outlets WHERE due_at <= :by
    UNION ALL SELECT recipient FROM escalations WHERE due_at <= :by
    UNION ALL SELECT id FROM recipients WHERE release_at <= :by
    UNION ALL SELECT a.recipient FROM wakes w CROSS JOIN agents a
        WHERE w.alarm_at <= :by AND a.id = w.agent AND a.load_at IS NULL
    UNION ALL SELECT a.recipient FROM schedules s CROSS JOIN agents a
        WHERE s.due_at <= :by AND s.spec LIKE '%"reminder"_true%' AND a.id = s.agent AND a.load_at IS NULL
    UNION ALL SELECT recipient FROM problems WHERE tell_at <= :problems_by
    UNION ALL SELECT id FROM recipients WHERE review_at <= :by
) AS due
WHERE CASE WHEN :ours = 1
    THEN EXISTS (SELECT 1 FROM hosted_recipients h WHERE h.node = :node AND h.name = due.recipient)
    ELSE EXISTS (SELECT 1 FROM agents a WHERE a.recipient = due.recipient AND a.load_at <= :by) AND NOT EXISTS (
        SELECT 1 FROM nodes n CROSS JOIN hosted_recipients h WHERE h.node = n.id AND h.name = due.recipient
    )
END
LIMIT :most

-- name: agents_to_load_anyway
-- Those that watch, which every replica hosts, and those whose last load has failed, since they may have new work.
SELECT a.id FROM agents a
WHERE a.watches = 1 AND a.load_at <= :now
    AND NOT EXISTS (SELECT 1 FROM hosted_agents h WHERE h.node = :node AND h.name = a.id)
UNION ALL SELECT a.id FROM agents a
WHERE a.load_at > 0 AND a.load_at <= :now AND a.load_failures > 0
    AND NOT EXISTS (SELECT 1 FROM nodes n CROSS JOIN hosted_agents h WHERE h.node = n.id AND h.name = a.id)
LIMIT :most

-- name: claim_loads
SELECT id, recipient, zone, version, load_at, load_failures FROM agents
WHERE id IN :ids AND load_at <= :now ORDER BY id FOR UPDATE SKIP LOCKED

-- name: put_off_load
UPDATE agents SET load_at = :at, load_failures = :failures WHERE id = :id AND load_at IS NOT NULL

-- name: next_load
-- Of the work that no other stage's deadline covers.
SELECT min(load_at) FROM agents WHERE load_at > 0 AND load_at > :now
