"""Ways to make async calls wait, and so to decide which of them share a commit."""

import asyncio
import math
import sqlite3
from contextlib import closing, contextmanager
from unittest import mock

from peerturn.persistence.sqlite import writer


@contextmanager
def locked(path):
    """Holds the store's write lock, as another process would."""
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


async def begun(call):
    """The call as a task that has been handed to the writer."""
    task = asyncio.ensure_future(call)
    await asyncio.sleep(0)
    return task


async def together(path, *calls):
    """What each call returns or raises, when all are ready for the same commit."""

    async def outcome(call):
        try:
            return await call
        except BaseException as error:
            return error

    with mock.patch.object(writer, "_FILLING_SECONDS", math.inf):
        with locked(path):
            tasks = [await begun(outcome(call)) for call in calls]
        return await asyncio.gather(*tasks)
