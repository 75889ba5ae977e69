"""An asyncio host that already has a queue and a database, and keeps both.

Its `jobs` table is in the same file as peerturn's tables and changes in the same commits, so no
crash can leave a job without its Turn, or a Turn without its job.
"""

import asyncio
import tempfile
from pathlib import Path

from sqlite_utils import Database

from peerturn import Claim, Event, Runtime, testing
from peerturn.machines import TURN


async def call_model(claim: Claim) -> str:
    """Stands where your model goes."""
    await asyncio.sleep(0.01)
    return testing.answer(claim, f"An answer to: {claim.turn.message}")


class Host:
    """Every call that writes runs on a thread, since it may wait for the disk or for a lock."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.queue: asyncio.Queue[tuple[str, str]] = asyncio.Queue()
        self.loop = asyncio.get_running_loop()
        runtime.before_commit(self.mirror)
        runtime.after_commit(self.enqueue)

    def prepare(self) -> list[tuple[str, str]]:
        """Makes the host's tables, and returns the jobs that an earlier run left queued."""
        with self.runtime.transaction() as db:
            db.execute("CREATE TABLE IF NOT EXISTS jobs (turn TEXT PRIMARY KEY, session, state)")
            db.execute("CREATE TABLE IF NOT EXISTS messages (turn TEXT PRIMARY KEY, author)")
            left = "SELECT session, turn FROM jobs WHERE state = 'queued' ORDER BY rowid"
            return list(db.execute(left))

    def mirror(self, event: Event, db: Database) -> None:
        """In the Turn's own transaction, whether a person or a peer made it."""
        if event.machine == "turn":
            job = {"turn": event.entity_id, "session": event.session_id, "state": event.dest}
            db.table("jobs").upsert(job, pk="turn")

    def enqueue(self, event: Event) -> None:
        """After the commit, so a Turn that was rolled back never reaches the queue."""
        if (event.machine, event.trigger) == ("turn", "create"):
            job = event.session_id, event.entity_id
            self.loop.call_soon_threadsafe(self.queue.put_nowait, job)

    def post(self, session_id: str, author: str, text: str, key: str) -> None:
        with self.runtime.transaction() as db:
            self.runtime.conversation(session_id).submit(text, key=key)
            db.table("messages").upsert({"turn": key, "author": author}, pk="turn")

    async def serve(self) -> None:
        while True:
            await self.run_job(*await self.queue.get())
            self.queue.task_done()

    async def run_job(self, session_id: str, turn_key: str) -> None:
        conversation = self.runtime.conversation(session_id)
        claim = await conversation.claim_async(turn_key=turn_key)
        if claim is None:
            # It has ended while it waited, or cannot start yet and goes round again.
            if self.runtime.turn(turn_key).state not in TURN.final:
                await asyncio.sleep(0.1)
                self.queue.put_nowait((session_id, turn_key))
            return
        with claim:  # Settles the Turn if this task is cancelled.
            try:
                text = await call_model(claim)
            except Exception as error:
                await asyncio.to_thread(claim.fail, str(error))
            else:
                await asyncio.to_thread(claim.finish, text)


async def main(path: Path) -> None:
    with Runtime(path) as runtime:
        host = Host(runtime)
        for job in await asyncio.to_thread(host.prepare):
            host.queue.put_nowait(job)

        scene = await asyncio.to_thread(testing.scene, runtime, "billing")
        await asyncio.to_thread(host.post, "billing", "owner", "Is the build green?", "message-1")
        first = await asyncio.to_thread(scene.ask, "Can the export round twice?")
        await asyncio.to_thread(scene.revise, first, "Can a refund round twice?")

        server = asyncio.create_task(host.serve())
        view = await scene.requester.wait_async(first.request_id, timeout=60)
        await host.queue.join()
        server.cancel()

        print(view.result.text if view.result else view.next_step)
        with runtime.transaction() as db:
            print("Jobs:", ", ".join(job["state"] for job in db.table("jobs").rows))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder) / "host.db"))
