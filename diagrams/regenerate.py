"""Writes the diagrams in this folder, and the tables in docs/machines.md, from the machines."""

import re
from pathlib import Path

from attrs import evolve

from peerturn.machines import COUPLINGS, MACHINES, TURN, Facts, GrantState, Unavailable, check
from peerturn.render.diagrams import NAMES, SUFFIXES, diagram
from peerturn.render.diagrams.graph import effect
from peerturn.render.diagrams.table import couplings, markdown
from peerturn.render.words import Words

FOLDER = Path(__file__).resolve().parent
PAGE = FOLDER.parent / "docs" / "machines.md"
GENERATED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)

ELIGIBLE = Facts(
    cancelled=False,
    current=True,
    source_open=True,
    route_intact=True,
    identity_matches=True,
    unavailable=None,
    grant=GrantState.ALLOWED,
)
FAILURES = {
    "the request is cancelled": {"cancelled": True},
    "the revision is not the current one": {"current": False},
    "its deadline has passed": {"expired": True},
    "the source is closed or another's, or its Goal ended": {"source_open": False},
    "the saved return route is missing or disagrees": {"route_intact": False},
    "the conversation's identity is not the one addressed": {"identity_matches": False},
    **{f"it cannot receive: `{reason}`": {"unavailable": reason} for reason in Unavailable},
    "this source has no `allowed` grant for this address": {"grant": None},
    "that grant has been revoked since the revision was stored": {"revoked_since": True},
}


def eligibility() -> str:
    rows = []
    for when, facts in FAILURES.items():
        refusal = check(evolve(ELIGIBLE, **facts))
        assert refusal, when
        becomes = TURN.step(TURN.initial, refusal.trigger)
        outcome = ", ".join(f"`{word}`" for word in (becomes, refusal.cause) if word)
        waits = "; waits if queued" if refusal.passes else ""
        rows.append((when, f"`{refusal.error.__name__}`", outcome + waits))
    return markdown(("fails when", "a caller gets", "the Turn becomes"), rows)


def page() -> str:
    english = Words("en")
    effects = [effect(coupling, english) for coupling in COUPLINGS]
    tables = {name: diagram(name, "table") for name in MACHINES}
    tables |= {"couplings": couplings(effects, english), "eligibility": eligibility()}
    return GENERATED.sub(
        lambda found: f"{found[1]}\n{tables[found[2]]}\n{found[3]}",
        PAGE.read_text(encoding="utf-8"),
    )


def drawings(*suffixes: str) -> dict[Path, str]:
    return {
        FOLDER / f"{name}{suffix}": diagram(name, SUFFIXES[suffix])
        for name in NAMES
        for suffix in suffixes
    }


def texts() -> dict[Path, str]:
    """The files that come out the same everywhere. An SVG depends on Graphviz and its fonts."""
    return {PAGE: page(), **drawings(".mmd", ".dot")}


if __name__ == "__main__":
    for path, text in (texts() | drawings(".svg")).items():
        path.write_text(text, encoding="utf-8", newline="\n")
