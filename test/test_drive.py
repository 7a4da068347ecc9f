import math
import time
from array import array

import cv2
import numpy as np
import pytest
from processes import wait_until
from rclpy.qos import qos_profile_sensor_data
from samples import constant_policy
from sensor_msgs.msg import CompressedImage, JointState
from vehicle import Vehicle

from dqn_driver.core.parameter_files import parameter_file_text
from dqn_driver.policy.file import SHIPPED_POLICY, Policy
from dqn_driver.ros import topics
from dqn_driver.ros.commands import CommandWriter
from dqn_driver.ros.launching.plans import plan
from dqn_driver.ros.messages import image_message, numbers_from, stamp_of, stamped
from dqn_driver.task.actions import Command, Controls
from dqn_driver.task.cars import CarSettings
from dqn_driver.task.referee import Outcome
from dqn_driver.training.config import Config, vehicle_of
from dqn_driver.vehicles.choices import VEHICLES
from dqn_driver.vehicles.commands import (
    AckermannCommand,
    JoyCommand,
    TwistCommand,
    TwistStampedCommand,
)

pytestmark = pytest.mark.real_time
SHIPPED = f"policy:={SHIPPED_POLICY}"
EPISODE_WITH_AN_EARLY_CORNER = 15


def test_with_no_arguments_the_shipped_policy_drives_the_simulator(processes):
    assert (
        processes.driver("drive", "max_steps:=620").succeeds().count("time_limit at step 300") == 2
    )


def test_signs_and_units_on_the_wire():
    pytest.importorskip("ackermann_msgs")
    car, right = (
        CarSettings(wheelbase=2.0, steering_limit=0.4),
        Command(Controls(np.float32(0.5), 1, 0), 3),
    )
    drive = CommandWriter(AckermannCommand(car))(right, 0).drive
    assert (drive.steering_angle, drive.speed) == (-0.2, 3.0)
    assert isinstance(drive.speed, float)
    twist = CommandWriter(TwistStampedCommand(car))(right, 0).twist
    assert (twist.linear.x, twist.angular.z) == (3.0, pytest.approx(-3 * math.tan(0.2) / 2))
    for kind in (AckermannCommand(car), TwistCommand(car), JoyCommand(car)):
        assert kind.read(CommandWriter(kind)(right, 0)).controls.steering == pytest.approx(0.5)


@pytest.mark.parametrize("kind", ["airsim", "ackermann", "twist", "twist_stamped"])
def test_each_output_closes_the_loop_on_the_simulator(processes, probe, kind):
    """With a wrong sign it would leave the road at once."""
    pytest.importorskip(VEHICLES[kind].command.type_name.split("/")[0])
    heard = probe.listen(JointState, topics.OUTCOME)
    wiring = [
        "image_topic:=/image",
        "odom_topic:=/odom",
        "command_topic:=/command",
        "odom_axes:=ros",
        "watchdog:=2",  # a busy machine must not disarm it
    ]
    processes.driver("drive", f"vehicle:={kind}", SHIPPED, "armed:=true", "max_speed:=9", *wiring)
    wait_until(
        lambda: (
            probe.node.count_subscribers("/odom") and probe.node.count_publishers("/dqn/decision")
        )
    )
    processes.node(
        "sim",
        f"vehicle:={kind}",
        "car:=sedan",
        "stall_grace:=30",
        f"first_episode:={EPISODE_WITH_AN_EARLY_CORNER}",
    )

    def turned():
        outcomes = [numbers_from(message, Outcome) for _, message in heard]
        assert not any(outcome.ending for outcome in outcomes)
        return (
            outcomes
            and abs(outcomes[-1].yaw - outcomes[0].yaw) > 1.4
            and outcomes[-1].distance < 0.5
        )

    wait_until(turned, 40)


def test_a_fast_best_effort_jpeg_camera_builds_no_queue_and_survives_a_jump_back(processes, probe):
    vehicle = Vehicle(probe, "/car", rate=60, qos=qos_profile_sensor_data, kind=CompressedImage)

    def jpeg(image, stamp):
        data = array("B", cv2.imencode(".jpg", cv2.resize(image, (320, 240)))[1].tobytes())
        return stamped(CompressedImage(format="jpeg", data=data), stamp)

    vehicle.encode, decisions = jpeg, probe.listen(JointState, f"/car/{topics.DECISION}")
    processes.driver("drive", "vehicle:=twist", SHIPPED, "namespace:=car", "watch_only:=true")
    wait_until(lambda: len(decisions) > 25)
    assert np.median(np.diff([stamp_of(m) for _, m in decisions])) == pytest.approx(1e8, rel=0.1)
    assert time.time_ns() - stamp_of(decisions[-1][1]) < 5e8
    vehicle.clock = lambda: time.time_ns() - 10**12
    wait_until(lambda: stamp_of(decisions[-1][1]) < time.time_ns() - 10**11, 5)
    assert probe.node.count_publishers("/car/command") == 0
    wait_until(lambda: "frames" in vehicle.status("camera"))
    assert float(vehicle.status("camera")["frame_rate_hz"]) > 30
    assert int(vehicle.status("camera")["dropped_frames"]) > 50


def test_a_camera_that_will_not_do_is_refused(processes, probe):
    Vehicle(probe).encode = lambda image, stamp: image_message(image[..., :1], stamp, "")
    assert "needs colour" in processes.driver("drive", "vehicle:=twist", SHIPPED).fails()


def test_a_silent_input_is_reported_with_its_topic(processes, probe):
    vehicle = Vehicle(probe)
    processes.driver("drive", "vehicle:=twist", SHIPPED, "image_topic:=/typo")
    wait_until(lambda: "nothing publishes /typo: check" in vehicle.status("camera")["message"])


def test_an_export_drives_with_no_torch(processes, tmp_path, monkeypatch):
    pytest.importorskip("onnxscript")
    assert "agrees with torch" in processes.driver("export", SHIPPED_POLICY, "car.onnx").succeeds()
    exported, original = Policy.load(tmp_path / "car.onnx"), Policy.load(SHIPPED_POLICY)
    assert exported.settings == original.settings
    (tmp_path / "torch.py").write_text("raise ImportError('no torch here')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    assert (
        "time_limit" in processes.driver("drive", "policy:=car.onnx", "max_steps:=310").succeeds()
    )
    (tmp_path / "cut.onnx").write_bytes((tmp_path / "car.onnx").read_bytes()[:5000])
    assert "truncated" in processes.driver("drive", "policy:=cut.onnx").fails()


def test_a_policy_keeps_its_own_preprocessing(processes, tmp_path):
    constant_policy(2, Config(colour="grey", stack_depth=2)).save(tmp_path / "grey")
    processes.driver("drive", "policy:=grey", "max_steps:=5").succeeds()
    assert "in the policy file" in processes.driver("drive", "policy:=grey", "colour:=rgb").fails()


@pytest.mark.parametrize(("topic", "required"), [("/wheel/odom", True), ("odom", False)])
def test_odometry_named_in_a_parameter_file_is_watched(tmp_path, topic, required):
    (tmp_path / "car.yaml").write_text(parameter_file_text({"odom_topic": topic}))
    given = {"vehicle": "twist", "policy": str(SHIPPED_POLICY), "config": f"{tmp_path}/car.yaml"}
    assert vehicle_of(plan("drive", given).config).gate().watches_odometry == required
