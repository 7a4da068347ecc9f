"""A bag's camera frames at the policy's period, each with what was commanded and where."""

import contextlib
import math
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import Any

import numpy as np

from dqn_driver.core.errors import UserError
from dqn_driver.policy.preprocess import shrink
from dqn_driver.policy.stacker import LONGEST_GAP, FrameSampler
from dqn_driver.ros import topics
from dqn_driver.ros.bags.command_log import CommandLog
from dqn_driver.ros.bags.logs import LoggedCommand
from dqn_driver.ros.bags.recording import Entry, Recording
from dqn_driver.ros.bags.tally import NO_COMMAND, NOT_FORWARDS, SPARE, STUCK, Tally
from dqn_driver.ros.images import IMAGE_TYPES, MalformedImage, decode
from dqn_driver.ros.messages import fix_from, numbers_from, stamp_of
from dqn_driver.task.actions import Command
from dqn_driver.task.decision import Decision
from dqn_driver.task.odometry import Fix, Track
from dqn_driver.task.person import STANDING
from dqn_driver.task.rates import Rate
from dqn_driver.training.config import Config, vehicle_of
from dqn_driver.training.joiner import drop_before
from dqn_driver.vehicles.airsim.forks import AXES_BY_TOPIC
from dqn_driver.vehicles.commands import DRIVERS_COMMANDS, CommandMessage, JoyCommand

# Frames wait for this many more, so that the command and odometry that answer them have been read.
LOOKAHEAD = 8
MAX_UNMATCHED = 128
ODOMETRY, NO_DRIVER = "nav_msgs/msg/Odometry", "nothing"
RATE_WINDOW = 100
# From an image and its colour order to a frame.
Prepare = Callable[[np.ndarray, str], np.ndarray]
OTHERS_COMMANDS = DRIVERS_COMMANDS | {LoggedCommand.type_name: LoggedCommand}
COMMAND_KINDS = OTHERS_COMMANDS | {JoyCommand.type_name: JoyCommand}


@dataclass
class BagFrame:
    message: Any
    image: np.ndarray
    order: str
    shrunk: np.ndarray
    stamp: int
    time: int
    position: int
    command: Command | None = None
    fix: Fix | None = None

    @property
    def is_moving(self) -> bool:
        return bool(self.fix and self.fix.speed > STANDING)

    @property
    def speed(self) -> float | None:
        """As it was commanded, or else as it was measured."""
        if self.command and math.isfinite(self.command.speed):
            return self.command.speed
        return self.fix.speed if self.fix else None

    @property
    def goes_forwards(self) -> bool:
        """By its command. A full brake is driving only while the car is seen to be moving."""
        if self.command is None:
            return False
        (_, throttle, brake), speed = self.command
        is_braked = brake >= 1 and throttle <= 0 and not self.is_moving
        return not (speed <= 0 or is_braked)


class BagFrames:
    def __init__(self, bag: Recording, config: Config, prepare: Prepare | None = None) -> None:
        self.bag, self._config, self._prepare = bag, config, prepare or partial(shrink, config)
        self.malformed, self.tally = 0, Tally(bag.path)
        self.tally.notes += [
            f"{file.name} is cut short, so its end is missing" for file in bag.cut_short
        ]
        self.camera_rate, self.odometry_rate = Rate(RATE_WINDOW), Rate(RATE_WINDOW)
        camera = self._choose("camera", IMAGE_TYPES, "image_topic")
        if camera is None:
            raise bag.lacks("camera topic (Image or CompressedImage)")
        self.camera = camera

    def command_topic(self) -> str | None:
        # Joy is the built-in simulator's command. In anyone else's bag it is a joystick.
        own = self.bag.own(topics.DECISION) or self._config.command_topic != Config.command_topic
        return self._choose("command", COMMAND_KINDS if own else OTHERS_COMMANDS, "command_topic")

    def odom_topic(self) -> str | None:
        return self._choose("odometry", [ODOMETRY], "odom_topic")

    def messages(
        self, wanted: Collection[str | None], left_out: Counter[str] | None = None
    ) -> Iterator[Entry]:
        skipped = Counter[str]() if left_out is None else left_out
        return self.bag.messages([topic for topic in wanted if topic], skipped)

    @cached_property
    def began(self) -> int:
        return next(self.messages([self.camera]))[1]

    def lacks_commands(self) -> UserError:
        return self.bag.lacks(
            "command topic (CarControls, AckermannDriveStamped, Twist or TwistStamped)"
        )

    def driving(self) -> Iterator[BagFrame]:
        """Those on which whatever drove went forwards. The rest are counted."""
        frames, source = self.as_driven()
        if source == NO_DRIVER:
            raise self.lacks_commands()
        follows = False
        for frame in frames:
            # Standing and reversing are not among the actions, so they teach nothing.
            if frame.goes_forwards:
                self.tally.used += 1
                frame.position *= follows
                yield frame
            else:
                self.tally.leave_out(NOT_FORWARDS if frame.command else NO_COMMAND)
            follows = frame.goes_forwards

    def command_kind(self, topic: str) -> CommandMessage:
        return COMMAND_KINDS[self.bag.topics[topic]](self._config)

    def has_stamps(self) -> bool:
        return any(stamp_of(message) for *_, message in islice(self.messages([self.camera]), 2))

    def was_only_watched(self) -> bool:
        """Whether this package's policy looked on while something else drove."""
        wanted = {topics.DIAGNOSTICS} & self.bag.topics.keys()
        return any(
            (pair.key, pair.value) == ("watch_only", "True")
            for *_, message in islice(self.messages(wanted), 50 * len(wanted))
            for status in message.status
            for pair in status.values
        )

    def as_driven(self) -> tuple[Iterator[BagFrame], str]:
        """With the commands of whatever drove, or of a topic that the user names; and which."""
        decisions = self.bag.own(topics.DECISION)
        is_named = self._config.command_topic != Config.command_topic
        is_ours = decisions and self.has_stamps()
        is_other = is_named or not is_ours or self.was_only_watched()
        commands = self.command_topic() if is_other else None
        if decisions and is_ours and not commands:
            return self.as_decided(decisions), "the recorded policy's decisions"
        source = f"the commands on {commands}" if commands else NO_DRIVER
        return self.as_sampled(commands, self.speed_topic(commands)), source

    def speed_topic(self, commands: str | None) -> str | None:
        """The odometry, where the commands are pedals and say nothing of the speed."""
        has_pedals = commands and self.command_kind(commands).has_pedals
        odometry = [t for t, kind in self.bag.topics.items() if kind == ODOMETRY]
        is_clear = len(odometry) == 1 or self._config.odom_topic != Config.odom_topic
        return self.odom_topic() if has_pedals and is_clear else None

    def as_decided(self, decisions: str) -> Iterator[BagFrame]:
        """The very frames on which this package's policy node decided, at their own positions."""
        waiting: dict[str, dict[int, Any]] = {self.camera: {}, decisions: {}}
        left_out, last = self.tally.left_out, -1
        for topic, time, message in self.messages(waiting):
            stamp, mine = stamp_of(message), waiting[topic]
            if topic == self.camera:
                left_out[STUCK if stamp == last else SPARE] += 1
                last = stamp
            mine.setdefault(stamp, message)
            if all(stamp in stream for stream in waiting.values()):
                image, made = (_pop_through(stream, stamp) for stream in waiting.values())
                left_out -= Counter([SPARE])
                if frame := self._decoded(image, stamp, time):
                    decision = _decision_in(made)
                    frame.position = decision.position
                    command = Command(decision.controls, decision.target_speed)
                    frame.command = None if decision.explored else command
                    yield frame
            elif len(mine) > MAX_UNMATCHED:
                del mine[next(iter(mine))]

    def as_sampled(self, command_topic: str | None, odom_topic: str | None) -> Iterator[BagFrame]:
        """The frames that the camera node would sample. An unset stamp is taken from the log."""
        config, track, sampler = self._config, Track(), FrameSampler(self._config.period)
        frames, commands, last = deque[BagFrame](), CommandLog(config.period), -1
        wanted, axes = [self.camera, command_topic, odom_topic], config.odom_axes
        if axes == Config.odom_axes:
            axes = AXES_BY_TOPIC.get(str(odom_topic).rpartition("/")[2], axes)

        def finish() -> BagFrame:
            frame = frames.popleft()
            frame.fix = track.at(frame.stamp)
            frame.command = commands.at(frame.time, frame.is_moving)
            return frame

        for topic, time, message in self.messages(wanted, self.tally.left_out):
            if topic == command_topic:
                command = self.command_kind(topic).read(message)
                if math.isfinite(command.controls.steering):
                    commands.add(time, command)
                continue
            stamp = stamp_of(message) or time
            if topic == odom_topic:
                if track.add(fix_from(message, axes)._replace(stamp=stamp)):
                    self.odometry_rate.add(stamp / 1e9)
                continue
            self.camera_rate.add(stamp / 1e9)
            if not sampler.wants(stamp):
                self.tally.leave_out(STUCK if stamp <= last else SPARE)
            elif frame := self._decoded(message, stamp, time):
                frame.position = sampler.take(stamp)
                frames.append(frame)
                if len(frames) > LOOKAHEAD:
                    yield finish()
            last = stamp
        while frames:
            yield finish()

    def slowness(self) -> str:
        """Why no two frames follow each other, if the camera's rate is the cause."""
        if (interval := self.camera_rate.interval) <= LONGEST_GAP * self._config.period:
            return ""
        return (
            f"its camera runs at {1 / interval:.2g} Hz, too slowly for a period of "
            f"{self._config.period:g} s; a policy for it needs period:={interval:.2g}"
        )

    def _decoded(self, message: Any, stamp: int, time: int) -> BagFrame | None:
        try:
            image, order = decode(message, self._config.colour_order)
            shrunk = self._prepare(image, order)
        except UserError as error:
            self.malformed += 1
            is_broken = isinstance(error, MalformedImage)
            why = "that do not decode" if len(message.data) else "whose image is missing"
            self.tally.leave_out(why if is_broken else f"because {error}")
            return None
        return BagFrame(message, image, order, shrunk, stamp, time, 0)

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
        numbers["familiarity"] = "nan"
        message.name = [*message.name, *numbers]
        with contextlib.suppress(ValueError):
            message.position.extend(map(float, numbers.values()))
    return numbers_from(message, Decision)


def _pop_through(waiting: dict[int, Any], stamp: int) -> Any:
    drop_before(waiting, stamp)
    return waiting.pop(stamp)
