"""The conditions in the tables' rows. A diagram labels an edge with their names."""

from collections.abc import Callable
from typing import NamedTuple

from attrs import evolve, frozen

from peerturn.machines.errors import InvalidInput, NotFound, PeerturnError
from peerturn.machines.lifecycle import eligibility
from peerturn.machines.lifecycle.eligibility import Facts, check
from peerturn.machines.lifecycle.states import Cause
from peerturn.machines.values.parties import Unavailable


class Situation(NamedTuple):
    """All that a guard may ask.

    `facts` and `answer_valid` must be given to pass. Most of the rest are obstacles, which a host
    that has no budgets, say, can leave out.
    """

    facts: Facts | None = None
    human: bool = False
    answer_valid: bool = False
    unobserved: bool = False
    """The executor observes, and has not done so since the output was saved."""
    cause: Cause | None = None
    """Why the Turn is failing, or has failed."""
    answer_owed: bool = False

    behind: bool = False
    """Another Turn is to start before this one."""
    disconnected: bool = False
    thread_taken: bool = False
    paused: bool = False
    over_budget: bool = False
    queue_full: bool = False
    at_revision_limit: int | None = None
    """The limit on a request's revisions, if it has been reached."""

    source_closed: bool = False
    other_operator: bool = False
    unavailable: Unavailable | None = None
    """Why the conversation cannot be given a grant."""


Predicate = Callable[[Situation], bool]
Reason = str | Callable[[Situation], PeerturnError]


@frozen(eq=False, slots=False)
class Guard:
    holds: Predicate
    otherwise: Reason
    """Why the move is illegal when it does not hold, or the error to raise instead."""

    @property
    def label(self) -> str:
        return self.holds.__name__.replace("_", " ")


def guard(otherwise: Reason) -> Callable[[Predicate], Guard]:
    return lambda holds: Guard(holds, otherwise)


def _facts(now: Situation) -> Facts:
    if now.facts is None:
        raise InvalidInput("This move depends on a revision's Facts. Give them in the Situation.")
    return now.facts


def _refusal(facts: Facts) -> PeerturnError:
    refusal = check(facts)
    assert refusal is not None
    return refusal.exception()


def _ineligible(now: Situation) -> PeerturnError:
    return _refusal(_facts(now))


def _forgiven(now: Situation) -> Facts:
    return evolve(_facts(now), revoked_since=False)


def _cannot_receive(now: Situation) -> PeerturnError:
    assert now.unavailable is not None
    return eligibility.CANNOT_RECEIVE[now.unavailable].exception()


def _out_of_revisions(now: Situation) -> PeerturnError:
    return InvalidInput(
        f"The request has reached the limit of {now.at_revision_limit:,} revisions. "
        "Send a new request."
    )


@guard(_ineligible)
def eligible(now: Situation) -> bool:
    return check(_facts(now)) is None


@guard(_ineligible)
def human_or_eligible(now: Situation) -> bool:
    return now.human or eligible.holds(now)


@guard(lambda now: _refusal(_forgiven(now)))
def eligible_but_for_the_revoke(now: Situation) -> bool:
    return check(_forgiven(now)) is None


@guard(lambda _: eligibility.STALE.exception())
def current(now: Situation) -> bool:
    return _facts(now).current


@guard("its revision is still the current one")
def no_longer_current(now: Situation) -> bool:
    return not _facts(now).current


@guard(lambda _: eligibility.ROUTE_MISMATCH.exception())
def route_intact(now: Situation) -> bool:
    return _facts(now).route_intact


@guard("its grant has not been revoked since it was sent")
def revoked_since_sent(now: Situation) -> bool:
    return _facts(now).revoked_since


@guard("it was stopped, cancelled or corrected, or is past its deadline")
def still_wanted(now: Situation) -> bool:
    facts = _facts(now)
    unwanted = facts.cancelled or facts.expired or now.cause is Cause.STOPPED
    return facts.current and not unwanted


@guard("another Turn comes first")
def next_in_line(now: Situation) -> bool:
    return not now.behind


@guard("its conversation is disconnected")
def connected(now: Situation) -> bool:
    return not now.disconnected


@guard("another Turn is held on its thread")
def thread_free(now: Situation) -> bool:
    return not now.thread_taken


@guard("its queue is paused")
def not_paused(now: Situation) -> bool:
    return not now.paused


@guard("its grant has had all its Turns for this hour")
def within_budget(now: Situation) -> bool:
    return not now.over_budget


@guard("its conversation's queue is full")
def room_to_queue(now: Situation) -> bool:
    return not now.queue_full


@guard(_out_of_revisions)
def revisions_left(now: Situation) -> bool:
    return now.at_revision_limit is None


@guard("it is a peer's Turn, whose output is saved and then published")
def human(now: Situation) -> bool:
    return now.human


@guard("it is a human Turn, which is finished in one step")
def peer(now: Situation) -> bool:
    return not now.human


@guard("its output is not a valid answer")
def answer_valid(now: Situation) -> bool:
    return now.answer_valid


@guard("the conversation has not been observed since the output was saved")
def observed(now: Situation) -> bool:
    return not now.unobserved


@guard("the conversation has been observed since the output was saved")
def unobserved(now: Situation) -> bool:
    return now.unobserved


@guard("it was not its holder that interrupted it")
def interrupted_by_holder(now: Situation) -> bool:
    return now.cause in (Cause.TIMED_OUT, Cause.SHUTDOWN)


@guard("it has no cause of failure")
def has_a_cause(now: Situation) -> bool:
    return now.cause is not None


@guard("it has a cause of failure, and so must fail")
def withdrawn(now: Situation) -> bool:
    return now.cause is None


@guard("its Turn has not failed")
def turn_failed(now: Situation) -> bool:
    return now.cause is not None


@guard("its answer is still to be published. Stop its Turn to give the answer up")
def no_answer_owed(now: Situation) -> bool:
    return not now.answer_owed


@guard(lambda _: NotFound("There is no such source for this conversation. Check the id."))
def same_operator(now: Situation) -> bool:
    return not now.other_operator


@guard(lambda _: eligibility.SOURCE_CLOSED.exception())
def source_open(now: Situation) -> bool:
    return not now.source_closed


@guard(_cannot_receive)
def can_receive(now: Situation) -> bool:
    return now.unavailable is None
