"""The rules of peerturn, with no I/O and no clock.

A host with its own storage and queue can use this layer alone: step each machine with a
`Situation`, or `check` the `Facts` before it stores, starts or publishes a revision.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from peerturn.machines.errors import IllegalTransition, InvalidInput, PeerturnError
from peerturn.machines.lifecycle.eligibility import Facts, Refusal, check
from peerturn.machines.lifecycle.guards import Situation
from peerturn.machines.lifecycle.machine import StateMachine, Transition
from peerturn.machines.lifecycle.states import (
    HELD,
    AnswerState,
    Cause,
    GrantState,
    ResultState,
    RevisionState,
    SourceState,
    TurnState,
    TurnTrigger,
)
from peerturn.machines.lifecycle.tables import (
    ANSWER,
    COUPLINGS,
    GRANT,
    MACHINES,
    RESULT,
    REVISION,
    SOURCE,
    TURN,
)
from peerturn.machines.values.output import Decision
from peerturn.machines.values.parties import Identity, Recipient, Unavailable, unavailable

if TYPE_CHECKING:
    from peerturn.machines.values.answer import Answer, model_input, response_schema
    from peerturn.machines.values.brief import Brief, Delegation, InputRef
else:
    # Loaded on first use, since a program that only lists work reads no brief and no answer.
    _MODULES = {
        **dict.fromkeys(["Answer", "model_input", "response_schema"], "answer"),
        **dict.fromkeys(["Brief", "Delegation", "InputRef"], "brief"),
    }

    def __getattr__(name):
        if name in _MODULES:
            return getattr(import_module(f"{__name__}.values.{_MODULES[name]}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return __all__


__all__ = [
    "ANSWER",
    "COUPLINGS",
    "GRANT",
    "HELD",
    "MACHINES",
    "RESULT",
    "REVISION",
    "SOURCE",
    "TURN",
    "Answer",
    "AnswerState",
    "Brief",
    "Cause",
    "Decision",
    "Delegation",
    "Facts",
    "GrantState",
    "Identity",
    "IllegalTransition",
    "InputRef",
    "InvalidInput",
    "PeerturnError",
    "Recipient",
    "Refusal",
    "ResultState",
    "RevisionState",
    "Situation",
    "SourceState",
    "StateMachine",
    "Transition",
    "TurnState",
    "TurnTrigger",
    "Unavailable",
    "check",
    "model_input",
    "response_schema",
    "unavailable",
]
