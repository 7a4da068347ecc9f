"""Greedy drives that decide which policy is the best, and when it has the skill."""

import math
import time
from collections import Counter, deque
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dqn_driver.agents.steps import outcome_of
from dqn_driver.core.errors import say
from dqn_driver.core.forking import on_all_cores
from dqn_driver.policy.file import Policy
from dqn_driver.policy.pilot import Pilot
from dqn_driver.policy.scene import SceneProfile
from dqn_driver.task.decision import Stage
from dqn_driver.task.evaluation import Drive, Score, Threshold, UnaidedScore
from dqn_driver.task.referee import Ending
from dqn_driver.task.steering_errors import SteeringErrors
from dqn_driver.training.announcement import roads_digest
from dqn_driver.training.config import Config, vehicle_of
from dqn_driver.training.reporting.progress import Progress
from dqn_driver.training.trainer import Trainer
from dqn_driver.vehicles.world import Split, World

SPELLS_SHOWN = 4


class Result(NamedTuple):
    policy: Policy
    figures: dict[str, float]
    rank: float
    passed: bool

    def metrics(self) -> dict[str, float]:
        return {"passed": self.passed, "rank": self.rank, **self.figures}


def threshold_of(config: Config) -> Threshold:
    episodes, cleared = config.validation_episodes, config.stop_cleared
    if cleared:
        return Threshold(cleared / episodes, 0.0, episodes, config.skill_return, cleared)
    return Threshold(config.skill_completion, config.skill_reward, episodes, config.skill_return)


class Validator:
    """Validates on a simulator of its own, while the vehicle waits. It keeps the best policy."""

    def __init__(
        self, trainer: Trainer, best: Path, interrupted: Callable[[], bool], progress: Progress
    ) -> None:
        self.seconds, self.steps, self.under_way, self._progress = 0.0, 0, False, progress
        self.best = Policy.load(best).notes.get("validation") if best.exists() else None
        self._trainer, self._config, self._path = trainer, trainer.config, best
        self._threshold, self._interrupted = threshold_of(trainer.config), interrupted
        self._validated_at = trainer.steps
        self._world: World | None = None

    @property
    def has_passed(self) -> bool:
        return bool(self.best and self.best["passed"])

    @property
    def holds_the_run(self) -> bool:
        """Whether the run must wait for its result before it ends."""
        return False

    @property
    def has_overfitted(self) -> bool:
        return False

    def study(self) -> Result | None:
        """Called after each update from bags."""
        return None

    def policy(self) -> Policy:
        """What is being validated."""
        return self._trainer.policy()

    def sift(self, steps: np.ndarray, source: str) -> tuple[np.ndarray, Result | None]:
        """Takes its own out of these steps, and leaves the rest to be learnt from."""
        return steps, None

    def watch(self, steps: np.ndarray, source: str, is_last: bool) -> Result | None:
        trainer, interval = self._trainer, self._config.validation_interval
        due = trainer.steps - self._validated_at >= (1 if is_last else interval)
        return self._begin() if interval and due and not trainer.is_supervised else None

    def conclude(self) -> Result | None:
        if self.best is None:
            self._save(self._trainer.policy())
        return None

    def close(self) -> None:
        if self._world:
            self._world.close()

    def _begin(self) -> Result | None:
        config, threshold, started = self._config, self._threshold, time.monotonic()
        self._world = self._world or vehicle_of(config).world()
        # New episodes each time: trying again and again on the same ones would flatter a policy.
        first = self._trainer.steps * threshold.episodes
        reward, pilot = self._trainer.reward, Pilot(config, self._trainer.policy().network())
        score = reward.new_score(config.episode_steps)
        work = partial(self._world.drives, pilot, reward, Split.VALIDATION)
        with closing(on_all_cores(work, range(first, first + threshold.episodes))) as drives:
            for drive in drives:
                score.add(drive)
                self._progress.show_validation(score.drives, threshold.episodes)
                if score.is_settled(threshold) or self._interrupted():
                    break
        self.seconds += time.monotonic() - started
        return None if self._interrupted() else self._keep(score, score.meets(threshold))

    def _keep(
        self, score: Score | SteeringErrors, passed: bool, more: Mapping[str, float] = {}
    ) -> Result:
        result = Result(self.policy(), {**score.summary(), **more}, score.rank, passed)
        best = self.best
        self.under_way = False
        self._progress.end_validation()
        self._validated_at, metrics = result.policy.notes["steps"], result.metrics()
        if best is None or (passed, metrics["rank"]) > (best["passed"], best["rank"]):
            result.policy.notes["validation"] = metrics
            self._save(result.policy)
            self.best = metrics
        return result

    def _save(self, policy: Policy) -> None:
        policy.notes["roads"] = roads_digest(self._config)
        policy.scene = SceneProfile.of(self._trainer.replay["view"][: len(self._trainer.replay)])
        policy.save(self._path)


class LiveValidator(Validator):
    """Turns exploration off, and scores the episodes that the vehicle then drives.

    In real time every episode is too dear to spend on judging alone, so learning goes on. The
    result is that of the last weights of the streak, which have learnt from all of it.
    """

    def watch(self, steps: np.ndarray, source: str, is_last: bool) -> Result | None:
        return (
            self._score_steps(steps, source)
            if self.under_way
            else super().watch(steps, source, is_last)
        )

    def conclude(self) -> Result | None:
        """A run may end in mid-streak, and its latest weights may well be its best."""
        has_drives = self.under_way and self._score.drives
        return self._keep(self._score, False) if has_drives else super().conclude()

    def _begin(self) -> Result | None:
        self.under_way, self._first_version = True, self._trainer.weights_version + 1
        self._score = self._trainer.reward.new_score(self._config.episode_steps)
        self._drives: dict[str, Drive] = {}
        return None

    def _starts_a_drive(self, step: np.void) -> bool:
        is_ours = step["weights_version"] >= self._first_version
        return bool(step["step"] == 0 and is_ours and step["stage"] != Stage.SUPERVISED)

    def _score_steps(self, steps: np.ndarray, source: str) -> Result | None:
        self._progress.show_validation(self._score.drives, self._threshold.episodes)
        for step in steps:
            outcome = outcome_of(step)
            if self._starts_a_drive(step):
                self._drives[source] = Drive()
            drive = self._drives.get(source)
            if drive is None or (drive.outcomes and drive.outcomes[0].episode != outcome.episode):
                continue
            drive.outcomes.append(outcome)
            if not outcome.ending:
                drive.steering.append(float(step["steering"]))
                continue
            self._score.add(self._drives.pop(source))
            if self._score.is_settled(self._threshold):
                return self._keep(self._score, self._score.meets(self._threshold))
        return None


class SnapshotValidator(LiveValidator):
    """Has the cars drive one snapshot, for a simulator that should not be started twice.

    Each car first ends the episode that it is in. Nothing is learnt from the validation's own.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._episodes: dict[str, int] = {}  # each car's latest that is the validation's
        self._timed_from = math.inf

    @property
    def holds_the_run(self) -> bool:
        return self.under_way

    def policy(self) -> Policy:
        return self._snapshot if self.under_way else super().policy()

    def sift(self, steps: np.ndarray, source: str) -> tuple[np.ndarray, Result | None]:
        is_ours = np.zeros(len(steps), bool)
        for i, step in enumerate(steps):
            if self.under_way and self._starts_a_drive(step):
                self._episodes[source] = step["episode"]
                self._timed_from = min(self._timed_from, time.monotonic())
            is_ours[i] = self._episodes.get(source) == step["episode"]
        self.steps += int(is_ours.sum())
        ours = self._trainer.with_rewards(steps[is_ours], source)
        if result := self.under_way and self._score_steps(ours, source):
            self.seconds += time.monotonic() - self._timed_from
        return steps[~is_ours], result or None

    def watch(self, steps: np.ndarray, source: str, is_last: bool) -> Result | None:
        return None if self.under_way else super().watch(steps, source, is_last)

    def conclude(self) -> Result | None:
        return Validator.conclude(self)

    def _begin(self) -> Result | None:
        self._snapshot, self._timed_from = self._trainer.policy(), math.inf
        return super()._begin()


class UnaidedValidator(Validator):
    """Passes once a person has not been needed for `unaided_seconds`."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._takeovers = int((self.best or {}).get("takeovers", 0))
        self._unaided: Counter[str] = Counter()  # steps, of each car
        self._spells: deque[int] = deque(maxlen=SPELLS_SHOWN)
        self._taught = 0

    def watch(self, steps: np.ndarray, source: str, is_last: bool) -> Result | None:
        result, config, unaided = None, self._config, self._unaided
        for stage, ending in steps[["stage", "ending"]].tolist():
            is_taught = stage == Stage.SUPERVISED
            self._taught = self._taught + 1 if is_taught else 0
            unaided[source] = 0 if is_taught else unaided[source] + 1
            if ending > Ending.TIME_LIMIT:
                self._takeovers += 1
                self._spells.append(round(unaided[source] * config.period))
                result = self._keep(self._score(unaided.pop(source)), False)
            elif unaided[source] and unaided[source] % self._steps_needed == 0:
                result = self._keep(self._score(unaided[source]), True)
        self._progress.show_state(self._in_words(unaided[source]))
        return result

    def conclude(self) -> Result | None:
        if self._trainer.steps == self._trainer.taught_steps > 0:
            say("You never let go, so the policy has learnt from your driving, and is untried")
        latest = self._score(max(self._unaided.values(), default=0))
        return None if self.has_passed else self._keep(latest, False)

    @property
    def _steps_needed(self) -> int:
        return math.ceil(self._config.unaided_seconds / self._config.period - 1e-6)

    def _score(self, unaided: int) -> UnaidedScore:
        seconds, steps = unaided * self._config.period, self._trainer.steps
        return UnaidedScore(0, steps=steps, takeovers=self._takeovers, seconds=seconds)

    def _in_words(self, unaided: int) -> str:
        config, between = self._config, " ".join(map(str, self._spells))
        now = f"unaided for {unaided * config.period:.0f} of {config.unaided_seconds:g} s"
        if self._taught:
            now = f"you have driven for {self._taught * config.period:.0f} s; let go to let it try"
        return f"takeovers {self._takeovers}" + f" ({between} s apart)" * bool(between) + f", {now}"


def validator_type(config: Config) -> type[Validator]:
    vehicle = vehicle_of(config)
    if vehicle.reward().score is UnaidedScore:
        return UnaidedValidator
    if vehicle.clock.coasts:
        return LiveValidator
    return Validator if vehicle.has_light_world else SnapshotValidator
