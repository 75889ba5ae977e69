CREATE TABLE peerturn_settings (
    only_row          INTEGER PRIMARY KEY CHECK (only_row = 1),
    runtime_id        TEXT NOT NULL,
    executors         TEXT NOT NULL,  -- a JSON list
    queued_peer_turns INTEGER NOT NULL,
    revisions         INTEGER NOT NULL,
    output_bytes      INTEGER NOT NULL,
    pruned_through    INTEGER NOT NULL  -- the journal is whole after this seq
);

CREATE TABLE peerturn_conversations (
    session_id    TEXT PRIMARY KEY,
    address       INTEGER NOT NULL REFERENCES peerturn_addresses,
    connected     INTEGER NOT NULL,
    unavailable   TEXT,  -- why it cannot receive
    title         TEXT NOT NULL,
    executor      TEXT NOT NULL,
    native_thread TEXT NOT NULL,
    identity      TEXT NOT NULL  -- JSON
) WITHOUT ROWID;
CREATE INDEX peerturn_conversations_by_thread
    ON peerturn_conversations (executor, native_thread) WHERE connected;

-- Every identity that a conversation has had.
CREATE TABLE peerturn_addresses (
    id              INTEGER PRIMARY KEY,
    binding_id      TEXT NOT NULL,
    session_id      TEXT NOT NULL,
    identity_sha256 TEXT NOT NULL,
    UNIQUE (session_id, identity_sha256)
);

-- What an executor first reported about an identity, for it to compare later reports with.
CREATE TABLE peerturn_reports (
    identity_sha256 TEXT PRIMARY KEY,
    report          TEXT NOT NULL  -- JSON
) WITHOUT ROWID;

CREATE TABLE peerturn_lifetimes (
    id               INTEGER PRIMARY KEY,
    goal_id          TEXT NOT NULL,
    goal_instance_id TEXT NOT NULL,
    live             INTEGER NOT NULL,
    UNIQUE (goal_id, goal_instance_id)
);
CREATE UNIQUE INDEX peerturn_one_live_lifetime ON peerturn_lifetimes (goal_id) WHERE live;

CREATE TABLE peerturn_requesters (
    id       INTEGER PRIMARY KEY,
    lifetime INTEGER NOT NULL REFERENCES peerturn_lifetimes,
    agent_id TEXT NOT NULL,
    UNIQUE (lifetime, agent_id)
);

CREATE TABLE peerturn_sources (
    id                INTEGER PRIMARY KEY,
    parent_request_id TEXT NOT NULL UNIQUE,
    requester         INTEGER NOT NULL REFERENCES peerturn_requesters,
    open              INTEGER NOT NULL,
    opened_at         REAL NOT NULL,
    purpose           TEXT NOT NULL
);
CREATE INDEX peerturn_open_sources ON peerturn_sources (requester) WHERE open;

CREATE TABLE peerturn_grants (
    id         INTEGER PRIMARY KEY,  -- the seq of its first event
    source     INTEGER NOT NULL REFERENCES peerturn_sources,
    address    INTEGER NOT NULL REFERENCES peerturn_addresses,
    state      TEXT NOT NULL,
    last_event INTEGER NOT NULL,
    UNIQUE (source, address)
);
CREATE INDEX peerturn_grants_by_address ON peerturn_grants (address, state);

-- One human Turn, or one revision with its Turn and its result.
CREATE TABLE peerturn_entries (
    id              INTEGER PRIMARY KEY,  -- the seq of its first event
    key             TEXT NOT NULL UNIQUE,  -- the Turn's, which holds the request id
    session_id      TEXT NOT NULL REFERENCES peerturn_conversations,
    revision        INTEGER NOT NULL,  -- 0 for a human Turn
    earlier_results INTEGER NOT NULL,
    requester       INTEGER NOT NULL,
    source          INTEGER NOT NULL,
    address         INTEGER NOT NULL,
    route           TEXT,  -- those three, as they were at publication
    revision_state  TEXT,
    turn_state      TEXT,
    result_state    TEXT,
    lane            TEXT,  -- what it waits for
    outstanding     INTEGER NOT NULL,  -- it is on its requester's agenda
    position        INTEGER NOT NULL,  -- the seq at which it joined the queue
    result_seq      INTEGER NOT NULL,  -- the seq at which its result was published, or 0
    last_event      INTEGER NOT NULL,
    recoverable     INTEGER NOT NULL,
    abandoned       INTEGER NOT NULL,
    queued_at       REAL,
    started_at      REAL,
    ended_at        REAL,
    published_at    REAL,
    holder          TEXT,
    cause           TEXT,
    detail          TEXT,
    route_intact    INTEGER AS (route IS requester || '/' || source || '/' || address),

    -- With the unique key: one row, so one Turn and one result, for each revision.
    CONSTRAINT key_names_the_revision CHECK (
        revision = 0 OR key = substr(key, 1, 69) || iif(revision = 1, '', '-r' || revision)
    ),
    CONSTRAINT held_turns_are_in_the_held_lane CHECK (
        (lane IS 'held') = (
            turn_state IS 'running' OR turn_state IS 'saved-output' OR turn_state IS 'interrupting'
        )
    )
);
-- Held Turns all take place 0, so a conversation cannot have two.
CREATE UNIQUE INDEX peerturn_lanes
    ON peerturn_entries (lane, session_id, iif(lane = 'held', 0, position))
    WHERE lane IS NOT NULL;
CREATE INDEX peerturn_agendas ON peerturn_entries (requester, result_seq) WHERE outstanding;
CREATE INDEX peerturn_histories ON peerturn_entries (session_id, revision > 0, position);
CREATE INDEX peerturn_broken_routes ON peerturn_entries (requester) WHERE NOT route_intact;

CREATE TABLE peerturn_inputs (
    entry        INTEGER PRIMARY KEY REFERENCES peerturn_entries,
    created_at   REAL NOT NULL,
    digest       TEXT NOT NULL,
    message      TEXT NOT NULL,  -- a person's text, or the brief's purpose
    operation_id TEXT,
    reason       TEXT,
    brief        TEXT  -- canonical JSON
);

CREATE TABLE peerturn_outputs (
    entry INTEGER PRIMARY KEY REFERENCES peerturn_entries,
    size  INTEGER NOT NULL,  -- in bytes, before any cut
    text  TEXT NOT NULL
);

CREATE TABLE peerturn_cancellations (
    entry        INTEGER PRIMARY KEY REFERENCES peerturn_entries,
    operation_id TEXT NOT NULL,
    reason       TEXT NOT NULL,
    requested_at REAL NOT NULL
);

-- The events of one grant or entry are chained by `previous`, which spares the journal an index.
CREATE TABLE peerturn_journal (
    seq      INTEGER PRIMARY KEY,
    subject  INTEGER NOT NULL,  -- a grant or an entry
    previous INTEGER NOT NULL,  -- 0 for its first event
    at       REAL NOT NULL,
    machine  TEXT NOT NULL,
    trigger  TEXT NOT NULL,
    source   TEXT NOT NULL,  -- empty for its first state
    dest     TEXT NOT NULL,
    cause    TEXT NOT NULL  -- empty unless a Turn is failing
);

-- The keys of pruned human Turns, and of pruned requests' first Turns.
CREATE TABLE peerturn_tombstones (key TEXT PRIMARY KEY) WITHOUT ROWID;
