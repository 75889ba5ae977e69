"""A forked child can use nothing of its parent's runtime, and can harm nothing of it."""

import os
import sys
import threading
import time
import traceback

import pytest

from peerturn import Runtime, UsageError, Worker, testing
from support.processes import SOAK, isolated, until


def in_child(function):
    """Whether the function returns in a forked child."""
    if pid := os.fork():
        return os.waitpid(pid, 0)[1] == 0
    try:
        function()
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
        os._exit(1)


@isolated
def test_every_inherited_handle_refuses_use_and_the_parent_goes_on(path):
    with Runtime(path) as runtime:
        scene = testing.scene(runtime)
        scene.ask()
        claim = scene.conversation.claim()

        def use_each():
            for call in (runtime.events, scene.say, scene.ask, claim.should_stop, claim.publish):
                with pytest.raises(UsageError, match="cannot cross a fork"):
                    call()
            claim.__exit__(None, None, None)
            runtime.close()

        assert in_child(use_each)
        with Runtime(path) as other:
            assert not other.recover()
        assert claim.finish(testing.answer(claim)).state == "published"
        assert runtime.verify() == []


@isolated
def test_a_child_may_open_its_own_runtime_and_respects_its_parents_turn(path):
    with Runtime(path) as runtime:
        scene = testing.scene(runtime)
        scene.say()
        claim = scene.conversation.claim()

        def open_another():
            with Runtime(path) as own:
                own.conversation("session-1").submit("From the child", key="child")
                assert own.conversation("session-1").claim() is None

        assert in_child(open_another)
        claim.finish("Done")
        assert scene.conversation.claim().turn.key == "child"


@isolated
def test_a_child_that_outlives_its_parents_runtime_does_not_keep_the_turn_held(path):
    with Runtime(path) as runtime:
        scene = testing.scene(runtime)
        scene.say()
        scene.conversation.claim()
        (started, starts), (ended, ends) = os.pipe(), os.pipe()
        if not (pid := os.fork()):
            os.close(ends)
            os.write(starts, b".")
            os.read(ended, 1)
            os._exit(0)
        os.read(started, 1)
        [holder] = path.parent.glob("*-holder-*")
        os.link(holder, path.with_name("kept"))
    os.rename(path.with_name("kept"), holder)  # As a crash would leave it.

    with Runtime(path) as runtime:
        assert [turn.cause for turn in runtime.recover().settled] == ["holder_lost"]
    os.close(ends)
    os.waitpid(pid, 0)


@isolated
def test_a_child_forked_inside_a_transaction_cannot_open_the_store(path):
    def open_another():
        with pytest.raises(UsageError, match="spawn"):
            Runtime(path)

    with Runtime(path) as runtime:
        scene = testing.scene(runtime)
        with runtime.transaction():
            turn = scene.say()
            assert in_child(open_another)

        assert scene.conversation.turns() == [turn]


@isolated
def test_a_child_that_leaves_its_parents_transaction_does_not_commit_it(path):
    with Runtime(path) as runtime:
        scene = testing.scene(runtime)
        transaction = runtime.transaction()

        def leave():
            with pytest.raises(UsageError, match="fork"):
                transaction.__exit__(None, None, None)

        transaction.__enter__()
        scene.say()
        assert in_child(leave)
        transaction.__exit__(KeyError, KeyError(), None)

    with Runtime(path) as runtime:
        assert runtime.conversation("session-1").turns() == []


@isolated
def test_a_child_forked_beside_a_busy_worker_can_always_open_the_store(path):
    forks, model, done = 500 if SOAK else 15, testing.ScriptedExecutor(), threading.Event()
    with Runtime(path) as runtime, Worker(runtime, model):
        scene = testing.scene(runtime)

        def keep_asking():
            while not done.is_set():
                scene.say()
                time.sleep(0.001)

        asker = threading.Thread(target=keep_asking)
        asker.start()
        until(lambda: model.calls)
        opened = [in_child(lambda: Runtime(path).close()) for _ in range(forks)]
        done.set()
        asker.join()

        assert opened == [True] * forks
        assert runtime.verify() == []
