"""Deciding step by step: the policy's memory, and whose choice is followed."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dqn_driver.policy.beliefs import Belief, belief_in, best_of, masked
from dqn_driver.policy.exploration import Explorer
from dqn_driver.policy.model import Inference
from dqn_driver.policy.models import model_of
from dqn_driver.policy.settings import PolicySettings
from dqn_driver.policy.stacker import Stack
from dqn_driver.task.actions import Action, ActionTable, clamp, hold_speed
from dqn_driver.task.decision import NOTHING, Decision, Stage
from dqn_driver.task.turns import Turn

TYPICAL_SPEED = 10.0
SAMPLES_SHOWN = 8
# As one input among a thousand, a turn is heeded sooner if it is large.
TURN_SIZE = 4.0


class WeightsMetadata(NamedTuple):
    """How the trainer wants one version of the weights to be driven."""

    weights_version: int = 0
    epsilon: float = 0.0
    stage: int = Stage.TESTING


@dataclass
class Advice:
    """What a teacher would do."""

    steering: float
    speed: float
    is_driven: bool = False  # the car is already doing just this, so there is nothing to choose


class Actor:
    def __init__(
        self, settings: PolicySettings, network: Inference, explorer: Explorer | None = None
    ) -> None:
        self.actions = ActionTable(settings)
        self._settings, self._shape, self._explorer = settings, model_of(settings), explorer
        self._state = np.zeros(self._shape.state_size, np.float32)
        self.turn: int = Turn.STRAIGHT
        self.use(network, WeightsMetadata())

    def use(self, network: Inference, metadata: WeightsMetadata) -> None:
        self._network, self.metadata = network, metadata
        if self._explorer:
            self._explorer.reseed(metadata.weights_version)

    def decide(self, stack: Stack, speed: float, advice: Advice | None = None) -> Decision:
        settings, shape, metadata = self._settings, self._shape, self.metadata
        if stack.position == 0:
            self._state.fill(0)
            if self._explorer:
                self._explorer.new_episode()
        if settings.turns:
            self._state[settings.command_history] = TURN_SIZE * self.turn * (self.turn != Turn.STOP)
        if settings.speed_input:
            self._state[shape.inputs - 1] = speed / TYPICAL_SPEED
        state = self._state.copy()
        output = self._network(stack.frames, state)
        rows = output[: shape.rows * shape.columns].reshape(shape.rows, -1)
        belief = belief_in(settings.head, rows) if shape.rows > 1 else None
        stage = Stage.SUPERVISED if advice else min(metadata.stage, Stage.LEARNING)
        explores = bool(stage) and not (advice and advice.is_driven)
        choice: Action
        if settings.continuous:
            q = np.tanh(rows[0])
            choice, explored = self._command(q, advice, explores)
            command, action = choice, self.actions.nearest(*self._steering_and_speed(choice))
        else:
            q, command = belief.mean if belief else rows[0], NOTHING
            action, explored = self._action(
                rows, belief, q, self.actions.allowed(state), advice, explores
            )
            choice = action
        controls, target = self.actions.controls(choice, speed), self.actions.speed(choice)
        if advice and advice.is_driven:
            controls = controls._replace(steering=clamp(advice.steering, -1, 1))
        elif self.turn == Turn.STOP:
            controls, target = hold_speed(controls.steering, 0.0, speed), 0.0
        self._remember(controls.steering, output)
        version = metadata.weights_version
        decision = Decision(*controls, target, action, explored, version, q, state, stage, command)
        decision.position, decision.received, decision.changed = stack[1:4]
        if belief:
            samples = belief.samples
            shown = np.linspace(0, len(samples) - 1, SAMPLES_SHOWN).round().astype(int)
            decision.uncertainty, decision.samples = belief.sigma[action], samples[shown].ravel()
        return decision

    def _action(
        self,
        rows: np.ndarray,
        belief: Belief | None,
        q: np.ndarray,
        allowed: np.ndarray | None,
        advice: Advice | None,
        explores: bool,
    ) -> tuple[int, bool]:
        """The action, and whether it was taken to explore."""
        if self._settings.head == "votes":  # the mean only breaks ties
            q = best_of(rows, allowed).sum(axis=0) + 0.4 * np.tanh(q - q.max())
        if advice:
            wanted = self.actions.nearest(advice.steering, advice.speed)
            q = (np.arange(len(q)) == wanted) - np.abs(
                np.subtract(self.actions.steering, advice.steering)
            )
        greedy, explorer = int(masked(q, allowed).argmax()), self._explorer
        if not (explorer and explores):
            return greedy, False
        if explorer.wanders(self.metadata.epsilon):
            return explorer.any_action(len(q), allowed), True
        action = greedy if advice else explorer.action(rows, belief, greedy, allowed)
        return action, action != greedy

    def _command(
        self, greedy: np.ndarray, advice: Advice | None, explores: bool
    ) -> tuple[np.ndarray, bool]:
        explorer = self._explorer
        if explorer and explores and explorer.wanders(self.metadata.epsilon):
            return explorer.any_command(len(greedy)), True
        if advice:
            return self.actions.commands_of(np.array([advice.steering, advice.speed])), False
        return (explorer.command(greedy), True) if explorer and explores else (greedy, False)

    def _steering_and_speed(self, command: np.ndarray) -> tuple[float, float]:
        return self.actions.row(command)[0], self.actions.speed(command)

    def _remember(self, steering: float, output: np.ndarray) -> None:
        history = self._state[: self._settings.command_history]
        history[1:] = history[:-1]
        history[:1] = steering
        if size := self._shape.memory_size:
            self._state[-size:] = output[-size:]
