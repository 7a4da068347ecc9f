"""Lambda-returns, worked out for thousands of steps at once (Daley and Amato 2019)."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from dqn_driver.agents.counterfactuals import LATER, Counterfactuals
from dqn_driver.agents.replay import LEAST_PRIORITY, Replay
from dqn_driver.core.formats import Arrays
from dqn_driver.task.referee import Ending

if TYPE_CHECKING:
    from dqn_driver.agents.deep.dqn import DQN

# Steps are taken in runs of this many, so that most have their successors beside them.
RUN = 100
VALUES_AT_ONCE = 1_000_000
T = TypeVar("T")


class Runs(NamedTuple):
    slots: np.ndarray
    nexts: np.ndarray  # each one's successor, as an index of these, where it `goes_on`
    goes_on: np.ndarray
    is_alive: np.ndarray


def _linked(replay: Replay, serials: np.ndarray) -> Runs:
    slots = serials % replay.capacity
    successors = replay["successor"][slots]
    nexts = serials.searchsorted(successors).clip(max=len(serials) - 1)
    goes_on = (serials[nexts] == successors) & replay.usable(serials)
    return Runs(slots, nexts, goes_on, replay["ending"][slots] <= Ending.TIME_LIMIT)


class TargetCache:
    def __init__(self, learner: "DQN") -> None:
        self._learner, self._replay, self._settings = learner, learner.replay, learner.settings
        self._counterfactuals = Counterfactuals(learner.replay, learner.actions)
        self._serials = np.zeros(0, np.int64)
        self._targets = self._gaps = self._chances = np.zeros(0)

    def draw(self, rng: np.random.Generator, is_due: bool) -> tuple[np.ndarray, ...]:
        """Slots, by priority; their targets; and the counterfactual gaps of their actions."""
        while is_due or not len(picks := self._pick(rng)):
            self._refresh(rng)
            is_due = False
        slots = self._serials[picks] % self._replay.capacity
        return slots, self._targets[picks], self._gaps[picks]

    def get_state(self) -> Arrays:
        gaps = {"gaps": np.nan_to_num(self._gaps), "known": np.isfinite(self._gaps)}
        drawn = {"serials": self._serials, "targets": self._targets, "chances": self._chances}
        return gaps | drawn | {"shift": self._counterfactuals.shift}

    def set_state(self, state: Arrays) -> None:
        self._serials, self._targets = state["serials"], state["targets"]
        self._gaps, self._chances = (
            np.where(state["known"], state["gaps"], np.nan),
            state["chances"],
        )
        self._counterfactuals.shift = state["shift"]

    def _pick(self, rng: np.random.Generator) -> np.ndarray:
        """Less any steps that have been overwritten since."""
        if not len(self._serials):
            return self._serials
        picks = self._chances.searchsorted(
            rng.random(self._settings.batch_size) * self._chances[-1]
        )
        return picks[self._replay.usable(self._serials[picks])]

    def _refresh(self, rng: np.random.Generator) -> None:
        learner, replay, settings = self._learner, self._replay, self._settings
        wanted = settings.target_update_interval * settings.batch_size
        serials = replay.runs(RUN, wanted // RUN + 1, rng)
        slots, nexts, goes_on, is_alive = runs = _linked(replay, serials)
        rows, values = map(
            np.concatenate, zip(*self._in_parts(slots, learner.appraise), strict=True)
        )
        rewards = replay["action_reward"][slots] + replay.arrival_rewards(slots[nexts])
        targets, discounts = values, settings.gamma * is_alive[nexts]
        for _ in range(settings.n_steps):
            onward = (values + settings.return_decay * (targets - values))[nexts]
            targets = np.where(
                goes_on[:, None], learner.targets_for(rewards, discounts, onward), values
            )
        q = learner.values_in(rows).mean(axis=1)
        taken = q[np.arange(len(q)), replay["action"][slots]]
        expected = learner.values_in(targets).mean(axis=1)
        expected -= settings.advantage_weight * (q.max(axis=1) - taken)
        errors = np.abs((expected if settings.surprise == "td_error" else rewards) - taken)
        self._serials, self._targets = serials[goes_on], targets[goes_on].astype(np.float32)
        self._gaps = self._counterfactual_gaps(runs, q)[goes_on].astype(np.float32)
        self._chances = ((errors[goes_on] + LEAST_PRIORITY) ** settings.surprise_exponent).cumsum()

    def _counterfactual_gaps(self, runs: Runs, q: np.ndarray) -> np.ndarray:
        settings, (slots, nexts, goes_on, is_alive) = self._settings, runs
        if settings.vector_size or not settings.counterfactual_weight:
            return np.full(q.shape, np.nan)
        later = np.arange(len(slots))
        for _ in range(LATER):
            lasts = (later >= 0) & goes_on[later] & is_alive[nexts[later]]
            later = np.where(lasts, nexts[later], -1)
        return settings.gamma**LATER * self._counterfactuals.gaps(
            slots, later, q.max(axis=1), lambda change: self._worth(slots, change)
        )

    def _worth(self, slots: np.ndarray, change: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        learner = self._learner
        parts = self._in_parts(
            slots, lambda frames, states: learner.target_rows(change(frames), states)
        )
        return learner.values_in(np.concatenate(parts)).mean(axis=1).max(axis=1)

    def _in_parts(self, slots: np.ndarray, work: Callable[[np.ndarray, np.ndarray], T]) -> list[T]:
        replay = self._replay
        size = max(1, min(256, VALUES_AT_ONCE // replay.frames(slots[:1]).size))
        return [
            work(replay.frames(part), replay["state"][part])
            for part in np.split(slots, range(size, len(slots), size))
        ]
