"""The progress bar, and the run's last word."""

import math
import sys
import time
from collections.abc import Mapping
from typing import Any

from tqdm import tqdm

from dqn_driver.core.errors import say
from dqn_driver.task.maps import easier_rules
from dqn_driver.task.steering_errors import SteeringErrors
from dqn_driver.training.config import Config, vehicle_of
from dqn_driver.training.run_directory import RunDirectory

BAR = "{n_fmt}/{total_fmt} steps |{bar:12}| {elapsed}, {rate_noinv_fmt}{postfix}"
SECONDS_BETWEEN_LINES = 5.0
NO_GOAL = "This environment has no reward threshold"


def has_goal(config: Config) -> bool:
    return vehicle_of(config).is_car or config.skill_return < Config.skill_return


class Progress:
    """A bar on a terminal. Elsewhere, as under `ros2 launch`, the same as a line now and then."""

    def __init__(self, directory: RunDirectory, steps: int, config: Config) -> None:
        self._directory, self._config, self._is_car = directory, config, vehicle_of(config).is_car
        say(f"Training in {directory.path}" + (f", from step {steps}" if steps else ""))
        if not has_goal(config):
            say(f"{NO_GOAL}, so it trains until max_steps; set skill_return:= to stop sooner")
        self._validating = self._state = ""
        self._validation = vehicle_of(config).reward().score.in_words
        if config.imitate:
            self._validation = lambda summary: f"held-out {SteeringErrors.in_words(summary)}"
        self._lines = not sys.stderr.isatty()
        self._next_line = 0.0
        self._bar = tqdm(
            total=config.max_steps,
            initial=steps,
            unit=" steps",
            bar_format=BAR,
            delay=math.inf if self._lines else 1,
        )

    def show(
        self, steps: int, recent_return: float | None, best: Mapping[str, float] | None
    ) -> None:
        notes = [] if recent_return is None else [f"recent return {recent_return:.0f}"]
        notes += [self._validation(best)] if best else []
        notes += [self._validating] if self._validating else []
        self._bar.set_postfix_str(self._state or ", ".join(notes), False)
        self._bar.update(steps - self._bar.n)
        if self._lines and self._line_is_due():
            say(str(self._bar))

    def show_state(self, text: str) -> None:
        """In place of the returns."""
        self._state = text

    def show_validation(self, done: int, episodes: int) -> None:
        self._validating = f"validating, episode {min(done + 1, episodes)} of {episodes}"
        self._bar.set_postfix_str(self._validating, not self._lines)
        if self._lines and self._line_is_due():
            say(str(self._bar))

    def end_validation(self) -> None:
        self._validating = ""

    def show_offline(self, recorded_steps: int, updates: int) -> None:
        if self._line_is_due():
            say(f"{recorded_steps} recorded steps read, {updates} updates made")

    def _line_is_due(self) -> bool:
        if due := time.monotonic() > self._next_line:
            self._next_line = time.monotonic() + SECONDS_BETWEEN_LINES
        return due

    def close(self, summary: Mapping[str, Any], had_ended: bool) -> None:
        self._bar.close()
        result = {True: "Reached the skill", False: "Stopped without the skill", None: "Stopped"}[
            summary["skill_reached"]
        ]
        if summary["skill_reached"] and self._is_car and (eased := easier_rules(self._config)):
            result += f", by easier rules than the task's ({', '.join(eased)}),"
        if summary["stopped_by"] == "stop_return":
            result = "Reached stop_return"
        steps, best = summary["steps"] or summary["recorded_steps"], summary["best_validation"]
        if summary["recorded_steps"] and not summary["steps"]:
            result = "Learnt from bags, untested until `dqn-driver evaluate`,"
        if self._config.imitate and summary["stopped_by"]:
            result = "Learnt to copy the driver, but has not driven,"
        if had_ended:
            remedy = {"validation": "add stop_on_skill:=false", "bags": "add a bag:="}
            how = remedy.get(summary["stopped_by"], f"raise {summary['stopped_by']}")
            result = f"Nothing more was trained (to go on, {how}): this run had already ended"
        say(
            f"{result} after {steps} steps and {summary['wall_seconds']:.0f} s"
            + (f"; {self._validation(best)}" if best else "")
            + f". Policy: {self._directory.policy}"
        )
