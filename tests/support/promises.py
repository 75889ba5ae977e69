"""The eight promises, as assertions about what the real code did, and its agreement with the model.

The model predicts everything, so agreement alone would catch a broken promise. They are stated
again here so that a mistake made in both the model and the code still has something to break.
"""

from collections import Counter

from support.model import HELD, Raised, step

# These two raise after a commit, on purpose: the request is kept, and the Turn has failed.
_KEPT = {("QueueFull", "request"), ("QueueFull", "revise"), ("Veto", "publish"), ("Veto", "finish")}
_BLOCKERS = {
    "SourceUnavailable": ["source_unavailable"],
    "RouteMismatch": ["route_mismatch"],
    "RecipientUnavailable": ["identity_changed", "unlisted_executor", "disconnected", "twin"],
    "GrantRequired": ["grant_revoked"],
}


def check_step(before, taken, outcome, moves, *, wrote):
    """Judges one real call, given the model before it, and returns the model after it."""
    for turn, machine, _, trigger, _ in moves:
        if (machine, trigger) == ("turn", "start"):
            _check_start(before, turn, moves)
        elif (machine, trigger) == ("result", "create"):
            slot = before.slots[turn]
            assert not before.obstacle(turn), "Promise 1: published though not eligible"
            assert slot.revision == "admitted", "Promise 4: published though not current"
            assert slot.turn != "interrupting", "Promise 4: published though being stopped"
            assert slot.cause != "stopped", "Promise 4: published though stopped"
            assert not slot.stopped, "Promise 4: recovered though stopped"
        elif machine == "result":
            assert taken.call == trigger, "Promise 7: only read reads, and only consume consumes"
    if taken == step("claim") and before.connected and not before.held():
        person_waits = any(number == 0 for _, number in before.queue)
        assert outcome or not person_waits, "Promise 5: a person was held up"
    if taken == step("recover"):
        due = {turn for turn in before.slots if before.owed(turn) and not before.obstacle(turn)}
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
    for ahead in before.queue[: before.queue.index(turn)]:
        assert ahead[1], "Promise 5: it overtook a person"
        assert before.obstacle(ahead), "Promise 5: it overtook an eligible Turn"


def check_state(model, rig):
    """Judges all that can be seen, and returns each request's view."""
    views = rig.views()
    seen = rig.look(views, [turn for turn, slot in model.slots.items() if slot.claim_open])
    assert sum(state in HELD for state, _, _ in seen["turns"].values()) <= 1, "Promise 5"
    for turn, slot in model.slots.items():
        assert not slot.output or seen["turns"][turn][2] == slot.output, "Promise 3: output lost"
    for aspect, expected in model.look().items():
        assert seen[aspect] == expected, f"Its {aspect}: {seen[aspect]}. The model's: {expected}"
    assert not rig.stranger.has_results(), "Promise 7: a result went elsewhere"
    return views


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
    if model.stage(last) in ("pending", "queued", "failed") and (error := model.obstacle(last)):
        assert view.blocked_by in _BLOCKERS[error], f"{error} is shown as {view.blocked_by}"
    if view.actions[0] == "ask_again":
        spent = last[1] == model.revision_limit and model.stage(last) == "failed"
        assert not model.source_open or (spent and not model.owed(last)), "Given up too early"
        return None
    return step_for(view.actions[0], model, request)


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
        case "work":
            return step("claim")
        case "wait" | "force_stop":
            assert held, "Told to wait for nothing"
            assert model.slots[held].claim_open, "Told to wait for a holder that is gone"
            return step("finish", held, model.slots[held].output or "valid")
        case "retry" if last[1] == 1:
            return step("request", request, model.addresses[request])
        case "retry":
            return step("revise", *last)
        case "revise":
            assert not model.owed(last), "Told to pay for an answer that is already saved"
            return step("revise", request, last[1] + 1)
        case "consume":
            return step("consume", last, model.result_key(last))
        case "allow" | "recover" | "read":
            return step(str(action))
    raise AssertionError(f"No step for {action}")
