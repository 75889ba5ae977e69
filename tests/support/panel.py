"""Driving the panel by keys and clicks, and reading its screen."""

import asyncio
import time
from contextlib import asynccontextmanager
from functools import wraps

from textual import events

from peerturn.cli.context import Options
from peerturn.cli.panel.app import Panel
from support.patience import PATIENCE
from support.terminal import squeezed


def in_a_loop(test):
    @wraps(test)
    def run(*args, **options):
        asyncio.run(test(*args, **options))

    return run


class Seat:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def painted(self):
        """As the terminal has them: `lines`, with whatever shows behind a dialog."""
        behind = self.app.screen_stack[:-1]
        frame = self.app.screen._compositor.render_update(full=True, screen_stack=behind)
        return ["".join(strip.text for strip in line) for line in frame.strips]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def cursor(self):
        """The two lines of the row that the keys act on."""
        return " ".join(line.split("▌")[1].split("│")[0] for line in self.lines if "▌" in line)

    def box(self, selector):
        if not (found := self.app.screen.query(selector)):
            return ""
        region = found.first().region
        strips = self.app.screen._compositor.render_strips()[region.y : region.bottom]
        return "\n".join(strip.crop(region.x, region.right).text for strip in strips)

    async def press(self, *keys):
        """All at once, as a fast typist's arrive. A name of several letters is a special key."""
        for key in keys:
            name = {"/": "slash", "?": "question_mark", " ": "space"}.get(key, key)
            self.app.post_message(events.Key(name, key if len(key) == 1 else None))
        await self.pilot.pause(0)

    async def until(self, holds):
        deadline = time.monotonic() + PATIENCE
        while not holds():
            assert time.monotonic() < deadline, self.text
            await asyncio.sleep(0.01)

    async def sees(self, *texts, inside=None):
        def shown():
            screen = squeezed(self.box(inside) if inside else self.text)
            return all(squeezed(text) in screen for text in texts)

        await self.until(shown)

    async def repeat(self, key, *, until):
        deadline = time.monotonic() + PATIENCE
        while until not in self.text:
            assert time.monotonic() < deadline, self.text
            await self.press(key)

    async def is_on(self, *texts):
        await self.until(lambda: all(text in self.cursor for text in texts))

    async def click(self, text, times=1):
        await self.sees(text)
        y, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        await self.pilot.click(offset=(line.index(text), y), times=times)

    async def wheel(self, selector, turn, *, notches):
        x, y = self.app.screen.query_one(selector).content_region.offset
        for _ in range(notches):
            self.app.post_message(turn(None, x, y, 0, 0, 0, False, False, False))
        await self.pilot.pause()

    async def drag_bar_to_the_end(self, selector):
        inside = self.app.screen.query_one(selector).content_region
        await self.pilot.mouse_down(offset=(inside.right - 1, inside.y))
        await self.pilot.hover(offset=(inside.x, inside.bottom))
        await self.pilot.mouse_up(offset=(inside.x, inside.bottom))


@asynccontextmanager
async def opened(path, *, size=(120, 36), lang="en"):
    options = Options(str(path))
    with options.read() as store:
        async with Panel(options, store, lang).run_test(size=size) as pilot:
            seat = Seat(pilot)
            await seat.sees("peerturn")
            yield seat
