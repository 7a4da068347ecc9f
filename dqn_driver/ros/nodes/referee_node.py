"""Reward, endings and resets in AirSim. The sim node does these for itself."""

from collections.abc import Callable

from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState
from std_msgs.msg import String, UInt8MultiArray

from dqn_driver.core.errors import UserError
from dqn_driver.ros import topics
from dqn_driver.ros.commands import interface
from dqn_driver.ros.launching.process import claim_on_this_host
from dqn_driver.ros.messages import fix_from, numbers_message, stack_from
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.ros.nodes.map_view import MapView
from dqn_driver.task.gate import Phase
from dqn_driver.task.referee import Outcome
from dqn_driver.vehicles.airsim.episodes import AirSimEpisodes


class RefereeNode(DriverNode):
    def start(self) -> None:
        config = self.config
        if not claim_on_this_host(f"{config.reset_service} {config.rpc_host}:{config.rpc_port}"):
            raise UserError(
                "another run already trains in this AirSim, whose reset moves all of its cars; "
                "give each actor an AirSim of its own"
            )
        self._phases = self.create_publisher(String, topics.PHASE, topics.latched())
        self._outcomes = self.create_publisher(JointState, topics.OUTCOME, self.qos.every)
        self._reset_type = interface("airsim_interfaces/srv/Reset")
        self._resets = self.create_client(self._reset_type, config.reset_service)
        self._episodes = AirSimEpisodes(config, self)
        self._steps = self._episodes.run()
        self._weights = False
        self._view = MapView(self, self._episodes.roads.segments)
        self.create_subscription(
            UInt8MultiArray, topics.WEIGHTS, self._on_weights, topics.latched(), raw=True
        )
        self.create_subscription(Odometry, config.odom_topic, self._on_odom, self.qos.sensor)
        self.create_subscription(
            UInt8MultiArray, self.own(topics.STACK), self._on_frames, self.qos.every
        )

    def work(self) -> bool:
        # Until there are weights nothing can drive, and a start would only time out.
        if self._weights:
            next(self._steps)
        return False

    def announce(self, phase: Phase) -> None:
        self._phases.publish(String(data=phase.value))

    def report(self, stamp: int, outcome: Outcome) -> None:
        self._outcomes.publish(numbers_message(outcome, stamp))
        self._view.saw(outcome)

    def say(self, text: str) -> None:
        self.get_logger().warning(text)

    def reset(self) -> Callable[[], bool]:
        # Any reply is a success: the bridge never sets the response's flag.
        return self._resets.call_async(self._reset_type.Request()).done

    def _on_weights(self, _: bytes) -> None:
        self._weights = True

    def _on_odom(self, message: Odometry) -> None:
        self._episodes.on_odometry(fix_from(message, self.config.odom_axes))

    def _on_frames(self, message: UInt8MultiArray) -> None:
        stamp, stack = stack_from(message, self.config)
        self._episodes.on_frame(stamp, stack.position)


NODE = RefereeNode
