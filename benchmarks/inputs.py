"""What calls and commands cost with a small input, and with about the largest that is allowed."""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import PEERTURN, Stopwatch, compile_once, run
from benchmarks.workload import LARGEST_BRIEF, SMALLEST_BRIEF, ask, machine, new_key, print_table
from peerturn import Runtime, testing

LINE = "The total is **rounded** twice, in `export.py` and then again in the rates module.\n\n"


class Size(NamedTuple):
    brief: dict
    text: int
    conclusion: int
    data: int
    report: int
    requests: int
    turns: int


SMALL = Size(SMALLEST_BRIEF, 100, 100, 100, 100, requests=1, turns=2)
LARGE = Size(LARGEST_BRIEF, 950_000, 20_000, 9_500_000, 95_000, requests=1_000, turns=2_000)


def prose(characters):
    return (LINE * (characters // len(LINE) + 1))[:characters].strip()


def records(size):
    """About that many bytes of JSON."""
    return {"rows": [{"id": 1000, "note": "x" * 78}] * (size // 100)}


class Tour:
    def __init__(self, runtime, size):
        self.size, self.timed, self.scene = size, Stopwatch(), testing.scene(runtime)
        self.talkative = testing.scene(runtime, "talkative")
        for _ in range(size.turns):
            self.talkative.say()
            self.talkative.conversation.claim().finish(LINE)
        places = [testing.scene(runtime, f"busy-{n}") for n in range(10)]
        with runtime.transaction():
            self.queued = [ask(places[n % 10]).request_id for n in range(size.requests - 1)]

    def command(self, label, *arguments, stdin=b""):
        self.timed(label, run, [PEERTURN, "--db", self.scene.runtime.path, *arguments], stdin)

    def peer(self):
        size, timed, scene = self.size, self.timed, self.scene
        request_id = timed("`request`|a 16 KB brief", ask, scene, size.brief).request_id
        claim = scene.conversation.claim()
        timed("`report`|95 KB", claim.report, records(size.report))
        answer = testing.answer(claim, prose(size.conclusion))
        output = f"{prose(size.text - size.conclusion)}\n{answer}"
        timed("`finish`, a peer's Turn|an answer at the end of 950 KB", claim.finish, output)
        among = [*self.queued, request_id]
        timed("`wait_any`|1,000 requests", scene.requester.wait_any, among, timeout=0)
        [result] = timed("`read`|a 20 KB conclusion", scene.requester.read)
        self.command("`peerturn show`, a request|that brief and conclusion", "show", request_id)
        scene.requester.consume(request_id, result.key)

    def person(self):
        timed, conversation = self.timed, self.scene.conversation
        text, data, key = prose(self.size.text), records(self.size.data), new_key()
        timed("`submit`|950 KB of text", conversation.submit, text, key=key)
        timed("`finish`, a person's Turn|a 950 KB reply", conversation.claim().finish, text)
        timed("`item`|that text and reply", self.scene.runtime.item, key)
        self.command("`peerturn show`, a message|that text and reply", "show", key)
        session = conversation.session_id
        self.command("`peerturn transcript`|that text and reply", "transcript", session, "-n1")
        timed("`submit` with `data`|9.5 MB", conversation.submit, "", key=new_key(), data=data)
        timed("`claim`|that `data`", conversation.claim).finish("Seen.")
        key, typed = new_key(), text.encode()
        self.command(
            "`peerturn say`|950 KB of text", "say", session, "-", "--key", key, stdin=typed
        )
        self.command("`peerturn status`|all of these", "status")
        conversation.stop(key)

    def long_thread(self):
        every = self.size.turns
        self.timed("`transcript`|2,000 Turns", self.talkative.conversation.transcript, limit=every)
        self.command("`peerturn transcript`|2,000 Turns", "transcript", "talkative", f"-n{every}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    with (
        tempfile.TemporaryDirectory(dir=".") as folder,
        Runtime(Path(folder, "small.db")) as one,
        Runtime(Path(folder, "large.db")) as other,
    ):
        compile_once(folder)
        tours = Tour(one, SMALL), Tour(other, LARGE)
        for tour in tours * rounds:
            tour.peer()
            tour.person()
            tour.long_thread()
    small, large = (tour.timed.medians() for tour in tours)
    print(f"{machine()}. Medians.\n")
    print_table(
        ("call or command", "the large input", "small, ms", "large, ms"),
        [(*name.split("|"), f"{small[name]:,.1f}", f"{large[name]:,.1f}") for name in small],
    )


if __name__ == "__main__":
    main()
