"""Regenerates panel.svg, the picture of `peerturn panel`: `python docs/draw_panel.py`."""

import asyncio
import runpy
import tempfile
import time
from pathlib import Path

from peerturn import Runtime
from peerturn.cli.context import Options
from peerturn.cli.panel.app import Panel

PICTURE = Path(__file__).with_name("panel.svg")
SIZE = 112, 34
STATUS = runpy.run_path(str(Path(__file__).with_name("draw_status.py")))


def draw() -> str:
    clock = STATUS["Clock"](time.time() - 126.5 * 60)
    with tempfile.TemporaryDirectory() as folder:
        options = Options(str(Path(folder, "store.db")))
        with Runtime(options.path, clock=clock) as runtime:
            STATUS["fill"](runtime, clock)
            with options.read() as reader:
                svg = asyncio.run(photograph(Panel(options, reader, "en")))
    return STATUS["self_contained"](svg)


async def photograph(panel: Panel) -> str:
    async with panel.run_test(size=SIZE) as pilot:
        await pilot.press("2", "home", "4", "end")
        await pilot.pause()
        return panel.export_screenshot(title="peerturn panel")


if __name__ == "__main__":
    PICTURE.write_text(draw(), encoding="utf-8")
