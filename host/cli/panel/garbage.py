"""Keeping Python's search for cycles away from the first frame, and from keys."""

import gc

_FULL_SEARCH_AFTER = 10


class Collector:
    """It takes the process's collector over, so it is for the command and not for a host."""

    def __init__(self) -> None:
        self._searches = gc.get_count()[1:]
        gc.disable()  # What is made before the first frame lives until the end.

    def begin(self) -> None:
        gc.freeze()
        # Short searches often, and a long one of its own accord only if the keys never stop.
        gc.set_threshold(2_000, 10, 20 * _FULL_SEARCH_AFTER)
        gc.enable()

    def search_if_idle(self) -> None:
        """Nearly every key causes a short search, so none since the last call means no key."""
        before, self._searches = self._searches, gc.get_count()[1:]
        if self._searches == before and self._searches[-1] >= _FULL_SEARCH_AFTER:
            gc.collect()
