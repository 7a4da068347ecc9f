"""Episodes in AirSim: reset, teleport, settle, check, roll, and only then judge frames."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from dqn_driver.core.errors import UserError
from dqn_driver.task.gate import Phase
from dqn_driver.task.maps import task_start
from dqn_driver.task.pose import Pose
from dqn_driver.task.referee import Ending, Outcome
from dqn_driver.vehicles.airsim.rpc import RpcClient, RpcError
from dqn_driver.vehicles.airsim.settings import AirSimSettings
from dqn_driver.vehicles.episodes import Bridge, Episodes, Outage, Waiting
from dqn_driver.vehicles.world import Split

ROLL_SECONDS = 6.0
DROP_METRES = 0.15
POSE_TOLERANCE = (1.0, math.radians(15))
# The map is blamed when this many of the last ten starts fail, or hit something near the centre
# of a road that should be clear.
MISFITS_ALLOWED = 6
NEAR_CENTRE = 1.0
DEAD_ROLLS_ALLOWED = 3


class AirSimEpisodes(Episodes):
    outages = (Outage, RpcError)

    def __init__(self, settings: AirSimSettings, bridge: Bridge) -> None:
        super().__init__(settings, bridge)
        if not bridge.claim(f"{settings.reset_service} {settings.rpc_host}:{settings.rpc_port}"):
            raise UserError(
                "another run already trains in this AirSim, whose reset moves all of its cars; "
                "give each actor an AirSim of its own"
            )
        self._rpc = RpcClient(settings)
        self._has_rpc: bool | None = None
        self._spawn: Pose | None = None
        self._ground_z = 0.0  # AirSim's z of a car at rest, where the map's height is 0
        self._misfits: deque[bool] = deque(maxlen=10)
        self._dead_rolls = self._calm = self._hit = 0

    def _pause(self) -> None:
        super()._pause()
        self._spawn = None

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
        self._connect()
        if self._waits_for:
            self._bridge.say("The simulator is there; carrying on.")
        self._waits_for = ""
        try:
            if not (yield from self._place()):
                self._note_fit(False)
                return
            settled = self._fix.stamp
            self._calm = self._hit = self._last_collision()
            if (yield from self._roll()) and (
                last := (yield from self._drive(settled, self._bump))
            ):
                is_mid_road = last.ending == Ending.COLLISION and last.distance <= NEAR_CENTRE
                self._note_fit(self._settings.unmapped or not is_mid_road)
            self._bridge.announce(Phase.HOLD)
        finally:
            self._episode += 1

    def _place(self) -> Waiting:
        if self._has_rpc:
            self._rpc.reset()
        elif not (
            yield from self._until(
                self._bridge.reset(self._settings.reset_service), self._settings.rpc_timeout
            )
        ):
            raise Outage(f"{self._settings.reset_service} does not answer")
        if self._spawn is None:
            yield from self._learn_spawn()
        target = self._spawn or self._fix.pose
        if self._has_rpc:
            rng = Split.TRAINING.rng(self._settings.seed, self._episode)
            target = task_start(self._settings, self.roads, rng)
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

    def _roll(self) -> Waiting:
        self._bridge.announce(Phase.ROLL)
        rolling = min(self._settings.roll_speed, self._settings.target_speed / 2)
        moved = yield from self._until(lambda: self._fix.speed >= rolling, ROLL_SECONDS)
        if self._last_collision() != self._calm:
            self._note_fit(False)
            return False
        self._dead_rolls = 0 if moved else self._dead_rolls + 1
        if self._dead_rolls >= DEAD_ROLLS_ALLOWED:
            raise UserError(
                f"the car does not move under throttle on {self._settings.command_topic}: it is "
                "disarmed, stuck, or the bridge has no API control; try `dqn-driver doctor --move`"
            )
        return moved

    def _bump(self, stamp: int, outcome: Outcome) -> Outcome:
        # A lasting contact renews its stamp in every game frame, so the first one is kept.
        if self._hit == self._calm:
            self._hit = self._last_collision()
        # Frames come late, so a hit just after this one belongs to the next.
        if self._hit == self._calm or 0 < self._hit - stamp < 1e9:
            return outcome
        return replace(outcome, reward=0.0, ending=Ending.COLLISION)

    def _last_collision(self) -> int:
        return self._rpc.last_collision() if self._has_rpc else 0

    def _note_fit(self, fits: bool) -> None:
        self._misfits.append(not fits)
        if sum(self._misfits) >= MISFITS_ALLOWED:
            raise self._misfit(
                f"in {sum(self._misfits)} of the last {len(self._misfits)} starts the car could "
                "not stand on the map's road, or hit something in the middle of it "
                "(if things do stand there, add brake:=true)"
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
