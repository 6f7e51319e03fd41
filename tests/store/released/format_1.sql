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
INSERT INTO released.agents VALUES ('door', 'default', 'Europe/Rome');
INSERT INTO released.agents VALUES ('home', 'default', 'Europe/Rome');
INSERT INTO released.agents VALUES ('shop', 'default', 'Europe/Rome');
INSERT INTO released.approvals VALUES ('a6638c476ef0ff990e58', 'w6638c476ecf8f990e58', 'home', 'pay', '{"amount": 40}', 1799064000, 1799150400, 'pending', NULL, 0);
INSERT INTO released.commits VALUES ('r6638c476b8b07990e58', 50);
INSERT INTO released.declarations VALUES ('home', 'calendar', 'r6638c476b8b07990e58', '["morning", "shopping", "disk"]', '2a5c56ea5cd7016a79c462515a319b9a4232c5545abd091871395acb55feea76', NULL);
INSERT INTO released.deliveries VALUES ('d6638c476de90a990e58', 'm6638c476de8d3990e58', 'defaultphone', 1, 1799060400, 'delivered', 1, NULL);
INSERT INTO released.deliveries VALUES ('d6638c476ef70b990e58', 'm6638c476ef6eb990e58', 'defaultphone', 1, 1799064000, 'delivered', 1, NULL);
INSERT INTO released.deliveries VALUES ('d6638c476fb575990e58', 'm6638c476fb54c990e58', 'defaultphone', 0, 1799099940, 'pending', 1, 'offline');
INSERT INTO released.events VALUES ('e6638c476d1daa990e58', 'w6638c476d1d92990e58', 'home', 'disk', 1799060400, 'Check the disk', 'homediskslot 2027-01-04T11:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c476da711990e58', 'w6638c476da6eb990e58', 'door', 'emit', 1799060400, 'Parcel at the door', 'dooremitparcel-1', 'post', NULL, '{"kg": 2}', NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c476dd8ed990e58', 'w6638c476dd8c3990e58', 'door', 'emit', 1799060400, 'A robin nests', NULL, NULL, 2, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c476ecfac990e58', 'w6638c476ecf8f990e58', 'home', 'emit', 1799064000, 'Pay the baker', NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c476f0894990e58', 'w6638c476f087d990e58', 'shop', 'emit', 1799064000, 'Delivery for the shop', NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c476f396e990e58', 'w6638c476f3959990e58', 'home', 'disk', 1799078400, 'Check the disk', 'homediskslot 2027-01-04T16:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c476f5e6e990e58', 'w6638c476f5e57990e58', 'home', 'disk', 1799096400, 'Check the disk', 'homediskslot 2027-01-04T21:00:00+00:00', NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c476f8014990e58', 'w6638c476f7ffe990e58', 'door', 'emit', 1799099940, 'Held overnight', NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.events VALUES ('e6638c476f8eff990e58', 'w6638c476f8eea990e58', 'door', 'emit', 1799099940, 'Smoke in the kitchen', NULL, NULL, 5, NULL, NULL, 0, 0, NULL, 0);
INSERT INTO released.format VALUES (1);
INSERT INTO released.journal VALUES (1, 1799060400, 'schedule_fired', 'home', 'w6638c476d1d92990e58', '{"schedule":"disk","slot":1799060400.0}');
INSERT INTO released.journal VALUES (2, 1799060400, 'wake_started', 'home', 'w6638c476d1d92990e58', '{"name":"disk","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (3, 1799060400, 'wake_completed', 'home', 'w6638c476d1d92990e58', '{"outcome":"silent","usage":{"tokens_in":100,"tokens_out":0,"cost":0.0}}');
INSERT INTO released.journal VALUES (4, 1799060400, 'event_accepted', 'door', 'w6638c476da6eb990e58', '{"event":"e6638c476da711990e58","trigger":"emit","text":"Parcel at the door"}');
INSERT INTO released.journal VALUES (5, 1799060400, 'wake_started', 'door', 'w6638c476da6eb990e58', '{"name":"emit","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (6, 1799060400, 'event_accepted', 'door', 'w6638c476dd8c3990e58', '{"event":"e6638c476dd8ed990e58","trigger":"emit","text":"A robin nests"}');
INSERT INTO released.journal VALUES (7, 1799060400, 'wake_completed', 'door', 'w6638c476da6eb990e58', '{"outcome":"message"}');
INSERT INTO released.journal VALUES (8, 1799060400, 'nudge_decided', 'door', 'w6638c476da6eb990e58', '{"nudge":"n6638c476de066990e58","urgency":3,"decision":"send","rule":"allowed","reason":"urgency 3, and no lever stands against it","until":null}');
INSERT INTO released.journal VALUES (9, 1799060400, 'message_queued', 'door', 'm6638c476de8d3990e58', '{"recipient":"default","sinks":["phone"]}');
INSERT INTO released.journal VALUES (10, 1799060400, 'wake_started', 'door', 'w6638c476dd8c3990e58', '{"name":"emit","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (11, 1799060400, 'wake_completed', 'door', 'w6638c476dd8c3990e58', '{"outcome":"message"}');
INSERT INTO released.journal VALUES (12, 1799060400, 'nudge_decided', 'door', 'w6638c476dd8c3990e58', '{"nudge":"n6638c476e4465990e58","urgency":2,"decision":"review","rule":"min_urgency","reason":"urgency 2 is below the minimum of 3","until":null}');
INSERT INTO released.journal VALUES (13, 1799060400, 'message_delivered', 'door', 'm6638c476de8d3990e58', '{"sink":"phone"}');
INSERT INTO released.journal VALUES (14, 1799064000, 'nudge_rated', 'door', 'w6638c476da6eb990e58', '{"nudge":"n6638c476de066990e58","verdict":"useful"}');
INSERT INTO released.journal VALUES (15, 1799064000, 'miss_recorded', NULL, NULL, '{"recipient":"default","text":"Nobody said that the milk was off"}');
INSERT INTO released.journal VALUES (16, 1799064000, 'topic_muted', NULL, NULL, '{"recipient":"default","topic":"weather","until":null}');
INSERT INTO released.journal VALUES (17, 1799064000, 'schedule_paused', 'door', NULL, '{"schedule":"ad-hoc","by":"person"}');
INSERT INTO released.journal VALUES (18, 1799064000, 'event_accepted', 'home', 'w6638c476ecf8f990e58', '{"event":"e6638c476ecfac990e58","trigger":"emit","text":"Pay the baker"}');
INSERT INTO released.journal VALUES (19, 1799064000, 'wake_started', 'home', 'w6638c476ecf8f990e58', '{"name":"emit","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (20, 1799064000, 'disabled', 'shop', NULL, '{"name":"shop","by":"person","reason":null}');
INSERT INTO released.journal VALUES (21, 1799064000, 'approval_requested', 'home', 'w6638c476ecf8f990e58', '{"approval":"a6638c476ef0ff990e58","tool":"pay","arguments":"{\"amount\": 40}"}');
INSERT INTO released.journal VALUES (22, 1799064000, 'nudge_decided', 'home', 'n6638c476ef17e990e58', '{"nudge":"n6638c476ef17e990e58","urgency":4,"decision":"send","rule":"notice","reason":"it is the reactor''s own notice","until":null}');
INSERT INTO released.journal VALUES (23, 1799064000, 'message_queued', 'home', 'm6638c476ef6eb990e58', '{"recipient":"default","sinks":["phone"]}');
INSERT INTO released.journal VALUES (24, 1799064000, 'event_accepted', 'shop', 'w6638c476f087d990e58', '{"event":"e6638c476f0894990e58","trigger":"emit","text":"Delivery for the shop"}');
INSERT INTO released.journal VALUES (25, 1799064000, 'wake_replied', 'home', 'w6638c476ecf8f990e58', '{"outcome":"silent","usage":{"tokens_in":100,"tokens_out":0,"cost":0.0}}');
INSERT INTO released.journal VALUES (26, 1799064000, 'message_delivered', 'home', 'm6638c476ef6eb990e58', '{"sink":"phone"}');
INSERT INTO released.journal VALUES (27, 1799064000, 'wake_waiting', 'shop', 'w6638c476f087d990e58', '{"reason":"disabled"}');
INSERT INTO released.journal VALUES (28, 1799078400, 'schedule_fired', 'home', 'w6638c476f3959990e58', '{"schedule":"disk","slot":1799078400.0}');
INSERT INTO released.journal VALUES (29, 1799078400, 'wake_started', 'home', 'w6638c476f3959990e58', '{"name":"disk","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (30, 1799078400, 'wake_completed', 'home', 'w6638c476f3959990e58', '{"outcome":"silent","usage":{"tokens_in":100,"tokens_out":0,"cost":0.0}}');
INSERT INTO released.journal VALUES (31, 1799096400, 'schedule_fired', 'home', 'w6638c476f5e57990e58', '{"schedule":"disk","slot":1799096400.0}');
INSERT INTO released.journal VALUES (32, 1799096400, 'wake_started', 'home', 'w6638c476f5e57990e58', '{"name":"disk","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (33, 1799096400, 'wake_completed', 'home', 'w6638c476f5e57990e58', '{"outcome":"silent","usage":{"tokens_in":100,"tokens_out":0,"cost":0.0}}');
INSERT INTO released.journal VALUES (34, 1799099940, 'event_accepted', 'door', 'w6638c476f7ffe990e58', '{"event":"e6638c476f8014990e58","trigger":"emit","text":"Held overnight"}');
INSERT INTO released.journal VALUES (35, 1799099940, 'wake_started', 'door', 'w6638c476f7ffe990e58', '{"name":"emit","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (36, 1799099940, 'event_accepted', 'door', 'w6638c476f8eea990e58', '{"event":"e6638c476f8eff990e58","trigger":"emit","text":"Smoke in the kitchen"}');
INSERT INTO released.journal VALUES (37, 1799099940, 'wake_completed', 'door', 'w6638c476f7ffe990e58', '{"outcome":"message"}');
INSERT INTO released.journal VALUES (38, 1799099940, 'nudge_decided', 'door', 'w6638c476f7ffe990e58', '{"nudge":"n6638c476f95d8990e58","urgency":3,"decision":"hold","rule":"quiet_hours","reason":"quiet hours are 22:00-07:00","until":1799128800.0}');
INSERT INTO released.journal VALUES (39, 1799099940, 'wake_started', 'door', 'w6638c476f8eea990e58', '{"name":"emit","events":1,"attempt":1}');
INSERT INTO released.journal VALUES (40, 1799099940, 'wake_completed', 'door', 'w6638c476f8eea990e58', '{"outcome":"message"}');
INSERT INTO released.journal VALUES (41, 1799099940, 'nudge_decided', 'door', 'w6638c476f8eea990e58', '{"nudge":"n6638c476fb143990e58","urgency":5,"decision":"send","rule":"alarm","reason":"urgency 5 passes every lever","until":null}');
INSERT INTO released.journal VALUES (42, 1799099940, 'message_queued', 'door', 'm6638c476fb54c990e58', '{"recipient":"default","sinks":["phone"]}');
INSERT INTO released.journal VALUES (43, 1799099940, 'delivery_failed', 'door', 'm6638c476fb54c990e58', '{"sink":"phone","error":"offline","retry_at":1799103540.0}');
INSERT INTO released.memories VALUES ('homecalendar', '"declared"', '"2a5c56ea5cd7016a79c462515a319b9a4232c5545abd091871395acb55feea76"');
INSERT INTO released.memories VALUES ('retention', '"pass"', '1799060400.0');
INSERT INTO released.messages VALUES ('m6638c476de8d3990e58', 'default', 'door', 'nudge', 1799060400, 'Parcel at the door', 3, 'post');
INSERT INTO released.messages VALUES ('m6638c476ef6eb990e58', 'default', 'home', 'approval', 1799064000, 'home asks to call pay with:
{"amount": 40}
Answer by Tue 05 Jan 13:00: reactor approve a6638c476ef0ff990e58, or reactor reject a6638c476ef0ff990e58', 4, 'a6638c476ef0ff990e58');
INSERT INTO released.messages VALUES ('m6638c476fb54c990e58', 'default', 'door', 'nudge', 1799099940, 'Smoke in the kitchen', 5, NULL);
INSERT INTO released.nudges VALUES ('n6638c476de066990e58', 'w6638c476da6eb990e58', 'door', 'emit', 'default', 1799060400, 'Parcel at the door', 3, 'nudge', 'post', 'defaulttopicpost', NULL, NULL, 0, 'sent', 'allowed', 1799060400, 'm6638c476de8d3990e58', NULL, 3, 'defaulttopicpost', 0);
INSERT INTO released.nudges VALUES ('n6638c476e4465990e58', 'w6638c476dd8c3990e58', 'door', 'emit', 'default', 1799060400, 'A robin nests', 2, 'nudge', NULL, 'defaulttext6a6e202a1480e7fd49538c0ac2cf02b0', NULL, NULL, 0, 'review', 'min_urgency', 1799060400, NULL, NULL, 2, 'defaulttext6a6e202a1480e7fd49538c0ac2cf02b0', 0);
INSERT INTO released.nudges VALUES ('n6638c476ef17e990e58', NULL, 'home', 'emit', 'default', 1799064000, 'home asks to call pay with:
{"amount": 40}
Answer by Tue 05 Jan 13:00: reactor approve a6638c476ef0ff990e58, or reactor reject a6638c476ef0ff990e58', 4, 'approval', 'a6638c476ef0ff990e58', NULL, NULL, NULL, 0, 'sent', 'notice', 1799064000, 'm6638c476ef6eb990e58', NULL, 4, NULL, 0);
INSERT INTO released.nudges VALUES ('n6638c476f95d8990e58', 'w6638c476f7ffe990e58', 'door', 'emit', 'default', 1799099940, 'Held overnight', 3, 'nudge', NULL, 'defaulttextacbc2d7939e341e4838f19bd128a9275', NULL, NULL, 0, 'held', 'quiet_hours', 1799099940, NULL, NULL, 3, 'defaulttextacbc2d7939e341e4838f19bd128a9275', 0);
INSERT INTO released.nudges VALUES ('n6638c476fb143990e58', 'w6638c476f8eea990e58', 'door', 'emit', 'default', 1799099940, 'Smoke in the kitchen', 5, 'nudge', NULL, 'defaulttextc3fa6117facebe907e03335a64729e6e', NULL, NULL, 0, 'sent', 'alarm', 1799099940, 'm6638c476fb54c990e58', NULL, 5, 'defaulttextc3fa6117facebe907e03335a64729e6e', 0);
INSERT INTO released.outlets VALUES ('defaultphone', 'default', 'phone', 1799103540, NULL, 'offline');
INSERT INTO released.ratings VALUES ('n6638c476de066990e58', 'default', 'door', '2027-01-04', 1799064000, 'useful', NULL);
INSERT INTO released.ratings VALUES ('x6638c476ea7a4990e58', 'default', NULL, '2027-01-04', 1799064000, 'miss', 'Nobody said that the milk was off');
INSERT INTO released.recipients VALUES ('default', '{"day":"2027-01-04","sent":2,"last_sent_at":1799099940.0,"alarms":[1799099940.0],"last_alarm_sent_at":1799099940.0,"muted":{"weather":null},"said":[[1799060400.0,"post","Parcel at the door"],[1799060400.0,null,"A robin nests"],[1799099940.0,null,"Held overnight"],[1799099940.0,null,"Smoke in the kitchen"]],"days":{"2027-01-04":2}}', 1799128800, 1799600400, '0 18 * * SUN Europe/Rome');
INSERT INTO released.schedules VALUES ('homemorning', 'home', 'morning', 'calendar', '{"kind":"cron","text":"Plan the day","tz":"Europe/Rome","crons":["0 7 * * *"],"grace":3600.0,"jitter":0.0,"terms":{"attempts":2,"backoff":30.0}}', NULL, 1799128800, 1799128800, 1799060400, NULL, 0, 0, 0, NULL, NULL);
INSERT INTO released.schedules VALUES ('homeshopping', 'home', 'shopping', 'calendar', '{"kind":"after","text":"Write the list","tz":"Europe/Rome","after":"morning","jitter":0.0,"terms":{"follower":true}}', 'homemorning', NULL, NULL, 1799060400, NULL, 0, 0, 0, NULL, NULL);
INSERT INTO released.schedules VALUES ('doorad-hoc', 'door', 'ad-hoc', 'ad-hoc', '{"kind":"cron","text":"Water the plants","tz":"Europe/Rome","crons":["0 9 * * SAT"],"jitter":0.0,"terms":{}}', NULL, 1799481600, NULL, 1799064000, 'person', 0, 0, 0, NULL, NULL);
INSERT INTO released.schedules VALUES ('homedisk', 'home', 'disk', 'calendar', '{"kind":"every","text":"Check the disk","tz":"Europe/Rome","seconds":18000.0,"jitter":0.0,"terms":{}}', NULL, 1799114400, 1799114400, 1799096400, NULL, 3, 0, 0, 1799096400, 'w6638c476f5e57990e58');
INSERT INTO released.switches VALUES ('shop', 'shop', '', 'person', NULL, 0, '', NULL);
INSERT INTO released.tallies VALUES ('home', '2027-01-04', 4, 3, 0, 0, 0, 400, 0, 'w6638c476f5e57990e58');
INSERT INTO released.tallies VALUES ('door', '2027-01-04', 4, 0, 0, 0, 2, 0, 0, 'w6638c476f8eea990e58');
INSERT INTO released.triggers VALUES ('homecalendar', 'home', 'calendar', 'calendar', NULL);
INSERT INTO released.wakes VALUES ('w6638c476d1d92990e58', 'home', 'disk', '{}', 1799060400, NULL, 1, 'completed', NULL, 1, NULL, 'homedisk', 1799060400, NULL, NULL, 0, 1, 0, NULL, 1799060400, 1799060400, 'silent', NULL);
INSERT INTO released.wakes VALUES ('w6638c476da6eb990e58', 'door', 'emit', '{}', 1799060400, NULL, 2, 'completed', NULL, 1, 'post', NULL, NULL, NULL, NULL, 1, 1, 0, NULL, 1799060400, 1799060400, 'message', NULL);
INSERT INTO released.wakes VALUES ('w6638c476dd8c3990e58', 'door', 'emit', '{}', 1799060400, NULL, 2, 'completed', NULL, 1, NULL, NULL, NULL, NULL, NULL, 1, 1, 0, NULL, 1799060400, 1799060400, 'message', NULL);
INSERT INTO released.wakes VALUES ('w6638c476ecf8f990e58', 'home', 'emit', '{"action":3}', 1799064000, NULL, 2, 'awaiting_approval', 'homeemit3', 1, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, NULL, 1799064000, NULL, NULL, 'a6638c476ef0ff990e58');
INSERT INTO released.wakes VALUES ('w6638c476f087d990e58', 'shop', 'emit', '{}', 1799064000, NULL, 2, 'scheduled', NULL, 1, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, NULL, NULL, NULL, NULL, NULL);
INSERT INTO released.wakes VALUES ('w6638c476f3959990e58', 'home', 'disk', '{}', 1799078400, NULL, 1, 'completed', NULL, 1, NULL, 'homedisk', 1799078400, NULL, NULL, 0, 1, 0, NULL, 1799078400, 1799078400, 'silent', NULL);
INSERT INTO released.wakes VALUES ('w6638c476f5e57990e58', 'home', 'disk', '{}', 1799096400, NULL, 1, 'completed', NULL, 1, NULL, 'homedisk', 1799096400, NULL, NULL, 0, 1, 0, NULL, 1799096400, 1799096400, 'silent', NULL);
INSERT INTO released.wakes VALUES ('w6638c476f7ffe990e58', 'door', 'emit', '{}', 1799099940, NULL, 2, 'completed', NULL, 1, NULL, NULL, NULL, NULL, NULL, 1, 1, 0, NULL, 1799099940, 1799099940, 'message', NULL);
INSERT INTO released.wakes VALUES ('w6638c476f8eea990e58', 'door', 'emit', '{}', 1799099940, NULL, 0, 'completed', NULL, 1, NULL, NULL, NULL, NULL, NULL, 1, 1, 0, NULL, 1799099940, 1799099940, 'message', NULL);
SELECT pg_catalog.setval('released.journal_line_seq', 43, true);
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
