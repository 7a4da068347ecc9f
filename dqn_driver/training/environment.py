"""The built-in simulator as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from dqn_driver.task.referee import Ending, Outcome
from dqn_driver.task.turns import Turn
from dqn_driver.training.config import Config
from dqn_driver.vehicles.sim.simulator import Simulator


class NeighborhoodEnv(gymnasium.Env[np.ndarray, Any]):
    """Keyword arguments are the package's parameters, such as `map="neighborhood:3"`."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **parameters: Any) -> None:
        config = Config(mode="evaluate", **parameters)
        self.render_mode = render_mode
        self.simulator = Simulator(config)
        self.action_space = gymnasium.spaces.Discrete(len(self.simulator.actions))
        shape = (config.camera_height, config.camera_width, 3)
        self.observation_space = gymnasium.spaces.Box(0, 255, shape, np.uint8)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed, options=options)
        return self._observe(self.simulator.reset(self.np_random))

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        outcome = self.simulator.act(int(action))
        image, info = self._observe(outcome)
        ending = Ending(outcome.ending)
        return image, outcome.reward, ending.is_terminal, ending == Ending.TIME_LIMIT, info

    def render(self) -> Any:
        return self._image.copy()

    def _observe(self, outcome: Outcome) -> tuple[np.ndarray, dict[str, Any]]:
        self._image = self.simulator.render()
        ending = Ending(outcome.ending).name.lower()
        told = {"turn": Turn(outcome.turn).word} if self.simulator.settings.turns else {}
        return self._image, {
            "distance": outcome.distance,
            "speed": outcome.speed,
            "ending": ending,
        } | told
