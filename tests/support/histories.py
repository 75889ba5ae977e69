"""Short histories in which one check, or one guard, alone decides what happens."""

from typing import NamedTuple

from support.model import Setting, step

A1, PERSON = ("a", 1), ("hello", 0)
ASK, CLAIM, ALLOW, REVOKE = step("request", "a"), step("claim"), step("allow"), step("revoke")
SAY, FINISH = step("submit", "hello"), step("finish", A1, "valid")
RUNNING = [ASK, CLAIM]
SAVED = [*RUNNING, step("save_output", A1, "valid")]
FAILED = [*RUNNING, step("fail", A1)]
OWED = [*SAVED, step("fail", A1)]
WITHHELD = [*SAVED, REVOKE, step("publish", A1), ALLOW]
PENDING = [step("request", "b"), ASK, step("cancel", "b")]

_WORKERS_OWN = ("interrupt", "check_answers", "read_back", "set_occupied", "wait_for_owner")


class History(NamedTuple):
    steps: list
    setting: Setting = Setting()

    @property
    def is_public(self):
        """A host could write it with the public API alone."""
        calls = {each.call for each in self.steps}
        return not self.setting.observes and calls.isdisjoint(_WORKERS_OWN)


# How to get to each point where eligibility is checked, and the call that checks it.
_APPROACHES = {
    "request": [([], ASK)],
    "revise": [([ASK], step("revise", "a", 2))],
    "retry": [(PENDING, ASK), (OWED, ASK)],
    "start": [([ASK], CLAIM)],
    "publication": [(SAVED, step("publish", A1)), ([*SAVED, step("lose_holder")], step("recover"))],
    "recovery": [(OWED, step("recover"))],
    "release": [(WITHHELD, step("release", "a"))],
}
_OBSTACLES = {
    "cancelled": [step("cancel", "a")],
    "current": [step("revise", "a", 2)],
    "expired": [step("let_hours_pass")],
    "source_open": [step("close_source")],
    "route_intact": [step("set_route", "a", False)],
    "identity_matches": [step("observe", "other")],
    "unavailable": [step("set_twin", True)],
    "grant": [REVOKE],
    "revoked_since": [REVOKE, ALLOW],
}
_NOT_CHECKED = {
    ("revise", "expired"): "a correction has its own deadline",
    ("revise", "revoked_since"): "a correction is sent under the grant as it is now",
    ("release", "revoked_since"): "that is what the owner overrules",
}
# Checks that no call through the API can fail alone, and why. A test of the rule itself sees them.
SECOND_LINES = {
    ("request", "cancelled"): "a new request has had no chance to be cancelled",
    ("request", "current"): "its first revision is its only one",
    ("request", "expired"): "its deadline begins in the same transaction",
    ("request", "route_intact"): "its route is written in the same transaction",
    ("request", "revoked_since"): "no revoke can have followed it",
    ("revise", "cancelled"): "a cancelled request is refused before its facts are looked at",
    ("retry", "cancelled"): "a cancelled revision is neither pending nor owed",
    ("retry", "current"): "a retry looks only at the last revision",
    ("retry", "grant"): "a revoked grant has also been revoked since it was sent",
    ("start", "cancelled"): "cancelling ends a queued Turn at once",
    ("start", "current"): "a correction ends a queued Turn at once",
    ("start", "grant"): "a revoke ends a queued Turn at once",
    ("start", "revoked_since"): "a revoke ends a queued Turn at once",
    ("publication", "cancelled"): "cancelling ends a Turn with saved output at once",
    ("publication", "grant"): "a revoked grant has also been revoked since it was sent",
    ("recovery", "cancelled"): "cancelling gives an answer up at once",
    ("recovery", "current"): "a correction gives an answer up at once",
    ("recovery", "expired"): "`recover` first gives up what is overdue",
    ("recovery", "source_open"): "closing a source also lapses its grants",
    ("recovery", "grant"): "a revoke withholds an answer at once",
    ("recovery", "revoked_since"): "a revoke withholds an answer at once",
    ("release", "cancelled"): "cancelling gives an answer up at once",
    ("release", "current"): "a release looks only at the last revision",
}


def _meeting(point, check):
    for steps, call in _APPROACHES[point]:
        if (point, check) == ("revise", "current"):
            call = step("use_old_basis", "a", "revise")
        yield History([*steps, *_OBSTACLES[check], call], Setting(deadlines=check == "expired"))


CHECKPOINTS = {
    (point, check): [] if (point, check) in SECOND_LINES else list(_meeting(point, check))
    for point in _APPROACHES
    for check in _OBSTACLES
    if (point, check) not in _NOT_CHECKED
}

_TWIN = step("set_twin", True)
_OBSERVING, _ONE_AN_HOUR = Setting(observes=True), Setting(turns_per_hour=1)
_SHUT_DOWN = [*RUNNING, step("interrupt", A1, "shutdown")]
_ELSEWHERE, _CLOSE = step("observe", "other"), step("close_source")

# For each guard of each row, a history in which it alone forbids the move.
GUARDED = {
    "grant create: same operator": History([_ELSEWHERE, ALLOW], Setting(names_operator=True)),
    "grant create: source open": History([_CLOSE, _ELSEWHERE, ALLOW]),
    "grant create: can receive": History([step("observe", "group"), ALLOW]),
    "grant allow: can receive": History([REVOKE, _TWIN, ALLOW, step("set_twin", False), ALLOW]),
    "revision create: eligible": History([ASK, _TWIN, step("request", "b")]),
    "revision admit: room to queue": History([ASK, step("request", "b")]),
    "revision dismiss: turn failed": History([ASK, step("dismiss", "a")]),
    "revision dismiss: no answer owed": History([*OWED, step("dismiss", "a")]),
    "revision supersede: revisions left": History(
        [ASK, step("revise", "a", 2)], Setting(revision_limit=1)
    ),
    "revision cancel: current": History([ASK, step("use_old_basis", "a", "cancel")]),
    "revision cancel: route intact": History(
        [ASK, step("set_route", "a", False), step("cancel", "a")]
    ),
    "turn start: next in line": History([ASK, SAY, step("claim", PERSON), CLAIM]),
    "turn start: connected": History([SAY, step("set_connected", False), CLAIM]),
    "turn start: thread free": History([_TWIN, step("run_twin"), SAY, CLAIM]),
    "turn start: not paused": History([*RUNNING, SAY, step("outage", A1), CLAIM]),
    "turn start: human or eligible": History([ASK, _TWIN, CLAIM, SAY, CLAIM]),
    "turn start: within budget": History(
        [*RUNNING, FINISH, step("request", "b"), CLAIM], _ONE_AN_HOUR
    ),
    "turn complete: human": History([*RUNNING, FINISH]),
    "turn save_output: peer": History([SAY, CLAIM, step("save_output", PERSON, "valid")]),
    "turn salvage: interrupted by holder": History([*RUNNING, step("stop", A1, False), FINISH]),
    "turn salvage: answer valid": History([*_SHUT_DOWN, step("finish", A1, "invalid")]),
    "turn publish: eligible": History([*RUNNING, REVOKE, FINISH]),
    "turn publish: answer valid": History([*RUNNING, step("finish", A1, "invalid")]),
    "turn publish: observed": History([*RUNNING, FINISH], _OBSERVING),
    "turn cancel: withdrawn": History([ASK, step("stop", A1, False)]),
    "answer create: answer valid": History([*RUNNING, REVOKE, step("finish", A1, "invalid")]),
    "answer create: still wanted": History([*RUNNING, step("revise", "a", 2), FINISH]),
    "answer doubt: unobserved": History(OWED),
    "answer withhold: revoked since sent": History(OWED),
    "answer release: eligible but for the revoke": History([*WITHHELD[:-1], step("release", "a")]),
    "answer recover: eligible": History([*OWED, _TWIN, step("recover")]),
    # These hold wherever a call tries their row, or have another guard behind them, so only their
    # inversion shows.
    "grant allow: same operator": History([REVOKE, ALLOW]),
    "grant allow: source open": History([REVOKE, ALLOW]),
    "revision admit: eligible": History([ASK]),
    "revision supersede: eligible": History([ASK, step("revise", "a", 2)]),
    "turn supersede: no longer current": History([ASK, step("revise", "a", 2)]),
    "turn fail: has a cause": History(FAILED),
    "answer verify: observed": History([*RUNNING, FINISH, step("observe", "original")], _OBSERVING),
}
