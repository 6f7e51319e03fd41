CREATE SCHEMA released;
CREATE TABLE released.agents (
    id text NOT NULL COLLATE pg_catalog."C",
    recipient text NOT NULL COLLATE pg_catalog."C",
    zone text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE released.approvals (
    id text NOT NULL COLLATE pg_catalog."C",
    wake_id text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    tool text NOT NULL COLLATE pg_catalog."C",
    arguments text NOT NULL COLLATE pg_catalog."C",
    at double precision NOT NULL,
    expires_at double precision NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    node text COLLATE pg_catalog."C",
    settled integer NOT NULL
);
CREATE TABLE released.commits (
    node text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL
);
CREATE TABLE released.declarations (
    agent text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    node text NOT NULL COLLATE pg_catalog."C",
    names text NOT NULL COLLATE pg_catalog."C",
    fingerprint text NOT NULL COLLATE pg_catalog."C",
    gone_at double precision
);
CREATE TABLE released.deliveries (
    id text NOT NULL COLLATE pg_catalog."C",
    message_id text NOT NULL COLLATE pg_catalog."C",
    outlet text NOT NULL COLLATE pg_catalog."C",
    rank integer NOT NULL,
    at double precision NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    attempts integer NOT NULL,
    error text COLLATE pg_catalog."C"
);
CREATE TABLE released.duties (
    name text NOT NULL COLLATE pg_catalog."C",
    node text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE released.events (
    id text NOT NULL COLLATE pg_catalog."C",
    wake_id text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL COLLATE pg_catalog."C",
    at double precision NOT NULL,
    text text NOT NULL COLLATE pg_catalog."C",
    identity text COLLATE pg_catalog."C",
    topic text COLLATE pg_catalog."C",
    urgency integer,
    data text COLLATE pg_catalog."C",
    expires_at double precision,
    resolves integer NOT NULL,
    untrusted integer NOT NULL,
    cause text COLLATE pg_catalog."C",
    depth integer NOT NULL
);
CREATE TABLE released.format (
    version integer
);
CREATE TABLE released.hosted_agents (
    node text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE released.hosted_recipients (
    node text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE released.journal (
    line bigint NOT NULL,
    at double precision NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    agent text COLLATE pg_catalog."C",
    subject text COLLATE pg_catalog."C",
    detail text NOT NULL COLLATE pg_catalog."C"
);
CREATE SEQUENCE released.journal_line_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE released.journal_line_seq OWNED BY released.journal.line;
CREATE TABLE released.memories (
    owner text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE released.messages (
    id text NOT NULL COLLATE pg_catalog."C",
    recipient text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    at double precision NOT NULL,
    text text NOT NULL COLLATE pg_catalog."C",
    urgency integer NOT NULL,
    topic text COLLATE pg_catalog."C"
);
CREATE TABLE released.nodes (
    id text NOT NULL COLLATE pg_catalog."C",
    alive_until double precision
);
CREATE TABLE released.nudges (
    id text NOT NULL COLLATE pg_catalog."C",
    wake_id text COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL COLLATE pg_catalog."C",
    recipient text NOT NULL COLLATE pg_catalog."C",
    at double precision NOT NULL,
    text text NOT NULL COLLATE pg_catalog."C",
    urgency integer NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    topic text COLLATE pg_catalog."C",
    matter text COLLATE pg_catalog."C",
    expires_at double precision,
    quiet text COLLATE pg_catalog."C",
    resolves integer NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    rule text NOT NULL COLLATE pg_catalog."C",
    decided_at double precision NOT NULL,
    message_id text COLLATE pg_catalog."C",
    review_id text COLLATE pg_catalog."C",
    first_urgency integer,
    first_matter text COLLATE pg_catalog."C",
    first_resolves integer
);
CREATE TABLE released.outlets (
    id text NOT NULL COLLATE pg_catalog."C",
    recipient text NOT NULL COLLATE pg_catalog."C",
    sink text NOT NULL COLLATE pg_catalog."C",
    due_at double precision,
    node text COLLATE pg_catalog."C",
    problem text COLLATE pg_catalog."C"
);
CREATE TABLE released.ratings (
    id text NOT NULL COLLATE pg_catalog."C",
    recipient text NOT NULL COLLATE pg_catalog."C",
    agent text COLLATE pg_catalog."C",
    day text NOT NULL COLLATE pg_catalog."C",
    at double precision NOT NULL,
    verdict text NOT NULL COLLATE pg_catalog."C",
    text text COLLATE pg_catalog."C"
);
CREATE TABLE released.recipients (
    id text NOT NULL COLLATE pg_catalog."C",
    attention text NOT NULL COLLATE pg_catalog."C",
    release_at double precision,
    review_at double precision,
    review_plan text COLLATE pg_catalog."C"
);
CREATE TABLE released.schedules (
    id text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    spec text NOT NULL COLLATE pg_catalog."C",
    follows text COLLATE pg_catalog."C",
    next_slot double precision,
    due_at double precision,
    planned_at double precision NOT NULL,
    paused_by text COLLATE pg_catalog."C",
    fire_count integer NOT NULL,
    missed_count integer NOT NULL,
    consecutive_failures integer NOT NULL,
    last_fire_at double precision,
    last_wake_id text COLLATE pg_catalog."C"
);
CREATE TABLE released.switches (
    id text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL COLLATE pg_catalog."C",
    off_by text COLLATE pg_catalog."C",
    reason text COLLATE pg_catalog."C",
    failures integer NOT NULL,
    failing text NOT NULL COLLATE pg_catalog."C",
    retry_at double precision
);
CREATE TABLE released.tallies (
    agent text NOT NULL COLLATE pg_catalog."C",
    day text NOT NULL COLLATE pg_catalog."C",
    wakes integer NOT NULL,
    silences integer NOT NULL,
    unsure integer NOT NULL,
    failures integer NOT NULL,
    messages integer NOT NULL,
    tokens bigint NOT NULL,
    cost double precision NOT NULL,
    last_wake_id text COLLATE pg_catalog."C"
);
CREATE TABLE released.triggers (
    id text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    problem text COLLATE pg_catalog."C"
);
CREATE TABLE released.wakes (
    id text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL COLLATE pg_catalog."C",
    terms text NOT NULL COLLATE pg_catalog."C",
    created_at double precision NOT NULL,
    due_at double precision,
    rank integer NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    lane text COLLATE pg_catalog."C",
    size integer NOT NULL,
    topic text COLLATE pg_catalog."C",
    schedule text COLLATE pg_catalog."C",
    slot double precision,
    start_by double precision,
    alarm_at double precision,
    told integer NOT NULL,
    attempt integer NOT NULL,
    crashes integer NOT NULL,
    node text COLLATE pg_catalog."C",
    started_at double precision,
    ended_at double precision,
    outcome text COLLATE pg_catalog."C",
    approval text COLLATE pg_catalog."C"
);
ALTER TABLE ONLY released.journal ALTER COLUMN line SET DEFAULT nextval('released.journal_line_seq'::regclass);
INSERT INTO released.agents VALUES ('all_failing', 'default', 'Europe/Rome');
INSERT INTO released.agents VALUES ('asleep', 'default', 'Europe/Rome');
INSERT INTO released.agents VALUES ('beat', 'default', 'Europe/Rome');
INSERT INTO released.agents VALUES ('by_agent', 'default', 'Europe/Rome');
INSERT INTO released.agents VALUES ('by_person', 'default', 'Europe/Rome');
INSERT INTO released.agents VALUES ('cooling', 'default', 'Europe/Rome');
INSERT INTO released.agents VALUES ('deaf', 'default', 'Europe/Rome');
INSERT INTO released.agents VALUES ('door', 'default', 'Europe/Rome');
INSERT INTO released.agents VALUES ('failing', 'default', 'Europe/Rome');
INSERT INTO released.agents VALUES ('overruled', 'default', 'Europe/Rome');
INSERT INTO released.agents VALUES ('trial', 'default', 'Europe/Rome');
INSERT INTO released.agents VALUES ('trial_events', 'default', 'Europe/Rome');
INSERT INTO released.agents VALUES ('trial_paused', 'default', 'Europe/Rome');
INSERT INTO released.agents VALUES ('tripped', 'default', 'Europe/Rome');
INSERT INTO released.agents VALUES ('twins', 'default', 'Europe/Rome');
INSERT INTO released.agents VALUES ('twins_tripped', 'default', 'Europe/Rome');
INSERT INTO released.commits VALUES ('r6638c477cd4889c918b', 79);
INSERT INTO released.declarations VALUES ('by_person', 'calendar', 'r6638c477cd4889c918b', '["task"]', 'ec48165afb57d8fffc57581b4276b05e6e1a3b9ca8bf6560deec8795641ba1bf', NULL);
INSERT INTO released.declarations VALUES ('by_agent', 'calendar', 'r6638c477cd4889c918b', '["task"]', 'ec48165afb57d8fffc57581b4276b05e6e1a3b9ca8bf6560deec8795641ba1bf', NULL);
INSERT INTO released.declarations VALUES ('cooling', 'calendar', 'r6638c477cd4889c918b', '["task"]', 'ec48165afb57d8fffc57581b4276b05e6e1a3b9ca8bf6560deec8795641ba1bf', NULL);
INSERT INTO released.declarations VALUES ('tripped', 'calendar', 'r6638c477cd4889c918b', '["task"]', 'ec48165afb57d8fffc57581b4276b05e6e1a3b9ca8bf6560deec8795641ba1bf', NULL);
INSERT INTO released.declarations VALUES ('overruled', 'calendar', 'r6638c477cd4889c918b', '["task"]', 'ec48165afb57d8fffc57581b4276b05e6e1a3b9ca8bf6560deec8795641ba1bf', NULL);
INSERT INTO released.declarations VALUES ('trial', 'calendar', 'r6638c477cd4889c918b', '["task"]', 'db714e80fe8864c61755760a881b89de3f2f5eb43bd3e9c687ff23b6c270c486', NULL);
INSERT INTO released.declarations VALUES ('trial_paused', 'calendar', 'r6638c477cd4889c918b', '["task"]', 'db714e80fe8864c61755760a881b89de3f2f5eb43bd3e9c687ff23b6c270c486', NULL);
INSERT INTO released.declarations VALUES ('asleep', 'calendar', 'r6638c477cd4889c918b', '["task"]', 'ec48165afb57d8fffc57581b4276b05e6e1a3b9ca8bf6560deec8795641ba1bf', NULL);
INSERT INTO released.declarations VALUES ('failing', 'calendar', 'r6638c477cd4889c918b', '["task"]', 'b507b7bb0cb5eb8fede562e95e97f8736dd9acbb8de76c1d485387daa4a7121f', NULL);
INSERT INTO released.declarations VALUES ('twins', 'calendar', 'r6638c477cd4889c918b', '["bell"]', '5f57f650b0f47d334aff468fb5c26c643a21954e958c8c41d7012f7ab5d2d588', NULL);
INSERT INTO released.declarations VALUES ('twins_tripped', 'calendar', 'r6638c477cd4889c918b', '["bell"]', 'e4fcce5d935431cc9f15096d34fab0066660771d170842223eda818954252ceb', NULL);
INSERT INTO released.declarations VALUES ('all_failing', 'calendar', 'r6638c477cd4889c918b', '["task"]', 'ec48165afb57d8fffc57581b4276b05e6e1a3b9ca8bf6560deec8795641ba1bf', NULL);
INSERT INTO released.declarations VALUES ('beat', 'heartbeat', 'r6638c477cd4889c918b', '["plants", "heartbeat", "disk"]', '20c7a2969f86b67bf769a98e148295d1a97b708effcdd0dd74bac50d173cd25d', NULL);
INSERT INTO released.deliveries VALUES ('d6638c477f90509c918b', 'm6638c477f90379c918b', 'defaultphone', 1, 1799067600, 'delivered', 1, NULL);
INSERT INTO released.deliveries VALUES ('d6638c47801c1b9c918b', 'm6638c47801c039c918b', 'defaultphone', 1, 1799071200, 'delivered', 1, NULL);
INSERT INTO released.deliveries VALUES ('d6638c4780609f9c918b', 'm6638c478060879c918b', 'defaultphone', 1, 1799071800, 'delivered', 1, NULL);
INSERT INTO released.deliveries VALUES ('d6638c47813ae69c918b', 'm6638c47813abf9c918b', 'defaultphone', 1, 1799078400, 'delivered', 1, NULL);
INSERT INTO released.events VALUES ('e6638c477e15999c918b', 'w6638c477e15859c918b', 'beat', 'disk', 1799060400, 'Disk (every 2 hours)
- Check the free space.', 'beatdiskslot 2027-01-04T11:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477e15a89c918b', 'w6638c477e15a69c918b', 'beat', 'plants', 1799060400, 'Plants (every 2 hours)
- Check the soil.', 'beatplantsslot 2027-01-04T11:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477e15ae9c918b', 'w6638c477e15ac9c918b', 'beat', 'heartbeat', 1799060400, 'heartbeat (every hour)
- It has the name of the trigger that declares it.', 'beatheartbeatslot 2027-01-04T11:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477e8ad79c918b', 'w6638c477e8aba9c918b', 'by_agent', 'emit', 1799060400, 'calendar_pause', NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477ecd5c9c918b', 'w6638c477ecd359c918b', 'asleep', 'emit', 1799060400, 'Wake up', NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477f09199c918b', 'w6638c477f09079c918b', 'cooling', 'task', 1799064000, 'Look', 'coolingtaskslot 2027-01-04T12:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477f09259c918b', 'w6638c477f09249c918b', 'tripped', 'task', 1799064000, 'Look', 'trippedtaskslot 2027-01-04T12:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477f092a9c918b', 'w6638c477f09299c918b', 'overruled', 'task', 1799064000, 'Look', 'overruledtaskslot 2027-01-04T12:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477f092e9c918b', 'w6638c477f092d9c918b', 'trial', 'task', 1799064000, 'Look', 'trialtaskslot 2027-01-04T12:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477f09339c918b', 'w6638c477f09319c918b', 'trial_paused', 'task', 1799064000, 'Look', 'trial_pausedtaskslot 2027-01-04T12:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477f093f9c918b', 'w6638c477f093e9c918b', 'asleep', 'task', 1799064000, 'Look', 'asleeptaskslot 2027-01-04T12:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477f09449c918b', 'w6638c477f09429c918b', 'all_failing', 'task', 1799064000, 'Look', 'all_failingtaskslot 2027-01-04T12:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477f09489c918b', 'w6638c477f09469c918b', 'beat', 'heartbeat', 1799064000, 'heartbeat (every hour)
- It has the name of the trigger that declares it.', 'beatheartbeatslot 2027-01-04T12:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477f36d09c918b', 'w6638c477f36b89c918b', 'trial_events', 'bell', 1799064600, 'Rang at 13:10', NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477f36ea9c918b', 'w6638c477f36e59c918b', 'deaf', 'bell', 1799064600, 'Rang at 13:10', NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477f36f39c918b', 'w6638c477f36f09c918b', 'twins', 'bell', 1799064600, 'Rang at 13:10', NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477f36fa9c918b', 'w6638c477f36f79c918b', 'twins_tripped', 'bell', 1799064600, 'Rang at 13:10', NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477f37019c918b', 'w6638c477f36ff9c918b', 'all_failing', 'bell', 1799064600, 'Rang at 13:10', NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477f66829c918b', 'w6638c477f666d9c918b', 'beat', 'plants', 1799067600, 'Plants (every 2 hours)
- Check the soil.', 'beatplantsslot 2027-01-04T13:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477f66949c918b', 'w6638c477f66919c918b', 'all_failing', 'task', 1799067600, 'Look', 'all_failingtaskslot 2027-01-04T13:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477f669c9c918b', 'w6638c477f66999c918b', 'asleep', 'task', 1799067600, 'Look', 'asleeptaskslot 2027-01-04T13:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477f66a19c918b', 'w6638c477f669f9c918b', 'beat', 'heartbeat', 1799067600, 'heartbeat (every hour)
- It has the name of the trigger that declares it.', 'beatheartbeatslot 2027-01-04T13:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477f66a69c918b', 'w6638c477f66a49c918b', 'cooling', 'task', 1799067600, 'Look', 'coolingtaskslot 2027-01-04T13:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477f66ac9c918b', 'w6638c477f66aa9c918b', 'overruled', 'task', 1799067600, 'Look', 'overruledtaskslot 2027-01-04T13:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477f66b29c918b', 'w6638c477f66b09c918b', 'trial', 'task', 1799067600, 'Look', 'trialtaskslot 2027-01-04T13:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477f66b99c918b', 'w6638c477f66b79c918b', 'trial_paused', 'task', 1799067600, 'Look', 'trial_pausedtaskslot 2027-01-04T13:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477f66c09c918b', 'w6638c477f66bd9c918b', 'tripped', 'task', 1799067600, 'Look', 'trippedtaskslot 2027-01-04T13:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477fbd7f9c918b', 'w6638c477fbd6a9c918b', 'trial_events', 'bell', 1799068200, 'Rang at 14:10', NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477fbd959c918b', 'w6638c477f36e59c918b', 'deaf', 'bell', 1799068200, 'Rang at 14:10', NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477fbd9e9c918b', 'w6638c477fbd9a9c918b', 'twins', 'bell', 1799068200, 'Rang at 14:10', NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477fbda59c918b', 'w6638c477fbda29c918b', 'twins_tripped', 'bell', 1799068200, 'Rang at 14:10', NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477fbdac9c918b', 'w6638c477fbda99c918b', 'all_failing', 'bell', 1799068200, 'Rang at 14:10', NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477fed799c918b', 'w6638c477fed639c918b', 'all_failing', 'task', 1799071200, 'Look', 'all_failingtaskslot 2027-01-04T14:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477fed899c918b', 'w6638c477fed869c918b', 'asleep', 'task', 1799071200, 'Look', 'asleeptaskslot 2027-01-04T14:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477fed8f9c918b', 'w6638c477fed8d9c918b', 'cooling', 'task', 1799071200, 'Look', 'coolingtaskslot 2027-01-04T14:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477fed949c918b', 'w6638c477fed929c918b', 'overruled', 'task', 1799071200, 'Look', 'overruledtaskslot 2027-01-04T14:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477fed999c918b', 'w6638c477fed979c918b', 'trial', 'task', 1799071200, 'Look', 'trialtaskslot 2027-01-04T14:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477fed9f9c918b', 'w6638c477fed9e9c918b', 'trial_paused', 'task', 1799071200, 'Look', 'trial_pausedtaskslot 2027-01-04T14:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c477feda69c918b', 'w6638c477feda39c918b', 'tripped', 'task', 1799071200, 'Look', 'trippedtaskslot 2027-01-04T14:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c478041d89c918b', 'w6638c478041b79c918b', 'trial_events', 'bell', 1799071800, 'Rang at 15:10', NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c478041f99c918b', 'w6638c477f36e59c918b', 'deaf', 'bell', 1799071800, 'Rang at 15:10', NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c478042099c918b', 'w6638c478042039c918b', 'twins', 'bell', 1799071800, 'Rang at 15:10', NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c478042179c918b', 'w6638c478042119c918b', 'twins_tripped', 'bell', 1799071800, 'Rang at 15:10', NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c478042229c918b', 'w6638c477fbda99c918b', 'all_failing', 'bell', 1799071800, 'Rang at 15:10', NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c4780975e9c918b', 'w6638c478097489c918b', 'failing', 'task', 1799074800, 'Look', 'failingtaskslot 2027-01-04T15:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c4780976f9c918b', 'w6638c4780976d9c918b', 'beat', 'plants', 1799074800, 'Plants (every 2 hours)
- Check the soil.', 'beatplantsslot 2027-01-04T15:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c478097779c918b', 'w6638c478097759c918b', 'all_failing', 'task', 1799074800, 'Look', 'all_failingtaskslot 2027-01-04T15:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c4780977d9c918b', 'w6638c4780977b9c918b', 'asleep', 'task', 1799074800, 'Look', 'asleeptaskslot 2027-01-04T15:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c4780d7599c918b', 'w6638c4780d7439c918b', 'all_failing', 'task', 1799078400, 'Look', 'all_failingtaskslot 2027-01-04T16:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c4780d7699c918b', 'w6638c4780d7679c918b', 'asleep', 'task', 1799078400, 'Look', 'asleeptaskslot 2027-01-04T16:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c4780d76f9c918b', 'w6638c4780d76d9c918b', 'failing', 'task', 1799078400, 'Look', 'failingtaskslot 2027-01-04T16:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c478103439c918b', 'w6638c4781032b9c918b', 'trial_paused', 'emit', 1799078400, 'calendar_pause', NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c4781144b9c918b', 'w6638c478114309c918b', 'door', 'emit', 1799078400, 'The parcel has come.
It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. ', NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c47812bc39c918b', 'w6638c47812ba99c918b', 'door', 'emit', 1799078400, 'A robin nests', NULL, NULL, 2, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.format VALUES (1);
INSERT INTO released.journal VALUES (1, 1799060400, 'schedule_fired', 'beat', 'w6638c477e15859c918b', '{"schedule":"disk","slot":1799060400.0}');
INSERT INTO released.journal VALUES (2, 1799060400, 'wake_started', 'beat', 'w6638c477e15859c918b', '{"name":"disk","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (3, 1799060400, 'schedule_fired', 'beat', 'w6638c477e15a69c918b', '{"schedule":"plants","slot":1799060400.0}');
INSERT INTO released.journal VALUES (4, 1799060400, 'wake_started', 'beat', 'w6638c477e15a69c918b', '{"name":"plants","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (5, 1799060400, 'schedule_fired', 'beat', 'w6638c477e15ac9c918b', '{"schedule":"heartbeat","slot":1799060400.0}');
INSERT INTO released.journal VALUES (6, 1799060400, 'wake_started', 'beat', 'w6638c477e15ac9c918b', '{"name":"heartbeat","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (7, 1799060400, 'wake_completed', 'beat', 'w6638c477e15859c918b', '{"outcome":"silent"}');
INSERT INTO released.journal VALUES (8, 1799060400, 'wake_completed', 'beat', 'w6638c477e15a69c918b', '{"outcome":"silent"}');
INSERT INTO released.journal VALUES (9, 1799060400, 'wake_failed', 'beat', 'w6638c477e15ac9c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (10, 1799060400, 'schedule_error', 'beat', 'w6638c477e15ac9c918b', '{"schedule":"heartbeat","error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (11, 1799060400, 'schedule_paused', 'by_person', NULL, '{"schedule":"task","by":"person"}');
INSERT INTO released.journal VALUES (12, 1799060400, 'event_accepted', 'by_agent', 'w6638c477e8aba9c918b', '{"event":"e6638c477e8ad79c918b","trigger":"emit","text":"calendar_pause"}');
INSERT INTO released.journal VALUES (13, 1799060400, 'wake_started', 'by_agent', 'w6638c477e8aba9c918b', '{"name":"emit","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (14, 1799060400, 'disabled', 'deaf', NULL, '{"name":"bell","by":"person","reason":null}');
INSERT INTO released.journal VALUES (15, 1799060400, 'schedule_paused', 'by_agent', NULL, '{"schedule":"task","by":"agent"}');
INSERT INTO released.journal VALUES (16, 1799060400, 'disabled', 'asleep', NULL, '{"name":"asleep","by":"person","reason":null}');
INSERT INTO released.journal VALUES (17, 1799060400, 'tool_called', 'by_agent', 'w6638c477e8aba9c918b', '{"tool":"calendar_pause","arguments":"{\"name\": \"task\"}"}');
INSERT INTO released.journal VALUES (18, 1799060400, 'wake_completed', 'by_agent', 'w6638c477e8aba9c918b', '{"outcome":"silent"}');
INSERT INTO released.journal VALUES (19, 1799060400, 'event_accepted', 'asleep', 'w6638c477ecd359c918b', '{"event":"e6638c477ecd5c9c918b","trigger":"emit","text":"Wake up"}');
INSERT INTO released.journal VALUES (20, 1799060400, 'wake_waiting', 'asleep', 'w6638c477ecd359c918b', '{"reason":"disabled"}');
INSERT INTO released.journal VALUES (21, 1799060400, 'schedule_paused', 'twins', NULL, '{"schedule":"bell","by":"person"}');
INSERT INTO released.journal VALUES (22, 1799060400, 'schedule_paused', 'beat', NULL, '{"schedule":"disk","by":"person"}');
INSERT INTO released.journal VALUES (23, 1799064000, 'schedule_missed', 'asleep', 'w6638c477f093e9c918b', '{"schedule":"task","slot":1799064000.0,"reason":"disabled"}');
INSERT INTO released.journal VALUES (24, 1799064000, 'schedule_fired', 'cooling', 'w6638c477f09079c918b', '{"schedule":"task","slot":1799064000.0}');
INSERT INTO released.journal VALUES (25, 1799064000, 'wake_started', 'cooling', 'w6638c477f09079c918b', '{"name":"task","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (26, 1799064000, 'schedule_fired', 'tripped', 'w6638c477f09249c918b', '{"schedule":"task","slot":1799064000.0}');
INSERT INTO released.journal VALUES (27, 1799064000, 'wake_started', 'tripped', 'w6638c477f09249c918b', '{"name":"task","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (28, 1799064000, 'schedule_fired', 'overruled', 'w6638c477f09299c918b', '{"schedule":"task","slot":1799064000.0}');
INSERT INTO released.journal VALUES (29, 1799064000, 'wake_started', 'overruled', 'w6638c477f09299c918b', '{"name":"task","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (30, 1799064000, 'schedule_fired', 'trial', 'w6638c477f092d9c918b', '{"schedule":"task","slot":1799064000.0}');
INSERT INTO released.journal VALUES (31, 1799064000, 'wake_started', 'trial', 'w6638c477f092d9c918b', '{"name":"task","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (32, 1799064000, 'schedule_fired', 'trial_paused', 'w6638c477f09319c918b', '{"schedule":"task","slot":1799064000.0}');
INSERT INTO released.journal VALUES (33, 1799064000, 'wake_started', 'trial_paused', 'w6638c477f09319c918b', '{"name":"task","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (34, 1799064000, 'schedule_fired', 'all_failing', 'w6638c477f09429c918b', '{"schedule":"task","slot":1799064000.0}');
INSERT INTO released.journal VALUES (35, 1799064000, 'wake_started', 'all_failing', 'w6638c477f09429c918b', '{"name":"task","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (36, 1799064000, 'schedule_fired', 'beat', 'w6638c477f09469c918b', '{"schedule":"heartbeat","slot":1799064000.0}');
INSERT INTO released.journal VALUES (37, 1799064000, 'wake_started', 'beat', 'w6638c477f09469c918b', '{"name":"heartbeat","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (38, 1799064000, 'wake_failed', 'cooling', 'w6638c477f09079c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (39, 1799064000, 'wake_failed', 'tripped', 'w6638c477f09249c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (40, 1799064000, 'wake_failed', 'overruled', 'w6638c477f09299c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (41, 1799064000, 'wake_failed', 'trial', 'w6638c477f092d9c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (42, 1799064000, 'wake_failed', 'trial_paused', 'w6638c477f09319c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (43, 1799064000, 'wake_failed', 'all_failing', 'w6638c477f09429c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (44, 1799064000, 'wake_failed', 'beat', 'w6638c477f09469c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (45, 1799064000, 'schedule_error', 'cooling', 'w6638c477f09079c918b', '{"schedule":"task","error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (46, 1799064000, 'schedule_error', 'tripped', 'w6638c477f09249c918b', '{"schedule":"task","error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (47, 1799064000, 'schedule_error', 'overruled', 'w6638c477f09299c918b', '{"schedule":"task","error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (48, 1799064000, 'schedule_error', 'trial', 'w6638c477f092d9c918b', '{"schedule":"task","error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (49, 1799064000, 'schedule_error', 'trial_paused', 'w6638c477f09319c918b', '{"schedule":"task","error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (50, 1799064000, 'schedule_error', 'all_failing', 'w6638c477f09429c918b', '{"schedule":"task","error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (51, 1799064000, 'schedule_error', 'beat', 'w6638c477f09469c918b', '{"schedule":"heartbeat","error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (52, 1799064600, 'event_accepted', 'trial_events', 'w6638c477f36b89c918b', '{"event":"e6638c477f36d09c918b","trigger":"bell","text":"Rang at 13:10"}');
INSERT INTO released.journal VALUES (53, 1799064600, 'event_accepted', 'deaf', 'w6638c477f36e59c918b', '{"event":"e6638c477f36ea9c918b","trigger":"bell","text":"Rang at 13:10"}');
INSERT INTO released.journal VALUES (54, 1799064600, 'event_accepted', 'twins', 'w6638c477f36f09c918b', '{"event":"e6638c477f36f39c918b","trigger":"bell","text":"Rang at 13:10"}');
INSERT INTO released.journal VALUES (55, 1799064600, 'event_accepted', 'twins_tripped', 'w6638c477f36f79c918b', '{"event":"e6638c477f36fa9c918b","trigger":"bell","text":"Rang at 13:10"}');
INSERT INTO released.journal VALUES (56, 1799064600, 'event_accepted', 'all_failing', 'w6638c477f36ff9c918b', '{"event":"e6638c477f37019c918b","trigger":"bell","text":"Rang at 13:10"}');
INSERT INTO released.journal VALUES (57, 1799064600, 'wake_waiting', 'deaf', 'w6638c477f36e59c918b', '{"reason":"disabled"}');
INSERT INTO released.journal VALUES (58, 1799064600, 'wake_started', 'trial_events', 'w6638c477f36b89c918b', '{"name":"bell","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (59, 1799064600, 'wake_started', 'twins', 'w6638c477f36f09c918b', '{"name":"bell","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (60, 1799064600, 'wake_started', 'twins_tripped', 'w6638c477f36f79c918b', '{"name":"bell","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (61, 1799064600, 'wake_started', 'all_failing', 'w6638c477f36ff9c918b', '{"name":"bell","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (62, 1799064600, 'wake_failed', 'trial_events', 'w6638c477f36b89c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (63, 1799064600, 'wake_completed', 'twins', 'w6638c477f36f09c918b', '{"outcome":"silent"}');
INSERT INTO released.journal VALUES (64, 1799064600, 'wake_failed', 'twins_tripped', 'w6638c477f36f79c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (65, 1799064600, 'wake_failed', 'all_failing', 'w6638c477f36ff9c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (66, 1799064600, 'nudge_decided', 'trial_events', 'w6638c477f36b89c918b', '{"nudge":"n6638c477f4acb9c918b","urgency":3,"decision":"review","rule":"unhandled","reason":"the agent failed to handle this","until":null}');
INSERT INTO released.journal VALUES (67, 1799064600, 'nudge_decided', 'twins_tripped', 'w6638c477f36f79c918b', '{"nudge":"n6638c477f4b289c918b","urgency":3,"decision":"review","rule":"unhandled","reason":"the agent failed to handle this","until":null}');
INSERT INTO released.journal VALUES (68, 1799064600, 'nudge_decided', 'all_failing', 'w6638c477f36ff9c918b', '{"nudge":"n6638c477f4b429c918b","urgency":3,"decision":"review","rule":"unhandled","reason":"the agent failed to handle this","until":null}');
INSERT INTO released.journal VALUES (69, 1799067600, 'schedule_missed', 'asleep', 'w6638c477f66999c918b', '{"schedule":"task","slot":1799067600.0,"reason":"disabled"}');
INSERT INTO released.journal VALUES (70, 1799067600, 'schedule_fired', 'beat', 'w6638c477f666d9c918b', '{"schedule":"plants","slot":1799067600.0}');
INSERT INTO released.journal VALUES (71, 1799067600, 'wake_started', 'beat', 'w6638c477f666d9c918b', '{"name":"plants","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (72, 1799067600, 'schedule_fired', 'all_failing', 'w6638c477f66919c918b', '{"schedule":"task","slot":1799067600.0}');
INSERT INTO released.journal VALUES (73, 1799067600, 'wake_started', 'all_failing', 'w6638c477f66919c918b', '{"name":"task","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (74, 1799067600, 'schedule_fired', 'beat', 'w6638c477f669f9c918b', '{"schedule":"heartbeat","slot":1799067600.0}');
INSERT INTO released.journal VALUES (75, 1799067600, 'wake_started', 'beat', 'w6638c477f669f9c918b', '{"name":"heartbeat","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (76, 1799067600, 'schedule_fired', 'cooling', 'w6638c477f66a49c918b', '{"schedule":"task","slot":1799067600.0}');
INSERT INTO released.journal VALUES (77, 1799067600, 'wake_started', 'cooling', 'w6638c477f66a49c918b', '{"name":"task","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (78, 1799067600, 'schedule_fired', 'overruled', 'w6638c477f66aa9c918b', '{"schedule":"task","slot":1799067600.0}');
INSERT INTO released.journal VALUES (79, 1799067600, 'wake_started', 'overruled', 'w6638c477f66aa9c918b', '{"name":"task","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (80, 1799067600, 'schedule_fired', 'trial', 'w6638c477f66b09c918b', '{"schedule":"task","slot":1799067600.0}');
INSERT INTO released.journal VALUES (81, 1799067600, 'wake_started', 'trial', 'w6638c477f66b09c918b', '{"name":"task","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (82, 1799067600, 'schedule_fired', 'trial_paused', 'w6638c477f66b79c918b', '{"schedule":"task","slot":1799067600.0}');
INSERT INTO released.journal VALUES (83, 1799067600, 'wake_started', 'trial_paused', 'w6638c477f66b79c918b', '{"name":"task","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (84, 1799067600, 'schedule_fired', 'tripped', 'w6638c477f66bd9c918b', '{"schedule":"task","slot":1799067600.0}');
INSERT INTO released.journal VALUES (85, 1799067600, 'wake_started', 'tripped', 'w6638c477f66bd9c918b', '{"name":"task","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (86, 1799067600, 'wake_completed', 'beat', 'w6638c477f666d9c918b', '{"outcome":"silent"}');
INSERT INTO released.journal VALUES (87, 1799067600, 'wake_failed', 'all_failing', 'w6638c477f66919c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (88, 1799067600, 'wake_failed', 'beat', 'w6638c477f669f9c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (89, 1799067600, 'wake_failed', 'cooling', 'w6638c477f66a49c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (90, 1799067600, 'wake_failed', 'overruled', 'w6638c477f66aa9c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (91, 1799067600, 'wake_failed', 'trial', 'w6638c477f66b09c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (92, 1799067600, 'wake_failed', 'trial_paused', 'w6638c477f66b79c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (93, 1799067600, 'wake_failed', 'tripped', 'w6638c477f66bd9c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (94, 1799067600, 'schedule_error', 'all_failing', 'w6638c477f66919c918b', '{"schedule":"task","error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (95, 1799067600, 'schedule_error', 'beat', 'w6638c477f669f9c918b', '{"schedule":"heartbeat","error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (96, 1799067600, 'schedule_error', 'cooling', 'w6638c477f66a49c918b', '{"schedule":"task","error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (97, 1799067600, 'schedule_error', 'overruled', 'w6638c477f66aa9c918b', '{"schedule":"task","error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (98, 1799067600, 'schedule_error', 'trial', 'w6638c477f66b09c918b', '{"schedule":"task","error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (99, 1799067600, 'schedule_error', 'trial_paused', 'w6638c477f66b79c918b', '{"schedule":"task","error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (100, 1799067600, 'schedule_error', 'tripped', 'w6638c477f66bd9c918b', '{"schedule":"task","error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (101, 1799067600, 'disabled', 'all_failing', NULL, '{"name":"all_failing","by":"breaker","reason":"ValueError: broken"}');
INSERT INTO released.journal VALUES (102, 1799067600, 'disabled', 'beat', NULL, '{"name":"heartbeat","by":"breaker","reason":"ValueError: broken"}');
INSERT INTO released.journal VALUES (103, 1799067600, 'schedule_paused', 'beat', NULL, '{"schedule":"heartbeat","by":"breaker"}');
INSERT INTO released.journal VALUES (104, 1799067600, 'nudge_decided', 'all_failing', 'n6638c477f89509c918b', '{"nudge":"n6638c477f89509c918b","urgency":4,"decision":"send","rule":"notice","reason":"it is the reactor''s own notice","until":null}');
INSERT INTO released.journal VALUES (105, 1799067600, 'nudge_decided', 'beat', 'n6638c477f8b169c918b', '{"nudge":"n6638c477f8b169c918b","urgency":4,"decision":"send","rule":"notice","reason":"it is the reactor''s own notice","until":null}');
INSERT INTO released.journal VALUES (106, 1799067600, 'message_queued', 'all_failing, beat', 'm6638c477f90379c918b', '{"recipient":"default","sinks":["phone"]}');
INSERT INTO released.journal VALUES (107, 1799067600, 'message_delivered', 'all_failing, beat', 'm6638c477f90379c918b', '{"sink":"phone"}');
INSERT INTO released.journal VALUES (108, 1799068200, 'event_accepted', 'trial_events', 'w6638c477fbd6a9c918b', '{"event":"e6638c477fbd7f9c918b","trigger":"bell","text":"Rang at 14:10"}');
INSERT INTO released.journal VALUES (109, 1799068200, 'event_accepted', 'deaf', 'w6638c477f36e59c918b', '{"event":"e6638c477fbd959c918b","trigger":"bell","text":"Rang at 14:10"}');
INSERT INTO released.journal VALUES (110, 1799068200, 'event_accepted', 'twins', 'w6638c477fbd9a9c918b', '{"event":"e6638c477fbd9e9c918b","trigger":"bell","text":"Rang at 14:10"}');
INSERT INTO released.journal VALUES (111, 1799068200, 'event_accepted', 'twins_tripped', 'w6638c477fbda29c918b', '{"event":"e6638c477fbda59c918b","trigger":"bell","text":"Rang at 14:10"}');
INSERT INTO released.journal VALUES (112, 1799068200, 'event_accepted', 'all_failing', 'w6638c477fbda99c918b', '{"event":"e6638c477fbdac9c918b","trigger":"bell","text":"Rang at 14:10"}');
INSERT INTO released.journal VALUES (113, 1799068200, 'wake_waiting', 'deaf', 'w6638c477f36e59c918b', '{"reason":"disabled"}');
INSERT INTO released.journal VALUES (114, 1799068200, 'wake_waiting', 'all_failing', 'w6638c477fbda99c918b', '{"reason":"disabled"}');
INSERT INTO released.journal VALUES (115, 1799068200, 'wake_started', 'trial_events', 'w6638c477fbd6a9c918b', '{"name":"bell","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (116, 1799068200, 'wake_started', 'twins', 'w6638c477fbd9a9c918b', '{"name":"bell","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (117, 1799068200, 'wake_started', 'twins_tripped', 'w6638c477fbda29c918b', '{"name":"bell","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (118, 1799068200, 'wake_failed', 'trial_events', 'w6638c477fbd6a9c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (119, 1799068200, 'wake_completed', 'twins', 'w6638c477fbd9a9c918b', '{"outcome":"silent"}');
INSERT INTO released.journal VALUES (120, 1799068200, 'wake_failed', 'twins_tripped', 'w6638c477fbda29c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (121, 1799068200, 'nudge_decided', 'trial_events', 'w6638c477fbd6a9c918b', '{"nudge":"n6638c477fd4d29c918b","urgency":3,"decision":"review","rule":"unhandled","reason":"the agent failed to handle this","until":null}');
INSERT INTO released.journal VALUES (122, 1799068200, 'nudge_decided', 'twins_tripped', 'w6638c477fbda29c918b', '{"nudge":"n6638c477fd5219c918b","urgency":3,"decision":"review","rule":"unhandled","reason":"the agent failed to handle this","until":null}');
INSERT INTO released.journal VALUES (123, 1799071200, 'schedule_missed', 'all_failing', 'w6638c477fed639c918b', '{"schedule":"task","slot":1799071200.0,"reason":"disabled"}');
INSERT INTO released.journal VALUES (124, 1799071200, 'schedule_missed', 'asleep', 'w6638c477fed869c918b', '{"schedule":"task","slot":1799071200.0,"reason":"disabled"}');
INSERT INTO released.journal VALUES (125, 1799071200, 'schedule_fired', 'cooling', 'w6638c477fed8d9c918b', '{"schedule":"task","slot":1799071200.0}');
INSERT INTO released.journal VALUES (126, 1799071200, 'wake_started', 'cooling', 'w6638c477fed8d9c918b', '{"name":"task","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (127, 1799071200, 'schedule_fired', 'overruled', 'w6638c477fed929c918b', '{"schedule":"task","slot":1799071200.0}');
INSERT INTO released.journal VALUES (128, 1799071200, 'wake_started', 'overruled', 'w6638c477fed929c918b', '{"name":"task","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (129, 1799071200, 'schedule_fired', 'trial', 'w6638c477fed979c918b', '{"schedule":"task","slot":1799071200.0}');
INSERT INTO released.journal VALUES (130, 1799071200, 'wake_started', 'trial', 'w6638c477fed979c918b', '{"name":"task","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (131, 1799071200, 'schedule_fired', 'trial_paused', 'w6638c477fed9e9c918b', '{"schedule":"task","slot":1799071200.0}');
INSERT INTO released.journal VALUES (132, 1799071200, 'wake_started', 'trial_paused', 'w6638c477fed9e9c918b', '{"name":"task","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (133, 1799071200, 'schedule_fired', 'tripped', 'w6638c477feda39c918b', '{"schedule":"task","slot":1799071200.0}');
INSERT INTO released.journal VALUES (134, 1799071200, 'wake_started', 'tripped', 'w6638c477feda39c918b', '{"name":"task","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (135, 1799071200, 'wake_failed', 'cooling', 'w6638c477fed8d9c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (136, 1799071200, 'wake_failed', 'overruled', 'w6638c477fed929c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (137, 1799071200, 'wake_failed', 'trial', 'w6638c477fed979c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (138, 1799071200, 'wake_failed', 'trial_paused', 'w6638c477fed9e9c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (139, 1799071200, 'wake_failed', 'tripped', 'w6638c477feda39c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (140, 1799071200, 'schedule_error', 'cooling', 'w6638c477fed8d9c918b', '{"schedule":"task","error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (141, 1799071200, 'schedule_error', 'overruled', 'w6638c477fed929c918b', '{"schedule":"task","error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (142, 1799071200, 'schedule_error', 'trial', 'w6638c477fed979c918b', '{"schedule":"task","error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (143, 1799071200, 'schedule_error', 'trial_paused', 'w6638c477fed9e9c918b', '{"schedule":"task","error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (144, 1799071200, 'schedule_error', 'tripped', 'w6638c477feda39c918b', '{"schedule":"task","error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (145, 1799071200, 'disabled', 'cooling', NULL, '{"name":"task","by":"breaker","reason":"ValueError: broken"}');
INSERT INTO released.journal VALUES (146, 1799071200, 'schedule_paused', 'cooling', NULL, '{"schedule":"task","by":"breaker"}');
INSERT INTO released.journal VALUES (147, 1799071200, 'disabled', 'overruled', NULL, '{"name":"task","by":"breaker","reason":"ValueError: broken"}');
INSERT INTO released.journal VALUES (148, 1799071200, 'schedule_paused', 'overruled', NULL, '{"schedule":"task","by":"breaker"}');
INSERT INTO released.journal VALUES (149, 1799071200, 'disabled', 'trial', NULL, '{"name":"task","by":"breaker","reason":"ValueError: broken"}');
INSERT INTO released.journal VALUES (150, 1799071200, 'schedule_paused', 'trial', NULL, '{"schedule":"task","by":"breaker"}');
INSERT INTO released.journal VALUES (151, 1799071200, 'disabled', 'trial_paused', NULL, '{"name":"task","by":"breaker","reason":"ValueError: broken"}');
INSERT INTO released.journal VALUES (152, 1799071200, 'schedule_paused', 'trial_paused', NULL, '{"schedule":"task","by":"breaker"}');
INSERT INTO released.journal VALUES (153, 1799071200, 'disabled', 'tripped', NULL, '{"name":"task","by":"breaker","reason":"ValueError: broken"}');
INSERT INTO released.journal VALUES (154, 1799071200, 'schedule_paused', 'tripped', NULL, '{"schedule":"task","by":"breaker"}');
INSERT INTO released.journal VALUES (155, 1799071200, 'nudge_decided', 'cooling', 'n6638c478009b09c918b', '{"nudge":"n6638c478009b09c918b","urgency":4,"decision":"send","rule":"notice","reason":"it is the reactor''s own notice","until":null}');
INSERT INTO released.journal VALUES (156, 1799071200, 'nudge_decided', 'overruled', 'n6638c47800dce9c918b', '{"nudge":"n6638c47800dce9c918b","urgency":4,"decision":"send","rule":"notice","reason":"it is the reactor''s own notice","until":null}');
INSERT INTO released.journal VALUES (157, 1799071200, 'nudge_decided', 'trial', 'n6638c4780119c9c918b', '{"nudge":"n6638c4780119c9c918b","urgency":4,"decision":"send","rule":"notice","reason":"it is the reactor''s own notice","until":null}');
INSERT INTO released.journal VALUES (158, 1799071200, 'nudge_decided', 'trial_paused', 'n6638c478015259c918b', '{"nudge":"n6638c478015259c918b","urgency":4,"decision":"send","rule":"notice","reason":"it is the reactor''s own notice","until":null}');
INSERT INTO released.journal VALUES (159, 1799071200, 'nudge_decided', 'tripped', 'n6638c4780189c9c918b', '{"nudge":"n6638c4780189c9c918b","urgency":4,"decision":"send","rule":"notice","reason":"it is the reactor''s own notice","until":null}');
INSERT INTO released.journal VALUES (160, 1799071200, 'message_queued', 'cooling, overruled, trial, trial_paused, tripped', 'm6638c47801c039c918b', '{"recipient":"default","sinks":["phone"]}');
INSERT INTO released.journal VALUES (161, 1799071200, 'message_delivered', 'cooling, overruled, trial, trial_paused, tripped', 'm6638c47801c039c918b', '{"sink":"phone"}');
INSERT INTO released.journal VALUES (162, 1799071800, 'event_accepted', 'trial_events', 'w6638c478041b79c918b', '{"event":"e6638c478041d89c918b","trigger":"bell","text":"Rang at 15:10"}');
INSERT INTO released.journal VALUES (163, 1799071800, 'event_accepted', 'deaf', 'w6638c477f36e59c918b', '{"event":"e6638c478041f99c918b","trigger":"bell","text":"Rang at 15:10"}');
INSERT INTO released.journal VALUES (164, 1799071800, 'event_accepted', 'twins', 'w6638c478042039c918b', '{"event":"e6638c478042099c918b","trigger":"bell","text":"Rang at 15:10"}');
INSERT INTO released.journal VALUES (165, 1799071800, 'event_accepted', 'twins_tripped', 'w6638c478042119c918b', '{"event":"e6638c478042179c918b","trigger":"bell","text":"Rang at 15:10"}');
INSERT INTO released.journal VALUES (166, 1799071800, 'event_accepted', 'all_failing', 'w6638c477fbda99c918b', '{"event":"e6638c478042229c918b","trigger":"bell","text":"Rang at 15:10"}');
INSERT INTO released.journal VALUES (167, 1799071800, 'wake_waiting', 'deaf', 'w6638c477f36e59c918b', '{"reason":"disabled"}');
INSERT INTO released.journal VALUES (168, 1799071800, 'wake_waiting', 'all_failing', 'w6638c477fbda99c918b', '{"reason":"disabled"}');
INSERT INTO released.journal VALUES (169, 1799071800, 'wake_started', 'trial_events', 'w6638c478041b79c918b', '{"name":"bell","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (170, 1799071800, 'wake_started', 'twins', 'w6638c478042039c918b', '{"name":"bell","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (171, 1799071800, 'wake_started', 'twins_tripped', 'w6638c478042119c918b', '{"name":"bell","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (172, 1799071800, 'wake_failed', 'trial_events', 'w6638c478041b79c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (173, 1799071800, 'wake_completed', 'twins', 'w6638c478042039c918b', '{"outcome":"silent"}');
INSERT INTO released.journal VALUES (174, 1799071800, 'wake_failed', 'twins_tripped', 'w6638c478042119c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (175, 1799071800, 'nudge_decided', 'trial_events', 'w6638c478041b79c918b', '{"nudge":"n6638c478056a19c918b","urgency":3,"decision":"review","rule":"unhandled","reason":"the agent failed to handle this","until":null}');
INSERT INTO released.journal VALUES (176, 1799071800, 'nudge_decided', 'twins_tripped', 'w6638c478042119c918b', '{"nudge":"n6638c478057099c918b","urgency":3,"decision":"review","rule":"unhandled","reason":"the agent failed to handle this","until":null}');
INSERT INTO released.journal VALUES (177, 1799071800, 'disabled', 'trial_events', NULL, '{"name":"bell","by":"breaker","reason":"ValueError: broken"}');
INSERT INTO released.journal VALUES (178, 1799071800, 'disabled', 'twins_tripped', NULL, '{"name":"bell","by":"breaker","reason":"ValueError: broken"}');
INSERT INTO released.journal VALUES (179, 1799071800, 'nudge_decided', 'trial_events', 'n6638c47805e199c918b', '{"nudge":"n6638c47805e199c918b","urgency":4,"decision":"send","rule":"notice","reason":"it is the reactor''s own notice","until":null}');
INSERT INTO released.journal VALUES (180, 1799071800, 'nudge_decided', 'twins_tripped', 'n6638c47805e399c918b', '{"nudge":"n6638c47805e399c918b","urgency":4,"decision":"send","rule":"notice","reason":"it is the reactor''s own notice","until":null}');
INSERT INTO released.journal VALUES (181, 1799071800, 'message_queued', 'trial_events, twins_tripped', 'm6638c478060879c918b', '{"recipient":"default","sinks":["phone"]}');
INSERT INTO released.journal VALUES (182, 1799071800, 'message_delivered', 'trial_events, twins_tripped', 'm6638c478060879c918b', '{"sink":"phone"}');
INSERT INTO released.journal VALUES (183, 1799074800, 'schedule_resumed', 'trial', NULL, '{"schedule":"task"}');
INSERT INTO released.journal VALUES (184, 1799074800, 'trial', 'trial', NULL, '{"name":"task"}');
INSERT INTO released.journal VALUES (185, 1799074800, 'schedule_resumed', 'trial_paused', NULL, '{"schedule":"task"}');
INSERT INTO released.journal VALUES (186, 1799074800, 'trial', 'trial_paused', NULL, '{"name":"task"}');
INSERT INTO released.journal VALUES (187, 1799074800, 'schedule_missed', 'all_failing', 'w6638c478097759c918b', '{"schedule":"task","slot":1799074800.0,"reason":"disabled"}');
INSERT INTO released.journal VALUES (188, 1799074800, 'schedule_missed', 'asleep', 'w6638c4780977b9c918b', '{"schedule":"task","slot":1799074800.0,"reason":"disabled"}');
INSERT INTO released.journal VALUES (189, 1799074800, 'wake_waiting', 'asleep', 'w6638c477ecd359c918b', '{"reason":"disabled"}');
INSERT INTO released.journal VALUES (190, 1799074800, 'wake_waiting', 'deaf', 'w6638c477f36e59c918b', '{"reason":"disabled"}');
INSERT INTO released.journal VALUES (191, 1799074800, 'wake_waiting', 'all_failing', 'w6638c477fbda99c918b', '{"reason":"disabled"}');
INSERT INTO released.journal VALUES (192, 1799074800, 'schedule_fired', 'failing', 'w6638c478097489c918b', '{"schedule":"task","slot":1799074800.0}');
INSERT INTO released.journal VALUES (193, 1799074800, 'wake_started', 'failing', 'w6638c478097489c918b', '{"name":"task","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (194, 1799074800, 'schedule_fired', 'beat', 'w6638c4780976d9c918b', '{"schedule":"plants","slot":1799074800.0}');
INSERT INTO released.journal VALUES (195, 1799074800, 'wake_started', 'beat', 'w6638c4780976d9c918b', '{"name":"plants","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (196, 1799074800, 'wake_failed', 'failing', 'w6638c478097489c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (197, 1799074800, 'wake_completed', 'beat', 'w6638c4780976d9c918b', '{"outcome":"silent"}');
INSERT INTO released.journal VALUES (198, 1799074800, 'schedule_error', 'failing', 'w6638c478097489c918b', '{"schedule":"task","error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (199, 1799075400, 'trial', 'trial_events', NULL, '{"name":"bell"}');
INSERT INTO released.journal VALUES (200, 1799075400, 'wake_waiting', 'asleep', 'w6638c477ecd359c918b', '{"reason":"disabled"}');
INSERT INTO released.journal VALUES (201, 1799075400, 'wake_waiting', 'deaf', 'w6638c477f36e59c918b', '{"reason":"disabled"}');
INSERT INTO released.journal VALUES (202, 1799075400, 'wake_waiting', 'all_failing', 'w6638c477fbda99c918b', '{"reason":"disabled"}');
INSERT INTO released.journal VALUES (203, 1799078400, 'schedule_missed', 'all_failing', 'w6638c4780d7439c918b', '{"schedule":"task","slot":1799078400.0,"reason":"disabled"}');
INSERT INTO released.journal VALUES (204, 1799078400, 'schedule_missed', 'asleep', 'w6638c4780d7679c918b', '{"schedule":"task","slot":1799078400.0,"reason":"disabled"}');
INSERT INTO released.journal VALUES (205, 1799078400, 'schedule_fired', 'failing', 'w6638c4780d76d9c918b', '{"schedule":"task","slot":1799078400.0}');
INSERT INTO released.journal VALUES (206, 1799078400, 'wake_started', 'failing', 'w6638c4780d76d9c918b', '{"name":"task","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (207, 1799078400, 'wake_failed', 'failing', 'w6638c4780d76d9c918b', '{"error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (208, 1799078400, 'schedule_error', 'failing', 'w6638c4780d76d9c918b', '{"schedule":"task","error":"ValueError: broken"}');
INSERT INTO released.journal VALUES (209, 1799078400, 'schedule_paused', 'overruled', NULL, '{"schedule":"task","by":"person"}');
INSERT INTO released.journal VALUES (210, 1799078400, 'event_accepted', 'trial_paused', 'w6638c4781032b9c918b', '{"event":"e6638c478103439c918b","trigger":"emit","text":"calendar_pause"}');
INSERT INTO released.journal VALUES (211, 1799078400, 'wake_started', 'trial_paused', 'w6638c4781032b9c918b', '{"name":"emit","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (212, 1799078400, 'event_accepted', 'door', 'w6638c478114309c918b', '{"event":"e6638c4781144b9c918b","trigger":"emit","text":"The parcel has come.\nIt is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heav"}');
INSERT INTO released.journal VALUES (213, 1799078400, 'schedule_paused', 'trial_paused', NULL, '{"schedule":"task","by":"agent"}');
INSERT INTO released.journal VALUES (214, 1799078400, 'wake_started', 'door', 'w6638c478114309c918b', '{"name":"emit","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (215, 1799078400, 'event_accepted', 'door', 'w6638c47812ba99c918b', '{"event":"e6638c47812bc39c918b","trigger":"emit","text":"A robin nests"}');
INSERT INTO released.journal VALUES (216, 1799078400, 'tool_called', 'trial_paused', 'w6638c4781032b9c918b', '{"tool":"calendar_pause","arguments":"{\"name\": \"task\"}"}');
INSERT INTO released.journal VALUES (217, 1799078400, 'wake_completed', 'trial_paused', 'w6638c4781032b9c918b', '{"outcome":"silent"}');
INSERT INTO released.journal VALUES (218, 1799078400, 'wake_completed', 'door', 'w6638c478114309c918b', '{"outcome":"message"}');
INSERT INTO released.journal VALUES (219, 1799078400, 'nudge_decided', 'door', 'w6638c478114309c918b', '{"nudge":"n6638c4781353c9c918b","urgency":3,"decision":"send","rule":"allowed","reason":"urgency 3, and no lever stands against it","until":null}');
INSERT INTO released.journal VALUES (220, 1799078400, 'message_queued', 'door', 'm6638c47813abf9c918b', '{"recipient":"default","sinks":["phone"]}');
INSERT INTO released.journal VALUES (221, 1799078400, 'wake_started', 'door', 'w6638c47812ba99c918b', '{"name":"emit","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (222, 1799078400, 'wake_completed', 'door', 'w6638c47812ba99c918b', '{"outcome":"message"}');
INSERT INTO released.journal VALUES (223, 1799078400, 'nudge_decided', 'door', 'w6638c47812ba99c918b', '{"nudge":"n6638c478155a69c918b","urgency":2,"decision":"review","rule":"min_urgency","reason":"urgency 2 is below the minimum of 3","until":null}');
INSERT INTO released.journal VALUES (224, 1799078400, 'message_delivered', 'door', 'm6638c47813abf9c918b', '{"sink":"phone"}');
INSERT INTO released.memories VALUES ('by_personcalendar', '"declared"', '"ec48165afb57d8fffc57581b4276b05e6e1a3b9ca8bf6560deec8795641ba1bf"');
INSERT INTO released.memories VALUES ('by_agentcalendar', '"declared"', '"ec48165afb57d8fffc57581b4276b05e6e1a3b9ca8bf6560deec8795641ba1bf"');
INSERT INTO released.memories VALUES ('coolingcalendar', '"declared"', '"ec48165afb57d8fffc57581b4276b05e6e1a3b9ca8bf6560deec8795641ba1bf"');
INSERT INTO released.memories VALUES ('trippedcalendar', '"declared"', '"ec48165afb57d8fffc57581b4276b05e6e1a3b9ca8bf6560deec8795641ba1bf"');
INSERT INTO released.memories VALUES ('overruledcalendar', '"declared"', '"ec48165afb57d8fffc57581b4276b05e6e1a3b9ca8bf6560deec8795641ba1bf"');
INSERT INTO released.memories VALUES ('trialcalendar', '"declared"', '"db714e80fe8864c61755760a881b89de3f2f5eb43bd3e9c687ff23b6c270c486"');
INSERT INTO released.memories VALUES ('trial_pausedcalendar', '"declared"', '"db714e80fe8864c61755760a881b89de3f2f5eb43bd3e9c687ff23b6c270c486"');
INSERT INTO released.memories VALUES ('asleepcalendar', '"declared"', '"ec48165afb57d8fffc57581b4276b05e6e1a3b9ca8bf6560deec8795641ba1bf"');
INSERT INTO released.memories VALUES ('failingcalendar', '"declared"', '"b507b7bb0cb5eb8fede562e95e97f8736dd9acbb8de76c1d485387daa4a7121f"');
INSERT INTO released.memories VALUES ('twinscalendar', '"declared"', '"5f57f650b0f47d334aff468fb5c26c643a21954e958c8c41d7012f7ab5d2d588"');
INSERT INTO released.memories VALUES ('twins_trippedcalendar', '"declared"', '"e4fcce5d935431cc9f15096d34fab0066660771d170842223eda818954252ceb"');
INSERT INTO released.memories VALUES ('all_failingcalendar', '"declared"', '"ec48165afb57d8fffc57581b4276b05e6e1a3b9ca8bf6560deec8795641ba1bf"');
INSERT INTO released.memories VALUES ('beatheartbeat', '"text"', '"## Disk (every 2 hours)\n- Check the free space.\n\n## Plants (every 2 hours)\n- Check the soil.\n\n## heartbeat (every hour)\n- It has the name of the trigger that declares it.\n"');
INSERT INTO released.memories VALUES ('beatheartbeat', '"declared"', '"20c7a2969f86b67bf769a98e148295d1a97b708effcdd0dd74bac50d173cd25d"');
INSERT INTO released.memories VALUES ('retention', '"pass"', '1799060400.0');
INSERT INTO released.messages VALUES ('m6638c477f90379c918b', 'default', 'all_failing, beat', 'notice', 1799067600, '• The agent all_failing is switched off, after 3 failed wakes in a row. Events are kept meanwhile.
  Last error: ValueError: broken
  To switch it on: reactor enable all_failing
• ''heartbeat'' of the agent beat is switched off, after 3 failed wakes in a row. Events are kept meanwhile.
  Last error: ValueError: broken
  To switch it on: reactor enable heartbeat --agent beat', 4, NULL);
INSERT INTO released.messages VALUES ('m6638c47801c039c918b', 'default', 'cooling, overruled, trial, trial_paused, tripped', 'notice', 1799071200, '• ''task'' of the agent cooling is switched off, after 3 failed wakes in a row. Events are kept meanwhile. It is tried once more in 3h30m.
  Last error: ValueError: broken
  To switch it on: reactor enable task --agent cooling
• ''task'' of the agent overruled is switched off, after 3 failed wakes in a row. Events are kept meanwhile. It is tried once more in 3h30m.
  Last error: ValueError: broken
  To switch it on: reactor enable task --agent overruled
• ''task'' of the agent trial is switched off, after 3 failed wakes in a row. Events are kept meanwhile. It is tried once more in 1h.
  Last error: ValueError: broken
  To switch it on: reactor enable task --agent trial
• ''task'' of the agent trial_paused is switched off, after 3 failed wakes in a row. Events are kept meanwhile. It is tried once more in 1h.
  Last error: ValueError: broken
  To switch it on: reactor enable task --agent trial_paused
• ''task'' of the agent tripped is switched off, after 3 failed wakes in a row. Events are kept meanwhile.
  Last error: ValueError: broken
  To switch it on: reactor enable task --agent tripped', 4, NULL);
INSERT INTO released.messages VALUES ('m6638c478060879c918b', 'default', 'trial_events, twins_tripped', 'notice', 1799071800, '• ''bell'' of the agent trial_events is switched off, after 3 failed wakes in a row. Events are kept meanwhile. It is tried once more in 1h.
  Last error: ValueError: broken
  To switch it on: reactor enable bell --agent trial_events
• ''bell'' of the agent twins_tripped is switched off, after 3 failed wakes in a row. Events are kept meanwhile.
  Last error: ValueError: broken
  To switch it on: reactor enable bell --agent twins_tripped', 4, NULL);
INSERT INTO released.messages VALUES ('m6638c47813abf9c918b', 'default', 'door', 'nudge', 1799078400, 'The parcel has come.
It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. ', 3, NULL);
INSERT INTO released.nudges VALUES ('n6638c477f4acb9c918b', 'w6638c477f36b89c918b', 'trial_events', 'bell', 'default', 1799064600, 'Rang at 13:10', 3, 'unhandled', NULL, NULL, NULL, NULL, 0, 'review', 'unhandled', 1799064600, NULL, NULL, 3, 'defaulttext129c51451ea0379d572fb90887316da0', 0);
INSERT INTO released.nudges VALUES ('n6638c477f4b289c918b', 'w6638c477f36f79c918b', 'twins_tripped', 'bell', 'default', 1799064600, 'Rang at 13:10', 3, 'unhandled', NULL, NULL, NULL, NULL, 0, 'review', 'unhandled', 1799064600, NULL, NULL, 3, 'defaulttext129c51451ea0379d572fb90887316da0', 0);
INSERT INTO released.nudges VALUES ('n6638c477f4b429c918b', 'w6638c477f36ff9c918b', 'all_failing', 'bell', 'default', 1799064600, 'Rang at 13:10', 3, 'unhandled', NULL, NULL, NULL, NULL, 0, 'review', 'unhandled', 1799064600, NULL, NULL, 3, 'defaulttext129c51451ea0379d572fb90887316da0', 0);
INSERT INTO released.nudges VALUES ('n6638c477f89509c918b', NULL, 'all_failing', '', 'default', 1799067600, 'The agent all_failing is switched off, after 3 failed wakes in a row. Events are kept meanwhile.
Last error: ValueError: broken
To switch it on: reactor enable all_failing', 4, 'notice', NULL, NULL, NULL, NULL, 0, 'sent', 'notice', 1799067600, 'm6638c477f90379c918b', NULL, 4, NULL, 0);
INSERT INTO released.nudges VALUES ('n6638c477f8b169c918b', NULL, 'beat', 'heartbeat', 'default', 1799067600, '''heartbeat'' of the agent beat is switched off, after 3 failed wakes in a row. Events are kept meanwhile.
Last error: ValueError: broken
To switch it on: reactor enable heartbeat --agent beat', 4, 'notice', NULL, NULL, NULL, NULL, 0, 'sent', 'notice', 1799067600, 'm6638c477f90379c918b', NULL, 4, NULL, 0);
INSERT INTO released.nudges VALUES ('n6638c477fd4d29c918b', 'w6638c477fbd6a9c918b', 'trial_events', 'bell', 'default', 1799068200, 'Rang at 14:10', 3, 'unhandled', NULL, NULL, NULL, NULL, 0, 'review', 'unhandled', 1799068200, NULL, NULL, 3, 'defaulttext479084d35c553a323a9b34ca73da0c55', 0);
INSERT INTO released.nudges VALUES ('n6638c477fd5219c918b', 'w6638c477fbda29c918b', 'twins_tripped', 'bell', 'default', 1799068200, 'Rang at 14:10', 3, 'unhandled', NULL, NULL, NULL, NULL, 0, 'review', 'unhandled', 1799068200, NULL, NULL, 3, 'defaulttext479084d35c553a323a9b34ca73da0c55', 0);
INSERT INTO released.nudges VALUES ('n6638c478009b09c918b', NULL, 'cooling', 'task', 'default', 1799071200, '''task'' of the agent cooling is switched off, after 3 failed wakes in a row. Events are kept meanwhile. It is tried once more in 3h30m.
Last error: ValueError: broken
To switch it on: reactor enable task --agent cooling', 4, 'notice', NULL, NULL, NULL, NULL, 0, 'sent', 'notice', 1799071200, 'm6638c47801c039c918b', NULL, 4, NULL, 0);
INSERT INTO released.nudges VALUES ('n6638c47800dce9c918b', NULL, 'overruled', 'task', 'default', 1799071200, '''task'' of the agent overruled is switched off, after 3 failed wakes in a row. Events are kept meanwhile. It is tried once more in 3h30m.
Last error: ValueError: broken
To switch it on: reactor enable task --agent overruled', 4, 'notice', NULL, NULL, NULL, NULL, 0, 'sent', 'notice', 1799071200, 'm6638c47801c039c918b', NULL, 4, NULL, 0);
INSERT INTO released.nudges VALUES ('n6638c4780119c9c918b', NULL, 'trial', 'task', 'default', 1799071200, '''task'' of the agent trial is switched off, after 3 failed wakes in a row. Events are kept meanwhile. It is tried once more in 1h.
Last error: ValueError: broken
To switch it on: reactor enable task --agent trial', 4, 'notice', NULL, NULL, NULL, NULL, 0, 'sent', 'notice', 1799071200, 'm6638c47801c039c918b', NULL, 4, NULL, 0);
INSERT INTO released.nudges VALUES ('n6638c478015259c918b', NULL, 'trial_paused', 'task', 'default', 1799071200, '''task'' of the agent trial_paused is switched off, after 3 failed wakes in a row. Events are kept meanwhile. It is tried once more in 1h.
Last error: ValueError: broken
To switch it on: reactor enable task --agent trial_paused', 4, 'notice', NULL, NULL, NULL, NULL, 0, 'sent', 'notice', 1799071200, 'm6638c47801c039c918b', NULL, 4, NULL, 0);
INSERT INTO released.nudges VALUES ('n6638c4780189c9c918b', NULL, 'tripped', 'task', 'default', 1799071200, '''task'' of the agent tripped is switched off, after 3 failed wakes in a row. Events are kept meanwhile.
Last error: ValueError: broken
To switch it on: reactor enable task --agent tripped', 4, 'notice', NULL, NULL, NULL, NULL, 0, 'sent', 'notice', 1799071200, 'm6638c47801c039c918b', NULL, 4, NULL, 0);
INSERT INTO released.nudges VALUES ('n6638c478056a19c918b', 'w6638c478041b79c918b', 'trial_events', 'bell', 'default', 1799071800, 'Rang at 15:10', 3, 'unhandled', NULL, NULL, NULL, NULL, 0, 'review', 'unhandled', 1799071800, NULL, NULL, 3, 'defaulttext8aabd1b7c2fb45d4a135a43e48a8dd13', 0);
INSERT INTO released.nudges VALUES ('n6638c478057099c918b', 'w6638c478042119c918b', 'twins_tripped', 'bell', 'default', 1799071800, 'Rang at 15:10', 3, 'unhandled', NULL, NULL, NULL, NULL, 0, 'review', 'unhandled', 1799071800, NULL, NULL, 3, 'defaulttext8aabd1b7c2fb45d4a135a43e48a8dd13', 0);
INSERT INTO released.nudges VALUES ('n6638c47805e199c918b', NULL, 'trial_events', 'bell', 'default', 1799071800, '''bell'' of the agent trial_events is switched off, after 3 failed wakes in a row. Events are kept meanwhile. It is tried once more in 1h.
Last error: ValueError: broken
To switch it on: reactor enable bell --agent trial_events', 4, 'notice', NULL, NULL, NULL, NULL, 0, 'sent', 'notice', 1799071800, 'm6638c478060879c918b', NULL, 4, NULL, 0);
INSERT INTO released.nudges VALUES ('n6638c47805e399c918b', NULL, 'twins_tripped', 'bell', 'default', 1799071800, '''bell'' of the agent twins_tripped is switched off, after 3 failed wakes in a row. Events are kept meanwhile.
Last error: ValueError: broken
To switch it on: reactor enable bell --agent twins_tripped', 4, 'notice', NULL, NULL, NULL, NULL, 0, 'sent', 'notice', 1799071800, 'm6638c478060879c918b', NULL, 4, NULL, 0);
INSERT INTO released.nudges VALUES ('n6638c4781353c9c918b', 'w6638c478114309c918b', 'door', 'emit', 'default', 1799078400, 'The parcel has come.
It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. ', 3, 'nudge', NULL, 'defaulttext94404487aa654e928ec965767492a246', NULL, NULL, 0, 'sent', 'allowed', 1799078400, 'm6638c47813abf9c918b', NULL, 3, 'defaulttext94404487aa654e928ec965767492a246', 0);
INSERT INTO released.nudges VALUES ('n6638c478155a69c918b', 'w6638c47812ba99c918b', 'door', 'emit', 'default', 1799078400, 'A robin nests', 2, 'nudge', NULL, 'defaulttext6a6e202a1480e7fd49538c0ac2cf02b0', NULL, NULL, 0, 'review', 'min_urgency', 1799078400, NULL, NULL, 2, 'defaulttext6a6e202a1480e7fd49538c0ac2cf02b0', 0);
INSERT INTO released.outlets VALUES ('defaultphone', 'default', 'phone', NULL, NULL, NULL);
INSERT INTO released.recipients VALUES ('default', '{"day":"2027-01-04","sent":1,"last_sent_at":1799078400.0,"said":[[1799078400.0,null,"The parcel has come. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. It is heavy. I…"],[1799078400.0,null,"A robin nests"]],"days":{"2027-01-04":1}}', NULL, 1799600400, '0 18 * * SUN Europe/Rome');
INSERT INTO released.schedules VALUES ('twins_trippedbell', 'twins_tripped', 'bell', 'calendar', '{"kind":"cron","text":"Look","tz":"Europe/Rome","crons":["0 19,20 * * *"],"jitter":0.0,"terms":{}}', NULL, 1799085600, 1799085600, 1799060400, NULL, 0, 0, 0, NULL, NULL);
INSERT INTO released.schedules VALUES ('overruledtask', 'overruled', 'task', 'calendar', '{"kind":"cron","text":"Look","tz":"Europe/Rome","crons":["0 * * * *"],"jitter":0.0,"terms":{}}', NULL, 1799074800, NULL, 1799071200, 'person', 3, 0, 3, 1799071200, 'w6638c477fed929c918b');
INSERT INTO released.schedules VALUES ('trial_pausedtask', 'trial_paused', 'task', 'calendar', '{"kind":"cron","text":"Look","tz":"Europe/Rome","crons":["0 13-15,19,20 * * *"],"jitter":0.0,"terms":{}}', NULL, 1799085600, NULL, 1799074800, 'agent', 3, 0, 3, 1799071200, 'w6638c477fed9e9c918b');
INSERT INTO released.schedules VALUES ('by_persontask', 'by_person', 'task', 'calendar', '{"kind":"cron","text":"Look","tz":"Europe/Rome","crons":["0 * * * *"],"jitter":0.0,"terms":{}}', NULL, 1799064000, NULL, 1799060400, 'person', 0, 0, 0, NULL, NULL);
INSERT INTO released.schedules VALUES ('by_agenttask', 'by_agent', 'task', 'calendar', '{"kind":"cron","text":"Look","tz":"Europe/Rome","crons":["0 * * * *"],"jitter":0.0,"terms":{}}', NULL, 1799064000, NULL, 1799060400, 'agent', 0, 0, 0, NULL, NULL);
INSERT INTO released.schedules VALUES ('twinsbell', 'twins', 'bell', 'calendar', '{"kind":"cron","text":"Look","tz":"Europe/Rome","crons":["0 * * * *"],"jitter":0.0,"terms":{}}', NULL, 1799064000, NULL, 1799060400, 'person', 0, 0, 0, NULL, NULL);
INSERT INTO released.schedules VALUES ('beatdisk', 'beat', 'disk', 'heartbeat', '{"kind":"every","text":"Disk (every 2 hours)\n- Check the free space.","tz":"Europe/Rome","seconds":7200.0,"terms":{}}', NULL, 1799067600, NULL, 1799060400, 'person', 1, 0, 0, 1799060400, 'w6638c477e15859c918b');
INSERT INTO released.schedules VALUES ('beatplants', 'beat', 'plants', 'heartbeat', '{"kind":"every","text":"Plants (every 2 hours)\n- Check the soil.","tz":"Europe/Rome","seconds":7200.0,"terms":{}}', NULL, 1799082000, 1799082000, 1799074800, NULL, 3, 0, 0, 1799074800, 'w6638c4780976d9c918b');
INSERT INTO released.schedules VALUES ('coolingtask', 'cooling', 'task', 'calendar', '{"kind":"cron","text":"Look","tz":"Europe/Rome","crons":["0 * * * *"],"jitter":0.0,"terms":{}}', NULL, 1799074800, NULL, 1799071200, 'breaker', 3, 0, 3, 1799071200, 'w6638c477fed8d9c918b');
INSERT INTO released.schedules VALUES ('beatheartbeat', 'beat', 'heartbeat', 'heartbeat', '{"kind":"every","text":"heartbeat (every hour)\n- It has the name of the trigger that declares it.","tz":"Europe/Rome","seconds":3600.0,"terms":{}}', NULL, 1799071200, NULL, 1799067600, 'breaker', 3, 0, 3, 1799067600, 'w6638c477f669f9c918b');
INSERT INTO released.schedules VALUES ('all_failingtask', 'all_failing', 'task', 'calendar', '{"kind":"cron","text":"Look","tz":"Europe/Rome","crons":["0 * * * *"],"jitter":0.0,"terms":{}}', NULL, 1799082000, 1799082000, 1799078400, NULL, 2, 3, 2, 1799067600, 'w6638c477f66919c918b');
INSERT INTO released.schedules VALUES ('trippedtask', 'tripped', 'task', 'calendar', '{"kind":"cron","text":"Look","tz":"Europe/Rome","crons":["0 * * * *"],"jitter":0.0,"terms":{}}', NULL, 1799074800, NULL, 1799071200, 'breaker', 3, 0, 3, 1799071200, 'w6638c477feda39c918b');
INSERT INTO released.schedules VALUES ('trialtask', 'trial', 'task', 'calendar', '{"kind":"cron","text":"Look","tz":"Europe/Rome","crons":["0 13-15,19,20 * * *"],"jitter":0.0,"terms":{}}', NULL, 1799085600, 1799085600, 1799074800, NULL, 3, 0, 3, 1799071200, 'w6638c477fed979c918b');
INSERT INTO released.schedules VALUES ('asleeptask', 'asleep', 'task', 'calendar', '{"kind":"cron","text":"Look","tz":"Europe/Rome","crons":["0 * * * *"],"jitter":0.0,"terms":{}}', NULL, 1799082000, 1799082000, 1799078400, NULL, 0, 5, 0, NULL, NULL);
INSERT INTO released.schedules VALUES ('failingtask', 'failing', 'task', 'calendar', '{"kind":"cron","text":"Look","tz":"Europe/Rome","crons":["0 16-23 * * *"],"jitter":0.0,"terms":{}}', NULL, 1799082000, 1799082000, 1799078400, NULL, 2, 0, 2, 1799078400, 'w6638c4780d76d9c918b');
INSERT INTO released.switches VALUES ('deafbell', 'deaf', 'bell', 'person', NULL, 0, '', NULL);
INSERT INTO released.switches VALUES ('asleep', 'asleep', '', 'person', NULL, 0, '', NULL);
INSERT INTO released.switches VALUES ('all_failingbell', 'all_failing', 'bell', NULL, NULL, 1, '', NULL);
INSERT INTO released.switches VALUES ('all_failing', 'all_failing', '', 'breaker', 'ValueError: broken', 3, '', NULL);
INSERT INTO released.switches VALUES ('all_failingtask', 'all_failing', 'task', NULL, NULL, 2, '', NULL);
INSERT INTO released.switches VALUES ('beatheartbeat', 'beat', 'heartbeat', 'breaker', 'ValueError: broken', 3, '', NULL);
INSERT INTO released.switches VALUES ('cooling', 'cooling', '', NULL, NULL, 3, 'task', NULL);
INSERT INTO released.switches VALUES ('coolingtask', 'cooling', 'task', 'breaker', 'ValueError: broken', 3, '', 1799083800);
INSERT INTO released.switches VALUES ('overruled', 'overruled', '', NULL, NULL, 3, 'task', NULL);
INSERT INTO released.switches VALUES ('overruledtask', 'overruled', 'task', 'breaker', 'ValueError: broken', 3, '', 1799083800);
INSERT INTO released.switches VALUES ('trial', 'trial', '', NULL, NULL, 3, 'task', NULL);
INSERT INTO released.switches VALUES ('tripped', 'tripped', '', NULL, NULL, 3, 'task', NULL);
INSERT INTO released.switches VALUES ('trippedtask', 'tripped', 'task', 'breaker', 'ValueError: broken', 3, '', NULL);
INSERT INTO released.switches VALUES ('trial_events', 'trial_events', '', NULL, NULL, 3, 'bell', NULL);
INSERT INTO released.switches VALUES ('twins_tripped', 'twins_tripped', '', NULL, NULL, 3, 'bell', NULL);
INSERT INTO released.switches VALUES ('twins_trippedbell', 'twins_tripped', 'bell', 'breaker', 'ValueError: broken', 3, '', NULL);
INSERT INTO released.switches VALUES ('trialtask', 'trial', 'task', 'trial', 'ValueError: broken', 3, '', NULL);
INSERT INTO released.switches VALUES ('trial_pausedtask', 'trial_paused', 'task', 'trial', 'ValueError: broken', 3, '', NULL);
INSERT INTO released.switches VALUES ('beat', 'beat', '', NULL, NULL, 0, '', NULL);
INSERT INTO released.switches VALUES ('trial_eventsbell', 'trial_events', 'bell', 'trial', 'ValueError: broken', 3, '', NULL);
INSERT INTO released.switches VALUES ('failing', 'failing', '', NULL, NULL, 2, 'task', NULL);
INSERT INTO released.switches VALUES ('failingtask', 'failing', 'task', NULL, NULL, 2, '', NULL);
INSERT INTO released.switches VALUES ('trial_paused', 'trial_paused', '', NULL, NULL, 0, '', NULL);
INSERT INTO released.tallies VALUES ('by_agent', '2027-01-04', 1, 1, 0, 0, 0, 0, 0, 'w6638c477e8aba9c918b');
INSERT INTO released.tallies VALUES ('failing', '2027-01-04', 2, 0, 0, 2, 0, 0, 0, 'w6638c4780d76d9c918b');
INSERT INTO released.tallies VALUES ('trial_paused', '2027-01-04', 4, 1, 0, 3, 0, 0, 0, 'w6638c4781032b9c918b');
INSERT INTO released.tallies VALUES ('door', '2027-01-04', 2, 0, 0, 0, 1, 0, 0, 'w6638c47812ba99c918b');
INSERT INTO released.tallies VALUES ('all_failing', '2027-01-04', 3, 0, 0, 3, 0, 0, 0, 'w6638c477f66919c918b');
INSERT INTO released.tallies VALUES ('cooling', '2027-01-04', 3, 0, 0, 3, 0, 0, 0, 'w6638c477fed8d9c918b');
INSERT INTO released.tallies VALUES ('overruled', '2027-01-04', 3, 0, 0, 3, 0, 0, 0, 'w6638c477fed929c918b');
INSERT INTO released.tallies VALUES ('trial', '2027-01-04', 3, 0, 0, 3, 0, 0, 0, 'w6638c477fed979c918b');
INSERT INTO released.tallies VALUES ('tripped', '2027-01-04', 3, 0, 0, 3, 0, 0, 0, 'w6638c477feda39c918b');
INSERT INTO released.tallies VALUES ('trial_events', '2027-01-04', 3, 0, 0, 3, 0, 0, 0, 'w6638c478041b79c918b');
INSERT INTO released.tallies VALUES ('twins', '2027-01-04', 3, 3, 0, 0, 0, 0, 0, 'w6638c478042039c918b');
INSERT INTO released.tallies VALUES ('twins_tripped', '2027-01-04', 3, 0, 0, 3, 0, 0, 0, 'w6638c478042119c918b');
INSERT INTO released.tallies VALUES ('beat', '2027-01-04', 7, 4, 0, 3, 0, 0, 0, 'w6638c4780976d9c918b');
INSERT INTO released.triggers VALUES ('all_failingbell', 'all_failing', 'bell', 'stream', NULL);
INSERT INTO released.triggers VALUES ('all_failingcalendar', 'all_failing', 'calendar', 'calendar', NULL);
INSERT INTO released.triggers VALUES ('asleepcalendar', 'asleep', 'calendar', 'calendar', NULL);
INSERT INTO released.triggers VALUES ('beatheartbeat', 'beat', 'heartbeat', 'calendar', NULL);
INSERT INTO released.triggers VALUES ('by_agentcalendar', 'by_agent', 'calendar', 'calendar', NULL);
INSERT INTO released.triggers VALUES ('by_personcalendar', 'by_person', 'calendar', 'calendar', NULL);
INSERT INTO released.triggers VALUES ('coolingcalendar', 'cooling', 'calendar', 'calendar', NULL);
INSERT INTO released.triggers VALUES ('deafbell', 'deaf', 'bell', 'stream', NULL);
INSERT INTO released.triggers VALUES ('failingcalendar', 'failing', 'calendar', 'calendar', NULL);
INSERT INTO released.triggers VALUES ('overruledcalendar', 'overruled', 'calendar', 'calendar', NULL);
INSERT INTO released.triggers VALUES ('trialcalendar', 'trial', 'calendar', 'calendar', NULL);
INSERT INTO released.triggers VALUES ('trial_eventsbell', 'trial_events', 'bell', 'stream', NULL);
INSERT INTO released.triggers VALUES ('trial_pausedcalendar', 'trial_paused', 'calendar', 'calendar', NULL);
INSERT INTO released.triggers VALUES ('trippedcalendar', 'tripped', 'calendar', 'calendar', NULL);
INSERT INTO released.triggers VALUES ('twinsbell', 'twins', 'bell', 'stream', NULL);
INSERT INTO released.triggers VALUES ('twinscalendar', 'twins', 'calendar', 'calendar', NULL);
INSERT INTO released.triggers VALUES ('twins_trippedbell', 'twins_tripped', 'bell', 'stream', NULL);
INSERT INTO released.triggers VALUES ('twins_trippedcalendar', 'twins_tripped', 'calendar', 'calendar', NULL);
INSERT INTO released.wakes VALUES ('w6638c477e15ac9c918b', 'beat', 'heartbeat', '{}', 1799060400, NULL, 1, 'failed', NULL, 1, NULL, 'beatheartbeat', 1799060400, NULL, NULL, 0, 1, 0, NULL, 1799060400, 1799060400, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477e15859c918b', 'beat', 'disk', '{}', 1799060400, NULL, 1, 'completed', NULL, 1, NULL, 'beatdisk', 1799060400, NULL, NULL, 0, 1, 0, NULL, 1799060400, 1799060400, 'silent', NULL);
INSERT INTO released.wakes VALUES ('w6638c477e15a69c918b', 'beat', 'plants', '{}', 1799060400, NULL, 1, 'completed', NULL, 1, NULL, 'beatplants', 1799060400, NULL, NULL, 0, 1, 0, NULL, 1799060400, 1799060400, 'silent', NULL);
INSERT INTO released.wakes VALUES ('w6638c477e8aba9c918b', 'by_agent', 'emit', '{"action":1}', 1799060400, NULL, 2, 'completed', NULL, 1, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, NULL, 1799060400, 1799060400, 'silent', NULL);
INSERT INTO released.wakes VALUES ('w6638c477f09079c918b', 'cooling', 'task', '{}', 1799064000, NULL, 1, 'failed', NULL, 1, NULL, 'coolingtask', 1799064000, NULL, NULL, 0, 1, 0, NULL, 1799064000, 1799064000, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477f09249c918b', 'tripped', 'task', '{}', 1799064000, NULL, 1, 'failed', NULL, 1, NULL, 'trippedtask', 1799064000, NULL, NULL, 0, 1, 0, NULL, 1799064000, 1799064000, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477f09299c918b', 'overruled', 'task', '{}', 1799064000, NULL, 1, 'failed', NULL, 1, NULL, 'overruledtask', 1799064000, NULL, NULL, 0, 1, 0, NULL, 1799064000, 1799064000, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477f092d9c918b', 'trial', 'task', '{}', 1799064000, NULL, 1, 'failed', NULL, 1, NULL, 'trialtask', 1799064000, NULL, NULL, 0, 1, 0, NULL, 1799064000, 1799064000, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477f09319c918b', 'trial_paused', 'task', '{}', 1799064000, NULL, 1, 'failed', NULL, 1, NULL, 'trial_pausedtask', 1799064000, NULL, NULL, 0, 1, 0, NULL, 1799064000, 1799064000, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477f09429c918b', 'all_failing', 'task', '{}', 1799064000, NULL, 1, 'failed', NULL, 1, NULL, 'all_failingtask', 1799064000, NULL, NULL, 0, 1, 0, NULL, 1799064000, 1799064000, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477f09469c918b', 'beat', 'heartbeat', '{}', 1799064000, NULL, 1, 'failed', NULL, 1, NULL, 'beatheartbeat', 1799064000, NULL, NULL, 0, 1, 0, NULL, 1799064000, 1799064000, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477f36b89c918b', 'trial_events', 'bell', '{}', 1799064600, NULL, 2, 'failed', NULL, 1, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, NULL, 1799064600, 1799064600, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477f36f79c918b', 'twins_tripped', 'bell', '{}', 1799064600, NULL, 2, 'failed', NULL, 1, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, NULL, 1799064600, 1799064600, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477f36ff9c918b', 'all_failing', 'bell', '{}', 1799064600, NULL, 2, 'failed', NULL, 1, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, NULL, 1799064600, 1799064600, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477f36f09c918b', 'twins', 'bell', '{}', 1799064600, NULL, 2, 'completed', NULL, 1, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, NULL, 1799064600, 1799064600, 'silent', NULL);
INSERT INTO released.wakes VALUES ('w6638c477f66919c918b', 'all_failing', 'task', '{}', 1799067600, NULL, 1, 'failed', NULL, 1, NULL, 'all_failingtask', 1799067600, NULL, NULL, 0, 1, 0, NULL, 1799067600, 1799067600, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477f669f9c918b', 'beat', 'heartbeat', '{}', 1799067600, NULL, 1, 'failed', NULL, 1, NULL, 'beatheartbeat', 1799067600, NULL, NULL, 0, 1, 0, NULL, 1799067600, 1799067600, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477f66a49c918b', 'cooling', 'task', '{}', 1799067600, NULL, 1, 'failed', NULL, 1, NULL, 'coolingtask', 1799067600, NULL, NULL, 0, 1, 0, NULL, 1799067600, 1799067600, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477f66aa9c918b', 'overruled', 'task', '{}', 1799067600, NULL, 1, 'failed', NULL, 1, NULL, 'overruledtask', 1799067600, NULL, NULL, 0, 1, 0, NULL, 1799067600, 1799067600, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477f66b09c918b', 'trial', 'task', '{}', 1799067600, NULL, 1, 'failed', NULL, 1, NULL, 'trialtask', 1799067600, NULL, NULL, 0, 1, 0, NULL, 1799067600, 1799067600, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477f66b79c918b', 'trial_paused', 'task', '{}', 1799067600, NULL, 1, 'failed', NULL, 1, NULL, 'trial_pausedtask', 1799067600, NULL, NULL, 0, 1, 0, NULL, 1799067600, 1799067600, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477f66bd9c918b', 'tripped', 'task', '{}', 1799067600, NULL, 1, 'failed', NULL, 1, NULL, 'trippedtask', 1799067600, NULL, NULL, 0, 1, 0, NULL, 1799067600, 1799067600, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477f666d9c918b', 'beat', 'plants', '{}', 1799067600, NULL, 1, 'completed', NULL, 1, NULL, 'beatplants', 1799067600, NULL, NULL, 0, 1, 0, NULL, 1799067600, 1799067600, 'silent', NULL);
INSERT INTO released.wakes VALUES ('w6638c477fbd6a9c918b', 'trial_events', 'bell', '{}', 1799068200, NULL, 2, 'failed', NULL, 1, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, NULL, 1799068200, 1799068200, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477fbda29c918b', 'twins_tripped', 'bell', '{}', 1799068200, NULL, 2, 'failed', NULL, 1, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, NULL, 1799068200, 1799068200, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477fbd9a9c918b', 'twins', 'bell', '{}', 1799068200, NULL, 2, 'completed', NULL, 1, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, NULL, 1799068200, 1799068200, 'silent', NULL);
INSERT INTO released.wakes VALUES ('w6638c477fed8d9c918b', 'cooling', 'task', '{}', 1799071200, NULL, 1, 'failed', NULL, 1, NULL, 'coolingtask', 1799071200, NULL, NULL, 0, 1, 0, NULL, 1799071200, 1799071200, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477fed929c918b', 'overruled', 'task', '{}', 1799071200, NULL, 1, 'failed', NULL, 1, NULL, 'overruledtask', 1799071200, NULL, NULL, 0, 1, 0, NULL, 1799071200, 1799071200, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477fed979c918b', 'trial', 'task', '{}', 1799071200, NULL, 1, 'failed', NULL, 1, NULL, 'trialtask', 1799071200, NULL, NULL, 0, 1, 0, NULL, 1799071200, 1799071200, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477fed9e9c918b', 'trial_paused', 'task', '{}', 1799071200, NULL, 1, 'failed', NULL, 1, NULL, 'trial_pausedtask', 1799071200, NULL, NULL, 0, 1, 0, NULL, 1799071200, 1799071200, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c477feda39c918b', 'tripped', 'task', '{}', 1799071200, NULL, 1, 'failed', NULL, 1, NULL, 'trippedtask', 1799071200, NULL, NULL, 0, 1, 0, NULL, 1799071200, 1799071200, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c478041b79c918b', 'trial_events', 'bell', '{}', 1799071800, NULL, 2, 'failed', NULL, 1, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, NULL, 1799071800, 1799071800, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c478042119c918b', 'twins_tripped', 'bell', '{}', 1799071800, NULL, 2, 'failed', NULL, 1, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, NULL, 1799071800, 1799071800, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c478042039c918b', 'twins', 'bell', '{}', 1799071800, NULL, 2, 'completed', NULL, 1, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, NULL, 1799071800, 1799071800, 'silent', NULL);
INSERT INTO released.wakes VALUES ('w6638c478097489c918b', 'failing', 'task', '{}', 1799074800, NULL, 1, 'failed', NULL, 1, NULL, 'failingtask', 1799074800, NULL, NULL, 0, 1, 0, NULL, 1799074800, 1799074800, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c4780976d9c918b', 'beat', 'plants', '{}', 1799074800, NULL, 1, 'completed', NULL, 1, NULL, 'beatplants', 1799074800, NULL, NULL, 0, 1, 0, NULL, 1799074800, 1799074800, 'silent', NULL);
INSERT INTO released.wakes VALUES ('w6638c477ecd359c918b', 'asleep', 'emit', '{}', 1799060400, NULL, 2, 'scheduled', 'asleepemit0', 1, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, NULL, NULL, NULL, NULL, NULL);
INSERT INTO released.wakes VALUES ('w6638c477f36e59c918b', 'deaf', 'bell', '{}', 1799064600, NULL, 2, 'scheduled', 'deafbell0', 3, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, NULL, NULL, NULL, NULL, NULL);
INSERT INTO released.wakes VALUES ('w6638c477fbda99c918b', 'all_failing', 'bell', '{}', 1799068200, NULL, 2, 'scheduled', 'all_failingbell0', 2, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, NULL, NULL, NULL, NULL, NULL);
INSERT INTO released.wakes VALUES ('w6638c4780d76d9c918b', 'failing', 'task', '{}', 1799078400, NULL, 1, 'failed', NULL, 1, NULL, 'failingtask', 1799078400, NULL, NULL, 0, 1, 0, NULL, 1799078400, 1799078400, 'ValueError: broken', NULL);
INSERT INTO released.wakes VALUES ('w6638c4781032b9c918b', 'trial_paused', 'emit', '{"action":1}', 1799078400, NULL, 2, 'completed', NULL, 1, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, NULL, 1799078400, 1799078400, 'silent', NULL);
INSERT INTO released.wakes VALUES ('w6638c478114309c918b', 'door', 'emit', '{}', 1799078400, NULL, 2, 'completed', NULL, 1, NULL, NULL, NULL, NULL, NULL, 1, 1, 0, NULL, 1799078400, 1799078400, 'message', NULL);
INSERT INTO released.wakes VALUES ('w6638c47812ba99c918b', 'door', 'emit', '{}', 1799078400, NULL, 2, 'completed', NULL, 1, NULL, NULL, NULL, NULL, NULL, 1, 1, 0, NULL, 1799078400, 1799078400, 'message', NULL);
SELECT pg_catalog.setval('released.journal_line_seq', 224, true);
ALTER TABLE ONLY released.agents
    ADD CONSTRAINT agents_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.commits
    ADD CONSTRAINT commits_pkey PRIMARY KEY (node);
ALTER TABLE ONLY released.declarations
    ADD CONSTRAINT declarations_pkey PRIMARY KEY (agent, owner, node);
ALTER TABLE ONLY released.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.duties
    ADD CONSTRAINT duties_pkey PRIMARY KEY (name);
ALTER TABLE ONLY released.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.hosted_agents
    ADD CONSTRAINT hosted_agents_pkey PRIMARY KEY (node, name);
ALTER TABLE ONLY released.hosted_recipients
    ADD CONSTRAINT hosted_recipients_pkey PRIMARY KEY (node, name);
ALTER TABLE ONLY released.journal
    ADD CONSTRAINT journal_pkey PRIMARY KEY (line);
ALTER TABLE ONLY released.memories
    ADD CONSTRAINT memories_pkey PRIMARY KEY (owner, key);
ALTER TABLE ONLY released.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.nodes
    ADD CONSTRAINT nodes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.nudges
    ADD CONSTRAINT nudges_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.nudges
    ADD CONSTRAINT nudges_wake_id_key UNIQUE (wake_id);
ALTER TABLE ONLY released.outlets
    ADD CONSTRAINT outlets_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.ratings
    ADD CONSTRAINT ratings_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.recipients
    ADD CONSTRAINT recipients_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.switches
    ADD CONSTRAINT switches_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (agent, day);
ALTER TABLE ONLY released.triggers
    ADD CONSTRAINT triggers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.wakes
    ADD CONSTRAINT wakes_pkey PRIMARY KEY (id);
CREATE INDEX agents_by_recipient ON released.agents USING btree (recipient);
CREATE INDEX approvals_by_age ON released.approvals USING btree (at, id);
CREATE INDEX approvals_open ON released.approvals USING btree (agent) WHERE (settled = 0);
CREATE INDEX deliveries_by_message ON released.deliveries USING btree (message_id);
CREATE INDEX deliveries_failed ON released.deliveries USING btree (outlet) WHERE (state = 'failed'::text);
CREATE INDEX deliveries_pending ON released.deliveries USING btree (outlet, rank, id) WHERE (state = 'pending'::text);
CREATE INDEX events_by_age ON released.events USING btree (at, id);
CREATE INDEX events_by_cause ON released.events USING btree (cause) WHERE (cause IS NOT NULL);
CREATE INDEX events_by_wake ON released.events USING btree (wake_id);
CREATE UNIQUE INDEX events_once ON released.events USING btree (identity) WHERE (identity IS NOT NULL);
CREATE INDEX journal_by_age ON released.journal USING btree (at, line);
CREATE INDEX journal_by_subject ON released.journal USING btree (subject) WHERE (subject IS NOT NULL);
CREATE INDEX messages_by_age ON released.messages USING btree (at, id);
CREATE INDEX nudges_by_age ON released.nudges USING btree (at, id);
CREATE INDEX nudges_by_matter ON released.nudges USING btree (matter) WHERE (matter IS NOT NULL);
CREATE INDEX nudges_by_message ON released.nudges USING btree (message_id) WHERE (message_id IS NOT NULL);
CREATE INDEX nudges_by_review ON released.nudges USING btree (review_id) WHERE (review_id IS NOT NULL);
CREATE INDEX nudges_for_review ON released.nudges USING btree (recipient, id) WHERE (state = ANY (ARRAY['review'::text, 'repeat'::text, 'updated'::text]));
CREATE INDEX nudges_held ON released.nudges USING btree (recipient) WHERE (state = 'held'::text);
CREATE INDEX outlets_by_recipient ON released.outlets USING btree (recipient);
CREATE INDEX outlets_due ON released.outlets USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX ratings_by_day ON released.ratings USING btree (day);
CREATE INDEX recipients_releasing ON released.recipients USING btree (release_at) WHERE (release_at IS NOT NULL);
CREATE INDEX recipients_reviewing ON released.recipients USING btree (review_at) WHERE (review_at IS NOT NULL);
CREATE INDEX schedules_by_agent ON released.schedules USING btree (agent);
CREATE INDEX schedules_due ON released.schedules USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX schedules_following ON released.schedules USING btree (follows) WHERE (follows IS NOT NULL);
CREATE INDEX schedules_spent ON released.schedules USING btree (planned_at, id) WHERE ((next_slot IS NULL) AND (follows IS NULL));
CREATE INDEX switches_by_agent ON released.switches USING btree (agent);
CREATE INDEX switches_cooling ON released.switches USING btree (retry_at) WHERE (retry_at IS NOT NULL);
CREATE INDEX tallies_by_day ON released.tallies USING btree (day);
CREATE INDEX triggers_by_agent ON released.triggers USING btree (agent);
CREATE INDEX wakes_alarmed ON released.wakes USING btree (alarm_at) WHERE (alarm_at IS NOT NULL);
CREATE INDEX wakes_by_age ON released.wakes USING btree (ended_at, id) WHERE (ended_at IS NOT NULL);
CREATE INDEX wakes_open ON released.wakes USING btree (lane) WHERE (lane IS NOT NULL);
CREATE UNIQUE INDEX wakes_running ON released.wakes USING btree (lane) WHERE (state = 'running'::text);
CREATE INDEX wakes_scheduled ON released.wakes USING btree (rank, due_at, id) WHERE (state = 'scheduled'::text);
