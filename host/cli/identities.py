"""Going through conversations by identity, where a damaged one must not stop the command."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from peerturn.handles.conversation import Conversation
from peerturn.machines.errors import Damaged
from peerturn.machines.values.parties import Identity


def identified(conversations: Iterable[Conversation]) -> Iterator[tuple[Conversation, Identity]]:
    for each in conversations:
        with suppress(Damaged):
            yield each, each.identity
