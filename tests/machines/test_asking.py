"""What `ask` calls a question, and when it takes one to be over."""

import re
from types import SimpleNamespace

from peerturn import AnswerState, RequesterRef, Stage, testing
from peerturn.machines import asking
from peerturn.machines.progress import Action


def test_a_source_is_named_after_its_requester_and_its_job():
    one, other = (RequesterRef("goal", "ginst_" + "1" * 32, agent) for agent in ("one", "other"))
    name = asking.source_id(one, "Ship it")
    assert re.fullmatch("job-[0-9a-f]{16}", name)
    assert name == asking.source_id(one, "Ship it")
    assert name not in (asking.source_id(other, "Ship it"), asking.source_id(one, "Test it"))


def test_a_purpose_may_be_a_question_if_a_brief_has_it_or_ask_opened_the_source():
    requester = RequesterRef("goal", "ginst_" + "1" * 32, "one")
    by_ask, by_hand = (
        SimpleNamespace(parent_request_id=name, requester=requester, purpose="Ship it")
        for name in (asking.source_id(requester, "Ship it"), "parent-1")
    )
    assert asking.may_be_a_question(by_ask, quotes_a_brief=False)
    assert asking.may_be_a_question(by_hand, quotes_a_brief=True)
    assert not asking.may_be_a_question(by_hand, quotes_a_brief=False)


def test_a_question_is_named_after_its_job_its_conversation_its_brief_and_its_time():
    brief = testing.brief()
    variants = [
        ("job", "here", brief, 0),
        ("another", "here", brief, 0),
        ("job", "there", brief, 0),
        ("job", "here", testing.brief("Another"), 0),
        ("job", "here", brief, 1),
    ]
    names = [asking.operation_id(*each) for each in variants]
    assert re.fullmatch("ask-[0-9a-f]{32}-0", names[0])
    assert len(set(names)) == len(variants)


def test_only_the_askers_own_act_ends_a_question():
    assert set(filter(asking.is_over, Stage)) == {"consumed", "cancelled"}
    assert set(filter(asking.is_fruitless, Stage)) == {"failed", "cancelled"}


def view(stage, *actions, answer=None):
    return SimpleNamespace(stage=stage, actions=actions, answer_state=answer)


def test_an_answer_is_worth_waiting_for_unless_its_owner_must_act():
    awaited = {each for each in AnswerState if asking.is_under_way(view(Stage.FAILED, answer=each))}
    assert awaited == {"owed", "unverified"}


def test_a_request_is_under_way_in_its_queue_or_before_it_unless_it_must_be_asked_again():
    assert asking.is_under_way(view(Stage.QUEUED))
    assert asking.is_under_way(view(Stage.PENDING, Action.RETRY))
    assert not asking.is_under_way(view(Stage.PENDING, Action.ALLOW))
    assert not asking.is_under_way(view(Stage.QUEUED, Action.ASK_AGAIN))


def test_an_answer_may_yet_be_published_until_it_is_recovered_or_given_up():
    kept = filter(asking.may_yet_be_published, [None, *AnswerState])
    assert set(kept) == {"owed", "unverified", "withheld"}


def test_only_an_unread_result_is_news():
    assert [stage for stage in Stage if asking.has_news([Stage.QUEUED, stage])] == ["published"]
