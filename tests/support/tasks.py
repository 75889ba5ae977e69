"""A process whose asyncio tasks share commits, and note each call as soon as it has returned."""

import asyncio
import itertools
import time

from peerturn import Runtime, testing
from peerturn.persistence.sqlite.connection import Connection
from support import processes

TASKS = 8


def returned(log):
    """For each call, the request id, machine and trigger of the event that it must have left."""
    return [tuple(line.split()) for line in log.read_text().split("\n")[:-1]]


def work(path, log, death):
    """Goes on until it is killed. `death` is "before" or "after", and the number of a commit."""

    async def main():
        await asyncio.gather(*(_lifecycles(scene, notes) for scene in scenes))

    runtime = Runtime(path)
    scenes = [
        testing.scene(runtime, f"session-{n}", agent_id=f"a{n}", parent_request_id=f"p{n}")
        for n in range(TASKS)
    ]
    if death:
        _die_at(*death)
    with open(log, "a", buffering=1) as notes:
        asyncio.run(main())


async def _lifecycles(scene, notes):
    requester, source = scene.requester, scene.parent_request_id
    for number in itertools.count():
        sent = await requester.request_async(source, scene.recipient, f"{number}", testing.brief())
        notes.write(f"{sent.request_id} turn create\n")
        claim = await scene.conversation.claim_async()
        notes.write(f"{sent.request_id} turn start\n")
        await claim.save_output_async(testing.answer(claim))
        notes.write(f"{sent.request_id} turn save_output\n")
        await claim.publish_async()
        notes.write(f"{sent.request_id} result create\n")
        await requester.read_async()
        notes.write(f"{sent.request_id} result read\n")
        await requester.consume_async(sent.request_id)
        notes.write(f"{sent.request_id} result consume\n")


def _die_at(side, number):
    commit, numbers = Connection.commit, itertools.count()

    def fatal(db):
        if next(numbers) < number:
            return commit(db)
        if side == "after":
            commit(db)
        time.sleep(0.01)  # So that a call that was answered too soon is noted.
        return processes.die()

    Connection.commit = fatal
