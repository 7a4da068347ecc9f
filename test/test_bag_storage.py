import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from scripted_bag import scripted_messages, write_bag

from dqn_driver.core.errors import UserError
from dqn_driver.ros.bags.bag import Bag
from dqn_driver.ros.bags.definitions import definition_of
from dqn_driver.ros.bags.frames import BagFrames
from dqn_driver.ros.bags.steps import recorded_steps
from dqn_driver.ros.bags.writer import BagWriter
from dqn_driver.training.config import Config

STEPS = 30


def steps_in(path, **settings):
    return np.concatenate([steps for _, steps in recorded_steps(Config(bag=str(path), **settings))])


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return write_bag(tmp_path_factory.mktemp("bags") / "plain", STEPS)


def test_a_foreign_bag_gives_the_steps_that_were_driven(plain):
    steps = steps_in(plain)
    turn_rates = [
        m.angular.z
        for topic, *_, m in scripted_messages(STEPS, "twist", False, False)
        if topic == "/cmd"
    ]
    steering = -np.arctan(np.array(turn_rates) * 2.7 / 9) / 0.35
    assert steps["step"].tolist() == list(range(STEPS))
    np.testing.assert_equal(steps["steering"], (steering * 2).round() / 2)
    np.testing.assert_equal(steps["state"][1:, 0], steps["steering"][:-1])
    assert steps["reward"][1:].min() > 0.3


@pytest.mark.parametrize(
    "options",
    [
        {"storage": "SQLITE3"},
        {"storage": "SQLITE3", "compression": "FILE"},
        {"storage": "SQLITE3", "compression": "MESSAGE", "vehicle": "twist_stamped"},
        {"compression": "FILE", "vehicle": "ackermann"},
        {"compression": "STORAGE", "vehicle": "airsim"},
    ],
    ids=str,
)
def test_every_storage_and_command_type_gives_the_same_steps(plain, tmp_path, options):
    if package := {"ackermann": "ackermann_msgs", "airsim": "airsim_interfaces"}.get(
        options.get("vehicle")
    ):
        pytest.importorskip(package)
    bag = write_bag(tmp_path / "bag", STEPS, **options)
    np.testing.assert_equal(steps_in(bag), steps_in(plain))
    (bag / "metadata.yaml").unlink()
    np.testing.assert_equal(steps_in(next(bag.iterdir())), steps_in(plain))


def rewrite(source, folder, records):
    writer = BagWriter(folder)
    for topic, kind in source.topics.items():
        writer.add_topic(topic, kind, definition_of(kind))
    for record in records:
        writer.write(*record)
        writer.flush()
    writer.close()
    return folder / f"{folder.name}_0.mcap"


def test_a_split_bag_is_read_in_order(plain, tmp_path):
    source = Bag(plain)
    records = list(source.records(source.topics))
    for part in range(12):
        rewrite(source, tmp_path / str(part), records[part * 8 :][:8]).rename(
            tmp_path / f"s_{part}.mcap"
        )
    np.testing.assert_equal(steps_in(tmp_path), steps_in(plain))


def test_a_cut_file_is_read_to_its_end_and_a_damaged_one_is_refused(plain, tmp_path):
    source = Bag(plain)
    file = rewrite(source, tmp_path / "bag", source.records(source.topics))
    with AnyReader([tmp_path / "bag"]) as reader:
        assert reader.message_count == 3 * STEPS
    data = file.read_bytes()
    file.write_bytes(data[: len(data) // 2])
    assert len(steps_in(file)) in (STEPS // 2 - 1, STEPS // 2)
    file.write_bytes(data[:500_000] + bytes(100) + data[500_100:])
    with pytest.raises(UserError, match="corrupt"):
        steps_in(file)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"hello", "neither MCAP nor sqlite3"),
        (b"\x89MCAP0\r\n", "no messages"),
        (b"SQLite format 3\0" + bytes(999), "corrupt"),
    ],
    ids=["empty", "text", "magic", "sqlite"],
)
def test_an_empty_or_corrupt_bag_is_refused(tmp_path, content, message):
    (tmp_path / "x.mcap").write_bytes(content)
    with pytest.raises(UserError, match=message):
        Bag(tmp_path)


def test_topics_are_listed_when_a_camera_is_missing_or_ambiguous(plain, tmp_path):
    source = Bag(plain)
    rewrite(source, tmp_path / "blind", source.records(["/cmd"]))
    with pytest.raises(
        UserError, match=r"no camera topic .*it has /cmd \(geometry_msgs/msg/Twist\)"
    ):
        BagFrames(Bag(tmp_path / "blind"), Config())
    source.topics["/rear/image"] = source.topics["/front/image"]
    with pytest.raises(UserError, match="image_topic:= from /front/image, /rear/image"):
        BagFrames(source, Config())
    assert BagFrames(source, Config(bag="x", image_topic="rear/image")).camera == "/rear/image"
