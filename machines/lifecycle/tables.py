"""The machines, and how they act on each other.

A source asks for a grant, which lets it ask a recipient. Each version of what it asks is a
revision. Admitting a revision creates its one Turn, and publishing that Turn creates its one
result. A Turn that fails with valid output leaves an answer, which can still become the result.
Influence runs only in that order, and `COUPLINGS` lists all of it.

The tables say which moves exist and when each may be made. `turns`, `queue`, `answers`, `requests`
and `grants` say which are tried.
"""

from typing import Any

from attrs import frozen

from peerturn.machines.lifecycle import guards as g
from peerturn.machines.lifecycle.machine import CREATE, StateMachine, Transition
from peerturn.machines.lifecycle.states import (
    AnswerState,
    AnswerTrigger,
    AnyTrigger,
    GrantState,
    GrantTrigger,
    MachineName,
    ResultState,
    ResultTrigger,
    RevisionState,
    RevisionTrigger,
    SourceState,
    SourceTrigger,
    TurnState,
    TurnTrigger,
)

S, G, V, T, A, R = SourceState, GrantState, RevisionState, TurnState, AnswerState, ResultState

_GRANTABLE = (g.same_operator, g.source_open, g.can_receive)

# fmt: off
SOURCE = StateMachine[SourceState, SourceTrigger](
    "source", S.WAITING,
    Transition("answer", (S.WAITING,),        S.OPEN),
    Transition("ask",    (S.OPEN,),           S.WAITING),
    Transition("close",  (S.WAITING, S.OPEN), S.CLOSED),
)

GRANT = StateMachine[GrantState, GrantTrigger](
    "grant", G.ALLOWED,
    Transition("revoke", (G.ALLOWED,),           G.REVOKED),
    Transition("allow",  (G.REVOKED,),           G.ALLOWED, _GRANTABLE),
    Transition("lapse",  (G.ALLOWED, G.REVOKED), G.LAPSED),
    creation_guards=_GRANTABLE,
)

REVISION = StateMachine[RevisionState, RevisionTrigger](
    "revision", V.PENDING,
    Transition("admit",     (V.PENDING,),                         V.ADMITTED,
               (g.eligible, g.room_to_queue)),
    Transition("dismiss",   (V.ADMITTED,),                        V.DISMISSED,
               (g.turn_failed, g.no_answer_owed)),
    Transition("supersede", (V.PENDING, V.ADMITTED, V.DISMISSED), V.SUPERSEDED,
               (g.eligible, g.revisions_left)),
    Transition("cancel",    (V.PENDING, V.ADMITTED, V.DISMISSED), V.CANCELLED,
               (g.current, g.route_intact)),
    creation_guards=(g.eligible,),
)

TURN = StateMachine[TurnState, TurnTrigger](
    "turn", T.QUEUED,
    Transition("start",       (T.QUEUED,),                T.RUNNING,
               (g.next_in_line, g.connected, g.thread_free, g.not_paused, g.human_or_eligible,
                g.within_budget)),
    Transition("complete",    (T.RUNNING,),               T.COMPLETED,
               (g.human,)),
    Transition("save_output", (T.RUNNING,),               T.SAVED_OUTPUT,
               (g.peer,)),
    Transition("salvage",     (T.INTERRUPTING,),          T.SAVED_OUTPUT,
               (g.interrupted_by_holder, g.answer_valid)),
    Transition("publish",     (T.SAVED_OUTPUT,),          T.PUBLISHED,
               (g.eligible, g.answer_valid, g.observed)),
    Transition("supersede",   (T.QUEUED, T.SAVED_OUTPUT), T.SUPERSEDED,
               (g.no_longer_current,)),
    Transition("interrupt",   (T.RUNNING,),               T.INTERRUPTING),
    Transition("cancel",      (T.QUEUED, T.SAVED_OUTPUT, T.INTERRUPTING),            T.CANCELLED,
               (g.withdrawn,)),
    Transition("fail",        (T.QUEUED, T.RUNNING, T.SAVED_OUTPUT, T.INTERRUPTING), T.FAILED,
               (g.has_a_cause,)),
)

ANSWER = StateMachine[AnswerState, AnswerTrigger](
    "answer", A.OWED,
    Transition("doubt",    (A.OWED,),       A.UNVERIFIED, (g.unobserved,)),
    Transition("verify",   (A.UNVERIFIED,), A.OWED,       (g.observed,)),
    Transition("withhold", (A.OWED,),       A.WITHHELD,   (g.revoked_since_sent,)),
    Transition("release",  (A.WITHHELD,),   A.RECOVERED,  (g.eligible_but_for_the_revoke,)),
    Transition("recover",  (A.OWED,),       A.RECOVERED,  (g.eligible,)),
    Transition("give_up",  (A.OWED, A.UNVERIFIED, A.WITHHELD), A.GIVEN_UP),
    creation_guards=(g.answer_valid, g.still_wanted),
)

RESULT = StateMachine[ResultState, ResultTrigger](
    "result", R.PUBLISHED,
    Transition("read",    (R.PUBLISHED,), R.READ),
    Transition("consume", (R.READ,),      R.CONSUMED),
)
# fmt: on

MACHINES: dict[str, StateMachine[Any, Any]] = {
    machine.name: machine for machine in (SOURCE, GRANT, REVISION, TURN, ANSWER, RESULT)
}


@frozen(slots=False)
class Coupling:
    """`machine` being in, or entering, `state` leads `target` to fire `trigger`."""

    machine: MachineName
    state: str
    target: MachineName
    trigger: AnyTrigger
    when: str


COUPLINGS = (
    Coupling("source", S.CLOSED, "grant", "lapse", "at once"),
    Coupling("grant", G.ALLOWED, "source", "answer", "if it was waiting"),
    Coupling("grant", G.ALLOWED, "revision", CREATE, "a request or a correction"),
    Coupling("grant", G.REVOKED, "turn", "fail", "at once if queued, else at publication"),
    Coupling("grant", G.REVOKED, "answer", "withhold", "until it is released"),
    Coupling("grant", G.LAPSED, "turn", "fail", "at start or publication"),
    Coupling("revision", V.ADMITTED, "turn", CREATE, "its one Turn"),
    Coupling("revision", V.SUPERSEDED, "turn", "supersede", "at once if queued"),
    Coupling("revision", V.SUPERSEDED, "answer", "give_up", "at once"),
    Coupling("revision", V.CANCELLED, "turn", "interrupt", "if running"),
    Coupling("revision", V.CANCELLED, "turn", "cancel", "once it is not running"),
    Coupling("revision", V.CANCELLED, "answer", "give_up", "at once"),
    Coupling("turn", T.PUBLISHED, "result", CREATE, "its one result"),
    Coupling("turn", T.FAILED, "answer", CREATE, "if its output is valid"),
    Coupling("answer", A.RECOVERED, "result", CREATE, "its one result"),
)

_BEYOND_VETO = {
    SOURCE.name: {CREATE, "answer", "ask", "close"},
    TURN.name: {"save_output", "salvage", "complete", "interrupt", "cancel", "fail"},
    ANSWER.name: {CREATE, "doubt", "withhold", "give_up"},
}


def can_be_vetoed(machine: str, trigger: str) -> bool:
    """Whether a host may refuse a move.

    It may not refuse one that records what already happened. Nor may it refuse a source's, which
    has no conversation: a hook that expects one would refuse them all by accident.
    """
    return trigger not in _BEYOND_VETO.get(machine, ())
