"""Which of Codex's errors would fail every Turn, and for how long."""

import time

from peerturn.executors.codex.errors import CodexFailed
from peerturn.executors.codex.protocol import Json
from peerturn.worker.executor import Outage

_OUTAGES = frozenset(
    {
        "apiKeySpendLimitExceeded",
        "flexUnavailable",
        "httpConnectionFailed",
        "internalServerError",
        "modelNotFound",
        "organizationSpendLimitExceeded",
        "policyCapacityUnavailable",
        "projectSpendLimitExceeded",
        "rateLimitExceeded",
        "responseStreamConnectionFailed",
        "responseStreamDisconnected",
        "responseTooManyFailedAttempts",
        "serverOverloaded",
        "unauthorized",
        "usageLimitExceeded",
    }
)


def words_of(error: Json) -> str:
    return " ".join(filter(None, [error["message"], error.get("additionalDetails")]))


def is_outage(error: Json) -> bool:
    info = error.get("codexErrorInfo") or "other"
    return (info if isinstance(info, str) else next(iter(info))) in _OUTAGES


def failure(error: Json, rate_limits: Json) -> Exception:
    """`error` is a turn's, and `rate_limits` are the account's as Codex last gave them."""
    if not is_outage(error):
        return CodexFailed(words_of(error))
    windows = filter(None, [rate_limits.get("primary"), rate_limits.get("secondary")])
    resets = [each.get("resetsAt") or 0 for each in windows if each["usedPercent"] >= 100]
    seconds = max(resets, default=0) - time.time()
    return Outage(words_of(error), seconds if seconds > 0 else None)
