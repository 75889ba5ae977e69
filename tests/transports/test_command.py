import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner
from jsonschema import Draft202012Validator

from peerturn import testing
from peerturn.cli import main
from peerturn.transports.dispatcher import dispatch
from support.entry_points import WHO, inbox_arguments, peerturn, request_parameters
from support.terminal import answer_next


def inbox(*arguments, stdin=None):
    command = ["manager-inbox", *WHO, *map(str, arguments)]
    return CliRunner().invoke(main, command, input=stdin, catch_exceptions=False)


def send(file):
    operation = ["--conversation-operation", "request", "--conversation-file", file]
    return inbox("original-conversation", *operation)


def error_of(result, code="invalid_request"):
    reply = json.loads(result.stdout)
    assert (result.exit_code, reply["ok"], reply["code"]) == (1, False, code)
    return reply["error"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_file_means_the_same_however_it_was_saved(scene, tmp_path, encoding, newline):
    parameters = request_parameters(scene, purpose="复查 the café 🧾", context="One\nTwo")
    clean = dispatch(scene.requester, "request", parameters)
    file = tmp_path / "我的 请求 (1).json"
    file.write_text(json.dumps(parameters, ensure_ascii=False, indent=2), encoding, newline=newline)
    assert json.loads(send(file).stdout) == clean | {"replayed": True}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b'{\r\n  "a": 1\r\n  "b": 2}', "not valid JSON at line 3, column 3"),
        (b"", "not valid JSON at line 1, column 1"),
        (b'{"brief": {"purpose": 1, "purpose": 2}}', "duplicate key 'purpose'"),
        (b"[" * 100_000, "nests deeper than 32 levels"),
        (b" " * 127_999 + b"{}", "over the limit of 128,000 bytes"),
        ('{"a": "café"}'.encode("cp1252"), "not valid UTF-8 at byte 11. Save it as UTF-8."),
    ],
    ids=["comma", "empty", "duplicate", "deep", "large", "legacy-encoding"],
)
def test_a_bad_file_is_refused_by_name_with_the_cause(scene, tmp_path, content, words):
    file = tmp_path / "request.json"
    file.write_bytes(content)
    error = error_of(send(file))
    assert words in error
    assert str(file) in error


def test_a_file_exactly_at_the_limit_is_accepted(scene, tmp_path):
    file = tmp_path / "request.json"
    file.write_text(json.dumps(request_parameters(scene)).ljust(128_000))
    assert send(file).exit_code == 0


def test_input_past_the_limit_is_refused_without_waiting_for_its_end(scene, path):
    command = peerturn(path, "manager-inbox", *WHO, *inbox_arguments("request", {}))
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b" " * 128_001)
        process.stdin.flush()
        assert "128,000 bytes" in json.load(process.stdout)["error"]


@pytest.mark.parametrize("name", ["missing.json", "."])
def test_a_file_that_cannot_be_read_is_a_reply(scene, tmp_path, name):
    assert "cannot be read" in error_of(send(tmp_path / name))


def test_a_missing_store_is_a_reply_and_is_not_created(path):
    assert "There is no store" in error_of(inbox("read"), "store_error")
    assert not path.exists()


def test_an_unknown_requester_is_a_reply_and_is_not_registered(runtime):
    for _ in range(2):
        assert "is not registered" in error_of(inbox("read"), "not_found")


def test_an_ended_lifetime_can_be_named_to_fetch_its_results(scene):
    scene.ask()
    answer_next(scene)
    scene.runtime.end_goal("source-goal")
    scene.runtime.register("source-goal", "requester")
    latest, ended = (
        json.loads(inbox("read", *flags).stdout)["peer_returns"]["items"]
        for flags in ([], ["--goal-instance-id", scene.requester.goal_instance_id])
    )
    assert (len(latest), len(ended)) == (0, 1)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["acknowledge-return"], "acknowledge-return needs --request-id."),
        (["agenda", "--result-key", "conclusion"], "agenda does not take --result-key."),
    ],
)
def test_a_missing_or_foreign_option_is_a_usage_error(arguments, words):
    result = inbox(*arguments)
    assert result.exit_code == 2
    assert words in result.stderr


def test_a_reply_is_utf_8_in_any_locale_and_holds_nothing_that_a_terminal_obeys(scene, path):
    text = "结论 \x1b[2J \x9b31m \u202e \u2028 \U000e0041 end"
    scene.ask()
    answer_next(scene, text)
    printed = subprocess.check_output(
        peerturn(path, "manager-inbox", *WHO, "read"),
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    ).decode()
    assert "结论" in printed
    assert printed.replace("\n", "").isprintable()
    assert json.loads(printed)["peer_returns"]["items"][0]["text"] == text


def test_the_direct_path_imports_nothing_slow(scene, path):
    python, *command = peerturn(path, "manager-inbox", *WHO, *inbox_arguments("request", {}))
    done = subprocess.run(
        [python, "-X", "importtime", *command],
        input=json.dumps(request_parameters(scene)),
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "sqlite3" in imported
    assert not imported & {"asyncio", "filelock", "http", "mcp", "rich", "sqlite_utils", "ssl"}


@pytest.mark.parametrize(
    ("arguments", "library", "extra"),
    [(["mcp", *WHO], "mcp", "mcp"), (["serve", "--port", "0"], "uvicorn", "http")],
)
def test_a_missing_extra_says_how_to_install_it(arguments, library, extra):
    code = f"import sys; sys.modules[{library!r}] = None; from peerturn.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith(f'pip install ".[{extra}]"\n')
    assert "Traceback" not in done.stderr


def schema(name):
    printed = json.loads(CliRunner().invoke(main, ["schema", name]).stdout)
    Draft202012Validator.check_schema(printed)
    return Draft202012Validator(printed)


def damaged(value):
    """Copies of a JSON value, each with one thing wrong."""
    yield from (None, 1.5, "" if isinstance(value, str) else "text")
    if isinstance(value, dict):
        yield value | {"extra": 1}
        for key, item in value.items():
            yield {other: value[other] for other in value if other != key}
            yield from (value | {key: changed} for changed in damaged(item))
    elif isinstance(value, list):
        yield value * 13
        yield from ([changed] for changed in damaged(value[0]))
    elif isinstance(value, str):
        yield "x" * 6_001


def test_the_schemas_accept_and_refuse_what_the_operations_do(scene):
    request = request_parameters(
        scene, constraints=["A"], inputs=[{"ref": "a", "description": "A"}]
    )
    receipt = scene.ask()
    change = {"operation_id": "c:1", "expected_revision": 1, "expected_digest": receipt.digest}
    change |= {"reason": "Changed"}
    address = {"recipient": request["recipient"], "request_id": receipt.request_id}
    controls = {"inspect": {}, "cancel": change, "revise": change | {"brief": request["brief"]}}
    samples = [
        ("discover", {"parent_request_id": scene.parent_request_id}),
        ("request", request),
        ("read", {"cursor": "1", "limit": 5, "request_id": receipt.request_id}),
        ("consume", {"request_id": receipt.request_id, "result_key": "conclusion"}),
        ("agenda", {"limit": 5}),
        ("sources", {}),
        *(
            ("control", address | {"control": name, "parameters": parameters})
            for name in controls
            for parameters in controls.values()
        ),
    ]
    for operation, sample in samples:
        validator = schema(operation)
        for value in (sample, *damaged(sample)):
            refused = dispatch(scene.requester, operation, value).get("code") == "invalid_request"
            assert validator.is_valid(value) is not refused, value
    assert all(schema(name).is_valid(parameters) for name, parameters in controls.items())
    assert schema("brief").is_valid(testing.brief().to_json())
    assert not schema("brief").is_valid(request["recipient"])
