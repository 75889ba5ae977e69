"""Large stores, written through the public API. A million requests take 15 minutes, and 4 GB.

The first release writes them, and each run upgrades a copy. So a kept store serves whatever the
format has become, and the upgrade can be timed.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.workload import answer, ask
from peerturn import Runtime, testing

CHECKOUT = Path(__file__).resolve().parents[1]
FIRST_RELEASE = "cccffc7"
CONVERSATIONS = 1_000
STANDING = 20
"""Unfinished requests of each kind in every store, so that each view has a full page to show."""
KINDS = ("failed", "unread", "queued")


def add_keep_option(parser):
    default = CHECKOUT / "build" / "stores"
    parser.add_argument("--keep", type=Path, default=default, help="where large stores are kept")


def released(kept, requests, folder):
    """A copy, in `folder`, of a first-release store with that many consumed requests."""
    original = kept / f"released-{requests}.db"
    if not original.exists():
        print(f"Building {original}, which later runs will reuse.", file=sys.stderr)
        kept.mkdir(parents=True, exist_ok=True)
        _build(original, requests)
    return Path(shutil.copy(original, folder))


def upgraded(kept, requests, folder):
    with Runtime(released(kept, requests, folder)) as runtime:
        return runtime.path


def add_backlog(path, requests):
    """Adds that many failed requests, as many unread ones and as many queued ones."""
    with Runtime(path) as runtime:
        everywhere = _scenes(runtime)
        for kind in KINDS:
            places = _lanes(everywhere, kind)
            for _ in range(requests // len(places)):
                _leave(runtime, places, kind)
                with runtime.transaction():
                    for scene in places:
                        scene.conversation.resume()  # Failures in a row would pause it.


def _build(path, requests):
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        site, unfinished = Path(folder, "site").resolve(), Path(folder, "db").resolve()
        release = f"git+{CHECKOUT.as_uri()}@{FIRST_RELEASE}"
        install = [sys.executable, "-m", "pip", "-q", "install", "--no-deps", "--target", site]
        subprocess.run([*install, release], check=True)
        fill = [sys.executable, "-m", "benchmarks.stores", unfinished, str(requests)]
        subprocess.run(fill, cwd=CHECKOUT, env=os.environ | {"PYTHONPATH": str(site)}, check=True)
        unfinished.rename(path)


def _fill(path, requests):
    with Runtime(path) as runtime:
        everywhere = _scenes(runtime)
        requester = everywhere[0].requester
        for _ in range(requests // CONVERSATIONS):
            _leave(runtime, everywhere, "unread")
            with runtime.transaction():
                for result in requester.read(limit=CONVERSATIONS):
                    requester.consume(result.request_id, result.key)
        for kind in KINDS:
            _leave(runtime, _lanes(everywhere, kind)[:STANDING], kind)


def _scenes(runtime):
    """All of them share one requester and one source, which is the hardest case for its views."""
    with runtime.transaction():
        return [testing.scene(runtime, f"session-{n:04}") for n in range(CONVERSATIONS)]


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


if __name__ == "__main__":
    _fill(sys.argv[1], int(sys.argv[2]))
