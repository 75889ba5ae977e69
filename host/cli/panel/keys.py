"""Keys: how they are bound, hinted at and explained."""

from collections.abc import Iterable, Mapping

from rich.style import Style
from rich.text import Text
from textual.binding import Binding, BindingType

from peerturn.render.layout import Lines, View, fields
from peerturn.render.words import Words

Hint = tuple[str, str, str]
"""A key as it is shown, what it does, and the screen's action that a click on it runs."""

_FAR = 1_000_000
SCROLLING = {
    "down,j": "move(1)",
    "up,k": "move(-1)",
    "pagedown,space": "turn(1)",
    "pageup": "turn(-1)",
    "home,g": f"move(-{_FAR})",
    "end,G": f"move({_FAR})",
}


def bindings(actions: Mapping[str, str]) -> list[BindingType]:
    # Textual runs these in the order typed, while ordinary ones can overtake each other.
    return [Binding(keys, action, priority=True) for keys, action in actions.items()]


def key_hints(hints: Iterable[Hint], width: int) -> Lines:
    line = Text()
    for key, label, action in hints:
        click = Style(meta={"@click": f"screen.{action}"})
        hint = Text.assemble((key, "bold blue"), " ", label, style=click)
        if line and line.cell_len + 2 + hint.cell_len > width:
            yield line
            line = Text()
        line.append("  " if line else "").append_text(hint)
    yield line


def help_view(words: Words) -> View:
    sections = {
        words("Move"): [
            ("↑ ↓  j k", words("Move in a list, or scroll")),
            ("tab  ← →  1-4", words("Go to another list")),
            ("enter", words("Expand the row")),
            ("esc", words("Go back, or clear the filter")),
            ("/", words("Filter this list")),
            ("t", words("Read the conversation's latest Turns, newest first")),
        ],
        words("Decide"): [
            ("a", words("Allow a source, or change its budget")),
            ("r", words("Revoke a grant")),
            ("d", words("Dismiss a waiting source, or a failed request")),
            ("s", words("Stop a Turn")),
            ("p", words("Read a withheld answer, and release it")),
            ("u", words("Resume a queue that an outage paused")),
            ("i", words("Say something to the conversation")),
        ],
    }

    def draw(width: int) -> Lines:
        for title, keys in sections.items():
            yield Text(title, "bold")
            pairs = [(f"  {key}", Text(meaning)) for key, meaning in keys]
            yield from fields(pairs, width, " " * 15, style="bold blue")
            yield Text()
        yield from fields([("  q", Text(words("Quit")))], width, " " * 15, style="bold blue")

    return View(draw)
