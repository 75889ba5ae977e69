"""The demo's story, told through the public API. Each outcome is what a call returned."""

import subprocess
import sys
from collections.abc import Iterator
from typing import NamedTuple

from peerturn import GrantRequired, PeerturnError, Receipt, Runtime, Turn, Worker, testing

SESSION, SOURCE = "billing", "invoice-fix"


class Line(NamedTuple):
    actor: str
    deed: str
    outcome: str


class Story:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.conversation = runtime.connect(SESSION, testing.identity(), title="Billing service")
        self.requester = runtime.register("release", "release-agent")
        self.requester.open_source(SOURCE, "Ship the invoice fix")
        assert self.conversation.recipient
        self.scene = testing.Scene(
            runtime, self.conversation, self.requester, SOURCE, self.conversation.recipient
        )
        self.opening = (
            f'An owner has a conversation open, "{self.conversation.title}". Another agent, the '
            "requester, wants its help. The model is scripted; the rest is real."
        )
        self.chapters = {
            "Nobody may ask until the owner allows it": self.grant,
            "The owner and the requester share one queue": self.share,
            "A correction replaces what was asked": self.correct,
            "A cancel stops that request alone": self.cancel,
            "A crash loses no saved answer": self.crash,
            "A revoke also stops what is already queued": self.revoke,
        }

    def grant(self) -> Iterator[Line]:
        try:
            self.scene.ask()
        except GrantRequired as refusal:
            yield Line("requester", "asks", f"refused, {refusal.code}")
        grant = self.conversation.allow(SOURCE)
        yield Line("owner", f'allows its source "{grant.purpose}"', grant.state)

    def share(self) -> Iterator[Line]:
        yield self._said("Did the tests pass?")
        receipt = self.scene.ask("Is a retry safe?")
        yield self._asked(receipt)
        yield from self._run("Yes, all of them.", "Yes: each charge has a key.")
        yield from self._collect(receipt)

    def correct(self) -> Iterator[Line]:
        first = self.scene.ask("Check the March totals")
        yield self._asked(first)
        view = self.requester.inspect(self.scene.revise(first, "Check the April totals").request_id)
        stages = ", ".join(f"r{each.revision} {each.stage}" for each in view.revisions)
        yield Line("requester", f'corrects it to "{view.brief.purpose}"', stages)
        yield from self._run("April adds up.")

    def cancel(self) -> Iterator[Line]:
        receipt = self.scene.ask("Draft the changelog")
        yield self._asked(receipt)
        yield self._said("Tag the release")
        yield Line("requester", "cancels its request", self.scene.cancel(receipt).stage)
        yield from self._run("Tagged.")

    def crash(self) -> Iterator[Line]:
        receipt = self.scene.ask("Review the migration")
        yield self._asked(receipt)
        # -P keeps the current folder off the path, where it could shadow a module.
        command = [sys.executable, "-P", "-m", "peerturn.cli.demo.victim"]
        with subprocess.Popen(
            [*command, str(self.runtime.path), SESSION],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ) as victim:
            assert victim.stdout
            if not victim.stdout.readline():
                raise PeerturnError("The demo's second process ended early. Its error is above.")
            stage = self.requester.inspect(receipt.request_id).stage
            yield Line("model", f"answers in process {victim.pid}", stage)
            victim.kill()
            victim.wait()
        blocker = self.requester.inspect(receipt.request_id).blocked_by
        yield Line("host", f"kills it (exit status {victim.returncode})", f"blocked by {blocker}")
        for result in self.runtime.recover().published:
            calls = sum(e.trigger == "start" for e in self.runtime.timeline(result.request_id))
            outcome = f"{result.state}, model calls: {calls}"
            yield Line("host", f'recovers "{result.text}"', outcome)

    def revoke(self) -> Iterator[Line]:
        receipt = self.scene.ask("List the API keys")
        yield self._asked(receipt)
        grant = self.conversation.revoke(SOURCE)
        assert grant
        yield Line("owner", "revokes the grant", grant.state)
        yield Line("requester", "looks at its request", _outcome(self._turn(receipt)))
        model = testing.ScriptedExecutor()
        Worker(self.runtime, model).drain()
        yield Line("host", "runs the queue", f"model calls: {len(model.calls)}")

    def _said(self, text: str) -> Line:
        turn = self.scene.say(text)
        return Line("owner", f'says "{turn.message}"', turn.state)

    def _asked(self, receipt: Receipt) -> Line:
        return Line("requester", f'asks "{self._turn(receipt).message}"', receipt.stage)

    def _run(self, *script: str) -> Iterator[Line]:
        model = testing.ScriptedExecutor(*script)
        Worker(self.runtime, model).drain()
        replies = {entry.turn_key: entry.reply for entry in self.conversation.transcript()}
        for claim in model.calls:
            turn = self.runtime.turn(claim.turn.key)
            whom = "requester" if turn.request_id else "owner"
            yield Line("model", f'tells the {whom} "{replies[turn.key]}"', _outcome(turn))

    def _collect(self, receipt: Receipt) -> Iterator[Line]:
        for result in self.requester.read(request_id=receipt.request_id):
            yield Line("requester", f"reads the result ({result.decision})", result.state)
            consumed = self.requester.consume(result.request_id, result.key)
            yield Line("requester", "checks it and consumes it", consumed.state)

    def _turn(self, receipt: Receipt) -> Turn:
        assert receipt.turn_key
        return self.runtime.turn(receipt.turn_key)


def _outcome(turn: Turn) -> str:
    return f"{turn.state} ({turn.cause})" if turn.cause else turn.state
