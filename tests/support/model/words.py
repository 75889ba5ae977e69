"""The machines' edges, and the form of a call and of its outcome."""

from typing import NamedTuple

HELD = ("running", "saved-output", "interrupting")
KEPT = ("owed", "unverified", "withheld")
"""An answer in one of these states can still become the result."""

TABLES = {
    "source": {
        "answer": ("waiting", "open"),
        "ask": ("open", "waiting"),
        "close": ("waiting open", "closed"),
    },
    "grant": {
        "revoke": ("allowed", "revoked"),
        "allow": ("revoked", "allowed"),
        "lapse": ("allowed revoked", "lapsed"),
    },
    "revision": {
        "admit": ("pending", "admitted"),
        "dismiss": ("admitted", "dismissed"),
        "supersede": ("pending admitted dismissed", "superseded"),
        "cancel": ("pending admitted dismissed", "cancelled"),
    },
    "turn": {
        "start": ("queued", "running"),
        "complete": ("running", "completed"),
        "save_output": ("running", "saved-output"),
        "salvage": ("interrupting", "saved-output"),
        "publish": ("saved-output", "published"),
        "supersede": ("queued saved-output", "superseded"),
        "interrupt": ("running", "interrupting"),
        "cancel": ("queued saved-output interrupting", "cancelled"),
        "fail": ("queued running saved-output interrupting", "failed"),
    },
    "answer": {
        "doubt": ("owed", "unverified"),
        "verify": ("unverified", "owed"),
        "withhold": ("owed", "withheld"),
        "release": ("withheld", "recovered"),
        "recover": ("owed", "recovered"),
        "give_up": ("owed unverified withheld", "given-up"),
    },
    "result": {"read": ("published", "read"), "consume": ("read", "consumed")},
}
INITIAL = {
    "source": "waiting",
    "grant": "allowed",
    "revision": "pending",
    "turn": "queued",
    "answer": "owed",
    "result": "published",
}
EDGES = {
    (machine, source, trigger): dest
    for machine, table in TABLES.items()
    for trigger, (sources, dest) in table.items()
    for source in sources.split()
} | {(machine, None, "create"): state for machine, state in INITIAL.items()}

# What a failed check makes of a Turn: its trigger and its cause.
OUTCOMES = {
    "RequestCancelled": ("cancel", None),
    "StaleRevision": ("supersede", None),
    "Expired": ("fail", "expired"),
    "SourceUnavailable": ("fail", "source_unavailable"),
    "RouteMismatch": ("fail", "route_mismatch"),
    "RecipientUnavailable": ("fail", "recipient_unavailable"),
    "GrantRequired": ("fail", "grant_revoked"),
}
BEYOND_VETO = {
    "source": ("answer", "ask", "close"),
    "turn": ("save_output", "salvage", "complete", "interrupt", "cancel", "fail"),
    "answer": ("create", "doubt", "withhold", "give_up"),
}
HOLDERS_OWN = ("timed_out", "shutdown")
"""The causes for which a holder interrupts its own Turn."""


class Setting(NamedTuple):
    """What stays the same through a whole history."""

    queue_limit: int = 1
    revision_limit: int = 3
    turns_per_hour: int | None = None
    observes: bool = False
    """The executor names the identity before each start, so it must again before a result."""
    deadlines: bool = False
    """Each revision is sent with one."""
    names_operator: bool = False
    """The source is for the conversation's first operator alone."""
    asks_itself: bool = False
    """The requester speaks from the conversation that it asks."""


class Step(NamedTuple):
    """One call. With `veto`, a `before_commit` hook raises at every event during it."""

    call: str
    arguments: tuple = ()
    veto: bool = False

    def __repr__(self):
        text = f"{self.call}({', '.join(map(repr, self.arguments))})"
        return f"{text} under a failing hook" if self.veto else text


def step(call, *arguments, veto=False):
    return Step(call, arguments, veto)


class Raised(NamedTuple):
    error: str


class Refused(Exception):
    """The call raises the error named, and leaves nothing behind."""
