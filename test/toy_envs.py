"""Gymnasium environments whose best return is known."""

import gymnasium
import numpy as np


class Spot(gymnasium.Env):
    """A bright patch shows on the left or the right. Steering towards it pays 1, ten times."""

    observation_space = gymnasium.spaces.Box(0, 255, (24, 24, 3), np.uint8)
    action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return self._show(), {}

    def step(self, action):
        reward = float(action[0] * self._side > 0)
        return self._show(), reward, False, False, {}

    def _show(self):
        self._side = self.np_random.choice([-1, 1])
        image = np.full((24, 24, 3), 40, np.uint8)
        image[8:16, 8 + 7 * self._side :][:, :8] = 250
        return image


class Echo(gymnasium.Env):
    """Repeating the number shown pays 1; a wrong answer ends the episode."""

    observation_space = action_space = gymnasium.spaces.Discrete(3, start=-1)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self._shown = self.np_random.integers(-1, 2)
        return self._shown, {}

    def step(self, action):
        right, self._shown = bool(action == self._shown), self.np_random.integers(-1, 2)
        return self._shown, float(right), not right, False, {}


for env in (Spot, Echo):
    gymnasium.register(f"{env.__name__}-v0", env, max_episode_steps=10, reward_threshold=10)
