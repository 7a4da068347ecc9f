"""Trains Stable-Baselines3's DQN on the Gymnasium form of the task, and prints how it went."""

import argparse
import json
import time

import cv2
import gymnasium
import numpy as np
import torch
from stable_baselines3 import DQN

from dqn_driver.config import Config
from dqn_driver.learning.shaping import Shaper
from dqn_driver.learning.steps import step_dtype
from dqn_driver.perception.preprocess import shrink
from dqn_driver.perception.stacker import FrameStacker
from dqn_driver.running.process import tune_process
from dqn_driver.running.session import command_start
from dqn_driver.sim.drives import drive_episodes
from dqn_driver.sim.simulator import Simulator, Split
from dqn_driver.task.evaluation import SKILL, score_drives

SNAPSHOT_STEPS = 2000
BASE = {
    "colour": "grey",
    "guided": False,
    "n_steps": 5,
    "gamma": 0.95,
    "learning_rate": 5e-4,
    "learning_starts": 500,
    "target_update_interval": 250,
    "train_freq": 4,
    "exploration_final_eps": 0.02,
}
SETTINGS = {
    "base": {},
    "colour": {"colour": "rgb"},
    "long": {"n_steps": 10, "gamma": 0.97},
    "often": {"train_freq": 2},
    # Not the task's reward: the peer with our own shaping, to show what that alone is worth.
    "guided": {
        "guided": True,
        "colour": "rgb",
        "n_steps": 1,
        "gamma": 0.5,
        "target_update_interval": 100,
    },
}


class Eyes:
    """A 36x96 crop, four deep, channels first."""

    def __init__(self, colour: str) -> None:
        self._config = Config(frame_width=96, frame_height=36, colour=colour)
        self._stacker = FrameStacker(self._config)
        self.shape = (4 * self._config.frame_shape[2], 36, 96)

    def __call__(self, image: np.ndarray, first: bool) -> np.ndarray:
        frames = self._stacker.push(shrink(self._config, image), int(not first)).frames
        return frames.transpose(0, 3, 1, 2).reshape(self.shape)


class PeerTask(gymnasium.Wrapper):
    def __init__(self, colour: str, guided: bool) -> None:
        super().__init__(gymnasium.make("dqn_driver:dqn_driver/Neighborhood-v0"))
        self._eyes = Eyes(colour)
        self.observation_space = gymnasium.spaces.Box(0, 255, self._eyes.shape, np.uint8)
        self._simulator = self.env.unwrapped.simulator
        self._shaper = Shaper(Config(), self._simulator.roads) if guided else None
        self._step = np.zeros(1, step_dtype(Config()))

    def reset(self, **options):
        image, info = self.env.reset(**options)
        return self._eyes(image, True), info

    def step(self, action):
        self._step[["x", "y", "yaw"]] = tuple(self._simulator.car.pose)
        image, reward, terminated, truncated, info = self.env.step(action)
        if self._shaper:
            self._step["steering"], self._step["action"] = Config.steering_values[action], action
            self._step["ending"], self._step["reward"] = self._simulator.outcome.ending, reward
            reward = (self._shaper.on_action(self._step) + self._shaper.on_arrival(self._step))[0]
        return self._eyes(image, False), reward, terminated, truncated, info


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("setting", choices=SETTINGS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=300, help="training time allowed")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    started = command_start()
    tune_process()  # the same allocator settings as ours
    cv2.setNumThreads(1)
    torch.set_num_threads(arguments.threads)
    options = BASE | SETTINGS[arguments.setting]
    colour, guided = options.pop("colour"), options.pop("guided")
    model = DQN(
        "CnnPolicy", PeerTask(colour, guided), buffer_size=50_000, seed=arguments.seed, **options
    )
    model.exploration_schedule = lambda _: float(
        np.interp(model.num_timesteps, [0, 4000], [1, model.exploration_final_eps])
    )
    simulator, eyes = Simulator(Config()), Eyes(colour)

    def driver(image, outcome):
        action, _ = model.predict(eyes(image, outcome.step == 0), deterministic=True)
        return int(action)

    def judge(until):
        episodes = range(model.num_timesteps, model.num_timesteps + SKILL.episodes)
        drives = drive_episodes(simulator, driver, Split.VALIDATION, arguments.seed, episodes)
        return score_drives(drives, simulator.config, until)

    while True:
        model.learn(SNAPSHOT_STEPS, reset_num_timesteps=False)
        seconds = time.monotonic() - started
        out_of_time = seconds > arguments.seconds
        score = judge(
            SKILL._replace(episodes=20, completion=0, mean_reward=0) if out_of_time else SKILL
        )
        if score.completion >= SKILL.completion and out_of_time:
            score = judge(SKILL)
        started = time.monotonic() - seconds
        if score.meets(SKILL) or out_of_time:
            result = {"skill_reached": score.meets(SKILL), "steps": model.num_timesteps}
            print(
                json.dumps(result | {"train_seconds": seconds, "best_validation": score.summary()})
            )
            return


if __name__ == "__main__":
    main()
