"""The executor: what a worker asks of Codex before, during and after a Turn."""

import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from peerturn.executors.codex import identity, tools
from peerturn.executors.codex.errors import (
    CodexFailed,
    InATurn,
    PermissionsChanged,
    ThreadBusy,
    UnknownThread,
)
from peerturn.executors.codex.own_server import Launch, require_usable_codex
from peerturn.executors.codex.protocol import Json
from peerturn.executors.codex.reach import ThroughHost, ThroughServers
from peerturn.executors.codex.run import EndUnheard, Run
from peerturn.executors.codex.thread import ACCOUNT, NativeThread, Step
from peerturn.executors.codex.watch import TurnWatch
from peerturn.handles.claim import Claim
from peerturn.handles.runtime import Runtime
from peerturn.machines.records import Turn
from peerturn.machines.values.fields import SECONDS, wrong_type
from peerturn.machines.values.parties import Identity
from peerturn.worker.executor import Executor, Interrupted, Outage

if TYPE_CHECKING:
    from openai_codex import CodexConfig

    from peerturn.executors.codex.sdk import HostClient

Value = TypeVar("Value")

_RETRY_SECONDS = 0.25


class CodexExecutor(Executor):
    """Runs each Turn on the conversation's own thread, with the permissions that it already has.

    Given a `CodexConfig` or nothing, it joins a plain `codex` that has the thread open, where the
    person goes first and answers approvals. For a closed thread it starts Codex for each Turn.
    Given the host's client, it uses that and never closes it. Where no person has the thread open,
    approvals are declined, unless the client has an `approval_handler` of the host's own.

    A Turn waits `patience` seconds for a thread that another Codex took just as it started, or for
    a provider that cannot be reached. `timeout` bounds each call to Codex; the model's work is for
    the worker's `turn_timeout`. `settings`, with the keys of config.toml, are those that closed
    threads were begun with.
    """

    serves = "codex"

    def __init__(
        self,
        runtime: Runtime,
        codex: "CodexConfig | HostClient | None" = None,
        *,
        patience: float = 30.0,
        timeout: float = 60.0,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(runtime, Runtime):
            raise wrong_type("runtime", "a Runtime", runtime)
        if not isinstance(settings, Mapping | None):
            raise wrong_type("settings", "a mapping", settings)
        self._runtime, self._settings = runtime, settings
        self._patience = SECONDS.check("patience", patience)
        self._launch, self._reach = _reach(codex, min(SECONDS.check("timeout", timeout), 86_400))
        self._stops: dict[Claim, threading.Event] = {}

    def observe(self, session_id: str) -> Identity:
        """The identity as it was connected, but for what Codex reports differently than at first.

        It raises `ThreadBusy` while the thread cannot take a Turn, which makes Turns wait.
        """
        known = self._runtime.conversation(session_id).identity
        with self._reach.thread(known.native_thread) as thread:
            thread.require_at_rest()  # First, since a busy thread is looked at again and again.
            with thread.asking_ahead():
                self._prepare(thread)
                self._require_known_tools(thread)
                now = identity.observed(self._runtime, known, thread.report())
            thread.passed = Step.CHECK if now == known else None
            return now

    def observe_again(self, session_id: str) -> Identity:
        """With the answer in hand, a busy thread is no obstacle."""
        known = self._runtime.conversation(session_id).identity
        try:
            with self._reach.thread(known.native_thread, after=Step.RUN, ahead=[ACCOUNT]) as thread:
                return identity.observed(self._runtime, known, thread.report())
        finally:
            self._reach.let_go(known.native_thread, wait=False)

    def run(self, claim: Claim) -> str:
        stop = self._stops[claim] = threading.Event()
        will_be_observed = False
        try:
            text = self._run_when_free(claim, stop)
            will_be_observed = claim.response_schema is not None
            return text
        except PermissionsChanged:
            # Codex has recorded the change, so the next Turn would not notice it.
            self._runtime.conversation(claim.session_id).disconnect()
            raise
        finally:
            del self._stops[claim]
            if will_be_observed:
                self._reach.unlock(claim.identity.native_thread)
            else:
                self._reach.let_go(claim.identity.native_thread)

    def interrupt(self, claim: Claim) -> None:
        if stop := self._stops.get(claim):
            stop.set()

    def read_back(self, turn: Turn) -> str | None:
        is_ours = isinstance(turn.report, dict) and "turn" in turn.report
        return self._recorded_reply(turn.report, is_peer=True) if is_ours else None

    def _recorded_reply(self, report: Json, *, is_peer: bool) -> str | None:
        found = None
        with suppress(UnknownThread), self._reach.thread(report["thread"]) as thread:
            found = thread.find_turn(report["turn"])
            if not found or found["status"] != "completed":
                thread.require_at_rest()
                found = thread.find_turn(report["turn"])  # It may have ended just now.
        if found and not (is_peer and report.get("may_ask")):
            with suppress(CodexFailed, Interrupted, Outage):
                return TurnWatch.recorded(report, found, is_peer=is_peer).reply()
        return None

    def _run_when_free(self, claim: Claim, stop: threading.Event) -> str:
        """The thread was free when the Turn started, but someone may have taken it since."""
        try:
            return self._insist(partial(self._try_to_run, claim, stop), claim, stop)
        except EndUnheard as unheard:
            read = partial(self._recorded_reply, unheard.report, is_peer=bool(claim.request_id))
            if (reply := self._insist(read, claim, stop)) is None:
                raise
            return reply

    def _insist(self, attempt: Callable[[], Value], claim: Claim, stop: threading.Event) -> Value:
        deadline = time.monotonic() + self._patience
        while not (stop.is_set() or claim.should_stop()):
            try:
                return attempt()
            except ThreadBusy:
                if time.monotonic() >= deadline:
                    raise
            stop.wait(_RETRY_SECONDS)
        raise Interrupted

    def _try_to_run(self, claim: Claim, stop: threading.Event) -> str:
        while not stop.is_set():
            with self._reach.thread(claim.identity.native_thread, after=Step.CHECK) as thread:
                try:
                    return self._run_on(thread, claim, stop)
                except InATurn:
                    if not thread.link.is_attended:
                        raise
                with claim.waiting("Your own turn in Codex goes first."):
                    while not stop.wait(_RETRY_SECONDS) and thread.is_in_a_turn_now():
                        pass
        raise Interrupted

    def _run_on(self, thread: NativeThread, claim: Claim, stop: threading.Event) -> str:
        is_checked, thread.passed = thread.passed is Step.CHECK, None
        thread.require_at_rest()
        if not is_checked:
            self._check_again(thread, claim)
        mode = thread.resume().get("collaborationMode") or {}
        if stop.is_set() or claim.should_stop():
            raise Interrupted
        may_ask = thread.link.is_attended and mode.get("mode") == "plan"
        run = Run(thread, claim, stop, self._patience)
        reply = run.reply(thread.config | thread.settings, may_ask=may_ask)
        thread.passed = Step.RUN
        return reply

    def _check_again(self, thread: NativeThread, claim: Claim) -> None:
        """The check before the start has grown old, or was never made."""
        self._prepare(thread)
        if claim.response_schema is not None:
            self._require_known_tools(thread)
            now = identity.observed(self._runtime, claim.identity, thread.report())
            if now != claim.identity:
                self._runtime.conversation(claim.session_id).observe(now)
                raise CodexFailed("The conversation's identity changed before Codex was asked.")

    def _prepare(self, thread: NativeThread) -> None:
        """Part of the check, so that settings that cannot be read make a Turn wait and not fail."""
        thread.require_usable()
        thread.settings = tools.settings_to_resume_with(self._launch.home, self._settings)

    def _require_known_tools(self, thread: NativeThread) -> None:
        if not thread.is_loaded and self._settings is None:
            tools.require_known_tools(thread.facts)


def _reach(codex: object, timeout: float) -> tuple[Launch, ThroughHost | ThroughServers]:
    if codex is None:
        require_usable_codex(timeout)
        return Launch(), ThroughServers(Launch(), timeout)
    if "openai_codex" in sys.modules:  # Otherwise the object cannot be one of its.
        from openai_codex import CodexConfig

        from peerturn.executors.codex import sdk

        if isinstance(codex, CodexConfig):
            return sdk.launch_of(codex), ThroughServers(sdk.launch_of(codex), timeout)
        if isinstance(codex, sdk.HostClient):
            client = sdk.adopt(codex)
            return sdk.launch_of(client.config), ThroughHost(partial(sdk.HostLink, client, timeout))
    raise wrong_type("codex", "a CodexConfig, Codex, AsyncCodex or CodexClient", codex)
