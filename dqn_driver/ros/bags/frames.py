"""A bag's camera frames at the policy's period, each with what was commanded and where."""

import contextlib
import math
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from rclpy.serialization import deserialize_message

from dqn_driver.core.errors import UserError
from dqn_driver.policy.stacker import FrameSampler
from dqn_driver.ros import topics
from dqn_driver.ros.bags.reader import Bag
from dqn_driver.ros.commands import interface
from dqn_driver.ros.images import IMAGE_TYPES, MalformedImage, decode
from dqn_driver.ros.messages import fix_from, numbers_from, stamp_of
from dqn_driver.task.actions import Command
from dqn_driver.task.decision import Decision
from dqn_driver.task.odometry import Fix, Track
from dqn_driver.training.config import Config, vehicle_of
from dqn_driver.training.joiner import drop_before
from dqn_driver.vehicles.airsim.forks import AXES_BY_TOPIC
from dqn_driver.vehicles.commands import DRIVERS_COMMANDS, JoyCommand

# Frames wait for this many more, so that the command and odometry that answer them have been read.
LOOKAHEAD = 8
MAX_UNMATCHED = 128
# A command further than this from a frame, in nanoseconds, says nothing about it.
COMMAND_LIFE = 500_000_000
COMMAND_KINDS = DRIVERS_COMMANDS | {JoyCommand.type_name: JoyCommand}


@dataclass
class BagFrame:
    message: Any
    image: np.ndarray
    order: str
    stamp: int
    time: int
    position: int
    command: Command | None = None
    fix: Fix | None = None


class BagFrames:
    def __init__(self, bag: Bag, config: Config) -> None:
        self.bag, self._config = bag, config
        self.malformed = 0
        camera = self._choose("camera", IMAGE_TYPES, "image_topic")
        if camera is None:
            raise bag.lacks("camera topic (Image or CompressedImage)")
        self.camera = camera

    def command_topic(self) -> str | None:
        # Joy is the built-in simulator's command. In anyone else's bag it is a joystick.
        own = self.bag.own(topics.DECISION) or self._config.command_topic != Config.command_topic
        return self._choose("command", COMMAND_KINDS if own else DRIVERS_COMMANDS, "command_topic")

    def odom_topic(self) -> str | None:
        return self._choose("odometry", ["nav_msgs/msg/Odometry"], "odom_topic")

    def messages(self, wanted: Collection[str | None]) -> Iterator[tuple[str, int, Any]]:
        classes = {topic: interface(self.bag.topics[topic]) for topic in wanted if topic}
        for topic, time, data in self.bag.records(classes):
            try:
                yield topic, time, deserialize_message(data, classes[topic])
            except (RuntimeError, MemoryError, UnicodeError) as error:
                raise UserError(
                    f"bag {self.bag.path} is corrupt: a message on {topic} does not parse"
                ) from error

    def as_decided(self, decisions: str) -> Iterator[BagFrame]:
        """The very frames on which this package's policy node decided, at their own positions."""
        waiting: dict[str, dict[int, Any]] = {self.camera: {}, decisions: {}}
        for topic, time, message in self.messages(waiting):
            stamp, mine = stamp_of(message), waiting[topic]
            mine.setdefault(stamp, message)
            if all(stamp in stream for stream in waiting.values()):
                image, made = (_pop_through(stream, stamp) for stream in waiting.values())
                if frame := self._decoded(image, stamp, time):
                    decision = _decision_in(made)
                    frame.position = decision.position
                    frame.command = (
                        None if decision.explored else Command(decision.controls, math.nan)
                    )
                    yield frame
            elif len(mine) > MAX_UNMATCHED:
                del mine[next(iter(mine))]

    def as_sampled(self, command_topic: str | None, odom_topic: str | None) -> Iterator[BagFrame]:
        """The frames that the camera node would sample."""
        config, track, sampler = self._config, Track(), FrameSampler(self._config.period)
        frames: deque[BagFrame] = deque()
        commands: deque[tuple[int, Command]] = deque(maxlen=1000)
        axes = config.odom_axes
        if axes == Config.odom_axes:
            axes = AXES_BY_TOPIC.get(str(odom_topic).rpartition("/")[2], axes)

        def finish() -> BagFrame:
            frame = frames.popleft()
            while len(commands) > 1 and commands[1][0] < frame.time:
                commands.popleft()
            answers = [
                c for at, c in list(commands)[:2] if 0 <= at - frame.time < config.period * 1e9
            ]
            standing = [c for at, c in list(commands)[:1] if abs(at - frame.time) < COMMAND_LIFE]
            frame.command, frame.fix = next(iter(answers + standing), None), track.at(frame.stamp)
            return frame

        for topic, time, message in self.messages([self.camera, command_topic, odom_topic]):
            if topic == command_topic:
                command = COMMAND_KINDS[self.bag.topics[topic]](config).read(message)
                commands.extend(
                    [(time, command)] if math.isfinite(command.controls.steering) else []
                )
            elif topic == odom_topic:
                track.add(fix_from(message, axes)._replace(stamp=stamp_of(message) or time))
            elif sampler.wants(stamp := stamp_of(message) or time) and (
                frame := self._decoded(message, stamp, time)
            ):
                frame.position = sampler.take(stamp)
                frames.append(frame)
                if len(frames) > LOOKAHEAD:
                    yield finish()
        while frames:
            yield finish()

    def _decoded(self, message: Any, stamp: int, time: int) -> BagFrame | None:
        try:
            return BagFrame(message, *decode(message, self._config.colour_order), stamp, time, 0)
        except MalformedImage:
            self.malformed += 1
            return None

    def _choose(self, what: str, kinds: Collection[str], setting: str) -> str | None:
        name = getattr(self._config, setting)
        # Going live in AirSim, the setting is the live topic, which the bag may well not have.
        is_open = name == getattr(Config, setting) or (
            vehicle_of(self._config).is_refereed and name not in self.bag.topics
        )
        return self.bag.choose(what, kinds, setting, None if is_open else name)


def _decision_in(message: Any) -> Decision:
    if "position" not in message.name:  # version 1 of a bag kept three numbers in the frame_id
        numbers = dict(
            zip(("position", "received", "changed"), message.header.frame_id.split(), strict=False)
        )
        message.name = [*message.name, *numbers]
        with contextlib.suppress(ValueError):
            message.position.extend(map(float, numbers.values()))
    return numbers_from(message, Decision)


def _pop_through(waiting: dict[int, Any], stamp: int) -> Any:
    drop_before(waiting, stamp)
    return waiting.pop(stamp)
