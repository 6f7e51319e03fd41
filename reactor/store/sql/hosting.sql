-- name: add_node
INSERT INTO nodes (id, format) VALUES (:node, :format) ON CONFLICT DO NOTHING

-- name: drop_node
DELETE FROM nodes WHERE id = :node

-- name: drop_other_nodes
DELETE FROM nodes WHERE id <> :node

-- name: drop_orphaned_agents
DELETE FROM hosted_agents WHERE node NOT IN (SELECT id FROM nodes)

-- name: drop_orphaned_recipients
DELETE FROM hosted_recipients WHERE node NOT IN (SELECT id FROM nodes)

-- name: free_orphaned_outlets
UPDATE outlets SET node = NULL WHERE due_at IS NOT NULL AND node IS NOT NULL AND node NOT IN (SELECT id FROM nodes)

-- name: free_orphaned_wakes
-- So that they stay orphans even if their node joins again.
UPDATE wakes SET node = NULL WHERE state = 'running' AND node IS NOT NULL AND node NOT IN (SELECT id FROM nodes)

-- name: free_orphaned_approvals
UPDATE approvals SET node = NULL WHERE settled = 0 AND node IS NOT NULL AND node NOT IN (SELECT id FROM nodes)

-- name: drop_orphaned_duties
DELETE FROM duties WHERE node NOT IN (SELECT id FROM nodes)

-- name: drop_orphaned_commits
DELETE FROM commits WHERE node NOT IN (SELECT id FROM nodes)

-- name: take_duty
INSERT INTO duties (name, node) VALUES (:name, :node) ON CONFLICT DO NOTHING

-- name: duties_of
SELECT name FROM duties WHERE name IN :names AND node = :node

-- name: give_up_duty
DELETE FROM duties WHERE name = :name AND node = :node

-- name: host_agent
INSERT INTO hosted_agents (node, name) VALUES (:node, :name) ON CONFLICT DO NOTHING

-- name: unhost_agent
DELETE FROM hosted_agents WHERE node = :node AND name = :name

-- name: host_recipient
INSERT INTO hosted_recipients (node, name) VALUES (:node, :name) ON CONFLICT DO NOTHING

-- name: unhost_recipient
DELETE FROM hosted_recipients WHERE node = :node AND name = :name

-- name: add_recipient
INSERT INTO recipients (id, attention, version) VALUES (:id, '{}', :version) ON CONFLICT DO NOTHING

-- name: add_agent
INSERT INTO agents (id, recipient, zone, watches) VALUES (:id, :recipient, :zone, :watches)
ON CONFLICT (id) DO UPDATE
SET recipient = excluded.recipient, zone = excluded.zone, watches = excluded.watches, load_at = 0, load_failures = 0

-- name: set_hook
UPDATE triggers SET hook = :hook WHERE id = :id

-- name: retry_outlets_of
UPDATE outlets SET due_at = :now WHERE recipient = :recipient AND due_at > :now

-- name: unpark_wakes_of
UPDATE wakes SET due_at = CASE WHEN created_at < :now THEN created_at ELSE :now END
WHERE state = 'scheduled' AND rank IN (0, 1, 2, 3, 4, 5) AND due_at IS NULL AND agent IN :agents

-- name: recipient_versions
SELECT id, version FROM recipients WHERE id IN :ids

-- name: agent_versions
SELECT id, version FROM agents WHERE id IN :ids

-- name: set_recipient_version
UPDATE recipients SET version = :version WHERE id = :id

-- name: set_agent_version
UPDATE agents SET version = :version WHERE id = :id

-- name: mark_removed
UPDATE agents SET load_at = NULL WHERE id = :id

-- name: hand_back_wakes
UPDATE wakes SET node = NULL WHERE state = 'running' AND node = :node AND agent IN :agents

-- name: hand_back_approvals
UPDATE approvals SET node = NULL WHERE settled = 0 AND node = :node AND agent IN :agents

-- name: hand_back_outlets
UPDATE outlets SET node = NULL WHERE recipient = :recipient AND node = :node

-- name: add_outlet
INSERT INTO outlets (id, recipient, sink) VALUES (:id, :recipient, :sink) ON CONFLICT DO NOTHING

-- name: known_agents
SELECT * FROM agents WHERE id IN :ids

-- name: triggers_of
SELECT * FROM triggers WHERE agent IN :agents ORDER BY id

-- name: drop_trigger
DELETE FROM triggers WHERE id = :id

-- name: set_problem
UPDATE triggers SET problem = :problem WHERE id = :id

-- name: recall
SELECT key, value FROM memories WHERE owner = :owner

-- name: recall_one
SELECT value FROM memories WHERE owner = :owner AND key = :key

-- name: remember
INSERT INTO memories (owner, key, value) VALUES (:owner, :key, :value) ON CONFLICT (owner, key) DO UPDATE SET value = excluded.value

-- name: forget
DELETE FROM memories WHERE owner = :owner AND key = :key
