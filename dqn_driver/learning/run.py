"""A training run from start to end: learning, validation, checkpoints and what it reports."""

import json
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from dqn_driver.config import Config
from dqn_driver.config.loading import config_text
from dqn_driver.files import write_atomically
from dqn_driver.learning.checkpoint import load_checkpoint, save_checkpoint
from dqn_driver.learning.joiner import GapCounter
from dqn_driver.learning.lessons import Recorded, study
from dqn_driver.learning.steps import decode_steps
from dqn_driver.learning.training import Training
from dqn_driver.learning.validation import LiveValidation, SimulatorValidation, Verdict
from dqn_driver.policy.file import Policy
from dqn_driver.policy.weights import encode_weights
from dqn_driver.reporting.episode_log import EpisodeLog
from dqn_driver.reporting.progress import Progress
from dqn_driver.running.run_directory import RunDirectory
from dqn_driver.running.session import command_start

# With no step for this long the vehicle has gone away, and what has been learnt is saved.
OUTAGE_SECONDS = 3.0
PLOT_EVERY = 100


class TrainingRun:
    def __init__(
        self, config: Config, publish: Callable[[bytes], None], interrupted: Callable[[], bool]
    ) -> None:
        self._config, self._publish, self._interrupted = config, publish, interrupted
        self._started = command_start()
        self._training = Training(config)
        self._validation = (
            SimulatorValidation(config, interrupted) if config.lockstep else LiveValidation(config)
        )
        self._gaps = GapCounter()
        self._validations: list[dict[str, float]] = []
        self._next_episode = 0
        self._directory = directory = RunDirectory(config.run_dir)
        directory.claim(config.resume)
        episodes = self._restore() if directory.checkpoint.exists() else 0
        write_atomically(directory.config, config_text(config))
        directory.tidy_checkpoints()
        self._best = (
            Policy.load(directory.policy).notes.get("validation")
            if directory.policy.exists()
            else None
        )
        steps = self._training.steps
        self._log = EpisodeLog(directory, episodes, steps)
        self._progress = Progress(directory, steps, config.max_steps)
        self._published_at = self._validated_at = steps
        self._checkpointed = self._stepped = time.monotonic()
        self._has_skill = bool(self._best and self._best["passed"])

    @property
    def finished(self) -> bool:
        if self._config.offline:
            return self._training.has_studied
        out_of_steps = self._training.steps >= self._config.max_steps
        return out_of_steps or (self._has_skill and self._config.stop_on_skill)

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

    def receive(self, data: bytes) -> None:
        header, steps = decode_steps(data, self._training.dtype)
        steps = self._gaps.admit(header["source"], header["first"], steps)
        self.take(steps, header["source"])

    def take(self, steps: np.ndarray, source: str) -> None:
        training, config = self._training, self._config
        steps = steps[: config.max_steps - training.steps]
        if self.finished or not len(steps):
            return
        rewards = training.remember(steps, source)
        self._next_episode = max(self._next_episode, int(steps["episode"].max()) + 1)
        self._log.add(
            steps,
            rewards,
            source,
            training.steps,
            {"epsilon": training.epsilon, **training.figures},
        )
        while config.lockstep and training.owes_update:
            training.update()
        if training.steps - self._published_at >= config.weights_interval:
            self.publish_weights()
        self._validate(steps)
        self._progress.show(training.steps, self._log.recent_return, self._best)
        self._stepped = time.monotonic()

    def work(self) -> bool:
        """Makes a checkpoint if one is due, and one update if one is owed; returns whether so."""
        self._checkpoint_if_due()
        if owed := self._training.owes_update:
            self._training.update()
        return owed

    def publish_weights(self) -> None:
        self._published_at = self._training.steps
        self._publish(
            encode_weights(
                self._training.policy(), self._training.next_brief(self._validation.under_way)
            )
        )

    def close(self) -> None:
        if self._training.has_diverged:
            self._log.close()
            return
        if verdict := self._validation.so_far(self._training):
            self._keep(verdict)
        if self._best is None:
            self._training.policy().save(self._directory.policy)
        self._checkpoint()
        self._log.close()
        self._progress.close(self._summary())
        # Imported here, since Matplotlib would add to every run's start-up.
        from dqn_driver.reporting.report import report_page
        from dqn_driver.reporting.runs import StoredRun

        write_atomically(self._directory.report, report_page([StoredRun(self._directory.path)]))

    def _validate(self, steps: np.ndarray) -> None:
        training, validation, interval = (
            self._training,
            self._validation,
            self._config.validation_interval,
        )
        verdict = validation.watch(steps, training)
        due = training.steps - self._validated_at >= interval or self.finished
        if interval and due and not (verdict or validation.under_way):
            verdict = validation.begin(training)
        if verdict:
            self._validated_at = training.steps
            self._keep(verdict)

    def _keep(self, verdict: Verdict) -> None:
        figures = verdict.figures()
        self._has_skill |= verdict.passed
        if self._best is None or (verdict.passed, figures["rank"]) > (
            self._best["passed"],
            self._best["rank"],
        ):
            self._best = verdict.policy.notes["validation"] = figures
            verdict.policy.save(self._directory.policy)
        when = {"steps": verdict.policy.notes["steps"], "train_seconds": self._seconds()[1]}
        self._validations.append(when | figures)
        self._log.plot("validation", verdict.score.summary(), self._training.steps)

    def _seconds(self) -> tuple[float, float]:
        wall = time.monotonic() - self._started
        return wall, wall - self._validation.seconds

    def _summary(self) -> dict[str, Any]:
        wall, train = self._seconds()
        return {
            "skill_reached": self._has_skill,
            "steps": self._training.steps,
            "recorded_steps": self._training.recorded_steps,
            "updates": self._training.updates,
            "episodes": self._log.count,
            "transitions_lost": self._gaps.lost,
            "wall_seconds": wall,
            "train_seconds": train,
            "best_validation": self._best,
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
        self._training.set_state(header, arrays)
        summary = header["summary"]
        self._next_episode, self._validations = header["next_episode"], summary["validations"]
        self._gaps.lost = summary["transitions_lost"]
        self._started -= summary["wall_seconds"]
        self._validation.seconds = summary["wall_seconds"] - summary["train_seconds"]
        return int(summary["episodes"])
