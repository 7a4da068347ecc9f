"""Against the stand-in, in separate processes, with real airsim_interfaces types."""

import json
import math
import socket
import time
from importlib.util import find_spec

import numpy as np
import pytest
from processes import wait_until

from dqn_driver.ros.commands import interface
from dqn_driver.task.maps import load_map
from dqn_driver.task.pose import Pose
from dqn_driver.task.referee import Ending
from dqn_driver.training.checkpoint import load_checkpoint
from dqn_driver.training.config import Config
from dqn_driver.training.config_files import read_config
from dqn_driver.vehicles.airsim.rpc import RpcClient
from dqn_driver.vehicles.airsim.settings import AirSimSettings
from dqn_driver.vehicles.airsim.stand_in_world import GLANCING

pytestmark = [
    pytest.mark.real_time,
    pytest.mark.skipif(not find_spec("airsim_interfaces"), reason="make interfaces"),
]
COMMANDS = "/airsim_node/PhysXCar/car_cmd"


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture
def stand_in(processes, port):
    def start(*options):
        process = processes.driver("stand-in", f"rpc_port:={port}", *options)
        wait_until(lambda: "Standing in" in process.output)
        return process

    return start


@pytest.fixture
def train(processes, port):
    common = ["vehicle:=airsim", "run_dir:=run", f"rpc_port:={port}", "episode_seconds:=2"]
    return lambda *more: processes.driver("train", *common, *more)


def stored_steps(tmp_path):
    """The replay memory, having checked that each transition in it could really have happened."""
    _, arrays = load_checkpoint(tmp_path / "run/checkpoint/state.safetensors")
    steps = {name.removeprefix("replay/"): column for name, column in arrays.items()}
    before = np.flatnonzero(steps["successor"] >= 0)
    after, place = steps["successor"][before], steps["x"] + 1j * steps["y"]
    assert (steps["episode"][after] == steps["episode"][before]).all()
    assert (steps["step"][after] == steps["step"][before] + 1).all()
    ahead = (place[after] - place[before]) / np.exp(1j * steps["yaw"][before])
    slide = GLANCING[-1] * (steps["ending"][after] == Ending.COLLISION)  # along what it hit
    assert (np.abs(np.angle(ahead)) < 0.4 + slide)[np.abs(ahead) > 0.05].all()
    assert np.abs(ahead).max() < 5
    first = steps["step"] == 0
    assert steps["distance"][first].max() < 0.5
    assert 0.3 < steps["speed"][first].min() <= steps["speed"][first].max() < 4
    assert not steps["ending"][first].any()
    return steps


@pytest.mark.parametrize(
    "dialect",
    ["--fork airsim --enu --rate 20", "--fork colosseum", "--fork cosys", "--no-rpc --rate 5"],
)
def test_episodes_in_each_dialect(stand_in, train, tmp_path, dialect):
    stand_in("sim_light:=dusk", *dialect.split())
    output = train("max_steps:=45", "map:=neighborhood").succeeds()
    steps = stored_steps(tmp_path)
    first = steps["step"] == 0
    assert first.sum() >= 2
    assert output.count("bridge alone") == ("--no-rpc" in dialect)
    assert (np.ptp(steps["x"][first]) + np.ptp(steps["y"][first]) < 2) == ("--no-rpc" in dialect)
    red, _, blue = steps["frame"].reshape(-1, 3).mean(axis=0)
    assert red > blue, "dusk is red whatever colours an episode draws, unless channels are swapped"
    lost = json.loads((tmp_path / "run/summary.json").read_text())["transitions_lost"]
    assert lost <= 2, "in real time, a busy machine may skip a frame, but no more"


def test_training_waits_out_a_restart_and_a_crash_brakes_the_car(stand_in, train, probe, tmp_path):
    simulator, heard = (
        stand_in(),
        probe.listen(interface("airsim_interfaces/msg/CarControls"), COMMANDS),
    )
    run, log = train(), tmp_path / "run/episodes.csv"
    wait_until(lambda: log.exists() and log.read_text().count("\n") > 1)
    simulator.kill()
    wait_until((tmp_path / "run/checkpoint/state.safetensors").exists)
    wait_until(lambda: "Waiting: nothing new on" in run.output)
    assert (heard[-1][1].throttle, heard[-1][1].brake) == (0, 1)
    lines = log.read_text().count("\n")
    stand_in()
    wait_until(lambda: log.read_text().count("\n") > lines)
    wait_until(lambda: heard[-1][1].throttle > 0)
    run.node("referee").kill()
    assert "the referee node stopped" in run.fails()
    assert (heard[-1][1].throttle, heard[-1][1].brake) == (0, 1)
    assert stored_steps(tmp_path)["ending"].astype(bool).sum() >= 2


def test_a_map_of_another_place_is_diagnosed(stand_in, train, tmp_path):
    (tmp_path / "far.txt").write_text("900 900 1000 900\n1000 900 1000 1000\n")
    stand_in("--no-rpc")
    assert "add map:=FILE" in train().fails()
    assert "the map does not fit this world" in train("map:=far.txt").fails()


def test_starts_that_keep_failing_are_diagnosed(stand_in, train, tmp_path):
    (tmp_path / "far.txt").write_text("900 900 1000 900\n1000 900 1000 1000\n")
    stand_in()
    assert "the map does not fit this world: in 6" in train("map:=far.txt").fails()


def test_the_real_client_is_satisfied(stand_in, port):
    airsim = pytest.importorskip("cosysairsim")
    stand_in("--fork", "cosys")
    client = airsim.CarClient(port=port, timeout_value=10)
    client.confirmConnection()
    assert client.listVehicles() == ["PhysXCar"]
    assert client.isApiControlEnabled()
    spawn = client.simGetVehiclePose()
    client.setCarControls(airsim.CarControls(throttle=1))
    wait_until(lambda: client.getCarState().speed > 2)
    raised = airsim.Vector3r(spawn.position.x_val, spawn.position.y_val, spawn.position.z_val - 0.2)
    client.simSetVehiclePose(airsim.Pose(raised, spawn.orientation), True)
    assert client.getCarState().speed > 2, "a teleport keeps the speed"
    wait_until(lambda: client.simGetCollisionInfo().has_collided)
    landing = client.simGetCollisionInfo()
    assert (landing.has_collided, landing.object_name) == (False, "Ground")
    (image,) = client.simGetImages([airsim.ImageRequest("front_center", 0, False, False)])
    assert len(image.image_data_uint8) == image.width * image.height * 3 == 110_592
    client.simSetCameraPose("", airsim.Pose())  # as its bridge may, when it starts
    client.reset()
    assert client.simGetCollisionInfo().time_stamp == client.getCarState().speed == 0


def test_doctor_passes_a_sound_set_up_and_moves_the_car_only_when_asked(stand_in, processes, port):
    stand_in("--fork", "colosseum")
    client = RpcClient(AirSimSettings(rpc_port=port))
    spawn = client.pose()
    assert "structs as arrays" in processes.driver("doctor", f"rpc_port:={port}").succeeds()
    assert client.pose() == spawn
    assert "ok    motion" in processes.driver("doctor", "--move", f"rpc_port:={port}").succeeds()
    assert client.pose() != spawn
    assert client.call("getCarState", "")[0] == 0


def test_doctor_says_how_to_mend(stand_in, processes, port):
    stand_in("--fork", "cosys", "--no-api-control", "--no-rpc")
    output = processes.driver("doctor", f"rpc_port:={port}", "connect_seconds:=3").fails()
    assert "enable_api_control:=True" in output
    assert "check rpc_host" in output


def test_a_lap_is_recorded_as_a_map(stand_in, processes, port, tmp_path):
    stand_in()
    recorder, client = (
        processes.driver("roads", "--record", "lap.csv", f"rpc_port:={port}"),
        RpcClient(AirSimSettings(rpc_port=port)),
    )
    wait_until(lambda: not client.has_control())
    (spawn, spawn_z), town = client.pose(), load_map(Config())

    def z_at(x, y):
        return spawn_z + town.height(spawn.x, spawn.y) - town.height(x, y)

    client.teleport(Pose(30, 20, 0), z_at(30, 20))
    wait_until(
        lambda: (
            (tmp_path / "lap.csv").exists() and (tmp_path / "lap.csv").read_text().count("\n") > 1
        )
    )
    for angle in np.linspace(0, 1.05 * math.tau, 100):
        x, y = 20 + 10 * math.cos(angle), 20 + 10 * math.sin(angle)
        client.teleport(Pose(x, y, 0), z_at(x, y))
        time.sleep(0.04)
    assert "the lap is closed" in recorder.succeeds(20)
    roads = load_map(Config(map=str(tmp_path / "lap.csv")))
    assert roads.length == pytest.approx(10 * math.tau, rel=0.02)
    assert roads.distance(20, 30) < 0.2
    assert roads.height(10, 20) == pytest.approx(-z_at(10, 20), abs=0.05)
    assert client.has_control()


@pytest.mark.parametrize(
    ("options", "period", "warns"),
    [
        ("--rate 3", 0.33, False),
        ("--rate 3 --clock-speed 0.3", 0.1, False),
        ("--clock-speed 1.2", 0.1, True),
    ],
)
def test_training_fits_the_camera_and_the_clock(
    stand_in, train, processes, port, tmp_path, options, period, warns
):
    stand_in("--empty-frames", "0", *options.split())
    assert processes.driver("doctor", f"rpc_port:={port}").wait(60) == warns
    output = train("max_steps:=14", "episode_seconds:=6").succeeds()
    assert ("ClockSpeed is 1.2" in output) == warns
    stored = read_config(tmp_path / "run/config.yaml").values
    assert stored["car"] == "airsim"
    assert warns or stored["period"] == pytest.approx(period, abs=0.02)
    assert stored_steps(tmp_path)["step"].max() >= 6
