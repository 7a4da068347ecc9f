"""A training run from start to end: learning, validation, checkpoints and what it reports."""

import json
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np

from dqn_driver.config import Config
from dqn_driver.config.loading import config_text
from dqn_driver.files import write_atomically
from dqn_driver.learning.checkpoint import CHECKPOINT, load_checkpoint, save_checkpoint
from dqn_driver.learning.judge import Judge
from dqn_driver.learning.lessons import Recorded, study
from dqn_driver.learning.roster import Roster
from dqn_driver.learning.training import Training
from dqn_driver.learning.validation import Verdict
from dqn_driver.policy.weights import encode_weights
from dqn_driver.reporting.episode_log import EpisodeLog
from dqn_driver.reporting.progress import Progress
from dqn_driver.running.run_directory import RunDirectory
from dqn_driver.running.session import command_start

# With no step for this long the vehicle has gone away, and what has been learnt is saved.
OUTAGE_SECONDS = 3.0
PLOT_EVERY = 100
# Actors may hold versions from after the checkpoint, which must not be taken for new ones.
VERSIONS_SKIPPED_ON_RESUME = 10**6


class TrainingRun:
    def __init__(
        self, config: Config, publish: Callable[[bytes], None], interrupted: Callable[[], bool]
    ) -> None:
        self._config, self._publish, self._interrupted = config, publish, interrupted
        self._started = command_start()
        self._training, self.roster = Training(config), Roster(config)
        self._validations: list[dict[str, float]] = []
        self._next_episode, self._earlier_validating = 0, 0.0
        self._directory = directory = RunDirectory(config.run_dir)
        directory.claim(config.resume)
        directory.tidy()
        episodes = self._restore() if directory.checkpoint.exists() else 0
        write_atomically(directory.config, config_text(config))
        directory.checkpoint.parent.mkdir(exist_ok=True)
        self._judge = Judge(self._training, directory.policy, interrupted)
        steps = self._training.steps
        self._log = EpisodeLog(directory, episodes, steps, config.stop_window)
        self._progress = Progress(directory, steps, config.max_steps)
        self._checkpointed = self._stepped = time.monotonic()

    @property
    def stopped_by(self) -> str:
        """Empty while the run goes on."""
        config = self._config
        if config.offline:
            return "bags" if self._training.has_studied else ""
        if self._judge.has_passed and config.stop_on_skill:
            return "validation"
        if self._log.has_full_window and (self._log.recent_return or 0) >= config.stop_return:
            return "stop_return"
        return "max_steps" if self._training.steps >= config.max_steps else ""

    def study(self, recorded: Recorded) -> None:
        """Learns from bags, until they are used up or the run is interrupted."""
        training = self._training
        for _ in () if training.has_studied else study(training, recorded):
            if self._interrupted():
                return
            self._stepped = time.monotonic()
            self._progress.show_study(training.recorded_steps, training.updates)
            if training.updates % PLOT_EVERY == 0:
                self._log.plot("bags", training.figures, training.updates)
            self._checkpoint_if_due()

    def take(self, source: str, steps: np.ndarray) -> None:
        training, config, judge = self._training, self._config, self._judge
        steps = steps[: config.max_steps - training.steps]
        if self.stopped_by or not len(steps):
            return
        stage = self._stage()
        rewards = training.remember(steps, source)
        self._next_episode = max(self._next_episode, int(steps["episode"].max()) + 1)
        figures = {"epsilon": training.epsilon, **training.figures}
        self._log.add(steps, rewards, source, training.steps, figures)
        while config.lockstep and training.owes_update:
            training.update()
        # Before judging, so that the cars need not wait for a validation.
        self._publish_if_due()
        self._record(judge.watch(steps, source, is_last=bool(self.stopped_by)))
        if not config.lockstep and stage != self._stage():
            self.publish_weights()
        self.roster.note_work()
        self._progress.show(training.steps, self._log.recent_return, judge.best)
        self._stepped = time.monotonic()

    def work(self) -> bool:
        """Does what is due, with one update at most; returns whether one was owed."""
        if self.roster.give_up_waiting():
            self.publish_weights()
        self._publish_if_due()
        self._checkpoint_if_due()
        if owed := self._training.owes_update:
            self._training.update()
        return owed

    def publish_weights(self) -> None:
        training = self._training
        policy, brief = training.policy(), training.next_brief(self._judge.validation.under_way)
        self._publish(encode_weights(policy, brief, self._config.run_id))
        self.roster.note_publication()

    def close(self) -> None:
        with closing(self._log):
            if self._training.has_diverged:
                return
            self._record(self._judge.conclude())
            self._checkpoint()
        self._progress.close(self._summary())
        # Imported here, since Matplotlib would add to every run's start-up.
        from dqn_driver.reporting.report import report_page
        from dqn_driver.reporting.runs import StoredRun

        write_atomically(self._directory.report, report_page([StoredRun(self._directory.path)]))

    def _stage(self) -> tuple[bool, bool]:
        return self._training.is_supervised, self._judge.validation.under_way

    def _publish_if_due(self) -> None:
        if self.roster.weights_are_due(self._training.weights_version):
            self.publish_weights()

    def _record(self, verdict: Verdict | None) -> None:
        if verdict:
            when = {"steps": verdict.policy.notes["steps"], "train_seconds": self._seconds()[1]}
            self._validations.append(when | verdict.figures())
            self._log.plot("validation", verdict.score.summary(), self._training.steps)

    def _seconds(self) -> tuple[float, float]:
        wall = time.monotonic() - self._started
        return wall, wall - self._earlier_validating - self._judge.validation.seconds

    def _summary(self) -> dict[str, Any]:
        wall, train = self._seconds()
        return {
            "skill_reached": self._judge.has_passed,
            "stopped_by": self.stopped_by,
            "steps": self._training.steps,
            "taught_steps": self._training.taught_steps,
            "recorded_steps": self._training.recorded_steps,
            "updates": self._training.updates,
            "episodes": self._log.count,
            "transitions_lost": self.roster.lost,
            "steps_sent": self.roster.expected,
            "wall_seconds": wall,
            "train_seconds": train,
            "best_validation": self._judge.best,
            "validations": self._validations,
        }

    def _checkpoint_if_due(self) -> None:
        now = time.monotonic()
        due = now - self._checkpointed > self._config.checkpoint_seconds
        if self._stepped > self._checkpointed and (due or now - self._stepped > OUTAGE_SECONDS):
            self._checkpoint()

    def _checkpoint(self) -> None:
        self._log.flush()
        header, arrays = self._training.get_state()
        summary = self._summary()
        header |= {"summary": summary, "next_episode": self._next_episode}
        save_checkpoint(self._directory.checkpoint, header, arrays)
        write_atomically(self._directory.summary, json.dumps(summary, indent=2) + "\n")
        self._checkpointed = time.monotonic()

    def _restore(self) -> int:
        """Returns the number of episodes that the checkpoint had logged."""
        header, arrays = load_checkpoint(self._directory.checkpoint)
        try:
            self._training.set_state(header, arrays)
            summary = header["summary"]
            self._next_episode, self._validations = header["next_episode"], summary["validations"]
            self.roster.lost = summary["transitions_lost"]
            self.roster.expected = summary["steps_sent"]
            self._started -= summary["wall_seconds"]
            self._earlier_validating = summary["wall_seconds"] - summary["train_seconds"]
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            cause = f"it does not fit config.yaml: {str(error).splitlines()[0]}"
            raise CHECKPOINT.damaged(str(self._directory.checkpoint), cause) from error
        self._training.weights_version += VERSIONS_SKIPPED_ON_RESUME
        return int(summary["episodes"])
