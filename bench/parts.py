"""The speed of single parts, on one core: the simulator, the reward, and one decision."""

import timeit
from itertools import cycle

import cv2
import gymnasium
import numpy as np
import torch
from stable_baselines3 import DQN

from dqn_driver.agents.onnx_export import to_onnx
from dqn_driver.policy.file import SHIPPED_POLICY, Policy
from dqn_driver.ros.launching.process import tune_process
from dqn_driver.task.pose import Pose
from dqn_driver.task.referee import Referee
from dqn_driver.task.roads import RoadMap, xy
from dqn_driver.training.config import Config


def microseconds(*calls, number=300):
    """The calls take turns, so that all see the same machine."""
    rounds = [[timeit.timeit(call, number=number) / number for call in calls] for _ in range(9)]
    return np.median(rounds, axis=0) * 1e6


def simulator():
    env = gymnasium.make("dqn_driver:dqn_driver/Neighborhood-v0")
    env.reset(seed=0)
    (step,) = microseconds(lambda: any(env.step(2)[2:4]) and env.reset())
    print(f"simulator: {1e6 / step:.0f} frames a second")


def reward_call(segments):
    roads, rng = RoadMap.with_width(segments, 8), np.random.default_rng(0)
    middles = segments[rng.integers(len(segments), size=500)].mean(axis=1) + rng.normal(
        0, 1, (500, 2)
    )
    referee, poses = Referee(Config(), roads), cycle([Pose(x, y, 0) for x, y in middles.tolist()])
    return lambda: referee.judge(0, 1, 0.1, next(poses), 9, False)


def reward():
    def grid(side):
        corners = np.mgrid[:side, :side].reshape(2, -1).T * 80.0
        return np.concatenate(
            [np.stack([corners, corners + d], axis=1) for d in ([80, 0], [0, 80])]
        )

    ring = 800 * np.exp(2j * np.pi * np.arange(100_001) / 100_000)
    dense = np.stack([xy(ring[:-1]), xy(ring[1:])], axis=1)
    costs = microseconds(*map(reward_call, [grid(5), grid(224), dense]))
    print(
        "reward: {:.0f} us on 50 segments; on 100,000, {:.0f} us as a town and {:.0f} us "
        "as one circuit".format(*costs)
    )


def decision():
    class Atari(gymnasium.Env):
        observation_space = gymnasium.spaces.Box(0, 255, (4, 84, 84), np.uint8)
        action_space = gymnasium.spaces.Discrete(5)

    peer, seen = DQN("CnnPolicy", Atari(), buffer_size=1), Atari.observation_space.sample()
    policy = Policy.load(SHIPPED_POLICY)
    numpy, onnx = policy.network(), Policy.from_onnx(to_onnx(policy), "").network()
    frames = np.random.default_rng(0).integers(0, 256, (4, *policy.settings.frame_shape), np.uint8)
    state = np.zeros(policy.settings.command_history, "f")
    theirs, *ours = microseconds(
        lambda: peer.predict(seen, deterministic=True),
        lambda: numpy(frames, state).argmax(),
        lambda: onnx(frames, state).argmax(),
    )
    for name, cost in zip(("NumPy", "ONNX Runtime"), ours, strict=True):
        print(
            f"decision: {cost:.0f} us in {name}, {theirs / cost:.1f}x quicker than the "
            f"peer's {theirs:.0f} us"
        )


tune_process()
cv2.setNumThreads(1)
torch.set_num_threads(1)
simulator()
reward()
decision()
