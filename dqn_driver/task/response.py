"""How a car really answers its steering, fitted to its odometry."""

from typing import NamedTuple

import numpy as np

# Each sample is this many commands, and the poses that follow the last.
COMMANDS = 8
DELAYS = np.linspace(0, 6, 25)  # in steps
GAINS = np.geomspace(0.2, 5, 49)
# Of a delay, up to this many steps are taken to be lag, and the rest dead time.
LONGEST_LAG = 1.2
LEAST_SAMPLES = 40
LEAST_EXPLAINED = 0.8
# A gain beyond this factor, either way, is more than the error of the fit.
CLEARLY = 1.25


class Response(NamedTuple):
    gain: float  # curvature, over what the car's description gives
    tightest: float  # curvature, in 1/m, beyond which it has no more lock or no more grip
    delay: float  # in steps

    def curvature(self, described: np.ndarray) -> np.ndarray:
        return np.clip(self.gain * described, -self.tightest, self.tightest)

    @property
    def is_as_described(self) -> bool:
        return 1 / CLEARLY < self.gain < CLEARLY


def fit_response(described: np.ndarray, driven: np.ndarray, full_lock: float) -> Response | None:
    """`described` has the curvatures that the commands ask for, oldest first, before each `driven`.

    None if the car has not turned hard enough to tell, or if no such model fits.
    """
    if len(driven) < LEAST_SAMPLES:
        return None
    ages = np.arange(COMMANDS + 1)[::-1] - 0.5
    lags = np.minimum(DELAYS / 2, LONGEST_LAG)[:, None] + 1e-6
    arrived = 1 - np.exp(-(ages - DELAYS[:, None] + lags).clip(0) / lags)
    asked = described @ -np.diff(arrived).T
    limit = float(np.quantile(np.abs(driven), 0.99))
    errors = np.array(
        [(((g * asked).clip(-limit, limit) - driven[:, None]) ** 2).mean(axis=0) for g in GAINS]
    )
    gain, delay = np.unravel_index(errors.argmin(), errors.shape)
    hardest = np.quantile(np.abs(asked[:, delay]), 0.99)
    if errors.min() >= (1 - LEAST_EXPLAINED) * driven.var() or hardest < 0.6 * full_lock:
        return None
    has_slid = GAINS[gain] * hardest > 1.1 * limit
    tightest = limit if has_slid else GAINS[gain] * full_lock
    return Response(float(GAINS[gain]), float(tightest), float(DELAYS[delay]))
