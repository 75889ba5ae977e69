"""The threads that a person could connect."""

import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice

from attrs import frozen

from peerturn.executors.codex.errors import UnknownThread
from peerturn.executors.codex.identity import report_of
from peerturn.executors.codex.link import Link
from peerturn.executors.codex.own_server import Launch, OwnServer
from peerturn.executors.codex.program import codex_home
from peerturn.executors.codex.protocol import Json
from peerturn.executors.codex.shared_server import SharedServer
from peerturn.executors.codex.thread import ACCOUNT, is_locked, pages, read_thread
from peerturn.machines.errors import InvalidInput

_TIMEOUT_SECONDS = 30.0
_PER_PAGE = 100
_SHOWN_MATCHES = 5
_BEGUN_BY_PEOPLE = ["cli", "vscode", "exec", "appServer"]


@frozen
class Listed:
    facts: Json

    @property
    def id(self) -> str:
        return str(self.facts["id"])

    @property
    def name(self) -> str:
        """What Codex calls it, or else the start of its first message."""
        return " ".join((self.facts["name"] or self.facts["preview"]).split())

    @property
    def is_loaded(self) -> bool:
        return bool(self.facts["status"]["type"] != "notLoaded")

    @property
    def state(self) -> str:
        if self.is_loaded:
            return "open"
        return "open elsewhere" if is_locked(self.facts) else "closed"


class Threads:
    def __init__(self, link: Link) -> None:
        self._link = link

    def newest(self, limit: int) -> list[Listed]:
        """The open ones, and then those that were last used."""
        found = islice(self._all(), max(limit, _PER_PAGE))
        return sorted(found, key=lambda each: each.state == "closed")[:limit]

    def last(self) -> Listed:
        if not (found := self.newest(1)):
            raise UnknownThread("Codex has no thread yet. Begin one with `codex`.")
        return found[0]

    def find(self, words: str) -> Listed:
        """By its id or its name, or by the start of either."""
        if _is_whole_id(words):
            return Listed(read_thread(self._link, words))
        wanted = " ".join(words.split()).casefold()
        close = [
            each
            for each in self._all()
            if wanted and (each.id.startswith(wanted) or each.name.casefold().startswith(wanted))
        ]
        matches = [each for each in close if each.name.casefold() == wanted] or close
        if not matches:
            raise UnknownThread(f"Codex has no thread {words!r}. `peerturn threads` lists them.")
        if len(matches) > 1:
            some = ", ".join(f"{each.id} ({each.name:.40})" for each in matches[:_SHOWN_MATCHES])
            raise InvalidInput(f"{words!r} fits {len(matches)} threads. Give one's id: {some}.")
        return matches[0]

    def report(self, thread: Listed) -> dict[str, str]:
        return report_of(thread.facts, self._link.call(*ACCOUNT))

    def _all(self) -> Iterator[Listed]:
        ids = set(pages(self._link, "thread/loaded/list"))
        loaded = sorted(
            (read_thread(self._link, str(each)) for each in ids),
            key=lambda facts: (facts["updatedAt"], facts["id"]),
            reverse=True,
        )
        yield from (
            Listed(facts)
            for facts in loaded
            if not facts["ephemeral"] and facts["source"] in _BEGUN_BY_PEOPLE
        )
        stored = pages(
            self._link,
            "thread/list",
            sortKey="updated_at",
            sourceKinds=_BEGUN_BY_PEOPLE,
            modelProviders=[],
            limit=_PER_PAGE,
        )
        yield from (Listed(facts) for facts in stored if facts["id"] not in ids)


@contextmanager
def codex_threads() -> Iterator[Threads]:
    shared = SharedServer.if_running(codex_home(), _TIMEOUT_SECONDS)
    with closing(shared or OwnServer(Launch(), _TIMEOUT_SECONDS)) as link:
        yield Threads(link)


def _is_whole_id(words: str) -> bool:
    try:
        uuid.UUID(words)
    except ValueError:
        return False
    return True
