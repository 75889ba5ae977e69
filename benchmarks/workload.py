"""The work that every benchmark does: a 1 KB brief and a 0.5 KB answer."""

import json
import os
import platform
import sqlite3
import uuid

from peerturn import Executor, testing

BRIEF = {
    "schema_version": "collaboration_brief_v0",
    "purpose": "Find out whether the invoice export can round a total twice, and propose a fix.",
    "context": "Totals are summed per line, converted to the customer's currency, and printed. "
    * 5,
    "constraints": ["Leave the ledger schema alone.", "Change no file.", "Use today's rates."],
    "inputs": [
        {"ref": "billing/export.py", "description": "The export", "sha256": "3c" * 32},
        {"ref": "billing/rates.py", "description": "The conversion", "sha256": "9e" * 32},
    ],
    "acceptance": ["Gives an invoice that shows it.", "Points to the lines at fault."],
    "return_requirement": "A verdict, the evidence and the smallest fix.",
}
SMALLEST_BRIEF = testing.brief("P", context="C", acceptance=["A"], return_requirement="R").to_json()
LARGEST_BRIEF = BRIEF | {"context": "x" * 6_000, "constraints": ["汇" * 258] * 12}

_ANSWER = json.dumps(
    {
        "decision": "adopt",
        "reason": "Each line is rounded before conversion, and the total after it.",
        "text": "Round once, after the converted lines have been summed. " * 6,
        "request_revision": 1,
        "request_digest": "%s",
    }
)


def answer(digest="0" * 64):
    return _ANSWER % digest


class InstantModel(Executor):
    def run(self, claim):
        return answer(claim.digest)


def new_key():
    return uuid.uuid4().hex


def ask(scene, brief=BRIEF):
    return scene.requester.request(scene.parent_request_id, scene.recipient, new_key(), brief)


def machine():
    return (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    )


def print_table(header, rows):
    """Prints a Markdown table."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
