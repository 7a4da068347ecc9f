"""A task as a Gymnasium environment of frame stacks, for the peers."""

import gymnasium
import numpy as np

from dqn_driver.policy.preprocess import shrink
from dqn_driver.policy.stacker import FrameStacker
from dqn_driver.task.referee import Ending
from dqn_driver.training.config import Config, vehicle_of


class Eyes:
    """A stack of frames, channels first."""

    def __init__(self, config: Config, colour: str, size: tuple[int, int], depth: int) -> None:
        width, height = size
        self._config = config.but(
            frame_width=width, frame_height=height, colour=colour, stack_depth=depth
        )
        self._stacker = FrameStacker(self._config)
        self.shape = (depth * self._config.frame_shape[2], height, width)

    def __call__(self, image: np.ndarray, step: int) -> np.ndarray:
        frames = self._stacker.push(shrink(self._config, image), step).frames
        return frames.transpose(0, 3, 1, 2).reshape(self.shape)


class PeerTask(gymnasium.Env):
    """The same world, actions and endings as ours, and the task's own reward."""

    def __init__(self, config: Config, eyes: Eyes, scale: float, crash: float) -> None:
        self._world, self._eyes = vehicle_of(config).world(), eyes
        self._reward, self._scale, self._crash = vehicle_of(config).reward(), scale, crash
        actions = self._world.actions
        self.observation_space = gymnasium.spaces.Box(0, 255, eyes.shape, np.uint8)
        self.action_space = gymnasium.spaces.Discrete(len(actions))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._reward.earned(self._world.reset(self.np_random), 0)
        return self._eyes(self._world.render(), 0), {}

    def close(self):
        self._world.close()

    def step(self, action):
        outcome = self._world.act(int(action))
        ending = Ending(outcome.ending)
        earned = self._reward.earned(outcome, int(action))
        reward = self._scale * earned - self._crash * ending.is_terminal
        seen = self._eyes(self._world.render(), outcome.step)
        return seen, reward, ending.is_terminal, ending == Ending.TIME_LIMIT, {}
