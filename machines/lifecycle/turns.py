"""What becomes of a Turn, from the head of the queue to its end.

Each rule takes an entry and what is known, and makes the moves that follow. A report about a Turn
that has ended makes none: nothing late overwrites a final state.
"""

from peerturn.machines.errors import OperationConflict
from peerturn.machines.lifecycle import answers, eligibility
from peerturn.machines.lifecycle.answers import Verdict
from peerturn.machines.lifecycle.eligibility import Facts, Refusal, check
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.guards import Situation
from peerturn.machines.lifecycle.states import Cause, TurnState
from peerturn.machines.lifecycle.tables import TURN
from peerturn.machines.values import data
from peerturn.machines.values.output import Output, shorten

_HUMAN, _PEER = Situation(human=True), Situation()
_UNOBSERVED = "The conversation's identity was not checked after the output was saved."


def submit(session_id: str, key: str, text: str, now: float, *, has_data: bool) -> Entry:
    entry = Entry(key=key, session_id=session_id, message=text, has_data=has_data)
    entry.create_turn(now)
    return entry


def resubmit(
    entry: Entry, stored: str | None, session_id: str, text: str, sent: str | None
) -> None:
    """`stored` and `sent` are the data of the first call and of this one."""
    if (entry.session_id, entry.message) != (session_id, text) or not data.is_same(stored, sent):
        raise OperationConflict(f"The key {entry.key} was used for other input. Use a new key.")


def screen(entry: Entry, facts: Facts, now: float) -> None:
    """Ends a queued peer Turn that can never start."""
    if (refusal := check(facts)) and not refusal.passes:
        _refuse(entry, facts, refusal, now)


def start(
    entry: Entry, situation: Situation, holder: str, address: int, now: float, *, observed: bool
) -> bool:
    if started := entry.try_turn("start", situation, now):
        entry.holder, entry.started_at = holder, now
        entry.ran_on, entry.observed = address, observed and entry.is_peer
    return started


def should_stop(entry: Entry, now: float) -> bool:
    return entry.turn_state is TurnState.INTERRUPTING or not entry.held or entry.is_overdue(now)


def wait_for_owner(entry: Entry, reason: str | None) -> None:
    if entry.turn_state is TurnState.RUNNING:
        entry.waiting_for = reason and shorten(reason)


def save_output(entry: Entry, output: Output, now: float, *, may_complete: bool) -> None:
    """The model has answered. If the owner or the requester was stopping it, that is too late."""
    if entry.turn_state is TurnState.RUNNING:
        situation = _PEER if entry.is_peer else _HUMAN
        if not (may_complete and entry.try_turn("complete", situation, now, output.cut)):
            entry.move_turn("save_output", situation, now)
    elif entry.turn_state is TurnState.INTERRUPTING:
        valid = answers.judge(entry, output).conclusion is not None
        entry.try_turn("salvage", Situation(answer_valid=valid, cause=entry.cause), now)
        _confirm_stop(entry, now)


def resave(saved: Output, offered: Output) -> None:
    if saved != offered:
        raise OperationConflict("Other output is already saved for this Turn, and it is kept.")


def may_be_read_back(entry: Entry) -> bool:
    """Its holder died, and the agent may have gone on to answer all the same."""
    is_wanted = entry.unanswered and not entry.dismissed
    return entry.cause is Cause.HOLDER_LOST and is_wanted and entry.answer_state is None


def lose_holder(entry: Entry) -> None:
    """Only by its report can an executor find the run again."""
    entry.left_running = bool(entry.has_report) and not awaits_publication(entry)


def awaits_publication(entry: Entry) -> bool:
    return entry.turn_state is TurnState.SAVED_OUTPUT


def why_unobserved(entry: Entry, *, observed: bool, failure: str | None = None) -> str | None:
    """`observed`: an identity was seen since the output was saved. `failure`: looking failed."""
    if failure is not None:
        return shorten(failure)
    return _UNOBSERVED if entry.observed and not observed else None


def publish(entry: Entry, facts: Facts, verdict: Verdict, doubt: str | None, now: float) -> None:
    """Publishes saved output, or ends the Turn with the first reason why it cannot be.

    `doubt` is from `why_unobserved`.
    """
    unobserved = doubt is not None
    situation = Situation(facts, answer_valid=not verdict.fault, unobserved=unobserved)
    if entry.try_turn("publish", situation, now):
        entry.create_result(now)
        return
    if refusal := check(facts):
        _refuse(entry, facts, refusal, now)
    elif verdict.fault:
        _end(entry, Cause.INVALID_ANSWER, verdict.fault, now)
    else:
        _end(entry, Cause.UNVERIFIED, doubt, now)
    answers.keep(entry, facts, verdict, unobserved=unobserved)


def publish_nothing(entry: Entry, now: float) -> None:
    """Publication was asked of a Turn that has no output awaiting it."""
    if entry.turn_state is TurnState.RUNNING:
        TURN.step(entry.turn_state, "publish")  # Raises, naming what is legal.
    _confirm_stop(entry, now)


def fail(entry: Entry, cause: Cause, detail: str, now: float) -> None:
    """The holder gave up or is gone. It may be the first to have seen that the deadline passed."""
    if entry.held:
        expire(entry, now)
    if entry.turn_state is TurnState.INTERRUPTING:
        _confirm_stop(entry, now)
    elif entry.held:
        _end(entry, cause, shorten(detail), now)


def shows_reply(entry: Entry) -> bool:
    """Whether a transcript shows the model's answer. A peer's, it shows only once published."""
    return entry.result_state is not None if entry.is_peer else not entry.live


def stop(entry: Entry, *, force: bool, now: float) -> None:
    """The owner stops a Turn: their own is cancelled, and a peer's fails for good."""
    _halt(entry, Cause.STOPPED if entry.is_peer else None, "The owner stopped it.", now)
    answers.give_up(entry)
    if entry.left_running and may_be_read_back(entry):
        entry.move_revision("dismiss", Situation(cause=entry.cause))
    if force:
        _confirm_stop(entry, now)


def cancel(entry: Entry, now: float) -> None:
    """The Turn's request is cancelled."""
    _halt(entry, None, None, now)


def revoke(entry: Entry, facts: Facts, now: float) -> None:
    """Its grant is revoked. A held Turn runs on, and fails at publication."""
    if entry.queued and facts.revoked_since:
        _refuse(entry, facts, eligibility.NOT_GRANTED, now)
    answers.withhold(entry, facts)


def orphan(entry: Entry, now: float) -> None:
    """The window that a person typed into is gone. What they left queued must not run later."""
    if entry.queued and not entry.is_peer:
        _end(entry, Cause.HOLDER_LOST, "The process that it was typed into ended first.", now)


def expire(entry: Entry, now: float) -> None:
    if entry.is_due(now):
        _halt(entry, Cause.EXPIRED, eligibility.EXPIRED.message, now)
        answers.give_up(entry)


def interrupt(entry: Entry, cause: Cause, reason: str, now: float) -> None:
    """The holder itself wants the model to stop. Output that is already saved goes ahead."""
    entry.try_turn("interrupt", Situation(cause=cause), now, reason)


def _halt(entry: Entry, cause: Cause | None, detail: str | None, now: float) -> None:
    if entry.turn_state is TurnState.RUNNING:
        # It stays held until the holder confirms, so that no second Turn joins it on the thread.
        entry.move_turn("interrupt", Situation(cause=cause), now, detail)
    elif entry.turn_state is TurnState.INTERRUPTING:
        if entry.cause is not None:  # Only a cancellation, which has none, stands against another.
            entry.cause, entry.detail = cause, detail
    elif entry.live:
        _end(entry, cause, detail, now)


def _confirm_stop(entry: Entry, now: float) -> None:
    if entry.turn_state is TurnState.INTERRUPTING:
        _end(entry, entry.cause, entry.detail, now)


def _end(entry: Entry, cause: Cause | None, detail: str | None, now: float) -> None:
    if not entry.try_turn("cancel", Situation(cause=cause), now, detail):
        entry.move_turn("fail", Situation(cause=cause), now, detail)


def _refuse(entry: Entry, facts: Facts, refusal: Refusal, now: float) -> None:
    detail = refusal.message if refusal.cause else None
    entry.move_turn(refusal.trigger, Situation(facts, cause=refusal.cause), now, detail)
