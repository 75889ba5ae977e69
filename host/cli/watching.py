"""`status --watch`."""

import time
from collections.abc import Callable
from typing import NoReturn

from rich.live import Live
from rich.text import Text

from peerturn.cli.screen import Screen
from peerturn.machines.status import Status
from peerturn.render.layout import View, clip, dim

# A holder's death commits nothing, so this looks at the status itself, which costs little.
_PAUSE_SECONDS = 0.25

Look = Callable[[], Status]
Draw = Callable[[Status, int | None], View]
"""It is given the lines that there is room for, on a terminal."""


def keep_showing(screen: Screen, look: Look, draw: Draw) -> NoReturn:
    """Redraws a terminal in place. A pipe gets the whole view again after each change."""
    if screen.console.is_interactive and not screen.as_json:
        _redraw(screen, look, draw)
    shown = None
    while True:
        if (found := look()) != shown:
            screen.show(found, draw(found, None), View(lambda _: [Text()]))
            shown = found
        time.sleep(_PAUSE_SECONDS)


def _redraw(screen: Screen, look: Look, draw: Draw) -> NoReturn:
    console = screen.console
    laid_out: object = None
    drawn: object = None
    with Live(console=console, screen=True, auto_refresh=False) as live:
        while True:
            found, size = look(), console.size
            # Laid out each second too, because ages move on.
            if (latest := (found, size, int(time.time()))) != laid_out:
                room = max(size.height - 2, 1)
                lines = _fit(screen, list(draw(found, room).lines(size.width)), size.width, room)
                if (lines, size) != drawn:
                    live.update(Text("\n", no_wrap=True).join(lines), refresh=True)
                laid_out, drawn = latest, (lines, size)
            time.sleep(_PAUSE_SECONDS)


def _fit(screen: Screen, lines: list[Text], width: int, room: int) -> list[Text]:
    if len(lines) > room:
        footer = screen.words("Lines below: {n} · Ctrl-C quits", n=len(lines) - room)
    else:
        footer = screen.words("Watching · Ctrl-C quits")
    return [*lines[:room], Text(), *clip(dim(footer), width)]
