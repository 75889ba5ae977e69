-- Version 2 only adds. Renaming a column would make SQLite check a host's own views and triggers,
-- which may need functions that only the host has. Each `checksum` is filled in afterwards.

ALTER TABLE peerturn_conversations ADD COLUMN checksum INTEGER;
CREATE INDEX peerturn_connected ON peerturn_conversations (session_id) WHERE connected;

-- The thread that an address is on. Of identities that version 1 had replaced it is not known.
ALTER TABLE peerturn_addresses ADD COLUMN executor TEXT;
ALTER TABLE peerturn_addresses ADD COLUMN native_thread TEXT;
UPDATE peerturn_addresses AS a SET executor = c.executor, native_thread = c.native_thread
FROM peerturn_conversations AS c WHERE c.address = a.id;
CREATE INDEX peerturn_addresses_by_thread ON peerturn_addresses (native_thread, executor);

ALTER TABLE peerturn_reports ADD COLUMN checksum INTEGER;

-- The conversation that it speaks from, and how many entries are on its agenda.
ALTER TABLE peerturn_requesters ADD COLUMN session_id TEXT;
ALTER TABLE peerturn_requesters ADD COLUMN outstanding INTEGER NOT NULL DEFAULT 0;
UPDATE peerturn_requesters AS r SET outstanding = (
    SELECT count(*) FROM peerturn_entries AS e WHERE e.outstanding AND e.requester = r.id
);
CREATE TRIGGER peerturn_agenda_gains AFTER INSERT ON peerturn_entries WHEN new.outstanding BEGIN
    UPDATE peerturn_requesters SET outstanding = outstanding + 1 WHERE id = new.requester;
END;
CREATE TRIGGER peerturn_agenda_changes AFTER UPDATE OF outstanding ON peerturn_entries BEGIN
    UPDATE peerturn_requesters SET outstanding = outstanding + new.outstanding - old.outstanding
    WHERE id = new.requester;
END;
CREATE TRIGGER peerturn_agenda_loses AFTER DELETE ON peerturn_entries WHEN old.outstanding BEGIN
    UPDATE peerturn_requesters SET outstanding = outstanding - 1 WHERE id = old.requester;
END;

-- `wants` names the conversation that it waits for. Its events' subject is its id, negated.
ALTER TABLE peerturn_sources ADD COLUMN operator TEXT;
ALTER TABLE peerturn_sources ADD COLUMN waiting INTEGER NOT NULL DEFAULT 0;
ALTER TABLE peerturn_sources ADD COLUMN wants TEXT;
ALTER TABLE peerturn_sources ADD COLUMN last_event INTEGER NOT NULL DEFAULT 0;
ALTER TABLE peerturn_sources ADD COLUMN checksum INTEGER;
UPDATE peerturn_sources SET waiting = 1
WHERE open AND id NOT IN (SELECT source FROM peerturn_grants);
CREATE INDEX peerturn_sources_by_operator ON peerturn_sources (operator) WHERE open;
CREATE INDEX peerturn_sources_in_order ON peerturn_sources (id) WHERE open;
CREATE INDEX peerturn_waiting_sources ON peerturn_sources (id) WHERE waiting;

-- `revoked_at` is the seq of its last revoke, which holds for good for every earlier entry.
ALTER TABLE peerturn_grants ADD COLUMN revoked_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE peerturn_grants ADD COLUMN turns_per_hour INTEGER;
UPDATE peerturn_grants SET revoked_at = revokes.seq FROM (
    SELECT subject, max(seq) AS seq FROM peerturn_journal WHERE trigger = 'revoke' GROUP BY subject
) AS revokes WHERE revokes.subject = id;

-- The starts, in about the last hour, of the Turns of each grant that has a budget.
CREATE TABLE peerturn_spending (
    grant_id INTEGER NOT NULL REFERENCES peerturn_grants,
    at       REAL NOT NULL,
    entry    INTEGER NOT NULL,
    PRIMARY KEY (grant_id, at, entry)
) WITHOUT ROWID;

-- `recoverable` now marks only an `answer_state` that came from version 1, and so has no first event.
ALTER TABLE peerturn_entries ADD COLUMN answer_state TEXT;
ALTER TABLE peerturn_entries ADD COLUMN ran_on INTEGER;
ALTER TABLE peerturn_entries ADD COLUMN observed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE peerturn_entries ADD COLUMN left_running INTEGER NOT NULL DEFAULT 0;
ALTER TABLE peerturn_entries ADD COLUMN asked_in INTEGER;
ALTER TABLE peerturn_entries ADD COLUMN expires_at REAL;
ALTER TABLE peerturn_entries ADD COLUMN due_at REAL;
ALTER TABLE peerturn_entries ADD COLUMN has_data INTEGER NOT NULL DEFAULT 0;
ALTER TABLE peerturn_entries ADD COLUMN has_report INTEGER NOT NULL DEFAULT 0;
ALTER TABLE peerturn_entries ADD COLUMN waiting_for TEXT;
ALTER TABLE peerturn_entries ADD COLUMN detail_checksum INTEGER NOT NULL DEFAULT 0;
UPDATE peerturn_entries AS e SET
    detail_checksum = peerturn_checksum(CAST(detail AS BLOB)),
    ran_on = iif(lane = 'held', (
        SELECT address FROM peerturn_conversations AS c WHERE c.session_id = e.session_id
    ), NULL),
    answer_state = CASE
        WHEN NOT recoverable THEN NULL
        WHEN result_state IS NOT NULL THEN 'recovered'
        WHEN revision_state != 'admitted' THEN 'given-up'
        WHEN id < (
            SELECT revoked_at FROM peerturn_grants AS g
            WHERE g.source = e.source AND g.address = e.address
        ) THEN 'withheld'
        ELSE 'owed'
    END
WHERE detail IS NOT NULL OR recoverable OR lane = 'held';
-- Where an executor has reported on the identity it observes, and these may not have been observed.
UPDATE peerturn_entries SET observed = true, answer_state = iif(lane = 'owed', 'unverified', NULL)
WHERE (
    lane = 'held' AND turn_state = 'saved-output'
    OR lane = 'owed' AND answer_state = 'owed' AND cause = 'executor_error'
) AND address IN (SELECT id FROM peerturn_addresses JOIN peerturn_reports USING (identity_sha256));
UPDATE peerturn_entries SET lane = 'failed' WHERE lane = 'owed' AND answer_state = 'withheld';
CREATE INDEX peerturn_deadlines ON peerturn_entries (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX peerturn_askers ON peerturn_entries (asked_in) WHERE asked_in IS NOT NULL;
CREATE INDEX peerturn_lost_turns ON peerturn_entries (session_id) WHERE left_running;

ALTER TABLE peerturn_inputs ADD COLUMN message_checksum INTEGER;
ALTER TABLE peerturn_inputs ADD COLUMN checksum INTEGER;
ALTER TABLE peerturn_inputs ADD COLUMN data TEXT;

ALTER TABLE peerturn_outputs ADD COLUMN checksum INTEGER;

-- The conclusion in an output, as JSON, unless the output is plainly that already.
CREATE TABLE peerturn_conclusions (
    entry    INTEGER PRIMARY KEY REFERENCES peerturn_entries,
    checksum INTEGER NOT NULL,
    text     TEXT NOT NULL
);

-- An executor's JSON about one run.
CREATE TABLE peerturn_run_reports (
    entry    INTEGER PRIMARY KEY REFERENCES peerturn_entries,
    checksum INTEGER NOT NULL,
    text     TEXT NOT NULL
);

ALTER TABLE peerturn_cancellations ADD COLUMN checksum INTEGER;

-- Only for a conversation whose executor has failed since it last answered.
CREATE TABLE peerturn_pauses (
    session_id   TEXT PRIMARY KEY REFERENCES peerturn_conversations,
    failures     INTEGER NOT NULL,
    back_off     REAL NOT NULL,
    until        REAL,
    reason       TEXT,
    people_first INTEGER NOT NULL,
    checksum     INTEGER NOT NULL
) WITHOUT ROWID;

-- What holders say of themselves. A row counts only while its holder lives.
CREATE TABLE peerturn_servers (
    token      INTEGER NOT NULL,
    holder     TEXT NOT NULL,
    executor   TEXT,  -- NULL for any
    session_id TEXT,  -- NULL for all
    exclusive  INTEGER NOT NULL
);
CREATE INDEX peerturn_servers_by_session ON peerturn_servers (session_id);
CREATE INDEX peerturn_reservations ON peerturn_servers (session_id) WHERE exclusive;
CREATE TABLE peerturn_occupied (
    session_id TEXT PRIMARY KEY REFERENCES peerturn_conversations,
    holder     TEXT NOT NULL,
    words      TEXT NOT NULL,
    checksum   INTEGER NOT NULL
) WITHOUT ROWID;

-- The ids of erased grants and entries. Their events hold no text, and stay for those who follow.
CREATE TABLE peerturn_erased (
    subject         INTEGER PRIMARY KEY,
    last_event      INTEGER NOT NULL,
    session_id      TEXT NOT NULL,
    key             TEXT,
    revision        INTEGER,
    earlier_results INTEGER
);
ALTER TABLE peerturn_tombstones ADD COLUMN erased INTEGER NOT NULL DEFAULT 0;

-- A Turn that was erased as it ran. It keeps its thread, named by a digest, until its holder is done.
CREATE TABLE peerturn_erased_runs (
    key    TEXT PRIMARY KEY,
    holder TEXT NOT NULL,
    thread TEXT NOT NULL,
    until  REAL NOT NULL
) WITHOUT ROWID;

-- How many erasures have deleted their rows, and after how many of those the files were scrubbed.
ALTER TABLE peerturn_settings ADD COLUMN erasures INTEGER NOT NULL DEFAULT 0;
ALTER TABLE peerturn_settings ADD COLUMN scrubbed INTEGER NOT NULL DEFAULT 0;

-- A version-1 process may still be running. Its inserts by position fail on the new columns, and
-- these refuse the rest of what it could get wrong.
ALTER TABLE peerturn_journal ADD COLUMN format INTEGER;
CREATE TRIGGER peerturn_fence_journal BEFORE INSERT ON peerturn_journal
WHEN new.format IS NULL BEGIN
    SELECT raise(ABORT, 'a newer peerturn has upgraded this store, so upgrade this program too');
END;
CREATE TRIGGER peerturn_fence_conversations BEFORE INSERT ON peerturn_conversations
WHEN new.checksum IS NULL BEGIN
    SELECT raise(ABORT, 'a newer peerturn has upgraded this store, so upgrade this program too');
END;
CREATE TRIGGER peerturn_fence_sources BEFORE UPDATE OF open ON peerturn_sources
WHEN new.last_event = old.last_event BEGIN
    SELECT raise(ABORT, 'a newer peerturn has upgraded this store, so upgrade this program too');
END;
CREATE TRIGGER peerturn_fence_entries BEFORE UPDATE OF recoverable ON peerturn_entries BEGIN
    SELECT raise(ABORT, 'a newer peerturn has upgraded this store, so upgrade this program too');
END;
