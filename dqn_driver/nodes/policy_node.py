"""Runs the policy on the newest stack. Weights change only between frames."""

import math
import time
from collections import deque
from dataclasses import asdict
from pathlib import Path

from nav_msgs.msg import Odometry
from rcl_interfaces.msg import SetParametersResult
from rclpy.duration import Duration
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import UInt8MultiArray

from dqn_driver.config.fields import extract
from dqn_driver.config.learning import ExplorationSettings
from dqn_driver.config.policy import CameraSettings, PolicySettings
from dqn_driver.config.run import RunSettings, WiringSettings
from dqn_driver.errors import UserError
from dqn_driver.nodes import topics
from dqn_driver.nodes.base import DriverNode
from dqn_driver.nodes.messages import (
    blob_message,
    numbers_from,
    numbers_message,
    position_of,
    speed_of,
    stack_from,
    stamp_of,
)
from dqn_driver.policy.actor import Actor, Advice, Brief, Network, Stage
from dqn_driver.policy.exploration import Explorer
from dqn_driver.policy.loading import load_runnable
from dqn_driver.policy.weights import decode_weights


class PolicyNode(DriverNode):
    """With a `policy` file it takes no weights from the network; without, from a trainer."""

    SECTIONS = (RunSettings, WiringSettings, PolicySettings, ExplorationSettings)
    CHANGEABLE = ("policy",)

    def start(self) -> None:
        config = self.config
        self._actor: Actor | None = None
        self._waiting: Image | None = None
        self._speed, self._speed_stamp = 0.0, -1
        self._offered: deque[tuple[Network, Brief]] = deque(maxlen=topics.weights(config).depth)
        self._advice: Advice | None = None
        self._advice_stamp, self._advised_at = -1, -math.inf
        self._made = self._swapped_at = self._skipped = self._position = 0
        self._seconds, self._message = 0.0, JointState()
        self._decisions = self.create_publisher(JointState, topics.DECISION, topics.every(config))
        self.diagnose(self._figures)
        self._in_use = (
            self.create_publisher(UInt8MultiArray, topics.POLICY, topics.latched())
            if config.record
            else None
        )
        self.create_subscription(Image, topics.FRAMES, self._on_frames, topics.newest(config))
        if config.policy:
            self._load(config.policy)
        else:
            in_flight = topics.weights(config)
            self.create_subscription(UInt8MultiArray, topics.WEIGHTS, self._on_weights, in_flight)
        self.add_on_set_parameters_callback(self._on_parameters)
        if config.teacher:
            self.create_subscription(
                JointState, topics.ADVICE, self._on_advice, topics.newest(config)
            )
        if config.needs_speed:
            self.create_subscription(
                Odometry, config.odom_topic, self._on_odom, topics.sensor(config)
            )

    def close(self) -> None:
        if self.config.record:  # or the last decision could leave with this process
            self._decisions.wait_for_all_acked(Duration(seconds=1))

    def _load(self, path: str) -> None:
        settings, network = load_runnable(Path(path).expanduser())
        ours, theirs = (asdict(extract(CameraSettings, s)) for s in (self.config, settings))
        if differing := [name for name in ours if ours[name] != theirs[name]]:
            raise UserError(f"{path} needs another {', '.join(differing)}; restart to use it")
        if settings.speed_input and not self.config.needs_speed:
            raise UserError(f"{path} needs odometry; restart to use it")
        if self.config.uncertainty_limit and not settings.has_ensemble:
            raise UserError(f"{path} has no ensemble, which uncertainty_limit needs")
        if bool(settings.action_size) != bool(self.config.action_size):
            raise UserError(f"{path} is for another kind of vehicle")
        version = self._actor.brief.weights_version + 1 if self._actor else 1
        self._actor = Actor(settings, network)
        self._actor.use(network, Brief(version))
        if self._in_use:
            self._in_use.publish(blob_message(Path(path).expanduser().read_bytes()))

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            for path in (str(p.value) for p in parameters if p.name == "policy"):
                if not self.config.policy:
                    raise UserError("the trainer decides the weights during training")
                self._load(path)
        except UserError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _on_odom(self, message: Odometry) -> None:
        self._speed, self._speed_stamp = speed_of(message), stamp_of(message)
        self._decide()

    def _on_advice(self, message: JointState) -> None:
        self._advice = numbers_from(message, Advice)
        self._advice_stamp, self._advised_at = stamp_of(message), time.monotonic()
        self._decide()

    def _on_frames(self, message: Image) -> None:
        self._waiting = message
        self._decide()

    def _on_weights(self, message: UInt8MultiArray) -> None:
        try:
            self._offered.append(decode_weights(message.data.tobytes(), self.config))
        except UserError as error:
            self.get_logger().error(f"refused new weights: {error}", throttle_duration_sec=5)
        self._decide()

    def _decide(self) -> None:
        config, message, started = self.config, self._waiting, time.perf_counter()
        if message is None:
            return
        stamp = stamp_of(message)
        if (config.lockstep and config.needs_speed and self._speed_stamp != stamp) or not (
            actor := self._current_actor()
        ):
            return
        supervised = bool(config.teacher) and actor.brief.stage == Stage.SUPERVISED
        if supervised and not self._has_advice(stamp):
            return  # with no decision, the safety node stops the car
        advice = self._advice if supervised else None
        decision = actor.decide(stack_from(message, config), self._speed, advice)
        frame_id = message.header.frame_id
        self._decisions.publish(numbers_message(decision, stamp, frame_id, self._message))
        self._waiting, self._seconds = None, time.perf_counter() - started
        self._skipped += max(0, position_of(message) - self._position - 1) if self._made else 0
        self._position, self._made = position_of(message), self._made + 1
        self.finished = (
            bool(config.policy) and config.mode == "drive" and self._made >= config.max_steps
        )

    def _has_advice(self, stamp: int) -> bool:
        if self.config.lockstep:
            return self._advice_stamp == stamp
        return time.monotonic() - self._advised_at < 2 * self.config.period

    def _current_actor(self) -> Actor | None:
        """In lock-step training each version makes a set number of decisions, and no more.

        That makes a run repeatable, and keeps the actor from outrunning the trainer.
        """
        config = self.config
        rationed = config.lockstep and not config.policy
        if rationed and self._actor and self._made - self._swapped_at < config.weights_interval:
            return self._actor
        if not self._offered:
            return None if rationed else self._actor
        network, brief = self._offered.popleft()
        self._actor = self._actor or Actor(config, network, Explorer(config))
        self._actor.use(network, brief)
        self._swapped_at = self._made
        return self._actor

    def _figures(self) -> dict[str, object]:
        return {
            "weights_version": self._actor.brief.weights_version if self._actor else "none yet",
            "decisions": self._made,
            "skipped_stacks": self._skipped,
            "decision_ms": 1000 * self._seconds,
        }


NODE = PolicyNode
