"""However a request is stuck, `status` names the cause, and its next step gets it answered.

The commands are read off the screen and run as printed. Only what has no command is done by hand.
"""

import sqlite3
from contextlib import ExitStack, closing, suppress

import pytest
from attrs import evolve

from peerturn import Action, Blocker, Limits, Occupied, QueueFull, Runtime, Worker, testing
from peerturn.render.words import BLOCKERS, Words
from support.patience import until
from support.terminal import data, finish, run, shown, squeezed, suggested

PURPOSE = "The stuck one"
WORDS = "What the executor said"


class Observing(testing.ScriptedExecutor):
    def __init__(self, identity):
        super().__init__()
        self.identity = identity

    def observe(self, session_id):
        if isinstance(self.identity, Exception):
            raise self.identity
        return self.identity


class World:
    def __init__(self, runtime):
        self.runtime = runtime
        self.scene = testing.scene(runtime)
        self.conversation = self.scene.conversation
        self.identity = self.conversation.identity
        self.running = None
        self.obstacle = ExitStack()

    def ask(self, **options):
        scene = self.scene
        with suppress(QueueFull):
            scene.requester.request(
                scene.parent_request_id,
                scene.recipient,
                self.operation_id,
                testing.brief(PURPOSE),
                **options,
            )

    @property
    def operation_id(self):
        return f"for-{self.scene.parent_request_id}"

    @property
    def view(self):
        return next(view for view in self.conversation.requests() if view.brief.purpose == PURPOSE)

    def set_route(self, route):
        with closing(sqlite3.connect(self.runtime.path)) as db, db:
            db.execute(f"UPDATE peerturn_entries SET route = {route} WHERE revision")

    def by_hand(self, action):
        match action:
            case Action.ASK_AGAIN:
                self.scene = testing.scene(self.runtime, parent_request_id="parent-2")
                self.ask()
            case Action.RESTORE_ROUTE:
                self.set_route("requester || '/' || source || '/' || address")
            case Action.RESTORE_IDENTITY:
                self.conversation.observe(self.identity)
            case Action.WAIT:
                self.running.finish(testing.answer(self.running))
            case Action.WORK | Action.START_WORKER | Action.OBSERVE:
                Worker(self.runtime, Observing(self.identity)).drain()
            case Action.FREE_THREAD | Action.APPROVE:
                self.obstacle.close()
            case Action.END_CYCLE:
                self.by_hand(Action.WAIT)
            case Action.RETRY:
                self.ask()
            case Action.REVISE:
                self.scene.revise(self.view, PURPOSE)
            case _:
                pytest.fail(f"{action} should have had a command")


def source_closed(world):
    world.ask()
    world.scene.requester.close_source("parent-1")


def route_altered(world):
    world.ask()
    world.set_route("'0/0/0'")


def identity_changed(world):
    world.ask()
    world.conversation.observe(evolve(world.identity, project="elsewhere"))


def executor_unlisted(world):
    world.ask()
    run("executors", "--remove", "codex")


def disconnected(world):
    world.ask()
    run("disconnect", "session-1")


def twin(world):
    world.ask()
    world.runtime.connect("its-twin", world.identity)


def revoked_while_queued(world):
    world.ask()
    run("revoke", "session-1", "parent-1")


def revoked_while_running(world):
    world.ask()
    with world.conversation.claim() as claim:
        run("revoke", "session-1", "parent-1")
        claim.finish(testing.answer(claim))


def result_owed(world):
    world.ask()
    with world.conversation.claim() as claim:
        world.conversation.observe(evolve(world.identity, project="elsewhere"))
        claim.finish(testing.answer(claim))
    world.conversation.observe(world.identity)


def queue_full(world):
    Runtime(world.runtime.path, limits=Limits(queued_peer_turns=1)).close()
    world.scene.ask("Ahead of it")
    world.ask()


def queue_was_full(world):
    queue_full(world)
    world.by_hand(Action.WORK)


def behind_a_running_turn(world):
    world.scene.say()
    world.running = world.conversation.claim()
    world.ask()


def behind_a_hung_stop(world):
    behind_a_running_turn(world)
    run("stop", world.running.turn.key)


def behind_its_own_hung_revision(world):
    world.ask()
    hung = world.conversation.claim()
    world.scene.revise(world.view, PURPOSE)
    run("stop", hung.turn.key)


def holder_lost(world):
    world.ask()
    with Runtime(world.runtime.path) as doomed:
        doomed.conversation("session-1").claim()


def behind_a_lost_holder(world):
    world.scene.say()
    holder_lost(world)


def hung_while_stopping(world):
    world.ask()
    run("stop", world.conversation.claim().turn.key)


def turn_failed(world):
    world.ask()
    world.conversation.claim().fail("The provider is down")


def unserved(world):
    world.ask()


def occupied(world):
    world.ask()
    worker = Worker(world.runtime, Observing(Occupied(WORDS)))
    world.obstacle.enter_context(worker)
    until(lambda: world.view.blocked_by is Blocker.OCCUPIED)


def paused(world):
    world.scene.say()
    world.ask()
    world.conversation.claim().outage(WORDS, retry_after=600)


def over_budget(world):
    run("allow", "session-1", "parent-1", "--turns-per-hour", 1, "--yes")
    finish(world.scene)
    world.ask()


def asking_itself(world):
    world.runtime.register("source-goal", "requester", session_id="session-1")
    behind_a_running_turn(world)


def unverified(world):
    world.ask()
    executor = Observing(world.identity)
    executor.observe_again = Observing(RuntimeError("No reply")).observe
    Worker(world.runtime, executor).drain()


def awaiting_approval(world):
    world.ask()
    world.running = world.conversation.claim()
    world.obstacle.enter_context(world.running.waiting(WORDS))


def expired(world):
    world.ask(expires_in=0.001)
    until(lambda: world.view.blocked_by is Blocker.EXPIRED)


WAYS = {
    unserved: Blocker.NO_WORKER,
    occupied: Blocker.OCCUPIED,
    paused: Blocker.PAUSED,
    over_budget: Blocker.OVER_BUDGET,
    asking_itself: Blocker.CYCLE,
    unverified: Blocker.UNVERIFIED,
    awaiting_approval: Blocker.WAITING_FOR_OWNER,
    expired: Blocker.EXPIRED,
    source_closed: Blocker.SOURCE_UNAVAILABLE,
    route_altered: Blocker.ROUTE_MISMATCH,
    identity_changed: Blocker.IDENTITY_CHANGED,
    executor_unlisted: Blocker.UNLISTED_EXECUTOR,
    disconnected: Blocker.DISCONNECTED,
    twin: Blocker.TWIN,
    revoked_while_queued: Blocker.GRANT_REVOKED,
    revoked_while_running: Blocker.WITHHELD,
    result_owed: Blocker.RESULT_OWED,
    queue_full: Blocker.QUEUE_FULL,
    queue_was_full: Blocker.NOT_ADMITTED,
    behind_a_running_turn: Blocker.TURN_AHEAD,
    behind_a_hung_stop: Blocker.TURN_AHEAD,
    behind_its_own_hung_revision: Blocker.TURN_AHEAD,
    holder_lost: Blocker.HOLDER_LOST,
    behind_a_lost_holder: Blocker.HOLDER_LOST,
    hung_while_stopping: Blocker.STOPPING,
    turn_failed: Blocker.TURN_FAILED,
}
COMMAND_OF = {
    Action.ALLOW: "allow",
    Action.CONNECT: "connect",
    Action.DISCONNECT_TWIN: "disconnect",
    Action.FORCE_STOP: "stop",
    Action.LIST_EXECUTOR: "executors",
    Action.RECOVER: "recover",
    Action.RAISE_BUDGET: "allow",
    Action.RELEASE: "release",
    Action.RESUME: "resume",
}


def test_every_blocker_has_a_way_to_be_stuck_here():
    assert set(WAYS.values()) == set(Blocker)


@pytest.mark.parametrize("way", WAYS, ids=lambda way: way.__name__)
def test_status_names_the_cause_and_its_next_step_unsticks_the_request(way, runtime):
    world = World(runtime)
    way(world)
    stuck = world.view
    [item] = [
        item
        for conversation in data("status")["conversations"]
        for item in conversation["items"]
        if (item["request_id"], item["revision"]) == (stuck.request_id, stuck.revision)
    ]
    assert item["blocked_by"] == WAYS[way]
    for lang in "en", "zh":
        cause = Words(lang)(BLOCKERS[WAYS[way]], turn="|").partition("|")[0]
        for command in ["status"], ["show", stuck.request_id]:
            screen = squeezed(shown(*command, "--lang", lang, columns=40))
            assert squeezed(cause) in screen
            assert squeezed(Words(lang).next_step(stuck.actions)) in screen
            assert way not in (occupied, paused, awaiting_approval) or squeezed(WORDS) in screen

    for _ in range(3):  # A Turn that is ended by force, or lost, then needs a revision.
        typed = suggested(shown("status", "session-1", columns=40))
        for action in () if world.view.result else world.view.actions:
            if name := COMMAND_OF.get(action):
                run(*next(command for command in typed if command[0] == name), input="y\n")
            else:
                world.by_hand(action)
    assert world.view.stage == "published"


def test_wait_goes_on_for_an_unverified_answer_only_while_a_worker_may_publish_it(runtime):
    world = World(runtime)
    unverified(world)
    command = "wait", world.view.request_id
    run(*command, status=3)
    executor = Observing(RuntimeError("No reply"))
    with Worker(runtime, executor):
        run(*command, "--timeout", 0.05, status=124)
        executor.identity = world.identity
        assert data(*command, "--timeout", 60)["stage"] == "published"


def test_the_commands_that_show_gives_read_and_then_consume_a_result(runtime):
    world = World(runtime)
    world.ask()
    world.by_hand(Action.WORK)
    for stage in "read", "consumed":
        [command] = suggested(shown("show", world.view.request_id, columns=40))
        run(*command)
        assert world.view.stage == stage


def test_a_suggested_command_names_the_store_that_was_typed(tmp_path):
    elsewhere = tmp_path / "it's my $tore.db"
    with Runtime(elsewhere) as runtime:
        world = World(runtime)
        world.conversation.disconnect()
        command = suggested(shown("--db", elsewhere, "status", columns=40))[0]
        assert command == ["--db", str(elsewhere), "connect", "session-1"]
        run(*command)
        assert world.conversation.connected


def test_no_command_is_offered_to_connect_what_only_an_editor_can_serve(scene):
    scene.ask()
    run("connect", "session-1", "--executor", "acp")
    run("disconnect", "session-1")
    assert [command for command in suggested(shown("status")) if command[0] == "connect"] == []


def test_a_persons_turn_waits_for_a_connection_and_for_nothing_else(scene):
    scene.say()
    scene.conversation.revoke("parent-1")
    scene.conversation.observe(evolve(scene.conversation.identity, group=True))
    assert scene.runtime.status().conversations[0].items[0].blocked_by is Blocker.NO_WORKER
    scene.conversation.disconnect()
    assert scene.runtime.status().conversations[0].items[0].blocked_by is Blocker.DISCONNECTED
