"""What things are called, in each language, and the colour that goes with each name."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from rich.text import Text

from peerturn.machines.errors import InvalidInput
from peerturn.machines.lifecycle.entry import Lane
from peerturn.machines.lifecycle.states import AnswerState, Cause, ResultState
from peerturn.machines.progress import Action, Blocker, Progress
from peerturn.machines.values import keys
from peerturn.machines.values.parties import RequesterRef, Unavailable
from peerturn.render import chinese

LANGUAGES = ("en", "zh")

BLOCKERS = {
    Blocker.SOURCE_UNAVAILABLE: "Its source is closed.",
    Blocker.ROUTE_MISMATCH: "Its return route is missing or altered.",
    Blocker.IDENTITY_CHANGED: "The conversation's identity has changed.",
    Blocker.UNLISTED_EXECUTOR: "The conversation's executor is not listed.",
    Blocker.DISCONNECTED: "The conversation is disconnected.",
    Blocker.TWIN: "Another connected conversation has the same thread.",
    Blocker.GRANT_REVOKED: "The grant is revoked.",
    Blocker.QUEUE_FULL: "The queue is full.",
    Blocker.NOT_ADMITTED: "The queue was full, and now has room.",
    Blocker.TURN_AHEAD: "Waiting behind {turn}.",
    Blocker.HOLDER_LOST: "The process that held the running Turn is gone.",
    Blocker.STOPPING: "The Turn is being stopped.",
    Blocker.RESULT_OWED: "Its answer is saved, and not yet published.",
    Blocker.TURN_FAILED: "Its Turn failed.",
    Blocker.NO_WORKER: "Nothing is serving the conversation.",
    Blocker.OCCUPIED: "The executor cannot use the thread.",
    Blocker.PAUSED: "An outage has paused the queue.",
    Blocker.OVER_BUDGET: "Its source has spent its budget for the hour.",
    Blocker.CYCLE: "It waits on the Turn that is asking for it.",
    Blocker.UNVERIFIED: "Its answer waits for a check of the conversation's identity.",
    Blocker.WITHHELD: "A revoke withheld its answer.",
    Blocker.WAITING_FOR_OWNER: "The running Turn is waiting for the owner.",
    Blocker.EXPIRED: "Its deadline has passed.",
}
UNAVAILABLE = {
    Unavailable.GROUP: "it is a group conversation",
    Unavailable.HAS_GOAL: "it has a Goal of its own",
    Unavailable.UNLISTED_EXECUTOR: "its executor is not listed",
    Unavailable.DISCONNECTED: "it is disconnected",
    Unavailable.TWIN: "another conversation has its thread",
}
CAUSES = {
    "source_unavailable": "its source closed",
    "route_mismatch": "return route altered",
    "recipient_unavailable": "could not receive",
    "grant_revoked": "grant revoked",
    "executor_error": "executor error",
    "holder_lost": "its process was lost",
    "stopped": "stopped by the owner",
    "invalid_answer": "invalid answer",
    "result_write_failed": "result not stored",
    "outage": "provider outage",
    "timed_out": "ran out of time",
    "shutdown": "worker shut down",
    "expired": "deadline passed",
    "unverified": "identity not checked",
}
CURRENT_RESULTS = {
    ResultState.PUBLISHED: "Conclusion awaiting requester",
    ResultState.READ: "Read by requester",
    ResultState.CONSUMED: "Consumed by requester",
}
COUNTS = {
    Lane.HELD: "{n} in progress",
    Lane.QUEUED: "{n} queued",
    Lane.PENDING: "{n} pending",
    Lane.OWED: "{n} to recover",
    Lane.FAILED: "{n} failed",
    Lane.RETURNED: "{n} answered",
}
# For these the Turn's detail is the error itself, and for the other causes a stock sentence.
TOLD_BY_DETAIL = {
    Cause.EXECUTOR_ERROR,
    Cause.INVALID_ANSWER,
    Cause.RESULT_WRITE_FAILED,
    Cause.OUTAGE,
    Cause.UNVERIFIED,
}
AGES = (("{n}d", 86_400), ("{n}h", 3_600), ("{n}m", 60), ("{n}s", 1))

_COLOURS = {
    "green": ("allowed", "published", "completed", "read", "returned", "adopt"),
    "cyan": ("running", "saved-output", "held"),
    "yellow": (
        "pending",
        "interrupting",
        "revoked",
        "owed",
        "defer",
        "waiting",
        "withheld",
        "unverified",
    ),
    "red": ("failed", "reject"),
    "dim": ("superseded", "cancelled", "lapsed", "consumed", "closed", "dismissed", "given-up"),
}
STYLES = {name: style for style, names in _COLOURS.items() for name in names}


class Words:
    """Called with an English phrase, it gives that phrase in its language, filled in."""

    def __init__(self, lang: str) -> None:
        if lang not in LANGUAGES:
            raise InvalidInput(f"lang must be {' or '.join(LANGUAGES)}.")
        self.lang = lang

    def __call__(self, phrase: str, /, **values: object) -> str:
        said = phrase if self.lang == "en" else chinese.PHRASES.get(phrase, phrase)
        return said.format(**values)

    @property
    def space(self) -> str:
        """What stands between two sentences."""
        return " " if self.lang == "en" else ""

    def name(self, value: str) -> Text:
        """A state, decision or machine. In English it is the name that the API uses."""
        name = str(value) if self.lang == "en" else chinese.NAMES.get(value, value)
        return Text(name, STYLES.get(value, ""))

    def trigger(self, trigger: str) -> str:
        return trigger if self.lang == "en" else chinese.TRIGGERS.get(trigger, trigger)

    def conditions(self, labels: Iterable[str]) -> str:
        """Guards' labels, or when a coupling acts."""
        if self.lang == "en":
            return ", ".join(labels)
        return "，".join(chinese.CONDITIONS.get(label, label) for label in labels)

    def cause(self, cause: str) -> str:
        """Why a Turn failed, in a few words."""
        return self(CAUSES[cause])

    def result(self, state: ResultState, *, current: bool) -> Text:
        if current:
            return Text(self(CURRENT_RESULTS[state]), STYLES[state])
        return Text(self("History: {state}", state=self.name(state)), "dim")

    def answer(self, state: AnswerState) -> Text:
        """A saved answer that is no result."""
        return Text(self("Answer {state}", state=self.name(state)), STYLES.get(state, ""))

    def budget(self, turns_per_hour: int | None) -> str:
        if turns_per_hour is None:
            return self("no limit on Turns")
        return self(
            "at most {n:,} Turn an hour" if turns_per_hour == 1 else "at most {n:,} Turns an hour",
            n=turns_per_hour,
        )

    def next_step(self, actions: Sequence[Action]) -> str:
        if self.lang == "en":
            return Progress(None, tuple(actions)).next_step or ""
        return chinese.next_step(actions)

    def age(self, seconds: float) -> str:
        phrase, unit = next((each for each in AGES if seconds >= each[1]), AGES[-1])
        return self(phrase, n=max(int(seconds // unit), 0))


def moment(at: float, shape: str = "%Y-%m-%d %H:%M:%S") -> str:
    """In the local time zone."""
    return datetime.fromtimestamp(at).strftime(shape)


def requester_name(requester: RequesterRef) -> str:
    return f"{requester.goal_id}/{requester.agent_id}"


def short(request_id: str) -> str:
    return request_id[:8]


def short_turn(key: str) -> str:
    """A name for a Turn that `peerturn stop` takes: a human's key, or `REQUEST/REVISION`."""
    if not key.startswith(keys.PEER_PREFIX):
        return key
    return f"{short(keys.request_of(key))}/{key.partition('-r')[2] or 1}"
