"""The driving task in any simulator of a car: starts, rewards and endings."""

from typing import Any, NamedTuple

import numpy as np

from dqn_driver.task.actions import Action, Command, capped, paced
from dqn_driver.task.maps import load_map, task_start
from dqn_driver.task.obstacles import Obstacles
from dqn_driver.task.pose import Pose
from dqn_driver.task.referee import Outcome, Referee
from dqn_driver.vehicles.world import World


class CarState(NamedTuple):
    pose: Pose
    speed: float
    yaw_rate: float = 0.0
    collided: bool = False


class CarWorld(World):
    """A simulator gives `place`, `advance` and `render`."""

    state: CarState

    def __init__(self, settings: Any) -> None:
        super().__init__(settings)
        self.roads = load_map(settings)
        self._referee = Referee(settings, self.roads)
        self._obstacles = Obstacles(settings, self.roads) if settings.obstacles else None

    def place(self, start: Pose, rng: np.random.Generator) -> CarState:
        """Puts the car there, at rest."""
        raise NotImplementedError

    def advance(self, command: Command) -> CarState:
        """Drives for one period."""
        raise NotImplementedError

    def reset(self, rng: np.random.Generator, episode: int = 0) -> Outcome:
        start = task_start(self.settings, self.roads, rng)
        self.scatter_obstacles(start, rng)
        self._steering = 0.0
        return self._judge(episode, 0, self.place(start, rng))

    def step(self, command: Command) -> Outcome:
        self.move_obstacles(self.state.pose, self.settings.period)
        return self._judge(self.outcome.episode, self.outcome.step + 1, self.advance(command))

    def scatter_obstacles(self, start: Pose, rng: np.random.Generator) -> None:
        if self._obstacles:
            self._obstacles.scatter(start, rng)
            self.things = self._obstacles.around(start)

    def move_obstacles(self, car: Pose, seconds: float) -> None:
        if self._obstacles:
            self._obstacles.move(car, seconds)
            self.things = self._obstacles.around(car)

    def hits_obstacle(self, car: Pose) -> bool:
        return bool(self._obstacles and self._obstacles.hit(self.things, car))

    def act(self, action: Action) -> Outcome:
        controls = self.actions.controls(action, self.state.speed)
        speed, cap = self.actions.speed(action), self.settings.max_speed
        if cap < speed:
            self._steering = paced(
                self._steering, controls.steering, cap / speed, self.settings.period
            )
            controls = capped(controls._replace(steering=self._steering), cap, self.state.speed)
            speed = cap
        return self.step(Command(controls, speed))

    def _judge(self, episode: int, step: int, state: CarState) -> Outcome:
        self.state, seconds = state, step * self.settings.period
        has_hit = state.collided or self.hits_obstacle(state.pose)
        known = self.things[: 0 if self.settings.unmapped else None]
        self.outcome = self._referee.judge(
            episode, step, seconds, state.pose, state.speed, has_hit, known
        )
        return self.outcome
