"""Whom a source can ask."""

from collections.abc import Iterable

from attrs import frozen

from peerturn.machines.lifecycle import eligibility
from peerturn.machines.lifecycle.sources import Grant, Source
from peerturn.machines.lifecycle.states import GrantState
from peerturn.machines.values.parties import Recipient, Unavailable, goes_by


@frozen(slots=False)
class Candidate:
    recipient: Recipient
    title: str


@frozen(slots=False)
class Discovery:
    recipients: tuple[Candidate, ...]
    unavailable: int
    """How many other allowed grants lead to a conversation that cannot receive."""
    unavailable_reasons: tuple[str, ...]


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


def is_answered(source: Source, found: Discovery) -> bool:
    """Whether a source has what it was waiting for, or has been told no."""
    names = ((each.recipient.session_id, each.title) for each in found.recipients)
    return not source.waiting or any(not source.to or goes_by(source.to, *each) for each in names)
