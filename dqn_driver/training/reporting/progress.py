"""The progress bar, and the run's last word."""

import math
import sys
import time
from collections.abc import Mapping
from typing import Any

from tqdm import tqdm

from dqn_driver.core.errors import say
from dqn_driver.training.run_directory import RunDirectory

BAR = "{n_fmt}/{total_fmt} steps |{bar:12}| {elapsed}, {rate_noinv_fmt}{postfix}"
SECONDS_BETWEEN_LINES = 5.0


class Progress:
    """A bar on a terminal. Elsewhere, as under `ros2 launch`, the same as a line now and then."""

    def __init__(self, directory: RunDirectory, steps: int, max_steps: int) -> None:
        self._directory = directory
        say(f"Training in {directory.path}" + (f", from step {steps}" if steps else ""))
        self._lines = not sys.stderr.isatty()
        self._next_line = 0.0
        self._bar = tqdm(
            total=max_steps,
            initial=steps,
            unit=" steps",
            bar_format=BAR,
            delay=math.inf if self._lines else 1,
        )

    def show(
        self, steps: int, recent_return: float | None, best: Mapping[str, float] | None
    ) -> None:
        notes = [] if recent_return is None else [f"recent return {recent_return:.0f}"]
        self._bar.set_postfix_str(
            ", ".join([*notes, *([_validation(best)] if best else [])]), False
        )
        self._bar.update(steps - self._bar.n)
        if self._lines and self._line_is_due():
            say(str(self._bar))

    def show_offline(self, recorded_steps: int, updates: int) -> None:
        if self._line_is_due():
            say(f"{recorded_steps} recorded steps read, {updates} updates made")

    def _line_is_due(self) -> bool:
        if due := time.monotonic() > self._next_line:
            self._next_line = time.monotonic() + SECONDS_BETWEEN_LINES
        return due

    def close(self, summary: Mapping[str, Any]) -> None:
        self._bar.close()
        result = "Reached the skill" if summary["skill_reached"] else "Stopped without the skill"
        if summary["stopped_by"] == "stop_return":
            result = "Reached stop_return"
        steps, best = summary["steps"] or summary["recorded_steps"], summary["best_validation"]
        if summary["recorded_steps"] and not summary["steps"]:
            result = "Learnt from bags, untested until `dqn-driver evaluate`,"
        say(
            f"{result} after {steps} steps and {summary['wall_seconds']:.0f} s"
            + (f"; {_validation(best)}" if best else "")
            + f". Policy: {self._directory.policy}"
        )


def _validation(best: Mapping[str, float]) -> str:
    return f"best validation {best['completion']:.0%} complete, return {best['mean_return']:.0f}"
