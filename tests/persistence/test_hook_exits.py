"""A hook that exits or is cancelled stops its caller, and harms neither the store nor others."""

from asyncio import CancelledError

import pytest

from peerturn import testing
from support import stored
from support.steps import refused

pytestmark = pytest.mark.parametrize("kind", [SystemExit, CancelledError, KeyboardInterrupt])


def test_after_a_commit_every_hook_still_hears_every_event(scene, kind):
    runtime, heard = scene.runtime, []
    start = runtime.latest_events(1)[0].seq

    @runtime.after_commit
    def stop(event):
        raise kind

    runtime.after_commit(heard.append)
    with pytest.raises(kind):
        scene.ask()

    assert len(heard) > 1
    assert heard == runtime.events(start)


def test_before_a_commit_it_is_a_veto_where_one_is_allowed(scene, path, kind):
    exits = [kind]

    @scene.runtime.before_commit
    def stop(event, db):
        if exits:
            raise exits.pop()

    with refused(path, kind):
        scene.ask()
    assert scene.ask().stage == "queued"


def test_it_undoes_only_the_hooks_own_writes_where_no_veto_is_allowed(scene, path, kind):
    stored.alter(path, "CREATE TABLE notes (note)")
    scene.ask()
    claim, heard = scene.conversation.claim(), []
    scene.runtime.after_commit(heard.append)

    @scene.runtime.before_commit
    def stop(event, db):
        if event.trigger == "save_output":
            db.execute("INSERT INTO notes VALUES ('half done')")
            raise kind

    with pytest.raises(kind):
        claim.save_output(testing.answer(claim))

    assert [event.trigger for event in heard] == ["save_output"]
    assert stored.query(path, "SELECT * FROM notes") == []
    assert claim.publish().state == "published"
