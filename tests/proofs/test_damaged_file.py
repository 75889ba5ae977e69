"""A file that is cut short, overwritten or altered gives a clear error or the right result."""

import random
import re
import shutil
import sqlite3
from collections import Counter
from contextlib import closing, suppress
from functools import partial
from itertools import chain

import attrs
import pytest

from peerturn import (
    DAMAGED,
    Claim,
    PeerturnError,
    RouteMismatch,
    Runtime,
    StoreError,
    Worker,
    testing,
)
from support import stored
from support.processes import SOAK, until

PAGE = 4_096
LEAF_PAGES = (10, 13)
WHEN_IT_WAS_DUMPED = 1_800_000_000.0
TEXTS = {
    *("title", "purpose", "context", "message", "data", "model_input", "output", "reply", "text"),
    *("reason", "report", "project", "operator", "to", "blocked_detail"),
}
"""The fields of records that hold what a person, an agent or an executor wrote."""


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    path = stored.load_dump(tmp_path_factory.mktemp("sound") / "store.db", version=2)
    Runtime(path).close()
    return path


def use(runtime):
    """What every kind of call returns. It raises what they do, but for peerturn's own errors."""
    calls = [runtime.events, partial(runtime.status, conversations=100), runtime.sources]
    with suppress(PeerturnError):
        for each in runtime.conversations():
            calls += [each.requests, each.turns, each.transcript, each.grants, each.claim]
        requester = runtime.requester("goal", "asker")
        calls += [runtime.recover, requester.agenda, partial(requester.read, limit=100)]
    returned = []
    for call in (*calls, partial(runtime.prune, 2e9)):
        with suppress(PeerturnError):
            returned.append(call())
    return returned


def texts_in(value, name=None):
    if name in TEXTS and value is not None:
        yield str(value)
    elif isinstance(value, Claim):
        yield value.model_input
    elif attrs.has(type(value)):
        for field, inner in attrs.asdict(value, recurse=False).items():
            yield from texts_in(inner, field)
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from texts_in(inner)


def outcome(path):
    """How the damage shows, and every text that the store delivers all the same."""
    try:
        runtime = Runtime(path, clock=lambda: WHEN_IT_WAS_DUMPED)
    except StoreError:
        return "refused", set()
    with runtime:
        return "named" if runtime.verify() else "unnoticed", set(texts_in(use(runtime)))


def test_a_file_cut_short_anywhere_is_refused_or_named(sound, path):
    whole = sound.read_bytes()
    for size in range(50, len(whole), 511 if SOAK else 20_011):
        path.write_bytes(whole[:size])
        assert outcome(path)[0] in ("refused", "named"), size


@pytest.mark.parametrize("fill", [bytes, random.Random(0).randbytes], ids=["zeros", "noise"])
def test_any_overwritten_page_is_refused_or_named(sound, path, fill):
    whole = sound.read_bytes()
    for start in range(0, len(whole), PAGE * (1 if SOAK else 7)):
        path.write_bytes(whole[:start] + fill(PAGE) + whole[start + PAGE :])
        assert outcome(path)[0] in ("refused", "named"), start


def leaves(whole, path, name):
    """Each one-page tree of this table or index: its start, and where its rows' pointers are."""
    size = int.from_bytes(whole[16:18])
    path.write_bytes(whole)
    with closing(sqlite3.connect(path)) as db:
        sql = "SELECT rootpage FROM sqlite_master WHERE ? IN (name, tbl_name) AND rootpage"
        starts = [(root - 1) * size for (root,) in db.execute(sql, (name,))]
    found = [
        (start, [start + 8 + 2 * row for row in range(count)])
        for start in starts
        if whole[start] in LEAF_PAGES and (count := int.from_bytes(whole[start + 3 :][:2])) > 1
    ]
    assert found
    return found


def test_an_index_that_leads_back_to_an_earlier_row_sends_no_search_round_for_ever(sound, path):
    whole = bytearray(sound.read_bytes())
    [(start, pointers)] = leaves(whole, path, "peerturn_sources_in_order")
    last_row = start + int.from_bytes(whole[pointers[-1] :][:2])
    whole[last_row + whole[last_row]] = 2  # A row starts with its length, and ends with its rowid.
    path.write_bytes(whole)
    with Runtime(path) as runtime, pytest.raises(StoreError, match="out of order"):
        runtime.sources(limit=1_000)


def test_an_index_that_lists_a_turn_in_anothers_place_is_named(sound, path):
    whole = sound.read_bytes()
    for _, (first, *_, last) in leaves(whole, path, "peerturn_entries"):
        path.write_bytes(whole[:last] + whole[first : first + 2] + whole[last + 2 :])
        assert outcome(path)[0] in ("refused", "named"), last


def test_an_erased_turn_whose_time_is_garbled_gives_a_clear_error(sound, path):
    with closing(sqlite3.connect(shutil.copy(sound, path))) as db, db:
        db.execute("UPDATE peerturn_erased_runs SET until = 'soon'")
    with Runtime(path) as runtime, pytest.raises(StoreError, match="erased Turn"):
        runtime.status(conversations=100)


@pytest.mark.parametrize("among", ["all bytes", "texts"])
def test_a_flipped_bit_never_changes_a_delivered_text_or_raises_a_plain_error(sound, path, among):
    whole, chance, outcomes = sound.read_bytes(), random.Random(0), Counter()
    _, true = outcome(shutil.copy(sound, path))
    offsets = [offset for offset, byte in enumerate(whole) if byte]
    if among == "texts":
        found = (re.finditer(re.escape(text.encode()), whole) for text in true if len(text) > 8)
        offsets = sorted({at for match in chain(*found) for at in range(*match.span())})
    for offset in chance.sample(offsets, 1_500 if SOAK else 8):
        flipped = bytearray(whole)
        flipped[offset] ^= 1 << chance.randrange(8)
        path.write_bytes(flipped)
        verdict, delivered = outcome(path)
        assert delivered <= {*true, DAMAGED}, offset
        outcomes[verdict] += 1
    assert outcomes["named"] > (outcomes.total() / 2 if SOAK else 0)  # A few flips are no sample.
    print(f"\nFlips among {among}: {dict(outcomes)}")


CHECKSUMMED = {
    "conversations": "title identity",
    "reports": "report",
    "sources": "purpose operator wants",
    "entries": "detail",
    "inputs": "message operation_id reason brief data",
    "outputs": "text",
    "conclusions": "text",
    "run_reports": "text",
    "cancellations": "operation_id reason",
    "pauses": "reason",
    "occupied": "words",
}


@pytest.mark.parametrize(
    ("table", "column"), [(table, it) for table, each in CHECKSUMMED.items() for it in each.split()]
)
def test_no_damaged_text_fails_a_list_or_an_erasure(sound, path, table, column):
    garbled = f"CAST(CAST('garbled' || {column} AS BLOB) || x'ff' AS TEXT)"
    stored.alter(shutil.copy(sound, path), f"UPDATE peerturn_{table} SET {column} = {garbled}")
    with Runtime(path, clock=lambda: WHEN_IT_WAS_DUMPED) as runtime:
        assert any("checksum" in problem.message for problem in runtime.verify())
        requester = runtime.requester("goal", "asker")
        lists = [runtime.status(conversations=100), runtime.sources(), runtime.grants()]
        lists += [requester.sources(), requester.agenda(), requester.read(limit=100)]
        for each in runtime.conversations():
            lists += [each.requests(), each.turns(), each.transcript(), each.grants()]
        assert "garbled" not in repr(lists)
        for each in runtime.conversations():
            each.erase()
        assert runtime.conversations() == []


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
