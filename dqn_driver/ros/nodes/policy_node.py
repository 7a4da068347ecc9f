"""Runs the policy on the newest stack. Weights change only between frames."""

import math
import time
from collections import deque
from typing import Any

from nav_msgs.msg import Odometry
from rcl_interfaces.msg import SetParametersResult
from rclpy.duration import Duration
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_msgs.msg import String, UInt8MultiArray

from dqn_driver.core.errors import UserError
from dqn_driver.core.settings import values_in
from dqn_driver.policy.actor import Actor, Advice, WeightsMetadata
from dqn_driver.policy.exploration import Explorer
from dqn_driver.policy.file import Policy, policy_path
from dqn_driver.policy.model import Inference
from dqn_driver.policy.scene import SceneProfile
from dqn_driver.policy.settings import CameraSettings
from dqn_driver.policy.stacker import Stack
from dqn_driver.policy.weights import decode_weights
from dqn_driver.ros import topics
from dqn_driver.ros.messages import (
    blob_message,
    numbers_from,
    numbers_message,
    speed_of,
    stack_from,
    stamp_of,
)
from dqn_driver.ros.nodes.backstop import Backstop
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.task.decision import Stage
from dqn_driver.task.person import Control
from dqn_driver.task.turns import Turn


class PolicyNode(DriverNode):
    """With a `policy` file it takes no weights from the network; without, from a trainer."""

    CHANGEABLE = ("policy",)

    def start(self) -> None:
        config = self.config
        self._actor: Actor | None = None
        self._waiting: tuple[int, Stack] | None = None
        self._needs_speed, self._speed, self._speed_stamp = self.vehicle.needs_speed, 0.0, -1
        self._car: dict[str, Any] = {}
        self._offered: deque[tuple[Inference, WeightsMetadata]] = deque(
            maxlen=self.qos.weights.depth
        )
        self._advice: Advice | None = None
        self._advice_stamp, self._advised_at = -1, -math.inf
        self._made = self._swapped_at = self._skipped = self._position = 0
        self._seconds, self._message = 0.0, JointState()
        self._decisions = self.create_publisher(
            JointState, self.own(topics.DECISION), self.qos.every
        )
        self._shown: Any = None
        if self.own(topics.DECISION) != topics.DECISION:
            self._shown = self.create_publisher(JointState, topics.DECISION, self.qos.every)
        self._diagnostics = self.diagnose(self._figures)
        self._scene: SceneProfile | None = None
        self._familiarity = math.nan
        if self.session and self.clock.coasts and not config.watch_only:
            Backstop(self)
        self._in_use = (
            self.create_publisher(UInt8MultiArray, topics.POLICY, topics.latched())
            if config.record
            else None
        )
        self.create_subscription(
            UInt8MultiArray, self.own(topics.STACK), self._on_frames, self.qos.newest
        )
        if config.policy:
            self._load(config.policy)
        else:
            in_flight = self.qos.weights
            self.create_subscription(UInt8MultiArray, topics.WEIGHTS, self._on_weights, in_flight)
        self.add_on_set_parameters_callback(self._on_parameters)
        self._taken_over: Advice | None = None
        if self.vehicle.has_person:
            self.create_subscription(JointState, self.own(topics.CONTROL), self._on_control, 1)
        elif config.teacher:
            self.create_subscription(JointState, topics.ADVICE, self._on_advice, self.qos.newest)
        self._turn = Turn.STRAIGHT
        if config.turns:
            self.create_subscription(String, topics.TURN, self._on_turn, 1)
        if self._needs_speed:
            self.create_subscription(Odometry, config.odom_topic, self._on_odom, self.qos.sensor)

    def close(self) -> None:
        if self.config.record:  # or the last decision could leave with this process
            self._decisions.wait_for_all_acked(Duration(seconds=1))

    def _load(self, name: str) -> None:
        policy = Policy.load(path := policy_path(name))
        settings, network = policy.settings, policy.network()
        car = {
            name: policy.task[name]
            for name in ("wheelbase", "steering_limit")
            if name in policy.task
        }
        ours, theirs = (values_in(CameraSettings, s) for s in (self.config, settings))
        ours, theirs = ours | self._car, theirs | self._car | car
        if differing := [name for name in ours if ours[name] != theirs[name]]:
            raise UserError(f"{path} needs another {', '.join(differing)}; restart to use it")
        if settings.turns != self.config.turns:
            raise UserError(f"{path} differs in whether it takes turns; restart to use it")
        if settings.speed_input and not self._needs_speed:
            raise UserError(f"{path} needs odometry; restart to use it")
        if self.config.uncertainty_limit and not settings.has_ensemble:
            raise UserError(f"{path} has no ensemble, which uncertainty_limit needs")
        if bool(settings.action_size) != bool(self.config.action_size):
            raise UserError(f"{path} is for another kind of vehicle")
        version = self._actor.metadata.weights_version + 1 if self._actor else 1
        self._actor, self._car = Actor(settings, network), self._car | car
        self._actor.use(network, WeightsMetadata(version))
        if self.clock.coasts:
            self._scene, self._familiarity = policy.scene, math.nan
        if self.vehicle.is_real:
            doubts = "; ".join(policy.doubts())
            self._diagnostics.warn(doubts and f"Take care with {path}: {doubts}")
        if self._in_use:
            self._in_use.publish(blob_message(path.read_bytes()))

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            for path in (str(p.value) for p in parameters if p.name == "policy"):
                if not self.config.policy:
                    raise UserError("the trainer decides the weights during training")
                ours = (self.get_name(), self.get_namespace())
                if self.get_node_names_and_namespaces().count(ours) > 1:
                    raise UserError("two launches have a node of this name; end one of them first")
                self._load(path)
        except UserError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _on_odom(self, message: Odometry) -> None:
        self._speed, self._speed_stamp = speed_of(message), stamp_of(message)
        self._decide()

    def _on_turn(self, message: String) -> None:
        try:
            self._turn = Turn.named(message.data)
        except UserError as error:
            self.get_logger().error(f"Ignored on {topics.TURN}: {error}", throttle_duration_sec=5)

    def _on_advice(self, message: JointState) -> None:
        self._advice = numbers_from(message, Advice)
        self._advice_stamp, self._advised_at = stamp_of(message), time.monotonic()
        self._decide()

    def _on_control(self, message: JointState) -> None:
        control = numbers_from(message, Control)
        is_example = control.is_example
        self._taken_over = Advice(control.steering, control.speed, True) if is_example else None

    def _on_frames(self, message: UInt8MultiArray) -> None:
        self._waiting = stack_from(message, self.config)
        self._decide()

    def _on_weights(self, message: UInt8MultiArray) -> None:
        try:
            self._offered.append(
                decode_weights(message.data.tobytes(), self.config, self.config.run_id)
            )
        except UserError as error:
            self.get_logger().error(f"refused new weights: {error}", throttle_duration_sec=5)
        self._decide()

    def _decide(self) -> None:
        config, started, is_current = self.config, time.perf_counter(), self.clock.is_current
        if self._waiting is None:
            return
        stamp, stack = self._waiting
        has_speed = not self._needs_speed or is_current(self._speed_stamp, stamp)
        if not (has_speed and (actor := self._current_actor())):
            return
        supervised = bool(config.teacher) and actor.metadata.stage == Stage.SUPERVISED
        if supervised and not is_current(
            self._advice_stamp, stamp, time.monotonic() - self._advised_at
        ):
            return  # with no decision, the safety node stops the car
        actor.turn = self._turn
        decision = actor.decide(
            stack, self._speed, self._advice if supervised else self._taken_over
        )
        decision.familiarity = self._familiarity
        self._decisions.publish(numbers_message(decision, stamp, self._message))
        self._waiting, self._seconds = None, time.perf_counter() - started
        if self._shown and self._shown.get_subscription_count():
            self._shown.publish(self._message)
        if self._scene:  # it goes with the next decision, so that no command waits for it
            self._familiarity = self._scene.familiarity(stack.view)
        self._skipped += max(0, stack.position - self._position - 1) if self._made else 0
        self._position, self._made = stack.position, self._made + 1
        self.finished = (
            bool(config.policy) and config.mode == "drive" and self._made >= config.max_steps
        )

    def _current_actor(self) -> Actor | None:
        config, clock = self.config, self.clock
        if self._actor and self._made - self._swapped_at < clock.decisions_per_weights:
            return self._actor
        if not self._offered:
            return self._actor if config.policy or clock.coasts else None
        network, metadata = self._offered.popleft()
        self._actor = self._actor or Actor(config, network, Explorer(config))
        self._actor.use(network, metadata)
        self._swapped_at = self._made
        return self._actor

    def _figures(self) -> dict[str, object]:
        return {
            "weights_version": self._actor.metadata.weights_version if self._actor else "none yet",
            "decisions": self._made,
            "skipped_stacks": self._skipped,
            "decision_ms": 1000 * self._seconds,
        }


NODE = PolicyNode
