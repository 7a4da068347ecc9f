"""Arming and the emergency stop: their services, the button, and what outlives a restart."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.qos import DurabilityPolicy
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from dqn_driver.ros import topics
from dqn_driver.ros.launching.session import MAY_ARM, RELEASED
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.task.gate import Gate

# Among several buttons, one's `false` says nothing of another's `true` this recent.
BUTTON_SECONDS = 2.0


class Arming:
    def __init__(self, node: DriverNode, gate: Gate, on_change: Callable[[], None]) -> None:
        self._node, self._gate, self._on_change = node, gate, on_change
        self._is_pressed, self._pressed_at = False, -math.inf
        self._hears_latched = self.is_offered = False
        if session := node.session:
            self._is_pressed = gate.emergency_stop = not session.has_permit(RELEASED)
            may_arm = session.has_permit(MAY_ARM) and not gate.emergency_stop
            # A real vehicle's `armed:=true` counts once, so the permit is used up first.
            if not (may_arm and session.set_permit(MAY_ARM, not node.vehicle.is_real)):
                gate.disarm()
        node.create_subscription(
            Bool, topics.EMERGENCY_STOP, self._on_button, topics.best_effort(10)
        )
        for request in ("disarm", "emergency_stop", "release"):
            self._serve(request)

    def offer(self) -> None:
        """Put off at first, so that a caller who comes early waits for the camera."""
        self.is_offered = True
        self._serve("arm")

    def follow_buttons(self) -> None:
        """Only a latched subscription hears an earlier press, and it suits no other publisher."""
        kinds = [info.qos_profile.durability for info in self._buttons()]
        if DurabilityPolicy.TRANSIENT_LOCAL in kinds and not self._hears_latched:
            self._hears_latched = True
            self._node.create_subscription(
                Bool, topics.EMERGENCY_STOP, self._on_button, topics.latched(10)
            )

    def _buttons(self) -> list[Any]:
        topic = self._node.resolve_topic_name(topics.EMERGENCY_STOP)
        return self._node.get_publishers_info_by_topic(topic)

    def _serve(self, request: str) -> None:
        self._node.create_service(Trigger, f"dqn/{request}", partial(self._answer, request))

    def _answer(self, request: str, _: Any, response: Any) -> Any:
        response.success, response.message = getattr(self, f"_{request}")()
        return response

    def _on_button(self, message: Bool) -> None:
        self._is_pressed = message.data
        if message.data:
            self._pressed_at = time.monotonic()
            self._emergency_stop()

    def _arm(self) -> tuple[bool, str]:
        if fault := self._gate.arm(time.monotonic()):
            advice = "call dqn/release" if fault == "emergency_stop" else "see /diagnostics"
            return False, f"not armed: {fault}; {advice}"
        return self._settle("armed")

    def _disarm(self) -> tuple[bool, str]:
        self._gate.disarm()
        return self._settle("disarmed")

    def _emergency_stop(self) -> tuple[bool, str]:
        self._gate.disarm()
        self._gate.emergency_stop = True
        return self._settle("emergency_stop; call dqn/release, then dqn/arm")

    def _release(self) -> tuple[bool, str]:
        buttons, is_recent = (
            len(self._buttons()),
            time.monotonic() - self._pressed_at < BUTTON_SECONDS,
        )
        if (buttons and self._is_pressed) or (buttons > 1 and is_recent):
            return (
                False,
                f"the button is still pressed; it must say false on {topics.EMERGENCY_STOP}",
            )
        self._gate.emergency_stop = self._is_pressed = False
        return self._disarm()

    def _settle(self, state: str) -> tuple[bool, str]:
        self._on_change()
        gate, node = self._gate, self._node
        permits = {
            RELEASED: not gate.emergency_stop,
            MAY_ARM: gate.armed and not node.vehicle.is_real,
        }
        for name, granted in permits.items():
            if node.session and not node.session.set_permit(name, granted):
                state += f"; it could not be saved in {node.session.folder} against a restart"
                node.get_logger().error(state, throttle_duration_sec=5)
        return True, state
