"""Reward, endings and resets in AirSim. The built-in simulator does these for itself."""

from collections.abc import Callable

from nav_msgs.msg import Odometry
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import String, UInt8MultiArray

from dqn_driver.config.run import AirSimSettings, WiringSettings
from dqn_driver.config.task import MapSettings, TaskSettings
from dqn_driver.errors import UserError
from dqn_driver.nodes import topics
from dqn_driver.nodes.base import DriverNode
from dqn_driver.nodes.commands import interface
from dqn_driver.nodes.map_view import MapView
from dqn_driver.nodes.messages import fix_from, numbers_message, position_of, stamp_of
from dqn_driver.running.process import claim_on_this_host
from dqn_driver.task.referee import Outcome
from dqn_driver.vehicles.airsim.episodes import AirSimEpisodes
from dqn_driver.vehicles.gate import Phase


class RefereeNode(DriverNode):
    SECTIONS = (WiringSettings, AirSimSettings, MapSettings, TaskSettings)

    def start(self) -> None:
        config = self.config
        if not claim_on_this_host(f"{config.reset_service} {config.rpc_host}:{config.rpc_port}"):
            raise UserError(
                "another run already trains in this AirSim, whose reset moves all of its cars; "
                "give each actor an AirSim of its own"
            )
        self._phases = self.create_publisher(String, topics.PHASE, topics.latched())
        self._outcomes = self.create_publisher(JointState, topics.OUTCOME, topics.every(config))
        self._reset_type = interface("airsim_interfaces/srv/Reset")
        self._resets = self.create_client(self._reset_type, config.reset_service)
        self._episodes = AirSimEpisodes(config, self)
        self._steps = self._episodes.run()
        self._weights = False
        self._view = MapView(self, self._episodes.roads.segments)
        self.create_subscription(
            UInt8MultiArray, topics.WEIGHTS, self._on_weights, topics.latched(), raw=True
        )
        self.create_subscription(Odometry, config.odom_topic, self._on_odom, topics.sensor(config))
        self.create_subscription(Image, topics.FRAMES, self._on_frames, topics.every(config))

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

    def _on_frames(self, message: Image) -> None:
        self._episodes.on_frame(stamp_of(message), position_of(message))


NODE = RefereeNode
