"""The bounds that a runtime keeps."""

from typing import Annotated

from attrs import frozen

from peerturn.machines.values.codec import checked
from peerturn.machines.values.fields import Whole


@frozen(field_transformer=checked, slots=False)
class Limits:
    queued_peer_turns: Annotated[int, Whole(1)] = 100
    """Per conversation. A person's input is never refused."""
    revisions: Annotated[int, Whole(1)] = 100
    """Per request."""
    output_bytes: Annotated[int, Whole(1, 500_000_000)] = 1_000_000
    """Per Turn. Of a longer output only this much is kept."""

    def queue_has_room(self, queued_peer_turns: int) -> bool:
        return queued_peer_turns < self.queued_peer_turns

    def may_follow(self, revision: int) -> bool:
        """Whether a request at this revision may have another."""
        return revision < self.revisions
