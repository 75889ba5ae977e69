"""A log outside the store, of what callers were told and of what reached the model."""

import json
import os
from pathlib import Path
from types import SimpleNamespace

from peerturn import Executor, testing


class Witness:
    """Processes share it. A line is one append, so the file's order is the order of events."""

    def __init__(self, path):
        self.path = Path(path)
        self.path.touch()

    def note(self, kind, **facts):
        line = json.dumps({"kind": kind, "pid": os.getpid(), **facts})
        with open(self.path, "ab", buffering=0) as file:
            # A kill can cut a write that spans two pages, so each line also ends the one before.
            file.write(f"\n{line}\t".encode())

    def notes(self, *kinds):
        lines = [line for line in self.path.read_text().split("\n") if line.endswith("\t")]
        notes = [SimpleNamespace(**json.loads(line)) for line in lines]
        return [note for note in notes if not kinds or note.kind in kinds]

    def model_calls(self):
        return [note.key for note in self.notes("model-began")]


class WitnessedModel(Executor):
    """Answers every Turn with its own key, and notes when it begins and ends."""

    def __init__(self, witness, meanwhile=lambda claim: None):
        self.witness = witness
        self.meanwhile = meanwhile

    def run(self, claim):
        turn = {"key": claim.turn.key, "session": claim.session_id}
        self.witness.note("model-began", **turn)
        self.meanwhile(claim)
        self.witness.note("model-ended", **turn)
        return testing.answer(claim, claim.turn.key)


class ObservingModel(WitnessedModel):
    """It names the conversation's identity before each start and each result."""

    def __init__(self, witness, identity):
        super().__init__(witness)
        self.identity = identity

    def observe(self, session_id):
        return self.identity


def overlaps(witness):
    """Model calls that began while a live process was still in one for the same conversation."""
    running, doomed, found = {}, set(), []
    for note in witness.notes("started", "killing", "model-began", "model-ended"):
        if note.kind == "started":
            doomed.discard(note.pid)
        elif note.kind == "killing":
            doomed.add(note.victim)
            running = {at: call for at, call in running.items() if call.pid != note.victim}
        elif note.kind == "model-ended":
            running.pop(note.session, None)
        else:
            if note.session in running:
                found.append((running[note.session].key, note.key))
            if note.pid not in doomed:
                running[note.session] = note
    return found
