"""The light, colours and noise of one episode."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dqn_driver.vehicles.sim.vehicle import SimulatorSettings

PAINTS = 16
STAIN_CELLS = 64
TAPES = ((1, 1, 1), (1, 1, 1), (1, 0.85, 0.2), (1, 0.55, 0.15))  # mostly white; yellow; orange
DUSK = np.array([0.42, 0.3, 0.27])


class Stains(NamedTuple):
    """A pattern that repeats over the ground, and multiplies its brightness."""

    gain: np.ndarray
    to_world: np.ndarray


@dataclass(frozen=True)
class Looks:
    ground: np.ndarray  # (RGB, 4): asphalt, concrete, grass and shade
    paints: np.ndarray  # (PAINTS + fixed materials, RGB)
    sky: np.ndarray
    haze: np.ndarray
    noise: float
    stains: Stains | None


GLASS, TYRE, BARK, ROOF, LEAVES = range(PAINTS, PAINTS + 5)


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
    shade = -asphalt * rng.uniform(0.25, 0.6)
    paints = rng.uniform(70, 220, (PAINTS, 1)) * rng.uniform(0.65, 1.15, (PAINTS, 3))
    fixed = np.array([(40, 55, 70), (22, 22, 24), (80, 60, 42)])
    roof = rng.uniform((70, 50, 45), (140, 80, 75))
    if settings.sim_track != "street":
        asphalt, concrete, grass, shade = _floor(rng, settings.sim_track)
        roof = concrete  # the walls are drawn in this
    return Looks(
        ground=np.column_stack([asphalt, concrete, grass, shade]) * light[:, None],
        paints=np.vstack([paints, fixed, roof, grass * 0.7]) * light,
        sky=rng.uniform((90, 140, 200), (170, 185, 235)) * light,
        haze=rng.uniform(185, 215) * light,
        noise=rng.uniform(1, 6),
        stains=_stains(rng, settings.sim_variety) if settings.sim_variety else None,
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


def _stains(rng: np.random.Generator, variety: float) -> Stains:
    """From gravel to patches and streaks, at any angle."""
    gain = 1 + rng.normal(0, variety * rng.uniform(0, 0.15), (STAIN_CELLS, STAIN_CELLS))
    angle, (length, width) = rng.uniform(0, np.pi), np.exp(rng.uniform(-1.5, 1.5, 2))
    cos, sin = np.cos(angle), np.sin(angle)
    to_world = [[length * cos, -width * sin, 0], [length * sin, width * cos, 0], [0, 0, 1]]
    return Stains(gain.astype(np.float32), np.array(to_world))
