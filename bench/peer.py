"""Trains another library's learner on one of our tasks, and prints how it went as JSON."""

import argparse
import ast
import json
import time

import cv2
import torch
from peer_libraries import Baselines, Rainbow
from peer_task import Eyes, PeerTask

from dqn_driver.ros.launching.process import tune_process
from dqn_driver.ros.launching.session import command_start
from dqn_driver.task.evaluation import SKILL
from dqn_driver.training.config import vehicle_of
from dqn_driver.training.request import Request
from dqn_driver.vehicles.world import Split

SNAPSHOT_STEPS = 4000
COMMON = {"colour": "rgb", "size": (32, 20), "depth": 2, "scale": 1, "crash": 2}
COMMON |= {"gamma": 0.94, "learning_rate": 5e-4}
SETTINGS = {
    "dqn": COMMON | {
        "library": Baselines, "kind": "DQN", "n_steps": 5, "learning_starts": 200, "train_freq": 4,
        "target_update_interval": 250, "explore_steps": 2000, "buffer_size": 100_000,
    },
    "rainbow": COMMON | {"library": Rainbow, "n_steps": 5, "train_freq": 4, "values": (-2, 18)},
    "ppo": COMMON | {
        "library": Baselines, "kind": "PPO", "n_steps": 500, "batch_size": 50, "n_epochs": 4,
        "learning_rate": 3e-4, "gae_lambda": 0.9, "ent_coef": 0.01,
    },
}  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("setting", help=f"{' or '.join(SETTINGS)}, as in 'dqn gamma=0.9'")
    parser.add_argument("task", nargs="*", help="name:=value, as for `dqn-driver train`")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--until-skill", action="store_true")
    parser.add_argument("--episodes", type=int, default=20, help="in the final score")
    arguments = parser.parse_intermixed_args()
    started = command_start()
    tune_process()  # the same allocator settings as ours
    cv2.setNumThreads(1)
    torch.set_num_threads(1)  # a second does not speed up networks this small
    name, *changes = arguments.setting.split()
    options = SETTINGS[name] | {n: ast.literal_eval(v) for n, v in (c.split("=") for c in changes)}
    config = Request("train", dict(word.split(":=") for word in arguments.task)).config()
    vehicle, looks = vehicle_of(config), [options.pop(n) for n in ("colour", "size", "depth")]
    task = PeerTask(config, Eyes(config, *looks), options.pop("scale"), options.pop("crash"))
    peer = options.pop("library")(task, arguments.seed, **options)
    world, eyes = None, Eyes(config, *looks)

    def judge(split, episodes, until=None):
        def driver(scene):
            return peer.act(eyes(scene.render(), scene.outcome.step))

        drives = world.drives(driver, reward := vehicle.reward(), split, episodes)
        score = reward.new_score(config.episode_steps)
        for drive in drives:
            score.add(drive)
            if until and score.is_settled(until):
                break
        return score

    while True:
        steps = peer.learn(SNAPSHOT_STEPS if arguments.until_skill else arguments.steps)
        seconds, world = time.monotonic() - started, world or vehicle.world()
        score = arguments.until_skill and judge(Split.VALIDATION, range(steps, 2 * steps), SKILL)
        has_skill = bool(score and score.meets(SKILL))
        if has_skill or steps >= arguments.steps:
            break
        started = time.monotonic() - seconds
    score = score if has_skill else judge(Split.EVALUATION, range(arguments.episodes))
    world.close()
    task.close()
    result = {"skill_reached": has_skill, "steps": steps, "train_seconds": seconds}
    print(json.dumps(result | {"best_validation": score.summary()}))


if __name__ == "__main__":
    main()
