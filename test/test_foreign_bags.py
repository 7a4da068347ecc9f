"""Other people's recordings give what was driven, and say what was left out."""

import json

import numpy as np
import pytest
from geometry_msgs.msg import Twist, Vector3
from nav_msgs.msg import Odometry
from processes import summary
from rclpy.serialization import serialize_message
from samples import constant_policy
from vehicle import town_pictures

from dqn_driver.core.errors import UserError
from dqn_driver.ros.bags.definitions import definition_of
from dqn_driver.ros.bags.reader import bag_paths
from dqn_driver.ros.bags.steps import recorded_steps
from dqn_driver.ros.bags.writer import BagWriter
from dqn_driver.ros.launching.plans import plan
from dqn_driver.ros.messages import fill_odometry, image_message, stamped
from dqn_driver.task.pose import Pose

TENTH = 10**8


def twist(speed=9.0, turn=0.0):
    return Twist(linear=Vector3(x=speed), angular=Vector3(z=turn))


def frames(tenths=range(1, 31)):
    return {t: image_message(town_pictures()[t % 20], t * TENTH, "") for t in tenths}


def odometry(tenths=range(32), left=0.0):
    poses = {t: Pose(5 + 0.9 * t, left, 0) for t in tenths}
    return {t: stamped(fill_odometry(Odometry(), p, 9, 0), t * TENTH) for t, p in poses.items()}


def write(path, **streams):
    """Each stream holds its messages by tenths of a second."""
    writer, records = BagWriter(path), []
    for order, (topic, messages) in enumerate(streams.items()):
        kind = type(next(iter(messages.values())))
        name = f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}"
        writer.add_topic(f"/{topic}", name, definition_of(name))
        records += [(t * TENTH + order, f"/{topic}", m) for t, m in messages.items()]
    for time, topic, message in sorted(records):
        writer.write(topic, time, serialize_message(message))
        writer.flush()
    writer.close()
    return path


@pytest.fixture
def read(tmp_path, capsys):
    """The configuration, the steps and all that was said."""

    def read_bag(arguments=(), **streams):
        bag = write(tmp_path / "bag", **streams) if streams else tmp_path / "bag"
        given = {"bag": str(bag), "run_dir": str(tmp_path / "run"), **dict(arguments)}
        config = plan("train", given).config
        steps = np.concatenate([steps for _, steps in recorded_steps(config)])
        return config, steps, capsys.readouterr().err

    return read_bag


def test_only_forward_driving_is_learnt(read):
    controls = pytest.importorskip("airsim_interfaces.msg").CarControls
    kinds = [
        controls(throttle=0.5),
        controls(throttle=0.5, handbrake=True),
        controls(throttle=0.5, manual=True, manual_gear=-1),
        controls(brake=1.0),
    ]
    config, steps, said = read(
        cam=frames(range(1, 41)), cmd={t + 1: kinds[t // 10] for t in range(40)}
    )
    assert (len(steps), config.mirror) == (10, "false")
    assert "used 10 of 40 frames; left out 30 standing or reversing" in said


def test_a_command_sent_on_change_holds(read):
    _, steps, _ = read(cam=frames(), cmd={1: twist(), 21: twist(turn=1.2)})
    assert steps["steering"] == pytest.approx([0] * 20 + [-1] * 10, abs=0.02)


def test_a_stream_of_commands_that_falls_silent_does_not(read):
    _, steps, said = read(cam=frames(), cmd=dict.fromkeys(range(1, 11), twist()))
    assert len(steps) == 15
    assert "15 with no command" in said


def test_a_tiny_frame_and_a_cut_file_are_counted(read, tmp_path):
    tiny = image_message(np.zeros((1, 1, 3), np.uint8), TENTH, "")
    _, steps, said = read(cam=frames() | {1: tiny}, cmd={1: twist()})
    assert len(steps) == 29
    assert "1 because a 1x1 image is too small" in said
    (file,) = (tmp_path / "bag").glob("*.mcap")
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert "is cut short" in read()[2]


def test_a_differential_drive_keeps_its_gentle_turns(read):
    turns = [0.0, 0.5, 1.0, -0.5, -1.0]
    config, steps, _ = read(cam=frames(), cmd={t: twist(0.4, turns[t % 5]) for t in range(1, 31)})
    assert steps["steering"][:5] == pytest.approx([-0.5, -1, 0.5, 1, 0], abs=0.02)
    assert 0.4 * np.tan(config.steering_limit) / config.wheelbase == pytest.approx(1, rel=0.01)
    assert config.target_speed == 0.4
    with pytest.raises(UserError, match=r"describe its vehicle, as with wheelbase:=0\.14"):
        read({"car": "sedan"})


def stuck():
    return {t: stamped(image, 7) for t, image in frames().items()}


@pytest.mark.parametrize(
    ("streams", "words"),
    [
        (lambda: {"cam": frames(range(1, 99, 5))}, r"2 Hz.*period:=0\.5"),
        (lambda: {"cam": stuck()}, "29 whose stamp does not advance"),
        (lambda: {"odom": odometry(range(0, 40, 10))}, "odometry is too slow: it comes at 1 Hz"),
        (lambda: {"odom": odometry(left=2.0)}, "off the map's centre lines, typically by 2.0 m"),
    ],
)
def test_the_true_cause_is_named(read, tmp_path, streams, words):
    (tmp_path / "road.csv").write_text("x,y\n0,0\n500,0\n")
    usual = {"cam": frames(), "odom": odometry(), "cmd": {1: twist()}}
    with pytest.raises(UserError, match=words):
        read({"map": str(tmp_path / "road.csv")}, **usual | streams())


def test_a_run_directory_gives_all_its_bags(tmp_path):
    for name in ("bag", "bag10", "bag2", "baggage"):
        (tmp_path / name).mkdir()
    assert [path.name for path in bag_paths(str(tmp_path))] == ["bag", "bag2", "bag10"]


def test_a_replay_counts_a_tiny_frame_and_refuses_stamps_that_stand(processes, tmp_path):
    constant_policy(2).save(tmp_path / "straight")
    tiny = image_message(np.zeros((1, 1, 3), np.uint8), 5 * TENTH, "")
    write(tmp_path / "a", cam=frames() | {5: tiny}, cmd={1: twist(), 21: twist(turn=1.2)})
    output = processes.driver("replay", "bag:=a", "policy:=straight", "run_dir:=out").succeeds()
    assert "10 of 29 actions differ" in output
    assert (
        sum(json.loads((tmp_path / "out/replay.json").read_text())["frames_left_out"].values()) == 1
    )
    write(tmp_path / "b", cam=stuck(), cmd={1: twist()})
    assert "does not advance" in processes.driver("replay", "bag:=b", "policy:=straight").fails()


def test_a_resume_learns_from_an_added_bag(processes, tmp_path):
    write(tmp_path / "a", cam=frames(), cmd={1: twist()})
    write(tmp_path / "b", cam=frames(range(1, 21)), cmd={1: twist(turn=1.2)})
    processes.driver("train", "bag:=a", "run_dir:=run", "offline_updates:=10").succeeds()
    again = ("train", "run_dir:=run", "resume:=true")
    processes.driver(*again, "bag:=b").succeeds()
    result = summary(tmp_path / "run")
    assert (result["recorded_steps"], result["updates"]) == (50, 20)
    assert "Nothing more was trained" in processes.driver(*again).succeeds()
