"""The calls that can come next in a history, sorted by how much they count against its bound."""

from math import inf
from typing import NamedTuple

from support.model import HELD, Setting, step


class Bound(NamedTuple):
    requests: int
    revisions: int
    """Of all the requests together."""
    human_turns: int
    mishaps: float = inf
    among: str | None = None
    """The calls that may be mishaps, with `veto` for a failing hook. By default, all."""
    setting: Setting = Setting()

    def admits(self, call):
        return self.among is None or call in self.among.split()

    def __str__(self):
        usual = Setting()._asdict().items()
        unusual = [f"{k}={v}" for k, v in self.setting._asdict().items() if (k, v) not in usual]
        sizes = [f"{name}={size}" for name, size in zip(self._fields, self[:4], strict=False)]
        return ", ".join([*sizes, *unusual, f"among {self.among or 'all'}"])


def ordinary_steps(model, bound):
    """Work, retries, repairs, and calls that must be refused."""
    yield from map(step, ("claim", "recover", "read"))
    yield step("allow", model.setting.turns_per_hour)
    yield from _repairs(model)
    for number in range(bound.human_turns):
        yield step("submit", f"human{number}")
    # Requests are alike, so they are sent in order.
    for request in "abcd"[: min(len(model.addresses) + 1, bound.requests)]:
        yield step("request", request, "original")
    spare = bound.revisions - bound.requests - sum(number > 1 for _, number in model.slots)
    for request in model.addresses:
        last = model.last(request)
        if spare:
            yield step("revise", request, last[1] + 1)
        if model.stage(last) == "cancelled":
            yield step("cancel", request)
        if model.slots[last].output:
            yield step("release", request)
        yield step("use_old_basis", request, "revise")
        yield step("trespass", request, "read")
    for turn, slot in model.slots.items():
        yield step("reuse_id", turn)
        if turn[1] > 1:
            yield step("revise", *turn)
        if slot.result:
            yield step("consume", turn, model.result_key(turn))
        if slot.left_running:
            yield from (step("read_back", turn, output) for output in ("valid", None))
        if slot.claim_open:
            yield step("save_output", turn, "valid")
            yield step("finish", turn, slot.output or "valid")
            yield step("publish", turn)
        if slot.claim_open and model.setting.observes:
            yield step("publish", turn, True)


def _repairs(model):
    unverified = model.unverified()
    needed = {
        step("observe", "original"): model.identity != "original" or unverified,
        step("check_answers"): unverified,
        step("set_connected", True): not model.connected,
        step("set_twin", False): model.twin,
        step("run_twin"): model.twins_turn == "queued",
        step("finish_twin"): model.twins_turn == "running",
        step("set_occupied", False): model.occupied,
        step("resume"): model.paused,
        step("let_hours_pass"): (model.paused or model.spent) and not model.setting.deadlines,
        step("decline"): model.source == "waiting",
    }
    yield from (repair for repair, is_needed in needed.items() if is_needed)
    yield from (step("set_route", request, True) for request in model.misrouted)
    for turn, slot in model.slots.items():
        if slot.needs_owner and slot.claim_open:
            yield step("wait_for_owner", turn, False)


def mishap_steps(model):
    yield from map(step, ("revoke", "close_source", "ask_for_grant"))
    yield from (step("observe", "other"), step("set_connected", False), step("set_twin", True))
    if model.twin and not model.twins_turn:
        yield step("run_twin")
    if model.served and model.queue:
        yield step("set_occupied", True)
    if model.setting.deadlines:
        yield step("let_hours_pass")
    if model.twins_turn == "running" or any(slot.claim_open for slot in model.slots.values()):
        yield step("lose_holder")
    for request in model.addresses:
        yield from (step("cancel", request), step("dismiss", request))
        yield step("set_route", request, False)
    for turn, slot in model.slots.items():
        if slot.turn:
            yield step("stop", turn, False)
        if slot.turn in HELD:
            yield step("stop", turn, True)
        if slot.claim_open:
            yield from (step("fail", turn), step("outage", turn))
            yield step("save_output", turn, "invalid")
            yield from (step("interrupt", turn, cause) for cause in ("timed_out", "shutdown"))
        if slot.claim_open and slot.turn == "running":
            yield from (step("report", turn), step("wait_for_owner", turn, True))
        if slot.left_running and turn[1]:
            yield step("read_back", turn, "invalid")
