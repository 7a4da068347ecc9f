"""Validating an imitation on the stretches that were held out, and stopping when it overfits."""

from typing import Any

from dqn_driver.agents.examples import HELD_OUT
from dqn_driver.core.errors import say
from dqn_driver.policy.file import Policy
from dqn_driver.training.recordings.comparison import Comparison
from dqn_driver.training.recordings.held_out import DRIVEN, stretches_of
from dqn_driver.training.run_directory import RunDirectory
from dqn_driver.training.validation import Result, Validator

UPDATES_BETWEEN = 150
# It stops when the best is this many validations old, and from before this share of the updates.
PATIENCE, STALE = 5, 0.6
MOST_HELD_OUT, MOST_TRAINED_ON, RUN = 1000, 200, 50


class HeldOutValidator(Validator):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._checked_at = self._trainer.updates

    @property
    def has_overfitted(self) -> bool:
        if not self.best:
            return False
        before = self._trainer.updates_before_bags
        best, now = self.best["updates"] - before, self._checked_at - before
        return now - best >= PATIENCE * UPDATES_BETWEEN and best < STALE * now

    def study(self) -> Result | None:
        is_due = self._trainer.updates - self._checked_at >= UPDATES_BETWEEN
        return self._begin() if is_due else None

    def conclude(self) -> Result | None:
        result = self._begin() if self._trainer.updates > self._checked_at else None
        if self.best is None and self._trainer.has_studied:
            say("There is too little driving to hold any out, so the policy is not validated")
        return result or super().conclude()

    def _begin(self) -> Result | None:
        trainer, policy, best = self._trainer, self.policy(), self.best
        self._checked_at, replay = trainer.updates, trainer.replay
        if not len(slots := stretches_of(replay, HELD_OUT, MOST_HELD_OUT, RUN)):
            return None
        held_out = Comparison.of(policy, replay, slots)
        figures = {"updates": float(trainer.updates)}
        if len(slots := stretches_of(replay, DRIVEN, MOST_TRAINED_ON, RUN // 10)):
            figures["training_rmse"] = -Comparison.of(policy, replay, slots).errors().rank
        result = self._keep(held_out.errors(), False, figures)
        if self.best is not best:
            held_out.save(RunDirectory(self._config.run_dir).held_out)
        return result

    def _save(self, policy: Policy) -> None:
        policy.notes["imitated"] = True
        super()._save(policy)
