"""Each fault, in real processes, must stop the vehicle."""

import os
import resource
import signal
import time
from dataclasses import replace

import numpy as np
import pytest
from geometry_msgs.msg import Twist
from processes import is_alive, wait_until
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from samples import constant_policy
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from std_srvs.srv import Trigger
from vehicle import Vehicle

from dqn_driver.policy.file import SHIPPED_POLICY, Policy
from dqn_driver.ros import topics
from dqn_driver.ros.messages import numbers_from, numbers_message, stamped
from dqn_driver.task.decision import Decision

pytestmark = pytest.mark.real_time
# The watchdog's time, and a little for a busy test machine to deliver the stop to this process.
DEADLINE = 0.3 + 0.1
# For faults that take a few frames to be sure of, and for a safety node that is gone.
LATER = 0.5 + 0.1


@pytest.fixture
def vehicle(probe):
    return Vehicle(probe)


@pytest.fixture
def drive(processes, tmp_path):
    replace(constant_policy(3), scene=Policy.load(SHIPPED_POLICY).scene).save(tmp_path / "right")
    return lambda *more: processes.driver("drive", "vehicle:=twist", "policy:=right", *more)


def ask(probe, service):
    return probe.call(Trigger, f"/dqn/{service}").success


def arm(probe, vehicle):
    wait_until(lambda: ask(probe, "arm") or time.sleep(0.2), 15)
    wait_until(lambda: vehicle.moving, 5)


FAULTS = {
    "of the camera": {
        "camera stops": ("camera_silent", DEADLINE),
        "camera freezes": ("camera_frozen", DEADLINE),
        "malformed frames": ("camera_malformed", DEADLINE),
        "clock pauses": ("camera_frozen", DEADLINE),
        "camera slows": ("camera_slow", DEADLINE + 0.4),
    },
    "of the picture": {
        "lens covered": ("camera_dark", LATER),
        "white-out": ("camera_white", LATER),
        "fog": ("camera_blank", LATER),
        "static": ("camera_static", LATER),
        "upside down": ("unfamiliar_scene", LATER),
    },
    "of odometry": {
        "odometry stops": ("odometry_stale", DEADLINE),
        "odometry slows": ("odometry_stale", DEADLINE + 0.4),
    },
    "of the policy": {"policy hangs": ("policy_silent", DEADLINE)},
    "of time": {"frames are old": ("camera_late", LATER)},
}


@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_stops_the_vehicle_until_it_is_armed_again(
    drive, vehicle, probe, record_property, kind
):
    # Nothing publishes /clock, so with use_sim_time ROS time stands still throughout.
    sim_time = f"use_sim_time:={kind != 'of time'}"
    run = drive("armed:=true", sim_time, f"require_odometry:={kind == 'of odometry'}")
    wait_until(lambda: vehicle.moving)
    policy = run.node("policy")

    def suffer(fault, reason, deadline):
        time.sleep(0.5)  # a still picture is excused while odometry shows a car yet to pull away
        assert vehicle.moving, fault
        vehicle.diagnostics.clear()
        vehicle.fault, since = fault, time.monotonic()
        if fault == "policy hangs":
            policy.suspend()
        record_property(fault, seconds := vehicle.seconds_to_stop(since))
        assert seconds < deadline, fault
        wait_until(lambda: reason in vehicle.reasons(), 5)
        wait_until(lambda: vehicle.status("safety").get("armed") == "False", 5)
        assert not ask(probe, "arm"), fault
        vehicle.fault = None
        policy.resume()
        time.sleep(1.2)
        # A sensor that stutters may get one more step, before its second stop disarms the vehicle.
        assert vehicle.stood_since(since + deadline + 0.6 * ("slows" in fault)), fault
        arm(probe, vehicle)

    for fault, expected in FAULTS[kind].items():
        suffer(fault, *expected)


def test_a_camera_that_is_slow_from_the_start_never_moves_the_vehicle(drive, vehicle):
    vehicle.fault = "camera slows"
    drive("armed:=true")
    wait_until(lambda: "Hz" in vehicle.status("camera")["message"])
    wait_until(lambda: vehicle.commands and "camera_slow" in vehicle.reasons())
    time.sleep(2)
    assert vehicle.stood_since(0)
    vehicle.fault = None
    wait_until(lambda: vehicle.moving, 10)


def test_unset_stamps_drive(drive, vehicle):
    vehicle.clock = lambda: 0
    drive("armed:=true")
    wait_until(lambda: vehicle.moving)


@pytest.mark.parametrize("how", ["Ctrl-Z", "launcher suspended", "safety node frozen"])
def test_a_suspended_process_stops_the_vehicle(drive, vehicle, probe, record_property, how):
    run = drive("armed:=true")
    wait_until(lambda: vehicle.moving)
    family, safety, since = [run, *run.children()], run.node("safety"), time.monotonic()
    # The test's process group is an orphan, whose members the kernel would not stop for SIGTSTP.
    frozen = {"Ctrl-Z": [p for p in family if p != safety], "launcher suspended": [run]}
    try:
        if how == "Ctrl-Z":
            os.killpg(run.pid, signal.SIGTSTP)
        for process in frozen.get(how, [safety]):
            process.suspend()
        record_property("seconds", seconds := vehicle.seconds_to_stop(since))
        assert seconds < LATER
        time.sleep(1)
        assert vehicle.commands[-1][0] > time.monotonic() - 0.3, "the stop is repeated"
    finally:
        os.killpg(run.pid, signal.SIGCONT)
    time.sleep(1.2)
    assert vehicle.stood_since(since + LATER)
    arm(probe, vehicle)


def test_a_safety_node_that_stays_frozen_is_replaced(drive, vehicle, probe):
    run = drive("armed:=true")
    wait_until(lambda: vehicle.moving)
    run.node("safety").suspend()
    since = time.monotonic()
    wait_until(lambda: "Restarting" in run.output, 20)
    wait_until(lambda: vehicle.status("safety").get("stop_reason") == "starting", 20)
    time.sleep(4.5)
    assert vehicle.stood_since(since + LATER)


@pytest.mark.parametrize(
    "how", ["policy killed", "Ctrl-C", "SIGQUIT", "SIGTERM", "launcher killed"]
)
def test_however_the_run_ends_the_last_command_is_a_stop(drive, vehicle, record_property, how):
    run = drive("armed:=true")
    wait_until(lambda: vehicle.moving)
    nodes, policy, since = run.children(), run.node("policy"), time.monotonic()
    ctrl_c = lambda: os.killpg(run.pid, signal.SIGINT)  # noqa: E731
    {
        "policy killed": policy.kill,
        "Ctrl-C": ctrl_c,
        "SIGQUIT": lambda: os.killpg(run.pid, signal.SIGQUIT),
        "SIGTERM": run.terminate,
        "launcher killed": run.kill,
    }[how]()
    record_property("seconds", seconds := vehicle.seconds_to_stop(since))
    assert seconds < DEADLINE
    run.fails()
    wait_until(lambda: not any(map(is_alive, nodes)), 10)
    assert not vehicle.moving


def test_no_motion_before_arming_and_a_killed_safety_node_returns_braking(
    drive, vehicle, probe, record_property
):
    run = drive()
    wait_until(lambda: vehicle.commands and "disarmed" in vehicle.reasons())
    time.sleep(1)
    assert all(command == Twist() for _, command in vehicle.commands)
    arm(probe, vehicle)
    assert vehicle.commands[-1][1].linear.x == 1.0
    run.node("safety").kill()
    since = time.monotonic()
    record_property("seconds", seconds := vehicle.seconds_to_stop(since))
    assert seconds < LATER
    time.sleep(1)
    assert all(command == Twist() for at, command in vehicle.commands if at > since + 0.1)
    wait_until(lambda: vehicle.status("safety").get("stop_reason") == "disarmed", 15)


@pytest.mark.parametrize("disk", ["sound", "full"])
def test_the_emergency_stop_latches_even_across_a_restart(drive, vehicle, probe, disk):
    run, button = drive("armed:=true"), probe.node.create_publisher(Bool, "/dqn/emergency_stop", 1)
    wait_until(lambda: vehicle.moving and button.get_subscription_count())
    if disk == "full":
        run.node("safety").rlimit(resource.RLIMIT_FSIZE, (0, 0))
    button.publish(Bool(data=True))
    assert vehicle.seconds_to_stop(since := time.monotonic()) < DEADLINE
    assert not ask(probe, "release")
    run.node("safety").kill()
    wait_until(lambda: "Restarting" in run.output)
    time.sleep(7)
    assert not ask(probe, "arm")
    assert vehicle.status("safety")["stop_reason"] == "emergency_stop"
    wait_until(lambda: button.publish(Bool(data=False)) or ask(probe, "release"), 10)
    time.sleep(0.3)
    assert vehicle.stood_since(since + DEADLINE)
    arm(probe, vehicle)
    assert ask(probe, "disarm")
    wait_until(lambda: not vehicle.moving)


def test_a_button_that_was_pressed_before_the_launch_holds(drive, vehicle, probe):
    button = probe.node.create_publisher(Bool, "/dqn/emergency_stop", topics.latched())
    button.publish(Bool(data=True))
    drive("armed:=true")
    wait_until(lambda: "emergency_stop" in vehicle.reasons())
    assert not ask(probe, "release")
    assert not ask(probe, "arm")
    button.publish(Bool(data=False))
    wait_until(lambda: ask(probe, "release"), 10)
    time.sleep(0.7)
    assert vehicle.stood_since(0)
    arm(probe, vehicle)


def test_one_launch_commands_and_others_watch_or_are_refused(drive, vehicle, probe, tmp_path):
    constant_policy(1).save(tmp_path / "left")
    first = drive("armed:=true")
    wait_until(lambda: vehicle.moving)
    since, decisions = time.monotonic(), probe.listen(JointState, "/dqn/decision")
    watcher = drive("policy:=left", "watch_only:=true")
    assert "another launch already has /command" in drive("policy:=left", "armed:=true").fails()
    assert "already has /dqn/arm" in drive("command_topic:=/other").fails()
    wait_until(lambda: sum(numbers_from(m, Decision).steering < 0 for _, m in decisions) > 10)
    turns = [command.angular.z for at, command in vehicle.commands if at > since]
    assert min(turns) < 0 >= max(turns), "only ever to the right"
    assert watcher.poll() is None
    assert "it was never validated" in first.output
    probe.node.create_publisher(Twist, "/command", 1)
    wait_until(lambda: "/command is also published by /probe" in first.output)


def test_watching_shows_how_familiar_the_scene_is(drive, vehicle):
    drive("watch_only:=true")
    wait_until(lambda: float(vehicle.status("safety").get("familiarity", 0)) > 0.5)
    vehicle.fault = "upside down"
    wait_until(lambda: float(vehicle.status("safety")["familiarity"]) < 0.5)
    assert not vehicle.commands


def test_a_swap_takes_a_good_policy_and_refuses_bad_ones(drive, vehicle, probe, tmp_path):
    constant_policy(1).save(tmp_path / "left")
    broken = constant_policy(1)
    broken.weights["dense.0.weight"][0] = float("nan")
    broken.save(tmp_path / "nan")
    assert "not finite" in drive("policy:=nan").fails()
    drive("armed:=true")

    def swap(name):
        value = Parameter("policy", value=str(tmp_path / name)).to_parameter_msg()
        return probe.call(SetParameters, "/dqn_policy/set_parameters", parameters=[value]).results[
            0
        ]

    wait_until(lambda: vehicle.moving)
    assert "not finite" in swap("nan").reason
    assert "cannot read" in swap("absent").reason
    time.sleep(0.4)
    assert vehicle.commands[-1][1].angular.z < 0
    assert swap("left").successful
    wait_until(lambda: vehicle.commands[-1][1].angular.z > 0)
    wait_until(lambda: vehicle.status("policy").get("weights_version") == "2")
    assert probe.node.count_subscribers("/dqn/weights") == 0


def test_weights_that_overflow_while_driving_stop_the_vehicle(
    drive, vehicle, tmp_path, record_property
):
    policy = constant_policy(3)
    # Harmless on a picture whose crop is flat; infinite, and then NaN, on one with any contrast.
    policy.weights["convolutions.0.weight"] *= 1e38
    policy.save(tmp_path / "wild")
    plain = vehicle.encode
    vehicle.encode = lambda image, stamp: plain(np.vstack([image[:70], 0 * image[70:]]), stamp)
    drive("armed:=true", "policy:=wild")
    wait_until(lambda: vehicle.moving)
    vehicle.encode = plain
    record_property("seconds", seconds := vehicle.seconds_to_stop(time.monotonic()))
    assert seconds < DEADLINE
    wait_until(lambda: vehicle.status("safety").get("stop_reason") == "non_finite_decision", 5)


def test_a_decision_that_is_not_ours_neither_moves_nor_crashes_the_gate(processes, probe, vehicle):
    safety = processes.node("safety", "vehicle:=twist", "armed:=true")
    decisions = probe.node.create_publisher(JointState, "/dqn/decision", 1)
    wait_until(lambda: vehicle.commands and decisions.get_subscription_count())
    decisions.publish(stamped(JointState(name=["wheel"], position=[1.0]), 1, "base_link"))
    wait_until(lambda: "Ignored on dqn/decision" in safety.output)
    assert not vehicle.moving
    now, nothing = time.monotonic, np.zeros(0)

    def decide():
        made = Decision(0, 0, 0, 0.5, 2, False, 1, nothing, nothing, received=now(), changed=now())
        decisions.publish(stamped(numbers_message(made, 1), 1, "base_link"))

    probe.node.create_timer(0.05, decide)
    wait_until(lambda: vehicle.moving)
