"""True online SARSA(lambda) (van Seijen and Sutton 2014), on tile coding."""

import numpy as np

from dqn_driver.agents.classic.base import StepwiseLearner, Transition

# An episode that is cut off never comes back for its trace.
MAX_TRACES = 256
FADED = 1e-4


class SarsaLambda(StepwiseLearner):
    def prepare(self) -> None:
        super().prepare()
        # For each episode under way, by the slot that it goes on from: its trace, and last value.
        self._episodes: dict[int, tuple[dict[int, float], float]] = {}

    def learn(self, step: Transition, rng: np.random.Generator) -> tuple[float, float]:
        settings, table = self.settings, self.arrays["linear"]
        weights, rate = table.reshape(-1), settings.learning_rate / settings.tilings
        active = step.tiles * table.shape[1] + step.action
        value, onward = weights[active].sum(), table[step.next_tiles, step.next_action].sum()
        target = step.reward + step.discount * onward
        trace, old = self._episodes.pop(step.slot, ({}, value))
        decay = settings.gamma * settings.trace_decay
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
