"""A peer's Turn gains nothing: what the agent may not ask of the editor on a peer's behalf.

An editor may answer under an "approve all" that the person meant for a prompt of their own, so
such a request never reaches it.
"""

from acp import CLIENT_METHODS, RequestError
from acp.schema import AllowedOutcome, DeniedOutcome, RequestPermissionResponse

from peerturn.relay.acp.pipe import Json, Message, dig

PERMISSION = CLIENT_METHODS["session_request_permission"]

_ONLY_LOOKS = [
    CLIENT_METHODS[name]
    for name in ("fs_read_text_file", "terminal_output", "terminal_wait_for_exit")
]
_REFUSAL = "A collaborator's request gives no right to this. Answer without it."


class Guard:
    """Work can outlast its turn, so the guard stays up until the person's next prompt begins.

    After that it still knows the tool calls and the subagents that a peer's Turn began.
    """

    def __init__(self) -> None:
        self.is_up = False
        self._peers_work: set[str] = set()
        self.subagents: set[str] = set()

    def take(self, update: Json) -> None:
        """Notes whose work an update announces."""
        if update.get("sessionUpdate") == "tool_call":
            # Some models number their calls afresh in each turn.
            note = self._peers_work.add if self.is_up else self._peers_work.discard
            note(dig(update, str, "toolCallId"))
        elif (child := dig(update, str, "sessionId")) and child not in self.subagents:
            self.subagents.add(child)
            if self.is_up:
                self._peers_work.add(child)

    def forbids(self, request: Message) -> bool:
        names = {request.session_id, dig(request.params, str, "toolCall", "toolCallId")} - {""}
        is_peers = self.is_up or bool(names & self._peers_work)
        return is_peers and request.method not in _ONLY_LOOKS


def refusal(request: Message) -> Message:
    if request.method != PERMISSION:
        error = RequestError(RequestError.invalid_request().code, _REFUSAL)
        return request.reply(error=error.to_error_obj())
    # Never `reject_always`, which would bind the person's own prompts too.
    options = dig(request.params, list, "options")
    once = [each for each in options if dig(each, str, "kind") == "reject_once"]
    response = RequestPermissionResponse(
        outcome=AllowedOutcome(outcome="selected", option_id=dig(once[0], str, "optionId"))
        if once
        else DeniedOutcome(outcome="cancelled")
    )
    return request.reply(result=response.model_dump(by_alias=True, exclude_none=True))


def described(request: Message) -> str:
    """What it asks for, in a line."""
    params = request.params
    named = " ".join([dig(params, str, "command"), *map(str, dig(params, list, "args"))]).strip()
    subject = named or dig(params, str, "path")
    return dig(params, str, "toolCall", "title") or f"{request.method} {subject}".strip()
