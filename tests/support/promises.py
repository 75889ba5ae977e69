"""The eight promises, as assertions about what the real code did, and its agreement with the model.

The model predicts everything, so agreement alone would catch a broken promise. They are stated
again here so that a mistake made in both the model and the code still has something to break.
"""

from collections import Counter

import pytest

from peerturn import NotFound, Pruned
from support import looking
from support.model import HELD, Raised, step

# These two raise after a commit, on purpose: the request is kept, and the Turn has failed.
_KEPT = {("QueueFull", "request"), ("QueueFull", "revise"), ("Veto", "publish"), ("Veto", "finish")}


def check_step(before, taken, outcome, moves, *, wrote):
    """Judges one real call, given the model before it, and returns the model after it."""
    for turn, machine, _, trigger, _ in moves:
        if (machine, trigger) == ("turn", "start"):
            _check_start(before, turn, moves)
        elif (machine, trigger) == ("result", "create"):
            _check_result(before, turn, taken)
        elif trigger == "give_up":
            discards = taken.call in ("stop", "cancel", "revise", "erase")
            assert discards or before.slots[turn].overdue, "Promise 3: an answer was wasted"
        elif machine == "result":
            assert taken.call == trigger, "Promise 7: only read reads, and only consume consumes"
    is_free = before.connected and not before.thread_taken() and not before.paused
    if taken == step("claim") and is_free:
        person_waits = any(number == 0 for _, number in before.queue)
        assert outcome or not person_waits, "Promise 5: a person was held up"
    if taken == step("recover"):
        owed = [turn for turn, slot in before.slots.items() if slot.answer == "owed"]
        due = {turn for turn in owed if not before.obstacle(turn)}
        assert due <= {move[0] for move in moves}, "Promise 3: saved output was not recovered"
    if taken.call == "reuse_id":
        assert outcome == Raised("OperationConflict"), "Promise 6: an id was used again"
    if isinstance(outcome, Raised) and (outcome.error, taken.call) not in _KEPT:
        assert not wrote, "Promise 8: a refused call wrote"

    after, expected = before.after(taken)
    assert outcome == expected, f"It gave {outcome}, and the model {expected}"
    if moves or after.moves:
        assert Counter(moves) == Counter(after.moves), f"It made {moves}, the model {after.moves}"
    return after


def _check_start(before, turn, moves):
    assert not (turn[1] and before.obstacle(turn)), "Promise 1: started though not eligible"
    assert not before.slots[turn].reached_model, "Promise 2: it reached the model twice"
    moved = {move[0] for move in moves}
    assert before.held() in (None, *moved), "Promise 5: two Turns at once"
    assert before.twins_turn != "running", "Promise 5: two Turns at once on one thread"
    assert not before.paused, "Promise 5: started during a pause"
    assert not before.over_budget(turn), "Promise 1: started over its budget"
    for ahead in before.queue[: before.queue.index(turn)]:
        assert ahead[1], "Promise 5: it overtook a person"
        waits = before.obstacle(ahead) or before.over_budget(ahead)
        assert waits or (before.people_first and not turn[1]), "Promise 5: it overtook a Turn"


def _check_result(before, turn, taken):
    slot, released = before.slots[turn], taken.call == "release"
    assert not before.obstacle(turn, "revoked_since"), "Promise 1: published though not eligible"
    assert released or not slot.revoked, "Promise 1: published in spite of a revoke"
    if before.setting.observes and not slot.answer:
        assert taken == step("publish", turn, True), "Promise 1: published though unobserved"
    if slot.answer == "unverified":
        assert taken.call == "check_answers", "Promise 1: recovered though unobserved"
    assert slot.revision in ("admitted", "dismissed"), "Promise 4: published though not current"
    assert slot.cause != "stopped", "Promise 4: published though stopped"
    assert slot.answer != "given-up", "Promise 4: recovered though given up"


def check_state(model, rig):
    """Judges all that can be seen, and returns each request's view."""
    views = looking.views(rig)
    seen = looking.look(rig, views, [turn for turn, slot in model.slots.items() if slot.claim_open])
    assert sum(state in HELD for state, _, _ in seen["turns"].values()) <= 1, "Promise 5"
    for turn, slot in model.slots.items():
        assert not slot.output or seen["turns"][turn][2] == slot.output, "Promise 3: output lost"
    for aspect, expected in model.look().items():
        assert seen[aspect] == expected, f"Its {aspect}: {seen[aspect]}. The model's: {expected}"
    assert not rig.stranger.has_results(), "Promise 7: a result went elsewhere"
    for request, view in views.items():
        true = model.blockers(request) or {None}
        assert view.blocked_by in true, f"It blames {view.blocked_by}, and the model {true}"
    is_tried, *lists = looking.as_a_worker(rig)
    assert is_tried or not model.next_turn(), "Promise 5: a worker would pass the queue by"
    assert lists == [*map(set, model.workers_lists())], f"Promise 3: a worker is told of {lists}"
    return views


def check_erasure(before, rig):
    """What is left of a conversation that has just been erased."""
    with pytest.raises(NotFound):
        rig.client.conversation(rig.name)
    for request, address in before.addresses.items():
        assert rig.run(step("request", request, address)) == Raised("Pruned")
        with pytest.raises(Pruned):
            rig.requester.inspect(rig.request_ids[request])
    assert (rig.requester.read(), rig.requester.agenda().items) == ([], ())


def check_verify(runtime, models):
    """`verify` names the Turns whose routes were damaged, and nothing else."""
    damaged = [
        rig.key(turn)
        for rig, model in models.items()
        for turn in model.slots
        if turn[0] in model.misrouted
    ]
    problems = runtime.verify()
    assert sorted(problem.subject for problem in problems) == sorted(damaged), problems


def advised(model, request, view):
    """The step that a request's `next_step` names first, or `None` if the request is over."""
    last = model.last(request)
    if not view.actions:
        assert model.stage(last) in ("consumed", "cancelled"), "Stuck without a next step"
        return None
    assert view.next_step
    if view.actions[0] == "ask_again":
        spent = last[1] == model.setting.revision_limit and not _has_hope(model, last)
        assert model.source == "closed" or spent, "Given up too early"
        return None
    return step_for(view.actions[0], model, request)


def _has_hope(model, turn):
    slot = model.slots[turn]
    if slot.overdue or (slot.revoked and model.stage(turn) == "pending"):
        return False
    return model.stage(turn) != "failed" or model.keeps_answer(turn)


def step_for(action, model, request):
    last, held = model.last(request), model.held()
    match action:
        case "restore_route":
            return step("set_route", request, True)
        case "restore_identity":
            return step("observe", model.addresses[request])
        case "list_executor":
            return step("set_listed", True)
        case "connect":
            return step("set_connected", True)
        case "disconnect_twin":
            return step("set_twin", False)
        case "work" | "start_worker":
            return step("claim")
        case "free_thread":
            return step("set_occupied", False)
        case "raise_budget":
            return step("allow", None)
        case "allow":
            return step("allow", model.setting.turns_per_hour)
        case "observe":
            return step("check_answers")
        case "release":
            return step("release", request)
        case "approve":
            return step("wait_for_owner", held, False)
        case "wait" if model.twins_turn == "running":
            return step("finish_twin")
        case "wait" | "force_stop" | "end_cycle":
            assert held, "Told to wait for nothing"
            assert model.slots[held].claim_open, "Told to wait for a holder that is gone"
            return step("finish", held, model.slots[held].output or "valid")
        case "retry" if last[1] == 1:
            return step("request", request, model.addresses[request])
        case "retry":
            return step("revise", *last)
        case "revise":
            saved = model.keeps_answer(last) and not model.slots[last].overdue
            assert not saved, "Told to pay for an answer that is already saved"
            return step("revise", request, last[1] + 1)
        case "consume":
            return step("consume", last, model.result_key(last))
        case "recover" | "read" | "resume":
            return step(str(action))
    raise AssertionError(f"No step for {action}")
