"""A file that is cut short, overwritten or altered gives a clear error or the right result."""

import random
import shutil
from collections import Counter
from contextlib import suppress

import pytest

from peerturn import PeerturnError, RouteMismatch, Runtime, StoreError, Worker, testing
from support import stored
from support.processes import SOAK, until

PAGE = 4_096


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    path = stored.load_dump(tmp_path_factory.mktemp("sound") / "store.db")
    Runtime(path).close()
    return path


def use(runtime):
    """Every kind of call. It raises what they raise, unless that is an error of peerturn's."""
    calls = [runtime.events, runtime.recover, lambda: runtime.prune(2e9)]
    with suppress(PeerturnError):
        for each in runtime.conversations():
            calls += [each.requests, each.transcript, each.grants, each.sources, each.claim]
        requester = runtime.requester("goal", "asker")
        calls += [requester.agenda, requester.read]
    for call in calls:
        with suppress(PeerturnError):
            call()


def outcome(path):
    try:
        runtime = Runtime(path)
    except StoreError:
        return "refused"
    with runtime:
        if not runtime.verify():
            use(runtime)
            return "unnoticed"
        try:
            use(runtime)
        except Exception:
            return "named, but a call did not explain it"
    return "named"


def test_a_file_cut_short_anywhere_is_refused_or_named(sound, path):
    whole = sound.read_bytes()
    for size in range(50, len(whole), 511 if SOAK else 20_011):
        path.write_bytes(whole[:size])
        assert outcome(path) in ("refused", "named"), size


@pytest.mark.parametrize("fill", [bytes, random.Random(0).randbytes], ids=["zeros", "noise"])
def test_any_overwritten_page_is_refused_or_named(sound, path, fill):
    whole = sound.read_bytes()
    for start in range(0, len(whole), PAGE * (1 if SOAK else 7)):
        path.write_bytes(whole[:start] + fill(PAGE) + whole[start + PAGE :])
        assert outcome(path) in ("refused", "named"), start


def test_a_flipped_bit_never_breaks_verify_and_breaks_no_call_unless_verify_names_it(sound, path):
    whole, chance, outcomes = sound.read_bytes(), random.Random(0), Counter()
    used = [offset for offset, byte in enumerate(whole) if byte]
    for offset in chance.sample(used, 3_000 if SOAK else 20):
        flipped = bytearray(whole)
        flipped[offset] ^= 1 << chance.randrange(8)
        path.write_bytes(flipped)
        outcomes[outcome(path)] += 1
    assert outcomes["named"] > outcomes.total() / 2
    # A flip in a row's header changes its values' types, which the calls do not spend time on.
    assert outcomes["named, but a call did not explain it"] <= 1 + outcomes.total() / 500
    print(dict(outcomes))


def test_a_log_torn_by_a_power_cut_keeps_exactly_the_calls_that_had_returned(path, tmp_path):
    with Runtime(path) as runtime:
        testing.scene(runtime)
    file, log = path.read_bytes(), tmp_path / "store.db-wal"
    with Runtime(path) as runtime:
        scene = testing.scene(runtime)
        returned = {0: stored.contents(path)}
        for call in (scene.ask, scene.say, scene.conversation.claim, scene.ask):
            call()
            returned[log.stat().st_size] = stored.contents(path)
        written = log.read_bytes()

    for size in {*range(0, len(written), 257 if SOAK else 15_013), *returned}:
        path.write_bytes(file)
        log.write_bytes(written[:size])
        with Runtime(path) as runtime:
            assert stored.contents(path) == returned[max(at for at in returned if at <= size)]
            assert runtime.verify() == []


def test_a_damaged_store_works_again_once_its_backup_is_restored(sound, path):
    path.write_bytes(sound.read_bytes()[: 3 * PAGE])
    with pytest.raises(StoreError, match="restore the store from a backup"):
        Runtime(path)

    with Runtime(shutil.copy(sound, path)) as runtime:
        assert runtime.conversation("queue").claim().turn.message == "About queue"


@pytest.mark.parametrize("route", ["NULL", "'1/2/3'"], ids=["deleted", "altered"])
def test_a_broken_route_withholds_its_result_alone_until_it_is_restored(scene, path, route):
    broken, whole = scene.ask(), scene.ask()
    claim = scene.conversation.claim()
    [(saved,)] = stored.query(path, "SELECT DISTINCT route FROM peerturn_entries")
    set_route = f"UPDATE peerturn_entries SET route = {{}} WHERE key = '{broken.turn_key}'"

    stored.alter(path, set_route.format(route))
    assert claim.finish(testing.answer(claim, "Kept")).cause == "route_mismatch"
    Worker(scene.runtime, testing.ScriptedExecutor()).drain()

    assert [result.request_id for result in scene.requester.read()] == [whole.request_id]
    assert not scene.requester.agenda().scan_complete
    assert [problem.subject for problem in scene.runtime.verify()] == [broken.turn_key]
    with pytest.raises(RouteMismatch, match="restore the route"):
        scene.requester.inspect(broken.request_id)

    stored.alter(path, set_route.format(repr(saved)))
    assert [result.text for result in scene.runtime.recover().published] == ["Kept"]
    assert scene.runtime.verify() == []


def test_one_damaged_turn_holds_up_no_other_conversation(runtime, scene, path):
    scene.ask()
    scene.conversation.claim()
    stored.alter(path, "DELETE FROM peerturn_inputs")
    with Runtime(path) as short_lived:
        other = testing.scene(short_lived, "session-2")
        lost, behind = other.say(), other.say()
        other.conversation.claim()

    assert [turn.key for turn in runtime.recover().settled] == [lost.key]
    with Worker(runtime, testing.ScriptedExecutor()):
        until(lambda: runtime.turn(behind.key).state == "completed")
