from collections import Counter

import pytest


@pytest.fixture(scope="module")
def figures(request):
    """Counts that a file's tests add up, which are printed after the last of them."""
    counts = Counter()
    yield counts
    print(f"\n{request.path.name}: {dict(counts)}")
