"""What peerturn itself puts on the editor's screen."""

import re
import uuid

from acp import CLIENT_METHODS
from acp.schema import AgentMessageChunk, SessionNotification, TextContentBlock, UserMessageChunk

from peerturn.relay.acp.pipe import Message, Pipe

UPDATE = CLIENT_METHODS["session_update"]

_CODE = " " * 4
_MARKDOWN = re.compile(r"[\\`*\[\]<~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")


class Screen:
    """Each text is a message of its own, and never lands inside a reply that is streaming."""

    def __init__(self, editor: Pipe, session_id: str) -> None:
        self._editor = editor
        self._session_id = session_id
        self._deferred: list[str] | None = None

    def label(self, text: str) -> None:
        self.owner(literal(text))

    def owner(self, text: str) -> None:
        self._show(UserMessageChunk, text)

    def prose(self, markdown: str) -> None:
        # Not every client parts messages by their ids. And toad loses the last paragraph of a
        # first chunk that ends in a line break.
        self._show(AgentMessageChunk, f"\n\n{markdown.strip()}", "\n\n")

    def rule(self) -> None:
        self.prose("---")

    def notice(self, text: str) -> None:
        if self._deferred is None:
            sentence, _, command = text.partition(f"\n{_CODE}")
            self.prose(f"{literal(sentence)}\n\n{_CODE}{command}")
        else:
            self._deferred.append(text)

    def begin_reply(self) -> None:
        self._deferred = self._deferred or []

    def end_reply(self) -> None:
        deferred, self._deferred = self._deferred, None
        for text in deferred or ():
            self.notice(text)

    def _show(self, chunk: type[UserMessageChunk | AgentMessageChunk], *texts: str) -> None:
        message_id = str(uuid.uuid4())
        for text in texts:
            update = chunk(content=TextContentBlock(text=text), message_id=message_id)
            told = SessionNotification(session_id=self._session_id, update=update)
            params = told.model_dump(by_alias=True, exclude_none=True)
            self._editor.send(Message.of(method=UPDATE, params=params))


def literal(text: str) -> str:
    """Plain text as Markdown that shows it as it is. An image in it would otherwise be fetched."""
    return _MARKDOWN.sub(r"\\\g<0>", text)
