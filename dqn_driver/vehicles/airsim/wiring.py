"""Finding a car and its camera among the bridge's topics."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from dqn_driver.core.errors import UserError
from dqn_driver.core.run_settings import VEHICLE_TOPICS
from dqn_driver.vehicles.airsim.forks import AXES_BY_TOPIC

START_THE_BRIDGE = (
    "start the simulator in car mode, then `ros2 launch airsim_ros_pkgs airsim_node.launch.py`, "
    "with the same ROS_DOMAIN_ID"
)


class BridgeMissing(UserError):
    """What is missing may still turn up."""


def find_wiring(
    published: Collection[str], subscribed: Collection[str], given: Mapping[str, Any]
) -> dict[str, str]:
    """The settings that reach one car and one camera. What the user gave is kept."""
    cars = {
        car: topic
        for topic in sorted(published)
        for car, _, leaf in [topic.rpartition("/")]
        if leaf in AXES_BY_TOPIC
        and (f"{car}/car_state" in published or f"{car}/car_cmd" in subscribed)
    }
    if given.keys() >= set(VEHICLE_TOPICS):
        # Nothing is left to find, and the referee can wait for the bridge.
        car, _, leaf = given["odom_topic"].rpartition("/")
        if leaf not in AXES_BY_TOPIC:
            return {}
        cars = {car: given["odom_topic"]}
    if not cars:
        raise BridgeMissing(f"no AirSim car is publishing; {START_THE_BRIDGE}")
    named = [given[name] for name in VEHICLE_TOPICS if name in given]
    implied = [car for car in cars if any(topic.startswith(f"{car}/") for topic in named)]
    car = _choose("airsim_vehicle", {c: c.rpartition("/")[2] for c in implied or cars}, given)
    wiring = {
        "airsim_vehicle": car.rpartition("/")[2],
        "reset_service": f"{car.rpartition('/')[0]}/reset",
        "odom_topic": cars[car],
        "odom_axes": AXES_BY_TOPIC[cars[car].rpartition("/")[2]],
        "command_topic": f"{car}/car_cmd",
    }
    if "command_topic" not in given and wiring["command_topic"] not in subscribed:
        raise BridgeMissing(
            f"nothing listens on {car}/car_cmd; start Cosys-AirSim's bridge with "
            "enable_api_control:=True"
        )
    if "image_topic" not in given:
        pattern = re.compile(f"{re.escape(car)}/([^/]+?)(/Scene|_Scene/image)")
        cameras = {
            topic: match[1] for topic in sorted(published) if (match := pattern.fullmatch(topic))
        }
        if not cameras:
            raise BridgeMissing(
                f"{car} has no Scene camera; list one under the vehicle in settings.json, "
                "with FOV_Degrees, as in this package's config/airsim_settings.json"
            )
        wiring["image_topic"] = _choose("airsim_camera", cameras, given)
    return {name: value for name, value in wiring.items() if name not in given}


def _choose(setting: str, options: Mapping[str, str], given: Mapping[str, Any]) -> str:
    matches = [topic for topic, name in options.items() if given.get(setting) in (None, "", name)]
    if len(matches) == 1:
        return matches[0]
    listed = ", ".join(f"{name} ({topic})" for topic, name in options.items())
    problem = "there is more than one" if matches else f"there is no {given[setting]!r}"
    # Among several bridges, the one that was named may be the last to turn up.
    raise (UserError if matches else BridgeMissing)(
        f"{problem}; choose with {setting}:= from {listed}"
    )
