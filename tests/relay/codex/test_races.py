"""Typing and asking at once, at random moments."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.model_server import answer, heard, message
from support.open_codex import RAW, newest
from support.patience import SOAK, until

pytestmark = [pytest.mark.agents, pytest.mark.timeout(3600 if SOAK else 120)]

RACES = 200 if SOAK else 8


def test_no_race_leaks_a_word_loses_a_message_or_runs_anything_twice(codex):
    seed = random.randrange(2**32)
    print("seed", seed)
    chance = random.Random(seed)

    def slow_echo(request):
        time.sleep(chance.choice([0, 0.02, 0.1]))
        yield message(answer(request, f"Re {newest(request)}"))

    def after(seconds, act, *arguments):
        time.sleep(max(seconds, 0))
        return act(*arguments)

    codex.model.usual = slow_echo
    expected = []
    for race in range(RACES):
        words, questions = f"secret {race}.", [f"question {race}{each}" for each in "ab"]
        codex.ui.type(words)
        # The key falls before, at the start of, inside, between and after the two peers' Turns.
        lead = chance.choice([chance.uniform(-0.03, 0.03), chance.uniform(-0.1, 0.4)])
        delays = [-lead, chance.uniform(0, 0.3)]
        asks = (after(it, codex.peer.ask, each) for it, each in zip(delays, questions, strict=True))
        with ThreadPoolExecutor() as pool:
            asking = pool.submit(list, asks)
            after(lead, codex.ui.press, chance.choice(["Enter", "Enter", "Tab"]))
        assert [codex.conclusion(each) for each in asking.result()] == [
            f"Re {each}" for each in questions
        ]
        until(lambda words=words: words in codex.asked)
        screen = codex.rest()
        assert not [each for each in RAW if each in screen]
        expected += [words, *questions]

    assert sorted(codex.asked) == sorted(expected)
    assert [text for text, _ in codex.transcript] == codex.asked
    assert sum("secret" in each for each in heard(codex.model.requests[-1])) == RACES
    places = [codex.asked.index(f"secret {race}.") % 3 for race in range(RACES)]
    print("The person was first, second, third:", *map(places.count, range(3)))
