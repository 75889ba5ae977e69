"""What `ask` takes, and the brief that it makes of it."""

from collections.abc import Sequence
from typing import Annotated

from attrs import frozen

from peerturn.machines.values.brief import BRIEF_SCHEMA_VERSION, Brief
from peerturn.machines.values.codec import checked
from peerturn.machines.values.fields import (
    SECONDS,
    SENTENCES,
    ListOf,
    Omissible,
    RelativePath,
    Text,
)


@frozen(field_transformer=checked, eq=False, repr=False, slots=False)
class Question:
    question: Annotated[str, SENTENCES]
    context: Annotated[str | None, Omissible(Text(6_000))] = None
    files: Annotated[Sequence[str] | None, Omissible(ListOf(RelativePath(), 0, 12))] = None
    acceptance: Annotated[Sequence[str] | None, Omissible(ListOf(Text(1_000), 0, 12))] = None
    job: Annotated[str | None, Omissible(SENTENCES)] = None
    to: Annotated[str | None, Omissible(Text(500))] = None
    wait_seconds: Annotated[float | None, Omissible(SECONDS)] = None

    def brief(self) -> Brief:
        """A repeated question is known by this, so these defaults cannot be reworded."""
        return Brief.from_json(
            {
                "schema_version": BRIEF_SCHEMA_VERSION,
                "purpose": self.question,
                "context": self.context or "None was given.",
                "constraints": [],
                "inputs": [{"ref": ref, "description": "To read"} for ref in self.files or ()],
                "acceptance": self.acceptance or ["Answers the question"],
                "return_requirement": "A conclusion, and the evidence for it",
            }
        )
