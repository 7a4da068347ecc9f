"""Replay memory: a ring of steps, each frame stored once, linked into episodes."""

from dqn_driver.learning.shaping import Rewards
from typing import Any, NamedTuple

import numpy as np

from dqn_driver.payload import Arrays
from dqn_driver.task.referee import Ending

NO_STEP = -1
SURPRISE_OF_NEW_STEPS = 3.0
LEAST_SURPRISE = 0.05
CANDIDATES_PER_DRAW = 8


class Batch(NamedTuple):
    """Transitions of up to n steps. `discounts` is 0 after a true ending."""

    frames: np.ndarray
    states: np.ndarray
    actions: np.ndarray
    returns: np.ndarray
    discounts: np.ndarray
    next_frames: np.ndarray
    next_states: np.ndarray
    alternatives: np.ndarray


def bytes_per_step(dtype: np.dtype[Any], stack_depth: int) -> int:
    return dtype.itemsize + 8 * stack_depth + 8 + 3 * 4


class Replay:
    """Steps are known by serial number, which also tells whether one has been overwritten."""

    def __init__(self, capacity: int, dtype: np.dtype[Any], stack_depth: int, actions: int) -> None:
        self.capacity = capacity
        self.added = 0
        self._columns = {
            name: np.zeros((capacity, *dtype[name].shape), dtype[name].base)
            for name in dtype.names or ()
        }
        for name in ("arrival_reward", "action_reward", "surprise"):
            self._columns[name] = np.zeros(capacity, np.float32)
        self._columns["alternatives"] = np.zeros((capacity, actions), np.float32)
        self._columns["stack"] = np.zeros((capacity, stack_depth), np.int64)
        self._columns["successor"] = np.zeros(capacity, np.int64)
        # Each source's latest step: its serial number, episode and step number.
        self._latest: dict[str, tuple[int, int, int]] = {}
        self._newest_start = NO_STEP

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def __getitem__(self, column: str) -> np.ndarray:
        return self._columns[column]

    @property
    def can_sample(self) -> bool:
        return bool(self._usable(np.array([self._newest_start]))[0])

    def add(self, steps: np.ndarray, rewards: Rewards, source: str = "") -> None:
        """Stores steps, with the learner's rewards for arriving at each and for acting there."""
        stacks, successors = self["stack"], self["successor"]
        places = steps[["episode", "step", "ending"]].tolist()
        for serial, (episode, step, ending) in enumerate(places, self.added):
            slot = serial % self.capacity
            previous, *place = self._latest.pop(source, (NO_STEP, 0, 0))
            if previous > max(NO_STEP, serial - self.capacity) and place == [episode, step - 1]:
                stacks[slot, :-1] = stacks[previous % self.capacity, 1:]
                stacks[slot, -1] = successors[previous % self.capacity] = serial
                self._newest_start = previous
            else:
                stacks[slot] = serial
            successors[slot] = NO_STEP
            if ending == Ending.NONE:
                self._latest[source] = (serial, episode, step)
        slots = np.arange(self.added, self.added + len(steps)) % self.capacity
        for name in steps.dtype.names or ():
            self[name][slots] = steps[name]
        self["arrival_reward"][slots], self["action_reward"][slots] = rewards[:2]
        self["alternatives"][slots] = rewards.alternatives
        self["surprise"][slots] = SURPRISE_OF_NEW_STEPS
        self.added += len(steps)

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Slots of `count` steps that start a transition, uniformly. Needs `can_sample`."""
        found = np.empty(0, np.int64)
        while len(found) < count:
            serials = rng.integers(self.added - len(self), self.added, count + 8)
            found = np.concatenate([found, serials[self._usable(serials)]])
        return found[:count] % self.capacity

    def draw_by_surprise(self, count: int, exponent: float, rng: np.random.Generator) -> np.ndarray:
        """Weighs a uniform pool of candidates, so that the cost does not grow with the memory."""
        if exponent == 0:
            return self.draw(count, rng)
        pool = self.draw(CANDIDATES_PER_DRAW * count, rng)
        weights = (self["surprise"][pool] + LEAST_SURPRISE) ** exponent
        winners = np.argpartition(rng.exponential(size=len(pool)) / weights, count)[:count]
        return rng.permutation(pool[winners])

    def batch(self, slots: np.ndarray, n_steps: int, gamma: float) -> Batch:
        """Sums `n_steps` rewards, or as many as the episode has so far."""
        returns, discounts = np.zeros(len(slots), np.float32), np.ones(len(slots), np.float32)
        last = slots
        for _ in range(n_steps):
            successors = self["successor"][last]
            goes_on = successors != NO_STEP
            rewards = self["action_reward"][last]
            last = np.where(goes_on, successors % self.capacity, last)
            returns += goes_on * discounts * (rewards + self["arrival_reward"][last])
            discounts[goes_on] *= gamma
        discounts[self["ending"][last] > Ending.TIME_LIMIT] = 0
        seen = (self._frames(slots), self["state"][slots], self["action"][slots].astype(np.int64))
        return Batch(*seen, returns, discounts, self._frames(last), self["state"][last], self["alternatives"][slots])

    def get_state(self) -> Arrays:
        counters = np.array([self.added, self._newest_start])
        return {name: column[: len(self)] for name, column in self._columns.items()} | {
            "counters": counters
        }

    def set_state(self, state: Arrays) -> None:
        self.added, self._newest_start = state["counters"].tolist()
        for name, column in self._columns.items():
            column[: len(self)] = state[name]

    def _frames(self, slots: np.ndarray) -> np.ndarray:
        return self["frame"][self["stack"][slots] % self.capacity]

    def _usable(self, serials: np.ndarray) -> np.ndarray:
        slots, oldest = serials % self.capacity, self.added - len(self)
        whole = (serials >= oldest) & (self["stack"][slots, 0] >= oldest)
        return whole & (self["successor"][slots] != NO_STEP)
