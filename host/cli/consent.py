"""What an owner is asked to agree to, for `allow` and for the panel."""

from attrs import frozen

from peerturn.cli.identities import identified
from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import RecipientUnavailable
from peerturn.machines.lifecycle import grants as rules
from peerturn.machines.lifecycle.sources import Grant, Source
from peerturn.machines.values.parties import Identity
from peerturn.render.grants import consent_panel
from peerturn.render.layout import View


@frozen
class Offer:
    source: Source
    session_id: str
    title: str
    identity: Identity
    turns_per_hour: int | None

    @classmethod
    def of(cls, runtime: Runtime, source_id: str, session_id: str) -> "Offer":
        """It raises what `allow` would, so that nobody is asked in vain."""
        source, conversation = runtime.source(source_id), runtime.conversation(session_id)
        identity = conversation.identity
        rules.allow(None, source, conversation.unavailable_reason, identity.operator)
        standing = (
            grant.turns_per_hour
            for grant in conversation.grants()
            if grant.parent_request_id == source_id and grant.stands
        )
        budget = next(standing, rules.OFFERED_TURNS_PER_HOUR)
        return cls(source, session_id, conversation.title, identity, budget)

    def view(self, lang: str) -> View:
        return consent_panel(
            self.source, self.session_id, self.title, turns_per_hour=self.turns_per_hour, lang=lang
        )

    def accept(self, runtime: Runtime) -> Grant:
        conversation = runtime.conversation(self.session_id)
        with runtime.transaction():
            if conversation.identity != self.identity:
                raise RecipientUnavailable(
                    f"The identity of {self.session_id} changed while you were being asked. "
                    "Nothing was allowed. Look at it, and allow again."
                )
            source_id = self.source.parent_request_id
            return conversation.allow(source_id, turns_per_hour=self.turns_per_hour)


def conversations_for(runtime: Runtime, source_id: str) -> list[str]:
    """The conversations that a source could be allowed to ask. There is at least one."""
    found = runtime.conversations(wanted_by=source_id)
    if not found:  # A model may have guessed the name, so the owner chooses among all.
        source = runtime.source(source_id)
        rules.require_readable(source)
        found = [
            each
            for each, identity in identified(runtime.conversations())
            if rules.may_allow(source, each.unavailable_reason, identity.operator)
            and each.session_id != source.session_id
        ]
    if not found:
        raise RecipientUnavailable(
            f"No conversation can receive from {source_id}. Open one with `peerturn codex`."
        )
    return [conversation.session_id for conversation in found]
