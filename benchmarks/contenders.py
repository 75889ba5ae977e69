"""The same lifecycle, on peerturn and on each peer.

A contender is a context manager that takes a file and gives a function that runs one lifecycle for
each key. Every step is committed, with a history entry, before the next begins. Each peer is used
as its own documentation suggests, and none of them validates a brief or checks a grant.
"""

import asyncio
import json
import os
import sqlite3
import time
import uuid
from contextlib import closing, contextmanager
from functools import cache
from itertools import pairwise
from types import SimpleNamespace
from typing import TypedDict

from benchmarks.workload import BRIEF, InstantModel, answer
from peerturn import Runtime, Worker, testing

# Read by the peers as they are imported: none of them may trace, or report anywhere.
os.environ |= {
    "DBOS__CLOUD": "false",
    "LANGSMITH_TRACING": "false",
    "OTEL_INSTRUMENTATION_A2A_SDK_ENABLED": "false",
    "OTEL_SDK_DISABLED": "true",
}

STATES = ("queued", "running", "saved", "published", "read", "consumed")
OUTPUT = answer()
PLAIN_TABLES = """
CREATE TABLE work (id INTEGER PRIMARY KEY, key TEXT UNIQUE, state TEXT, brief TEXT, output TEXT);
CREATE TABLE history (seq INTEGER PRIMARY KEY, work INTEGER, state TEXT, at REAL);
"""


def make_durable(connection, *_):
    """WAL with `synchronous=FULL`, as peerturn has."""
    cursor = connection.cursor()
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "synchronous"):
        cursor.execute(f"PRAGMA {pragma}")
        found = cursor.fetchall()
    assert found[0][0] == 2


def one_by_one(lifecycle):
    def run(keys):
        for key in keys:
            lifecycle(key)

    return run


@contextmanager
def six_calls(path):
    with Runtime(path) as runtime:
        scene = testing.scene(runtime)
        requester, conversation = scene.requester, scene.conversation

        def lifecycle(key):
            requester.request(scene.parent_request_id, scene.recipient, key, BRIEF)
            claim = conversation.claim()
            claim.save_output(answer(claim.digest))
            claim.publish()
            [result] = requester.read()
            requester.consume(result.request_id, result.key)

        yield one_by_one(lifecycle)


@contextmanager
def usual_path(path, conversations):
    """Requests go singly, a worker runs them, and results are read and consumed by the page."""
    with Runtime(path) as runtime:
        scenes = [testing.scene(runtime, f"session-{n}") for n in range(conversations)]
        requester, worker = scenes[0].requester, Worker(runtime, InstantModel())

        def run(keys):
            for number, key in enumerate(keys):
                scene = scenes[number % conversations]
                requester.request(scene.parent_request_id, scene.recipient, key, BRIEF)
            worker.drain()
            consumed = 0
            while page := requester.read():
                with runtime.transaction():
                    for result in page:
                        requester.consume(result.request_id, result.key)
                consumed += len(page)
            assert consumed == len(keys)

        yield run


@contextmanager
def floor(path):
    """Bare SQLite that writes each step and reads nothing."""
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        make_durable(db)
        db.executescript(PLAIN_TABLES)

        def lifecycle(key):
            for state in STATES:
                db.execute("BEGIN IMMEDIATE")
                if state == "queued":
                    new = (key, state, json.dumps(BRIEF))
                    work = db.execute(
                        "INSERT INTO work VALUES (NULL, ?, ?, ?, NULL)", new
                    ).lastrowid
                elif state == "saved":
                    saved = (state, OUTPUT, work)
                    db.execute("UPDATE work SET state = ?, output = ? WHERE id = ?", saved)
                else:
                    db.execute("UPDATE work SET state = ? WHERE id = ?", (state, work))
                db.execute("INSERT INTO history VALUES (NULL, ?, ?, ?)", (work, state, time.time()))
                db.execute("COMMIT")

        yield one_by_one(lifecycle)


@contextmanager
def plain_libraries(path):
    """transitions with a machine for each loaded record, and sqlite-utils' table API."""
    import sqlite_utils
    from transitions import Machine

    edges = [[f"become_{dest}", source, dest] for source, dest in pairwise(STATES)]
    with sqlite_utils.Database(path, execute_plugins=False) as db:
        make_durable(db.conn)
        db.executescript(PLAIN_TABLES)
        work, history = db.table("work"), db.table("history")

        def lifecycle(key):
            with db.atomic():
                row_id = work.insert({"key": key, "state": "queued", "brief": BRIEF}).last_pk
                history.insert({"work": row_id, "state": "queued", "at": time.time()})
            for trigger, _, _ in edges:
                with db.atomic():
                    record = SimpleNamespace(**work.get(row_id))
                    Machine(record, STATES, record.state, edges, auto_transitions=False)
                    record.trigger(trigger)
                    output = {"output": OUTPUT} if record.state == "saved" else {}
                    work.update(row_id, {"state": record.state} | output)
                    history.insert({"work": row_id, "state": record.state, "at": time.time()})

        yield one_by_one(lifecycle)


@cache
def aggregate_class():
    """Made once, since eventsourcing refuses a second class of the same name."""
    from eventsourcing.domain import Aggregate, event

    class Work(Aggregate):
        def __init__(self, key: str, brief: dict):
            self.key, self.brief, self.step = key, brief, 0

        @staticmethod
        def create_id(key: str) -> uuid.UUID:
            return uuid.uuid5(uuid.NAMESPACE_OID, key)

        @event("Advanced")
        def advance(self):
            self.step += 1

        @event("Answered")
        def record(self, output: str):
            self.step += 1
            self.output = output

    return Work


@contextmanager
def cached_eventsourcing(path):
    """An aggregate fetched before each step, from a cache that is checked and not copied."""
    from eventsourcing.application import Application

    settings = {
        "PERSISTENCE_MODULE": "eventsourcing.sqlite",
        "SQLITE_DBNAME": str(path),
        "AGGREGATE_CACHE_MAXSIZE": "1000",
        "DEEPCOPY_FROM_AGGREGATE_CACHE": "n",
    }
    with closing(Application(env=settings)) as application:
        # Used from one thread, its pool has just this connection.
        with application.factory.datastore.get_connection(commit=True) as connection:
            make_durable(connection)

        def lifecycle(key):
            work = aggregate_class()(key, BRIEF)
            application.save(work)
            for state in STATES[1:]:
                work = application.repository.get(work.id)
                if state == "saved":
                    work.record(OUTPUT)
                else:
                    work.advance()
                application.save(work)

        yield one_by_one(lifecycle)


@contextmanager
def dbos(path):
    """A workflow of six steps, called directly."""
    import sqlalchemy
    from dbos import DBOS, SetWorkflowID

    sqlalchemy.event.listen(sqlalchemy.Engine, "connect", make_durable)
    url = f"sqlite:///{path}"
    DBOS(
        config={
            "name": "bench",
            "system_database_url": url,
            "enable_otlp": False,
            "log_level": "ERROR",
        }
    )

    @DBOS.step()
    def step(state):
        return OUTPUT if state == "saved" else state

    @DBOS.workflow()
    def workflow(brief):
        return [step(state) for state in STATES][-1]

    def lifecycle(key):
        with SetWorkflowID(key):
            workflow(BRIEF)

    DBOS.launch()
    try:
        yield one_by_one(lifecycle)
    finally:
        DBOS.destroy()


class Checkpointed(TypedDict, total=False):
    brief: dict
    state: str
    output: str


@contextmanager
def langgraph(path):
    """A graph of six nodes, checkpointed to SQLite before each next one runs."""
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import StateGraph

    updates = {state: {"state": state} for state in STATES}
    updates["saved"]["output"] = OUTPUT
    graph = StateGraph(Checkpointed)
    graph.add_sequence([(name, lambda _, new=new: new) for name, new in updates.items()])
    graph.set_entry_point(STATES[0])
    with closing(sqlite3.connect(path, check_same_thread=False)) as connection:
        make_durable(connection)
        invoke = graph.compile(checkpointer=SqliteSaver(connection)).invoke
        yield one_by_one(
            lambda key: invoke(
                {"brief": BRIEF}, {"configurable": {"thread_id": key}}, durability="sync"
            )
        )


@contextmanager
def a2a(path):
    """A task that is fetched, given one more message of history, and saved at each step."""
    import sqlalchemy
    from a2a.server.context import ServerCallContext
    from a2a.server.tasks.database_task_store import DatabaseTaskStore
    from a2a.types import a2a_pb2 as types
    from sqlalchemy.ext.asyncio import create_async_engine

    engine = create_async_engine(f"sqlite+aiosqlite:///{path}")
    sqlalchemy.event.listen(engine.sync_engine, "connect", make_durable)
    tasks, caller = DatabaseTaskStore(engine), ServerCallContext()
    texts = {"queued": json.dumps(BRIEF), "saved": OUTPUT}

    async def lifecycle(key):
        for state in STATES:
            task = await tasks.get(key, caller) or types.Task(id=key, context_id="bench")
            done = state == "consumed"
            task.status.state = types.TASK_STATE_COMPLETED if done else types.TASK_STATE_WORKING
            task.history.add(message_id=state, parts=[types.Part(text=texts.get(state, state))])
            await tasks.save(task, caller)

    with asyncio.Runner() as runner:
        try:
            yield one_by_one(lambda key: runner.run(lifecycle(key)))
        finally:
            runner.run(engine.dispose())
