"""What opens over the panel. Each holds what it was opened with, whatever the store does next."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from attrs import evolve
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.geometry import Size

from peerturn.cli.consent import Offer
from peerturn.cli.panel.boxes import Plain, Strap
from peerturn.cli.panel.keys import SCROLLING, bindings, key_hints
from peerturn.cli.panel.looks import DIALOG_CSS
from peerturn.cli.panel.overlay import Answer, Overlay
from peerturn.cli.panel.widgets import Page
from peerturn.machines.errors import PeerturnError
from peerturn.render.grants import consent_view
from peerturn.render.layout import Lines, View, clip, dim, dotted, excerpt, fields, inline, wrap
from peerturn.render.words import Words

_BUDGETS = 10, 30, 100, 300, None
_FRAME_LINES = 4
"""A dialog's two borders, its padding, and the rule over its foot."""


class _PageOver(Page):
    """It leaves room for a foot, however low the terminal is."""

    def __init__(self, foot: Strap, view: View) -> None:
        super().__init__(view)
        self._foot = foot

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        taken = _FRAME_LINES + self._foot.get_content_height(container, viewport, width)
        room = max(viewport.height - taken, 1)
        return min(super().get_content_height(container, viewport, width), room)


class Dialog(Overlay[Answer]):
    """A view that scrolls, over a foot that no text in the view can push out of sight."""

    DEFAULT_CSS = DIALOG_CSS
    SCOPED_CSS = False
    BINDINGS: ClassVar[list[BindingType]] = bindings({"escape,n,q": "close", **SCROLLING})

    def __init__(self, title: str, view: View, words: Words) -> None:
        super().__init__()
        self._title, self.words = title, words
        self.foot = Strap(id="foot")
        self.page = _PageOver(self.foot, view)

    def compose(self) -> ComposeResult:
        box = Plain(self.page, self.foot, id="dialog")
        box.border_title = inline(self._title)
        self.foot.show(self.draw_foot)
        yield box

    def draw_foot(self, width: int) -> Lines:
        return key_hints([("esc", self.words("Close"), "close")], width)

    def action_close(self) -> None:
        self.answer(None)

    def action_move(self, steps: int) -> None:
        self.page.move(steps)

    def action_turn(self, pages: int) -> None:
        self.page.turn(pages)


class Confirm(Dialog[bool]):
    BINDINGS: ClassVar[list[BindingType]] = bindings({"y": "yes"})

    def __init__(self, title: str, view: View, question: str, words: Words) -> None:
        super().__init__(title, view, words)
        self._question = question

    def draw_foot(self, width: int) -> Lines:
        yield from wrap(inline(self._question, "bold"), width)
        keys = ("y", self._title, "yes"), ("n", self.words("Cancel"), "close")
        yield from key_hints(keys, width)

    def action_yes(self) -> None:
        self.answer(True)


class Consent(Dialog[Offer]):
    """Shows an offer, and lets the owner choose its conversation and its budget."""

    BINDINGS: ClassVar[list[BindingType]] = bindings(
        {"y": "yes", "b": "budget", "right,l,tab": "other(1)", "left,h,shift+tab": "other(-1)"}
    )

    def __init__(
        self, session_ids: Sequence[str], offer_to: Callable[[str], Offer], words: Words
    ) -> None:
        self._session_ids, self._offer_to, self._chosen = session_ids, offer_to, 0
        self._offer = offer_to(session_ids[0])
        view = consent_view(self._offer.source, [], words)
        super().__init__(words("Allow this source"), view, words)

    def draw_foot(self, width: int) -> Lines:
        words, offer, choices = self.words, self._offer, len(self._session_ids)
        [title] = clip(excerpt(offer.title, "bold"), width // 2)
        place = words("{n} of {total:,}", n=self._chosen + 1, total=choices)
        facts = [
            (
                words("Conversation"),
                dotted(title, Text(offer.session_id), dim(place) if choices > 1 else None),
            ),
            (words("Budget"), Text(words.budget(offer.turns_per_hour), "bold")),
        ]
        yield from fields(facts, width)
        keys = [("y", words("Allow this source"), "yes"), ("n", words("Cancel"), "close")]
        keys += [("←→", words("Conversation"), "other(1)")] * (choices > 1)
        yield from key_hints([*keys, ("b", words("Budget"), "budget")], width)

    def action_yes(self) -> None:
        self.answer(self._offer)

    def action_budget(self) -> None:
        now = self._offer.turns_per_hour
        higher = (each for each in _BUDGETS if now is not None and (each is None or each > now))
        self._show(evolve(self._offer, turns_per_hour=next(higher, _BUDGETS[0])))

    def action_other(self, step: int) -> None:
        self._chosen = (self._chosen + step) % len(self._session_ids)
        try:
            offer = self._offer_to(self._session_ids[self._chosen])
        except PeerturnError:  # It has gone since the list was made, and the next key passes it.
            self.app.bell()
            return
        self._show(evolve(offer, turns_per_hour=self._offer.turns_per_hour))

    def _show(self, offer: Offer) -> None:
        self._offer = offer
        self.foot.show(self.draw_foot)
