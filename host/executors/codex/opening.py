"""The calls that begin a Turn on a loaded thread. Nothing here does I/O."""

import re
import secrets
from collections.abc import Iterator

from peerturn.executors.codex.errors import CodexFailed
from peerturn.executors.codex.protocol import Call, Json
from peerturn.handles.claim import Claim

TOOL = "peerturn"
"""A brief is this tool's output, so it has a tool's authority, which is below the person's."""

# Codex cuts the middle out of a longer output, unless it knows that the model takes more.
_OUTPUT_BYTES = 10_000
_BYTES_PER_TOKEN = 4
_LEAST_BYTES = 200
_CONTINUES = f"\n[The next output of {TOOL} continues this text, with nothing between.]"
_ENDS = "\n[That ends the request {}, revision {}, whose request_digest is {}.]"
_ENDING = re.compile(re.escape(_ENDS).replace(r"\{\}", r"(\S+)") + r"\Z")


def opening_calls(claim: Claim, config: Json) -> list[Call]:
    """To be made in order. The last is `turn/start`. `config` is from `config/read`.

    They override no setting, since an override would stay for the person's later turns. So a long
    brief comes as several outputs, each short enough to be left whole.
    """
    thread = {"threadId": claim.identity.native_thread}
    if claim.response_schema is None:
        words = {"type": "text", "text": claim.model_input}
        return [Call("turn/start", {**thread, "input": [words]})]
    ending = _ENDS.format(claim.request_id, claim.revision, claim.digest)
    *earlier, last = _parts(claim.model_input, ending, config)
    brief = {"input": [], "toolOutput": {"name": TOOL, "output": last}}
    # Codex adds input to an active turn only if the schemas agree, and a peer's is unique.
    start = Call("turn/start", {**thread, **brief, "outputSchema": claim.response_schema})
    items = [item for part in earlier for item in _call_and_output(part)]
    return [Call("thread/inject_items", {**thread, "items": items}), start] if items else [start]


def request_in(output: str) -> tuple[str, int, str] | None:
    """The request's id, revision and digest, if this is the last of a brief's several parts."""
    found = _ENDING.search(output)
    return (found[1], int(found[2]), found[3]) if found else None


def is_busy_refusal(message: str) -> bool:
    """Whether `turn/start` was refused because the thread is in another turn."""
    return "ActiveTurn" in message


def _parts(text: str, ending: str, config: Json) -> Iterator[str]:
    limit = _OUTPUT_BYTES
    if tokens := config.get("tool_output_token_limit"):
        limit = min(limit, tokens * _BYTES_PER_TOKEN)
    if len(text.encode()) <= limit:
        yield text
        return
    if (room := limit - len(ending)) < _LEAST_BYTES:
        raise CodexFailed("Codex would cut the brief. Raise its tool_output_token_limit.")
    while text:
        part = text.encode()[:room].decode(errors="ignore")
        text = text[len(part) :]
        yield part + (_CONTINUES if text else ending)


def _call_and_output(text: str) -> list[Json]:
    call = {"call_id": f"call_{secrets.token_hex(12)}"}
    return [
        {"type": "function_call", "name": TOOL, "arguments": "{}", **call},
        {"type": "function_call_output", "output": text, **call},
    ]
