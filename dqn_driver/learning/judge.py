"""When to validate, which policy is the best, and whether the run has met its goal."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from dqn_driver.learning.training import Training
from dqn_driver.learning.validation import LiveValidation, SimulatorValidation, Verdict
from dqn_driver.policy.file import Policy


class Judge:
    def __init__(self, training: Training, best: Path, interrupted: Callable[[], bool]) -> None:
        config = training.config
        self.validation = (
            SimulatorValidation(config, interrupted) if config.lockstep else LiveValidation(config)
        )
        self.best = Policy.load(best).notes.get("validation") if best.exists() else None
        self._training, self._path = training, best
        self._validated_at = training.steps

    @property
    def has_passed(self) -> bool:
        return bool(self.best and self.best["passed"])

    def watch(self, steps: np.ndarray, source: str, is_last: bool) -> Verdict | None:
        training, validation = self._training, self.validation
        interval = training.config.validation_interval
        verdict = validation.watch(steps, source, training)
        due = training.steps - self._validated_at >= interval or is_last
        if interval and due and not (verdict or validation.under_way or training.is_supervised):
            verdict = validation.begin(training)
        if verdict:
            self._validated_at = training.steps
            self._keep(verdict)
        return verdict

    def conclude(self) -> Verdict | None:
        if verdict := self.validation.so_far(self._training):
            self._keep(verdict)
        if self.best is None:
            self._training.policy().save(self._path)
        return verdict

    def _keep(self, verdict: Verdict) -> None:
        figures, best = verdict.figures(), self.best
        if best is None or (verdict.passed, figures["rank"]) > (best["passed"], best["rank"]):
            verdict.policy.notes["validation"] = figures
            verdict.policy.save(self._path)
            self.best = figures
