-- Each personal_ query defines one person's rows in one table. See personal_rows.py for the arguments.
-- History has no index by person, since every wake would pay for it. So `> :after` walks a table from that key on.

-- name: history_marks
-- Well before each table's end, since keys are not committed quite in their order.
SELECT
    coalesce((SELECT id FROM nudges ORDER BY id DESC LIMIT 1 OFFSET :margin), ''),
    coalesce((SELECT id FROM messages ORDER BY id DESC LIMIT 1 OFFSET :margin), ''),
    coalesce((SELECT id FROM wakes ORDER BY id DESC LIMIT 1 OFFSET :margin), ''),
    coalesce((SELECT id FROM events ORDER BY id DESC LIMIT 1 OFFSET :margin), ''),
    coalesce((SELECT id FROM approvals ORDER BY id DESC LIMIT 1 OFFSET :margin), ''),
    coalesce((SELECT line FROM journal ORDER BY line DESC LIMIT 1 OFFSET :margin), 0)

-- name: personal_nudges
-- A notice to the operator says whom it is about by its agent or its source.
SELECT * FROM nudges WHERE id > :after AND (
    recipient = :recipient OR (kind = 'notice' AND :erasing = 1 AND (agent IN :agents OR source = :about))
)

-- name: personal_messages
-- Also those that carry nothing but such notices.
SELECT * FROM messages WHERE id IN (
    SELECT id FROM messages WHERE id > :after AND recipient = :recipient
    UNION ALL
    SELECT n.message_id FROM nudges n WHERE n.id IN :nudges AND n.recipient <> :recipient
        AND NOT EXISTS (SELECT 1 FROM nudges o WHERE o.message_id = n.message_id AND NOT (o.id IN :nudges))
)

-- name: personal_wakes
-- An agent may have worked for somebody else before. A wake that has ended belongs to whom it spoke to.
SELECT * FROM wakes WHERE id IN (
    SELECT w.id FROM wakes w WHERE w.id > :after AND w.agent IN :agents AND (w.ended_at IS NULL OR NOT EXISTS (
        SELECT 1 FROM nudges n WHERE n.wake_id = w.id AND n.recipient <> :recipient AND n.kind <> 'notice'
    ))
    UNION ALL
    SELECT w.id FROM nudges n JOIN wakes w ON w.id = n.wake_id
    WHERE n.id IN :nudges AND n.kind <> 'notice' AND w.ended_at IS NOT NULL
)

-- name: personal_events
-- An event belongs to the agent that received it, as a letter does. Its wake may be gone.
SELECT * FROM events WHERE id IN (
    SELECT id FROM events WHERE wake_id IN :wakes
    UNION ALL
    SELECT e.id FROM events e
    WHERE e.id > :after AND e.agent IN :agents AND NOT EXISTS (SELECT 1 FROM wakes w WHERE w.id = e.wake_id)
)

-- name: personal_approvals
SELECT a.* FROM approvals a WHERE a.id > :after AND (
    a.wake_id IN :wakes OR (a.agent IN :agents AND NOT EXISTS (SELECT 1 FROM wakes w WHERE w.id = a.wake_id))
)

-- name: personal_journal
-- A line belongs to the owner of its subject; failing that, to the recipient that it names; failing that, to its agent.
SELECT line, at, kind, agent, subject, detail FROM journal WHERE line IN (
    SELECT line FROM journal WHERE subject IN :subjects AND subject IS NOT NULL
    UNION ALL
    SELECT j.line FROM journal j WHERE j.line > :after AND CASE
        WHEN j.subject >= 'w' THEN CASE  -- a wake's id. SQLite would evaluate both sides of an AND here
            WHEN j.agent IN :agents THEN NOT EXISTS (SELECT 1 FROM wakes w WHERE w.id = j.subject)
        END
        WHEN j.subject IS NULL THEN CASE
            WHEN j.agent IS NULL OR j.kind = 'miss_recorded' THEN replace(j.detail, :named, '') <> j.detail
            ELSE j.agent IN :agents
        END
        WHEN EXISTS (SELECT 1 FROM messages m WHERE m.id = j.subject) THEN 1 = 0
        WHEN EXISTS (SELECT 1 FROM nudges n WHERE n.id = j.subject) THEN 1 = 0
        -- Its nudge or message has been pruned, and it is the next to go. If it may be theirs, it is erased now.
        WHEN :erasing = 1 AND (j.agent IN :agents OR j.agent LIKE '%, %') THEN 1 = 1
        ELSE coalesce(
            (
                SELECT replace(q.detail, :named, '') <> q.detail FROM journal q
                WHERE q.subject = j.subject AND q.kind = 'message_queued' LIMIT 1
            ),
            j.agent IN :agents OR (:erasing = 1 AND j.agent IS NULL)
        )
    END
)

-- name: personal_recipients
SELECT * FROM recipients WHERE id = :recipient

-- name: personal_agents
SELECT * FROM agents WHERE id IN :agents

-- name: personal_triggers
SELECT * FROM triggers WHERE agent IN :agents

-- name: personal_schedules
SELECT * FROM schedules WHERE agent IN :agents

-- name: personal_switches
SELECT * FROM switches WHERE agent IN :agents

-- name: personal_notes
SELECT * FROM notes WHERE agent IN :agents

-- name: personal_estimates
SELECT * FROM estimates WHERE agent IN :agents

-- name: personal_idle_tasks
SELECT * FROM idle_tasks WHERE agent IN :agents

-- name: personal_tallies
SELECT agent, day, wakes, free_wakes, silences, unsure, failures, messages, tokens, cost,
    last_wake_id, stopped, gate_tokens, gate_cost, passed, passed_tokens, passed_cost
FROM tallies WHERE agent IN :agents

-- name: personal_problems
SELECT * FROM problems WHERE id IN (
    SELECT id FROM problems WHERE agent IN :agents UNION ALL SELECT id FROM problems WHERE recipient = :recipient
)

-- name: personal_outlets
SELECT * FROM outlets WHERE recipient = :recipient

-- name: personal_deliveries
SELECT * FROM deliveries WHERE message_id IN :messages

-- name: personal_refs
SELECT * FROM refs WHERE id IN (
    SELECT id FROM refs WHERE message_id IN :messages
    UNION ALL SELECT id FROM refs WHERE id >= :recipient_low AND id < :recipient_high
)

-- name: personal_escalations
SELECT * FROM escalations WHERE recipient = :recipient

-- name: personal_exchanges
SELECT * FROM exchanges WHERE recipient = :recipient

-- name: personal_ratings
SELECT * FROM ratings WHERE id IN (
    SELECT id FROM ratings WHERE recipient = :recipient UNION ALL SELECT id FROM ratings WHERE id IN :nudges
)

-- name: personal_memories
-- Two owners hold keys of many people: the pacing of lanes, and format 1's marks of failed sinks.
SELECT owner, key, value FROM memories WHERE owner >= :agent_low AND owner < :agent_high
UNION ALL SELECT owner, key, value FROM memories WHERE owner IN :owners
UNION ALL SELECT owner, key, value FROM memories WHERE owner = :pacing AND key >= :lane_low AND key < :lane_high
UNION ALL SELECT owner, key, value FROM memories WHERE owner = 'sink failed' AND key >= :outlet_low AND key < :outlet_high

-- name: personal_duties
SELECT name, node FROM duties WHERE name >= :agent_low AND name < :agent_high

-- name: personal_declarations
SELECT agent, owner, node, names, fingerprint, gone_at FROM declarations WHERE agent IN :agents

-- name: personal_hosted_agents
SELECT node, name FROM hosted_agents WHERE name IN :agents

-- name: personal_hosted_recipients
SELECT node, name FROM hosted_recipients WHERE name = :recipient

-- name: lock_spend_of
SELECT day, wakes, free_wakes, tokens, cost FROM tallies WHERE agent IN :agents ORDER BY day, agent FOR UPDATE

-- name: messages_telling_of
-- A nudge's words are in its message, in a review, and in what that message was merged into after an outage.
SELECT * FROM messages WHERE id IN (
    SELECT message_id FROM nudges WHERE id IN :nudges
    UNION ALL SELECT review_id FROM nudges WHERE id IN :nudges
    UNION ALL SELECT d.merged_into FROM nudges n JOIN deliveries d ON d.message_id = n.message_id WHERE n.id IN :nudges
) AND recipient <> :recipient ORDER BY id FOR UPDATE

-- name: nudges_told_in
SELECT * FROM nudges WHERE id IN (
    SELECT id FROM nudges WHERE message_id = :message
    UNION ALL SELECT id FROM nudges WHERE review_id = :message
    UNION ALL SELECT n.id FROM deliveries d JOIN nudges n ON n.message_id = d.message_id WHERE d.merged_into = :message
) ORDER BY id

-- name: set_agent_of_lines
UPDATE journal SET agent = :agent WHERE subject = :subject

-- name: blank_last_line
UPDATE journal SET kind = 'line_erased', agent = NULL, subject = NULL, detail = '{}' WHERE line = :line
