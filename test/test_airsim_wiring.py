import math
import socket
import threading
import time

import msgpack
import pytest

from dqn_driver.core.errors import UserError
from dqn_driver.task.odometry import Fix, Track
from dqn_driver.task.pose import Pose
from dqn_driver.vehicles.airsim.axes import to_map
from dqn_driver.vehicles.airsim.rpc import RpcClient, RpcError
from dqn_driver.vehicles.airsim.settings import AirSimSettings
from dqn_driver.vehicles.airsim.wiring import find_wiring


def car(name, odom="odom_local_ned", cameras=("front/Scene",)):
    return {f"/airsim_node/{name}/{leaf}" for leaf in (odom, "car_state", *cameras)}


COMMANDS = {f"/airsim_node/{name}/car_cmd" for name in "AB"}


@pytest.mark.parametrize(
    ("odom", "camera", "axes"),
    [
        ("odom_local_ned", "front/Scene", "ned"),
        ("odom_local_enu", "front/Scene", "enu"),
        ("odom_local", "front_Scene/image", "ros"),
    ],
)
def test_each_forks_topics_are_found(odom, camera, axes):
    wiring = find_wiring(car("A", odom, [camera, "front/Scene/camera_info"]), COMMANDS, {})
    assert (wiring["image_topic"], wiring["odom_axes"]) == (f"/airsim_node/A/{camera}", axes)


def test_parameters_settle_an_ambiguous_graph():
    graph = car("A") | car("B", cameras=["front/Scene", "rear/Scene"])
    with pytest.raises(UserError, match=r"airsim_vehicle:= from A .*, B"):
        find_wiring(graph, COMMANDS, {})
    with pytest.raises(UserError, match=r"airsim_camera:= from front .*, rear"):
        find_wiring(graph, COMMANDS, {"airsim_vehicle": "B"})
    wiring = find_wiring(graph, COMMANDS, {"image_topic": "/airsim_node/B/rear/Scene"})
    assert wiring["command_topic"] == "/airsim_node/B/car_cmd"


@pytest.mark.parametrize(
    ("graph", "listeners", "message"),
    [
        (set(), COMMANDS, "no AirSim car"),
        (car("A"), set(), "enable_api_control"),
        (car("A", cameras=[]), COMMANDS, "FOV_Degrees"),
    ],
)
def test_what_is_missing_is_named(graph, listeners, message):
    with pytest.raises(UserError, match=message):
        find_wiring(graph, listeners, {})


@pytest.mark.parametrize(
    ("axes", "position", "yaw"),
    [("ned", (1, 2, 3), 0.5), ("enu", (2, 1, -3), -0.5), ("ros", (1, -2, -3), -0.5)],
)
def test_one_pose_in_each_convention(axes, position, yaw):
    assert to_map(axes, position, yaw) == (1, -2, -0.5)


def test_a_frame_gets_the_pose_of_its_own_stamp():
    track = Track()
    assert track.add(Fix(0, Pose(0, 0, 3.0), 0))
    assert track.add(Fix(10**8, Pose(1, 0, -3.0), 2))
    assert not track.add(Fix(10**8, Pose(1, 0, -3.0), 2))
    fix = track.at(5 * 10**7)
    assert (*fix.pose, fix.speed) == pytest.approx((0.5, 0, math.pi, 1))
    assert track.at(-1) is track.at(10**9) is None


def test_array_structs_on_the_wire_and_the_deadline():
    requests = []
    with socket.create_server(("127.0.0.1", 0)) as server:

        def serve():
            connection, _ = server.accept()
            with connection:
                for result in ([[1, 2, -0.6], [1, 0, 0, 0]], None):
                    requests.append(msgpack.unpackb(connection.recv(4096)))
                    connection.sendall(msgpack.packb([1, requests[-1][1], None, result]))
                time.sleep(1)

        threading.Thread(target=serve, daemon=True).start()
        client = RpcClient(AirSimSettings(rpc_port=server.getsockname()[1], rpc_timeout=0.3))
        assert client.pose() == ((1, -2, 0), -0.6)
        client.teleport(Pose(3, 4, -math.pi), -1)
        with pytest.raises(RpcError, match="timed out"):
            client.call("ping")
    assert requests[1][2:] == [
        "simSetVehiclePose",
        [[[3, -4, -1], [pytest.approx(0), 0, 0, 1]], True, ""],
    ]
