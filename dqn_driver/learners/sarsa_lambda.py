"""True online SARSA(lambda) (van Seijen and Sutton 2014), on tile coding."""

import numpy as np

from dqn_driver.config import Config
from dqn_driver.learners.simple import StepwiseLearner, Transition
from dqn_driver.payload import Arrays

# An episode that is cut off never comes back for its trace.
MAX_TRACES = 256
FADED = 1e-4


class SarsaLambda(StepwiseLearner):
    def __init__(self, config: Config, start: Arrays | None = None) -> None:
        super().__init__(config, start)
        # For each episode under way, by the slot that it goes on from: its trace, and last value.
        self._episodes: dict[int, tuple[dict[int, float], float]] = {}

    def learn(self, step: Transition, rng: np.random.Generator) -> tuple[float, float]:
        config, table = self.config, self.arrays["linear"]
        weights, rate = table.reshape(-1), config.learning_rate / config.tilings
        active = step.tiles * table.shape[1] + step.action
        value, onward = weights[active].sum(), table[step.next_tiles, step.next_action].sum()
        target = step.reward + step.discount * onward
        trace, old = self._episodes.pop(step.slot, ({}, value))
        decay = config.gamma * config.trace_decay
        trace = {index: decay * e for index, e in trace.items() if abs(e) > FADED}
        boost = 1 - rate * sum(trace.get(index, 0.0) for index in active.tolist())
        trace |= {index: trace.get(index, 0.0) + boost for index in active.tolist()}
        weights[list(trace)] += rate * (target - old) * np.fromiter(trace.values(), float)
        weights[active] -= rate * (value - old)
        if step.goes_on:
            self._episodes[step.next_slot] = (trace, onward)
        if len(self._episodes) > MAX_TRACES:
            del self._episodes[next(iter(self._episodes))]
        return value, target
