"""The turns that take a car from where it is to a goal, by the shortest way with no U-turn."""

import heapq
import math
from collections import defaultdict

import numpy as np

from dqn_driver.core.errors import refuse_if
from dqn_driver.task.course import NOTICE
from dqn_driver.task.pose import Pose
from dqn_driver.task.roads import RoadMap
from dqn_driver.task.route import Route, length_of, ways_on
from dqn_driver.task.settings import DrivingSettings
from dqn_driver.task.turns import Turn

# A car needs about this long, at its cruising speed, to come to rest.
STOPPING_SECONDS = 0.8
# A road, one way, by its first two points.
Key = tuple[complex, complex]


def _key(path: np.ndarray) -> Key:
    return path[0], path[1]


class Navigator:
    def __init__(self, settings: DrivingSettings, roads: RoadMap) -> None:
        self._settings, self._roads = settings, roads
        self._route = Route(settings, roads, self._choose_turn)
        self._goal: complex | None = None
        self._turn = Turn.STRAIGHT
        self._before: dict[Key, list[tuple[Key, float]]] = defaultdict(list)
        for path in (path for paths in roads.leaving.values() for path in paths):
            for after in ways_on(roads, path).values():
                self._before[_key(after)].append((_key(path), length_of(path)))

    def go_to(self, x: float, y: float, pose: Pose) -> float:
        """Returns the length of the way. After a refusal the car is told to stop."""
        self._goal = None
        gap = self._roads.distance(x, y) if math.isfinite(x + y) else math.inf
        refuse_if(gap > self._roads.width, f"the goal is off the map, {gap:.1f} m from any road")
        path, index = self._roads.path_under(Pose(x, y, 0.0))
        ends = {_key(path): length_of(path[: index + 1]), _key(path[::-1]): length_of(path[index:])}
        self._metres = self._metres_from_each_road(ends)
        route = self._route
        route.start(pose)
        onward = [self._metres.get(_key(after), math.inf) for after in route.ways.values()]
        metres = ends.get(_key(route.path), -math.inf) - route.from_junction
        metres = metres if metres >= 0 else route.to_junction + min(onward, default=math.inf)
        refuse_if(metres == math.inf, "no road leads to the goal from here, without a U-turn")
        self._goal = complex(path[index])
        return metres

    def turn_at(self, pose: Pose) -> Turn:
        settings, route = self._settings, self._route
        near = max(STOPPING_SECONDS * settings.target_speed, self._roads.width / 2)
        if self._goal is None or abs(complex(pose.x, pose.y) - self._goal) < near:
            self._goal = None
            return Turn.STOP
        if route.follow(pose)[0].gap > self._roads.width:
            route.start(pose)
        is_near = route.to_junction < sum(NOTICE) / 2 * settings.scale
        is_lost = route.to_junction < 0 and not route.ways
        return Turn.STOP if is_lost else self._turn if is_near else Turn.STRAIGHT

    def _choose_turn(self) -> None:
        ways = self._route.ways
        self._turn = min(
            ways, key=lambda t: self._metres.get(_key(ways[t]), math.inf), default=Turn.STRAIGHT
        )

    def _metres_from_each_road(self, ends: dict[Key, float]) -> dict[Key, float]:
        """From its start, by Dijkstra's search backwards from the goal."""
        found: dict[Key, float] = {}
        queue = sorted((metres, i, key) for i, (key, metres) in enumerate(ends.items()))
        count = len(queue)
        while queue:
            metres, _, key = heapq.heappop(queue)
            if key not in found:
                found[key] = metres
                for before, length in self._before[key]:
                    heapq.heappush(queue, (metres + length, count := count + 1, before))
        return found
