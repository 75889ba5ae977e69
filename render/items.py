"""Human Turns and revisions, one to a row: a table where there is room, and cards where not."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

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
    excerpt,
    fields,
    indent,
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


class _Note(NamedTuple):
    explanation: Text
    executors_words: str | None
    commands: list[advice.Command]


class ItemTable:
    """Columns sized once for all the items, so that several conversations line up."""

    def __init__(
        self, items: Sequence[StatusItem], words: Words, width: int, now: float, db: str | None
    ) -> None:
        self._words, self._width, self._now, self._db = words, width, now, db
        self._mark_width = max(2, widest(map(mark, items)))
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
        above = advice.remedy(conversation) if conversation else []
        given: set[advice.Command] = set()
        for note, same in groupby(items, lambda item: self._note(item, conversation)):
            group = list(same)
            for item in group:
                if not self._widths and item is not items[0]:
                    yield Text()
                sign = mark(item)
                sign.pad_left(self._mark_width - sign.cell_len)
                yield from indent(self._row(item), sign + " " * GAP)
                is_unreadable = item.result_state and not item.decision
                is_told = item.cause in TOLD_BY_DETAIL and not item.result_state
                if item.detail and (is_told or is_unreadable):
                    detail = excerpt(item.detail, "red")
                    yield from indent(clip(detail, self._inner, 2), self._margin)
            if note:
                needed = [command for command in note.commands if command not in above]
                fresh = [] if given.issuperset(needed) else needed
                lines = self._note_lines(note, len(group), [*fresh, *advice.dismissal(group)])
                yield from indent(lines, dim(f"{self._margin}↳ "))
                given.update(note.commands)

    def _note(self, item: StatusItem, conversation: ConversationStatus | None) -> _Note | None:
        if item.actions in _EVIDENT or item.dismissed:
            return None
        why = advice.explanation(item, self._words)
        return _Note(why, item.blocked_detail, advice.commands(item, conversation))

    def _note_lines(self, note: _Note, sharing: int, commands: list[advice.Command]) -> Lines:
        width = self._inner - 2
        these = dim(self._words("These {n}: ", n=sharing) if sharing > 1 else "")
        yield from wrap(Text.assemble(these, note.explanation), width)
        if note.executors_words:
            yield from indent(
                clip(excerpt(note.executors_words), width - 2, 3), dim("│ "), dim("│ ")
            )
        for command in commands:
            yield from advice.prompt(command, width, self._db)

    def _cells_of(self, item: StatusItem) -> Cells:
        words = self._words
        return {
            "ID": [dim(short(item.request_id) if item.request_id else item.turn_key or "")],
            "Request": [excerpt(item.message)],
            "From": [dim(requester_name(item.requester) if item.requester else words("Owner"))],
            "Rev": [dim(str(item.revision))] if item.revision else [],
            "Turn": turn(item, words),
            "Result": result(item, words),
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
        if cells["Result"]:
            pairs.append((self._words("Result"), self._result(cells)))
        yield from fields(pairs, self._inner, room_for=self._words("Result"))

    def _byline(self, item: StatusItem, cells: Cells) -> Text:
        revision = [dim(f"r{item.revision}")] if item.revision else []
        return Text(" ").join([*cells["ID"], *revision, *cells["From"]])

    def _result(self, cells: Cells) -> Text:
        return dotted(*cells["Result"], *cells["Decision"])


def turn(item: StatusItem, words: Words) -> list[Text]:
    """Its Turn's state, and then whatever explains it."""
    facts = [words.name(item.turn_state or item.stage or "")]
    if item.cause:
        facts.append(dim(words.cause(item.cause)))
    if item.turn_state and item.stage in _WITHDRAWN and item.stage != item.turn_state.value:
        facts.append(dim(f"({words.name(item.stage)})"))
    if item.dismissed:
        facts.append(dim(f"({words.name('dismissed')})"))
    return facts


def result(item: StatusItem, words: Words) -> list[Text]:
    if item.result_state is None:
        return [words.answer(item.answer_state)] if item.answer_state else []
    state = words.result(item.result_state, current=item.stage not in _WITHDRAWN)
    return [state, Text(words("recovered"), "cyan")] if item.recovered else [state]


def mark(item: StatusItem) -> Text:
    if item.place:
        return Text(str(item.place), "bold")
    if item.dismissed:
        return dim("-")
    state = item.result_state or item.turn_state or item.stage or ""
    return Text(_MARKS.get(state, "-"), STYLES.get(state, ""))
