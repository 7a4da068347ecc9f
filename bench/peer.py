"""Trains another library's learner on one of our tasks, and prints how it went as JSON."""

import argparse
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

SNAPSHOT_STEPS = 2000
COMMON = {"colour": "rgb", "guided": False, "gamma": 0.95, "learning_rate": 5e-4}
DQN = COMMON | {
    "library": Baselines, "kind": "DQN", "n_steps": 5, "learning_starts": 500, "train_freq": 4,
    "target_update_interval": 250, "explore_steps": 4000, "buffer_size": 50_000,
}  # fmt: skip
RAINBOW = COMMON | {"library": Rainbow, "n_steps": 5, "train_freq": 4, "values": (0, 20)}
PPO = COMMON | {
    "library": Baselines, "kind": "PPO", "n_steps": 500, "batch_size": 50, "n_epochs": 4,
    "learning_rate": 3e-4, "gae_lambda": 0.9, "ent_coef": 0.01,
}  # fmt: skip
DDPG = COMMON | {
    "library": Baselines, "kind": "DDPG", "n_steps": 5, "learning_starts": 500, "train_freq": 4,
    "batch_size": 32, "tau": 0.02, "noise": 0.2, "buffer_size": 50_000, "learning_rate": 1e-4,
}  # fmt: skip
# Not the task's reward: the peer with our own shaping, to show what that alone is worth.
GUIDED = {"guided": True, "gamma": 0.5}
RACING = {"train_freq": 1, "gamma": 0.95}
SETTINGS = {
    "dqn": DQN,
    "dqn_grey": DQN | {"colour": "grey"},
    "dqn_long": DQN | {"n_steps": 10, "gamma": 0.97},
    "dqn_often": DQN | {"train_freq": 2},
    "dqn_guided": DQN | GUIDED | {"n_steps": 1, "target_update_interval": 100},
    "rainbow": RAINBOW,
    "rainbow_grey": RAINBOW | {"colour": "grey"},
    "rainbow_long": RAINBOW | {"n_steps": 10, "gamma": 0.97, "values": (0, 34)},
    "rainbow_often": RAINBOW | {"train_freq": 2},
    "ppo": PPO,
    "ppo_guided": PPO | GUIDED,
    "ddpg": DDPG,
    "ddpg_guided": DDPG | GUIDED | {"n_steps": 1},
    "dqn_racing": DQN | RACING | {"explore_steps": 1500, "learning_starts": 200},
    "dqn_racing_grey": DQN | RACING | {"explore_steps": 1500, "colour": "grey"},
    "rainbow_racing": RAINBOW | RACING | {"values": (-5, 25)},
    "rainbow_racing_grey": RAINBOW | RACING | {"values": (-5, 25), "colour": "grey"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("setting", choices=SETTINGS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=300, help="training time allowed")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--config", help="a Gymnasium preset, to train for its max_steps instead")
    parser.add_argument("--episodes", type=int, default=20, help="in the final score")
    arguments = parser.parse_args()
    started = command_start()
    tune_process()  # the same allocator settings as ours
    cv2.setNumThreads(1)
    torch.set_num_threads(arguments.threads)
    options = dict(SETTINGS[arguments.setting])
    given = {"config": arguments.config} if arguments.config else {}
    config = Request("train", given).config().but(continuous=options.get("kind") == "DDPG", seed=0)
    vehicle = vehicle_of(config)
    looks = config, options.pop("colour"), (48, 42) if config.gym_env else (96, 36)
    task = PeerTask(config, Eyes(*looks), options.pop("guided"))
    peer, world, eyes = options.pop("library")(task, arguments.seed, **options), None, Eyes(*looks)

    def judge(split, episodes, until=None):
        def driver(scene):
            return peer.act(eyes(scene.render(), scene.outcome.step))

        drives = world.drives(driver, reward := vehicle.reward(), split, episodes)
        score = reward.score(config.episode_steps)
        for drive in drives:
            score.add(drive)
            if until and score.is_settled(until):
                break
        return score

    while True:
        steps = peer.learn(config.max_steps if config.gym_env else SNAPSHOT_STEPS)
        seconds, world = time.monotonic() - started, world or vehicle.world()
        score = None if config.gym_env else judge(Split.VALIDATION, range(steps, 2 * steps), SKILL)
        has_skill = bool(score and score.meets(SKILL))
        if has_skill or config.gym_env or seconds > arguments.seconds:
            break
        started = time.monotonic() - seconds
    score = score if has_skill else judge(Split.EVALUATION, range(arguments.episodes))
    result = {"skill_reached": has_skill, "steps": steps, "train_seconds": seconds}
    print(json.dumps(result | {"best_validation": score.summary()}))


if __name__ == "__main__":
    main()
