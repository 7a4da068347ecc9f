"""A training run from start to end: learning, validation, checkpoints and what it reports."""

import json
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np

from dqn_driver.core.errors import say
from dqn_driver.core.files import write_atomically
from dqn_driver.policy.weights import encode_weights
from dqn_driver.training.actors import ActorRegistry
from dqn_driver.training.checkpoint import CHECKPOINT, load_checkpoint, save_checkpoint
from dqn_driver.training.config import Config, vehicle_of
from dqn_driver.training.offline import Recorded, train_offline
from dqn_driver.training.recordings.validation import HeldOutValidator
from dqn_driver.training.reporting.episode_log import EpisodeLog
from dqn_driver.training.reporting.progress import Progress, has_goal
from dqn_driver.training.resuming import changed_settings, keep_copy, outdate_policy
from dqn_driver.training.run_directory import RunDirectory
from dqn_driver.training.trainer import Trainer
from dqn_driver.training.validation import Result, validator_type

# With no step for this long the vehicle has gone away, and what has been learnt is saved.
OUTAGE_SECONDS = 3.0
PLOT_EVERY = 100
# Actors may hold versions from after the checkpoint, which must not be taken for new ones.
VERSIONS_SKIPPED_ON_RESUME = 10**6


class Run:
    def __init__(
        self,
        config: Config,
        publish: Callable[[bytes], None],
        interrupted: Callable[[], bool],
        started: float,
    ) -> None:
        """`started` is when the user's command did, on the monotonic clock."""
        self._config, self._publish, self._interrupted = config, publish, interrupted
        self._started, self._clock = started, vehicle_of(config).clock
        self.trainer, self.actors = Trainer(config), ActorRegistry(config)
        self._validations: list[dict[str, float]] = []
        self._next_episode, self._earlier_validating = 0, 0.0
        self._earlier_validation_steps = 0
        self._directory = directory = RunDirectory(config.run_dir)
        directory.claim(config.resume)
        directory.tidy()
        has_checkpoint = directory.checkpoint.exists()
        episodes = self._restore() if has_checkpoint else 0
        outdate_policy(directory, config, changed := changed_settings(directory, config))
        if not has_checkpoint:
            write_atomically(directory.config, config.text())
            directory.checkpoint.parent.mkdir(exist_ok=True)
            if directory.episodes.exists():  # it was killed before its first checkpoint
                say(f"Starting again from step 0. The old log is {keep_copy(directory.episodes)}")
        steps = self.trainer.steps
        self._log = EpisodeLog(directory, episodes, steps, config.stop_window)
        self._progress = Progress(directory, steps, config)
        self._validator = (HeldOutValidator if config.imitate else validator_type(config))(
            self.trainer, directory.policy, interrupted, self._progress
        )
        self._validator.steps = self._earlier_validation_steps
        if "bag" in changed:
            self.trainer.has_studied, self.trainer.updates_before_bags = False, self.trainer.updates
            self._checkpoint()
        if has_checkpoint:  # last, so that a kill before this leaves the changes to be found again
            write_atomically(directory.config, config.text())
        self._had_ended = bool(self.stopped_by) and (self.trainer.has_studied or not config.bag)
        self._checkpointed = self._stepped = time.monotonic()

    @property
    def stopped_by(self) -> str:
        """Empty while the run goes on."""
        config = self._config
        if config.offline:
            return "bags" if self.trainer.has_studied else ""
        if self._validator.holds_the_run:
            return ""
        return self._limit_reached()

    def _limit_reached(self) -> str:
        config = self._config
        if self._validator.has_passed and config.stop_on_skill:
            return "validation"
        if self._log.has_full_window and (self._log.recent_return or 0) >= config.stop_return:
            return "stop_return"
        return "max_steps" if self.trainer.steps >= config.max_steps else ""

    def train_offline(self, recorded: Recorded) -> None:
        """Learns from bags, until they are used up or the run is interrupted."""
        trainer = self.trainer
        work = train_offline(trainer, recorded, lambda: self._validator.has_overfitted)
        for _ in () if trainer.has_studied else work:
            if self._interrupted():
                return
            self._stepped = time.monotonic()
            self._record(self._validator.study())
            self._progress.show_offline(trainer.recorded_steps, trainer.updates)
            if trainer.updates % PLOT_EVERY == 0:
                self._log.plot("bags", trainer.metrics, trainer.updates)
            self._checkpoint_if_due()

    def take(self, source: str, steps: np.ndarray) -> None:
        trainer, config, validator = self.trainer, self._config, self._validator
        if self.stopped_by or not len(steps):
            return
        stage = self._stage()
        self._next_episode = max(self._next_episode, int(steps["episode"].max()) + 1)
        steps, result = validator.sift(steps, source)
        self._record(result)
        if len(steps := steps[: 0 if self._limit_reached() else config.max_steps - trainer.steps]):
            rewards = trainer.remember(steps, source)
            metrics = {"epsilon": trainer.epsilon, **trainer.metrics}
            self._log.add(steps, rewards, source, trainer.steps, metrics)
        while trainer.updates_owed > self._clock.update_backlog:
            trainer.update()
        # Before validating, so that the cars need not wait for a validation.
        self._publish_if_due()
        if not (validator.has_passed and config.stop_on_skill):
            self._record(validator.watch(steps, source, is_last=bool(self._limit_reached())))
        if stage != self._stage():
            self.actors.hurry()
        self.actors.note_work()
        self._progress.show(trainer.steps, self._log.recent_return, validator.best)
        self._stepped = time.monotonic()

    def work(self) -> bool:
        """Does what is due, with one update at most; returns whether one was owed."""
        if self.actors.give_up_waiting():
            self.publish_weights()
        self._publish_if_due()
        self._checkpoint_if_due()
        if owed := self.trainer.updates_owed:
            self.trainer.update()
        return bool(owed)

    def start(self) -> None:
        for _ in range(self._clock.weights_in_flight):
            self.publish_weights()

    def publish_weights(self) -> None:
        trainer, testing = self.trainer, self._validator.under_way
        policy = self._validator.policy() if testing else trainer.policy(exploring=True)
        metadata = trainer.next_metadata(testing)
        self._publish(encode_weights(policy, metadata, self._config.run_id))
        self.actors.note_publication()

    def close(self) -> None:
        with closing(self._directory):
            with closing(self._log), closing(self._validator):
                if self.trainer.has_diverged:
                    return
                self._record(self._validator.conclude())
                self._checkpoint()
            self._progress.close(self.summary(), self._had_ended)
            # Imported here, since Matplotlib would add to every run's start-up.
            from dqn_driver.training.reporting.report import write_report
            from dqn_driver.training.reporting.runs import StoredRun

            write_report(
                [StoredRun(self._directory.path)],
                self._directory.report,
                film=bool(self.stopped_by),
            )

    def _stage(self) -> tuple[bool, bool]:
        return self.trainer.is_supervised, self._validator.under_way

    def _publish_if_due(self) -> None:
        if self.actors.weights_are_due(self.trainer.weights_version):
            self.publish_weights()

    def _record(self, result: Result | None) -> None:
        if result:
            when = {"steps": result.policy.notes["steps"], "train_seconds": self._seconds()[1]}
            self._validations.append(when | result.metrics())
            self._log.plot("validation", result.figures, self.trainer.steps or self.trainer.updates)

    def _seconds(self) -> tuple[float, float]:
        wall = time.monotonic() - self._started
        return wall, wall - self._earlier_validating - self._validator.seconds

    def summary(self) -> dict[str, Any]:
        wall, train = self._seconds()
        return {
            "skill_reached": self._validator.has_passed if has_goal(self._config) else None,
            "stopped_by": self.stopped_by,
            "steps": self.trainer.steps,
            "taught_steps": self.trainer.taught_steps,
            "validation_steps": self._validator.steps,
            "recorded_steps": self.trainer.recorded_steps,
            "updates": self.trainer.updates,
            "episodes": self._log.count,
            "transitions_lost": self.actors.lost,
            "steps_sent": self.actors.expected,
            "wall_seconds": wall,
            "train_seconds": train,
            "best_validation": self._validator.best,
            "validations": self._validations,
        }

    def _checkpoint_if_due(self) -> None:
        now = time.monotonic()
        due = now - self._checkpointed > self._config.checkpoint_seconds
        if self._stepped > self._checkpointed and (due or now - self._stepped > OUTAGE_SECONDS):
            self._checkpoint()

    def _checkpoint(self) -> None:
        self._log.flush()
        header, arrays = self.trainer.get_state()
        summary = self.summary()
        header |= {"summary": summary, "next_episode": self._next_episode}
        save_checkpoint(self._directory.checkpoint, header, arrays)
        write_atomically(self._directory.summary, json.dumps(summary, indent=2) + "\n")
        self._checkpointed = time.monotonic()

    def _restore(self) -> int:
        """Returns the number of episodes that the checkpoint had logged."""
        header, arrays = load_checkpoint(self._directory.checkpoint)
        try:
            self.trainer.set_state(header, arrays)
            summary = header["summary"]
            self._next_episode, self._validations = header["next_episode"], summary["validations"]
            self.actors.lost = summary["transitions_lost"]
            self.actors.expected = summary["steps_sent"]
            self._earlier_validation_steps = summary.get("validation_steps", 0)
            self._started -= summary["wall_seconds"]
            self._earlier_validating = summary["wall_seconds"] - summary["train_seconds"]
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            cause = f"it does not fit config.yaml: {str(error).splitlines()[0]}"
            raise CHECKPOINT.damaged(str(self._directory.checkpoint), cause) from error
        self.trainer.weights_version += VERSIONS_SKIPPED_ON_RESUME
        return int(summary["episodes"])
