-- name: nudges_to_rate
SELECT * FROM nudges WHERE recipient = :recipient AND id IN (
    SELECT id FROM nudges WHERE id = :id
    UNION SELECT id FROM nudges WHERE message_id = :id
    UNION SELECT id FROM nudges WHERE wake_id = :id
) ORDER BY urgency DESC, id

-- name: verdicts_of
SELECT id, verdict FROM ratings WHERE id IN :ids
