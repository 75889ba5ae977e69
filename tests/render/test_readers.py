"""What Graphviz and Mermaid themselves make of the diagrams."""

import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from peerturn.machines import COUPLINGS, MACHINES
from peerturn.render.diagrams import NAMES, diagram
from support.tools import need

HERE = Path(__file__).parent
INSTALL_MERMAID = "npm install --no-save --no-package-lock --prefix tests/render mermaid@13.0.0"


def squeezed(text):
    return "".join(text.split())


def visible(svg):
    root = ElementTree.fromstring(svg)
    shown = [*root.iterfind(".//{*}text"), *root.iterfind(".//{*}foreignObject")]
    return squeezed("".join(text for element in shown for text in element.itertext()))


def assert_shows_everything(name, svg):
    machines = MACHINES.values() if name == "all" else [MACHINES[name]]
    rows = [row for machine in machines for row in machine.transitions]
    expected = [state for machine in machines for state in machine.states]
    expected += [text for row in rows for text in (row.trigger, row.when)]
    if name == "all":
        expected += [text for c in COUPLINGS for text in (f"{c.state} → {c.trigger}", c.when)]
    shown = visible(svg)
    assert [text for text in expected if squeezed(text) not in shown] == []


def laid_out(source):
    done = subprocess.run(["dot", "-Tjson0"], input=source.encode(), capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout)


def arrows(layout, keep=lambda edge: True):
    """Pairs of node names, with the points where edges meet followed through."""
    names = [node["name"] for node in layout["objects"]]
    pairs = {(names[e["tail"]], names[e["head"]]) for e in layout["edges"] if keep(e)}
    onward = {tail: head for tail, head in pairs if "_on_" in tail}
    return {(tail, onward.get(head, head)) for tail, head in pairs if tail not in onward}


@pytest.mark.parametrize("name", MACHINES)
def test_graphviz_reads_exactly_the_tables_edges_with_initial_and_final_marked(graphviz, name):
    machine, layout = MACHINES[name], laid_out(diagram(name, "dot"))
    node = {state: f"{name}_{state.replace('-', '_')}" for state in machine.states}
    assert arrows(layout) == {(name, node[machine.initial])} | {
        (node[state], node[machine.step(state, trigger)])
        for state in machine.states
        for trigger in machine.legal(state)
    }
    doubled = {each["name"] for each in layout["objects"] if each.get("peripheries") == "2"}
    assert doubled == {node[state] for state in machine.final}


def test_graphviz_draws_bold_the_path_that_a_request_took_and_no_other(graphviz, timeline):
    layout = laid_out(diagram("turn", "dot", timeline=timeline))
    assert arrows(layout, lambda edge: "penwidth" in edge) == {
        ("turn", "turn_queued"),
        ("turn_queued", "turn_superseded"),
        ("turn_queued", "turn_running"),
        ("turn_running", "turn_saved_output"),
        ("turn_saved_output", "turn_failed"),
    }


def test_graphviz_joins_the_machines_that_act_on_each_other(graphviz, timeline):
    edges = laid_out(diagram("all", "dot", timeline=timeline))["edges"]
    tails = {edge["head"]: edge["ltail"] for edge in edges if "ltail" in edge}
    assert {(tails[edge["tail"]], edge["lhead"]) for edge in edges if "lhead" in edge} == {
        (f"cluster_{each.machine}", f"cluster_{each.target}") for each in COUPLINGS
    }


@pytest.mark.parametrize("name", NAMES)
def test_an_svg_shows_every_state_trigger_and_condition(graphviz, name):
    assert_shows_everything(name, diagram(name, "svg"))


@pytest.mark.parametrize("name", NAMES)
def test_a_committed_svg_shows_every_state_trigger_and_condition(name):
    assert_shows_everything(name, (HERE.parents[1] / "diagrams" / f"{name}.svg").read_bytes())


def test_mermaid_accepts_every_diagram_and_shows_all_of_it(timeline):
    need(shutil.which("node") and (HERE / "node_modules/mermaid").exists(), INSTALL_MERMAID)
    names = [*NAMES, *NAMES]
    texts = [diagram(name, timeline=events) for events in ([], timeline) for name in NAMES]
    broken = texts[0].replace("-->", "->", 1) + "state {"
    output = subprocess.check_output(
        ["node", HERE / "render.mjs"],
        input=json.dumps([*texts, diagram("all", lang="zh"), broken]).encode(),
    )
    *outcomes, chinese, control = json.loads(output)
    assert "error" in control
    assert "排在队首" in visible(chinese["svg"])
    for name, outcome in zip(names, outcomes, strict=True):
        assert (outcome.get("error"), outcome.get("warnings")) == (None, [])
        assert_shows_everything(name, outcome["svg"])
    assert "failed(now,grantrevoked)" in visible(outcomes[-1]["svg"])
