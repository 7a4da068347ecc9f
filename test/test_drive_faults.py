"""Each fault, in real processes, must stop the vehicle."""

import os
import signal
import time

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

from dqn_driver.ros.messages import numbers_message, stamped
from dqn_driver.task.decision import Decision

# The watchdog's time, and a little for a busy test machine to deliver the stop to this process.
DEADLINE = 0.3 + 0.1


@pytest.fixture
def vehicle(probe):
    return Vehicle(probe)


@pytest.fixture
def drive(processes, tmp_path):
    constant_policy(3).save(tmp_path / "right")
    return lambda *more: processes.driver("drive", "vehicle:=twist", "policy:=right", *more)


def ask(probe, service):
    return probe.call(Trigger, f"/dqn/{service}").success


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("camera stops", "camera_silent"),
        ("camera freezes", "camera_frozen"),
        ("malformed frames", "camera_malformed"),
        ("clock pauses", "camera_frozen"),
        ("odometry stops", "odometry_stale"),
        ("policy hangs", "policy_silent"),
    ],
)
def test_a_fault_stops_the_vehicle_until_it_clears(drive, vehicle, record_property, fault, reason):
    # Nothing publishes /clock, so ROS time stands still throughout.
    run = drive("armed:=true", "use_sim_time:=true", f"require_odometry:={'odometry' in fault}")
    wait_until(lambda: vehicle.moving)
    policy = run.node("policy")
    time.sleep(0.5)
    vehicle.fault, since = fault, time.monotonic()
    if fault == "policy hangs":
        policy.suspend()
    record_property("seconds", seconds := vehicle.seconds_to_stop(since))
    assert seconds < DEADLINE
    wait_until(lambda: vehicle.status("safety").get("stop_reason") == reason, 5)
    time.sleep(0.5)
    assert all(command == Twist() for at, command in vehicle.commands if at > since + DEADLINE)
    vehicle.fault = None
    policy.resume()
    wait_until(lambda: vehicle.moving, 5)


@pytest.mark.parametrize("how", ["policy killed", "Ctrl-C", "SIGTERM", "launcher killed"])
def test_however_the_run_ends_the_last_command_is_a_stop(drive, vehicle, record_property, how):
    run = drive("armed:=true")
    wait_until(lambda: vehicle.moving)
    nodes, policy, since = run.children(), run.node("policy"), time.monotonic()
    ctrl_c = lambda: os.killpg(run.pid, signal.SIGINT)  # noqa: E731
    {
        "policy killed": policy.kill,
        "Ctrl-C": ctrl_c,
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
    wait_until(lambda: int(vehicle.status("policy").get("decisions", 0)) > 5)
    assert vehicle.commands
    assert all(command == Twist() for _, command in vehicle.commands)
    assert ask(probe, "arm")
    wait_until(lambda: vehicle.moving)
    assert vehicle.commands[-1][1].linear.x == 1.0
    run.node("safety").kill()
    since = time.monotonic()
    record_property("seconds", vehicle.seconds_to_stop(since))
    time.sleep(1)
    assert all(command == Twist() for at, command in vehicle.commands if at > since + 0.1)
    wait_until(lambda: vehicle.status("safety").get("stop_reason") == "disarmed", 5)


def test_the_emergency_stop_latches_even_across_a_restart(drive, vehicle, probe):
    run, button = drive("armed:=true"), probe.node.create_publisher(Bool, "/dqn/emergency_stop", 1)
    wait_until(lambda: vehicle.moving and button.get_subscription_count())
    button.publish(Bool(data=True))
    assert vehicle.seconds_to_stop(since := time.monotonic()) < DEADLINE
    button.publish(Bool(data=False))
    run.node("safety").kill()
    vehicle.seconds_to_stop(time.monotonic() + 0.1)
    time.sleep(0.5)
    assert not ask(probe, "arm")
    assert ask(probe, "release")
    time.sleep(0.3)
    assert all(command == Twist() for at, command in vehicle.commands if at > since + DEADLINE)
    assert ask(probe, "arm")
    wait_until(lambda: vehicle.moving)
    assert ask(probe, "disarm")
    wait_until(lambda: not vehicle.moving)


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
    # Harmless on a flat picture; infinite, and then NaN, on one with any contrast.
    policy.weights["convolutions.0.weight"] *= 1e38
    policy.save(tmp_path / "wild")
    plain = vehicle.encode
    vehicle.encode = lambda image, stamp: plain(image * 0 + stamp // 10**7 % 16 * 8, stamp)
    drive("armed:=true", "policy:=wild", "watchdog:=0.3")
    wait_until(
        lambda: (
            vehicle.moving or vehicle.status("safety").get("stop_reason") == "non_finite_decision"
        )
    )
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
