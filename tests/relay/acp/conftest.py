import pytest

from support.acp_rig import Rig, allowed


@pytest.fixture
def rig(path, runtime):
    with Rig(path) as made:
        yield made.open()


@pytest.fixture
def agent(rig):
    return rig.agent


@pytest.fixture
def editor(rig):
    return rig.editor


@pytest.fixture
def scene(rig, runtime):
    return allowed(runtime)
