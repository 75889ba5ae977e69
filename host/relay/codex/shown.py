"""What the UI is shown that the server never said: labels, conclusions and notices."""

import time
import uuid
from collections.abc import Iterator

from peerturn.executors.codex.opening import TOOL
from peerturn.executors.codex.protocol import Json

_ITEM_EVENTS = ("item/started", "item/completed")
_DELTAS = ("item/agentMessage/delta", "item/plan/delta")


def is_brief(item: Json) -> bool:
    return item["type"] == "functionCallOutput" and item["name"] == TOOL and not item["namespace"]


def is_speech(item: Json) -> bool:
    return item["type"] in ("agentMessage", "plan")


def is_progress(item: Json) -> bool:
    """Under a schema, some models put even their remarks into the answer's JSON."""
    return item.get("phase") == "commentary" and not is_answer(item)


def is_answer(item: Json) -> bool:
    return "request_digest" in item["text"]


def label(brief: Json, words: str) -> Json:
    content = [{"type": "text", "text": words, "text_elements": []}]
    return {"type": "userMessage", "id": brief["id"], "content": content}


def prose(words: str, item_id: str | None = None) -> Json:
    item = {"type": "agentMessage", "id": item_id or new_id(), "phase": "final_answer"}
    return item | {"text": words}


def of_a_peers_turn(message: Json, words: str) -> Iterator[Json]:
    """What is shown for one of its messages. `words` stand for the brief."""
    method, params = message["method"], message["params"]
    if method not in _ITEM_EVENTS:
        if method not in _DELTAS:
            yield message
    elif is_brief(item := params["item"]):
        yield message | {"params": params | {"item": label(item, words)}}
    elif not is_speech(item):
        yield message
    elif method == "item/completed" and is_progress(item):
        yield from whole(item, params["threadId"], params["turnId"])


def whole(item: Json, thread_id: str, turn_id: str) -> Iterator[Json]:
    now = int(time.time() * 1000)
    params = {"threadId": thread_id, "turnId": turn_id, "startedAtMs": now, "completedAtMs": now}
    for method in _ITEM_EVENTS:
        yield {"method": method, "params": params | {"item": item}}


def notice(thread_id: str, words: str) -> Json:
    """As a hook's message, which is plain text and can come at any time.

    A warning would stay behind a key, and a message would pass for the model's.
    """
    run = {
        "id": new_id(),
        "eventName": "sessionStart",
        "handlerType": "command",
        "executionMode": "sync",
        "scope": "thread",
        "sourcePath": "/peerturn",
        "displayOrder": 0,
        "status": "completed",
        "startedAt": int(time.time()),
        "entries": [{"kind": "warning", "text": words}],
    }
    return {"method": "hook/completed", "params": {"threadId": thread_id, "run": run}}


def promised_turn() -> Json:
    return {"id": new_id(), "items": [], "status": "inProgress"}


def unsent(start: Json, reason: str, *, as_a_turn: bool) -> Iterator[Json]:
    """Ends the UI's wait for a message that it believes it has sent."""
    thread_id, turn = start["threadId"], promised_turn()
    said = {"type": "userMessage", "id": new_id(), "content": start["input"]}
    if as_a_turn:
        yield {"method": "turn/started", "params": {"threadId": thread_id, "turn": turn}}
    yield from whole(said | {"clientId": start.get("clientUserMessageId")}, thread_id, turn["id"])
    yield notice(thread_id, reason)
    if as_a_turn:
        ended = turn | {"status": "completed"}
        yield {"method": "turn/completed", "params": {"threadId": thread_id, "turn": ended}}


def new_id() -> str:
    return str(uuid.uuid4())
