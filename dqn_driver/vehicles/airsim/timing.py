"""Fitting a run to the rate of AirSim's camera, and to the speed of its clock."""

from collections.abc import Container
from typing import Any

import numpy as np

from dqn_driver.core.errors import refuse_if, say

REMEDY = "lower ClockSpeed in settings.json, or the graphics quality"
LONGEST_PERIOD = 0.5
# A camera whose frames are this many periods apart sets the period.
CLEARLY_SLOWER = 1.3
# It rides out one lost frame.
WATCHDOG_FRAMES = 2.5
# A car that goes further than this between frames, in its own lengths, cannot hold its line.
LONGEST_STRIDE = 0.33


def fit_to_camera(
    settings: Any, times: list[tuple[float, float]], given: Container[str]
) -> dict[str, float]:
    """The settings that `given` leaves open, from each frame's stamp and time of arrival."""
    if len(times) < 3:
        return {}
    stamps, arrivals = np.transpose(times)
    interval, fitted = float(np.median(np.diff(stamps))), {}
    if interval > CLEARLY_SLOWER * settings.period:
        rate = f"The camera gives {1 / interval:.1f} frames in a second of the simulator's"
        refuse_if(
            interval > 1.1 * LONGEST_PERIOD,
            f"{rate}, and {1 / LONGEST_PERIOD:g} is the least; {REMEDY}",
        )
        if "period" in given:
            say(f"{rate}, too few for a period of {settings.period:g} s; {REMEDY}")
        else:
            fitted["period"] = round(interval, 2)
            speed = round(LONGEST_STRIDE * settings.car_length / interval, 1)
            if speed < settings.target_speed and "target_speed" not in given:
                fitted["target_speed"] = speed
            chosen = " ".join(f"{name}:={value:g}" for name, value in fitted.items())
            say(f"{rate}, so training uses {chosen}. For more, {REMEDY}")
    slowness = max(1.0, np.ptp(arrivals) / np.ptp(stamps))
    watchdog = min(10.0, round(WATCHDOG_FRAMES * max(interval, settings.period) * slowness, 2))
    if watchdog > settings.watchdog and "watchdog" not in given:
        fitted["watchdog"] = float(watchdog)
    return fitted
