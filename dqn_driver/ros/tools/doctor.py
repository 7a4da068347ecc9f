"""The checks of `dqn-driver doctor`. Each returns what it found, or raises with the remedy."""

import contextlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from nav_msgs.msg import Odometry

from dqn_driver.core.errors import UserError, refuse_if
from dqn_driver.core.files import write_atomically
from dqn_driver.policy.preprocess import in_colour, shrink
from dqn_driver.ros import topics
from dqn_driver.ros.commands import interface
from dqn_driver.ros.images import ImageInput, MalformedImage, decode
from dqn_driver.ros.messages import fix_from, stamp_of
from dqn_driver.ros.person_input import PersonInput
from dqn_driver.ros.tool_node import ToolNode
from dqn_driver.ros.tools.nudges import Nudges
from dqn_driver.task.maps import load_map
from dqn_driver.task.odometry import Fix
from dqn_driver.task.person import Person
from dqn_driver.training.config import vehicle_of
from dqn_driver.training.reporting.dashboard import draw_view
from dqn_driver.training.request import Request
from dqn_driver.vehicles.commands import JoyCommand
from dqn_driver.vehicles.wired.settings import GAMEPAD_TOPIC

LISTEN_SECONDS = 2.0
FRAMES_IN_A_WATCHDOG = 1.35


class Doctor:
    def __init__(self, node: ToolNode, request: Request) -> None:
        self._node, self._request, self._given = node, request, request.values()
        self._config = request.config()
        self._wired = self._is_usable = False
        self._images: list[Any] = []
        self._fixes: list[Fix] = []

    def checks(self, move: bool, picture: Path) -> Iterator[tuple[str, Callable[[], str]]]:
        yield "topics", self._wiring
        vehicle = vehicle_of(self._config)
        if self._wired:
            yield "frame rate", self._frame_rate
            if self._images:
                yield "encoding", self._encoding
            if self._is_usable:
                yield "picture", lambda: self._picture(picture)
            if vehicle.needs_speed or "map" in self._given or "odom_topic" in self._given:
                yield "odometry", self._odometry
            yield "commands", self._commands
            has_gamepad = vehicle.is_real and self._node.spin_until(
                lambda: self._node.count_publishers(GAMEPAD_TOPIC), LISTEN_SECONDS
            )
            if has_gamepad or self._given.get("teacher") == "human":
                yield "gamepad", self._gamepad
        yield from vehicle.checkups().items()
        if self._fixes and (not vehicle.is_real or "map" in self._given):
            yield "map", self._map
        if move and self._wired:
            nudges = Nudges(self._node, self._config)
            if self._fixes:
                yield "motion", lambda: nudges.motion(lambda: self._fixes[-1].speed)
            if self._is_usable and vehicle.is_real:
                yield "steering", lambda: nudges.steering(self._take_pictures)

    @property
    def _listening(self) -> float:
        return max(LISTEN_SECONDS, 2 * self._config.watchdog)

    def _wiring(self) -> str:
        node, look = self._node, lambda: contextlib.nullcontext(self._node)
        self._request.inherited |= vehicle_of(self._config).probe(self._given, look)
        config = self._config = self._request.config()
        camera = ImageInput(node, config.image_topic, self._images.append)
        node.spin_until(lambda: node.count_publishers(camera.topic), config.connect_seconds)
        camera.follow()
        node.create_subscription(
            Odometry,
            config.odom_topic,
            lambda m: self._fixes.append(fix_from(m, config.odom_axes)),
            topics.best_effort(1),
        )
        node.spin_until(lambda: self._images, LISTEN_SECONDS)
        node.spin_for(self._listening)
        self._wired = True
        return (
            f"{config.image_topic}, {config.odom_topic} ({config.odom_axes} axes), "
            f"{config.command_topic}"
        )

    def _frame_rate(self) -> str:
        if not self._images:
            raise UserError(topics.silence_advice(self._node, self._config.image_topic))
        stamps = {stamp_of(message) or id(message) for message in self._images}  # 0 is unset
        refuse_if(len(stamps) == 1 < len(self._images), "the images' stamps do not advance")
        rate = (len(stamps) - 1) / self._listening
        if rate * self._config.watchdog < FRAMES_IN_A_WATCHDOG:
            raise UserError(
                f"{rate:.1f} new stamps a second is too few; lower the resolution or the "
                "graphics quality, and drop other cameras"
            )
        return f"{rate:.1f} images a second"

    def _encoding(self) -> str:
        config, broken = self._config, []
        for message in self._images:
            try:
                image, order = decode(message, config.colour_order)
                shrink(config, image, order)
            except MalformedImage as error:
                broken.append(error)
        if len(broken) > len(self._images) / 2:
            raise UserError(f"most images are broken ({broken[0]}); check the camera's settings")
        self._is_usable = True
        if config.colour_order == "auto" and (
            truth := vehicle_of(config).true_colour_order()
        ) not in ("", order):
            raise UserError(
                f"labelled {order}, but this fork writes {truth}; leave the bridge's "
                f"is_vulkan at its default, or add colour_order:={truth}"
            )
        return (
            f"{image.shape[1]}x{image.shape[0]} {order}, {len(broken)} of {len(self._images)} "
            "broken"
        )

    def _odometry(self) -> str:
        if len({fix.stamp or id(fix) for fix in self._fixes}) < 2:
            raise UserError(topics.silence_advice(self._node, self._config.odom_topic))
        return f"the car is at ({self._fixes[-1].pose.x:.1f}, {self._fixes[-1].pose.y:.1f})"

    def _commands(self) -> str:
        topic, wanted = (
            self._node.resolve_topic_name(self._config.command_topic),
            vehicle_of(self._config).command.type_name,
        )
        interface(wanted)
        listeners = self._node.get_subscriptions_info_by_topic(topic)
        if not listeners:
            raise UserError(
                f"nothing listens on {topic}; name the vehicle's input with command_topic:="
            )
        if listeners[0].topic_type != wanted:
            raise UserError(
                f"{topic} takes {listeners[0].topic_type}, not {wanted}; change vehicle:="
            )
        if any(info.qos_profile.durability == topics.latched().durability for info in listeners):
            raise UserError(
                f"the listener on {topic} wants latched commands; make its QoS volatile"
            )
        if self._node.count_publishers(topic):
            raise UserError(
                f"something else publishes on {topic}; stop it, or put a multiplexer between"
            )
        return f"{wanted}, {listeners[0].qos_profile.reliability.name.lower()}"

    def _map(self) -> str:
        if "map" not in self._given:
            self._request.suggest(vehicle_of(self._config).own_map())
        config = self._request.config()
        pose = self._fixes[-1].pose
        distance = load_map(config).distance(pose.x, pose.y)
        if distance > config.off_road_distance:
            raise UserError(
                f"the car is {distance:.1f} m from the map's nearest road; if it stands on "
                "one, check map_units, map_offset and map_axes"
            )
        return f"the car is {distance:.1f} m from a centre line"

    def _gamepad(self) -> str:
        config, node = self._config, self._node
        topic = self._given.get("teacher_topic", GAMEPAD_TOPIC)
        heard: list[None] = []
        person = Person(config.target_speed, config.watchdog)
        listener = PersonInput(
            node, config.but(teacher_topic=topic), person, lambda: heard.append(None)
        )
        node.spin_until(lambda: node.count_publishers(listener.topic), config.connect_seconds)
        listener.follow()
        refuse_if(not listener.kind, f"nothing publishes {topic}; start `ros2 run joy joy_node`")
        if listener.kind != JoyCommand.type_name:
            return f"{listener.kind} on {topic}; its silence hands the car to the policy"
        node.spin_for(LISTEN_SECONDS)
        if len(heard) * config.watchdog < 2 * LISTEN_SECONDS:
            raise UserError(
                f"{topic} had {len(heard)} messages in {LISTEN_SECONDS:g} s; connect the gamepad, "
                "and leave joy_node's autorepeat_rate at 20"
            )
        refuse_if(
            person.command(time.monotonic()),
            "the stick is off centre, or a button is down; let go, or choose others as joy_axes:=",
        )
        return f"{len(heard) / LISTEN_SECONDS:.0f} messages a second on {topic}, at rest"

    def _picture(self, path: Path) -> str:
        image, order = self._decoded()[-1]
        _, data = cv2.imencode(".png", draw_view(self._config, image, order)[..., ::-1])
        write_atomically(path, data.tobytes())
        return f"{path} shows the crop, and what the network sees of it"

    def _decoded(self) -> list[tuple[np.ndarray, str]]:
        decoded = []
        for message in self._images:
            with contextlib.suppress(MalformedImage):
                decoded.append(decode(message, self._config.colour_order))
        return decoded

    def _take_pictures(self) -> list[np.ndarray]:
        pictures = [in_colour(*decoded, "grey") for decoded in self._decoded()]
        self._images.clear()
        return pictures
