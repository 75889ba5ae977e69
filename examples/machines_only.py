"""A host with its own storage, which takes only the rules from peerturn.

Here the storage is a dataclass. A real one loads the facts and stores the new state in one
transaction, and commits the model's output before it judges it.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from peerturn.machines import (
    GRANT,
    TURN,
    Answer,
    Brief,
    Cause,
    Facts,
    GrantState,
    InvalidInput,
    Situation,
    TurnState,
    TurnTrigger,
    check,
    model_input,
    response_schema,
)

Model = Callable[[str, dict[str, Any]], str]


@dataclass
class Job:
    """One request, which this host never revises."""

    id: str
    brief: Brief
    cancelled: bool = False
    state: TurnState = TURN.initial
    cause: Cause | None = None
    output: str | None = None
    answer: Answer | None = None

    @property
    def digest(self) -> str:
        return hashlib.sha256(f"{self.id} {self.brief.canonical}".encode()).hexdigest()

    def move(self, trigger: TurnTrigger, situation: Situation) -> None:
        """Raises, with the reason, unless the move exists and its guards hold."""
        self.state, self.cause = TURN.step(self.state, trigger, situation), situation.cause


@dataclass
class Host:
    """One conversation, and one source that it has allowed."""

    grant: GrantState = GRANT.initial

    def run(self, job: Job, model: Model) -> None:
        if self.refuses(job):
            return
        job.move("start", Situation(self.facts(job)))
        prompt = model_input(job.id, 1, job.digest, "Original request", job.brief.canonical)
        job.output = model(prompt, response_schema(1, job.digest))
        job.move("save_output", Situation())
        if self.refuses(job):
            return
        try:
            job.answer = Answer.parse(job.output, revision=1, digest=job.digest)
        except InvalidInput:
            job.move("fail", Situation(cause=Cause.INVALID_ANSWER))
        else:
            job.move("publish", Situation(self.facts(job), answer_valid=True))

    def facts(self, job: Job) -> Facts:
        return Facts(
            cancelled=job.cancelled,
            current=True,
            source_open=True,
            route_intact=True,
            identity_matches=True,
            unavailable=None,
            grant=self.grant,
        )

    def refuses(self, job: Job) -> bool:
        if refusal := check(self.facts(job)):
            job.move(refusal.trigger, Situation(self.facts(job), cause=refusal.cause))
        return refusal is not None


def canned_model(prompt: str, schema: dict[str, Any]) -> str:
    fields = schema["properties"]
    pinned = {name: fields[name]["enum"][0] for name in ("request_revision", "request_digest")}
    return json.dumps({"decision": "adopt", "reason": "Checked.", "text": "It holds.", **pinned})


def main() -> None:
    host = Host()
    brief = Brief(
        purpose="Can the export round a total twice?",
        context="Totals are summed per line and then converted.",
        acceptance=["Gives an invoice that shows it"],
        return_requirement="A verdict and the smallest fix",
    )

    def model_during_which_the_owner_revokes(prompt: str, schema: dict[str, Any]) -> str:
        host.grant = GRANT.step(host.grant, "revoke")
        return canned_model(prompt, schema)

    runs: list[tuple[Job, Model]] = [
        (Job("answered", brief), canned_model),
        (Job("rambling", brief), lambda prompt, schema: "Looks fine to me."),
        (Job("withdrawn", brief, cancelled=True), canned_model),
        (Job("revoked", brief), model_during_which_the_owner_revokes),
    ]
    for job, model in runs:
        host.run(job, model)
        print(f"{job.id}: {job.state}" + (f", {job.cause}" if job.cause else ""))


if __name__ == "__main__":
    main()
