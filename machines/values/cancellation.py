"""A requester's word that a request is no longer wanted."""

from attrs import frozen


@frozen(slots=False)
class Cancellation:
    operation_id: str
    reason: str
    requested_at: float
