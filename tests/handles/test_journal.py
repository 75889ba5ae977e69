from peerturn import Runtime, testing
from support.steps import answered, failed, moves, owed, run


def test_the_journal_has_every_transition_of_a_lifecycle_creation_included(scene):
    receipt = answered(scene)
    scene.requester.read()
    scene.requester.consume(receipt.request_id, "conclusion")
    assert [(e.machine, e.trigger, e.source, e.dest) for e in scene.runtime.events()] == [
        ("source", "create", None, "waiting"),
        ("grant", "create", None, "allowed"),
        ("source", "answer", "waiting", "open"),
        ("revision", "create", None, "pending"),
        ("revision", "admit", "pending", "admitted"),
        ("turn", "create", None, "queued"),
        ("turn", "start", "queued", "running"),
        ("turn", "save_output", "running", "saved-output"),
        ("turn", "publish", "saved-output", "published"),
        ("result", "create", None, "published"),
        ("result", "read", "published", "read"),
        ("result", "consume", "read", "consumed"),
    ]


def test_an_event_says_what_moved_where_and_when(path):
    with Runtime(path, clock=lambda: 42) as runtime:
        scene = testing.scene(runtime)
        receipt = scene.revise(answered(scene))
        run(scene)
        human, [grant] = scene.say(), scene.conversation.grants()
        events = runtime.events()
    request = receipt.request_id
    assert {(event.at, event.session_id) for event in events} == {(42, "session-1"), (42, None)}
    assert {(e.machine, e.entity_id, e.request_id, e.revision) for e in events} == {
        ("source", "parent-1", None, None),
        ("grant", grant.id, None, None),
        ("revision", f"{request}/1", request, 1),
        ("revision", f"{request}/2", request, 2),
        ("turn", f"peer-{request}", request, 1),
        ("turn", f"peer-{request}-r2", request, 2),
        ("turn", human.key, None, None),
        ("result", f"{request}/conclusion", request, 1),
        ("result", f"{request}/conclusion-00000001", request, 2),
    }


def test_a_failure_is_journalled_with_its_cause(scene):
    failed(scene)
    *earlier, last = scene.runtime.events()
    assert (last.trigger, last.cause) == ("fail", "executor_error")
    assert {event.cause for event in earlier} == {None}


def test_a_cause_is_journalled_before_its_effects(scene):
    receipt = scene.ask()
    start = scene.runtime.events()[-1].seq
    scene.cancel(scene.revise(receipt))
    assert moves(scene.runtime.events(start)) == [
        *("revision.supersede", "turn.supersede"),
        *("revision.create", "revision.admit", "turn.create"),
        *("revision.cancel", "turn.cancel"),
    ]


def test_pages_of_the_journal_join_up_across_a_restart(scene, path):
    answered(scene)
    whole = scene.runtime.events()
    first = scene.runtime.events(0, limit=3)
    scene.runtime.close()
    with Runtime(path) as restarted:
        assert len(first) == 3
        assert first + restarted.events(first[-1].seq) == whole
        restarted.conversation("session-1").revoke("parent-1")
        assert moves(restarted.events(whole[-1].seq)) == ["grant.revoke"]


def test_a_timeline_is_one_requests_events_and_its_grants(scene):
    other = testing.scene(scene.runtime, "session-2")
    receipt = answered(scene)
    answered(other)
    scene.say()
    scene.ask()
    scene.revise(receipt)
    grant = scene.conversation.revoke("parent-1")
    assert scene.runtime.timeline(receipt.request_id) == [
        event
        for event in scene.runtime.events()
        if event.request_id == receipt.request_id or event.entity_id == grant.id
    ]


def test_a_human_turn_has_a_timeline_too(scene):
    key = scene.say().key
    run(scene)
    assert moves(scene.runtime.timeline(key)) == ["turn.create", "turn.start", "turn.complete"]


def test_stopping_an_owed_turn_is_journalled_as_giving_its_answer_up(scene):
    receipt = owed(scene)
    scene.conversation.stop(receipt.turn_key)
    timeline = moves(scene.runtime.timeline(receipt.request_id))
    assert timeline[-3:] == ["turn.fail", "answer.create", "answer.give_up"]
    assert not scene.runtime.recover()
