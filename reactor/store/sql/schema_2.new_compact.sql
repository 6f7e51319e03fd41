-- An agent's old silent wakes, compressed together. The times are the first and last at which one ended. See packs.py.
CREATE TABLE packs (
    id BIGINT PRIMARY KEY,
    agent TEXT NOT NULL,
    first_at DOUBLE PRECISION NOT NULL,
    last_at DOUBLE PRECISION NOT NULL,
    size INTEGER NOT NULL,
    body BYTEA NOT NULL
);
CREATE INDEX packs_by_agent ON packs (agent, last_at);
CREATE INDEX packs_by_age ON packs (first_at, id);

-- Which pack to open for an id or an event's key. There is about one row for each event.
CREATE TABLE pack_entries (pack BIGINT NOT NULL, id_start BIGINT NOT NULL, key_hash BIGINT NOT NULL);
CREATE INDEX pack_entries_by_id ON pack_entries (id_start);
CREATE INDEX pack_entries_by_key ON pack_entries (key_hash) WHERE key_hash <> 0;

CREATE INDEX wakes_silent ON wakes (agent, id) WHERE outcome = 'silent';
