"""An actor's launcher finds its trainer, and takes the run's settings from it."""

from std_msgs.msg import String

from dqn_driver.core.errors import UserError, say
from dqn_driver.ros import topics
from dqn_driver.ros.launching.graph import shared_namespace
from dqn_driver.ros.tool_node import tool_node
from dqn_driver.training.actors import disagreement
from dqn_driver.training.announcement import ADOPTED, AGREED, Announcement, roads_digest
from dqn_driver.training.request import Request
from dqn_driver.vehicles.choices import vehicle_type

QUIET_SECONDS = 3.0


def join_trainer(request: Request) -> None:
    heard, given = _listen(request), request.values()
    agreed = {name: heard.settings[name] for name in sorted(AGREED)}
    request.suggest({name: heard.settings[name] for name in ADOPTED})
    if not heard.roads:
        request.suggest(vehicle_type(request["vehicle"]).without_map)
    if reason := disagreement(agreed | given, agreed) or disagreement(
        vars(request.config()), agreed
    ):
        raise UserError(f"this actor is turned away: {reason}")
    if roads_digest(request.config()) != heard.roads:
        raise UserError("this actor is turned away: its map has other roads than the trainer's")


def _listen(request: Request) -> Announcement:
    topic = f"{shared_namespace(request['namespace'])}/{topics.RUN}"
    heard: list[String] = []
    seconds = request["connect_seconds"]
    with tool_node(this_host_only=not request["network"]) as node:
        node.create_subscription(String, topic, heard.append, topics.latched())
        if not node.spin_until(lambda: heard, min(QUIET_SECONDS, seconds)):
            say(f"Waiting for a trainer on {topic}")
        if not node.spin_until(lambda: heard, seconds - QUIET_SECONDS):
            raise UserError(
                f"no trainer publishes {topic}; start one with the same namespace:= and "
                "ROS_DOMAIN_ID, and if it is on another host give both network:=true"
            )
    return Announcement.decode(heard[-1].data)
