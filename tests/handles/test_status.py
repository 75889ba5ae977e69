"""`Runtime.status` and `Runtime.resolve`."""

import time
from contextlib import suppress

import pytest
from attrs import evolve

from peerturn import (
    InvalidInput,
    Lane,
    Limits,
    NotFound,
    Pruned,
    QueueFull,
    Runtime,
    Stage,
    StatusItem,
    testing,
)
from support.steps import serve_by_hand
from support.terminal import answer_next, finish


@pytest.fixture
def runtime():
    with Runtime(":memory:", limits=Limits(queued_peer_turns=2)) as opened:
        yield opened


@pytest.fixture
def mixed(scene):
    """One piece of work at every stage, each named after it."""
    finish(scene, "consumed")
    scene.cancel(scene.ask("cancelled"))
    scene.ask("read")
    answer_next(scene)
    scene.requester.read()
    earlier = scene.ask("superseded")
    answer_next(scene)
    scene.revise(earlier, "published")
    answer_next(scene)
    scene.ask("failed")
    scene.conversation.claim().fail("Down")
    scene.ask("running")
    scene.conversation.claim()
    scene.ask("queued")
    scene.say("human")
    scene.ask("queued")
    with suppress(QueueFull):
        scene.ask("pending")
    return scene


def items(runtime, *session, **options):
    status = runtime.status(*session, **options)
    return [item for conversation in status.conversations for item in conversation.items]


def test_the_queue_comes_first_in_order_then_other_unfinished_work_then_the_rest(mixed):
    assert [(item.message, item.place) for item in items(mixed.runtime, "session-1")] == [
        ("running", None),
        ("queued", 1),
        ("human", 2),
        ("queued", 3),
        ("pending", None),
        ("failed", None),
        ("published", None),
        ("superseded", None),
        ("read", None),
        ("cancelled", None),
        ("consumed", None),
    ]


@pytest.mark.parametrize("stage", sorted(set(Stage) - {Stage.SAVED_OUTPUT}))
def test_a_stage_filter_gives_exactly_the_revisions_at_that_stage(mixed, stage):
    testing.scene(mixed.runtime, "idle")
    [conversation] = mixed.runtime.status(stages=[stage]).conversations
    expected = tuple(item for item in items(mixed.runtime, "session-1") if item.message == stage)
    assert conversation.items == expected != ()


def test_an_item_agrees_with_the_view_of_its_request(mixed):
    for item in items(mixed.runtime, "session-1"):
        if item.stage not in (None, Stage.SUPERSEDED):
            of_view = StatusItem.of(mixed.runtime.request(item.request_id))
            assert of_view == evolve(item, place=None)


def test_a_requester_filter_takes_its_goal_its_agent_or_both(scene):
    other = testing.scene(scene.runtime, goal_id="g2", agent_id="a2", parent_request_id="p2")
    scene.ask("not this")
    scene.say("nor this")
    other.ask("this")
    for name in "g2", "a2", "g2/a2":
        found = items(scene.runtime, requester=name)
        assert [(item.message, item.place) for item in found] == [("this", 3)]
    with pytest.raises(NotFound, match="GOAL/AGENT"):
        scene.runtime.status(requester="g2/requester")


@pytest.mark.parametrize("limit", [1, 4, 11])
def test_the_pages_of_a_conversation_hold_everything_once(mixed, limit):
    paged, page, more = [], 0, True
    while more:
        page += 1
        [each] = mixed.runtime.status("session-1", limit=limit, page=page).conversations
        assert each.items
        paged += each.items
        more = each.more_items
    assert paged == items(mixed.runtime, "session-1")


def test_conversations_with_unfinished_work_come_first_and_pages_reach_them_all(runtime):
    scenes = [testing.scene(runtime, f"s{number:02}") for number in range(12)]
    scenes[11].say()
    scenes[7].ask()
    pages = [runtime.status(page=page) for page in (1, 2, 3)]
    names = [each.session_id for page in pages for each in page.conversations]
    assert names[:2] == ["s07", "s11"]
    assert sorted(names) == [scene.conversation.session_id for scene in scenes]
    assert [page.more_conversations for page in pages] == [True, True, False]
    assert pages[0].total_conversations == 12


def test_a_count_stops_just_past_a_hundred(scene):
    for _ in range(150):
        scene.say()
    [conversation] = scene.runtime.status().conversations
    assert conversation.counts[Lane.QUEUED] == 101
    assert (len(conversation.items), conversation.more_items) == (20, True)


def test_a_superseded_turn_that_still_runs_is_shown_holding_the_queue(scene):
    first = scene.ask()
    scene.conversation.claim()
    scene.revise(first)
    held, queued = items(scene.runtime)
    assert (held.stage, held.turn_state) == ("superseded", "running")
    assert queued.turn_ahead == held.turn_key


def instructions(runtime, call):
    steps = []
    runtime._store.db.raw.set_progress_handler(lambda: steps.append(1), 1)
    call()
    runtime._store.db.raw.set_progress_handler(None, 1)
    return len(steps)


def pile_up(scene, rounds):
    for number in range(rounds):
        finish(scene)
        scene.cancel(scene.ask())
        scene.ask()
        scene.conversation.claim().fail("Down")
        scene.requester.open_source(f"old-{scene.conversation.session_id}-{number}", "Closed")
        scene.conversation.allow(f"old-{scene.conversation.session_id}-{number}")
        scene.requester.close_source(f"old-{scene.conversation.session_id}-{number}")
    for _ in range(rounds):
        unread = scene.ask()
        answer_next(scene)
    for _ in range(rounds):
        scene.ask()
        scene.say()
    return unread.request_id


def costs(rounds):
    with Runtime(":memory:", limits=Limits(queued_peer_turns=10_000)) as runtime:
        request_id = pile_up(testing.scene(runtime, "busy"), rounds)
        quiet = testing.scene(runtime, "quiet")
        for number in range(rounds):
            finish(quiet)
            runtime.connect(f"unused-{number}", testing.identity(f"thread-{number}"))
        calls = {
            "status": runtime.status,
            "one session": lambda: runtime.status("busy"),
            "queued": lambda: runtime.status(stages=["queued"]),
            "grants": lambda: runtime.grants("busy"),
            "request": lambda: runtime.resolve("request", request_id[:12]),
            "turn": lambda: runtime.resolve("turn", request_id[:12]),
            "complete": lambda: runtime.complete("turn", "p"),
            "history": lambda: runtime.latest_events(5),
        }
        return {name: instructions(runtime, call) for name, call in calls.items()}


def test_no_look_costs_more_with_three_times_the_history_and_the_backlog():
    small, large = costs(110), costs(330)
    assert min(small.values()) > 0
    assert {name: (small[name], n) for name, n in large.items() if n > small[name] * 1.05} == {}


def test_a_unique_prefix_stands_for_an_id_of_every_kind(scene):
    receipt, resolve = scene.ask(), scene.runtime.resolve
    scene.conversation.submit("Hello", key="zeta-1")
    assert resolve("session", "se") == "session-1"
    assert resolve("source", "p") == "parent-1"
    assert resolve("goal", "source") == "source-goal"
    assert resolve("turn", "z") == "zeta-1"
    for name in receipt.request_id[:5], receipt.turn_key, f"{receipt.request_id[:8]}/1":
        assert resolve("request", name) == receipt.request_id
        assert resolve("turn", name) == receipt.turn_key


def test_a_whole_id_wins_over_the_longer_ones_that_it_starts(scene):
    testing.scene(scene.runtime, "session-10")
    assert scene.runtime.resolve("session", "session-1") == "session-1"
    with pytest.raises(InvalidInput, match="session-1, session-10"):
        scene.runtime.resolve("session", "session")


def test_a_request_with_two_unfinished_turns_needs_a_revision_to_name_one(scene):
    first = scene.ask()
    scene.conversation.claim()
    second, start = scene.revise(first), first.request_id[:8]
    with pytest.raises(InvalidInput, match=f"{start}/1 or {start}/2"):
        scene.runtime.resolve("turn", start)
    assert scene.runtime.resolve("turn", f"{start}/2") == second.turn_key
    with pytest.raises(NotFound):
        scene.runtime.resolve("turn", f"{start}/3")


def test_a_pruned_id_never_comes_to_mean_other_work(scene):
    scene.conversation.submit("Old", key="note-1")
    answer_next(scene)
    old = finish(scene)
    scene.runtime.prune(time.time() + 1)
    scene.conversation.submit("New", key="note-10")
    assert scene.runtime.resolve("turn", "note-1") == "note-1"
    assert scene.runtime.complete("turn", "note") == ["note-10"]
    with pytest.raises(Pruned):
        scene.runtime.request(scene.runtime.resolve("request", old.request_id[:8]))


def test_a_person_is_not_shown_as_waiting_behind_a_peer_turn_that_waits_for_a_twin(scene):
    serve_by_hand(scene)
    scene.ask()
    scene.say()
    scene.runtime.connect("twin", scene.conversation.identity)
    [shown] = scene.runtime.status("session-1").conversations
    assert [item.blocked_by for item in shown.items] == ["twin", None]
