"""A peer's Turn as the person sees it: a label for its input, and prose for its answer."""

import json
from typing import Self

from attrs import evolve, frozen

from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import InvalidInput
from peerturn.machines.records import Revision
from peerturn.machines.values.answer import INSTRUCTIONS, Answer
from peerturn.relay import words
from peerturn.render.text import harmless

_OPENING = INSTRUCTIONS[:40]
"""Titles are cut short, and histories outlive releases, so no more of it is looked for."""
_REQUEST = '{"request_id":'


def is_peers_input(text: str) -> bool:
    """Whether `text` begins as a peer Turn's model input does."""
    return text.lstrip().startswith(_OPENING)


@frozen
class Asked:
    """What a peer's input says of itself and, once it has been looked up, what the store adds."""

    request_id: str
    revision: int
    digest: str
    purpose: str
    who: str | None = None
    stored: Revision | None = None

    @classmethod
    def find(cls, text: str) -> Self | None:
        """The request, if `text` is a peer Turn's model input."""
        if not is_peers_input(text):
            return None
        try:
            sent, _ = json.JSONDecoder().raw_decode(text, text.index(_REQUEST))
            return cls(
                sent["request_id"],
                int(sent["request_revision"]),
                str(sent["request_digest"]),
                str(sent["brief"]["purpose"]),
            )
        except (LookupError, TypeError, ValueError):
            return None

    def looked_up(self, runtime: Runtime) -> Self:
        request = runtime.request(self.request_id)
        stored = next((each for each in request.revisions if each.digest == self.digest), None)
        purpose = stored.brief.purpose if stored else self.purpose
        return evolve(self, purpose=purpose, who=request.requester.agent_id, stored=stored)

    @property
    def label(self) -> str:
        """One line of plain text."""
        notes = [self.who, "corrected" if self.revision > 1 else None]
        about = f" ({', '.join(filter(None, notes))})" if any(notes) else ""
        return harmless(f"Collaborator{about}: {self.purpose}")

    def conclusion(self, output: str) -> str:
        """What the model concluded, and whether the peer has it. It never shows raw output."""
        who = self.who or "the collaborator"
        if self.stored and (result := self.stored.result):
            return words.answer(f"Answered {who}", result)
        why = words.why_not(self.stored.turn) if self.stored and self.stored.turn else None
        try:
            answer = Answer.parse(output, revision=self.revision, digest=self.digest)
        except InvalidInput:
            return f"No answer went to {who}: {why}." if why else f"No answer for {who}."
        if why:
            return words.answer(f"Not delivered to {who}: {why}.\n\nThe answer", answer)
        return words.answer(f"Answer for {who}", answer)
