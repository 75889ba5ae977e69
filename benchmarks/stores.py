"""Builds large stores through the public API. A million requests take minutes, and 4 GB."""

from benchmarks.workload import answer, ask
from peerturn import Runtime, testing

CONVERSATIONS = 1_000
STANDING = 20
"""Unfinished requests of each kind in every store, so that each view has a full page to show."""
KINDS = ("failed", "unread", "queued")


def scenes(runtime):
    """All of them share one requester and one source, which is the hardest case for its views."""
    with runtime.transaction():
        return [testing.scene(runtime, f"session-{n:04}") for n in range(CONVERSATIONS)]


def finished(folder, requests):
    """A store with that many consumed requests, and a little unfinished work after them."""

    def fill(runtime):
        everywhere = scenes(runtime)
        for _ in range(requests // CONVERSATIONS):
            _leave(runtime, everywhere, "unread")
            with runtime.transaction():
                for result in everywhere[0].requester.read(limit=CONVERSATIONS):
                    everywhere[0].requester.consume(result.request_id, result.key)
        for kind in KINDS:
            _leave(runtime, _lanes(everywhere, kind)[:STANDING], kind)

    return _cached(folder / f"finished-{requests}.db", fill)


def add_backlog(path, kind, requests):
    """Adds that many failed, unread or queued requests."""
    with Runtime(path) as runtime:
        places = _lanes(scenes(runtime), kind)
        for _ in range(requests // len(places)):
            _leave(runtime, places, kind)


def _lanes(everywhere, kind):
    """Each kind has 200 conversations. The first conversation is left free for the timings."""
    start = 1 + 200 * KINDS.index(kind)
    return everywhere[start : start + 200]


def _leave(runtime, places, kind):
    with runtime.transaction():
        for scene in places:
            ask(scene)
    if kind == "queued":
        return
    for scene in places:
        claim = scene.conversation.claim()
        if kind == "failed":
            claim.fail("The model was unreachable.")
        else:
            claim.finish(answer(claim.digest))


def _cached(path, fill):
    if not path.exists():
        unfinished = path.with_suffix(".building")
        unfinished.unlink(missing_ok=True)
        with Runtime(unfinished) as runtime:
            fill(runtime)
        unfinished.rename(path)
    return path
