"""Running episodes in AirSim: reset, teleport, settle, check, roll, and only then judge frames.

It is written as one generator, which yields whenever it waits for the simulator.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from typing import Protocol

from dqn_driver.core.errors import UserError
from dqn_driver.task.gate import Phase
from dqn_driver.task.maps import load_map
from dqn_driver.task.odometry import FURTHEST, Fix, Track
from dqn_driver.task.pose import Pose
from dqn_driver.task.referee import Ending, Outcome, Referee
from dqn_driver.vehicles.airsim.rpc import RpcClient, RpcError
from dqn_driver.vehicles.airsim.settings import AirSimSettings
from dqn_driver.vehicles.world import Split

SILENCE_SECONDS = 2.0
SETTLE_SECONDS = 4.0
ROLL_SECONDS = 6.0
AT_REST = 0.15
DROP_METRES = 0.15
POSE_TOLERANCE = (1.0, math.radians(15))
# The map is blamed when this many of the last ten starts fail, or hit something near the centre.
MISFITS_ALLOWED = 6
NEAR_CENTRE = 1.0
DEAD_ROLLS_ALLOWED = 3

Waiting = Generator[None, None, bool]


class Bridge(Protocol):
    def announce(self, phase: Phase) -> None: ...
    def report(self, stamp: int, outcome: Outcome) -> None: ...
    def say(self, text: str) -> None: ...
    def reset(self) -> Callable[[], bool]:
        """Calls the bridge's reset service; returns a test of whether it has answered."""


class Outage(Exception):
    """Something went quiet, and may come back."""


class AirSimEpisodes:
    def __init__(self, settings: AirSimSettings, bridge: Bridge) -> None:
        self._settings, self._bridge = settings, bridge
        self.roads = load_map(settings)
        self._referee = Referee(settings, self.roads)
        self._rpc = RpcClient(settings)
        self._has_rpc: bool | None = None
        self._track = Track()
        self._frames: deque[tuple[int, int]] = deque(maxlen=100)
        self._heard = {settings.odom_topic: -math.inf, settings.image_topic: -math.inf}
        self._episode = settings.first_episode
        self._spawn: Pose | None = None
        self._ground_z = 0.0  # AirSim's z of a car at rest, where the map's height is 0
        self._silence = max(SILENCE_SECONDS, 2 * settings.watchdog)
        self._misfits: deque[bool] = deque(maxlen=10)
        self._dead_rolls = 0

    def on_odometry(self, fix: Fix) -> None:
        if self._track.add(fix):
            self._heard[self._settings.odom_topic] = time.monotonic()

    def on_frame(self, stamp: int, position: int) -> None:
        self._heard[self._settings.image_topic] = time.monotonic()
        self._frames.append((stamp, position))

    def run(self) -> Iterator[None]:
        missing, started = "", time.monotonic()
        self._bridge.announce(Phase.HOLD)
        while True:
            try:
                self._check_inputs()
                self._connect()
                if missing:
                    self._bridge.say("The simulator is there; carrying on.")
                missing = ""
                yield from self._attempt()
            except (Outage, RpcError) as outage:
                self._bridge.announce(Phase.HOLD)
                self._spawn = None
                if str(outage) != missing and time.monotonic() > started + SILENCE_SECONDS:
                    missing = str(outage)
                    self._bridge.say(f"Waiting: {missing}")
                retry = time.monotonic() + 0.2
                while time.monotonic() < retry:
                    yield

    def _connect(self) -> None:
        if self._has_rpc is False:
            return
        try:
            self._rpc.pose()
            self._has_rpc = True
        except RpcError as error:
            if self._has_rpc:
                raise
            self._has_rpc = False
            self._bridge.say(
                f"{error}. Training through the bridge alone: every episode starts at the spawn "
                "point, and a collision shows only when the car stalls. See rpc_host and rpc_port."
            )

    def _attempt(self) -> Iterator[None]:
        episode, self._episode = self._episode, self._episode + 1
        placed = yield from self._place(episode)
        if placed:
            settled, calm = self._fix.stamp, self._last_collision()
            if (yield from self._roll(calm)):
                yield from self._drive(episode, settled, calm)
        else:
            self._note_fit(False)
        self._bridge.announce(Phase.HOLD)

    def _place(self, episode: int) -> Waiting:
        if self._has_rpc:
            self._rpc.reset()
        elif not (yield from self._until(self._bridge.reset(), self._settings.rpc_timeout)):
            raise Outage(f"{self._settings.reset_service} does not answer")
        if self._spawn is None:
            yield from self._learn_spawn()
        target = self._spawn or self._fix.pose
        if self._has_rpc:
            rng = Split.TRAINING.rng(self._settings.seed, episode)
            target = self.roads.random_start(
                rng, self._settings.start_span, self._settings.start_facing
            )
            z = self._ground_z - self.roads.height(target.x, target.y) - DROP_METRES
            self._rpc.teleport(target, z, self.roads.pitch(target, self._settings.car_length))
        if (yield from self._settle(lambda: _is_near(self._fix.pose, target), 0.2)):
            return True
        if self._has_rpc and not _is_near(self._fix.pose, truth := self._rpc.pose()[0]):
            raise UserError(
                f"RPC puts the car at ({truth.x:.1f}, {truth.y:.1f}), and "
                f"{self._settings.odom_topic} "
                f"at ({self._fix.pose.x:.1f}, {self._fix.pose.y:.1f}); check odom_axes, and that "
                "rpc_host is the simulator that the bridge talks to"
            )
        return False

    def _learn_spawn(self) -> Iterator[None]:
        # With no pose to expect, only time tells the reset's state from what was still on its way.
        if not (yield from self._settle(lambda: True, 0.6)):
            raise Outage("the car does not come to rest after a reset")
        self._spawn = spawn = self._fix.pose
        distance = self.roads.distance(spawn.x, spawn.y)
        is_on_road = distance <= self._settings.off_road_distance
        if not (self._has_rpc or is_on_road):
            raise self._misfit(f"the car spawns {distance:.1f} m from the nearest road")
        # The origin of z differs by fork. Away from the roads, heights are taken as recorded here.
        if is_on_road or self.roads.heights is None:
            self._ground_z = self.roads.height(spawn.x, spawn.y) - self._fix.height

    def _settle(self, in_place: Callable[[], bool], seconds: float) -> Waiting:
        """Waits until the car has stood in place for `seconds` of the simulator's clock."""
        since: int | None = None

        def has_settled() -> bool:
            nonlocal since
            fix = self._fix
            still = in_place() and fix.speed < AT_REST and abs(fix.climb) < AT_REST
            since = (fix.stamp if since is None else since) if still else None
            return since is not None and fix.stamp - since >= seconds * 1e9

        return (yield from self._until(has_settled, SETTLE_SECONDS))

    def _roll(self, calm: int) -> Waiting:
        self._bridge.announce(Phase.ROLL)
        rolling = min(self._settings.roll_speed, self._settings.target_speed / 2)
        moved = yield from self._until(lambda: self._fix.speed >= rolling, ROLL_SECONDS)
        if self._last_collision() != calm:
            self._note_fit(False)
            return False
        self._dead_rolls = 0 if moved else self._dead_rolls + 1
        if self._dead_rolls >= DEAD_ROLLS_ALLOWED:
            raise UserError(
                f"the car does not move under throttle on {self._settings.command_topic}: it is "
                "disarmed, stuck, or the bridge has no API control; try `dqn-driver doctor --move`"
            )
        return moved

    def _drive(self, episode: int, settled: int, calm: int) -> Iterator[None]:
        self._frames.clear()
        self._bridge.announce(Phase.DRIVE)
        first: int | None = None
        hit, patience = calm, time.monotonic() + self._silence
        while (yield from self._until(lambda: bool(self._frames), 2 * SILENCE_SECONDS)):
            stamp, position = self._frames.popleft()
            if first is None and position == 0 and stamp < settled:
                self._bridge.announce(Phase.DRIVE)  # a straggler from before: start the stack again
                continue
            if first is None and position > 0:
                if time.monotonic() > patience:
                    return
                continue
            if first is not None and position == 0:
                return  # the camera fell silent, and the car was braked: not the policy's doing
            first = stamp if first is None else first
            yield from self._until(lambda at=stamp: self._fix.stamp >= at, FURTHEST / 1e9)  # type: ignore[misc]
            if (fix := self._track.at(stamp)) is None:
                return
            # A lasting contact renews its stamp in every game frame, so the first one is kept.
            hit = self._last_collision() if hit == calm else hit
            # Frames come late, so a hit just after this one belongs to the next.
            collided = hit != calm and not 0 < hit - stamp < 1e9
            outcome = self._referee.judge(
                episode, position, (stamp - first) / 1e9, fix.pose, fix.speed, collided
            )
            self._bridge.report(stamp, outcome)
            if outcome.ending:
                self._note_fit(outcome.ending != Ending.COLLISION or outcome.distance > NEAR_CENTRE)
                return

    @property
    def _fix(self) -> Fix:
        assert self._track.latest, "odometry has been heard"
        return self._track.latest

    def _last_collision(self) -> int:
        return self._rpc.last_collision() if self._has_rpc else 0

    def _until(self, condition: Callable[[], bool], seconds: float) -> Waiting:
        """For up to `seconds` of the simulator's clock, which may well be slow."""
        started = self._fix.stamp
        while not condition():
            self._check_inputs()
            if abs(self._fix.stamp - started) > seconds * 1e9:
                return False
            yield
        return True

    def _check_inputs(self) -> None:
        now = time.monotonic()
        if silent := [topic for topic, at in self._heard.items() if now - at > self._silence]:
            raise Outage(
                f"nothing new on {' or '.join(silent)}; are the simulator and its bridge running?"
            )

    def _note_fit(self, fits: bool) -> None:
        self._misfits.append(not fits)
        if sum(self._misfits) >= MISFITS_ALLOWED:
            raise self._misfit(
                f"in {sum(self._misfits)} of the last {len(self._misfits)} starts the car could "
                "not stand on the map's road, or hit something in the middle of it"
            )

    def _misfit(self, evidence: str) -> UserError:
        level = ". It has no heights, so the world must be level" * (self.roads.heights is None)
        return UserError(
            f"the map does not fit this world: {evidence}{level}. Check map_units, map_offset and "
            "map_axes, or record a map with `dqn-driver roads --record FILE`"
        )


def _is_near(pose: Pose, other: Pose) -> bool:
    metres, radians = POSE_TOLERANCE
    turn = abs(math.remainder(pose.yaw - other.yaw, math.tau))
    return math.hypot(pose.x - other.x, pose.y - other.y) < metres and turn < radians
