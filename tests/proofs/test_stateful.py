"""Long random histories on a real file, past the bounds of the exploration."""

import tempfile
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from support import looking, promises
from support.choices import Bound, mishap_steps, ordinary_steps
from support.effort import examples
from support.lockstep import Lockstep
from support.model import Setting, step

BOUND = Bound(requests=3, revisions=20, human_turns=3)
SIDES = st.sampled_from([0, 0, 1])
MOST_ROUNDS = 60
SETTINGS = st.builds(
    Setting,
    queue_limit=st.integers(1, 3),
    revision_limit=st.integers(1, 4),
    turns_per_hour=st.sampled_from([None, 1, 2]),
    observes=st.booleans(),
    deadlines=st.booleans(),
    names_operator=st.booleans(),
    asks_itself=st.booleans(),
)


def rare_steps(model):
    """What the exploration leaves out: other addresses, unlisted executors, rarer calls."""
    yield from (step("set_listed", not model.listed), step("observe", "group"))
    yield from (step("request", "z", "other"), step("replace_twin"), step("end_goal"))
    yield from (step("claim", turn) for turn in model.queue)
    yield from (step("leave", turn) for turn, slot in model.slots.items() if slot.claim_open)
    for request, address in model.addresses.items():
        yield step("request", request, "original" if address == "other" else "other")
        yield step("use_old_basis", request, "cancel")
        yield from (step("trespass", request, call) for call in ("inspect", "cancel", "consume"))


class TwoConversations(RuleBasedStateMachine):
    world = None
    calls = 0

    @initialize(setting=SETTINGS)
    def open(self, setting):
        self.folder = tempfile.TemporaryDirectory()
        self.world = Lockstep(Path(self.folder.name, "store.db"), setting, ("s", "t"))
        self.agreed = True

    @rule(side=SIDES, request=st.sampled_from("abc"))
    def ask(self, side, request):
        self.take(step("request", request, "original"), side)

    @rule(side=SIDES, data=st.data())
    def move_on(self, side, data):
        """Chance alone would seldom get a request to its end."""
        model, views = self.model(side), looking.views(self.world.rigs[side])
        advice = [promises.advised(model, request, view) for request, view in views.items()]
        self.choose([*filter(None, advice), step("claim")], side, data)

    @rule(side=SIDES, data=st.data(), veto=st.sampled_from([False, False, False, True]))
    def call(self, side, data, veto):
        steps = ordinary_steps(self.model(side), BOUND)
        self.choose([each._replace(veto=veto) for each in steps], side, data)

    @rule(side=SIDES, data=st.data())
    def go_wrong(self, side, data):
        model = self.model(side)
        self.choose([*reversed(list(mishap_steps(model))), *rare_steps(model)], side, data)

    @rule(side=SIDES, data=st.data(), veto=st.booleans())
    def act_on_the_held_turn(self, side, data, veto):
        model = self.model(side)
        steps = [*ordinary_steps(model, BOUND), *mishap_steps(model), *rare_steps(model)]
        held = [each._replace(veto=veto) for each in steps if model.held() in each.arguments]
        self.choose(held or [step("claim")], side, data)

    @invariant()
    def the_store_shows_what_the_model_does(self):
        self.agreed = False
        self.world.check()
        self.agreed = True

    def teardown(self):
        if self.world is None:
            return
        try:
            if self.agreed:
                self.world.verify()
                for side in (0, 1):
                    for request in self.model(side).addresses:
                        self.follow_next_step_to_the_end(request, side)
                self.world.check()
        finally:
            self.world.close()
            self.folder.cleanup()

    def follow_next_step_to_the_end(self, request, side):
        """Does all that each `next_step` says, in its order, before it looks again."""
        for _ in range(MOST_ROUNDS):
            view = looking.views(self.world.rigs[side])[request]
            if not promises.advised(self.model(side), request, view):
                return
            for action in view.actions:
                if action == "ask_again":
                    break
                self.take(promises.step_for(action, self.model(side), request), side)
        raise AssertionError(f"Request {request} does not end: {view.next_step}")

    def model(self, side):
        return self.world.models[self.world.rigs[side]]

    def choose(self, steps, side, data):
        self.take(data.draw(st.sampled_from(steps)), side)

    def take(self, taken, side):
        TwoConversations.calls += 1
        self.agreed = False
        self.world.take(taken, self.world.rigs[side])
        self.agreed = True


def test_random_histories_agree_with_the_model_and_every_request_can_end():
    run_state_machine_as_test(TwoConversations, settings=examples(25, 600, stateful_step_count=60))
    print(f"\n{TwoConversations.calls:,} calls")
