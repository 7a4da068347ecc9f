"""Fitting the guide to the car that is really driven."""

import numpy as np

from dqn_driver.agents.replay import Replay
from dqn_driver.core.errors import say
from dqn_driver.task.driving_line import tight_corners
from dqn_driver.task.maps import load_map
from dqn_driver.task.response import COMMANDS, Response, fit_response
from dqn_driver.training.config import Config

# The car is measured on passing each of these steps.
MEASURED_AT = (100, 200, 400, 800)
SAMPLES = 1000


def measure_car(config: Config, replay: Replay) -> Response | None:
    chains = replay.chains(COMMANDS + 1, SAMPLES)
    chains = chains[replay.pace(chains[:, -1]) > 0.5]
    x, y, yaw = (np.diff(replay[name][chains[:, -2:]])[:, 0] for name in ("x", "y", "yaw"))
    driven = np.angle(np.exp(1j * yaw)) / np.hypot(x, y).clip(1e-6)
    described = config.curvature(replay["steering"][chains[:, :-1]])
    return fit_response(described, driven, config.full_lock)


def tell_of(config: Config, response: Response) -> None:
    """Says only what the user would not expect."""
    if not response.is_as_described:
        say(f"The odometry shows the car steering {response.gain:.1f} times as hard as described")
    radius = 1 / response.tightest
    if corners := tight_corners(load_map(config), radius, config.off_road_distance):
        say(
            f"Corners beyond this car: {len(corners)}, one at x={corners[0].real:.1f}, "
            f"y={corners[0].imag:.1f}. Its tightest turn has a radius of {radius:.1f} m, so "
            "from the centre line it leaves the road there. It needs more lock, less speed or a "
            "wider road"
        )
