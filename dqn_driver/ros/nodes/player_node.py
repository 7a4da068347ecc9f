"""Feeds a bag's camera to the camera node, and compares the decisions with the recorded ones."""

import csv
import json
import math
import time
from collections import Counter, deque
from pathlib import Path

from sensor_msgs.msg import JointState

from dqn_driver.core.errors import UserError, say
from dqn_driver.core.files import write_atomically
from dqn_driver.policy.stacker import FrameStacker, next_stamp
from dqn_driver.ros import topics
from dqn_driver.ros.bags.frames import BagFrame, BagFrames
from dqn_driver.ros.bags.reader import open_recording
from dqn_driver.ros.images import IMAGE_TYPES
from dqn_driver.ros.messages import numbers_from, stamp_of, stamped
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.task.actions import ActionTable, clamp
from dqn_driver.task.clocks import REPLAY_WINDOW
from dqn_driver.task.decision import Decision
from dqn_driver.task.steering_errors import SteeringErrors
from dqn_driver.training.config import Config
from dqn_driver.training.reporting.dashboard import draw_dashboard
from dqn_driver.training.reporting.video import Video
from dqn_driver.training.run_directory import RunDirectory

COLUMNS = ("frame", "stamp", "seconds", "recorded_steering", "steering")


class PlayerNode(DriverNode):
    def start(self) -> None:
        config = self.config
        self._source = BagFrames(open_recording(Path(config.bag)), config)
        self._frames, self._reference = self._source.as_driven()
        self._next: BagFrame | None = next(self._frames, None)
        if self._next is None:
            raise UserError(f"no image on {self._source.camera} can be used. {self._source.tally}")
        self._directory = RunDirectory.named_or_new(config.run_dir)
        self._directory.claim(resume=False)
        write_atomically(self._directory.config, config.text())
        self._file = self._directory.differences.open("w", newline="")
        self._differences = csv.writer(self._file, lineterminator="\n")
        self._differences.writerow(COLUMNS)
        self._video = Video(Path(config.video), config.period) if config.video else None
        self._actions, self._stacker = ActionTable(config), FrameStacker(config)
        self._counts, self._errors = Counter[str](), SteeringErrors()
        self._in_flight: deque[tuple[int, BagFrame]] = deque()
        self._stamp, self._position, self._unsure = 0, -1, 0
        self._first_stamp = self._next.stamp
        self._started: float | None = None
        kind = IMAGE_TYPES[self._source.bag.topics[self._source.camera]]
        self._images = self.create_publisher(kind, Config.image_topic, self.qos.newest)
        self.create_subscription(JointState, topics.DECISION, self._on_decision, self.qos.every)
        if config.rate:
            self.every(max(config.period / config.rate / 2, 0.002), lambda: None)  # wakes `work`

    def work(self) -> bool:
        # A few frames at once keep both cores busy. No queue is shorter than that, so none drops.
        while self._next and len(self._in_flight) < REPLAY_WINDOW and self._is_due():
            self._send(self._next)
            self._next = (
                next(self._frames, None) if self._counts["sent"] < self.config.max_steps else None
            )
        if not (self._next or self._in_flight):
            self._source.tally.check()
            self.finished = True
        return self.finished

    def close(self) -> None:
        self._file.close()
        if self._video:
            self._video.close()
        counts, seconds = self._counts, time.monotonic() - (self._started or math.inf)
        summary = {
            name: counts[name] for name in ("frames", "actions_compared", "actions_differing")
        }
        speed = counts["frames"] * self.config.period / max(seconds, 1e-3)
        tally = self._source.tally
        tally.notes += filter(None, [self._source.slowness()])
        if counts["beyond_lock"]:
            tally.notes.append(f"{counts['beyond_lock']} commands are beyond this car's full lock")
        errors = self._errors.summary()
        figures = (
            summary
            | errors
            | {
                "compared_with": self._reference,
                "frames_left_out": dict(tally.left_out),
                "notes": tally.notes,
                "frames_malformed": self._source.malformed,
                "times_real_time": speed,
                "finished": self.finished,
            }
        )
        write_atomically(self._directory.replay, json.dumps(figures, indent=2) + "\n")
        if self.finished or self.interrupted():
            say(
                f"{tally}\nReplayed {counts['frames']} frames: {counts['actions_differing']} of "
                f"{counts['actions_compared']} actions differ, compared with {self._reference}. "
                f"See {self._directory.differences}"
                + (f"\nIts {SteeringErrors.in_words(errors)}" if errors else "")
            )

    def _is_due(self) -> bool:
        if self._started is None:
            return not self._in_flight
        played = self._counts["sent"] * self.config.period
        return (
            not self.config.rate or played <= (time.monotonic() - self._started) * self.config.rate
        )

    def _send(self, frame: BagFrame) -> None:
        """Stamps are made regular, so that the camera node takes just the frames chosen here."""
        config = self.config
        if frame.position not in (0, self._position + 1):
            # The bag lacks frames that the recorded policy saw, so it knew more for a while.
            self._unsure = config.stack_depth + config.command_history
        self._unsure = self._unsure if frame.position else 0
        if self._unsure:
            self._unsure, frame.command = self._unsure - 1, None
        self._position = frame.position
        self._stamp = next_stamp(self._stamp, config.period, frame.position)
        self._images.publish(stamped(frame.message, self._stamp))
        self._in_flight.append((self._stamp, frame))
        self._counts["sent"] += 1
        self._source.tally.used += 1

    def _on_decision(self, message: JointState) -> None:
        self._started = self._started or time.monotonic()
        stamp, frame = self._in_flight.popleft()
        if stamp != stamp_of(message):
            raise UserError(f"frame {self._counts['frames']} was lost between the nodes")
        decision, counts = numbers_from(message, Decision), self._counts
        # A stop has no steering to compare with.
        if frame.command and not frame.command.speed <= 0:
            counts["actions_compared"] += 1
            recorded = frame.command.controls.steering
            speed_error = decision.target_speed - (frame.speed or decision.target_speed)
            self._errors.add(clamp(recorded, -1, 1), decision.steering, speed_error)
            counts["beyond_lock"] += abs(recorded) > 1.05
            if (
                self._actions.steering[self._actions.nearest(recorded)]
                != self._actions.steering[decision.action]
            ):
                counts["actions_differing"] += 1
                seconds = round((frame.stamp - self._first_stamp) / 1e9, 3)
                self._differences.writerow(
                    [counts["frames"], frame.stamp, seconds, recorded, decision.steering]
                )
        if self._video:
            stack = self._stacker.push(frame.shrunk, frame.position)
            self._video.add(draw_dashboard(self.config, frame.image, frame.order, stack, decision))
        counts["frames"] += 1


NODE = PlayerNode
