import pytest
from attrs import evolve

from peerturn.machines import Identity, InvalidInput, Recipient

IDENTITY = Identity("openai", "owner", "private", "/srv/app", "codex", "thr_1")
NAMES = ["provider", "operator", "audience", "project", "executor", "native_thread"]
RECIPIENT = {
    "schema_version": "collaboration_original_conversation_recipient_v0",
    "binding_id": "b" * 24,
    "session_id": "session-1",
    "identity_sha256": "c" * 64,
}


def test_the_digest_covers_every_part_of_an_identity():
    changes = [{}, *({name: "other"} for name in NAMES), {"group": True}, {"goal_id": "goal"}]
    assert len({evolve(IDENTITY, **change).sha256 for change in changes}) == len(changes)


def test_text_cannot_slide_between_the_parts_of_an_identity():
    assert evolve(IDENTITY, provider="openaio", operator="wner").sha256 != IDENTITY.sha256


def test_an_identity_is_kept_exactly_as_it_was_verified():
    assert evolve(IDENTITY, project="/srv/app ").project == "/srv/app "


@pytest.mark.parametrize("name", [*NAMES, "group", "goal_id"])
@pytest.mark.parametrize("value", ["", 1, "x" * 5_000], ids=["blank", "number", "long"])
def test_an_identity_refuses_a_bad_part_by_name(name, value):
    with pytest.raises(InvalidInput, match=name):
        evolve(IDENTITY, **{name: value})


def test_a_recipient_survives_a_round_trip():
    assert Recipient.from_json(RECIPIENT).to_json() == RECIPIENT


@pytest.mark.parametrize("key", RECIPIENT)
def test_a_recipient_needs_each_key_and_matches_it_whole(key):
    with pytest.raises(InvalidInput, match=f"missing {key}"):
        Recipient.from_json({name: value for name, value in RECIPIENT.items() if name != key})
    with pytest.raises(InvalidInput, match=f"recipient.{key}"):
        Recipient.from_json(RECIPIENT | {key: RECIPIENT[key] + "\n"})


def test_a_recipient_takes_no_other_key():
    with pytest.raises(InvalidInput, match="unknown key: 'workspace'"):
        Recipient.from_json(RECIPIENT | {"workspace": "/srv/app"})
