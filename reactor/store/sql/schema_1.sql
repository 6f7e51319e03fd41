-- Format 1, which is released: change it only by a later migration. Times are epoch seconds.

-- A node is one running reactor. It works only for the agents and recipients that it hosts.
CREATE TABLE nodes (id TEXT PRIMARY KEY, alive_until DOUBLE PRECISION) WITHOUT ROWID;
CREATE TABLE hosted_agents (node TEXT, name TEXT, PRIMARY KEY (node, name)) WITHOUT ROWID;
CREATE TABLE hosted_recipients (node TEXT, name TEXT, PRIMARY KEY (node, name)) WITHOUT ROWID;
CREATE TABLE duties (name TEXT PRIMARY KEY, node TEXT NOT NULL) WITHOUT ROWID;
-- The number of a node's last transaction, for when the answer to a COMMIT is lost.
CREATE TABLE commits (node TEXT PRIMARY KEY, number BIGINT NOT NULL) WITHOUT ROWID;
CREATE TABLE declarations (
    agent TEXT,
    owner TEXT,
    node TEXT,
    names TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    gone_at DOUBLE PRECISION,
    PRIMARY KEY (agent, owner, node)
);

CREATE TABLE agents (id TEXT PRIMARY KEY, recipient TEXT NOT NULL, zone TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX agents_by_recipient ON agents (recipient);

CREATE TABLE triggers (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    problem TEXT
) WITHOUT ROWID;
CREATE INDEX triggers_by_agent ON triggers (agent);

-- What triggers, sinks and stages remember across restarts.
CREATE TABLE memories (owner TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (owner, key)) WITHOUT ROWID;

CREATE TABLE switches (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    source TEXT NOT NULL,
    off_by TEXT,
    reason TEXT,
    failures INTEGER NOT NULL,
    failing TEXT NOT NULL,
    retry_at DOUBLE PRECISION
) WITHOUT ROWID;
CREATE INDEX switches_by_agent ON switches (agent);
CREATE INDEX switches_cooling ON switches (retry_at) WHERE retry_at IS NOT NULL;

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
    paused_by TEXT,
    fire_count INTEGER NOT NULL,
    missed_count INTEGER NOT NULL,
    consecutive_failures INTEGER NOT NULL,
    last_fire_at DOUBLE PRECISION,
    last_wake_id TEXT
);
CREATE INDEX schedules_by_agent ON schedules (agent);
CREATE INDEX schedules_due ON schedules (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX schedules_following ON schedules (follows) WHERE follows IS NOT NULL;

CREATE TABLE events (
    id TEXT PRIMARY KEY,
    wake_id TEXT NOT NULL,
    agent TEXT NOT NULL,
    source TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    text TEXT NOT NULL,
    identity TEXT,
    topic TEXT,
    urgency INTEGER,
    data TEXT,
    expires_at DOUBLE PRECISION,
    resolves INTEGER NOT NULL,
    untrusted INTEGER NOT NULL,
    cause TEXT,
    depth INTEGER NOT NULL
);
CREATE INDEX events_by_wake ON events (wake_id);
CREATE INDEX events_by_cause ON events (cause) WHERE cause IS NOT NULL;
-- A slot is an event keyed by its time, so this also refuses a second wake for one slot.
CREATE UNIQUE INDEX events_once ON events (identity) WHERE identity IS NOT NULL;

CREATE TABLE wakes (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    source TEXT NOT NULL,
    terms TEXT NOT NULL,
    created_at DOUBLE PRECISION NOT NULL,
    due_at DOUBLE PRECISION,
    rank INTEGER NOT NULL,
    state TEXT NOT NULL,
    lane TEXT,
    size INTEGER NOT NULL,
    topic TEXT,
    schedule TEXT,
    slot DOUBLE PRECISION,
    start_by DOUBLE PRECISION,
    alarm_at DOUBLE PRECISION,
    told INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    crashes INTEGER NOT NULL,
    node TEXT,
    started_at DOUBLE PRECISION,
    ended_at DOUBLE PRECISION,
    outcome TEXT,
    approval TEXT
) WITHOUT ROWID;
CREATE INDEX wakes_scheduled ON wakes (rank, due_at, id) WHERE state = 'scheduled';
CREATE INDEX wakes_open ON wakes (lane) WHERE lane IS NOT NULL;
CREATE UNIQUE INDEX wakes_running ON wakes (lane) WHERE state = 'running';
CREATE INDEX wakes_alarmed ON wakes (alarm_at) WHERE alarm_at IS NOT NULL;

CREATE TABLE recipients (
    id TEXT PRIMARY KEY,
    attention TEXT NOT NULL,
    release_at DOUBLE PRECISION,
    review_at DOUBLE PRECISION,
    review_plan TEXT
);
CREATE INDEX recipients_releasing ON recipients (release_at) WHERE release_at IS NOT NULL;
CREATE INDEX recipients_reviewing ON recipients (review_at) WHERE review_at IS NOT NULL;

CREATE TABLE nudges (
    id TEXT PRIMARY KEY,
    wake_id TEXT UNIQUE,
    agent TEXT NOT NULL,
    source TEXT NOT NULL,
    recipient TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    text TEXT NOT NULL,
    urgency INTEGER NOT NULL,
    kind TEXT NOT NULL,
    topic TEXT,
    matter TEXT,
    expires_at DOUBLE PRECISION,
    quiet TEXT,
    resolves INTEGER NOT NULL,
    state TEXT NOT NULL,
    rule TEXT NOT NULL,
    decided_at DOUBLE PRECISION NOT NULL,
    message_id TEXT,
    review_id TEXT,
    first_urgency INTEGER,
    first_matter TEXT,
    first_resolves INTEGER
);
CREATE INDEX nudges_by_matter ON nudges (matter) WHERE matter IS NOT NULL;
CREATE INDEX nudges_held ON nudges (recipient) WHERE state = 'held';
CREATE INDEX nudges_for_review ON nudges (recipient, id) WHERE state IN ('review', 'repeat', 'updated');
CREATE INDEX nudges_by_message ON nudges (message_id) WHERE message_id IS NOT NULL;
CREATE INDEX nudges_by_review ON nudges (review_id) WHERE review_id IS NOT NULL;

CREATE TABLE messages (
    id TEXT PRIMARY KEY,
    recipient TEXT NOT NULL,
    agent TEXT NOT NULL,
    kind TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    text TEXT NOT NULL,
    urgency INTEGER NOT NULL,
    topic TEXT
);

CREATE TABLE outlets (
    id TEXT PRIMARY KEY,
    recipient TEXT NOT NULL,
    sink TEXT NOT NULL,
    due_at DOUBLE PRECISION,
    node TEXT,
    problem TEXT
) WITHOUT ROWID;
CREATE INDEX outlets_by_recipient ON outlets (recipient);
CREATE INDEX outlets_due ON outlets (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE deliveries (
    id TEXT PRIMARY KEY,
    message_id TEXT NOT NULL,
    outlet TEXT NOT NULL,
    rank INTEGER NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    state TEXT NOT NULL,
    attempts INTEGER NOT NULL,
    error TEXT
) WITHOUT ROWID;
CREATE INDEX deliveries_by_message ON deliveries (message_id);
CREATE INDEX deliveries_pending ON deliveries (outlet, rank, id) WHERE state = 'pending';
CREATE INDEX deliveries_failed ON deliveries (outlet) WHERE state = 'failed';

-- An agent's figures for one day in its recipient's zone, so that no report has to count history.
CREATE TABLE tallies (
    agent TEXT,
    day TEXT,
    wakes INTEGER NOT NULL,
    silences INTEGER NOT NULL,
    unsure INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    messages INTEGER NOT NULL,
    tokens BIGINT NOT NULL,
    cost DOUBLE PRECISION NOT NULL,
    last_wake_id TEXT,
    PRIMARY KEY (agent, day)
) WITHOUT ROWID;
CREATE INDEX tallies_by_day ON tallies (day);

CREATE TABLE journal (
    line INTEGER PRIMARY KEY,
    at DOUBLE PRECISION NOT NULL,
    kind TEXT NOT NULL,
    agent TEXT,
    subject TEXT,
    detail TEXT NOT NULL
);
CREATE INDEX journal_by_subject ON journal (subject) WHERE subject IS NOT NULL;

-- What a person thought of a nudge, under the nudge's id; or a miss, under an id of its own.
CREATE TABLE ratings (
    id TEXT PRIMARY KEY,
    recipient TEXT NOT NULL,
    agent TEXT,
    day TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    verdict TEXT NOT NULL,
    text TEXT
);
CREATE INDEX ratings_by_day ON ratings (day);

CREATE TABLE approvals (
    id TEXT PRIMARY KEY,
    wake_id TEXT NOT NULL,
    agent TEXT NOT NULL,
    tool TEXT NOT NULL,
    arguments TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    expires_at DOUBLE PRECISION NOT NULL,
    state TEXT NOT NULL,
    node TEXT,
    settled INTEGER NOT NULL
);
CREATE INDEX approvals_open ON approvals (agent) WHERE settled = 0;

-- Pruning walks these from their old end.
CREATE INDEX nudges_by_age ON nudges (at, id);
CREATE INDEX messages_by_age ON messages (at, id);
CREATE INDEX wakes_by_age ON wakes (ended_at, id) WHERE ended_at IS NOT NULL;
CREATE INDEX events_by_age ON events (at, id);
CREATE INDEX approvals_by_age ON approvals (at, id);
CREATE INDEX journal_by_age ON journal (at, line);
CREATE INDEX schedules_spent ON schedules (planned_at, id) WHERE next_slot IS NULL AND follows IS NULL;
