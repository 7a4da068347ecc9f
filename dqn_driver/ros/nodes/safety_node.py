"""The last gate before the motors. It runs on a steady clock, whatever ROS time does."""

import time
from collections import deque
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.duration import Duration
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, String
from std_srvs.srv import Trigger

from dqn_driver.core.errors import UserError
from dqn_driver.ros import topics
from dqn_driver.ros.commands import CommandWriter
from dqn_driver.ros.messages import numbers_from, speed_of, stamp_of
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.ros.nodes.diagnostics import INTENDED
from dqn_driver.task.actions import STOP, Command
from dqn_driver.task.decision import Decision
from dqn_driver.task.gate import TICK_SECONDS, Phase

FINAL_STOPS = 3
DISCOVERY_SECONDS = 1.5
LATCH_NOTE = "latch"


class SafetyNode(DriverNode):
    def start(self) -> None:
        config = self.config
        self._gate, self._write = self.vehicle.gate(), CommandWriter(self.vehicle.command(config))
        self._sent_at, self._frame_stamp, self._odom_stamp = 0.0, 0, -1
        self._has_braked = config.watch_only or not self.clock.coasts
        self._connected_by = time.monotonic() + DISCOVERY_SECONDS
        self._latencies: deque[float] = deque(maxlen=100)
        self._commands = None
        if not config.watch_only:
            self._commands = self.create_publisher(
                self._write.type, config.command_topic, self.qos.newest
            )
        self._diagnostics = self.diagnose(self._figures)
        # After a restart, a stop that someone asked for still holds, and arming does not.
        self._latch(self.session.take_note(LATCH_NOTE) if self.session else "")
        self._subscribe()
        for name in ("arm", "disarm", "emergency_stop", "release"):
            self.create_service(
                Trigger, f"dqn/{name}", lambda _, reply, n=name: self._serve(n, reply)
            )
        self.every(self.clock.tick_seconds, self._watch)

    def close(self) -> None:
        # Just after a restart the vehicle may not be connected yet, and may still be moving.
        while self._commands and not self._has_braked and time.monotonic() < self._connected_by:
            self._has_braked = self._commands.get_subscription_count() > 0
            time.sleep(TICK_SECONDS)
        for _ in range(FINAL_STOPS):
            self._publish(STOP, 0)
            time.sleep(TICK_SECONDS)
        if self._commands:
            self._commands.wait_for_all_acked(Duration(seconds=0.2))

    def _subscribe(self) -> None:
        config, gate = self.config, self._gate
        self.create_subscription(JointState, topics.DECISION, self._on_decision, self.qos.newest)
        self.create_subscription(
            Bool, topics.EMERGENCY_STOP, self._on_button, topics.best_effort(10)
        )
        if config.uncertainty_limit or self.clock.coasts:
            self.create_subscription(Odometry, config.odom_topic, self._on_odom, self.qos.sensor)
        self.create_subscription(
            String,
            topics.CAMERA_FAULT,
            lambda m: setattr(gate, "camera_fault", m.data),
            topics.latched(),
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
        self._gate.decision, self._frame_stamp = decision, stamp_of(message)
        self._send()
        self._latencies.append(time.monotonic() - decision.received)

    def _on_odom(self, message: Odometry) -> None:
        # A paused simulator goes on repeating its last state.
        if (stamp := stamp_of(message)) != self._odom_stamp:
            self._odom_stamp = stamp
            self._gate.on_odometry(speed_of(message), time.monotonic())

    def _on_phase(self, message: String) -> None:
        self._gate.phase = Phase(message.data)
        self._send()

    def _on_button(self, message: Bool) -> None:
        if message.data:
            self._latch("emergency_stop")
            self._send()

    def _serve(self, request: str, response: Any) -> Any:
        gate = self._gate
        response.success = not (gate.emergency_stop and request == "arm")
        if request == "release":
            gate.emergency_stop = False
        if request == "emergency_stop" or gate.emergency_stop:
            response.message = self._latch("emergency_stop") + "; call dqn/release, then dqn/arm"
        else:
            gate.armed = request == "arm"
            response.message = self._latch("" if gate.armed else "disarmed") or "armed"
        self._send()
        return response

    def _latch(self, stop: str) -> str:
        self._gate.armed &= not stop
        self._gate.emergency_stop = stop == "emergency_stop"
        if self.session:
            self.session.leave_note(LATCH_NOTE, stop)
        return stop

    def _watch(self) -> None:
        now = time.monotonic()
        changed = self._gate.reason_to_stop(now) != self._diagnostics.problem
        if changed or now - self._sent_at >= self.clock.repeat_seconds:
            self._send()

    def _send(self) -> None:
        self._sent_at = now = time.monotonic()
        command, reason = self._gate.command(now)
        if not self._has_braked and self._commands:
            # The first thing that the vehicle hears from this process is a stop.
            self._has_braked = self._commands.get_subscription_count() > 0
            command = STOP
        self._publish(command, self._frame_stamp)
        if reason != self._diagnostics.problem:
            self._report(reason)

    def _publish(self, command: Command, frame_stamp: int) -> None:
        if self._commands:
            stamp = self.clock.command_stamp(frame_stamp, self.get_clock().now().nanoseconds)
            self._commands.publish(self._write(command, stamp))

    def _report(self, reason: str) -> None:
        config = self.config
        details = {
            "disarmed": f"call {self.resolve_service_name('dqn/arm')} to drive",
            "odometry_stale": topics.silence_advice(self, config.odom_topic),
            "camera_silent": topics.silence_advice(self, config.image_topic),
            "camera_frozen": f"the picture or the stamp on {config.image_topic} does not change",
        }
        self._diagnostics.set_problem(reason, details.get(reason, ""))
        if reason == "disarmed" or (reason and reason not in INTENDED and self._latencies):
            self.get_logger().warning(" ".join([f"Stopped: {reason}.", details.get(reason, "")]))

    def _figures(self) -> dict[str, object]:
        latencies = sorted(self._latencies) or [0.0]
        return {
            "stop_reason": self._diagnostics.problem,
            "armed": self._gate.armed,
            "speed_cap": self._gate.speed_cap,
            "watch_only": self.config.watch_only,
            "latency_median_ms": 1000 * latencies[len(latencies) // 2],
            "latency_max_ms": 1000 * latencies[-1],
        }


NODE = SafetyNode
