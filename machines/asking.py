"""The rules of `ask`, which keeps no state: what a question is called, and when it is over."""

from collections.abc import Iterable

from peerturn.machines.lifecycle.entry import OWED
from peerturn.machines.lifecycle.sources import Source
from peerturn.machines.lifecycle.states import AnswerState
from peerturn.machines.lifecycle.tables import ANSWER
from peerturn.machines.progress import Action, Stage
from peerturn.machines.records import RequestView
from peerturn.machines.values import codec
from peerturn.machines.values.brief import Brief
from peerturn.machines.values.parties import RequesterRef


def source_id(requester: RequesterRef, job: str) -> str:
    return f"job-{codec.digest([requester, job])[:16]}"


def may_be_a_question(source: Source, *, quotes_a_brief: bool) -> bool:
    """Whether a source's purpose may be a copy of a brief's, as it is when no job is named.

    Once its briefs are gone nothing shows that one was named, so any source of `ask`'s may be.
    """
    return quotes_a_brief or source.parent_request_id == source_id(source.requester, source.purpose)


def operation_id(parent_request_id: str, session_id: str, brief: Brief, time: int) -> str:
    """The same question, put to one conversation for the `time`-th time, counting from 0."""
    return f"ask-{codec.digest([parent_request_id, session_id, brief.canonical])[:32]}-{time}"


def is_over(stage: Stage) -> bool:
    """Only the asker's own act ends a question. Until then, asking again goes on with it."""
    return stage in (Stage.CONSUMED, Stage.CANCELLED)


def is_under_way(view: RequestView) -> bool:
    """Whether a result may come of waiting, and of retrying once its queue has room.

    A Turn may have failed after giving a valid answer, which a worker will publish.
    """
    return Action.ASK_AGAIN not in view.actions and (
        view.stage.in_flight or Action.RETRY in view.actions or view.answer_state in OWED
    )


def may_yet_be_published(answer: AnswerState | None) -> bool:
    return answer is not None and answer not in ANSWER.final


def is_fruitless(stage: str) -> bool:
    return stage in (Stage.FAILED, Stage.CANCELLED)


def has_news(stages: Iterable[Stage]) -> bool:
    """Whether a result is there that has not been read, so that waiting would only delay it."""
    return Stage.PUBLISHED in stages
