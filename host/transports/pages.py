"""Results in pages that fit a client. Only what a page holds to its end is marked read.

A conclusion that is larger than a page comes in parts, and a cursor then says how far it has got.
Call these on the writer, so that looking and marking are one transaction.
"""

from bisect import bisect_right

from peerturn.handles.requester import Requester
from peerturn.machines.records import Result
from peerturn.machines.values.fields import CURSOR, Pattern
from peerturn.transports import fitting, replies
from peerturn.transports.replies import Reply

PAGE_CURSOR = Pattern(f"{CURSOR.regex.pattern}(?:[.][0-9]{{1,6}})?", "a next_cursor, unchanged")


def page(
    requester: Requester, room: float, *, request_id: str | None, cursor: str | None, limit: int
) -> Reply:
    """`peer_returns`, with at most `room` bytes of items."""
    after, in_part, offset = (cursor or "0").partition(".")
    start = _before(after) if in_part else after
    results = requester.peek(request_id=request_id, after=start, limit=limit)
    if not results:
        return replies.peer_returns([], None, results.damaged)
    resumed = int(offset) if in_part and results[0].cursor == after else 0
    items = [] if resumed else fitting.first_of([replies.result(each) for each in results], room)
    if items:
        requester.read(request_id=request_id, after=start, limit=len(items))
    else:
        item, rest = one(requester, results[0], room, resumed)
        if rest:
            return replies.peer_returns([item], rest, results.damaged)
        items = [item]
    last = results[len(items) - 1].cursor
    has_more = requester.has_results(request_id=request_id, after=last)
    return replies.peer_returns(items, last if has_more else None, results.damaged)


def one(
    requester: Requester, result: Result, room: float, start: int = 0
) -> tuple[Reply, str | None]:
    """As much of a result as fits, and the cursor of the rest if there is any."""
    item = replies.result(result)
    end = length = len(result.reason) + len(result.text)
    if start or fitting.size(item) > room:
        item["brief"] = None  # The requester wrote it, and it alone can fill a page.
    if start or fitting.size(item) > room:
        whole, ends = item, range(min(start, length), length + 1)
        end = ends[bisect_right(ends, room, key=lambda n: fitting.size(_part(whole, start, n))) - 1]
        item = _part(whole, start, end)
    if end < length:
        return item, f"{result.cursor}.{end}"
    requester.read(request_id=result.request_id, after=_before(result.cursor), limit=1)
    return item, None


def _part(item: Reply, start: int, end: int) -> Reply:
    """The characters from `start` to `end`, counting through the reason and then the text."""
    reason, text = item["reason"], item["text"]
    return item | {
        "reason": reason[start:end],
        "text": text[max(0, start - len(reason)) : max(0, end - len(reason))],
        "part": {"from": start, "to": end, "of": len(reason) + len(text)},
    }


def _before(cursor: str) -> str:
    return str(max(0, int(cursor) - 1))
