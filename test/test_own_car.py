"""Training on someone else's car, which is reached only through its topics."""

import json
import sys
import time
from pathlib import Path

import cv2
import pytest
from geometry_msgs.msg import Twist
from processes import episodes, summary, wait_until
from sensor_msgs.msg import Joy
from std_srvs.srv import Trigger
from vehicle import Vehicle

from dqn_driver.policy.file import Policy

pytestmark = pytest.mark.real_time
PLACE = ("car:=f1tenth", "map:=circuit")
ARMED = ("run_dir:=run", "armed:=true")


@pytest.fixture
def stranger(processes):
    program = Path(__file__).with_name("stranger.py")
    return lambda *words: processes.start(sys.executable, program, *words)


class Gamepad:
    def __init__(self, probe):
        self.axes, self._publisher = [0.0, 0.0], probe.node.create_publisher(Joy, "/joy", 1)
        probe.node.create_timer(0.05, self._repeat)

    def _repeat(self):
        if self.axes:
            self._publisher.publish(Joy(axes=self.axes, buttons=[0]))

    def hand_over(self, vehicle):
        self.axes = [0.0, 1.0]
        wait_until(lambda: vehicle.moving)
        time.sleep(1)
        self.axes = [0.0, 0.0]
        time.sleep(0.5)
        wait_until(lambda: vehicle.moving, 5)


@pytest.fixture
def vehicle(probe):
    return Vehicle(probe)


@pytest.fixture
def gamepad(probe):
    return Gamepad(probe)


def test_a_person_teaches_a_car_with_no_map_until_they_are_not_needed(
    processes, stranger, tmp_path
):
    world = stranger("--first-seconds", 15, *PLACE)
    run = processes.driver(
        "train", "vehicle:=ackermann", "car:=f1tenth", "unaided_seconds:=10", *ARMED
    )
    assert "takeovers" in run.succeeds()
    result, seen = summary(tmp_path / "run"), json.loads(world.output.splitlines()[-1])
    assert (result["stopped_by"], result["transitions_lost"]) == ("validation", 0)
    assert 100 < result["taught_steps"] <= 10 * seen["taught_seconds"] + 10
    assert Policy.load(tmp_path / "run/policy.safetensors").task["reward"] == "takeovers"


def test_the_rules_of_a_real_vehicle_hold_for_a_person_and_for_the_policy(
    processes, probe, vehicle, gamepad, tmp_path
):
    gamepad.axes = [0.0, 1.0]
    run = processes.driver("train", "vehicle:=twist", "run_dir:=run", "wait_seconds:=12")
    wait_until(lambda: "disarmed" in vehicle.reasons())
    assert vehicle.stood_since(0)
    wait_until(lambda: probe.call(Trigger, "/dqn/arm").success or time.sleep(0.2), 15)
    gamepad.hand_over(vehicle)

    gamepad.axes = [0.0, -0.5]
    wait_until(lambda: vehicle.commands[-1][1].linear.x == -0.5, 2)
    gamepad.hand_over(vehicle)

    gamepad.axes, since = None, time.monotonic()
    assert vehicle.seconds_to_stop(since) < 0.5
    assert "nothing was driven" in run.fails()
    assert "/joy has gone silent" in run.output
    assert vehicle.stood_since(since + 0.5)
    assert max(command.linear.x for _, command in vehicle.commands) == 1
    assert summary(tmp_path / "run")["taught_steps"] > 5
    assert Policy.load(tmp_path / "run/policy.safetensors").notes["steps"] > 5


def test_a_person_who_never_lets_go_is_told_to_and_their_driving_is_kept(
    processes, probe, vehicle, tmp_path
):
    publisher, command = probe.node.create_publisher(Twist, "/cmd_vel", 1), Twist()
    command.linear.x, command.angular.z = 0.7, 0.05
    probe.node.create_timer(0.05, lambda: publisher.publish(command))
    run = processes.driver(
        "train", "vehicle:=twist", "teacher_topic:=/cmd_vel", "max_steps:=40", *ARMED
    )
    assert "never let go" in run.succeeds()
    sent = {(c.linear.x, round(c.angular.z, 6)) for _, c in vehicle.commands}
    assert sent == {(0, 0), (0.7, 0.05)}
    assert vehicle.commands[-1][1] == Twist()
    result = summary(tmp_path / "run")
    assert (result["taught_steps"], result["skill_reached"]) == (40, False)


def test_with_nobody_to_help_the_car_never_moves(processes, vehicle, gamepad):
    run = processes.driver("train", "vehicle:=twist", "wait_seconds:=8", *ARMED)
    assert "drive the car forwards on /joy" in run.fails()
    assert vehicle.commands
    assert vehicle.stood_since(0)


def test_a_car_that_loses_its_trainer_stops_and_keeps_its_steps(
    processes, vehicle, gamepad, tmp_path
):
    trainer = processes.driver("trainer", "vehicle:=twist", "run_dir:=run")
    actor = processes.driver("actor", "vehicle:=twist", "armed:=true")
    gamepad.hand_over(vehicle)
    (node := trainer.node("trainer")).suspend()
    try:
        wait_until(lambda: "out of reach" in actor.output, 30)
        wait_until(lambda: not vehicle.moving, 1)
    finally:
        node.resume()
    since = time.monotonic()
    time.sleep(4)
    assert vehicle.stood_since(since)
    trainer.terminate()
    trainer.wait(60)
    result = summary(tmp_path / "run")
    assert (result["steps"] > 100, result["transitions_lost"]) == (True, 0)


@pytest.mark.parametrize(
    ("commands", "reset"),
    [
        ("ackermann", ["reset:=/trigger"]),
        ("twist", ["reset:=empty"]),
        ("twist_stamped", ["reset:=/teleport", "reset_entity:=racer"]),
    ],
)
def test_with_a_map_the_car_is_reset_by_its_own_service(
    processes, stranger, tmp_path, commands, reset
):
    stranger("--commands", commands, "--odometry", *PLACE)
    # A car that can only turn right is soon off the road.
    right = "action_mask:=[0,0,0,0,1]"
    processes.driver("train", f"vehicle:={commands}", *PLACE, *reset, right, *ARMED)
    wait_until(lambda: len(episodes(tmp_path / "run")) >= 3)
    assert {row["ending"] for row in episodes(tmp_path / "run")} <= {"off_road", "stalled"}


def test_a_reset_by_hand_disarms_the_car_until_it_is_back(processes, stranger, probe, tmp_path):
    stranger("--odometry", *PLACE)
    run = processes.driver(
        "train", "vehicle:=ackermann", *PLACE, "action_mask:=[0,0,0,0,1]", *ARMED
    )
    wait_until(lambda: "Put it back on the road" in run.output)
    assert probe.call(Trigger, "/trigger").success
    time.sleep(2)
    assert len(episodes(tmp_path / "run")) <= 1
    assert probe.call(Trigger, "/dqn/arm").success
    wait_until(lambda: len(episodes(tmp_path / "run")) == 2, 20)


def test_a_reset_service_that_is_missing_or_fails_is_named(processes, stranger):
    stranger("--odometry", *PLACE)
    train = ("train", "vehicle:=ackermann", *PLACE, "armed:=true", "action_mask:=[0,0,0,0,1]")
    failing = processes.driver(*train, "reset:=/teleport", "reset_entity:=other")
    assert "there is no other" in failing.fails()
    missing = processes.driver(*train, "reset:=/rest", "connect_seconds:=4").fails()
    assert "no reset service /rest" in missing
    assert "/trigger" in missing


def test_doctor_checks_the_gamepad_and_the_steering_and_shows_the_view(
    processes, stranger, gamepad, tmp_path
):
    stranger(*PLACE)
    output = processes.driver("doctor", "vehicle:=ackermann", "car:=f1tenth", "--move").succeeds()
    assert "ok    gamepad" in output
    assert "ok    steering" in output
    assert cv2.imread(str(tmp_path / "dqn_driver_view.png")).std() > 10


def test_doctor_finds_reversed_steering_and_a_stick_off_centre(processes, stranger, gamepad):
    stranger("--reversed", *PLACE)
    gamepad.axes = [0.0, 1.0]
    output = processes.driver("doctor", "vehicle:=ackermann", "car:=f1tenth", "--move").fails()
    assert "turns right when told left" in output
    assert "off centre" in output
