"""Outside programs that some tests need. With PEERTURN_REQUIRE_ALL=1 a missing one fails."""

import os

import pytest


def need(found, remedy):
    if not found:
        (pytest.fail if os.environ.get("PEERTURN_REQUIRE_ALL") == "1" else pytest.skip)(remedy)
