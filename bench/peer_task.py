"""A task as a Gymnasium environment of frame stacks, for the peers."""

import gymnasium
import numpy as np

from dqn_driver.agents.steps import step_dtype
from dqn_driver.policy.preprocess import shrink
from dqn_driver.policy.stacker import FrameStacker
from dqn_driver.task.referee import Ending
from dqn_driver.task.rewards import CentreLine
from dqn_driver.training.config import Config, vehicle_of


class Eyes:
    """Four frames, channels first."""

    def __init__(self, config: Config, colour: str, size: tuple[int, int]) -> None:
        width, height = size
        self._config = config.but(
            frame_width=width, frame_height=height, colour=colour, stack_depth=4
        )
        self._stacker = FrameStacker(self._config)
        self.shape = (4 * self._config.frame_shape[2], height, width)

    def __call__(self, image: np.ndarray, step: int) -> np.ndarray:
        frames = self._stacker.push(shrink(self._config, image), step).frames
        return frames.transpose(0, 3, 1, 2).reshape(self.shape)


class PeerTask(gymnasium.Env):
    """The same world, actions and endings as ours, and the task's own reward unless `guided`."""

    def __init__(self, config: Config, eyes: Eyes, guided: bool) -> None:
        self._world, self._eyes, self._config = vehicle_of(config).world(), eyes, config
        self._shaper = CentreLine(config).shaped if guided else None
        self._step = np.zeros(1, step_dtype(config))
        actions = self._world.actions
        self.observation_space = gymnasium.spaces.Box(0, 255, eyes.shape, np.uint8)
        self.action_space = (
            gymnasium.spaces.Box(-1, 1, (actions.command_size,))
            if config.continuous
            else gymnasium.spaces.Discrete(len(actions))
        )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._world.reset(self.np_random)
        self._step["steering"] = 0
        return self._eyes(self._world.render(), 0), {}

    def step(self, action):
        action = action if self._config.continuous else int(action)
        before, outcome = self._world.outcome, self._world.act(action)
        reward, ending = outcome.reward, Ending(outcome.ending)
        if self._shaper:
            step = self._step
            step[["x", "y", "yaw", "ending"]] = before.x, before.y, before.yaw, ending
            step["state"][:, 0] = step["steering"]
            step["steering"] = self._world.actions.row(action)[0]
            rewards = self._shaper(step)
            reward = (rewards.arrival + rewards.action)[0]
        elif self._config.gym_env:  # the same scale as ours
            reward *= self._config.task_weight
        seen = self._eyes(self._world.render(), outcome.step)
        return seen, reward, ending.is_terminal, ending == Ending.TIME_LIMIT, {}
