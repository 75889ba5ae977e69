"""Takes a question as far as it can go without waiting: to its request, or to wanting a grant.

Every id follows from the question, so a repeat finds what an earlier call left, in any process.
"""

from bisect import bisect_left
from collections.abc import Collection
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from attrs import frozen

from peerturn.handles.asynchronous import asynchronous
from peerturn.handles.requester import Requester
from peerturn.handles.runtime import Runtime
from peerturn.machines import asking
from peerturn.machines.errors import (
    GrantRequired,
    InvalidInput,
    NotFound,
    Pruned,
    QueueFull,
    RecipientUnavailable,
    SourceUnavailable,
)
from peerturn.machines.lifecycle import grants
from peerturn.machines.lifecycle.discovery import Candidate
from peerturn.machines.lifecycle.sources import Source
from peerturn.machines.records import RequestView
from peerturn.machines.values import keys
from peerturn.machines.values.brief import Brief
from peerturn.machines.values.parties import Recipient, goes_by
from peerturn.transports import replies
from peerturn.transports.question import Question

OTHER_JOB = "Give `job` in other words."


class Ungranted(NamedTuple):
    source: Source
    others: tuple[Candidate, ...]
    """The conversations that have allowed it, none of which goes by the name asked for."""
    is_repeat: bool


@asynchronous
def send(requester: Requester, runtime: Runtime, question: Question) -> RequestView | Ungranted:
    """The question's request, or what it lacks if none may be sent yet. It is one transaction."""
    brief = question.brief()
    source = _source(requester, runtime, question.job or question.question)
    source_id = source.parent_request_id
    sessions = {grant.recipient.session_id for grant in requester.grants(source_id)}
    titles = {session: runtime.conversation(session).title for session in sorted(sessions)}
    series = {
        session: _Series(requester, source_id, session, brief)
        for session, title in titles.items()
        if question.to is None or goes_by(question.to, session, title)
    }

    unfinished = {session: view for session, each in series.items() if (view := each.unfinished())}
    if session := _only(unfinished, titles):
        return retry(requester, unfinished[session])
    if not source.open:
        raise SourceUnavailable(f"This job has been closed for good. {OTHER_JOB}")
    candidates = requester.discover(source_id).recipients
    allowed = {
        each.recipient.session_id: each.recipient
        for each in candidates
        if each.recipient.session_id in series
    }
    if session := _only(allowed, titles):
        if source.waiting and not _waits_for_another(runtime, source, session, titles[session]):
            runtime.decline(source_id)
        return series[session].begin(allowed[session])
    wanting = requester.ask_for_grant(source_id, to=question.to)
    return Ungranted(wanting, candidates, is_repeat=wanting == source)


def retry(requester: Requester, view: RequestView) -> RequestView:
    """Finishes what was left undone. If it may not, the view says what blocks it."""
    first = view.revisions[0]
    with suppress(QueueFull, GrantRequired, RecipientUnavailable, SourceUnavailable):
        requester.request(view.parent_request_id, view.recipient, first.operation_id, first.brief)
    return requester.inspect(view.request_id)


def _source(requester: Requester, runtime: Runtime, job: str) -> Source:
    """The job's source. One that was opened by hand serves too, by its purpose or its id."""
    own_id = asking.source_id(requester.ref, job)
    for source_id in own_id, job:
        with suppress(NotFound, InvalidInput):  # Most jobs are not in the form of an id.
            if (source := runtime.source(source_id)).requester == requester.ref:
                return source
    for source in requester.sources():
        if source.purpose == job:
            return source
    return requester.open_source(own_id, job)


def _waits_for_another(runtime: Runtime, source: Source, session: str, title: str) -> bool:
    """It may have waited only for this one to be opened again, or under a mistaken name."""
    if grants.is_meant_for(source, session, title):
        return False
    return bool(runtime.conversations(wanted_by=source.parent_request_id))


def _only(sessions: Collection[str], titles: dict[str, str]) -> str | None:
    if len(sessions) > 1:
        raise InvalidInput(
            f"{len(sessions):,} conversations have allowed this job. Give `to` as one of these "
            f"names: {replies.names((session, titles[session]) for session in sessions)}."
        )
    return next(iter(sessions), None)


@frozen(eq=False, repr=False)
class _Series:
    """The requests that one question has made of one conversation. All but the last are over."""

    requester: Requester
    source_id: str
    session_id: str
    brief: Brief

    def unfinished(self) -> RequestView | None:
        with suppress(NotFound, Pruned):
            view = self._inspect(self._length() - 1)
            return None if asking.is_over(view.stage) else view
        return None

    def begin(self, to: Recipient) -> RequestView:
        time = self._length()
        with suppress(QueueFull):  # It is kept as pending, and its view says so.
            self.requester.request(self.source_id, to, self._operation_id(time), self.brief)
        return self._inspect(time)

    def _length(self) -> int:
        """Found by doubling, since an agent may put one question thousands of times."""
        beyond = next(2**power - 1 for power in count() if self._is_unused(2**power - 1))
        return bisect_left(range(beyond), True, lo=(beyond + 1) // 2, key=self._is_unused)

    def _is_unused(self, time: int) -> bool:
        try:
            self._inspect(time)
        except Pruned:
            return False
        except NotFound:
            return True
        return False

    def _inspect(self, time: int) -> RequestView:
        return self.requester.inspect(keys.request_id(self.requester.ref, self._operation_id(time)))

    def _operation_id(self, time: int) -> str:
        return asking.operation_id(self.source_id, self.session_id, self.brief, time)
