"""The topics between the nodes, and their quality of service."""

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from dqn_driver.training.config import Config, vehicle_of

STACK = "dqn/stack"
FRAMES = "dqn/frames"
DECISION = "dqn/decision"
OUTCOME = "dqn/outcome"
TRANSITIONS = "dqn/transitions"
WEIGHTS = "dqn/weights"
RUN = "dqn/run"
ADVICE = "dqn/advice"
PHASE = "dqn/phase"
CONTROL = "dqn/control"
CAMERA_FAULT = "dqn/camera_fault"
EMERGENCY_STOP = "dqn/emergency_stop"
HEARTBEAT = "dqn/heartbeat"
POLICY = "dqn/policy"
RECORDING = "dqn/recording"
DEBUG_IMAGE = "dqn/debug_image"
TURN = "dqn/turn"
GOAL = "goal_pose"  # where RViz sends it
MAP = "dqn/map"
PATH = "dqn/path"
DIAGNOSTICS = "/diagnostics"

# Both ends of these are ours, or the other end only watches and can warn for itself.
CANNOT_MISMATCH = (
    *(STACK, FRAMES, DECISION, OUTCOME, TRANSITIONS, WEIGHTS, RUN, ADVICE, PHASE, CAMERA_FAULT),
    *(DEBUG_IMAGE, MAP, PATH, DIAGNOSTICS, HEARTBEAT, CONTROL, "/parameter_events"),
)


def latched(depth: int = 1) -> QoSProfile:
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def best_effort(depth: int) -> QoSProfile:
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


class Qos:
    """A vehicle that waits never sends anything twice, so all of its streams are latched."""

    # Deep enough for a car to drive on while the trainer restarts, or the network is down.
    transitions = latched(1000)

    def __init__(self, config: Config) -> None:
        clock = vehicle_of(config).clock
        self._is_latched = not clock.coasts
        self.weights = latched(clock.weights_in_flight)
        # For a stream of which no message should be missed, whichever node is up first.
        self.every = latched(2 * config.weights_interval + 64)
        # For acting on a stream, and for the newest reading of a publisher that may be best-effort.
        is_kept = self._is_latched and (config.record or config.mode == "replay")
        self.newest, self.sensor = self.every if is_kept else self.ours(1), self.vehicles(1)

    def ours(self, depth: int) -> QoSProfile:
        return latched(depth) if self._is_latched else QoSProfile(depth=depth)

    def vehicles(self, depth: int) -> QoSProfile:
        return latched(depth) if self._is_latched else best_effort(depth)


def silence_advice(node: Node, topic: str) -> str:
    topic = node.resolve_topic_name(topic)
    if node.count_publishers(topic):
        return (
            f"nothing new on {topic}: its publisher has stalled, its clock is paused, or the "
            "network drops its messages"
        )
    return f"nothing publishes {topic}: check the name, its driver, and ROS_DOMAIN_ID"
