"""`schema`: the JSON Schema of what a requester writes."""

import click

from peerturn.cli.asking import print_json
from peerturn.machines.values.brief import Brief
from peerturn.machines.values.parties import Recipient
from peerturn.transports import parameters

_RECORDS = {"brief": Brief, "recipient": Recipient} | parameters.OPERATIONS | parameters.CONTROLS


@click.command()
@click.argument("name", type=click.Choice(list(_RECORDS)))
def schema(name: str) -> None:
    """Print the JSON Schema of a brief or an operation."""
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": name}
    print_json(heading | parameters.json_schema(_RECORDS[name]))
