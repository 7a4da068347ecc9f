"""The driving task in the built-in town. The sim node and the Gymnasium form both run this."""

import numpy as np

from dqn_driver.task.actions import Command
from dqn_driver.task.pose import Pose
from dqn_driver.task.referee import Outcome
from dqn_driver.task.roads import RoadMap
from dqn_driver.vehicles.car_world import CarState, CarWorld
from dqn_driver.vehicles.sim.car import Car
from dqn_driver.vehicles.sim.ground import Ground
from dqn_driver.vehicles.sim.looks import random_looks
from dqn_driver.vehicles.sim.renderer import Renderer
from dqn_driver.vehicles.sim.scenery import Scenery
from dqn_driver.vehicles.sim.vehicle import SimulatorSettings

# A run has only a few dozen episodes, so for a hard task each shows many looks.
STEPS_OF_A_LOOK = 6
# Most looks have only a share of the variety, drawn from this range, since the easy teach the hard.
MILDER = (0.0, 1.3)
# At full variety, what is added to each setting lies in this range.
VARIETY = {
    "sim_camera_height": (-0.15, 0.15),
    "sim_camera_left": (-0.12, 0.12),
    "sim_camera_pitch": (-3.5, 3.5),
    "sim_camera_yaw": (-3.5, 3.5),
    "sim_grip": (-1.0, 1.0),
    "sim_delay": (-0.03, 0.11),
}


class Simulator(CarWorld):
    """The town is always built full size, so a small car's lengths are enlarged to draw it."""

    car: Car
    _changes_looks = False

    def __init__(self, settings: SimulatorSettings) -> None:
        super().__init__(settings)
        scale = self._scale = settings.scale
        town = RoadMap((self.roads.segments - self.roads.origin) / scale, self.roads.widths / scale)
        # Cars along both kerbs would fill the lanes, and close the way round an obstacle.
        has_parking = not (settings.lane_side or settings.obstacles)
        self.scenery = Scenery(town, settings.sim_track, has_parking)
        ground = Ground(town, self.scenery, bool(settings.lane_side), settings.sim_variety)
        self._renderer = Renderer(ground, self.scenery)
        lengths = ("camera_ahead", "sim_camera_height", "sim_camera_left")
        self._full_size = settings.but(**{n: getattr(settings, n) / scale for n in lengths})

    def place(self, start: Pose, rng: np.random.Generator) -> CarState:
        self._rng = rng
        self.car = Car(self._draw_looks(), start)
        return CarState(start, 0.0, 0.0, self.hits(start))

    def next_episode(self, episode: int) -> Outcome:
        settings = self.settings
        needs_looks = settings.has_course or settings.sim_variety
        self._changes_looks = bool(needs_looks and settings.trains and settings.stack_depth == 1)
        return super().next_episode(episode)

    def _draw_looks(self) -> SimulatorSettings:
        settings, rng = self._full_size, self._rng
        if settings.sim_variety:
            settings = settings.but(sim_variety=settings.sim_variety * min(1, rng.uniform(*MILDER)))
        for name, span in VARIETY.items() if settings.sim_variety else ():
            # A low camera varies less, and so stays above the ground.
            size = min(1, settings.sim_camera_height / 1.5) if name == "sim_camera_height" else 1
            varied = getattr(settings, name) + settings.sim_variety * size * rng.uniform(*span)
            settings = settings.but(**{name: varied})
        self._renderer.prepare(settings, random_looks(rng, settings), rng)
        return settings

    def advance(self, command: Command) -> CarState:
        if self._changes_looks and self.outcome.step % STEPS_OF_A_LOOK == STEPS_OF_A_LOOK - 1:
            self._draw_looks()
        car = self.car
        car.command(command.controls)
        car.advance(self.settings.period)
        return CarState(car.pose, car.speed, car.yaw_rate, self.hits(car.pose))

    def render(self) -> np.ndarray:
        things = self.things.copy()
        things["at"] = (things["at"] - complex(*self.roads.origin)) / self._scale
        things["size"] /= self._scale
        return self._renderer.render(self._in_town(self.car.pose), things)

    def hits(self, pose: Pose) -> bool:
        return self.scenery.hits(self._in_town(pose), self.settings.car_length / self._scale / 2)

    def _in_town(self, pose: Pose) -> Pose:
        x, y = self.roads.origin.tolist()
        return Pose((pose.x - x) / self._scale, (pose.y - y) / self._scale, pose.yaw)
