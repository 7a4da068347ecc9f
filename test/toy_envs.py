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


class Aim(gymnasium.Env):
    """Answering with half of the number shown pays 1, less the error."""

    observation_space = action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return self._show(), {}

    def step(self, action):
        reward = 1 - abs(float(action[0] - self._shown[0] / 2))
        return self._show(), reward, False, False, {}

    def _show(self):
        self._shown = self.np_random.uniform(-1, 1, 1).astype("f")
        return self._shown


class Recall(gymnasium.Env):
    """A sign shows once, and is asked for two steps later. Without memory, half are right."""

    observation_space, action_space = (
        gymnasium.spaces.Box(-1, 1, (1,)),
        gymnasium.spaces.Discrete(2),
    )

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self._sign, self._left = self.np_random.integers(2), 3
        return np.float32([2 * self._sign - 1]), {}

    def step(self, action):
        self._left -= 1
        return (
            np.float32([0]),
            float(not self._left and action == self._sign),
            not self._left,
            False,
            {},
        )


class NoisyGrid(gymnasium.Env):
    """Van Hasselt's 3x3 grid. A step pays -12 or 10, and leaving the far corner pays 5."""

    observation_space, action_space = gymnasium.spaces.Discrete(9), gymnasium.spaces.Discrete(4)
    MOVES = ((0, 1), (1, 0), (0, -1), (-1, 0))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self._cell = 0
        return 0, {}

    def step(self, action):
        if self._cell == 8:
            return 8, 5.0, True, False, {}
        row, column = (
            min(2, max(0, at + move))
            for at, move in zip(divmod(self._cell, 3), self.MOVES[action], strict=True)
        )
        self._cell = 3 * row + column
        return self._cell, -12.0 if self.np_random.random() < 0.5 else 10.0, False, False, {}


class Chain(gymnasium.Env):
    """The near end pays a trifle, and the far end pays 1 to whoever gets there.

    Which action leads on differs from state to state, so that no lucky habit finds the way.
    """

    LENGTH = 16
    ONWARD = np.random.default_rng(0).integers(2, size=LENGTH)
    observation_space = gymnasium.spaces.Discrete(LENGTH)
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self._at = 1
        return self._at, {}

    def step(self, action):
        last, onward = self.LENGTH - 1, int(action == self.ONWARD[self._at])
        reward = {(0, 0): 0.001, (last, 1): 1.0}.get((self._at, onward), 0.0)
        self._at = min(last, max(0, self._at + 2 * onward - 1))
        return self._at, reward, False, False, {}


for env in (Spot, Echo, Aim, Recall):
    gymnasium.register(f"{env.__name__}-v0", env, max_episode_steps=10, reward_threshold=10)
gymnasium.register("NoisyGrid-v0", NoisyGrid)
gymnasium.register("Chain-v0", Chain, max_episode_steps=Chain.LENGTH + 9, reward_threshold=10)
