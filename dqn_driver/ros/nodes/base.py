"""What every node shares: typed parameters, a spin loop, and an orderly end."""

import math
import time
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import psutil
import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidTopicNameException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from dqn_driver.core.errors import UserError
from dqn_driver.core.settings import allowed_values, parse_values
from dqn_driver.ros import topics
from dqn_driver.ros.launching.process import StopSignal
from dqn_driver.ros.launching.session import Session
from dqn_driver.ros.nodes import diagnostics
from dqn_driver.training.commands import USAGES
from dqn_driver.training.config import FIELDS, INTERNAL, Config, vehicle_of
from dqn_driver.training.config_files import ROS_OWN_PARAMETERS, has_own_parts, was_stored
from dqn_driver.training.request import Request, safe_for

try:
    from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import PublisherEventCallbacks, SubscriptionEventCallbacks

LAUNCHER_CHECK_SECONDS = 0.1


class QuietNode(Node):
    """Leaves out QoS warnings that cannot arise. Polling them is a seventh of a hop's cost."""

    def create_publisher(self, kind: Any, topic: str, qos: Any, **options: Any) -> Any:
        events = PublisherEventCallbacks(
            use_default_callbacks=not topic.endswith(topics.CANNOT_MISMATCH)
        )
        return super().create_publisher(kind, topic, qos, event_callbacks=events, **options)

    def create_subscription(self, kind: Any, topic: str, *rest: Any, **options: Any) -> Any:
        events = SubscriptionEventCallbacks(
            use_default_callbacks=not topic.endswith(topics.CANNOT_MISMATCH)
        )
        return super().create_subscription(kind, topic, *rest, event_callbacks=events, **options)


class DriverNode(QuietNode):
    CHANGEABLE: ClassVar[tuple[str, ...]] = ()

    def __init__(self, role: str, stop: StopSignal, session: Session | None) -> None:
        super().__init__(f"dqn_{role}", automatically_declare_parameters_from_overrides=True)
        self.session = session
        if session:
            session.note_shared_memory()
        self.finished = False
        self._stop = stop
        self._next_launcher_check = 0.0
        self._launcher_status = ""
        self.config = self._declare_settings()
        self.vehicle, self.qos = vehicle_of(self.config), topics.Qos(self.config)
        self.clock = self.vehicle.clock

    def configure(self, values: dict[str, Any]) -> Config:
        """For a node that was started by itself. A launcher has done this once for all of its."""
        request = Request(values.get("mode", "drive"), {})
        vehicle = values.get("vehicle", Config.vehicle)
        request.suggest(safe_for(vehicle, values) if was_stored(values) else values)
        request.add_policy()
        return request.config()

    def start(self) -> None:
        """Makes publishers, subscriptions and timers."""

    def work(self) -> bool:
        """Does a little background work between callbacks; returns whether more is waiting."""
        return False

    def close(self) -> None:
        """Runs however the node ends, while it can still publish."""

    def own(self, topic: str) -> str:
        """Where launches may share a namespace, each has hidden topics of its own."""
        return (
            f"_{self.session.token}/{topic}" if self.session and not self.vehicle.is_own else topic
        )

    def every(self, seconds: float, callback: Callable[[], None]) -> None:
        """A timer on the steady clock, which neither pauses nor jumps with `/clock`."""
        if math.isfinite(seconds):
            self.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def diagnose(self, figures: Callable[[], Mapping[str, object]]) -> diagnostics.Diagnostics:
        entry = diagnostics.Diagnostics(self, figures)
        self.every(diagnostics.SECONDS, entry.publish)
        return entry

    def interrupted(self) -> bool:
        # SIGTERM ends `ros2 launch` without a word to its nodes, so each watches for that itself.
        if self.session and (now := time.monotonic()) > self._next_launcher_check:
            self._next_launcher_check = now + LAUNCHER_CHECK_SECONDS
            self._launcher_status = self.session.launcher_status()
        return bool(self._stop.received) or self._launcher_status == psutil.STATUS_ZOMBIE

    @classmethod
    def run(cls, role: str, stop: StopSignal, session: Session | None) -> None:
        if session:
            session.note_shared_memory()
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        try:
            cls(role, stop, session)._spin()
        except InvalidTopicNameException as error:
            raise UserError(" ".join(str(error).split()).removesuffix(" ^")) from error
        finally:
            rclpy.shutdown()
            if session:
                session.note_orderly_end()
                if session.launcher_is_gone():
                    session.clean_up()

    def _spin(self) -> None:
        executor = SingleThreadedExecutor()
        executor.add_node(self)
        self.start()
        try:
            while not (self.finished or self.interrupted()):
                executor.spin_once(0 if self.work() else LAUNCHER_CHECK_SECONDS)
        finally:
            self.close()
            self.destroy_node()

    def _declare_settings(self) -> Config:
        # Overrides are declared by rclpy first, which is the public way to see misspelt ones.
        given = {name: p.value for name, p in self.get_parameters_by_prefix("").items()}
        given = {
            name: v
            for name, v in given.items()
            if not name.startswith(("use_sim_time", *ROS_OWN_PARAMETERS))
        }
        for name in given:
            self.undeclare_parameter(name)
        config = Config.resolved(given)
        if not self.session:
            if not has_own_parts(given):
                parse_values(Config, given)
            config = self.configure(vars(config))
        for field in (
            FIELDS[name] for name in FIELDS.keys() - INTERNAL - USAGES[config.mode].ignores
        ):
            if self.has_parameter(field.name):  # one of ROS's own
                continue
            value = getattr(config, field.name)
            descriptor = ParameterDescriptor(
                description=field.metadata["description"],
                additional_constraints=allowed_values(field),
                read_only=field.name not in self.CHANGEABLE,
            )
            value = list(value) if isinstance(value, tuple) else value
            self.declare_parameter(field.name, value, descriptor, ignore_override=True)
        return config
