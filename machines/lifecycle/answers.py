"""Judging a Turn's output, and what becomes of a valid answer when its Turn has failed."""

from typing import NamedTuple

from peerturn.machines.errors import InvalidInput, NotFound
from peerturn.machines.lifecycle.eligibility import Facts
from peerturn.machines.lifecycle.entry import ORDINARY, Entry
from peerturn.machines.lifecycle.guards import Situation
from peerturn.machines.lifecycle.states import AnswerState
from peerturn.machines.lifecycle.tables import ANSWER
from peerturn.machines.values.answer import Answer
from peerturn.machines.values.output import Conclusion, Output


class Verdict(NamedTuple):
    """The conclusion in an output, or else why it has none."""

    conclusion: Conclusion | None = None
    fault: str | None = None


def judge(entry: Entry, output: Output | None) -> Verdict:
    if output is None or not entry.is_peer:
        return Verdict()
    if cut := output.cut:
        return Verdict(fault=cut)
    try:
        answer = Answer.parse(output.text, revision=entry.revision, digest=entry.digest)
    except InvalidInput as error:
        return Verdict(fault=str(error))
    return Verdict(Conclusion(answer.decision, answer.reason, answer.text))


def keep(entry: Entry, facts: Facts, verdict: Verdict, *, unobserved: bool) -> None:
    """Keeps the answer of a Turn that has failed, if it is valid and still wanted."""
    valid = verdict.conclusion is not None
    situation = Situation(facts, answer_valid=valid, unobserved=unobserved, cause=entry.cause)
    if ANSWER.permits_creation(situation):
        entry.create_answer(situation)
        entry.try_answer("doubt", situation)
        withhold(entry, facts)


def verify(entry: Entry, facts: Facts, *, identified: bool) -> None:
    """The conversation has been observed. An executor that could once name it must do so again."""
    entry.try_answer("verify", Situation(unobserved=bool(entry.observed) and not identified))
    withhold(entry, facts)


def withhold(entry: Entry, facts: Facts) -> None:
    entry.try_answer("withhold", Situation(facts))


def may_recover(entry: Entry, facts: Facts) -> bool:
    return ANSWER.permits(entry.answer_state, "recover", Situation(facts))


def recover(entry: Entry, facts: Facts, now: float) -> None:
    """Publishes an owed answer if it is eligible. The Turn stays failed."""
    if entry.try_answer("recover", Situation(facts)):
        entry.create_result(now)


def release(entry: Entry, facts: Facts, now: float) -> None:
    """The owner lets a withheld answer go."""
    if entry.answer_state is None:
        raise NotFound("The request has no withheld answer. Look at it to see where it stands.")
    if not entry.recovered:
        entry.move_answer("release", Situation(facts))
        entry.create_result(now)


def give_up(entry: Entry) -> None:
    entry.try_answer("give_up", ORDINARY)


def is_unverified(entry: Entry) -> bool:
    return entry.answer_state is AnswerState.UNVERIFIED
