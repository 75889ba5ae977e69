"""`diagram`: the machines, and a request's path through them."""

import sys
from functools import partial
from pathlib import Path

import click

from peerturn.cli.arguments import complete
from peerturn.cli.context import Options
from peerturn.cli.screen import Screen, lang_option
from peerturn.render import diagrams
from peerturn.render.diagrams.terminal import terminal


@click.command()
@click.argument("machine", type=click.Choice(diagrams.NAMES), default="all")
@click.option(
    "--format",
    "chosen",
    type=click.Choice(diagrams.FORMATS),
    help="By default what the name after -o ends in, a list of moves at a terminal, or else "
    "mermaid. SVG and PNG need Graphviz.",
)
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file."
)
@click.option(
    "--request",
    metavar="ID",
    shell_complete=partial(complete, "request"),
    help="Mark the path that this request took.",
)
@lang_option
@click.pass_obj
def diagram(
    options: Options,
    machine: str,
    chosen: diagrams.Format | None,
    output: Path | None,
    request: str | None,
    lang: str,
) -> None:
    """Draw a state machine, or all of them."""
    format = chosen or _format_of(output)
    if format == "png" and output is None and sys.stdout.isatty():
        raise click.UsageError("A terminal cannot show a PNG. Name a file with -o.")
    timeline = []
    if request is not None:
        with options.open("read") as runtime:
            timeline = runtime.timeline(runtime.resolve("request", request))
    if chosen is None and output is None and sys.stdout.isatty():
        screen = Screen(as_json=False, lang=lang, db=options.typed_db)
        again = "diagram", machine, *(("--request", request) if request else ())
        picture = screen.footer(
            screen.words("To draw it as a picture:"), (*again, "-o", f"{machine}.svg")
        )
        screen.tell(terminal(diagrams.graph_of(machine, timeline, lang)), picture)
        return
    drawn = diagrams.diagram(machine, format, timeline=timeline, lang=lang)
    # Mermaid, Graphviz and browsers read UTF-8, whatever the locale.
    data = drawn.encode() if isinstance(drawn, str) else drawn
    if output is None:
        click.echo(data, nl=False)
        return
    try:
        output.write_bytes(data)
    except OSError as error:
        raise click.ClickException(
            f"Cannot write {click.format_filename(output)}: {error.strerror}. "
            "Check that its folder exists and is writable."
        ) from None


def _format_of(output: Path | None) -> diagrams.Format:
    if output is None:
        return "mermaid"
    if known := diagrams.SUFFIXES.get(output.suffix.lower()):
        return known
    raise click.UsageError(
        f"The name after -o ends in none of {', '.join(diagrams.SUFFIXES)}. Give --format."
    )
