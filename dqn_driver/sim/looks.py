"""The light, colours and noise of one episode."""

from dataclasses import dataclass

import numpy as np

from dqn_driver.config.task import SimulatorSettings

PAINTS = 16
DUSK = np.array([0.42, 0.3, 0.27])


@dataclass(frozen=True)
class Looks:
    ground: np.ndarray  # (RGB, 4): asphalt, concrete, grass and shade
    paints: np.ndarray  # (PAINTS + fixed materials, RGB)
    sky: np.ndarray
    haze: np.ndarray
    noise: float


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
    return Looks(
        ground=np.column_stack([asphalt, concrete, grass, shade]) * light[:, None],
        paints=np.vstack([paints, fixed, roof, grass * 0.7]) * light,
        sky=rng.uniform((90, 140, 200), (170, 185, 235)) * light,
        haze=rng.uniform(185, 215) * light,
        noise=rng.uniform(1, 6),
    )
