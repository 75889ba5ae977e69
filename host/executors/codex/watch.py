"""One of Codex's turns, followed through its messages, and what came of it. No I/O."""

from itertools import takewhile
from typing import Self

from peerturn.executors.codex import outages
from peerturn.executors.codex.errors import CodexFailed
from peerturn.executors.codex.protocol import Call, Json
from peerturn.worker.executor import Interrupted

_SPEECH = frozenset({"agentMessage", "plan"})
_NOT_WORK = _SPEECH | {"reasoning", "contextCompaction", "userMessage", "functionCallOutput"}
_QUESTION = "item/tool/requestUserInput"


class TurnWatch:
    """Give it each message from before the first opening call, and `begin` it with the last reply.

    `in_parts` says that there were several opening calls. `attended` says that the questions which
    the model asks may reach a person.
    """

    def __init__(self, thread_id: str, *, is_peer: bool, in_parts: bool, attended: bool) -> None:
        self.thread_id = thread_id
        self.turn_id: str | None = None
        self.retrying: str | None = None
        """Why Codex is trying the provider again, until the provider answers."""
        self._is_peer, self._in_parts, self._attended = is_peer, in_parts, attended
        self._early: list[Json] = []
        self._items: dict[str, Json] = {}
        """In the order in which they began, since a command can end after the answer."""
        self._unfinished: set[str] = set()
        self._end: Json | None = None
        self._requests: set[object] = set()
        self._rate_limits: Json = {}
        self._tokens: dict[str, int] = {}

    @classmethod
    def recorded(cls, report: Json, turn: Json, *, is_peer: bool = True) -> Self:
        """From an earlier watch's `report`, and the full turn from `thread/turns/list`."""
        watch = cls(report["thread"], is_peer=is_peer, in_parts=report["in_parts"], attended=False)
        watch.turn_id, watch._end = turn["id"], turn
        watch._items = {item["id"]: item for item in turn["items"]}
        return watch

    def begin(self, started: Json) -> None:
        self.turn_id = started["turn"]["id"]
        for message in self._early:
            self.see(message)
        self._early.clear()

    def see(self, message: Json) -> None:
        method, params = message.get("method"), message.get("params") or {}
        if self.turn_id is None:
            self._early.append(message)
        elif method == "account/rateLimits/updated":
            self._rate_limits = params["rateLimits"]
        elif method == "serverRequest/resolved":
            self._requests.discard(params["requestId"])
        elif method == "turn/completed" and params["turn"]["id"] == self.turn_id:
            self._end = params["turn"]
        elif method and params.get("turnId") == self.turn_id:
            self._see_progress(message, method, params)

    @property
    def has_ended(self) -> bool:
        return self._end is not None

    @property
    def is_taken_over(self) -> bool:
        """Whether the person has typed into a peer's turn, which makes the rest of it theirs."""
        return len(self._own_items()) < len(self._items)

    @property
    def awaits_person(self) -> bool:
        return self._attended and bool(self._requests)

    @property
    def report(self) -> Json:
        """For `claim.report`. It is enough to find the turn again, and to judge it."""
        report = {"thread": self.thread_id, "turn": self.turn_id, "in_parts": self._in_parts}
        return report | ({"tokens": dict(self._tokens)} if self._tokens else {})

    @property
    def repair(self) -> Call | None:
        """Takes back a brief that the provider refused, or it would refuse every later turn too.

        It takes later turns with it, so it is only for the thread's last.
        """
        error = self._end and self._end["status"] == "failed" and self._end["error"]
        is_unanswered = [item["type"] for item in self._items.values()] == ["functionCallOutput"]
        if error and is_unanswered and not outages.is_outage(error):
            return Call("thread/revert", {"threadId": self.thread_id, "beforeTurnId": self.turn_id})
        return None

    def reply(self) -> str:
        """The model's whole reply. Otherwise it raises `Outage`, `Interrupted` or `CodexFailed`."""
        items = self._own_items()
        if not self.is_taken_over:
            if self._end and self._end["status"] == "failed":
                raise outages.failure(self._end["error"], self._rate_limits)
            if not self._end or self._end["status"] != "completed":
                raise Interrupted(_text(items))
        # A person's words can cut a message short.
        said = _final_messages([item for item in items if item["id"] not in self._unfinished])
        if not self._is_peer:
            return _text(said)
        if not said:
            raise CodexFailed(
                "The owner typed into the turn, or was questioned in it, before it had an answer."
                if self.is_taken_over
                else "Codex ended its turn without a final answer."
            )
        if self._lost_the_brief(items[: items.index(said[-1])]):
            raise CodexFailed(
                "Codex compacted the history in mid-turn, so the model answered without the brief."
            )
        return _text(said)

    def _see_progress(self, message: Json, method: str, params: Json) -> None:
        if method == "error":
            self.retrying = outages.words_of(params["error"]) if params["willRetry"] else None
        elif "id" in message:
            self._requests.add(message["id"])
            if method == _QUESTION and self._attended:
                self._items[_QUESTION] = {"id": _QUESTION, "type": _QUESTION}
        elif method in ("item/started", "item/completed"):
            item = self._items[params["item"]["id"]] = dict(params["item"])
            if method == "item/started" and item["type"] in _SPEECH:
                self._unfinished.add(item["id"])
            else:
                self._unfinished.discard(item["id"])
            self.retrying = None
        elif method == "item/agentMessage/delta" and params["itemId"] in self._items:
            self._items[params["itemId"]]["text"] += params["delta"]
        elif method == "thread/tokenUsage/updated":
            for kind, count in params["tokenUsage"]["last"].items():
                self._tokens[kind] = self._tokens.get(kind, 0) + (count or 0)

    def _own_items(self) -> list[Json]:
        """What follows a person's words may repeat them, and is never a peer's to read."""
        items = self._items.values()
        return list(takewhile(lambda item: not (self._is_peer and _is_persons(item)), items))

    def _lost_the_brief(self, items: list[Json]) -> bool:
        kinds = [item["type"] for item in items]
        if "functionCallOutput" not in kinds:
            return True
        # Earlier parts were in the history before the turn began.
        since = 0 if self._in_parts else kinds.index("functionCallOutput")
        return "contextCompaction" in kinds[since:]


def _is_persons(item: Json) -> bool:
    return item["type"] in ("userMessage", _QUESTION) or item.get("source") == "userShell"


def _final_messages(items: list[Json]) -> list[Json]:
    """All that is not progress, or nothing if the model's last word was progress.

    Some providers do not mark progress. Then it is a message after which the model went on working.
    """
    said: list[Json] = []
    has_worked_since = False
    for item in reversed(items):
        if item["type"] not in _SPEECH:
            has_worked_since |= item["type"] not in _NOT_WORK
        elif (phase := item.get("phase")) != "commentary" and (phase or not has_worked_since):
            said.append(item)
        elif not said:
            break
    return said[::-1]


def _text(items: list[Json]) -> str:
    return "\n\n".join(item["text"] for item in items if item["type"] in _SPEECH and item["text"])
