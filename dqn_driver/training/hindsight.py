"""Learning from collisions, where no map shows what there is to hit.

Where the car drove and where it crashed teach a detector. That puts things on each finished
episode's own map, and the guide then labels the way round them that the car should have taken.
"""

import math
from collections import deque

import numpy as np

from dqn_driver.agents.deep.detector import Detector, Trials
from dqn_driver.agents.replay import NO_STEP, PRIORITY_OF_NEW_STEPS, Replay
from dqn_driver.task.course import SIGHT, Course
from dqn_driver.task.maps import load_map
from dqn_driver.task.pose import Pose
from dqn_driver.task.referee import Ending
from dqn_driver.task.roads import metres_along
from dqn_driver.task.sightings import SPACING, things_from
from dqn_driver.task.turns import Turn
from dqn_driver.training.config import Config

# The detector is fitted at this step, and again whenever the steps have doubled.
FIRST_FIT = 1000
# A large memory is reviewed in parts, so that Ctrl-C never waits long.
STEPS_AT_ONCE = 10_000
# Metres, at the sedan's scale: where it looks, and how far the car goes between looks.
AHEAD, ACROSS = np.arange(5, 13, 1.5), np.arange(-6, 6 + SPACING, SPACING)
BETWEEN_LOOKS = 1.7
# Of the distance ahead, if the camera sees as far aside.
MOST_ASIDE = 0.8
# A collision is known this well along the path, and the path is not surely free for this far back.
CONTACT, UNSURE = np.linspace(-1, 1, 5), 2.0


class Hindsight:
    def __init__(self, config: Config, replay: Replay) -> None:
        self._config, self._replay, self._roads = config, replay, load_map(config)
        self._course = Course(config.but(turns=False), self._roads)
        self._detector: Detector | None = None
        self._next_fit = FIRST_FIT
        self._waiting = deque[int]()  # the serial number of each episode's last step

    def review(self, count: int) -> np.ndarray:
        """Call it after adding `count` steps. Gives the slots whose guidance it has rewritten."""
        replay = self._replay
        oldest, new = replay.added - len(replay), np.arange(replay.added - count, replay.added)
        if replay.added >= self._next_fit:
            serials = np.arange(oldest, replay.added)
            lasts = serials[replay["successor"][serials % replay.capacity] == NO_STEP]
            self._fit(lasts % replay.capacity)
            self._waiting = deque(lasts)
        elif self._detector:
            self._waiting.extend(new[replay["ending"][new % replay.capacity] != Ending.NONE])
        if self._detector:  # until its episode has been reviewed, a step's labels may be wrong
            replay["priority"][new % replay.capacity] = 0
        reviewed = np.zeros(0, int)
        while self._detector and self._waiting and len(reviewed) < STEPS_AT_ONCE:
            if (last := self._waiting.pop()) >= oldest:
                slots = replay.episode_up_to(last % replay.capacity)
                self._guide_round(self._things_along(slots, self._detector), slots)
                reviewed = np.append(reviewed, slots)
        replay["priority"][reviewed] = PRIORITY_OF_NEW_STEPS
        return reviewed

    def _fit(self, lasts: np.ndarray) -> None:
        replay = self._replay
        each = [self._trials_in(replay.episode_up_to(last)) for last in lasts]
        trials = Trials(*map(np.concatenate, zip(*each, strict=True)))
        if trials.hit.any() and not trials.hit.all():
            self._detector = Detector(self._config, replay["frame"], trials)
        self._next_fit = 2 * replay.added

    def _trials_in(self, slots: np.ndarray) -> Trials:
        config, unit = self._config, self._config.scale
        eyes, gazes = self._points(slots, config.camera_ahead)
        noses, _ = self._points(slots, config.car_length / 2)
        driven = metres_along(noses)
        later = driven[:, None] + np.arange(AHEAD[0], AHEAD[-1] + 1) * unit
        places, hit = np.interp(later, driven, noses), np.zeros(later.shape, bool)
        is_known = later < driven[-1] - UNSURE * unit
        if self._replay["ending"][slots[-1]] == Ending.COLLISION:
            contact = np.tile(noses[-1] + gazes[-1] * CONTACT * unit, (len(slots), 1))
            is_near = np.tile(driven[:, None] > driven[-1] - SIGHT * unit, len(CONTACT))
            places, hit = np.hstack([places, contact]), np.hstack([hit, is_near])
            is_known = np.hstack([is_known, is_near])
        points = (places - eyes[:, None]) / gazes[:, None]
        is_known &= self._is_in_sight(points / unit)
        return Trials(slots[is_known.nonzero()[0]], points[is_known], hit[is_known])

    def _things_along(self, slots: np.ndarray, detector: Detector) -> np.ndarray:
        config, unit = self._config, self._config.scale
        eyes, gazes = self._points(slots, config.camera_ahead)
        _, looks = np.unique(metres_along(eyes) // (BETWEEN_LOOKS * unit), return_index=True)
        points = (AHEAD[:, None] + 1j * ACROSS).ravel()
        points = points[self._is_in_sight(points)] * unit
        places = eyes[looks, None] + gazes[looks, None] * points
        chances = detector.chances(slots[looks], points)
        return things_from(
            config, self._roads, places.ravel(), gazes[looks].repeat(len(points)), chances.ravel()
        )

    def _guide_round(self, things: np.ndarray, slots: np.ndarray) -> None:
        replay, course = self._replay, self._course
        poses = list(map(Pose, *(replay[name][slots].tolist() for name in Pose._fields)))
        course.start(poses[0], np.random.default_rng(0))
        for slot, pose in zip(slots, poses, strict=True):
            is_near = np.abs(things["at"] - complex(pose.x, pose.y)) < SIGHT * self._config.scale
            told = Turn(replay["turn"][slot]) if self._config.turns else None
            guidance = course.guide(pose, things[is_near], told)
            for name in ("room", "aim_left", "aim_right"):
                replay[name][slot] = getattr(guidance, name)

    def _is_in_sight(self, points: np.ndarray) -> np.ndarray:
        aside = min(MOST_ASIDE, math.tan(math.radians(self._config.sim_fov) / 2))
        is_in_range = (points.real > AHEAD[0] - 0.5) & (points.real < AHEAD[-1] + 0.5)
        return is_in_range & (np.abs(points.imag) < aside * points.real)

    def _points(self, slots: np.ndarray, ahead: float) -> tuple[np.ndarray, np.ndarray]:
        """That far ahead of the car's middle at each step; and the way that it faced."""
        x, y, yaw = (self._replay[name][slots] for name in Pose._fields)
        return x + 1j * y + ahead * np.exp(1j * yaw), np.exp(1j * yaw)
