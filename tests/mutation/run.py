"""Runs mutmut over `machines/`, and fails on any survivor that `survivors.toml` does not explain.

    python tests/mutation/run.py [--keep FOLDER] [--jobs N] [MUTANT_PATTERN ...]

It works on a copy, laid out as the installed package is, because mutmut takes a module's name from
its path. With `--keep`, a second run tries only what changed or survived.
"""

import argparse
import ast
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
LAYERS = {"host": "", "machines": "machines", "persistence": "persistence", "render": "render"}
CONFIG = """
[tool.pytest.ini_options]
pythonpath = ["src", "tests"]
addopts = ["--import-mode=importlib"]

[tool.mutmut]
source_paths = ["src"]
only_mutate = ["src/peerturn/machines/*"]
pytest_add_cli_args = [
    "-p", "no:xdist", "-p", "no:timeout", "-p", "no:hypothesispytest",
    # These two take a quarter of the time, which every survivor would pay.
    "-k", "not no_look_costs_more and not wrong_type_in_any_column",
]
pytest_add_cli_args_test_selection = [
    "tests/machines",
    "tests/handles",
    "tests/upkeep",
    "tests/proofs/test_checkpoints.py",
]
# These three respell a text. For a message, only a test that repeats it would notice.
disable_mutation_types = ["string.wrap", "string.lower", "string.upper"]
timeout_multiplier = 6
timeout_constant = 2
use_git_change_detection = false
"""


class Exposed(ast.NodeTransformer):
    """Rewrites what would hide a mutant."""

    def visit_FunctionDef(self, node):
        """Writes `x = property(x)` for `@property`, since mutmut passes over what is decorated."""
        self.generic_visit(node)
        decorator = " ".join(map(ast.unparse, node.decorator_list))
        if not decorator.startswith(("property", "guard(")):
            return node
        node.decorator_list = []
        return [node, *ast.parse(f"{node.name} = {decorator}({node.name})").body]

    def visit_Call(self, node):
        """Drops a machine's memory of its moves, which a mutant would inherit from earlier runs."""
        return node.args[0] if ast.unparse(node.func) == "cache" else self.generic_visit(node)


def copy_project(folder):
    package, skip = folder / "src" / "peerturn", shutil.ignore_patterns("__pycache__")
    for stale in (folder / "src", folder / "tests", folder / "mutants" / "tests"):
        shutil.rmtree(stale, ignore_errors=True)
    # mutmut refreshes the Python files of its own copy, and no others.
    for stale in (folder / "mutants").rglob("*.sql"):
        stale.unlink()
    for layer, name in LAYERS.items():
        shutil.copytree(ROOT / layer, package / name, ignore=skip)
    shutil.copytree(ROOT / "tests", folder / "tests", ignore=skip)
    for module in (package / "machines").rglob("*.py"):
        module.write_text(ast.unparse(Exposed().visit(ast.parse(module.read_text()))))
    (folder / "pyproject.toml").write_text(CONFIG)


def verdicts():
    from mutmut.stats import status_by_exit_code

    for meta in sorted(Path("mutants").rglob("*.py.meta")):
        for name, code in json.loads(meta.read_text())["exit_code_by_key"].items():
            yield name, status_by_exit_code[code]


def describe(name):
    """A mutant's function and its changed line, which outlast mutmut's numbering."""
    from mutmut.mutation.diff_apply import get_diff_for_mutant

    *_, module, function = name.split(".")
    function = function.rpartition("__mutmut_")[0][2:].replace("ǁ", ".")
    lines = get_diff_for_mutant(name).splitlines()
    return f"{module}.{function}: " + " ".join(
        line[1:].strip() for line in lines if line.startswith("+") and not line.startswith("+++")
    )


def report():
    listed = tomllib.loads(Path(__file__).with_name("survivors.toml").read_text())
    explained = {mutant for group in listed["survivors"] for mutant in group["mutants"]}
    found = dict(verdicts())
    alive = {name: describe(name) for name, it in found.items() if it in ("survived", "no tests")}
    unexplained = {name: text for name, text in alive.items() if text not in explained}
    for text in unexplained.values():
        print("Unexplained:", text)
    for text in sorted(explained - set(alive.values())):
        print("Listed, but did not survive:", text)
    counts = Counter(found.values())
    print(f"{len(found)} mutants: {dict(counts)}. Unexplained: {len(unexplained)}.")
    undecided = counts.keys() - {"killed", "timeout", "survived", "no tests"}
    return bool(unexplained or undecided or not found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="the folder to work in, and to leave behind")
    parser.add_argument("--jobs", default=str(os.cpu_count()))
    parser.add_argument("patterns", nargs="*", help="such as 'peerturn.machines.lifecycle.turns.*'")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).absolute()
        copy_project(folder)
        os.chdir(folder)
        command = [sys.executable, "-m", "mutmut", "run", "--max-children", options.jobs]
        with open("mutmut.log", "w") as log:
            if subprocess.run([*command, *options.patterns], stdout=log, stderr=log).returncode:
                return Path("mutmut.log").read_text()[-4_000:]
        return report()


if __name__ == "__main__":
    sys.exit(main())
