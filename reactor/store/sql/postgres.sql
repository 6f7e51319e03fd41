-- Only for PostgreSQL.

-- name: renew_lease
INSERT INTO nodes (id, alive_until, format, polls)
VALUES (:node, extract(epoch FROM clock_timestamp())::float8 + :lease, :format, :polls)
ON CONFLICT (id) DO UPDATE SET alive_until = excluded.alive_until, polls = excluded.polls
RETURNING xmax::text <> '0'

-- name: dead_nodes
-- After the database's own restart, everyone gets a whole lease to come back.
SELECT id FROM nodes WHERE alive_until < extract(epoch FROM clock_timestamp())
    AND extract(epoch FROM clock_timestamp() - pg_postmaster_start_time())::float8 > :lease

-- name: cut_connections
-- A pooled session has our name only within our transaction. One that is not stuck may be someone else's in a moment.
SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name IN :direct
    OR application_name IN :pooled AND extract(epoch FROM clock_timestamp() - xact_start)::float8 > :stuck

-- name: start_commits
INSERT INTO commits (node, number) VALUES (:node, 0) ON CONFLICT DO NOTHING

-- name: mark_commit
INSERT INTO commits (node, number) VALUES (:node, :number) ON CONFLICT (node) DO UPDATE SET number = excluded.number

-- name: last_commit
-- The lock makes it wait for a commit that is still under way.
SELECT number FROM commits WHERE node = :node FOR UPDATE

-- name: send_hint
WITH kept AS (INSERT INTO hints (node, payload) SELECT id, :payload::text FROM nodes WHERE polls)
SELECT pg_notify(:channel, :payload)

-- name: take_hints
WITH taken AS (DELETE FROM hints WHERE node = :node RETURNING payload) SELECT DISTINCT payload FROM taken

-- name: drop_unread_hints
DELETE FROM hints WHERE node NOT IN (SELECT id FROM nodes)

-- name: count_replicas
SELECT count(*) FROM nodes n WHERE alive_until > extract(epoch FROM clock_timestamp())
    AND EXISTS (SELECT 1 FROM hosted_agents h WHERE h.node = n.id)

-- name: older_replicas
-- It runs before any migration, so on format 1 too, whose nodes name no format.
SELECT count(*) FROM nodes n WHERE coalesce((to_jsonb(n) ->> 'format')::int, 1) < :format AND (
    n.alive_until > extract(epoch FROM clock_timestamp())
    OR 'reactor ' || n.id IN (SELECT application_name FROM pg_stat_activity)
)
