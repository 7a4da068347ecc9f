"""A person's right of way at the gate, and what their takeovers teach."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import random_policy

from dqn_driver.core.errors import UserError
from dqn_driver.policy.file import Policy
from dqn_driver.ros.launching.plans import plan
from dqn_driver.task.actions import STOP, Command, Controls
from dqn_driver.task.decision import Decision
from dqn_driver.task.gate import Phase
from dqn_driver.task.person import Control, Driver
from dqn_driver.task.referee import Ending
from dqn_driver.task.takeovers import TakeoverReferee
from dqn_driver.training.config import Config, vehicle_of
from dqn_driver.training.request import Request
from dqn_driver.training.trainer import Trainer

CONFIG = Config(vehicle="ackermann", car="donkey", reward="takeovers")
POLICY_STEERS = 0.5
CENTRED, FORWARDS, BUTTON = (0, 0, False), (0, 1, False), (0, 0, True)
STICK = st.floats(-1, 1, allow_subnormal=False)


class Bench:
    """A gate, with a policy that decides and a gamepad that repeats itself."""

    def __init__(self):
        self.gate, self.now = vehicle_of(CONFIG).gate(), 0.0
        self.gate.on_phase(Phase.DRIVE)
        assert self.hold(FORWARDS, 1) == (STOP, "disarmed")
        self.hold(CENTRED, 0.5)
        assert not self.gate.arm(self.now)

    def hold(self, stick, seconds=0.05):
        for _ in range(round(seconds / 0.05)):
            self.now += 0.05
            decision = Decision(POLICY_STEERS, 1, 0, 1.0, 3, False, 1, np.zeros(5), np.zeros(0))
            decision.received = decision.changed = self.now
            self.gate.on_decision(decision)
            if stick:
                self.gate.person.on_gamepad(*stick, self.now)
            sent = self.gate.command(self.now)
        return sent

    def hand_over(self, stick=FORWARDS):
        self.hold(stick, 0.2)
        command, _ = self.hold(CENTRED, 1)
        assert command.controls.steering == POLICY_STEERS
        return command


def test_the_policy_drives_only_after_the_person_has_and_no_faster():
    bench = Bench()
    assert bench.hold(CENTRED, 2) == (STOP, "waiting_for_person")
    assert bench.hand_over((0, 0.4, False)).speed == pytest.approx(0.4)


@given(STICK, STICK.filter(lambda forwards: abs(forwards) >= 0.1))
def test_a_takeover_passes_at_once_and_as_it_was_given(left, forwards):
    bench = Bench()
    bench.hand_over()
    command, reason = bench.hold((left, forwards, False))
    assert (command.controls.steering, command.speed, reason) == (-left, forwards, "")
    assert bench.gate.control.driver == Driver.PERSON


@pytest.mark.parametrize(("asked", "sent"), [(5, 1), (-5, -1), (math.inf, 0)])
def test_a_person_is_held_to_the_speed_cap_and_the_emergency_stop(asked, sent):
    bench = Bench()
    bench.gate.person.on_command(Command(Controls(0, 0, 0), asked), bench.now)
    assert bench.hold(None)[0].speed == sent
    bench.gate.emergency_stop = True
    assert bench.hold(FORWARDS) == (STOP, "emergency_stop")


def test_a_button_parks_the_car_and_reversing_does_not_hand_it_back():
    bench = Bench()
    bench.hand_over()
    assert bench.hold(BUTTON)[0].speed == 0
    assert bench.hold((0, -1, False), 1)[0].speed == -1
    assert bench.hold(CENTRED, 2) == (STOP, "waiting_for_person")
    bench.hand_over()


@pytest.mark.parametrize("stick", [FORWARDS, CENTRED])
def test_a_lost_gamepad_stops_and_disarms_the_car_whoever_was_driving(stick):
    bench = Bench()
    bench.hand_over()
    bench.hold(stick)
    assert bench.hold(None, 0.3) == (STOP, "gamepad_lost")
    bench.hold(None, 0.5)
    assert bench.hold(FORWARDS, 1) == (STOP, "disarmed")


def test_a_wall_in_the_lens_stops_the_policy_and_lets_the_person_back_away():
    bench = Bench()
    bench.hand_over()
    bench.gate.camera_fault = "camera_blank"
    assert bench.hold(CENTRED, 1) == (STOP, "camera_blank")
    assert bench.hold((0, -1, False))[0].speed == -1
    bench.gate.camera_fault = ""
    assert bench.hold(CENTRED, 1) == (STOP, "waiting_for_person")


def judged(spells, moves=True):
    """Each spell is a driver, a speed and a number of frames. Gives outcomes by frame."""
    referee, rng, outcomes = TakeoverReferee(CONFIG), np.random.default_rng(0), {}
    controls = [Control(who, True, 0, speed) for who, speed, count in spells for _ in range(count)]
    for frame, control in enumerate(controls):
        picture = rng.integers(0, 256, (4, 4, 3), np.uint8) * moves
        outcomes |= referee.judge(frame, frame, picture, control)
    return outcomes


def test_a_takeover_counts_against_what_the_person_saw_a_reaction_time_before():
    outcomes = judged([(Driver.POLICY, 1, 20), (Driver.PERSON, 1, 10)])
    assert [frame for frame, outcome in outcomes.items() if outcome.ending] == [16]
    assert outcomes[16].ending == Ending.TAKEOVER
    assert not outcomes.keys() & {17, 18, 19}
    assert (outcomes[20].episode, outcomes[20].step) == (outcomes[16].episode + 1, 0)
    assert (outcomes[15].reward, outcomes[22].reward) == (pytest.approx(0.1), 0)


@pytest.mark.parametrize("speed", [0, -1])
def test_fetching_the_car_teaches_nothing(speed):
    outcomes = judged([(Driver.POLICY, 1, 10), (Driver.PERSON, speed, 30), (Driver.PERSON, 1, 9)])
    assert outcomes[6].ending == Ending.TAKEOVER
    assert sorted(outcomes) == [*range(7), *range(40, 45)]


def test_a_fault_is_not_blamed_on_the_policy_but_a_picture_that_stands_is():
    def endings(outcomes):
        return [outcome.ending for outcome in outcomes.values() if outcome.ending]

    assert endings(judged([(Driver.POLICY, 1, 30), (Driver.NOBODY, 0, 5)])) == [Ending.TIME_LIMIT]
    assert endings(judged([(Driver.POLICY, 1, 30)], moves=False)) == [Ending.STALLED]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"reset": "/reset"}, "needs odometry"),
        ({"teacher": "scripted"}, "needs odometry"),
        ({"teacher_topic": "command"}, "must not be the command_topic"),
        ({"reward_distance": "1"}, "would do nothing"),
        ({"algorithm": "ppo"}, "ppo"),
    ],
)
def test_what_cannot_work_without_a_map_is_refused(tmp_path, arguments, cause):
    with pytest.raises(UserError, match=cause):
        plan("train", {"vehicle": "twist", "run_dir": str(tmp_path / "run"), **arguments})


def test_a_pre_trained_policy_gets_fine_steering_between_its_own(tmp_path):
    random_policy().save(path := tmp_path / "coarse")
    request = Request("train", {"vehicle": "twist", "policy": path, "run_dir": tmp_path / "run"})
    request.begin_run()
    fine, coarse = Trainer(config := request.config()).policy(), Policy.load(path)
    frames = np.random.default_rng(0).integers(
        0, 255, (config.stack_depth, *config.frame_shape), np.uint8
    )
    before, after = (
        policy.network()(frames, np.zeros(config.command_history, "f")) for policy in (coarse, fine)
    )
    between = np.interp(config.steering_values, coarse.settings.steering_values, before)
    assert len(after) == 31
    assert np.diff(after) == pytest.approx(np.diff(between), abs=1e-4)
