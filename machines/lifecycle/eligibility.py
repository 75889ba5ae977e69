"""The one check that a revision must pass to be stored, started and published."""

from attrs import evolve, frozen

from peerturn.machines import errors
from peerturn.machines.lifecycle.states import Cause, GrantState, TurnTrigger
from peerturn.machines.values.parties import Unavailable


@frozen(kw_only=True, slots=False, cache_hash=True)
class Facts:
    """What is true of one revision now. Only what a host may do without has a default."""

    cancelled: bool
    current: bool
    source_open: bool
    """The source is open, is this requester's, and its Goal lifetime has not ended."""
    route_intact: bool
    identity_matches: bool
    """The conversation's identity still has the digest that the address names."""
    unavailable: Unavailable | None
    grant: GrantState | None
    """The grant for this source and this exact address."""
    revoked_since: bool = False
    """That grant has been revoked since the revision was stored, whatever it is now."""
    expired: bool = False


@frozen(slots=False)
class Refusal:
    """A failed check: what a caller is told, and what becomes of the Turn."""

    error: type[errors.PeerturnError]
    message: str
    trigger: TurnTrigger = "fail"
    cause: Cause | None = None
    passes: bool = False
    """The obstacle is of a kind that goes away, so a queued Turn waits instead of failing."""

    def exception(self) -> errors.PeerturnError:
        return self.error(self.message)


CANCELLED = Refusal(
    errors.RequestCancelled,
    "The request is cancelled, which is final. Send a new one with a new operation id.",
    "cancel",
)
STALE = Refusal(
    errors.StaleRevision,
    "That is not the request's current revision and digest. Inspect it, and use those.",
    "supersede",
)
EXPIRED = Refusal(
    errors.Expired,
    "The revision's deadline has passed. Revise the request to ask again.",
    cause=Cause.EXPIRED,
)
SOURCE_CLOSED = Refusal(
    errors.SourceUnavailable, "The source is closed, which is final. Open a new one."
)
SOURCE_UNAVAILABLE = Refusal(
    errors.SourceUnavailable,
    "The source is not an open source of this requester, or its Goal lifetime has ended. "
    "Check parent_request_id, or open a new source.",
    cause=Cause.SOURCE_UNAVAILABLE,
)
ROUTE_MISMATCH = Refusal(
    errors.RouteMismatch,
    "The request's saved return route is missing or disagrees with it. "
    "Run `peerturn verify`, and restore the route or send a new request.",
    cause=Cause.ROUTE_MISMATCH,
)
IDENTITY_CHANGED = Refusal(
    errors.RecipientUnavailable,
    "No conversation has the identity that this recipient names. "
    "Restore its original connection, or discover recipients again.",
    cause=Cause.RECIPIENT_UNAVAILABLE,
)
CANNOT_RECEIVE = {
    reason: Refusal(
        errors.RecipientUnavailable,
        f"The conversation cannot receive. {reason.explanation}",
        cause=Cause.RECIPIENT_UNAVAILABLE,
        passes=reason in (Unavailable.DISCONNECTED, Unavailable.TWIN),
    )
    for reason in Unavailable
}
NOT_GRANTED = Refusal(
    errors.GrantRequired,
    "This source has no grant for this recipient. Ask the conversation's owner to allow it.",
    cause=Cause.GRANT_REVOKED,
)
REVOKED_SINCE = Refusal(
    errors.GrantRequired,
    "The owner revoked the grant that this revision was sent under. "
    "Revise the request to ask again.",
    cause=Cause.GRANT_REVOKED,
)


def check(facts: Facts) -> Refusal | None:
    """The first check that fails, or `None` when the revision is eligible."""
    if facts.cancelled:
        return CANCELLED
    if not facts.current:
        return STALE
    if facts.expired:
        return EXPIRED
    if not facts.source_open:
        return SOURCE_UNAVAILABLE
    if not facts.route_intact:
        return ROUTE_MISMATCH
    if not facts.identity_matches:
        return IDENTITY_CHANGED
    if facts.unavailable:
        return CANNOT_RECEIVE[facts.unavailable]
    if facts.grant != GrantState.ALLOWED:
        return NOT_GRANTED
    return REVOKED_SINCE if facts.revoked_since else None


def of_successor(facts: Facts) -> Facts:
    """The facts that a correction would have: it has its own deadline, and the grant as it is."""
    return evolve(facts, revoked_since=False, expired=False)


def require(facts: Facts) -> None:
    if refusal := check(facts):
        raise refusal.exception()
