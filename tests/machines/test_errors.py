import pickle

import pytest

import peerturn
from peerturn import IllegalTransition, PeerturnError, QueueFull

CODES = {
    "Busy": "busy",
    "GrantRequired": "grant_required",
    "IllegalTransition": "illegal_transition",
    "InvalidInput": "invalid_request",
    "NotFound": "not_found",
    "OperationConflict": "request_operation_conflict",
    "Pruned": "pruned",
    "QueueFull": "session_queue_full",
    "RecipientUnavailable": "recipient_unavailable",
    "RequestCancelled": "request_cancelled",
    "RouteMismatch": "route_mismatch",
    "SourceUnavailable": "source_unavailable",
    "StaleRevision": "request_basis_changed",
    "StoreError": "store_error",
    "UnsupportedProfile": "unsupported_profile",
    "UsageError": "usage_error",
}


@pytest.mark.parametrize(("name", "code"), CODES.items())
def test_every_error_is_a_peerturn_error_with_a_stable_code(name, code):
    error = getattr(peerturn, name)
    assert issubclass(error, PeerturnError)
    assert error.code == code


@pytest.mark.parametrize(
    "error", [QueueFull("abc"), IllegalTransition("result", "published", "consume", ["read"])]
)
def test_an_error_crosses_to_another_process_whole(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))
