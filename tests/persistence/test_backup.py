import shutil

from peerturn import Runtime, Worker, testing
from support import stored


def test_a_backup_of_an_open_store_has_every_call_that_had_returned(scene, path, tmp_path):
    scene.ask()
    backup, before = tmp_path / "backup.db", stored.contents(path)

    with scene.runtime.transaction():
        scene.say("Not yet committed")
        stored.query(path, "VACUUM INTO ?", str(backup))

    assert stored.contents(backup) == before


def test_a_restored_backup_has_forgotten_what_happened_since(path, tmp_path):
    backup, model = tmp_path / "backup.db", testing.ScriptedExecutor()
    with Runtime(path) as runtime:
        scene = testing.scene(runtime)
        running, queued = scene.ask(), scene.ask()
        claim = scene.conversation.claim()
        stored.query(path, "VACUUM INTO ?", str(backup))
        claim.finish(testing.answer(claim))
        Worker(runtime, model).drain()
        scene.conversation.revoke("parent-1")

    with Runtime(shutil.copy(backup, path)) as runtime:
        Worker(runtime, model).drain()

        assert [claim.turn.key for claim in model.calls] == [queued.turn_key] * 2
        assert runtime.turn(running.turn_key).cause == "holder_lost"
        assert runtime.conversation("session-1").grants()[0].state == "allowed"
        assert runtime.verify() == []
