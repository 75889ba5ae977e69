import re

import pytest

from peerturn import InvalidInput, UsageError
from peerturn.machines import MACHINES, TURN
from peerturn.render.diagrams import diagram
from support.steps import answered


def taken(text):
    return re.findall(r"--> \w+: (\w+ ✓[^<\n]*)", text)


def now(text):
    return re.findall(r'state "(.*)<br>\((now.*)\)" as', text)


@pytest.mark.parametrize("machine", MACHINES.values(), ids=MACHINES)
def test_mermaid_has_one_arrow_for_each_legal_move_and_marks_initial_and_final(machine):
    text = diagram(machine)
    states = {"[*]": None} | {id: state for state, id in re.findall(r'state "(.*)" as (.*)', text)}
    found = re.findall(r"(\S+) --> ([^\s:]+)(?:: (\w+))?", text)
    assert {(states[tail], trigger, states[head]) for tail, head, trigger in found} == {
        (None, "create", machine.initial),
        *((s, t, machine.step(s, t)) for s in machine.states for t in machine.legal(s)),
        *((state, "", None) for state in machine.final),
    }


def test_a_table_has_a_row_for_each_trigger():
    assert diagram("result", format="table").splitlines() == [
        "| trigger | from      | to       | when |",
        "| ------- | --------- | -------- | ---- |",
        "| read    | published | read     |      |",
        "| consume | read      | consumed |      |",
        "",
        "- Initial: published",
        "- Final: consumed",
    ]


def test_the_table_of_all_ends_with_how_the_machines_act_on_each_other():
    *_, between = diagram("all", "table").split("## ")
    assert re.search(r"\| answer +\| recovered +\| result +\| create +\| its one result", between)


def test_a_requests_path_and_position_are_marked_in_words_as_well_as_colour(scene):
    timeline = scene.runtime.timeline(answered(scene).request_id)
    text = diagram(TURN, timeline=timeline)
    assert taken(text) == ["create ✓", "start ✓", "save_output ✓", "publish ✓"]
    assert now(text) == [("published", "now")]
    assert "class turn_queued,turn_running,turn_saved_output visited" in text
    assert "class turn_published now" in text


def test_a_corrected_request_shows_which_revision_took_each_edge(timeline):
    text = diagram("turn", timeline=timeline)
    assert taken(text) == [
        *("create ✓ r1 r2", "start ✓ r2", "save_output ✓ r2", "supersede ✓ r1", "fail ✓ r2"),
    ]
    assert "turn_saved_output --> turn_failed: fail ✓" in text


def test_each_machine_shows_where_the_request_stands_in_it(timeline):
    assert now(diagram("all", timeline=timeline)) == [
        ("allowed", "now"),
        ("admitted", "now"),
        ("failed", "now, grant revoked"),
        ("recovered", "now"),
        ("read", "now"),
    ]
    table = diagram("turn", "table", timeline=timeline)
    assert "queued, running, saved-output ✓ r2, interrupting" in table
    assert "- Now: failed (grant revoked)" in table


def test_an_earlier_revisions_late_end_is_not_where_the_request_stands(scene):
    receipt = scene.ask()
    claim = scene.conversation.claim()
    scene.revise(receipt)
    claim.fail("Down")
    timeline = scene.runtime.timeline(receipt.request_id)
    assert now(diagram("turn", timeline=timeline)) == [("queued", "now")]


def test_a_machine_that_the_current_revision_has_not_reached_says_so(scene):
    receipt = scene.revise(answered(scene))
    text = diagram("result", timeline=scene.runtime.timeline(receipt.request_id))
    assert (taken(text), now(text)) == (["create ✓ r1"], [])
    assert f"Result of request {receipt.request_id[:8]} (none at this revision)" in text


def test_many_revisions_are_counted_and_not_listed(scene):
    receipt = scene.ask()
    for _ in range(3):
        receipt = scene.revise(receipt)
    text = diagram("turn", timeline=scene.runtime.timeline(receipt.request_id))
    assert taken(text) == ["create ✓ 4 revisions", "supersede ✓ r1 r2 r3"]


def test_a_timeline_is_the_events_of_one_request(scene):
    receipt, _ = scene.ask(), scene.ask()
    for bad in (scene.runtime.events(), receipt.request_id, receipt, None):
        with pytest.raises(InvalidInput, match="one request's events"):
            diagram("turn", timeline=bad)


def test_an_unknown_machine_or_format_is_refused_with_the_choices():
    with pytest.raises(InvalidInput, match="machine must be source or grant or revision"):
        diagram("request")
    with pytest.raises(InvalidInput, match="format must be mermaid or dot"):
        diagram("turn", format="pdf")


def test_a_failing_graphviz_is_reported_in_its_own_words(tmp_path, monkeypatch):
    program = tmp_path / "dot"
    program.write_text("#!/bin/sh\necho 'Format: \"png\" not recognized' >&2\nexit 1\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match='"png" not recognized'):
        diagram("turn", "png")


@pytest.mark.parametrize("machine", MACHINES.values(), ids=MACHINES)
def test_each_edge_is_labelled_with_the_guards_that_run(machine):
    table = diagram(machine, "table")
    rows = [
        ("create", machine.creation_guards),
        *((r.trigger, r.guards) for r in machine.transitions),
    ]
    for trigger, guards in rows:
        labels = ", ".join(guard.holds.__name__.replace("_", " ") for guard in guards)
        assert not guards or re.search(rf"^\| {trigger} .*\| {labels} +\|$", table, re.MULTILINE)


def test_in_chinese_no_label_is_left_in_english(timeline):
    table = diagram("all", "table", timeline=timeline, lang="zh")
    assert re.findall("[a-z_]{3,}", table.partition("\n")[2]) == []
