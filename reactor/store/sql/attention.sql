-- name: recipients
SELECT * FROM recipients WHERE id IN :ids

-- name: lock_recipients
SELECT * FROM recipients WHERE id IN :ids ORDER BY id FOR UPDATE

-- name: releasing_recipients
SELECT r.* FROM recipients r
WHERE r.release_at <= :now AND EXISTS (SELECT 1 FROM hosted_recipients h WHERE h.node = :node AND h.name = r.id)
ORDER BY r.release_at LIMIT :most FOR UPDATE OF r SKIP LOCKED

-- name: next_release
SELECT min(release_at) FROM recipients WHERE release_at > :now

-- name: decide_again
UPDATE recipients SET release_at = :now WHERE id = :id AND release_at IS NOT NULL

-- name: held_nudges
SELECT * FROM nudges WHERE recipient IN :recipients AND state = 'held' ORDER BY id

-- name: nudges_about
SELECT * FROM nudges WHERE matter IN :matters AND matter IS NOT NULL ORDER BY id

-- name: resolve_matter
UPDATE nudges SET resolves = 1 WHERE matter = :matter AND state = 'sent'

-- name: rouse_outlet
-- An alarm does not wait for the back-off of another message. Always an update, so that it takes the row's lock.
UPDATE outlets SET due_at = CASE WHEN due_at IS NULL OR (:rank = 0 AND due_at > :now) THEN :now ELSE due_at END
WHERE id = :id

-- name: due_outlets
SELECT o.* FROM outlets o
WHERE o.due_at <= :now AND o.node IS NULL
    AND EXISTS (SELECT 1 FROM hosted_recipients h WHERE h.node = :node AND h.name = o.recipient)
ORDER BY o.due_at LIMIT :most FOR UPDATE OF o SKIP LOCKED

-- name: next_outlet_due
SELECT min(due_at) FROM outlets WHERE due_at > :now

-- name: lock_outlets
SELECT * FROM outlets WHERE id IN :ids ORDER BY id FOR UPDATE

-- name: first_deliveries
SELECT * FROM deliveries WHERE id IN (
    SELECT (SELECT d.id FROM deliveries d WHERE d.outlet = o.id AND d.state = 'pending' ORDER BY d.rank, d.id LIMIT 1)
    FROM outlets o WHERE o.id IN :outlets
)

-- name: deliveries_of
SELECT * FROM deliveries WHERE message_id IN :messages ORDER BY id

-- name: messages
SELECT * FROM messages WHERE id IN :ids
