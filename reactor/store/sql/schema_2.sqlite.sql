-- SQLite before 3.35 cannot drop a column, so the table is made anew.
ALTER TABLE schedules RENAME TO schedules_1;
CREATE TABLE schedules (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    name TEXT NOT NULL,
    owner TEXT NOT NULL,
    spec TEXT NOT NULL,
    follows TEXT,
    next_slot DOUBLE PRECISION,
    due_at DOUBLE PRECISION,
    planned_at DOUBLE PRECISION NOT NULL,
    fire_count INTEGER NOT NULL,
    missed_count INTEGER NOT NULL,
    last_fire_at DOUBLE PRECISION,
    last_wake_id TEXT
);
INSERT INTO schedules
SELECT id, agent, name, owner, spec, follows, next_slot, due_at, planned_at, fire_count, missed_count,
    last_fire_at, last_wake_id
FROM schedules_1;
DROP TABLE schedules_1;
CREATE INDEX schedules_by_agent ON schedules (agent);
CREATE INDEX schedules_due ON schedules (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX schedules_following ON schedules (follows) WHERE follows IS NOT NULL;
CREATE INDEX schedules_spent ON schedules (planned_at, id) WHERE next_slot IS NULL AND follows IS NULL;
