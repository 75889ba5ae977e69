import shutil

import pytest

from peerturn import testing
from support.tools import need


@pytest.fixture
def graphviz():
    need(shutil.which("dot"), "Graphviz is not installed")


@pytest.fixture
def timeline(scene):
    """Corrected while queued, refused at publication, then allowed again, released and read."""
    receipt = scene.revise(scene.ask())
    claim = scene.conversation.claim()
    scene.conversation.revoke("parent-1")
    claim.finish(testing.answer(claim))
    scene.conversation.allow("parent-1")
    scene.conversation.release(receipt.request_id)
    scene.requester.read()
    return scene.runtime.timeline(receipt.request_id)
