"""What peerturn should do for one conversation and one source, in plain Python.

It is the oracle of the proofs, so it imports nothing from peerturn and shares none of its
structure. A Turn is named `(request, revision)`, and a person's `(key, 0)`.

    words    the machines' edges, and the form of a call
    world    what is so
    sights   what there is to see of it
    changes  the moves that calls are made of
    calls    the calls, each mirrored by the `Rig` method of the same name
"""

from support.model.calls import Model
from support.model.words import EDGES, HELD, KEPT, TABLES, Raised, Setting, Step, step

__all__ = ["EDGES", "HELD", "KEPT", "TABLES", "Model", "Raised", "Setting", "Step", "step"]
