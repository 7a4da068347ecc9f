"""A trainer and actors that start, stop and die apart."""

import numpy as np
import pytest
from processes import episodes, summary, wait_until
from samples import TINY, episode, random_policy
from std_msgs.msg import UInt8MultiArray

from dqn_driver.agents.steps import Origin, encode_steps, layout_of
from dqn_driver.core.errors import UserError
from dqn_driver.policy.actor import WeightsMetadata
from dqn_driver.policy.weights import decode_weights, encode_weights
from dqn_driver.ros import topics
from dqn_driver.ros.launching.plans import plan
from dqn_driver.ros.messages import blob_message
from dqn_driver.training.actors import ActorRegistry
from dqn_driver.training.config import Config

CONFIG = Config({"run_id": "ours"}, **TINY)
QUICK = ("run_dir:=run", "algorithm:=q_learning", "validation_interval:=0")


def message(source="a", first=0, run_id="ours", config=CONFIG, **columns):
    steps = episode(config, 3)
    for name, value in columns.items():
        steps[name] = value
    return encode_steps(steps, Origin(source, first, run_id, layout_of(config)))


def test_gaps_are_counted_and_duplicates_ignored():
    actors = ActorRegistry(CONFIG)
    assert [len(actors.admit(message("a", first))[1]) for first in (0, 0, 1, 10)] == [3, 0, 1, 3]
    assert len(actors.admit(message("b", 2))[1]) == 3
    assert (actors.lost, actors.expected) == (6 + 2, {"a": 13, "b": 5})


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"run_id": "theirs"}, "another run"),
        ({"config": Config(**TINY, crop_top=70)}, "crop_top must be the trainer's 76"),
        ({"config": Config(**TINY, steering_values=(-1, 1))}, "steering_values"),
        ({"action": 5}, "action is out of range"),
        ({"x": np.nan}, "not finite"),
        ({"source": "<script>"}, "header"),
    ],
)
def test_steps_that_do_not_belong_are_refused(options, reason):
    with pytest.raises(UserError, match=reason):
        ActorRegistry(CONFIG).admit(message(**options))


def test_in_lock_step_weights_wait_for_the_slowest_actor():
    actors = ActorRegistry(CONFIG)
    actors.admit(message("a", weights_version=3))
    actors.admit(message("b", weights_version=2))
    assert not actors.weights_are_due(4)
    actors.admit(message("b", 3, weights_version=3))
    assert actors.weights_are_due(4)


def test_in_lock_step_a_silent_actor_is_not_waited_for():
    actors = ActorRegistry(CONFIG.but(trainer_namespace="/fleet"))
    actors.admit(message("gone", weights_version=1))
    wait_until(actors.give_up_waiting)
    actors.admit(message("a", weights_version=3))
    assert actors.weights_are_due(4)


def test_weights_that_do_not_belong_are_refused():
    good, bad = random_policy(CONFIG), random_policy(CONFIG)
    bad.weights["head.bias"][0] = np.inf
    assert decode_weights(encode_weights(good, WeightsMetadata(7), "ours"), CONFIG, "ours")[
        1
    ] == WeightsMetadata(7)
    for data, reason in [
        (encode_weights(good, WeightsMetadata(), "theirs"), "another run"),
        (encode_weights(random_policy(), WeightsMetadata(), "ours"), "another network"),
        (encode_weights(bad, WeightsMetadata(), "ours"), "not finite"),
        (encode_weights(good, WeightsMetadata(1, 7), "ours"), "out of range"),
        (good.encode()[:-1], "truncated"),
        (bytes(65 * 2**20), "larger than"),
    ]:
        with pytest.raises(UserError, match=reason):
            decode_weights(data, CONFIG, "ours")


@pytest.mark.parametrize("network", ["false", "true"])
def test_a_trainer_leaves_this_host_only_when_asked(tmp_path, network):
    graph = plan("trainer", {"run_dir": str(tmp_path), "network": network})
    assert ("LOCALHOST" in graph.environment(graph.nodes[0]).values()) == (network == "false")


def test_actors_come_and_go_and_outlive_their_trainer(processes, probe, tmp_path):
    run = tmp_path / "run"

    def cars():
        return {int(row["episode"]) // 10**6 for row in episodes(run) if row["stage"]}

    def goes_on():
        before = len(episodes(run))
        wait_until(lambda: len(episodes(run)) > before + 2)

    first = processes.driver("actor")
    trainer = processes.driver("trainer", *QUICK, "checkpoint_seconds:=0.5", "max_steps:=9999999")
    wait_until(cars)
    second = processes.driver("actor", "epsilon_scale:=2")
    assert "crop_top must be the trainer's 76" in processes.driver("actor", "crop_top:=70").fails()
    assert "other roads" in processes.driver("actor", "map:=circuit").fails()
    assert "another trainer" in processes.driver("trainer", *QUICK, "run_dir:=other").fails()
    wait_until(lambda: len(cars()) == 2)
    stranger = probe.node.create_publisher(
        UInt8MultiArray, "/dqn_fleet/default/dqn/transitions", topics.Qos.transitions
    )
    stranger.publish(blob_message(b"noise"))
    first.kill()
    goes_on()
    trainer.node("trainer").kill()
    wait_until(lambda: "from step" in trainer.output)
    goes_on()

    trainer.terminate()
    trainer.fails()
    steps = summary(run)["steps"] + 500
    processes.driver("trainer", "run_dir:=run", "resume:=true", f"max_steps:={steps}").succeeds()
    second.succeeds(20)
    result = summary(run)
    assert sum(result["steps_sent"].values()) == steps + result["transitions_lost"]


def test_an_actor_of_an_earlier_run_is_turned_away(processes, tmp_path):
    old, actor = processes.driver("trainer", *QUICK), processes.driver("actor")
    wait_until(lambda: episodes(tmp_path / "run"))
    old.terminate()
    old.fails()
    processes.driver("trainer", *QUICK, "run_dir:=new")
    assert "it belongs to another run" in actor.fails()
    assert not episodes(tmp_path / "new")
