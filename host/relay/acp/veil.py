"""Keeping a peer Turn's instructions and JSON off the screen, live and when a session is loaded."""

from peerturn.relay.acp.pipe import Json, dig
from peerturn.relay.acp.screen import Screen
from peerturn.relay.asked import Asked, is_peers_input
from peerturn.relay.store import LazyStore
from peerturn.render.text import harmless

REMINDER = (
    "That permission was declined, because a collaborator asked and not the owner. Answer the "
    "collaborator's request now without it, in the JSON object that was described."
)
"""For an agent that ends its turn as soon as a permission is declined."""

_TOOL_RESULT = "[Function Response: "
"""Gemini CLI replays a tool's result as if the person had said it."""


class Veil:
    """Takes in the text of one peer Turn. Remarks before a tool call are shown, and no more."""

    def __init__(self, screen: Screen, asked: Asked) -> None:
        self._screen = screen
        self.asked = asked
        self._chunks: list[str] = []
        self._message_id: object = None

    @property
    def text(self) -> str:
        """What the agent has said since its last tool call."""
        return "".join(self._chunks)

    @property
    def has_answer(self) -> bool:
        return self.asked.digest in self.text

    def hides(self, update: Json) -> bool:
        kind = update.get("sessionUpdate")
        if kind == "agent_message_chunk":
            if self._chunks and update.get("messageId") != self._message_id:
                self._chunks.append("\n\n")
            self._message_id = update.get("messageId")
            self._chunks.append(dig(update, str, "content", "text"))
        elif kind == "tool_call":
            if (remark := self.text.strip()) and "{" not in remark:
                self._screen.prose(harmless(remark, multiline=True))
            self._chunks.clear()
        # A thought often holds a draft of the answer.
        return kind in ("agent_message_chunk", "agent_thought_chunk", "user_message_chunk")


class Replay:
    """Finds the peer Turns in a history as the agent plays it back."""

    def __init__(self, screen: Screen, store: LazyStore) -> None:
        self._screen = screen
        self._store = store
        self._input = ""
        """A peer's input, while only some of its chunks have come."""
        self._veil: Veil | None = None

    async def hides(self, update: Json) -> bool:
        if update.get("sessionUpdate") != "user_message_chunk":
            self._input = ""
            return bool(self._veil and self._veil.hides(update))
        text = dig(update, str, "content", "text")
        if self._veil and (text.strip() == REMINDER or text.startswith(_TOOL_RESULT)):
            return True
        self.end()
        if not is_peers_input(text := self._input + text):
            return False
        self._input = text
        if found := Asked.find(text):
            self._input, self._veil = "", Veil(self._screen, await self._store.look_up(found))
            self._screen.label(self._veil.asked.label)
        return True

    def end(self) -> None:
        veil, self._veil = self._veil, None
        if veil:
            self._screen.prose(veil.asked.conclusion(veil.text))


def retitled(holder: object) -> bool:
    """Mends a title that an agent took from a session's first prompt, where that was a peer's."""
    if is_peers := is_peers_input(dig(holder, str, "title")):
        dig(holder, dict)["title"] = "Collaborator"
    return is_peers
