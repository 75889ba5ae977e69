"""What Codex is told when it asks for a person, and there is none."""

import logging
from typing import Any

from peerturn.executors.codex.protocol import Json

logger = logging.getLogger("peerturn")

_REFUSALS: dict[str, Json] = {
    "item/commandExecution/requestApproval": {"decision": "decline"},
    "item/fileChange/requestApproval": {"decision": "decline"},
    "item/permissions/requestApproval": {"permissions": {}},
    "item/tool/requestUserInput": {"answers": {}},
    "mcpServer/elicitation/request": {"action": "decline"},
}


def decline(method: str, _params: Any = None) -> Json:
    logger.info("Codex asked for an answer from a person (%s), and was declined.", method)
    return _REFUSALS.get(method, {})
