"""The topics between the nodes, and their quality of service."""

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from dqn_driver.config import Config
from dqn_driver.learning.roster import WEIGHTS_IN_FLIGHT

FRAMES = "dqn/frames"
DECISION = "dqn/decision"
OUTCOME = "dqn/outcome"
TRANSITIONS = "dqn/transitions"
WEIGHTS = "dqn/weights"
RUN = "dqn/run"
ADVICE = "dqn/advice"
PHASE = "dqn/phase"
CAMERA_FAULT = "dqn/camera_fault"
EMERGENCY_STOP = "dqn/emergency_stop"
POLICY = "dqn/policy"
RECORDING = "dqn/recording"
DEBUG_IMAGE = "dqn/debug_image"
MAP = "dqn/map"
PATH = "dqn/path"
DIAGNOSTICS = "/diagnostics"

# Both ends of these are ours, or the other end only watches and can warn for itself.
CANNOT_MISMATCH = (
    *(FRAMES, DECISION, OUTCOME, TRANSITIONS, WEIGHTS, RUN, ADVICE, PHASE, CAMERA_FAULT),
    *(DEBUG_IMAGE, MAP, PATH, DIAGNOSTICS, "/parameter_events"),
)

REPLAY_WINDOW = 8


def latched(depth: int = 1) -> QoSProfile:
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def best_effort(depth: int) -> QoSProfile:
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


def newest(config: Config) -> QoSProfile:
    """For acting on a stream. In lock step it is latched, since nothing is ever sent twice."""
    if config.lockstep and (config.record or config.mode == "replay"):
        return every(config)
    return latched() if config.lockstep else QoSProfile(depth=1)


def every(config: Config) -> QoSProfile:
    """For a stream of which no message should be missed, whichever node is up first."""
    return latched(WEIGHTS_IN_FLIGHT * config.weights_interval + 64)


def sensor(config: Config) -> QoSProfile:
    """For the newest reading of a publisher that may be best-effort."""
    return latched() if config.lockstep else best_effort(1)


def transitions() -> QoSProfile:
    """Deep enough for a car to drive on while the trainer restarts, or the network is down."""
    return latched(1000)


def weights(config: Config) -> QoSProfile:
    return latched(WEIGHTS_IN_FLIGHT if config.lockstep else 1)


def mute_mismatch_warnings(node: Node) -> None:
    """rclpy polls two of them for every topic at every spin, which is a seventh of a hop's cost."""
    for end in [*node.publishers, *node.subscriptions]:
        while end.topic_name.endswith(CANNOT_MISMATCH) and end.event_handlers:
            node.remove_waitable(handler := end.event_handlers.pop())
            handler.destroy()


def silence_advice(node: Node, topic: str) -> str:
    topic = node.resolve_topic_name(topic)
    if node.count_publishers(topic):
        return (
            f"nothing new on {topic}: its publisher has stalled, its clock is paused, or the "
            "network drops its messages"
        )
    return f"nothing publishes {topic}: check the name, its driver, and ROS_DOMAIN_ID"
