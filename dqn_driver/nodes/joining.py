"""An actor's launcher finds its trainer, and takes the run's settings from it."""

from typing import Any

from std_msgs.msg import String

from dqn_driver.config import Config
from dqn_driver.console import say
from dqn_driver.errors import UserError
from dqn_driver.learning.roster import disagreement
from dqn_driver.nodes import topics
from dqn_driver.nodes.tool_node import tool_node
from dqn_driver.running.announcement import ADOPTED, AGREED, Announcement, roads_digest
from dqn_driver.running.graph import shared_namespace
from dqn_driver.running.resolving import resolve

QUIET_SECONDS = 3.0


def join_trainer(given: dict[str, Any]) -> dict[str, Any]:
    heard = _listen(given)
    values = {name: heard.settings[name] for name in ADOPTED} | given
    ours = resolve(values)
    if reason := disagreement(vars(ours), {name: heard.settings[name] for name in sorted(AGREED)}):
        raise UserError(f"this actor is turned away: {reason}")
    if roads_digest(ours) != heard.roads:
        raise UserError("this actor is turned away: its map has other roads than the trainer's")
    return values | {"vehicle": ours.vehicle}


def _listen(given: dict[str, Any]) -> Announcement:
    topic = f"{shared_namespace(given.get('namespace', ''))}/{topics.RUN}"
    heard: list[String] = []
    seconds = given.get("connect_seconds", Config.connect_seconds)
    with tool_node(this_host_only=not given.get("network")) as node:
        node.create_subscription(String, topic, heard.append, topics.latched())
        if not node.spin_until(lambda: heard, min(QUIET_SECONDS, seconds)):
            say(f"Waiting for a trainer on {topic}")
        if not node.spin_until(lambda: heard, seconds - QUIET_SECONDS):
            raise UserError(
                f"no trainer publishes {topic}; start one with the same namespace:= and "
                "ROS_DOMAIN_ID, and if it is on another host give both network:=true"
            )
    return Announcement.decode(heard[-1].data)
