"""Any Gymnasium environment as a vehicle, with its own reward and endings."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

import dqn_driver.vehicles.sim.registration  # noqa: F401
from dqn_driver.core.errors import UserError
from dqn_driver.policy.models import model_of
from dqn_driver.task.actions import Action
from dqn_driver.task.referee import Ending, Outcome
from dqn_driver.vehicles.gymnasium.spaces import extent_of, settings_for
from dqn_driver.vehicles.world import World

# For environments that set no time limit of their own.
LONGEST_EPISODE = 10_000
KINDS = {"vector_size": "observations", "action_size": "actions"}


def make_env(name: str) -> gymnasium.Env[Any, Any]:
    if not name:
        raise UserError("name the environment, as gym_env:=[module:]ID")
    try:
        return gymnasium.make(name)
    except (gymnasium.error.Error, ImportError, ValueError) as error:
        raise UserError(
            f"cannot make the environment {name}: {' '.join(str(error).split())}"
        ) from error


class GymWorld(World):
    def __init__(self, settings: Any) -> None:
        super().__init__(settings)
        self._env = make_env(settings.gym_env)
        self._is_one_hot = model_of(settings).is_network
        needed = settings_for(self._env, self._is_one_hot)
        for name in ("vector_size", "action_size"):
            if getattr(settings, name) != needed[name]:
                raise UserError(
                    f"the policy does not fit {settings.gym_env}: it has other {KINDS[name]}"
                )
        space = self._env.action_space
        if settings.continuous and not isinstance(space, spaces.Box):
            raise UserError(f"continuous actions need a box, and {settings.gym_env} has {space}")
        if not all(space.contains(self._choice(i)) for i in range(len(self.actions))):
            raise UserError(f"action_values has actions outside {space}")
        self._middle, self._half_range = extent_of(self._env.observation_space)

    def reset(self, rng: np.random.Generator, episode: int = 0) -> Outcome:
        self._observation, _ = self._env.reset(seed=int(rng.integers(2**31)))
        self.outcome = Outcome(episode)
        return self.outcome

    def act(self, action: Action) -> Outcome:
        step, total = self.outcome.step + 1, 0.0
        choice = self._choice(action)
        for _ in range(self.settings.action_repeat):
            self._observation, reward, terminated, truncated, info = self._env.step(choice)
            total += float(reward)
            if terminated or truncated:
                break
        if self.settings.normalise_rewards and info.get("lap_finished"):  # no crash, then
            terminated, truncated = False, True
        cut_off = Ending.TIME_LIMIT if truncated or step >= LONGEST_EPISODE else Ending.NONE
        self.outcome = Outcome(
            self.outcome.episode, step, total, Ending.TERMINATED if terminated else cut_off
        )
        return self.outcome

    def render(self) -> np.ndarray:
        """An image of (height, width, channels), or a vector as one row of floats."""
        space, seen = self._env.observation_space, self._observation
        if not self.settings.vector_size:
            return np.atleast_3d(seen)
        if isinstance(space, spaces.Discrete) and not self._is_one_hot:
            vector = 2 * (seen - space.start + 0.5) / space.n - 1
        else:
            vector = (spaces.flatten(space, seen) - self._middle) / self._half_range
        return np.asarray(vector, np.float32).reshape(self.settings.frame_shape)

    def close(self) -> None:
        self._env.close()

    def _choice(self, action: Action) -> Any:
        space = self._env.action_space
        return np.array(self.actions.row(action), space.dtype).reshape(space.shape or ())[()]
