"""One damaged text is shown as damaged, hides nothing else, and never comes to pass for real."""

import pytest
from attrs import evolve

from peerturn import DAMAGED, Outage, Runtime, StoreError, Worker, testing
from support.steps import basis, refused, run, sql

WAYS = {
    "changed": "{} || '!'",
    "not UTF-8": "CAST(CAST({} AS BLOB) || x'ff' AS TEXT)",
    "a blob": "CAST({} AS BLOB)",
}


@pytest.fixture(params=WAYS.values(), ids=WAYS)
def damage(request, path):
    def change(table, column, holding=""):
        changed = f"{column} = {request.param.format(column)}"
        where = f"instr({column}, ?)"
        assert sql(path, f"SELECT 1 FROM peerturn_{table} WHERE {where}", holding)
        sql(path, f"UPDATE peerturn_{table} SET {changed} WHERE {where}", holding)

    return change


@pytest.fixture
def titled(scene):
    scene.runtime.connect("session-1", scene.conversation.identity, title="Swordfish")
    return scene


def subjects(runtime):
    return {problem.subject for problem in runtime.verify()} - {"store"}


def in_files(path, text):
    return any(text.encode() in each.read_bytes() for each in path.parent.glob("store.db*"))


def answer(scene, text):
    receipt = scene.ask(f"About {text}")
    run(scene, text)
    return receipt


# Conversations


def test_a_title_is_marked_and_its_conversation_goes_on_working(titled, runtime, damage):
    identity = titled.conversation.identity
    testing.scene(runtime, "session-2")
    damage("conversations", "title", "Swordfish")
    shown, other = runtime.status().conversations
    assert shown.title is titled.conversation.title is DAMAGED
    assert (shown.identity, other.session_id) == (identity, "session-2")
    assert titled.requester.discover("parent-1").recipients[0].title is DAMAGED
    answer(titled, "Still works")
    assert titled.requester.read()[0].text == "Still works"


def test_a_title_stays_damaged_until_another_is_given(titled, runtime, damage):
    identity = titled.conversation.identity
    damage("conversations", "title")
    titled.conversation.disconnect()
    titled.conversation.observe(evolve(identity, project="/elsewhere"))
    assert runtime.connect("session-1", identity).title is DAMAGED
    assert subjects(runtime) == {"session-1"}
    assert runtime.connect("session-1", identity, title="New").title == "New"
    assert runtime.verify() == []


def test_an_identity_is_marked_and_nothing_is_run_or_allowed_under_it(scene, runtime, path):
    identity, receipt = scene.conversation.identity, scene.ask()
    scene.requester.open_source("job", "Read the log")
    sql(path, "UPDATE peerturn_conversations SET identity = json_set(identity, '$.project', '/')")
    [shown] = runtime.status().conversations
    assert shown.identity.project is shown.title is DAMAGED
    assert [item.request_id for item in shown.items] == [receipt.request_id]
    assert runtime.conversations(wanted_by="job") == []
    conversation = scene.conversation
    for use in conversation.claim, lambda: conversation.allow("job"), lambda: conversation.identity:
        with refused(path, StoreError, "Connect it again"):
            use()
    conversation.disconnect()
    runtime.connect("session-1", identity)
    assert run(scene).key == receipt.turn_key


@pytest.mark.parametrize(
    ("table", "column"),
    [
        ("conversations", "title"),
        ("conversations", "identity"),
        ("sources", "purpose"),
        ("sources", "wants"),
        ("inputs", "message"),
        ("inputs", "brief"),
        ("outputs", "text"),
    ],
)
def test_erasing_leaves_no_byte_whatever_is_damaged(runtime, path, damage, table, column):
    conversation = runtime.connect("session-1", testing.identity(), title="Swordfish")
    requester = runtime.register("goal", "agent")
    requester.open_source("asked", "Is it Swordfish?")
    recipient = conversation.allow("asked").recipient
    requester.request("asked", recipient, "op", testing.brief("Is it Swordfish?"))
    Worker(runtime, testing.ScriptedExecutor("Swordfish it is")).drain()
    requester.open_source("waiting", "Another job")
    requester.ask_for_grant("waiting", to="Swordfish")
    damage(table, column)
    conversation.erase()
    assert not in_files(path, "Swordfish")
    assert subjects(runtime) == ({"waiting"} if table == "sources" else set())


def test_why_a_queue_is_paused_is_marked_and_resuming_clears_it(scene, runtime, damage):
    def down(_):
        raise Outage("The provider is down")

    scene.ask(), scene.ask()
    Worker(runtime, testing.ScriptedExecutor(down)).drain()
    damage("pauses", "reason")
    waiting = runtime.status().conversations[0].items[0]
    assert (waiting.blocked_by, waiting.blocked_detail) == ("paused", DAMAGED)
    assert scene.conversation.claim() is None
    assert subjects(runtime) == {"session-1"}
    scene.conversation.resume()
    assert (run(scene).state, runtime.verify()) == ("published", [])


# Sources


def test_a_purpose_is_marked_in_every_list_and_cannot_be_allowed(scene, runtime, path, damage):
    scene.requester.open_source(
        "job", "Read the log", operator=scene.conversation.identity.operator
    )
    scene.requester.open_source("other", "Sound")
    damage("sources", "purpose", "the log")
    for listed in (
        runtime.sources(waiting=True),
        scene.conversation.sources(waiting=True),
        scene.requester.sources(after="parent-1"),
        runtime.status().waiting[::-1],
    ):
        assert [(each.purpose, each.damaged) for each in listed] == [
            (DAMAGED, True),
            ("Sound", False),
        ]
    for use in (
        lambda: scene.conversation.allow("job"),
        lambda: scene.requester.ask_for_grant("job"),
        lambda: scene.requester.open_source("job", "Read the log"),
    ):
        with refused(path, StoreError, "nobody can allow it"):
            use()


def test_a_source_that_is_written_again_stays_damaged(scene, runtime, damage):
    scene.requester.open_source("job", "Read the log")
    scene.requester.ask_for_grant("job", to="billing")
    damage("sources", "purpose", "the log")
    assert runtime.decline("job").damaged
    assert subjects(runtime) == {"job"}


def test_the_grant_of_a_damaged_source_is_listed_and_can_be_ended(scene, runtime, damage):
    damage("sources", "purpose")
    assert runtime.grants()[0].purpose is DAMAGED
    assert scene.conversation.revoke("parent-1").state == "revoked"
    runtime.end_goal(scene.requester.goal_id)
    assert not runtime.source("parent-1").open


def test_a_purpose_that_only_says_it_is_damaged_is_not(scene):
    scene.requester.open_source("job", DAMAGED)
    assert scene.conversation.allow("job").stands


# Results and Turns


@pytest.mark.parametrize("where", [("outputs", "text"), ("inputs", "brief")])
def test_reading_passes_over_a_result_and_says_so(scene, runtime, damage, caplog, where):
    lost = answer(scene, "Lost")
    for text in ("One", "Two", "Three"):
        answer(scene, text)
    damage(*where, "Lost")
    for page in scene.requester.peek(limit=2), scene.requester.read(limit=2):
        assert ([each.text for each in page], page.damaged) == (["One", "Two"], (lost.request_id,))
    assert lost.request_id in caplog.text
    assert runtime.item(lost.request_id).stage == "published"
    steps = [item.step for item in scene.requester.agenda().items]
    assert steps == ["replace_damaged_result", *["consume_peer_result"] * 3]

    for result in scene.requester.read():
        scene.requester.consume(result.request_id)
    assert not scene.requester.has_results()
    assert (scene.requester.read(), scene.requester.read().damaged) == ([], (lost.request_id,))


def test_an_earlier_result_does_not_keep_a_later_one_from_being_read(scene, damage):
    first = answer(scene, "Lost")
    again = {"brief": testing.brief(), "reason": "Again"}
    scene.requester.revise(first.request_id, "again", **basis(first), **again)
    run(scene, "Found")
    damage("outputs", "text", "Lost")
    assert [each.text for each in scene.requester.read(request_id=first.request_id)] == ["Found"]


def test_an_owners_lists_mark_an_answer(scene, damage):
    answer(scene, "Lost"), answer(scene, "Sound")
    damage("outputs", "text", "Lost")
    conversation = scene.conversation
    assert [each.reply for each in conversation.transcript()] == [DAMAGED, "Sound"]
    assert [each.output is DAMAGED for each in conversation.turns()] == [False, True]
    sound, lost = conversation.requests()
    assert (sound.result.text, lost.result, lost.turn.detail) == ("Sound", None, DAMAGED)


def test_the_list_of_requests_marks_a_brief_and_a_cancellation(scene, damage):
    receipt = scene.ask("Lost")
    scene.requester.cancel(receipt.request_id, "end", **basis(receipt), reason="Not needed")
    damage("inputs", "brief")
    damage("cancellations", "reason")
    [view] = scene.conversation.requests()
    assert view.brief.purpose == "Lost"
    assert view.brief.context is view.cancellation.reason is DAMAGED


def test_a_turn_whose_data_is_damaged_never_starts_and_can_be_stopped(scene, damage):
    scene.conversation.submit("Look", key="lost", data={"image": "a.png"})
    behind = scene.say()
    damage("inputs", "data")
    with pytest.raises(StoreError, match="checksum"):
        scene.conversation.claim()
    assert scene.conversation.transcript()[0].data is DAMAGED
    assert scene.conversation.stop("lost").data is DAMAGED
    assert run(scene).key == behind.key


def test_a_turn_whose_report_is_damaged_ends_when_its_holder_is_lost(scene, runtime, path, damage):
    scene.say()
    with Runtime(path) as short_lived:
        short_lived.conversation("session-1").claim().report({"tokens": 5})
    damage("run_reports", "text")
    [settled] = runtime.recover().settled
    assert (settled.cause, settled.report) == ("holder_lost", DAMAGED)


def test_a_detail_stays_damaged_when_its_request_moves_on(scene, runtime, damage):
    receipt = scene.ask()
    scene.conversation.claim().fail("The line dropped")
    damage("entries", "detail")
    scene.conversation.dismiss(receipt.request_id)
    assert subjects(runtime) == {receipt.turn_key}


def test_a_damaged_title_is_not_taken_for_a_name_that_another_operator_was_asked_by(titled, damage):
    titled.requester.open_source("theirs", "A job", operator="somebody-else")
    titled.requester.ask_for_grant("theirs", to="Billing")
    damage("conversations", "title", "Swordfish")
    titled.conversation.erase()
    assert titled.runtime.source("theirs").to == "Billing"
