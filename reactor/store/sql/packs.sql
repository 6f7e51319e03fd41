-- Packs of old silent wakes. See packs.py.

-- name: packs
SELECT * FROM packs WHERE id IN :ids

-- name: packs_of_agent
SELECT id FROM packs WHERE agent = :agent ORDER BY last_at

-- name: packs_between
SELECT p.id, p.last_at FROM agents a JOIN packs p ON p.agent = a.id
WHERE a.recipient = :recipient AND p.last_at >= :start AND p.first_at <= :stop ORDER BY p.last_at DESC

-- name: packs_with_ids
SELECT pack FROM pack_entries WHERE id_start >= :low AND id_start <= :high ORDER BY id_start LIMIT :most

-- name: packs_with_keys
SELECT pack FROM pack_entries WHERE key_hash IN :hashes AND key_hash <> 0

-- name: lines_of_wakes
SELECT line, at, kind, agent, subject, detail FROM journal WHERE subject IN :wakes AND subject IS NOT NULL ORDER BY line

-- name: lock_last_pack
SELECT * FROM packs WHERE agent = :agent ORDER BY last_at DESC LIMIT 1 FOR UPDATE SKIP LOCKED

-- name: drop_pack
DELETE FROM packs WHERE id = :id

-- name: add_pack_entry
INSERT INTO pack_entries (pack, id_start, key_hash) VALUES (:pack, :id_start, :key_hash)

-- name: drop_pack_entry
-- `+ 0` keeps the planner on the index of ids.
DELETE FROM pack_entries WHERE id_start = :id_start AND pack = :pack AND key_hash + 0 = :key_hash
