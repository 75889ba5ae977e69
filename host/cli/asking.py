"""What the requester's commands share: who asks, and how JSON is printed."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def requester_options(command: Command) -> Command:
    """The options that `Runtime.requester` takes."""
    options = [
        click.option("--goal-id", required=True, help="The Goal that you work in."),
        click.option("--agent-id", required=True, help="Your Agent in that Goal."),
        click.option("--goal-instance-id", help="A lifetime of the Goal. By default, your latest."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def print_json(value: object) -> None:
    """Prints UTF-8 whatever the locale, and escapes what a terminal would obey or hide."""
    lines = json.dumps(value, ensure_ascii=False, indent=2).split("\n")
    text = "\n".join(line if line.isprintable() else _escaped(line) for line in lines)
    click.echo(text.encode())


def _escaped(line: str) -> str:
    return "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in line)
