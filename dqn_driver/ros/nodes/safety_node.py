"""The last gate before the motors. It runs on a steady clock, whatever ROS time does."""

import math
import os
import signal
import time
from collections import deque
from typing import Any

import psutil
from nav_msgs.msg import Odometry
from rclpy.duration import Duration
from sensor_msgs.msg import JointState
from std_msgs.msg import String, UInt32

from dqn_driver.core.errors import UserError
from dqn_driver.ros import topics
from dqn_driver.ros.commands import CommandWriter
from dqn_driver.ros.launching.process import claim_on_this_host
from dqn_driver.ros.messages import numbers_from, numbers_message, speed_of, stamp_of
from dqn_driver.ros.nodes.arming import Arming
from dqn_driver.ros.nodes.backstop import BEAT_SECONDS
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.ros.nodes.diagnostics import INTENDED
from dqn_driver.ros.person_input import PersonInput
from dqn_driver.task.actions import STOP, Command
from dqn_driver.task.decision import Decision
from dqn_driver.task.gate import MARGIN_SECONDS, TICK_SECONDS, Phase
from dqn_driver.task.rates import Rate

FINAL_STOPS = 3
DISCOVERY_SECONDS = 1.5
# A process that missed our first call to it is found within this, Fast DDS's period.
ANNOUNCEMENT_SECONDS = 3.0
START_UP_SECONDS = 6.0
# A publisher is found a little before its node's name is.
UNNAMED = "_NODE_NAME_UNKNOWN_"


class SafetyNode(DriverNode):
    def start(self) -> None:
        config = self.config
        self._gate, self._write = self.vehicle.gate(), CommandWriter(self.vehicle.command(config))
        self._sent_at, self._frame_stamp, self._odom_stamp = 0.0, 0, -1
        self._has_braked = config.watch_only or not self.clock.coasts
        self._started = time.monotonic()
        self._surveyed_at, self._is_suspended, self._publishers_seen = 0.0, False, 0
        self._latencies, self._odometry = deque[float](maxlen=100), Rate()
        self._commands: Any = None
        self._arming: Arming | None = None
        self._diagnostics = self.diagnose(self._figures)
        if not config.watch_only:
            self._take_command()
        person = self._gate.person
        self._person = PersonInput(self, config, person, self._on_person) if person else None
        self._control: Any = None
        if self.vehicle.is_refereed and self.vehicle.is_real:
            self._control = self.create_publisher(JointState, self.own(topics.CONTROL), 1)
        self._subscribe()
        self._survey(self._started)
        self.every(self.clock.tick_seconds, self._watch)

    def close(self) -> None:
        # Just after a restart the vehicle may not be connected yet, and may still be moving.
        connected_by = self._started + DISCOVERY_SECONDS
        while self._commands and not self._has_braked and time.monotonic() < connected_by:
            self._has_braked = self._commands.get_subscription_count() > 0
            time.sleep(TICK_SECONDS)
        for _ in range(FINAL_STOPS):
            self._publish(STOP, 0)
            time.sleep(TICK_SECONDS)
        if self._commands:
            self._commands.wait_for_all_acked(Duration(seconds=0.2))

    def _take_command(self) -> None:
        topic = self.config.command_topic
        for name in (self.resolve_topic_name(topic), self.resolve_service_name("dqn/arm")):
            if not claim_on_this_host(name):
                raise _second_commander(name)
        self._commands = self.create_publisher(self._write.type, topic, self.qos.newest)
        self._arming = Arming(self, self._gate, self._send)
        if self.clock.coasts:
            self._heart = self.create_publisher(UInt32, self.own(topics.HEARTBEAT), 1)
            signal.signal(signal.SIGTSTP, lambda *_: setattr(self, "_is_suspended", True))
            signal.signal(signal.SIGCONT, lambda *_: setattr(self, "_is_suspended", False))

    def _subscribe(self) -> None:
        config, qos = self.config, self.qos
        self.create_subscription(
            JointState, self.own(topics.DECISION), self._on_decision, qos.newest
        )
        if config.uncertainty_limit or self.clock.coasts:
            self.create_subscription(Odometry, config.odom_topic, self._on_odom, qos.sensor)
        self.create_subscription(
            String, self.own(topics.CAMERA_FAULT), self._on_fault, topics.latched()
        )
        if self.vehicle.is_refereed:
            self.create_subscription(String, topics.PHASE, self._on_phase, topics.latched())

    def _on_decision(self, message: JointState) -> None:
        try:
            decision = numbers_from(message, Decision)
        except UserError as error:
            self.get_logger().error(
                f"Ignored on {topics.DECISION}: {error}", throttle_duration_sec=5
            )
            return
        if self._has_second_policy():
            return
        self._gate.on_decision(decision)
        self._frame_stamp = stamp_of(message)
        self._send()
        self._latencies.append(time.monotonic() - decision.received)

    def _has_second_policy(self) -> bool:
        """Started by itself, it listens where any policy may publish."""
        return (
            not self.session and self.count_publishers(self.resolve_topic_name(topics.DECISION)) > 1
        )

    def _on_odom(self, message: Odometry) -> None:
        # A paused simulator goes on repeating its last state.
        if (stamp := stamp_of(message)) != self._odom_stamp or not stamp:
            self._odom_stamp = stamp
            self._gate.on_odometry(speed_of(message), now := time.monotonic())
            self._odometry.add(now)

    def _on_fault(self, message: String) -> None:
        self._gate.camera_fault = message.data

    def _on_phase(self, message: String) -> None:
        self._gate.on_phase(Phase(message.data))
        self._send()

    def _on_person(self) -> None:
        if (person := self._gate.person) and person.command(time.monotonic()):
            self._send()

    def _watch(self) -> None:
        now = time.monotonic()
        if now - self._surveyed_at > BEAT_SECONDS - TICK_SECONDS / 2:
            self._survey(now)
        changed = self._gate.reason_to_stop(now) != self._diagnostics.problem
        if changed or now - self._sent_at >= self.clock.repeat_seconds:
            self._send()
        if self._gate.hold == "suspended" and self._is_suspended and not self.session:
            self.close()
            signal.raise_signal(signal.SIGSTOP)  # the shell waits for this process itself

    def _survey(self, now: float) -> None:
        """Looks at what else is on the graph, and shows that this node is alive."""
        self._surveyed_at, gate, age = now, self._gate, now - self._started
        if not self._arming:
            return
        self._arming.follow_buttons()
        if self._person:
            self._person.follow()
        holds = {
            "suspended": self._is_suspended or self._launcher_status == psutil.STATUS_STOPPED,
            "second_policy": self._has_second_policy(),
            # Time to hear of a button that was pressed before the launch.
            "starting": self.vehicle.is_real and age < ANNOUNCEMENT_SECONDS,
        }
        gate.hold = next((name for name, holds_now in holds.items() if holds_now), "")
        is_ready = gate.can_arm(now) or age > START_UP_SECONDS
        if is_ready and not self._arming.is_offered:
            self._arming.offer()
        if self.clock.coasts:
            self._heart.publish(UInt32(data=os.getpid()))
            self._name_other_commanders(age)

    def _name_other_commanders(self, age: float) -> None:
        topic = self.resolve_topic_name(self.config.command_topic)
        if (count := self.count_publishers(topic)) == self._publishers_seen:
            return
        found = self.get_publishers_info_by_topic(topic)
        others = [f"{info.node_namespace.rstrip('/')}/{info.node_name}" for info in found]
        if not any(UNNAMED in name for name in others):
            self._publishers_seen = count
        elif age < START_UP_SECONDS:
            return
        for ours in (self.get_fully_qualified_name(), self.resolve_topic_name("dqn_policy")):
            if ours in others:
                others.remove(ours)
        if age < START_UP_SECONDS and any(name.endswith("/dqn_safety") for name in others):
            self._commands = None  # it is on another host, and its car needs no stops from here
            raise _second_commander(topic)
        listed = ", ".join(sorted(others))
        self._diagnostics.warn(listed and f"{topic} is also published by {listed}")

    def _send(self) -> None:
        self._sent_at = now = time.monotonic()
        command, reason = self._gate.command(now)
        if not self._has_braked and self._commands:
            # The first thing that the vehicle hears from this process is a stop.
            self._has_braked = self._commands.get_subscription_count() > 0
            command = STOP
        self._publish(command, self._frame_stamp)
        if self._control:
            self._control.publish(numbers_message(self._gate.control, self._frame_stamp))
        if reason != self._diagnostics.problem:
            self._report(reason)

    def _publish(self, command: Command, frame_stamp: int) -> None:
        if self._commands:
            stamp = self.clock.command_stamp(frame_stamp, self.get_clock().now().nanoseconds)
            self._commands.publish(self._write(command, stamp))

    def _report(self, reason: str) -> None:
        config, gate = self.config, self._gate
        after = f"after {gate.disarmed_by}, " if gate.disarmed_by else ""
        detail = {
            "disarmed": f"{after}call {self.resolve_service_name('dqn/arm')} to drive",
            "odometry_stale": self._odometry.complaint(self.clock.patience - MARGIN_SECONDS)
            or topics.silence_advice(self, config.odom_topic),
            "camera_silent": topics.silence_advice(self, config.image_topic),
            "camera_frozen": f"the picture or the stamp on {config.image_topic} does not change",
            "unfamiliar_scene": "the policy never trained on a view like this; check the camera's "
            "mount, or train on this place",
            "gamepad_lost": f"{config.teacher_topic} has gone silent; reconnect it",
            "second_policy": f"several nodes publish {topics.DECISION}",
        }.get(reason, "")
        self._diagnostics.set_problem(
            reason, "" if config.watch_only and reason == "disarmed" else detail
        )
        is_news = reason == "disarmed" or (reason not in INTENDED and self._latencies)
        if reason and is_news and self._commands:
            self.get_logger().warning(f"Stopped: {reason}. {detail}".strip())

    def _figures(self) -> dict[str, object]:
        latencies, gate = sorted(self._latencies) or [0.0], self._gate
        return {
            "stop_reason": self._diagnostics.problem,
            "armed": gate.armed,
            "disarmed_by": gate.disarmed_by,
            "speed_cap": gate.speed_cap,
            "watch_only": self.config.watch_only,
            "familiarity": gate.decision.familiarity if gate.decision else math.nan,
            "latency_median_ms": 1000 * latencies[len(latencies) // 2],
            "latency_max_ms": 1000 * latencies[-1],
        }


def _second_commander(name: str) -> UserError:
    return UserError(
        f"another launch already has {name}; end it, add watch_only:=true, or for another "
        "vehicle give another namespace:= and command_topic:="
    )


NODE = SafetyNode
