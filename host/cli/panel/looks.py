"""The panel's colours and layout: one column, two or three, as the terminal widens."""

from rich.style import Style
from rich.terminal_theme import TerminalTheme
from textual.geometry import Size

WIDTHS = [(0, "-narrow"), (90, "-medium"), (140, "-wide")]
HEIGHTS = [(0, "-low"), (22, "-high")]

# What the eight colours that `render` names look like here.
PALETTE = TerminalTheme(
    (26, 27, 38),
    (213, 220, 247),
    [
        *((26, 27, 38), (247, 118, 142), (158, 206, 106), (224, 175, 104)),
        *((122, 162, 247), (187, 154, 247), (125, 207, 255), (213, 220, 247)),
    ],
)

CURSOR, RESTING_CURSOR = Style(bgcolor="#2e3c64"), Style(bgcolor="#24283b")
THUMB = Style(bgcolor="#414868")

VARIABLES = {"paper": "#1a1b26", "ink": "#d5dcf7", "rule": "#414868", "focus": "#7aa2f7"}

CSS = """
Overview { color: $ink; background: $paper; }
#top, #news, #keys { height: auto; max-height: 4; padding: 0 1; }
#body { height: 1fr; layout: horizontal; }
#lists { width: 38%; max-width: 48; height: 1fr; }
#work { width: 1fr; height: 1fr; }

Box { background: $paper; }
#body Box {
    border: round $rule;
    border-title-color: $ink;
}
#body Box.-active {
    border: round $focus;
    border-title-color: $focus;
    border-title-style: bold;
}
#waiting { height: auto; max-height: 30%; }
#conversations, #sources { height: 1fr; }
#queue { height: auto; min-height: 4; max-height: 50%; }
#details { height: 1fr; padding-left: 1; }

.-wide #lists { width: 27%; }
.-wide #work { layout: horizontal; }
.-wide #queue { width: 45%; height: 1fr; max-height: 100%; }
.-wide #details { width: 1fr; }

.-narrow #body { layout: vertical; }
.-narrow #lists { width: 1fr; max-width: 100%; height: auto; }
.-narrow #lists Pane { height: auto; max-height: 4; }
.-narrow #lists Pane.-active { max-height: 35vh; }
.-narrow #queue { height: 1fr; max-height: 100%; }
.-narrow #details { display: none; }

.-low #waiting { min-height: 4; }
.-low.-narrow #body Pane { height: 1; min-height: 1; border: none; border-top: round $rule; }
.-low.-narrow #body Pane.-active { height: auto; max-height: 45vh; border: round $focus; }
.-low.-narrow #body #queue.-active { height: 1fr; max-height: 100%; }

#body.-expanded #lists, #body.-expanded #queue { display: none; }
#body.-expanded #details { display: block; }
"""

# Apart, so that Textual parses each only when it is first opened.
DIALOG_CSS = """
Dialog { align: center middle; color: $ink; background: $paper 70%; }
#dialog {
    width: 80;
    max-width: 100%;
    height: auto;
    padding: 1 1 0 2;
    border: round $focus;
    border-title-style: bold;
    background: $paper;
}
#dialog Page { height: auto; max-height: 75vh; }
Confirm #dialog Page, Consent #dialog Page { max-height: 55vh; }
#foot { height: auto; border-top: solid $rule; }
"""

PROMPT_CSS = """
Prompt { align: left bottom; color: $ink; background: transparent; }
#note { height: auto; }
#prompt { width: 1fr; height: auto; padding: 0 1; border: round $focus; background: $paper; }
#prompt Input { background: $paper; background-tint: transparent; }
"""


def classes_for(size: Size) -> str:
    steps = zip((WIDTHS, HEIGHTS), size, strict=True)
    return " ".join(max(step for step in each if step[0] <= extent)[1] for each, extent in steps)
