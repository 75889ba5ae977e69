"""An executor for an existing Codex thread. It needs the extra `peerturn[codex]`."""

import logging
import time
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any

from attrs import evolve
from openai_codex import CodexConfig, ExternalMessage, TransportClosedError, TurnHandle
from openai_codex.client import CodexClient

from peerturn.executors.codex.clients import HostClient, adopt, own_client
from peerturn.executors.codex.thread import (
    CodexFailed,
    NativeThread,
    PermissionsChanged,
    ThreadBusy,
    final_answer,
    finish,
    within,
)
from peerturn.handles.claim import Claim
from peerturn.handles.runtime import Runtime
from peerturn.machines.values.fields import SECONDS, wrong_type
from peerturn.machines.values.parties import Identity
from peerturn.worker.executor import Executor

__all__ = ["CodexExecutor", "CodexFailed", "ThreadBusy"]

logger = logging.getLogger("peerturn")

_GRACE_SECONDS = 2.0
_RETRY_SECONDS = 0.1
# A peer Turn was checked when it started, and that check must not grow old before it is sent.
_PEER_PATIENCE_SECONDS = 1.0


class CodexExecutor(Executor):
    """Runs each Turn on the conversation's own thread, with the permissions that it already has.

    Given a `CodexConfig` or nothing, it starts Codex for each Turn, so the thread is free between
    Turns. Given the host's client, it uses that and never closes it. Either way, what Codex asks
    approval for is declined, unless the client has an `approval_handler` of the host's own.

    A person's Turn waits `patience` seconds for a thread that someone took just as it started.
    `timeout` bounds each call to Codex; the model's work is for the worker's `turn_timeout`.
    """

    serves = "codex"

    def __init__(
        self,
        runtime: Runtime,
        codex: CodexConfig | HostClient | None = None,
        *,
        patience: float = 30.0,
        timeout: float = 60.0,
    ) -> None:
        if not isinstance(runtime, Runtime):
            raise wrong_type("runtime", "a Runtime", runtime)
        if not isinstance(codex, CodexConfig | HostClient | None):
            raise wrong_type("codex", "a CodexConfig, Codex, AsyncCodex or CodexClient", codex)
        self._runtime = runtime
        self._patience = SECONDS.check("patience", patience)
        self._timeout = min(SECONDS.check("timeout", timeout), 86_400)
        self._config = codex if isinstance(codex, CodexConfig) else CodexConfig()
        self._shared = adopt(codex) if isinstance(codex, HostClient) else None
        self._stops: dict[Claim, Future[None]] = {}
        self._busy: dict[str, NativeThread] = {}
        self._publishing: set[str] = set()
        """Conversations whose answer is in hand, so that a busy thread is no obstacle."""

    def observe(self, session_id: str) -> Identity:
        """The identity as it was connected, but for what Codex reports differently than at first.

        It raises `ThreadBusy` while someone else uses the thread, which makes Turns wait.
        """
        known = self._runtime.conversation(session_id).identity
        has_answer = session_id in self._publishing
        self._publishing.discard(session_id)
        # A worker asks every second, perhaps for hours, and that should not start Codex each time.
        if busy := self._busy.get(known.native_thread):
            busy.require_closed_elsewhere()
            self._busy.pop(known.native_thread, None)
        with self._client() as client:
            thread = NativeThread(client, known.native_thread, self._timeout)
            if not has_answer:
                self._require_free(thread, known.native_thread)
            report = thread.report()
        # The host has its own words for these fields, so Codex is compared only with itself.
        first = self._runtime.first_report(known, report)
        changes: dict[str, Any] = {name: now for name, now in report.items() if now != first[name]}
        identity = evolve(known, **changes)
        if changes:
            self._runtime.first_report(identity, report)
            logger.warning(
                "%s: its %s changed. Grants given before no longer apply.",
                session_id,
                " and ".join(changes),
            )
        return identity

    def run(self, claim: Claim) -> str:
        stop = self._stops[claim] = Future()
        try:
            with self._client() as client:
                turn = self._start_when_free(client, claim, stop)
                # Closing our own Codex ends a turn for certain. In the host's, it stays held.
                text = final_answer(finish(turn, stop, None if self._shared else _GRACE_SECONDS))
        except PermissionsChanged:
            # Codex has recorded the change, so the next Turn would not notice it.
            self._runtime.conversation(claim.session_id).disconnect()
            raise
        finally:
            del self._stops[claim]
        if claim.response_schema is None:
            return text or ""
        if text is None:
            raise CodexFailed("Codex ended its turn without a final answer.")
        self._publishing.add(claim.session_id)
        return text

    def interrupt(self, claim: Claim) -> None:
        if (stop := self._stops.get(claim)) and not stop.done():
            stop.set_result(None)

    def _require_free(self, thread: NativeThread, thread_id: str) -> None:
        try:
            thread.require_free()
        except ThreadBusy:
            if not self._shared:
                self._busy[thread_id] = thread
            raise

    def _start_when_free(self, client: CodexClient, claim: Claim, stop: Future[None]) -> TurnHandle:
        schema = claim.response_schema
        # A brief gets a tool's authority, which is below the person's.
        message = ExternalMessage("peerturn", claim.model_input) if schema else claim.model_input
        deadline = time.monotonic() + (_PEER_PATIENCE_SECONDS if schema else self._patience)
        while not (stop.done() or claim.should_stop()):
            try:
                thread = NativeThread(client, claim.identity.native_thread, self._timeout)
                thread.require_free()
                thread.resume()
                if not (stop.done() or claim.should_stop()):
                    return thread.start(message, schema)
            except ThreadBusy:
                if time.monotonic() >= deadline:
                    raise
                wait([stop], _RETRY_SECONDS)
        raise InterruptedError("It was stopped before Codex was asked.")

    @contextmanager
    def _client(self) -> Iterator[CodexClient]:
        try:
            if self._shared:
                yield self._shared
                return
            # A Codex keeps a thread locked until it exits, and reads its account only once.
            with own_client(self._config) as client:
                within(self._timeout, client.initialize)
                yield client
        except (TransportClosedError, BrokenPipeError) as error:
            raise CodexFailed(f"Codex has exited. {error}") from None
