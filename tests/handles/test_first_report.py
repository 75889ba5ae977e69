import sqlite3
from contextlib import closing

import pytest

from peerturn import InvalidInput, Runtime, StoreError, testing


def test_the_first_report_about_an_identity_is_kept_for_good(runtime, path):
    identity = testing.identity()
    assert runtime.first_report(identity, {"operator": "a"}) == {"operator": "a"}
    with Runtime(path) as reopened:
        assert reopened.first_report(identity, {"operator": "b"}) == {"operator": "a"}


def test_each_identity_has_a_first_report_of_its_own(runtime):
    runtime.first_report(testing.identity(), {"operator": "a"})
    other = testing.identity(project="elsewhere")
    assert runtime.first_report(other, {"operator": "b"}) == {"operator": "b"}


def test_a_report_that_is_refused_is_not_the_first(runtime):
    with pytest.raises(InvalidInput, match=r"report\.operator"):
        runtime.first_report(testing.identity(), {"operator": None})
    assert runtime.first_report(testing.identity(), {"operator": "a"}) == {"operator": "a"}


def test_a_report_that_cannot_be_found_again_is_damage_and_is_not_tried_for_ever(runtime, path):
    with closing(sqlite3.connect(path)) as db:
        db.execute(
            "CREATE TRIGGER lose BEFORE INSERT ON peerturn_reports BEGIN SELECT RAISE(IGNORE); END"
        )
    with pytest.raises(StoreError, match="damaged: the first report"):
        runtime.first_report(testing.identity(), {"operator": "a"})
