-- A schedule's pause and its count of failures move to its switch. See format_2.py.
ALTER TABLE switches ADD COLUMN kind TEXT NOT NULL DEFAULT 'trigger';
ALTER TABLE switches ADD COLUMN on_trial INTEGER NOT NULL DEFAULT 0;

-- The newest format that a node knows.
ALTER TABLE nodes ADD COLUMN format INTEGER NOT NULL DEFAULT 1;

-- Why a gate last refused a wake.
ALTER TABLE wakes ADD COLUMN parked_for TEXT;
