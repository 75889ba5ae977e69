"""Regenerates status.svg, the picture of `peerturn status`: `python docs/draw_status.py`."""

import io
import re
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI

from peerturn import Runtime, render, testing

PICTURE = Path(__file__).with_name("status.svg")
COLUMNS = 104
CONCLUSION = """**Per invoice.** Totals are rounded once, in `Invoice.total()`.

- Each line keeps four decimals.
- Tax is applied before rounding."""
REASON = "The code already does what the specification says."


class Clock:
    def __init__(self, now: float = 1_800_000_000.0) -> None:
        self.now = now

    def __call__(self) -> float:
        return self.now

    def wait(self, minutes: float) -> None:
        self.now += minutes * 60


def scene(runtime: Runtime, session_id: str, title: str, agent_id: str, **source: str):
    # A fixed lifetime gives fixed request ids, and so the same picture each time.
    runtime.register("release", agent_id, goal_instance_id=f"ginst_{'7' * 32}")
    made = testing.scene(
        runtime, session_id, title=title, goal_id="release", agent_id=agent_id, **source
    )
    made.conversation.allow(made.parent_request_id, turns_per_hour=30)
    return made


def ask(scene: testing.Scene, purpose: str):
    operation_id = re.sub(r"\W", "-", purpose)
    return scene.requester.request(
        scene.parent_request_id, scene.recipient, operation_id, testing.brief(purpose)
    )


def fill(runtime: Runtime, clock: Clock) -> None:
    billing = scene(
        runtime,
        "billing",
        "Billing service",
        "reviewer",
        parent_request_id="invoice-fix",
        purpose="Ship the invoice fix",
    )
    docs = scene(
        runtime,
        "docs",
        "Docs site",
        "writer",
        parent_request_id="release-notes",
        purpose="Write the release notes",
    )

    ask(docs, "List the pages that mention proration")
    with docs.conversation.claim() as claim:
        docs.conversation.revoke("release-notes")
        claim.finish(testing.answer(claim))
    clock.wait(95)

    ask(billing, "Is rounding per line or per invoice?")
    with billing.conversation.claim() as claim:
        claim.finish(testing.answer(claim, CONCLUSION, decision="no_change", reason=REASON))
    clock.wait(28)
    first = ask(billing, "Review the retry policy")
    billing.revise(first, "Review the retry policy for card payments")
    billing.conversation.claim()
    clock.wait(2)
    billing.conversation.submit("Then run the migration tests", key="say-1")
    clock.wait(1)
    ask(billing, "Check the tax table for Quebec")
    checkout = runtime.register("checkout", "claude-code")
    checkout.open_source("totals", "Check that checkout charges the same totals")
    clock.wait(0.5)


def draw() -> str:
    clock = Clock()
    with Runtime(":memory:", clock=clock) as runtime:
        fill(runtime, clock)
        status = runtime.status()
    console = Console(file=io.StringIO(), width=COLUMNS, record=True)
    console.print(render.status_panel(status, now=clock.now))
    return self_contained(
        console.export_svg(title="peerturn status", theme=MONOKAI, unique_id="status")
    )


def self_contained(svg: str) -> str:
    """Rich's template fetches a web font, and a picture in a README should fetch nothing."""
    svg = re.sub(r"\s*(@font-face \{.*?\}|<!--.*?-->)", "", svg, flags=re.DOTALL)
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
    return svg.replace("Fira Code,", "Menlo, Consolas, DejaVu Sans Mono,")


if __name__ == "__main__":
    PICTURE.write_text(draw(), encoding="utf-8")
