"""Each kind of damage is done to the store that has every state, and `verify` must name it."""

import re
import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

from peerturn import Runtime, StoreError, UsageError, testing
from peerturn.persistence.tables.verify import Inspection
from support import stored
from support.processes import SOAK


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    path = stored.load_dump(tmp_path_factory.mktemp("sound") / "store.db", version=2)
    stored.alter(path, "PRAGMA journal_mode = WAL")
    return path


def problems_after(damage, sound, path):
    stored.alter(shutil.copy(sound, path), f"PRAGMA ignore_check_constraints = ON; {damage}")
    with Runtime(path, readonly=True) as runtime:
        return runtime.verify()


def turn(session, number=0):
    """SQL for the id of a conversation's entry, counted from its oldest."""
    rows = f"SELECT id FROM peerturn_entries WHERE session_id = '{session}' ORDER BY id"
    return f"({rows} LIMIT 1 OFFSET {number})"


def update(assignments):
    return f"UPDATE peerturn_entries SET {assignments} WHERE id = {{it}}"


def of_input(assignments):
    return f"UPDATE peerturn_inputs SET {assignments} WHERE entry = {{it}}"


def of_output(assignments):
    return f"UPDATE peerturn_outputs SET {assignments} WHERE entry = {{it}}"


def first_event(assignments):
    return f"UPDATE peerturn_journal SET {assignments} WHERE seq = {{it}}"


QUEUED, PENDING, HUMAN = turn("queue"), turn("queue", 2), turn("human")
CONSUMED, SUPERSEDED, READ, PUBLISHED = (turn("corrected", number) for number in range(4))
FAILED, OWED, RUNNING = turn("executor-error"), turn("revoked"), turn("running")
OTHER_REQUESTER = """(SELECT r.id FROM peerturn_requesters r
    JOIN peerturn_lifetimes l ON l.id = r.lifetime WHERE NOT l.live)"""
ITS_SOURCE = "(SELECT source FROM peerturn_entries WHERE id = {it})"

# What `verify` says, the Turn that it says it of, and the damage.
OF_A_TURN = [
    ("cannot follow nothing", QUEUED, first_event("trigger = 'admit'")),
    ("by create, which cannot follow", HUMAN, first_event("machine = 'other'")),
    ("its result is stored as consumed, but", READ, update("result_state = 'consumed'")),
    ("its turn is stored as queued, but", FAILED, update("turn_state = 'queued'")),
    ("its revision is stored as pending", QUEUED, update("revision_state = 'pending'")),
    ("not a known state", HUMAN, update("turn_state = 'paused'")),
    ("its position is stored as 999", QUEUED, update("position = 999")),
    ("its result_seq is stored as 0", PUBLISHED, update("result_seq = 0")),
    ("its cause is stored as stopped", FAILED, update("cause = 'stopped'")),
    ("its queued_at is stored as None", HUMAN, update("queued_at = NULL")),
    ("its started_at is stored as 1", QUEUED, update("started_at = 1")),
    ("its ended_at is stored as 1", HUMAN, update("ended_at = 1")),
    ("its published_at is stored as None", READ, update("published_at = NULL")),
    ("key does not name its revision", FAILED, update("revision = 0")),
    ("key does not name its revision", FAILED, update("revision = 2")),
    ("key does not name its revision", HUMAN, update("revision = 1")),
    ("superseded exactly when a later", QUEUED, update("revision_state = 'superseded'")),
    ("superseded exactly when a later", READ, update("revision_state = 'admitted'")),
    ("admitted, but it has no Turn", PENDING, update("revision_state = 'admitted'")),
    ("pending, but it has a Turn", QUEUED, update("revision_state = 'pending'")),
    ("queued, but its revision is not current", SUPERSEDED, update("turn_state = 'queued'")),
    ("published, but it has no result", PUBLISHED, update("result_state = NULL")),
    ("neither published nor recovered", turn("recovered"), update("answer_state = NULL")),
    ("an answer to recover", turn("stopped"), update("answer_state = 'owed'")),
    ("an answer to recover", PUBLISHED, update("answer_state = 'owed'")),
    ("keeps an answer, but", turn("recovered"), update("answer_state = 'owed'")),
    ("its answer is stored as owed, but", OWED, update("answer_state = 'owed'")),
    ("dismissed, but its Turn did not", QUEUED, update("revision_state = 'dismissed'")),
    ("another lane, agenda or deadline", turn("deadline"), update("due_at = NULL")),
    ("failed without a cause", FAILED, update("cause = NULL")),
    ("a holder exactly while", RUNNING, update("holder = NULL")),
    ("a holder exactly while", QUEUED, update("holder = 'someone'")),
    ("another lane, agenda or deadline", QUEUED, update("lane = NULL")),
    ("another lane, agenda or deadline", turn("unwritten"), update("answer_state = NULL")),
    ("another lane, agenda or deadline", PUBLISHED, update("outstanding = 0")),
    ("abandoned exactly when", QUEUED, update("abandoned = 1")),
    ("abandoned exactly when", turn("ended"), update("abandoned = 0")),
    ("earlier results wrongly", PUBLISHED, update("earlier_results = 1")),
    ("earlier results wrongly", QUEUED, update("earlier_results = 1")),
    ("return route is missing", QUEUED, update("route = NULL")),
    ("return route is missing", READ, update("address = address + 1")),
    ("another conversation than its recipient's", FAILED, update("session_id = 'twin-1'")),
    ("source 999 is missing", QUEUED, update("source = 999")),
    ("the address of Turn", QUEUED, update("address = 999")),
    ("requester 999 is missing", QUEUED, update("requester = 999")),
    ("its checksum", QUEUED, of_input("brief = replace(brief, 'last', 'this')")),
    ("digest does not match", QUEUED, of_input("digest = '0'")),
    ("its checksum", READ, of_input("reason = 'Another'")),
    ("its checksum", HUMAN, of_input("message = 'Something harmless'")),
    ("not its brief's purpose", QUEUED, of_input("message = '', message_checksum = 0")),
    ("its checksum", turn("hosted"), of_input("data = '1'")),
    ("its checksum", turn("hosted"), "UPDATE peerturn_run_reports SET text = '1'"),
    ("its checksum", turn("wrapped"), "UPDATE peerturn_conclusions SET text = '{{}}'"),
    ("its checksum", turn("cancelled"), "UPDATE peerturn_cancellations SET reason = 'Other'"),
    ("its checksum", FAILED, update("detail = 'Other'")),
    ("its checksum", QUEUED, of_input("operation_id = 'another'")),
    ("request id does not match", QUEUED, "UPDATE peerturn_requesters SET agent_id = 'other'"),
    ("its checksum", QUEUED, of_input("brief = NULL")),
    ("its checksum", READ, of_output("text = replace(text, 'defer', 'defir')")),
    ("its checksum", OWED, of_output("text = substr(text, 1, 50)")),
    ("not have the size that was saved", HUMAN, of_output("size = 99")),
    ("the input of Turn", HUMAN, "DELETE FROM peerturn_inputs WHERE entry = {it}"),
    ("the output of Turn", HUMAN, "DELETE FROM peerturn_outputs"),
    ("the output of Turn", turn("saved"), "DELETE FROM peerturn_outputs"),
    ("a cancellation exactly when", turn("cancelled"), "DELETE FROM peerturn_cancellations"),
    (
        "revision before it is missing",
        READ,
        f"DELETE FROM peerturn_entries WHERE id = {SUPERSEDED}",
    ),
    ("grant that it was sent under", QUEUED, "DELETE FROM peerturn_grants"),
    (
        "also recorded as pruned",
        HUMAN,
        "INSERT INTO peerturn_tombstones VALUES ('human-completed', 0)",
    ),
    (
        "source is another requester's",
        QUEUED,
        f"UPDATE peerturn_sources SET requester = {OTHER_REQUESTER} WHERE id = {ITS_SOURCE}",
    ),
]


def conversation(assignments):
    return f"UPDATE peerturn_conversations SET {assignments} WHERE session_id = 'human'"


UNFENCED = "DROP TRIGGER peerturn_fence_sources;"
OF_THE_REST = [
    ("human does not match its checksum", conversation("title = 'Other'")),
    (
        "human: Its identity does not",
        "UPDATE peerturn_addresses SET identity_sha256 = hex(zeroblob(32)) "
        "WHERE session_id = 'human'",
    ),
    ("source queue does not match its", "UPDATE peerturn_sources SET purpose = 'Other'"),
    ("why paused is paused does not", "UPDATE peerturn_pauses SET reason = 'Other'"),
    ("why occupied is occupied does not", "UPDATE peerturn_occupied SET words = 'Other'"),
    ("store: The store is damaged: the first", "UPDATE peerturn_reports SET report = '{}'"),
    ("store: The length of the agenda of asker", "UPDATE peerturn_requesters SET outstanding = 0"),
    ("its last revoke", "UPDATE peerturn_grants SET revoked_at = 0"),
    ("queue: Its source is stored as waiting", "UPDATE peerturn_sources SET waiting = 1"),
    ("human: Its address is another", conversation("address = 1")),
    ("human: It is indexed under another native", conversation("native_thread = 'other'")),
    ("human: Whether it can receive", conversation("unavailable = 'twin'")),
    ("human: The store is damaged: conversation human", conversation("identity = '{'")),
    (": Its grant is stored as revoked", "UPDATE peerturn_grants SET state = 'revoked'"),
    (": A grant must be lapsed", f"{UNFENCED} UPDATE peerturn_sources SET open = 0"),
    ("queue: It is open, but its Goal", "UPDATE peerturn_lifetimes SET live = 0"),
    ("store: The index peerturn_lanes is missing", "DROP INDEX peerturn_lanes"),
    ("store: The table peerturn_tombstones is missing", "DROP TABLE peerturn_tombstones"),
    ("store: The table peerturn_inputs is missing or", "ALTER TABLE peerturn_inputs ADD extra"),
    ("store: It could not be checked to the end", "DROP TABLE peerturn_conversations"),
    ("rows missing from peerturn_lifetimes", "DELETE FROM peerturn_lifetimes"),
    (
        "store: peerturn_sources.waiting holds a value of",
        "UPDATE peerturn_sources SET waiting = 'yes'",
    ),
    ("store: Its journal ends before", "UPDATE peerturn_settings SET pruned_through = 999"),
    ("journal: No stored record shows event 2.", "DELETE FROM peerturn_grants WHERE id = 2"),
    ("journal: No stored record shows event 19.", update("last_event = 0").format(it=CONSUMED)),
    ("journal: No stored record shows event 20.", "UPDATE peerturn_journal SET previous = 17"),
    (
        "journal: Events 19 to ",
        f"DELETE FROM peerturn_journal WHERE subject = {CONSUMED}",
    ),
    (
        "missing from index peerturn_open_sources",
        """DROP INDEX peerturn_open_sources;
        CREATE INDEX peerturn_open_sources ON peerturn_sources (requester) WHERE NOT open;
        PRAGMA writable_schema = ON;
        UPDATE sqlite_schema SET sql = replace(sql, 'NOT ', '') WHERE name = 'peerturn_open_sources'
        """,
    ),
]


@pytest.mark.parametrize(("said", "it", "damage"), OF_A_TURN, ids=[row[0] for row in OF_A_TURN])
def test_damage_to_a_turn_is_named_with_its_key(sound, path, said, it, damage):
    [(key,)] = stored.query(sound, f"SELECT key FROM peerturn_entries WHERE id = {it}")

    problems = problems_after(damage.format(it=it), sound, path)

    assert said.lower() in " ".join(p.message for p in problems if p.subject == key).lower()


@pytest.mark.parametrize(("said", "damage"), OF_THE_REST, ids=[row[0] for row in OF_THE_REST])
def test_other_damage_is_named(sound, path, said, damage):
    assert said in "\n".join(map(str, problems_after(damage, sound, path)))


def test_damage_to_one_turn_hides_no_other_and_blames_no_other(sound, path):
    damage = f"DELETE FROM peerturn_inputs WHERE entry IN ({HUMAN}, {turn('human', 2)})"

    problems = problems_after(damage, sound, path)

    assert [problem.subject for problem in problems] == ["human-completed", "human-cancelled"]


def columns(path):
    return stored.query(
        path,
        """SELECT m.name, c.name FROM sqlite_schema m, pragma_table_info(m.name) c
        WHERE m.type = 'table' AND m.name NOT IN ('peerturn_migrations', 'peerturn_settings')""",
    )


def test_a_value_of_the_wrong_type_in_any_column_is_named(sound, path):
    unnoticed = []
    for table, column in columns(sound)[:: 1 if SOAK else 5]:
        try:
            if not problems_after(f"UPDATE OR IGNORE {table} SET {column} = x'ff'", sound, path):
                unnoticed.append((table, column))
        except sqlite3.IntegrityError as refusal:  # Of a row id, or by a fence.
            assert re.search("datatype mismatch|newer peerturn", str(refusal))  # noqa: PT017
    assert unnoticed == []


def test_every_page_of_a_long_history_is_checked(runtime, scene, path, monkeypatch):
    monkeypatch.setattr("peerturn.upkeep.verify._JOURNAL_PAGE", 100)
    with runtime.transaction():
        keys = [scene.say().key for _ in range(450)]
    assert runtime.verify() == []

    stored.alter(path, "DELETE FROM peerturn_journal WHERE seq IN (101, 202, 450)")

    problems = runtime.verify()
    assert {problem.subject for problem in problems} == {keys[97], keys[198], keys[446], "journal"}
    assert [problem.message for problem in problems if problem.subject == "journal"] == [
        f"Events {seq} to {seq} are missing, and were not pruned." for seq in (101, 202, 450)
    ]


def test_a_flood_of_problems_ends_with_a_line_that_says_so(runtime, scene, path):
    with runtime.transaction():
        for _ in range(1_010):
            scene.say()
    stored.alter(path, "DELETE FROM peerturn_inputs")

    problems = runtime.verify()

    assert len(problems) == 1_001
    assert str(problems[-1]) == "store: There are more than these 1,000 problems."


def test_it_writes_nothing_and_settles_nothing(sound, path):
    with Runtime(shutil.copy(sound, path)) as runtime:
        assert runtime.verify() == []

    assert stored.contents(path) == stored.contents(sound)


def test_the_hosts_own_tables_are_not_its_business(runtime, path):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.create_collation("the_hosts", lambda a, b: (a > b) - (a < b))
        db.execute("CREATE TABLE notes (note TEXT COLLATE the_hosts UNIQUE, about REFERENCES gone)")
        db.execute("INSERT INTO notes VALUES ('a', 1), ('b', 2)")
        db.execute("CREATE INDEX the_hosts_index ON peerturn_entries (ended_at)")

    assert runtime.verify() == []


def test_other_threads_write_through_the_runtime_while_it_checks(runtime, scene, monkeypatch):
    check, said = Inspection.schema_problems, []

    def slow_check(inspection):
        writer = threading.Thread(target=lambda: said.append(scene.say()))
        writer.start()
        writer.join()
        return check(inspection)

    monkeypatch.setattr(Inspection, "schema_problems", slow_check)

    assert runtime.verify() == []
    assert len(said) == 1


@pytest.mark.parametrize("in_memory", [False, True])
def test_inside_a_transaction_it_sees_that_transactions_writes(path, in_memory):
    with Runtime(":memory:" if in_memory else path) as runtime, runtime.transaction() as db:
        key = testing.scene(runtime).ask().turn_key
        assert runtime.verify() == []
        db.execute("UPDATE peerturn_entries SET route = NULL")
        assert [problem.subject for problem in runtime.verify()] == [key]


def test_a_store_whose_file_is_gone_is_not_called_sound(runtime, path):
    path.unlink()

    [problem] = runtime.verify()

    assert "There is no store at" in problem.message


def test_a_closed_runtime_refuses_to_verify(runtime):
    runtime.close()

    with pytest.raises(UsageError, match="closed"):
        runtime.verify()


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM peerturn_settings",
        "UPDATE peerturn_settings SET executors = 'codex'",
        "UPDATE peerturn_settings SET output_bytes = 0",
    ],
)
def test_a_store_with_damaged_settings_cannot_be_opened_and_says_why(sound, path, damage):
    with pytest.raises(StoreError, match="damaged"):
        problems_after(damage, sound, path)
