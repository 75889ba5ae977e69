"""Who may ask: the rules for Goal lifetimes, sources and grants."""

from collections.abc import Iterable, Mapping

from peerturn.machines.errors import Damaged, OperationConflict, SourceUnavailable
from peerturn.machines.lifecycle import eligibility
from peerturn.machines.lifecycle.entry import ORDINARY
from peerturn.machines.lifecycle.guards import Situation
from peerturn.machines.lifecycle.machine import Move
from peerturn.machines.lifecycle.sources import Source
from peerturn.machines.lifecycle.states import GrantState, GrantTrigger, SourceTrigger
from peerturn.machines.lifecycle.tables import GRANT, SOURCE
from peerturn.machines.values.parties import RequesterRef, Unavailable, goes_by

OFFERED_TURNS_PER_HOUR = 30
"""The budget that an owner is offered, unless they name another."""


def join_lifetime(goal_id: str, live: str | None, wanted: str | None, *, known: bool) -> None:
    """A requester that names a lifetime must name the live one, or a new one if none is live."""
    if wanted is not None and wanted != live and (known or live is not None):
        raise SourceUnavailable(
            f"{wanted} is not the live lifetime of Goal {goal_id}. "
            "Register without goal_instance_id to join the live one, or to start another."
        )


def open_source(
    existing: Source | None,
    requester: RequesterRef,
    purpose: str,
    operator: str | None,
    *,
    goal_live: bool,
) -> Move | None:
    if existing:
        require_readable(existing)
    if existing and (existing.requester, existing.purpose, existing.operator) != (
        requester,
        purpose,
        operator,
    ):
        raise OperationConflict(
            f"The source id {existing.parent_request_id} is already used with another requester, "
            "purpose or operator. Use a new id."
        )
    if not goal_live:
        raise SourceUnavailable(
            f"This lifetime of Goal {requester.goal_id} has ended. Register again to start another."
        )
    if existing and not existing.open:
        raise eligibility.SOURCE_CLOSED.exception()
    return None if existing else SOURCE.create(ORDINARY)[1]


def require_readable(source: Source) -> None:
    if source.damaged:
        raise Damaged(
            f"The purpose of source {source.parent_request_id} does not match its checksum, so "
            "nobody can allow it. Ask under another source id or job, or restore the store from a "
            "backup."
        )


def require_own(source: Source, requester: RequesterRef) -> None:
    if source.requester != requester:
        raise eligibility.SOURCE_UNAVAILABLE.exception()


def require_own_open(source: Source | None, requester: RequesterRef) -> None:
    if source is None or source.requester != requester or not source.open:
        raise eligibility.SOURCE_UNAVAILABLE.exception()


def ask(source: Source, given: Iterable[GrantState]) -> Move | None:
    """An owner who has revoked a source is not asked by it again."""
    require_readable(source)
    return None if GrantState.REVOKED in given else _move_source(source, "ask")


def answer(source: Source) -> Move | None:
    return _move_source(source, "answer")


def answer_by_allowing(source: Source, session_id: str, title: str) -> Move | None:
    """It goes on waiting if it has named another conversation."""
    return answer(source) if not source.to or goes_by(source.to, session_id, title) else None


def close(source: Source) -> Move | None:
    return _move_source(source, "close")


def is_visible_to(source: Source, operator: str) -> bool:
    return source.operator in (None, operator) or source.damaged


def is_meant_for(source: Source, session_id: str, title: str) -> bool:
    """Whether a waiting source could mean this conversation."""
    if source.to and not source.damaged:
        return goes_by(source.to, session_id, title)
    return source.session_id != session_id


def allow(
    state: GrantState | None, source: Source, unavailable: Unavailable | None, operator: str
) -> Move | None:
    """The move that leaves a grant allowed. One that already is, or has lapsed, is checked too."""
    require_readable(source)
    situation = _granting(source, unavailable, operator)
    if state is GrantState.REVOKED:
        return GRANT.move(state, "allow", situation)[1]
    creation = GRANT.create(situation)[1]
    return None if state else creation


def may_allow(source: Source, unavailable: Unavailable | None, operator: str) -> bool:
    return not source.damaged and GRANT.permits_creation(_granting(source, unavailable, operator))


def revoke(grants: Mapping[int, GrantState]) -> dict[int, Move]:
    return _move_all(grants, "revoke")


def lapse(grants: Mapping[int, GrantState]) -> dict[int, Move]:
    return _move_all(grants, "lapse")


def _granting(source: Source, unavailable: Unavailable | None, operator: str) -> Situation:
    return Situation(
        source_closed=not source.open,
        other_operator=not is_visible_to(source, operator),
        unavailable=unavailable,
    )


def _move_all(grants: Mapping[int, GrantState], trigger: GrantTrigger) -> dict[int, Move]:
    """Moves the grants that can make the move. For the others its work is already done."""
    return {
        grant: GRANT.move(state, trigger, ORDINARY)[1]
        for grant, state in grants.items()
        if GRANT.permits(state, trigger, ORDINARY)
    }


def _move_source(source: Source, trigger: SourceTrigger) -> Move | None:
    if SOURCE.permits(source.state, trigger, ORDINARY):
        return SOURCE.move(source.state, trigger, ORDINARY)[1]
    return None
