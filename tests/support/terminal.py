"""Running commands in this process, and reading what a view shows."""

import io
import json
import re
import shlex

from click.testing import CliRunner
from rich.console import Console

from peerturn import testing
from peerturn.cli import main

PLAIN = {"LC_ALL": "C.UTF-8", "FORCE_COLOR": None, "NO_COLOR": None, "TTY_COMPATIBLE": None}


def run(*arguments, status=0, columns=200, env=None, input=None):
    """Runs `peerturn` on the test's store. An uncaught exception fails the test as itself."""
    done = CliRunner().invoke(
        main,
        [str(argument) for argument in arguments],
        input=input,
        env=PLAIN | {"COLUMNS": str(columns)} | (env or {}),
        prog_name="peerturn",
        catch_exceptions=False,
    )
    assert done.exit_code == status, done.output
    return done


def shown(*arguments, **options):
    return run(*arguments, **options).stdout


def data(*arguments, **options):
    return json.loads(shown(*arguments, "--json", **options))


def suggested(output):
    """The arguments of each command that the output says to type."""
    joined = output.replace("\\\n", "")
    return [shlex.split(line) for line in re.findall(r"\$ peerturn (.*)", joined)]


def drawn(view, columns):
    console = Console(file=io.StringIO(), width=columns, force_terminal=False)
    console.print(view, crop=False)
    return console.file.getvalue()


def squeezed(text):
    """Without the spaces, line breaks and quotation bars that a layout adds."""
    return re.sub(r"[ \n│]", "", text)


def answer_next(scene, text="It holds.", **answer):
    with scene.conversation.claim() as claim:
        return claim.finish(testing.answer(claim, text, **answer))


def finish(scene, purpose="Done long ago"):
    receipt = scene.ask(purpose)
    answer_next(scene)
    scene.requester.read(request_id=receipt.request_id)
    scene.requester.consume(receipt.request_id)
    return receipt


def wanting(runtime, source="fix-1", purpose="Fix the rounding", *, to=None):
    """A source that waits for a grant."""
    requester = runtime.register("goal", "agent")
    requester.open_source(source, purpose)
    if to is not None:
        requester.ask_for_grant(source, to=to)
    return requester


def withheld(scene, text="The secret plan"):
    """A request whose answer came after a revoke."""
    receipt = scene.ask()
    with scene.conversation.claim() as claim:
        scene.conversation.revoke(scene.parent_request_id)
        claim.finish(testing.answer(claim, text))
    return receipt


def failed(scene, purpose="Doomed"):
    receipt = scene.ask(purpose)
    scene.conversation.claim().fail("It broke")
    return receipt
