"""The panel's colours and layout: one column, two or three, as the terminal widens."""

from rich.terminal_theme import TerminalTheme
from textual.theme import Theme

WIDTHS = [(0, "-narrow"), (90, "-medium"), (140, "-wide")]

THEME = Theme(
    "peerturn",
    primary="#7aa2f7",
    secondary="#7aa2f7",
    warning="#e0af68",
    foreground="#d5dcf7",
    background="#1a1b26",
    panel="#414868",
)
# What the eight colours that `render` names look like here.
PALETTE = TerminalTheme(
    (26, 27, 38),
    (213, 220, 247),
    [
        *((26, 27, 38), (247, 118, 142), (158, 206, 106), (224, 175, 104)),
        *((122, 162, 247), (187, 154, 247), (125, 207, 255), (213, 220, 247)),
    ],
)

CSS = """
Overview { background: $background; }
#top { height: 1; padding: 0 1; }
#news, #keys { height: auto; max-height: 4; padding: 0 1; }
#body { height: 1fr; layout: horizontal; }
#lists { width: 38%; max-width: 48; }
#work { width: 1fr; }

Box {
    background: $background;
    overflow: hidden auto;
    scrollbar-size: 0 1;
    scrollbar-gutter: stable;
    scrollbar-background: $background;
    scrollbar-color: $panel;
}
#body Box {
    border: round $panel;
    border-title-color: $foreground;
    border-subtitle-color: $warning;
}
#body Box.-active {
    border: round $secondary;
    border-title-color: $secondary;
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

#body.-expanded #lists, #body.-expanded #queue { display: none; }
#body.-expanded #details { display: block; }

Dialog { align: center middle; background: $background 70%; }
#dialog {
    width: 80;
    max-width: 100%;
    height: auto;
    padding: 1 1 0 2;
    border: round $secondary;
    border-title-style: bold;
    background: $background;
}
#dialog Page { height: auto; max-height: 75vh; }
Confirm #dialog Page, Consent #dialog Page { max-height: 55vh; }
#foot { height: auto; border-top: solid $panel; }

Prompt { align: left bottom; background: transparent; }
#note { height: auto; }
#prompt { height: auto; padding: 0 1; border: round $secondary; background: $background; }
#prompt Input { background: $background; background-tint: transparent; }
"""
