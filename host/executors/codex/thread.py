"""One native thread, through the Codex SDK, whose calls have no time limit of their own."""

import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from openai_codex import InvalidRequestError, RunInput, Thread, TurnHandle, TurnResult
from openai_codex.client import CodexClient
from openai_codex.generated.v2_all import ThreadGoalGetResponse, ThreadGoalStatus
from openai_codex.types import TurnStatus

from peerturn.executors.codex.files import Permissions, has_writer
from peerturn.worker.executor import Occupied

Value = TypeVar("Value")

_RETRY_SECONDS = 0.02
_WORK = frozenset({"commandExecution", "fileChange", "mcpToolCall", "dynamicToolCall", "webSearch"})


class CodexFailed(Exception):
    """Codex gave no answer."""


class ThreadBusy(CodexFailed, Occupied):
    """Someone else is using the thread. Nothing was sent to it."""


class PermissionsChanged(CodexFailed):
    """Codex did not resume the thread with the approvals and sandbox that it had."""


_OPEN_ELSEWHERE = "The thread is open in another Codex. Close it there."
_IN_A_TURN = "The thread is in a turn that did not come through the queue. Let it end."


def in_background(call: Callable[[], Value]) -> Future[Value]:
    """On a daemon thread, unlike a pool's, so that a call that hangs cannot hold up an exit."""
    future: Future[Value] = Future()

    def perform() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=perform, name="peerturn-codex", daemon=True).start()
    return future


def within(timeout: float, call: Callable[[], Value]) -> Value:
    future = in_background(call)
    if not wait([future], timeout).done:
        raise CodexFailed(f"Codex did not reply within {timeout:g} seconds.")
    return future.result()


class NativeThread:
    """The thread as it was when this was made. Only `resume` and `start` change it."""

    def __init__(self, client: CodexClient, thread_id: str, timeout: float) -> None:
        self._client = client
        self._ask = partial(within, timeout)
        try:
            self._thread = self._ask(partial(client.thread_read, thread_id)).thread
        except InvalidRequestError as error:
            raise CodexFailed(
                f"Codex has no thread {thread_id}. Check the id and CODEX_HOME. ({error.message})"
            ) from None
        self._id = self._thread.id
        self._status = self._thread.status.root.type
        self._rollout = Path(self._thread.path) if self._thread.path else None

    def report(self) -> dict[str, str]:
        """The fields of an `Identity` that Codex knows."""
        operator = "no account"
        if account := self._ask(self._client.account_read).account:
            operator = getattr(account.root, "email", None) or account.root.type
        provider, project = self._thread.model_provider, self._thread.cwd.root
        return {"provider": provider, "operator": operator, "project": project}

    def require_free(self) -> None:
        if self._status == "active":
            raise ThreadBusy(_IN_A_TURN)
        if self._status != "notLoaded":
            return
        self.require_closed_elsewhere()
        if self._has_active_goal():  # Resuming it would set the model to work on that.
            raise ThreadBusy("The thread is pursuing a goal. Pause or clear the goal in Codex.")

    def require_closed_elsewhere(self) -> None:
        """It asks the disk and not the client, so it works after that is closed."""
        if self._rollout and has_writer(self._rollout, self._id):
            raise ThreadBusy(_OPEN_ELSEWHERE)

    def resume(self) -> None:
        """Opens it with the approvals and sandbox that it has."""
        if self._status != "notLoaded":
            if self._rollout and self._rollout.exists():  # Before its first turn it has none.
                self._resume({})
            return
        before = Permissions.read(self._rollout) if self._rollout else None
        if self._rollout is None or before is None:
            raise CodexFailed(
                "The thread has no record of its permissions that can be read, so they could not "
                "be kept. Send it one message from Codex itself."
            )
        self._resume(before.to_keep(self._thread.cwd.root))
        if Permissions.read(self._rollout) != before:
            raise PermissionsChanged(
                "Codex resumed the thread with other approvals or another sandbox than it had. "
                "Check them in Codex, and connect the conversation again."
            )

    def start(self, message: RunInput, schema: dict[str, Any] | None) -> TurnHandle:
        """It overrides no setting, since an override would stay for the person's later turns."""
        thread = Thread(self._client, self._id)
        try:
            return self._ask(partial(thread.turn, message, output_schema=schema))
        except Exception as error:
            # Codex adds input to an active turn only if the schemas agree, and a peer's is unique.
            if "ActiveTurnOutputSchemaMismatch" in str(error):
                raise ThreadBusy(_IN_A_TURN) from None
            raise

    def _resume(self, settings: dict[str, Any]) -> None:
        parameters = {"excludeTurns": True, **settings}
        try:
            self._ask(partial(self._client.thread_resume, self._id, parameters))
        except InvalidRequestError as error:
            if "active writer" in error.message:
                raise ThreadBusy(_OPEN_ELSEWHERE) from None
            raise

    def _has_active_goal(self) -> bool:
        get = partial(self._client.request, response_model=ThreadGoalGetResponse)
        with suppress(InvalidRequestError):  # Goals are turned off.
            goal = self._ask(partial(get, "thread/goal/get", {"threadId": self._id})).goal
            return goal is not None and goal.status is ThreadGoalStatus.active
        return False


def finish(turn: TurnHandle, stop: Future[None], grace: float | None) -> TurnResult:
    """Waits for the turn. After `stop` it interrupts it, and gives up once `grace` has passed."""
    ended = in_background(turn.run)
    either: list[Future[Any]] = [ended, stop]
    wait(either, return_when=FIRST_COMPLETED)
    if not ended.done():
        in_background(partial(_interrupt, turn, ended))
        wait([ended], grace)
    if not ended.done() or ended.result().status is not TurnStatus.completed:
        raise InterruptedError("Codex was interrupted.")
    return ended.result()


def _interrupt(turn: TurnHandle, ended: Future[TurnResult]) -> None:
    while True:
        # Codex refuses, and forgets, an interrupt that comes before the turn is under way.
        with suppress(InvalidRequestError):
            turn.interrupt()
            return
        if wait([ended], _RETRY_SECONDS).done:
            return


def final_answer(result: TurnResult) -> str | None:
    """Unlike `final_response`, never a message after which the model went on working."""
    for item in (each.root for each in reversed(result.items)):
        if item.type == "agentMessage":
            is_progress = item.phase is not None and item.phase.value == "commentary"
            return None if is_progress else item.text
        if item.type in _WORK:
            return None
    return None
