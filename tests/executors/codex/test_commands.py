"""`peerturn threads`, and `peerturn connect` on a thread of Codex's."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from peerturn import Runtime, testing
from support.codex_scene import listed, peerturn

pytestmark = pytest.mark.agents
ROOT = Path(__file__).parents[3]


def named_thread(home, name):
    thread = home.new_thread()
    with home.client() as client:
        client.thread_set_name(thread, name)
    return thread


def connected(*arguments):
    return json.loads(peerturn("connect", "--json", *arguments, check=True).stdout)


def test_open_threads_are_listed_first(codex, home):
    held, closed = home.new_thread(), named_thread(home, "Odd \x1b[31mname")
    with home.client() as client:
        client.thread_resume(held)
        assert [(each["id"], each["state"], each["session_id"]) for each in listed()] == [
            (codex.thread, "open", "session-1"),
            (held, "open elsewhere", None),
            (closed, "closed", None),
        ]
        shown = peerturn("threads").stdout
    print(shown)
    assert "connected as session-1" in shown
    assert "\x1b" not in shown


def test_a_thread_is_connected_by_its_name_or_the_start_of_its_name_or_id(home):
    billing, export = named_thread(home, "Billing"), named_thread(home, "Billing export")
    for words, thread in [("billing", billing), ("Billing ex", export), (export[:13], export)]:
        identity = connected("--thread", words)["identity"]
        assert (identity["native_thread"], identity["project"]) == (thread, str(home.project))
    assert "fits 2 threads" in peerturn("connect", "--thread", "Bill").stderr


def test_connecting_the_last_thread_again_keeps_its_name(home, thread):
    first = connected("billing", "--last")
    assert first["identity"]["native_thread"] == thread
    assert connected("--last") == first


@pytest.mark.parametrize("words", ["thr_1", "01a2d647-1b80-71b2-be66-3bbaa03e0000"])
def test_a_thread_that_codex_does_not_know_is_refused(home, thread, path, words):
    refused = peerturn("connect", "billing", "--thread", words)
    assert (refused.returncode, path.exists()) == (1, False)
    assert "Codex has no thread" in refused.stderr


def test_where_codex_was_never_used_any_id_is_taken_with_a_warning(home):
    assert "does not know" in peerturn("connect", "billing", "--thread", "thr_1", check=True).stdout
    assert "no thread yet" in peerturn("connect", "--last").stderr
    assert listed() == []


def test_connecting_lists_the_executor_that_it_names(home, thread):
    assert connected("notes", "--thread", "notes-1", "--executor", "mine")["unavailable"] is None


def test_the_manuals_recipe_works_first_time_from_any_folder(codex, path, tmp_path, monkeypatch):
    page = (ROOT / "docs" / "codex-worker.md").read_text(encoding="utf-8")
    recipe = re.findall(r"<!-- not run: .* real Codex -->\n```sh\n([^`]*)```", page)
    monkeypatch.setenv("PEERTURN_DB", str(tmp_path / "new.db"))
    subprocess.run(["bash", "-euc", "".join(recipe)], cwd=tmp_path, check=True)
    with Runtime(tmp_path / "new.db") as runtime:
        requester = runtime.requester("release", "planner")
        (found,) = requester.discover("invoice-fix").recipients
        requester.request("invoice-fix", found.recipient, "op-1", testing.brief())
        peerturn("work", "--drain", check=True)
        assert [result.text for result in requester.read()] == ["For the peer."]
    codex.ui.wait_for("You said A planner may ask")
