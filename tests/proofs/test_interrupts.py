"""Wherever Ctrl-C lands in a call, the call is whole or absent, and the runtime still works."""

import itertools
import logging
import random
import shutil
import signal
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

import peerturn
from peerturn import Claim, Conversation, Requester, Runtime, testing
from peerturn.persistence.sqlite.connection import Connection
from support import crashing, stored
from support.processes import SOAK, isolated
from support.witness import Witness

PACKAGE = str(Path(peerturn.__file__).parent)
SAMPLE = 2
SIGNALS = 10_000 if SOAK else 150

C = crashing.Caller
# A worker makes its writes on other threads, which signals never reach.
WRITES = {name: each for name, each in crashing.OPERATIONS.items() if "worker" not in name}


class CtrlC:
    """Counts the package's lines as they run, and raises at the ones with those numbers."""

    def __init__(self, *numbers, step="line", within=PACKAGE):
        self.numbers, self.step, self.within = numbers, step, within
        self.count, self.place, self.functions = 0, None, set()

    def __call__(self, frame, event, _):
        if not frame.f_code.co_filename.startswith(self.within):
            return None
        frame.f_trace_opcodes = self.step == "opcode"
        self.functions.add(frame.f_code.co_qualname)
        if event == self.step:
            self.count += 1
            if self.count in self.numbers:
                self.place = f"{frame.f_code.co_filename}:{frame.f_lineno}"
                raise KeyboardInterrupt
        return self

    def during(self, call, *args):
        """Returns the exception, which keeps its frames alive as a prompt or a notebook would."""
        sys.settrace(self)
        try:
            call(*args)
        except KeyboardInterrupt as interrupt:
            return interrupt
        finally:
            sys.settrace(None)
        assert self.place is None, f"It was swallowed at {self.place}."
        return None


@pytest.fixture(scope="module")
def other_thread():
    with ThreadPoolExecutor(1) as pool:
        yield pool


def assert_nothing_is_held(runtime, other_thread, place):
    with closing(sqlite3.connect(runtime.path, timeout=0)) as db:
        db.execute("BEGIN IMMEDIATE")
    assert other_thread.submit(lambda: runtime.limits).exception() is None, place


def assert_a_later_call_commits(runtime, place):
    runtime.register("a-later-goal", "agent")
    later = "SELECT count(*) FROM peerturn_lifetimes WHERE goal_id = 'a-later-goal'"
    assert stored.query(runtime.path, later) == [(1,)], place


@pytest.fixture(scope="module")
def new_store(tmp_path_factory):
    path = tmp_path_factory.mktemp("new") / "store.db"
    with crashing.open_store(path, limits=peerturn.Limits(queued_peer_turns=1)) as runtime:
        testing.scene(runtime)
    return path


class Trials:
    """Makes one call again and again, each time on a new copy of the store that it needs."""

    def __init__(self, operation, new_store, folder):
        self.call, self.folder = operation.call, folder
        self.base = shutil.copy(new_store, folder)
        with crashing.open_store(self.base) as runtime:
            caller = crashing.Caller(runtime, Witness(folder / "log"))
            for step in operation.scene:
                step(caller)

    @contextmanager
    def caller(self):
        with (
            TemporaryDirectory(dir=self.folder) as folder,
            crashing.open_store(shutil.copy(self.base, folder), busy_timeout=2) as runtime,
        ):
            yield crashing.Caller(runtime, Witness(Path(folder, "log")))

    def undisturbed(self, monkeypatch):
        """The trace of the whole call, and the rows before it and after each of its commits."""
        commit, trace = Connection.commit, CtrlC()
        with self.caller() as caller, monkeypatch.context() as patch:
            states = [crashing.snapshot(caller.runtime.path)]
            patch.setattr(
                Connection,
                "commit",
                lambda db: (commit(db), states.append(crashing.snapshot(db.path))),
            )
            trace.during(self.call, caller)
        return trace, states


@pytest.mark.timeout(0 if SOAK else 120)
@pytest.mark.parametrize("name", WRITES)
def test_ctrl_c_at_any_line_leaves_a_call_whole_or_absent(
    name, new_store, tmp_path, monkeypatch, other_thread, figures
):
    trials = Trials(WRITES[name], new_store, tmp_path)
    trace, states = trials.undisturbed(monkeypatch)
    lines = range(1, trace.count + 1)

    for number in lines if SOAK else random.Random(name).sample(lines, SAMPLE):
        with trials.caller() as caller:
            runtime, ctrl_c = caller.runtime, CtrlC(number)
            _kept = ctrl_c.during(trials.call, caller)

            assert_nothing_is_held(runtime, other_thread, ctrl_c.place)
            if crashing.snapshot(runtime.path) not in states:
                # A Turn that had started is ended, since nobody will run it further.
                assert "Conversation.claim" in trace.functions, ctrl_c.place
                assert runtime.verify() == [], ctrl_c.place
            assert_a_later_call_commits(runtime, ctrl_c.place)
    figures.update(lines=len(lines), scenes=1)


def test_those_calls_take_in_every_public_write(new_store, tmp_path):
    """Each call that writes has an async form. So have those that wait, which are left out."""
    public = {
        getattr(handle, name.removesuffix("_async")).__qualname__
        for handle in (Runtime, Conversation, Requester, Claim)
        for name in dir(handle)
        if name.endswith("_async") and not name.startswith(("wait", "follow"))
    }
    reached = set()
    for name, operation in WRITES.items():
        (folder := tmp_path / name).mkdir()
        with Trials(operation, new_store, folder).caller() as caller:
            (trace := CtrlC(step=None)).during(operation.call, caller)
        reached |= trace.functions
    assert len(public) > 30
    assert public - reached == set()


def both_or_neither(scene, number):
    """A host's transaction, with a level that is kept and one that is undone."""
    with scene.runtime.transaction() as db:
        scene.conversation.submit("Kept", key=f"kept-{number}")
        with suppress(KeyError), scene.runtime.transaction():
            db.execute("INSERT INTO notes VALUES ('undone')")
            raise KeyError
        db.execute("INSERT INTO notes VALUES (?)", [f"kept-{number}"])


def noted(path):
    keys = stored.query(path, "SELECT key FROM peerturn_entries ORDER BY id")
    assert stored.query(path, "SELECT note FROM notes") == keys
    return len(keys)


@pytest.fixture
def notes(scene, path):
    stored.alter(path, "CREATE TABLE notes (note)")


@pytest.mark.timeout(0 if SOAK else 120)
@pytest.mark.usefixtures("notes")
def test_ctrl_c_at_any_bytecode_of_a_transaction_keeps_all_or_none(scene, path, other_thread):
    runtime, heard = scene.runtime, []
    start = runtime.latest_events(1)[0].seq
    runtime.before_commit(lambda event, db: None)
    runtime.after_commit(heard.append)
    within = f"{PACKAGE}/persistence/sqlite"

    for number in itertools.count(1, 1 if SOAK else 23):
        ctrl_c = CtrlC(number, step="opcode", within=within)
        if not (_kept := ctrl_c.during(both_or_neither, scene, number)):
            break
        assert_nothing_is_held(runtime, other_thread, ctrl_c.place)
        noted(path)

    assert 0 < noted(path) < number
    happened = runtime.events(start)
    assert heard == [event for event in happened if event in heard]
    assert heard[-1] == happened[-1]
    print({"bytecodes": number, "commits": len(happened), "heard": len(heard)})


@pytest.mark.usefixtures("notes")
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_second_ctrl_c_during_the_repair_is_made_good_by_the_next_call(scene, path, other_thread):
    def interrupt(function):
        def trace(frame, event, _):
            if frame.f_code.co_name == function:
                raise KeyboardInterrupt

        return trace

    def twice():
        with scene.runtime.transaction():
            scene.say()
            sys.settrace(interrupt("leave"))
            sys.setprofile(interrupt("finish"))

    with pytest.raises(KeyboardInterrupt):
        twice()
    assert scene.runtime._store.db.raw.in_transaction

    both_or_neither(scene, 1)
    assert noted(path) == 1
    assert_nothing_is_held(scene.runtime, other_thread, None)


def test_a_transaction_can_be_entered_through_an_exit_stack(scene, path):
    with ExitStack() as stack:
        stack.enter_context(scene.runtime.transaction())
        scene.say()
    assert stored.query(path, "SELECT count(*) FROM peerturn_entries") == [(1,)]


@pytest.mark.timeout(0 if SOAK else 120)
@isolated
def test_real_signals_leave_each_call_whole_or_absent(path):
    logging.disable()
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    chance, numbers, returned = random.Random(0), itertools.count(), []
    with Runtime(path, busy_timeout=2) as runtime, ThreadPoolExecutor(1) as other_thread:
        scene = testing.scene(runtime)
        stored.alter(path, "CREATE TABLE notes (note)")
        runtime.after_commit(lambda event: None)
        calls = [
            lambda number: (both_or_neither(scene, number), returned.append(f"kept-{number}")),
            lambda number: scene.requester.read(),
            lambda number: runtime.register("source-goal", f"agent-{number % 50}"),
            lambda number: runtime.latest_events(5),
        ]
        for call in calls:  # Python's own importing does not stand a signal.
            call(next(numbers))

        for _ in range(SIGNALS):
            try:
                signal.setitimer(signal.ITIMER_REAL, chance.uniform(0.0001, 0.002))
                for _ in range(10_000):
                    chance.choice(calls)(next(numbers))
            except KeyboardInterrupt as interrupt:
                assert_nothing_is_held(runtime, other_thread, interrupt)
            else:
                pytest.fail("A signal was swallowed.")

        assert noted(path) >= len(returned) > 0
        assert set(returned) <= {note for (note,) in stored.query(path, "SELECT * FROM notes")}
        assert_a_later_call_commits(runtime, None)
        assert runtime.verify() == []
