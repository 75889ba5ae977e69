"""Erasing a conversation: nothing of it is left, and nothing of anyone else's is touched."""

import subprocess
import sys
from unittest.mock import Mock

import pytest

from peerturn import NotFound, Pruned, Runtime, testing
from peerturn.machines import asking
from support.steps import answered, moves, run

WORD = "zq9secret"
# Holds the store open, and looks at it again when its input closes.
ATTACHED = """import sys, peerturn
with peerturn.Runtime(sys.argv[1]) as runtime:
    print(len(runtime.conversations()), flush=True)
    sys.stdin.read()
    print(len(runtime.conversations()), runtime.verify())
"""


@pytest.fixture
def secret(runtime):
    """A conversation with the word in every kind of text that it can have."""
    identity = testing.identity(f"{WORD}-thread", project=f"/{WORD}")
    conversation = runtime.connect("gone", identity, title=f"About {WORD}")
    runtime.first_report(identity, {"account": WORD})
    requester = runtime.register("source-goal", "requester")
    requester.open_source("job", "A job")
    requester.ask_for_grant("job", to=f"About {WORD}")
    grant = conversation.allow("job", turns_per_hour=9)
    scene = testing.Scene(runtime, conversation, requester, "job", grant.recipient)

    conversation.submit(f"{WORD} " * 5_000, key="said", data={"file": WORD})
    with conversation.claim() as claim:
        claim.report({"note": WORD})
        claim.finish(WORD)
    first = scene.ask(WORD)
    with conversation.claim() as claim:
        claim.finish(f"Here: {testing.answer(claim, WORD)}")
    scene.cancel(scene.revise(first, WORD))
    requester.request("job", grant.recipient, "op", testing.brief(WORD))
    conversation.claim().outage(WORD)
    return scene


def test_no_byte_of_its_text_is_left_with_another_process_attached(secret, scene, path):
    kept = answered(scene, "Kept")
    command = [sys.executable, "-c", ATTACHED, path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as other:
        assert other.stdout.readline() == "2\n"

        secret.conversation.erase()

        # By another program, since closing the file here would drop SQLite's locks.
        assert subprocess.run(["grep", "-rl", WORD, path.parent]).returncode == 1
        assert other.communicate()[0] == "1 []\n"
    assert [(each.request_id, each.text) for each in scene.requester.read()] == [
        (kept.request_id, "Kept")
    ]
    assert scene.requester.agenda().omitted_count == 0


def test_requesters_and_late_retries_get_pruned(secret):
    [request_id, *_] = [view.request_id for view in secret.conversation.requests()]
    secret.conversation.erase()
    secret.conversation.erase()
    for late in (
        lambda: secret.requester.inspect(request_id),
        lambda: secret.requester.request("job", secret.recipient, "op", testing.brief(WORD)),
        lambda: secret.conversation.submit("Again", key="said"),
    ):
        with pytest.raises(Pruned, match="erased"):
            late()
    with pytest.raises(NotFound):
        secret.runtime.conversation("gone")
    assert secret.requester.discover("job").recipients == ()


def test_its_turns_are_stopped_and_a_follower_misses_no_event(scene):
    scene.ask(), scene.say()
    claim = scene.conversation.claim()
    earlier = scene.runtime.events(0)

    scene.conversation.erase()

    assert claim.should_stop()
    with pytest.raises(Pruned):
        claim.finish(testing.answer(claim))
    assert scene.runtime.events(0)[: len(earlier)] == earlier
    expected = ["turn.interrupt", "turn.fail", "turn.cancel", "grant.revoke"]
    assert moves(scene.runtime.events(earlier[-1].seq)) == expected


def test_its_id_can_be_used_again_and_inherits_no_grant(scene):
    identity = scene.conversation.identity
    twin = scene.runtime.connect("twin", identity)
    scene.conversation.erase()
    assert twin.unavailable_reason is None
    again = scene.runtime.connect("session-1", identity, replace=True)
    assert (again.grants(), again.transcript()) == ([], [])
    scene.say()
    assert run(scene).state == "completed"


def test_prune_takes_the_events_that_it_left(secret, path):
    secret.conversation.erase()
    secret.runtime.prune(1)
    assert "gone" in {event.session_id for event in secret.runtime.events()}
    secret.runtime.prune(2e9)
    with Runtime(path) as runtime:
        assert (runtime.events(), runtime.verify()) == ([], [])


@pytest.mark.parametrize("end", ["finish", "fail", "hang"])
def test_a_turn_that_is_erased_as_it_runs_keeps_its_thread_until_it_ends(timed, clock, end):
    identity, _ = timed.conversation.identity, timed.say()
    claim = timed.conversation.claim()
    timed.conversation.erase()
    again = timed.runtime.connect("session-1", identity)
    again.submit("A clean slate", key="again")
    assert (again.claim(), timed.runtime.item("again").blocked_by) == (None, "occupied")
    if end == "hang":
        clock.now += 60
    else:
        with pytest.raises(Pruned):
            getattr(claim, end)("Too late")
    assert again.claim().turn.key == "again"


def test_one_that_was_cut_short_is_finished_by_repeating_it_from_anywhere(
    secret, path, monkeypatch
):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(secret.runtime._store, "scrub", Mock(side_effect=KeyboardInterrupt))
        secret.conversation.erase()
    assert subprocess.run(["grep", "-rlq", WORD, path.parent]).returncode == 0
    with Runtime(path) as runtime:
        runtime.erase("gone")
    assert subprocess.run(["grep", "-rl", WORD, path.parent]).returncode == 1


def test_a_source_that_waits_for_another_conversation_of_that_title_still_does(scene):
    scene.runtime.connect("session-1", scene.conversation.identity, title="Billing")
    theirs = scene.runtime.connect("theirs", testing.identity("t"), title="Billing")
    scene.requester.open_source("job", "A job")
    scene.requester.ask_for_grant("job", to="Billing")
    scene.conversation.erase()
    assert [source.to for source in theirs.sources(waiting=True)] == ["Billing"]


def test_a_hook_that_looks_up_each_events_conversation_spoils_neither_it_nor_a_source(scene):
    scene.say()
    scene.runtime.before_commit(lambda event, db: scene.runtime.conversation(event.session_id))
    assert scene.requester.open_source("job", "A job").open
    scene.conversation.erase()
    assert scene.runtime.conversations() == []


def test_a_source_that_is_named_after_an_erased_question_loses_its_purpose(runtime, path):
    scene = testing.scene(runtime, purpose=WORD)
    scene.ask(WORD)
    scene.conversation.erase()
    assert subprocess.run(["grep", "-rl", WORD, path.parent]).returncode == 1
    assert (runtime.source("parent-1").open, runtime.verify()) == (False, [])


def asked_as_its_own_job(runtime):
    """What `ask` leaves when it is given no job."""
    name = asking.source_id(runtime.register("source-goal", "requester").ref, WORD)
    scene = testing.scene(runtime, parent_request_id=name, purpose=WORD)
    answered_request = scene.ask(WORD)
    run(scene)
    scene.requester.read()
    scene.requester.consume(answered_request.request_id)
    return scene


def test_a_question_that_was_pruned_first_does_not_live_on_as_its_sources_purpose(runtime, path):
    scene = asked_as_its_own_job(runtime)
    assert runtime.prune(4e9).requests == 1
    scene.conversation.erase()
    assert subprocess.run(["grep", "-rl", WORD, path.parent]).returncode == 1
    assert runtime.verify() == []


def test_a_question_that_two_have_allowed_goes_with_the_last_of_them(runtime, path):
    scene = asked_as_its_own_job(runtime)
    other = runtime.connect("other", testing.identity("other"))
    other.allow(scene.parent_request_id)
    scene.conversation.erase()
    assert [(each.state, each.purpose) for each in other.grants()] == [("allowed", WORD)]
    other.erase()
    assert subprocess.run(["grep", "-rl", WORD, path.parent]).returncode == 1


def test_a_job_that_is_known_not_to_be_a_question_stays_open(runtime):
    by_a_host = testing.scene(runtime)
    name = asking.source_id(by_a_host.requester.ref, "Ship it")
    testing.scene(runtime, parent_request_id=name, purpose="Ship it").ask("Is it ready?")
    by_a_host.conversation.erase()
    assert [each.purpose for each in runtime.sources()] == ["Ship the invoice fix", "Ship it"]


def test_an_erased_turn_keeps_the_thread_that_it_runs_on_and_not_a_later_one(scene):
    runtime, first = scene.runtime, scene.conversation.identity
    scene.say()
    scene.conversation.claim()
    runtime.connect("session-1", later := testing.identity("later"))
    scene.conversation.erase()
    on_first, on_later = runtime.connect("a", first), runtime.connect("b", later)
    on_first.submit("Hello", key="on-first")
    on_later.submit("Hello", key="on-later")
    assert (on_first.claim(), runtime.item("on-first").blocked_by) == (None, "occupied")
    assert on_later.claim().turn.key == "on-later"
