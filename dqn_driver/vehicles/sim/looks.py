"""The light, colours and noise of one episode."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from dqn_driver.vehicles.sim.vehicle import SimulatorSettings

PAINTS = 16
STAIN_CELLS = 64
TAPES = ((1, 1, 1), (1, 1, 1), (1, 0.85, 0.2), (1, 0.55, 0.15))  # mostly white; yellow; orange
# Fresh and worn asphalt, concrete, brick and earth; between grass, scrub, sand, gravel and snow.
ROADS = np.array([(45, 45, 50), (110, 108, 105), (150, 148, 140), (125, 85, 75), (130, 110, 85)])
GROUNDS = np.array([(55, 100, 35), (95, 100, 45), (195, 170, 115), (85, 65, 45), (205, 210, 215)])
OTHER_GROUND, DAPPLED, DAPPLE_CELLS = 0.4, 0.5, 256
OF_OBSTACLES = ((245, 105, 25), (235, 235, 235), (215, 165, 100))
DUSK = np.array([0.42, 0.3, 0.27])


class Stains(NamedTuple):
    """A pattern that repeats over the ground, and multiplies its colours."""

    gain: np.ndarray
    to_world: np.ndarray


@dataclass(frozen=True)
class Looks:
    ground: np.ndarray  # (RGB, 4): asphalt, concrete, grass and shade
    paints: np.ndarray  # (PAINTS + fixed materials, RGB)
    sky: np.ndarray
    haze: np.ndarray
    noise: float
    stains: tuple[Stains, ...]


GLASS, TYRE, BARK, ROOF, LEAVES, ORANGE, WHITE, CARDBOARD = range(PAINTS, PAINTS + 8)


def random_looks(rng: np.random.Generator, settings: SimulatorSettings) -> Looks:
    light = rng.uniform(0.6, 1.2) * rng.uniform(0.9, 1.1, 3)
    asphalt = rng.uniform(70, 125) * rng.uniform(0.96, 1.04, 3)
    concrete = rng.uniform(150, 205) * rng.uniform(0.95, 1.05, 3)
    grass = rng.uniform((55, 95, 35), (125, 150, 75))
    if settings.sim_light == "dusk":
        light = light * DUSK
    elif variety := settings.sim_variety:
        light = (
            light * rng.uniform(1 - 0.65 * variety, 1) * np.exp(rng.normal(0, 0.12 * variety, 3))
        )
        concrete = concrete + (asphalt - concrete) * variety * rng.uniform(0, 0.5)  # grime
        grass = grass + ((150, 135, 80) - grass) * variety * rng.uniform(0, 0.6)  # drought
        if rng.random() < OTHER_GROUND * variety:
            asphalt, grass = (
                kinds[rng.integers(len(kinds))] * rng.uniform(0.8, 1.2) * rng.uniform(0.95, 1.05, 3)
                for kinds in (ROADS, GROUNDS)
            )
    shade = -asphalt * rng.uniform(0.25, 0.6)
    paints = rng.uniform(70, 220, (PAINTS, 1)) * rng.uniform(0.65, 1.15, (PAINTS, 3))
    fixed = np.array([(40, 55, 70), (22, 22, 24), (80, 60, 42)])
    roof = rng.uniform((70, 50, 45), (140, 80, 75))
    if settings.sim_track != "street":
        asphalt, concrete, grass, shade = _floor(rng, settings.sim_track)
        roof = concrete  # the walls are drawn in this
    return Looks(
        ground=np.column_stack([asphalt, concrete, grass, shade]) * light[:, None],
        paints=np.vstack([paints, fixed, roof, grass * 0.7, OF_OBSTACLES]) * light,
        sky=rng.uniform((90, 140, 200), (170, 185, 235)) * light,
        haze=rng.uniform(185, 215) * light,
        noise=rng.uniform(1, 6),
        stains=_stains(rng, settings.sim_variety) if settings.sim_variety else (),
    )


def _floor(rng: np.random.Generator, track: str) -> tuple[np.ndarray, ...]:
    """The track; its tape or walls; the floor beyond; and what dashes or shadows add."""
    floor = rng.uniform(35, 130) * rng.uniform(0.85, 1.15, 3)
    edge = rng.uniform(190, 240) * np.array(TAPES[rng.integers(len(TAPES))])
    beyond = floor if rng.random() < 0.4 else rng.uniform(20, 170, 3)
    if track == "walls":
        return floor, edge * rng.uniform(0.6, 1), beyond, -floor * rng.uniform(0, 0.4)
    dashes = rng.uniform(170, 240) * np.array(TAPES[rng.integers(len(TAPES))])
    return floor, edge, beyond, (dashes - floor) * (rng.random() < 0.6)


def _stains(rng: np.random.Generator, variety: float) -> tuple[Stains, ...]:
    """From gravel to patches and streaks; and perhaps the shade of trees."""
    gain = 1 + rng.normal(0, variety * rng.uniform(0, 0.15), (STAIN_CELLS, STAIN_CELLS, 1))
    stains = _laid(gain.repeat(3, axis=2), rng, np.exp(rng.uniform(-1.5, 1.5, 2)))
    return (stains, _dapples(rng, variety)) if rng.random() < DAPPLED * variety else (stains,)


def _dapples(rng: np.random.Generator, variety: float) -> Stains:
    """Crowns, boughs and leaves. Their shade is deep, and blue from the sky."""
    cover = sum(
        weight * cv2.resize(rng.normal(size=(cells, cells)), (DAPPLE_CELLS,) * 2)
        for cells, weight in ((6, 1.0), (20, 0.6), (90, 0.45))
    )
    shaded = (4 * (cover - np.quantile(cover, rng.uniform(0.2, 0.75)))).clip(0, 1)[..., None]
    left = 1 - variety * rng.uniform(0.4, 0.85)
    tint = np.array([0.8, 1.0, 1.3]) ** rng.uniform(0, 1)
    return _laid(1 + shaded * (left * tint - 1), rng, rng.uniform(0.15, 0.4, 2))


def _laid(gain: np.ndarray, rng: np.random.Generator, cell: np.ndarray) -> Stains:
    angle, (length, width) = rng.uniform(0, np.pi), cell
    cos, sin = np.cos(angle), np.sin(angle)
    to_world = [[length * cos, -width * sin, 0], [length * sin, width * cos, 0], [0, 0, 1]]
    return Stains(gain.astype(np.float32), np.array(to_world))
