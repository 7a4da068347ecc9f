"""The built-in maps, each generated from a seed."""

import math
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from dqn_driver.core.errors import UserError, refuse_if
from dqn_driver.core.settings import suggestion, values_in
from dqn_driver.task.pose import Pose
from dqn_driver.task.road_files import read_road_file
from dqn_driver.task.roads import FULL_SIZE_WIDTH, RoadMap, xy
from dqn_driver.task.settings import DrivingSettings, MapSettings, TaskSettings

BLOCK_SIDES = (45.0, 130.0)
# Shorter than an episode's drive from any start, so that nobody finishes without turning.
LONGEST_STREET = 260.0
NARROW_SHARE = 0.8
MAP_SPACING, LOOP_SPACING = 560.0, 130.0
HAIRPIN_RADII = (4.5, 9.0)
LOOPS, LOOP_WIDTHS = 24, (0.75, 1.4)
# The rise of the ground along x and y. Only AirSim's stand-in has heights.
HILLSIDE = (0.04, 0.02)


def _street_positions(rng: np.random.Generator) -> np.ndarray:
    while (blocks := rng.uniform(*BLOCK_SIDES, size=3)).sum() > LONGEST_STREET:
        pass
    return np.concatenate([[0.0], blocks.cumsum()]).round(1)


def neighborhood(rng: np.random.Generator, road_width: float) -> RoadMap:
    """Three by three blocks, less one corner block and one inner street."""
    xs, ys = _street_positions(rng), _street_positions(rng)
    streets = [((i, j), (i + 1, j)) for i in range(3) for j in range(4)]
    streets += [((i, j), (i, j + 1)) for i in range(4) for j in range(3)]
    corner = (3 * int(rng.integers(2)), 3 * int(rng.integers(2)))
    streets = [street for street in streets if corner not in street]
    arms = Counter(end for street in streets for end in street)
    inner = [street for street in streets if sorted(arms[end] for end in street) == [3, 4]]
    streets.remove(inner[rng.integers(len(inner))])
    segments = np.array([[(xs[i], ys[j]) for i, j in street] for street in streets])
    return RoadMap.with_width(segments, road_width)


def narrow(rng: np.random.Generator, road_width: float) -> RoadMap:
    return neighborhood(rng, NARROW_SHARE * road_width)


def _loop(points: np.ndarray, road_width: float) -> RoadMap:
    points = points.round(3)
    points[-1] = points[0]
    points -= points.min(axis=0)
    return RoadMap.with_width(np.stack([points[:-1], points[1:]], axis=1), road_width)


def circuit(rng: np.random.Generator, road_width: float) -> RoadMap:
    """A closed loop of bends both ways: a circle with a few random ripples."""
    angles = np.linspace(0, 2 * np.pi, 401)
    ripples = sum(
        rng.uniform(0.2, 0.45) / k * np.sin(k * angles + rng.uniform(0, 7)) for k in (2, 3, 5)
    )
    return _loop(xy(85 * (1 + ripples) * np.exp(1j * angles)), road_width)


def winding(rng: np.random.Generator, road_width: float) -> RoadMap:
    """Straights, hairpins and S-bends, like an indoor track: the outline of a few thick strokes."""
    while True:
        corners = rng.uniform(0, 65, (6, 2))
        strokes = shapely.linestrings(np.stack([corners[:-1], corners[1:]], axis=1))
        *thickness, fillet = rng.uniform(*HAIRPIN_RADII, len(strokes) + 1)
        area = shapely.union_all(shapely.buffer(strokes, thickness))
        outline = area.buffer(fillet).buffer(-fillet).exterior.simplify(0.01)
        roads = _loop(np.array(outline.coords), road_width)
        # Where the fillets of a narrow gap meet, they leave a sharp point.
        turns = np.diff(np.unwrap([*roads.headings, roads.headings[0]]))
        if np.abs(turns).max() < 0.25:
            return roads


def _together(parts: list[RoadMap], corners: list[tuple[float, float]]) -> RoadMap:
    segments = [part.segments + corner for part, corner in zip(parts, corners, strict=True)]
    return RoadMap(np.concatenate(segments), np.concatenate([part.widths for part in parts]))


def mixed(rng: np.random.Generator, road_width: float) -> RoadMap:
    """Two towns, a narrow one and a circuit, out of each other's sight."""
    # Streams of their own, so that none of these is the map of that name and seed.
    parts = [
        make(child, road_width)
        for make, child in zip(
            (neighborhood, neighborhood, narrow, circuit), rng.spawn(4), strict=True
        )
    ]
    return _together(parts, [(MAP_SPACING * i, 0) for i in range(len(parts))])


def varied(rng: np.random.Generator, road_width: float) -> RoadMap:
    """Winding loops of several widths for a model car. A full-size car cannot take hairpins."""
    if road_width >= FULL_SIZE_WIDTH:
        return mixed(rng, road_width)
    widths = np.linspace(*LOOP_WIDTHS, LOOPS) * road_width
    loops = [winding(each, width) for each, width in zip(rng.spawn(LOOPS), widths, strict=True)]
    return _together(
        loops, [(LOOP_SPACING * (i // 4), LOOP_SPACING * (i % 4)) for i in range(LOOPS)]
    )


BUILT_IN_MAPS: dict[str, Callable[[np.random.Generator, float], RoadMap]] = {
    make.__name__: make for make in (neighborhood, narrow, circuit, winding, mixed, varied)
}


def is_built_in(map_name: str) -> bool:
    name, _, seed = map_name.partition(":")
    return name in BUILT_IN_MAPS and (seed or "0").isdecimal()


def load_map(settings: MapSettings) -> RoadMap:
    if is_built_in(settings.map):
        name, _, seed = settings.map.partition(":")
        roads = BUILT_IN_MAPS[name](np.random.default_rng(int(seed or 0)), settings.road_width)
        segments = roads.segments * settings.map_scale
        return RoadMap(segments, roads.widths, heights=segments @ HILLSIDE)
    path = Path(settings.map).expanduser()
    if not path.exists():
        raise UserError(
            f"map {path} is no file and no built-in map{suggestion(path.name, BUILT_IN_MAPS)}"
        )
    return read_road_file(path, settings)


def task_defaults(settings: DrivingSettings) -> dict[str, Any]:
    """Built-in maps are drawn to the car's scale, and the task's distances to the road's."""
    defaults: dict[str, Any] = {"road_width": MapSettings.road_width * settings.scale}
    width = settings.road_width
    if is_built_in(settings.map):
        defaults["map_scale"] = settings.scale
    else:
        roads = load_map(settings)
        width = round(roads.width, 3)
        # A short lap has no junctions to keep clear of, and too few starts in its middle.
        defaults |= {"start_span": 1.0} if roads.is_route and roads.scale < 1 else {}
    if settings.lane_side and load_map(settings).is_route:  # a circuit's lanes are one-way
        defaults["start_facing"] = "forwards"
    share = width / MapSettings.road_width
    return defaults | {
        "reward_decay": TaskSettings.reward_decay / share,
        "reward_distance": TaskSettings.reward_distance * share,
        "off_road_distance": TaskSettings.off_road_distance * share,
        "stall_speed": TaskSettings.stall_speed * settings.scale,
    }


def task_start(settings: DrivingSettings, roads: RoadMap, rng: np.random.Generator) -> Pose:
    """In the middle of its lane."""
    x, y, yaw = roads.random_start(rng, settings.start_span, settings.start_facing)
    aside = settings.lane_side * float(roads.widths_at(np.array([complex(x, y)])).mean()) / 2
    return Pose(x - aside * math.sin(yaw), y + aside * math.cos(yaw), yaw)


def check_lane(settings: DrivingSettings, roads: RoadMap) -> None:
    lane = float(roads.widths.mean(axis=1).min())
    refuse_if(
        lane < settings.car_width,
        f"a lane is half of a road, which on this map can be {lane:.2g} m: "
        f"narrower than the car's {settings.car_width:.2g} m",
    )


def easier_rules(settings: DrivingSettings) -> list[str]:
    """The rules that ask less than the task's own, on this map and with this car."""
    usual = values_in(TaskSettings, TaskSettings) | task_defaults(settings)
    harder = {"episode_seconds": 1, "reward_decay": 1, "stall_speed": 1}
    harder |= {"reward_distance": -1, "off_road_distance": -1, "stall_grace": -1}
    eased = [n for n, sign in harder.items() if sign * (getattr(settings, n) - usual[n]) < -1e-6]
    return eased + ["max_speed"] * (
        getattr(settings, "max_speed", math.inf) < settings.target_speed
    )
