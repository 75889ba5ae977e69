"""Human Turns and revisions, one to a row: a table where there is room, and cards where not."""

from collections.abc import Sequence
from itertools import groupby

from rich.text import Text

from peerturn.machines.progress import Action, Stage
from peerturn.machines.status import ConversationStatus, StatusItem
from peerturn.render import advice
from peerturn.render.layout import (
    GAP,
    Lines,
    beside,
    clip,
    dim,
    dotted,
    fields,
    hang,
    indent,
    inline,
    widest,
    wrap,
)
from peerturn.render.words import STYLES, TOLD_BY_DETAIL, Words, requester_name, short

_COLUMNS = "ID", "Request", "From", "Rev", "Turn", "Result", "Decision", "Age"
_ROOMY = 44
# How wide each other column may grow, and how much must then be left for the request.
_LAYOUTS = (
    ({"ID": 18, "From": 24, "Rev": 4, "Turn": 21, "Result": 29, "Decision": 9, "Age": 7}, _ROOMY),
    ({"Turn": 21, "Result": 29, "Age": 7}, _ROOMY),
    ({"Turn": 21, "Result": 19, "Age": 7}, 24),
)
# More than any row shows, and so little that a pasted megabyte costs nothing to lay out.
_EXCERPT = 500

_MARKS = {
    "running": "▸",
    "saved-output": "▸",
    "interrupting": "▸",
    "pending": "+",
    "failed": "✗",
    "published": "◆",
    "read": "◇",
    "consumed": "✓",
    "completed": "✓",
}
_WITHDRAWN = (Stage.SUPERSEDED, Stage.CANCELLED)
# The Turn and Result columns already say that these are what comes next.
_EVIDENT = {(), (Action.WAIT,), (Action.READ,), (Action.CONSUME,)}

Cells = dict[str, list[Text]]


class ItemTable:
    """Columns sized once for all the items, so that several conversations line up."""

    def __init__(
        self, items: Sequence[StatusItem], words: Words, width: int, now: float, db: str | None
    ) -> None:
        self._words, self._width, self._now, self._db = words, width, now, db
        self._mark_width = max(2, widest(map(_mark, items)))
        self._margin = " " * (self._mark_width + GAP)
        self._inner = width - len(self._margin)
        self._cells = {item: self._cells_of(item) for item in items}
        self._widths = self._measure() if items else {}

    def heading(self) -> Lines:
        if self._widths:
            names = [[Text(self._words(name), "dim underline")] for name in self._widths]
            yield from indent(beside(names, list(self._widths.values())), self._margin)

    def rows(self, items: Sequence[StatusItem], conversation: ConversationStatus | None) -> Lines:
        """Neighbours that wait for the same thing share one note, and a command is given once."""
        given = set(advice.remedy(conversation) if conversation else ())
        for (note, typed), same in groupby(items, lambda item: self._note(item, conversation)):
            group = list(same)
            for item in group:
                if not self._widths and item is not items[0]:
                    yield Text()
                mark = _mark(item)
                mark.pad_left(self._mark_width - mark.cell_len)
                yield from indent(self._row(item), mark + " " * GAP)
                if item.detail and item.cause in TOLD_BY_DETAIL and not item.result_state:
                    detail = inline(item.detail[:_EXCERPT], "red")
                    yield from indent(clip(detail, self._inner, 2), self._margin)
            if note is None:
                continue
            if len(group) > 1:
                note = Text.assemble(dim(self._words("These {n}: ", n=len(group))), note)
            yield from hang(dim(f"{self._margin}↳ "), note, self._width)
            for command in () if given.issuperset(typed) else typed:
                lines = advice.prompt(command, self._inner - 2, self._db)
                yield from indent(lines, f"{self._margin}  ")
            given.update(typed)

    def _note(
        self, item: StatusItem, conversation: ConversationStatus | None
    ) -> tuple[Text | None, list[advice.Command]]:
        if item.actions in _EVIDENT:
            return None, []
        typed = advice.commands(item, conversation)
        if Action.WAIT in item.actions:  # A worker is evidently there.
            typed = [command for command in typed if command != ("work",)]
        return advice.explanation(item, self._words), typed

    def _cells_of(self, item: StatusItem) -> Cells:
        words = self._words
        turn = [words.name(item.turn_state or item.stage or "")]
        if item.cause:
            turn.append(dim(words.cause(item.cause)))
        if item.turn_state and item.stage in _WITHDRAWN and item.stage != item.turn_state.value:
            turn.append(dim(f"({words.name(item.stage)})"))
        result = []
        if item.result_state:
            result.append(words.result(item.result_state, current=item.stage not in _WITHDRAWN))
        if item.recovered:
            result.append(Text(words("recovered"), "cyan"))
        return {
            "ID": [dim(short(item.request_id) if item.request_id else item.turn_key or "")],
            "Request": [inline(item.message[:_EXCERPT])],
            "From": [dim(requester_name(item.requester) if item.requester else words("Owner"))],
            "Rev": [dim(str(item.revision))] if item.revision else [],
            "Turn": turn,
            "Result": result,
            "Decision": [words.name(item.decision)] if item.decision else [],
            "Age": [dim(words.age(self._now - item.created_at))],
        }

    def _measure(self) -> dict[str, int]:
        """The columns of the fullest layout that leaves the request room, or none for cards."""
        for most, least_room in _LAYOUTS:
            widths = {name: self._widest(name, limit) for name, limit in most.items()}
            room = self._inner - sum(widths.values()) - GAP * len(widths)
            if room >= least_room:
                widths["Request"] = min(room, max(self._widest("Request", 100), _ROOMY))
                return {name: widths[name] for name in _COLUMNS if name in widths}
        return {}

    def _widest(self, column: str, most: int) -> int:
        texts = (text for cells in self._cells.values() for text in cells[column])
        return widest([Text(self._words(column)), *texts], most)

    def _row(self, item: StatusItem) -> Lines:
        cells = self._cells[item]
        if not self._widths:
            return self._card(item, cells)
        widths = self._widths
        fitted = {
            name: [line for text in cells[name] for line in wrap(text, width)]
            for name, width in widths.items()
            if name != "Request"
        }
        fitted["Request"] = clip(cells["Request"][0], widths["Request"], 2)
        if "ID" not in widths:
            fitted["Request"] += wrap(self._byline(item, cells), widths["Request"])
            fitted["Result"] = wrap(self._result(cells), widths["Result"])
        return beside([fitted[name] for name in widths], list(widths.values()))

    def _card(self, item: StatusItem, cells: Cells) -> Lines:
        room = self._inner - GAP - widest(cells["Age"])
        yield from beside([clip(cells["Request"][0], room, 2), cells["Age"]], (room, 0))
        yield from wrap(self._byline(item, cells), self._inner)
        pairs = [(self._words("Turn"), dotted(*cells["Turn"]))]
        if item.result_state:
            pairs.append((self._words("Result"), self._result(cells)))
        yield from fields(pairs, self._inner, room_for=self._words("Result"))

    def _byline(self, item: StatusItem, cells: Cells) -> Text:
        revision = [dim(f"r{item.revision}")] if item.revision else []
        return Text(" ").join([*cells["ID"], *revision, *cells["From"]])

    def _result(self, cells: Cells) -> Text:
        return dotted(*cells["Result"], *cells["Decision"])


def _mark(item: StatusItem) -> Text:
    if item.place:
        return Text(str(item.place), "bold")
    state = item.result_state or item.turn_state or item.stage or ""
    return Text(_MARKS.get(state, "-"), STYLES.get(state, ""))
