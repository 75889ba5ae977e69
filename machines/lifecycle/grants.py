"""Who may ask: the rules for Goal lifetimes, sources and grants."""

from collections.abc import Iterable, Mapping

from peerturn.machines.errors import OperationConflict, SourceUnavailable
from peerturn.machines.lifecycle import eligibility
from peerturn.machines.lifecycle.machine import Move
from peerturn.machines.lifecycle.tables import GRANT, GrantState
from peerturn.machines.records import Candidate, Discovery, Grant, Source
from peerturn.machines.values.parties import RequesterRef, Unavailable


def join_lifetime(goal_id: str, live: str | None, wanted: str | None, *, known: bool) -> None:
    """A requester that names a lifetime must name the live one, or a new one if none is live."""
    if wanted is not None and wanted != live and (known or live is not None):
        raise SourceUnavailable(
            f"{wanted} is not the live lifetime of Goal {goal_id}. "
            "Register without goal_instance_id to join the live one, or to start another."
        )


def open_source(
    existing: Source | None, requester: RequesterRef, purpose: str, *, goal_live: bool
) -> None:
    if existing and (existing.requester, existing.purpose) != (requester, purpose):
        raise OperationConflict(
            f"The source id {existing.parent_request_id} is already used with another requester "
            "or purpose. Use a new id."
        )
    if not goal_live:
        raise SourceUnavailable(
            f"This lifetime of Goal {requester.goal_id} has ended. Register again to start another."
        )
    if existing:
        _require_open(existing)


def require_own(source: Source, requester: RequesterRef) -> None:
    if source.requester != requester:
        raise eligibility.SOURCE_UNAVAILABLE.exception()


def require_own_open(source: Source | None, requester: RequesterRef) -> None:
    if source is None or source.requester != requester or not source.open:
        raise eligibility.SOURCE_UNAVAILABLE.exception()


def allow(state: GrantState | None, source: Source, unavailable: Unavailable | None) -> Move | None:
    _require_open(source)
    if unavailable:
        raise eligibility.CANNOT_RECEIVE[unavailable].exception()
    if state is None:
        return GRANT.creation
    return None if state is GrantState.ALLOWED else _move(state, "allow")


def revoke(grants: Mapping[int, Grant]) -> dict[int, Move]:
    return _move_all(grants, "revoke")


def lapse(grants: Mapping[int, Grant]) -> dict[int, Move]:
    return _move_all(grants, "lapse")


def discover(grants: Iterable[tuple[Grant, str, Unavailable | None]]) -> Discovery:
    """Sorts a source's grants, each given with its conversation's title and availability."""
    recipients, reasons = [], []
    for grant, title, unavailable in grants:
        if grant.state is not GrantState.ALLOWED:
            continue
        if unavailable:
            reasons.append(eligibility.CANNOT_RECEIVE[unavailable].message)
        elif not grant.current:
            reasons.append("The conversation's identity has changed. Its owner must allow it anew.")
        else:
            recipients.append(Candidate(grant.recipient, title))
    return Discovery(tuple(recipients), len(reasons), tuple(dict.fromkeys(reasons)))


def _move_all(grants: Mapping[int, Grant], trigger: str) -> dict[int, Move]:
    """Moves the grants that can make the move. For the others its work is already done."""
    return {
        row_id: _move(grant.state, trigger)
        for row_id, grant in grants.items()
        if trigger in GRANT.legal(grant.state)
    }


def _move(state: GrantState, trigger: str) -> Move:
    return GRANT.move(state, trigger)[1]


def _require_open(source: Source) -> None:
    if not source.open:
        raise SourceUnavailable(
            f"The source {source.parent_request_id} is closed, which is final. Open a new one."
        )
