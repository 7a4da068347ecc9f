import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dqn_driver.task.actions import STOP
from dqn_driver.task.decision import Decision, Stage
from dqn_driver.task.rates import Lateness
from dqn_driver.training.config import Config, vehicle_of


def gate_for(settings):
    return vehicle_of(Config({"head": "particles"}, mode="drive", **settings)).gate()


def decision(steering=1.0, throttle=1.0, speed=9.0):
    return Decision(steering, throttle, 0.0, speed, 0, False, 1, np.zeros(5), np.zeros(2))


@given(st.lists(st.tuples(*[st.floats(allow_subnormal=False)] * 3), min_size=1))
def test_whatever_is_decided_commands_keep_to_the_limits(decisions):
    gate, before = gate_for({"vehicle": "twist", "armed": True, "max_steering_rate": 2.0}), 0
    for step, numbers in enumerate([(0, 0, 1)] * 7 + decisions):
        gate.decision = replace(decision(*numbers), received=step / 10, changed=step / 10)
        command, reason = gate.command(step / 10)
        assert reason or all(map(math.isfinite, numbers))
        assert step != 6 or not reason
        assert command == STOP if reason else abs(command.controls.steering - before) < 0.2001
        assert 0 <= command.speed <= 1
        assert abs(before := command.controls.steering) <= 1


@pytest.mark.parametrize(
    ("speed", "pedals", "reason"),
    [(0, (1, 0), ""), (6, (0, 1), ""), (math.nan, (0, 1), "non_finite_odometry")],
)
def test_the_speed_cap_overrides_the_pedals(speed, pedals, reason):
    gate = gate_for({"vehicle": "airsim", "max_speed": 3.0})
    gate.on_odometry(speed, 0)
    gate.decision = replace(decision(), received=0, changed=0)
    command, stopped_by = gate.command(0)
    assert (command.controls[1:], stopped_by) == (pedals, reason)


def test_a_still_picture_is_a_fault_only_once_the_car_moves_and_then_until_it_changes():
    gate = gate_for({"vehicle": "airsim"})

    gate.command(4.9)

    def reason(now, speed, changed=0):
        gate.on_odometry(speed, now)
        gate.decision = replace(decision(), received=now, changed=changed)
        return gate.reason_to_stop(now)

    assert [reason(5, 0), reason(5.1, 1), reason(5.3, 1), reason(6, 0), reason(7, 0, 7)] == [
        "",
        "",
        "camera_frozen",
        "camera_frozen",
        "",
    ]


@pytest.mark.parametrize(("uncertainty", "speed"), [(0.1, 8), (0.4, 4), (99, 2.4)])
def test_an_unsure_policy_is_slowed(uncertainty, speed):
    limits = {"armed": True, "max_speed": 8.0, "uncertainty_limit": 0.2}
    gate = gate_for({"vehicle": "airsim", **limits})
    gate.on_odometry(7.0, 0)
    gate.decision = replace(decision(), uncertainty=uncertainty, received=0, changed=0)
    command, _ = gate.command(0)
    assert (command.speed, command.controls.brake > 0) == (speed, speed < 7)


def drive_through(silences, armed_at=None):
    """The ticks, of 20 ms, at which a real vehicle moves. Decisions stop during each silence."""
    gate, moving = gate_for({"vehicle": "twist", "armed": True}), []
    for tick in range(1000):
        if not any(start <= tick < end for start, end in silences):
            gate.on_decision(replace(decision(), received=tick / 50, changed=tick / 50))
        if tick == armed_at:
            gate.arm(tick / 50)
        moving += [tick] * (gate.command(tick / 50)[0] != STOP)
    return moving


def test_a_real_vehicle_rides_out_one_moment_and_no_more():
    assert drive_through([(0, 100)])[0] == pytest.approx(125, abs=1)
    assert drive_through([(100, 120)])[-1] == drive_through([(100, 120), (700, 720)])[-1] == 999
    assert drive_through([(100, 120), (300, 320)])[-1] < 320
    assert drive_through([(100, 140)])[-1] == drive_through([(100, 140)], armed_at=150)[-1] < 120
    assert drive_through([(100, 140)], armed_at=200)[-1] == 999


@pytest.mark.parametrize(
    ("offsets", "age"),
    [([2, 2], 2), ([-5, -5], 0), ([1e9, 1e9], 0), ([1e9, 1e9 + 2], 2), ([0, 1e9], 0)],
)
def test_frames_are_aged_by_our_clock_or_else_against_their_best(offsets, age):
    lateness = Lateness()
    ages = [lateness.of(2e9 + i / 10 - offset, 2e9 + i / 10) for i, offset in enumerate(offsets)]
    assert ages[-1] == pytest.approx(age, abs=0.05)


def test_a_capped_car_steers_over_the_same_distance_at_any_cap_but_a_teacher_is_obeyed_at_once():
    def metres_to_half_lock(cap, **changes):
        gate = gate_for({"max_speed": cap})
        for step in range(1, 100):
            gate.decision = replace(decision(), received=0, changed=0, position=step, **changes)
            if gate.command(0)[0].controls.steering >= 0.5:
                return (step - 1) / 10 * cap

    assert 1.5 < metres_to_half_lock(1.0) < 2
    assert 1 < metres_to_half_lock(3.0) < 1.5
    assert metres_to_half_lock(9.0) == metres_to_half_lock(1.0, stage=Stage.SUPERVISED) == 0
