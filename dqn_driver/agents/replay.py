"""Replay memory: a ring of steps, each frame stored once, linked into episodes."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from dqn_driver.agents.settings import LearnerSettings
from dqn_driver.agents.steps import step_dtype
from dqn_driver.core.formats import Arrays
from dqn_driver.task.actions import ActionTable
from dqn_driver.task.decision import Stage
from dqn_driver.task.referee import Ending
from dqn_driver.task.rewards import Reward, Rewards

NO_STEP = -1
PRIORITY_OF_NEW_STEPS = 3.0
LEAST_PRIORITY = 0.05
CANDIDATES_PER_DRAW = 8
RANGE_SAMPLE = LABELLED_AT_ONCE = 4096
WINNING_SHARE = 1.5
# Taken off every step for ever, which changes no choice and keeps a good driver's values near 0.
TYPICAL = 0.8
T = TypeVar("T")


@dataclass
class Batch(Generic[T]):
    """Transitions of up to n steps, as arrays or tensors. `discounts` is 0 after a true ending."""

    frames: T
    states: T
    actions: T
    commands: T
    labels: T
    taught: T
    returns: T
    discounts: T
    next_frames: T
    next_states: T
    slots: T


def record_dtype(settings: LearnerSettings) -> np.dtype[Any]:
    """A step, and what the memory keeps beside it."""
    return np.dtype(
        [
            *step_dtype(settings).descr,
            *((name, "<f4") for name in ("arrival_reward", "action_reward", "priority")),
            ("labels", "<f4", (len(ActionTable(settings)),)),
            ("stack", "<i8", (settings.stack_depth,)),
            ("predecessor", "<i8"),
            ("successor", "<i8"),
        ]
    )


class Replay:
    """Steps are known by serial number, which also tells whether one has been overwritten."""

    def __init__(self, settings: LearnerSettings) -> None:
        self.capacity = settings.replay_capacity
        self.added, self._settings = 0, settings
        self._reward_range: tuple[float, float] | None = None
        # How hard each action turns the car, from -1 to 1, until that has been measured.
        self.locks = ActionTable(settings).locks
        dtype = record_dtype(settings)
        self._columns = {
            name: np.zeros((self.capacity, *dtype[name].shape), dtype[name].base)
            for name in dtype.names or ()
        }
        # Each source's latest step: its serial number, episode and step number.
        self._latest: dict[str, tuple[int, int, int]] = {}
        self._newest_start = NO_STEP

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def __getitem__(self, column: str) -> np.ndarray:
        return self._columns[column]

    @property
    def can_sample(self) -> bool:
        return bool(self.usable(np.array([self._newest_start]))[0])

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
                stacks[slot], previous = serial, NO_STEP
            self["predecessor"][slot], successors[slot] = previous, NO_STEP
            if ending == Ending.NONE:
                self._latest[source] = (serial, episode, step)
        slots = np.arange(self.added, self.added + len(steps)) % self.capacity
        for name in steps.dtype.names or ():
            self[name][slots] = steps[name]
        self["arrival_reward"][slots], self["action_reward"][slots] = rewards[:2]
        self["labels"][slots] = rewards.labels
        self["priority"][slots] = PRIORITY_OF_NEW_STEPS
        self.added += len(steps)
        self._reward_range = None

    def steps(self, slots: np.ndarray) -> np.ndarray:
        steps = np.zeros(len(slots), step_dtype(self._settings))
        for name in steps.dtype.names or ():
            steps[name] = self[name][slots]
        return steps

    def relabel(self, slots: np.ndarray, reward: Reward) -> None:
        for part in np.split(slots, range(LABELLED_AT_ONCE, len(slots), LABELLED_AT_ONCE)):
            _, self["action_reward"][part], self["labels"][part] = reward.shaped(self.steps(part))

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Slots of `count` steps that start a transition, uniformly. Needs `can_sample`."""
        found = np.empty(0, np.int64)
        while len(found) < count:
            serials = rng.integers(self.added - len(self), self.added, count + 8)
            found = np.concatenate([found, serials[self.usable(serials)]])
        return found[:count] % self.capacity

    def draw_by_priority(self, count: int, exponent: float, rng: np.random.Generator) -> np.ndarray:
        """Weighs a uniform pool of candidates, so that the cost does not grow with the memory."""
        if exponent == 0:
            return self.draw(count, rng)
        pool = self.draw(CANDIDATES_PER_DRAW * count, rng)
        weights = (self["priority"][pool] + LEAST_PRIORITY) ** exponent
        winners = np.argpartition(rng.exponential(size=len(pool)) / weights, count)[:count]
        return rng.permutation(pool[winners])

    def completed_since(self, serial: int) -> np.ndarray:
        """Slots that start the transitions which ended at `serial` or later, in that order."""
        ends = np.arange(max(serial, self.added - len(self)), self.added)
        starts = self["predecessor"][ends % self.capacity]
        return starts[self.usable(starts)] % self.capacity

    def episode_up_to(self, slot: int) -> np.ndarray:
        """The slots of as many of its steps as lead there unbroken, in order."""
        slots = [slot]
        while (serial := self["predecessor"][slots[-1]]) >= self.added - len(self):
            slots.append(serial % self.capacity)
        return np.array(slots[::-1])

    def following(self, slots: np.ndarray) -> np.ndarray:
        return self["successor"][slots] % self.capacity

    def runs(self, length: int, count: int, rng: np.random.Generator) -> np.ndarray:
        """The serial numbers in `count` runs of `length`, ascending. One run is the newest."""
        older = rng.permutation((len(self) - 1) // length)[: count - 1] + 1
        serials = self.added - 1 - (np.append(older, 0)[:, None] * length + np.arange(length))
        serials = serials[serials >= self.added - len(self)]
        return np.union1d(serials, self._newest_transition())

    def _newest_transition(self) -> list[int]:
        return [self._newest_start, self["successor"][self._newest_start % self.capacity]]

    def chains(self, length: int, most: int) -> np.ndarray:
        """Rows of the slots of `length` consecutive steps, from all through the memory."""
        oldest = self.added - len(self)
        chains = [np.arange(oldest, self.added, len(self) // most + 1)]
        for _ in range(length - 1):
            chains.append(self["successor"][chains[-1] % self.capacity])
        serials = np.column_stack(chains)
        return serials[(serials != NO_STEP).all(axis=1)] % self.capacity

    def pace(self, slots: np.ndarray) -> np.ndarray:
        """Speed, as a share of the cruising speed. Gymnasium tells none."""
        if self._settings.action_size:
            return np.ones(slots.shape, np.float32)
        return self["speed"][slots] / self._settings.target_speed

    def arrival_rewards(self, slots: np.ndarray) -> np.ndarray:
        settings, rewards = self._settings, self["arrival_reward"][slots]
        if not settings.normalise_rewards:
            return rewards
        low, high = self._reward_range = self._reward_range or self._usual_rewards()
        shares = ((rewards - low) / (high - low)).clip(-1, 2)
        is_last = self["ending"][slots] > Ending.TIME_LIMIT
        # An environment's own ending is a goal, which pays for ever, if it earns far above a step.
        has_won = (
            (self["ending"][slots] == Ending.TERMINATED) & (shares > WINNING_SHARE) & (rewards > 0)
        )
        for_ever = settings.task_weight / max(1 - settings.gamma, 1e-3)
        last = np.where(has_won, shares * for_ever, -settings.crash_penalty) - TYPICAL * for_ever
        return np.where(is_last, last, settings.task_weight * (shares - TYPICAL)).astype(np.float32)

    def _usual_rewards(self) -> tuple[float, float]:
        sample = slice(0, len(self), len(self) // RANGE_SAMPLE + 1)
        is_usual = (self["ending"][sample] <= Ending.TIME_LIMIT) & (self["step"][sample] > 0)
        rewards = np.sort(self["arrival_reward"][sample][is_usual]).tolist() or [0.0]
        for outliers in (len(rewards) // 50, 0):
            if (low := rewards[outliers]) < (high := rewards[-1 - outliers]):
                return low, high
        return low - max(1.0, abs(low)), low  # a reward that never varies pays for lasting

    def batch(self, slots: np.ndarray, n_steps: int, gamma: float) -> Batch[np.ndarray]:
        """Sums `n_steps` rewards, or as many as the episode has so far."""
        returns, discounts = np.zeros(len(slots), np.float32), np.ones(len(slots), np.float32)
        last = slots
        for _ in range(n_steps):
            successors = self["successor"][last]
            goes_on = successors != NO_STEP
            rewards = self["action_reward"][last]
            last = np.where(goes_on, successors % self.capacity, last)
            returns += goes_on * discounts * (rewards + self.arrival_rewards(last))
            discounts[goes_on] *= gamma
        discounts[self["ending"][last] > Ending.TIME_LIMIT] = 0
        return Batch(
            frames=self.frames(slots),
            states=self["state"][slots],
            actions=self["action"][slots].astype(np.int64),
            commands=self["command"][slots],
            labels=self["labels"][slots],
            taught=(self["stage"][slots] == Stage.SUPERVISED) & ~self["explored"][slots],
            returns=returns,
            discounts=discounts,
            next_frames=self.frames(last),
            next_states=self["state"][last],
            slots=slots,
        )

    def get_state(self) -> Arrays:
        counters = np.array([self.added, self._newest_start])
        return {name: column[: len(self)] for name, column in self._columns.items()} | {
            "counters": counters
        }

    def set_state(self, state: Arrays) -> None:
        self.added, self._newest_start = state["counters"].tolist()
        for name, column in self._columns.items():
            column[: len(self)] = state[name]

    def frames(self, slots: np.ndarray) -> np.ndarray:
        return self["frame"][self["stack"][slots] % self.capacity]

    def usable(self, serials: np.ndarray) -> np.ndarray:
        slots, oldest = serials % self.capacity, self.added - len(self)
        whole = (serials >= oldest) & (self["stack"][slots, 0] >= oldest)
        return whole & (self["successor"][slots] != NO_STEP)
