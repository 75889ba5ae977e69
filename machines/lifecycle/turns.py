"""What becomes of a Turn, from the head of the queue to its end.

Each rule takes an entry and what is known, and makes the moves that follow. A report about a Turn
that has ended makes none: nothing late overwrites a final state.
"""

from peerturn.machines.errors import IllegalTransition, InvalidInput, OperationConflict
from peerturn.machines.lifecycle.eligibility import Facts, Refusal, check
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.tables import TURN, Cause, TurnState
from peerturn.machines.values.answer import Answer
from peerturn.machines.values.output import Output

_HUMAN_TRIGGERS = ("complete", "interrupt", "fail")
_DETAIL_BYTES = 4_000


def submit(session_id: str, key: str, text: str, now: float) -> Entry:
    entry = Entry(key=key, session_id=session_id, message=text)
    entry.create_turn(now)
    return entry


def resubmit(entry: Entry, session_id: str, text: str) -> None:
    if (entry.session_id, entry.message) != (session_id, text):
        raise OperationConflict(f"The key {entry.key} was used for other input. Use a new key.")


def screen(entry: Entry, facts: Facts, now: float) -> bool:
    """Whether a queued peer Turn may start. If not it ends, or waits for an obstacle to pass."""
    refusal = check(facts)
    if refusal and not refusal.passes:
        _refuse(entry, refusal, now)
    return refusal is None


def start(entry: Entry, holder: str, now: float) -> None:
    entry.move_turn("start", now)
    entry.holder, entry.started_at = holder, now


def should_stop(entry: Entry) -> bool:
    return entry.turn_state is TurnState.INTERRUPTING or not entry.held


def save_output(entry: Entry, now: float) -> None:
    """A peer Turn's model has answered. If it was being stopped, the text is only evidence."""
    if not entry.is_peer:
        raise IllegalTransition("human turn", str(entry.turn_state), "save_output", _HUMAN_TRIGGERS)
    if entry.turn_state is TurnState.RUNNING:
        entry.move_turn("save_output", now)
    else:
        _confirm_stop(entry, now)


def complete(entry: Entry, output: Output, now: float) -> None:
    """A human Turn's model has answered."""
    if entry.turn_state is TurnState.RUNNING:
        entry.move_turn("complete", now, detail=output.cut)
    else:
        _confirm_stop(entry, now)


def resave(saved: Output, offered: Output) -> None:
    if saved != offered:
        raise OperationConflict("Other output is already saved for this Turn, and it is kept.")


def awaits_publication(entry: Entry) -> bool:
    return entry.turn_state is TurnState.SAVED_OUTPUT


def publish(entry: Entry, facts: Facts, output: Output, now: float) -> None:
    """Judges saved output. Eligibility comes first, so its failure names the outcome."""
    if refusal := check(facts):
        _refuse(entry, refusal, now)
        entry.recoverable = refusal.cause is not None and not fault(entry, output)
    elif problem := fault(entry, output):
        entry.move_turn("fail", now, Cause.INVALID_ANSWER, problem)
    else:
        entry.move_turn("publish", now)
        entry.create_result(now)


def publish_nothing(entry: Entry, now: float) -> None:
    """Publication was asked of a Turn that has no output awaiting it."""
    if entry.turn_state is TurnState.RUNNING:
        TURN.step(entry.turn_state, "publish")  # Raises, naming what is legal.
    _confirm_stop(entry, now)


def fail(entry: Entry, cause: Cause, detail: str, output: Output | None, now: float) -> None:
    """The holder gave up or is gone. Valid output that it had saved is owed as a result."""
    if entry.turn_state is TurnState.INTERRUPTING:
        _confirm_stop(entry, now)
    elif entry.held:
        entry.move_turn("fail", now, cause, Output.keep(detail, _DETAIL_BYTES).text)
        entry.recoverable = output is not None and not fault(entry, output)


def may_recover(entry: Entry, facts: Facts) -> bool:
    return entry.owed and check(facts) is None


def recover(entry: Entry, facts: Facts, now: float) -> None:
    """Publishes an owed result if it is eligible. The Turn stays failed."""
    if may_recover(entry, facts):
        entry.create_result(now)


def shows_reply(entry: Entry) -> bool:
    """Whether a transcript shows the model's answer. Unpublished output it never does."""
    return entry.result_state is not None or entry.turn_state is TurnState.COMPLETED


def stop(entry: Entry, *, force: bool, now: float) -> None:
    """The owner stops a Turn: their own is cancelled, and a peer's fails for good."""
    cause = Cause.STOPPED if entry.is_peer else None
    _halt(entry, cause, "The owner stopped it.", now)
    if entry.owed:  # It has failed already, and now its output is never to be recovered.
        entry.recoverable = False
    if force:
        _confirm_stop(entry, now)


def cancel(entry: Entry, now: float) -> None:
    """The Turn's request is cancelled. That outranks any stop already under way."""
    if entry.turn_state is TurnState.INTERRUPTING:
        entry.cause = entry.detail = None
    _halt(entry, None, None, now)


def interrupt(entry: Entry, reason: str, now: float) -> None:
    """The holder itself wants the model to stop. Output that is already saved goes ahead."""
    if entry.turn_state is TurnState.RUNNING:
        _halt(entry, Cause.EXECUTOR_ERROR, reason, now)


def _halt(entry: Entry, cause: Cause | None, detail: str | None, now: float) -> None:
    if entry.turn_state is TurnState.RUNNING:
        # It stays held until the holder confirms, so that no second Turn joins it on the thread.
        entry.move_turn("interrupt", now, cause, detail)
    elif entry.turn_state in (TurnState.QUEUED, TurnState.SAVED_OUTPUT):
        entry.move_turn("fail" if cause else "cancel", now, cause, detail)


def _confirm_stop(entry: Entry, now: float) -> None:
    if entry.turn_state is TurnState.INTERRUPTING:
        entry.move_turn("fail" if entry.cause else "cancel", now, entry.cause, entry.detail)


def _refuse(entry: Entry, refusal: Refusal, now: float) -> None:
    entry.move_turn(refusal.trigger, now, refusal.cause, refusal.message if refusal.cause else None)


def fault(entry: Entry, output: Output) -> str | None:
    """Why the output is not a valid answer to this revision."""
    if cut := output.cut:
        return cut
    try:
        Answer.parse(output.text, revision=entry.revision, digest=entry.digest)
    except InvalidInput as error:
        return str(error)
    return None
